"""For each thing that `check` compares, a fault that only that comparison catches.

Each fault must be found, and must pass once its one comparison is patched out. Most are damage to the machine's state.
"""

from contextlib import ExitStack

import pytest
from attrs import evolve, frozen

from refjit.abi import words
from refjit.abi.layout import WORD, CellField, FrameField, slot_offset
from refjit.differential.check import check
from refjit.differential.checker.incremental import MIN_PERIOD
from refjit.differential.checker.resume import Resuming
from refjit.model.errors import LimitReached
from refjit.model.objects.values import Visibility
from tests.faults.registry import Patch, patched

SOURCE = """
class Box
  def initialize = (@a, @b = 1, 2)
end
class Twin < Box; end
def counter(count) = -> { count += 1 }
def twice = (yield 1; yield 2)
def work(items)
  local = 7
  twice { |i| items[0] = i; i + 1 }
  local
end
BOX, TWIN, ITEMS, TEXT, TABLE, LIMIT, $global = Box.new, Twin.new, [0, 5, [], []], +"a", { a: 1 }, 9, 3
COUNTER, OTHER = counter(0), counter(0) { }
6.times { work(ITEMS) }
ITEMS[1] = 5
"""
WRONG = words.encode_fixnum(99)


class Scene:
    """A stopped run. In a probe it is in the block of `work`. Each change is undone when the scene is left."""

    def __init__(self, run, undo, innermost=0, end=None):
        self.space, self.world, self.reference = run.space, run.machine.world, run.reference
        self.heap, self.undo, self.end = run.machine.heap, undo, end
        self.constants = self.world.classes["Object"].constants
        self.block, self.lag = innermost, 0
        if innermost:
            self.twice = self.space[innermost + FrameField.CALLER]
            self.work = self.space[self.twice + FrameField.CALLER]

    def put(self, holder, key, value):
        self.undo.callback(holder.__setitem__, key, holder[key])
        holder[key] = value

    def store(self, address, word):
        self.put(self.space, address, word)

    def add(self, address, amount):
        self.store(address, self.space[address] + amount)

    def copy(self, field, source, target):
        self.store(target + field, self.space[source + field])

    def cell(self, name):
        return self.heap.encode(self.constants[name])

    def item(self, name, index):
        return self.space[self.cell(name) + CellField.DATA] + index * WORD

    def captured(self, name):
        return self.constants[name].block.outer.locals_address

    def write_ivar(self, world):
        """As the interpreter does, so it is logged on this side alone."""
        box = world.classes["Object"].constants["BOX"]
        self.undo.callback(world.set_ivar, box, "@a", 1)
        world.set_ivar(box, "@a", 99)

    def protect(self, name):
        methods = self.world.classes["Object"].methods
        methods[name] = evolve(methods[name], visibility=Visibility.PROTECTED)


def in_probes(damage):
    """The damage lasts for one comparison at a time, and starts after the first, which looks at everything."""

    class Damaging(Resuming):
        def compare(self, clock, innermost, pc):
            self.catch_up(clock)
            if not (self.probing and self.depths and self.reference.frame.context.function.name == "block in work"):
                return super().compare(clock, innermost, pc)
            with ExitStack() as undo:
                damage(scene := Scene(self, undo, innermost))
                return super().compare(clock - scene.lag, scene.block, pc)

    return {"checker": Damaging}


def at_the_end(damage):
    class Damaging(Resuming):
        def _compare_end(self, end):
            damage(Scene(self, ExitStack(), end=end))
            super()._compare_end(end)

    return {"checker": Damaging}


def unlogged(rounds, **options):
    """No log tells of the damage, and it is undone before the program ends."""

    class Damaging(Resuming):
        undo = None

        def compare(self, *place):
            if self.depths and self.undo is None:
                self.undo = ExitStack()
                scene = Scene(self, self.undo)
                scene.put(scene.constants, "LIMIT", 99)
            return super().compare(*place)

        def _compare_end(self, end):
            self.undo.close()
            super()._compare_end(end)

    return {"checker": Damaging, "source": f"LIMIT = 9\ni = 0\ni += 1 while i < {rounds}", **options}


@frozen
class Side:
    kind: str  # of the mismatch
    options: dict  # for `check`
    blinding: tuple[Patch, ...]
    faults: tuple[Patch, ...] = ()


def blind(function, old, new="pass"):
    return (Patch(f"refjit.differential.checker.{function}", old, new),)


def header(old, new="pass"):
    return blind("spec:Comparison.same_header", old, new)


def return_path(condition):
    return blind("spec:Comparison._returns_to_interpreter", f"if {condition}", f"if False and {condition}")


def captured_frame(old, new="pass"):
    return blind("spec:HeapComparison.same_captured_frame", old, new)


def object_header(old, new):
    return blind("spec:HeapComparison.same_object_header", old, new)


def write_log(old, new):
    return blind("incremental:IncrementalComparison._compare_writes", old, new)


def ending(old, new):
    return blind("lockstep:Lockstep._compare_end", old, new)


def slots(condition):
    return blind("spec:live_slots", "if mask >> slot & 1", f"if mask >> slot & 1 and not {condition}")


F = FrameField
CONTENTS = blind("spec:HeapComparison.same_object", "self.same_parts(parts(expected), parts(actual), trail)")
STRAY_STORE = Patch(
    "refjit.compiler.intrinsics.arrays:_set", "stored), done)", "stored), Store(Mem(B, WORD), stored), done)"
)

SIDES = {
    # Frames
    "the innermost frame": Side(
        "chain",
        in_probes(lambda s: setattr(s, "block", s.twice)),
        blind("spec:Comparison.same_innermost", "if innermost != expected", "if False"),
    ),
    "a frame's function": Side(
        "value",
        in_probes(lambda s: s.copy(F.CONTEXT, s.work, s.twice)),
        header('self.same_context(frame.context, header[CONTEXT], "function")'),
    ),
    "a caller's pc": Side("position", in_probes(lambda s: s.add(s.twice + F.PC, 2)), header("pc != frame.pc or ", "")),
    "a frame's depth": Side(
        "position", in_probes(lambda s: s.add(s.twice + F.DEPTH, 1)), header(" or header[DEPTH] != frame.depth", "")
    ),
    "the caller": Side("chain", in_probes(lambda s: s.add(s.twice + F.CALLER, WORD)), return_path("header[CALLER]")),
    "the return address": Side(
        "unconverted", in_probes(lambda s: s.add(s.twice + F.RETURN, 4)), return_path("header[RETURN]")
    ),
    "the continuation": Side(
        "continuation", in_probes(lambda s: s.add(s.twice + F.CONTINUATION, 8)), return_path("header[CONTINUATION]")
    ),
    "the link to the locals": Side(
        "locals",
        in_probes(lambda s: s.copy(F.LOCALS, s.work, s.twice)),
        header('self._same_link(frame, address, "locals")'),
    ),
    "the lexical link": Side(
        "outer",
        in_probes(lambda s: s.store(s.block + F.OUTER, s.twice)),
        header('self._same_link(frame.outer, header[OUTER], "outer")'),
    ),
    "a block's code": Side(
        "value",
        in_probes(lambda s: s.store(s.twice + F.BLOCK, s.space[s.work + F.CONTEXT])),
        header('self.same_context(block.context, header[BLOCK], "block")'),
    ),
    "a block's frame": Side(
        "block",
        in_probes(lambda s: s.store(s.twice + F.BLOCK_OUTER, s.twice)),
        header('self._same_link(block.outer, header[BLOCK_OUTER], "block")'),
    ),
    "a block where none was given": Side(
        "value",
        in_probes(lambda s: s.store(s.work + F.BLOCK, s.cell("COUNTER"))),
        header("elif block is not None or header[BLOCK]", "elif False"),
    ),
    "self": Side("value", in_probes(lambda s: s.store(s.work + slot_offset(0), WRONG)), slots("slot == 0")),
    "a local": Side(
        "value", in_probes(lambda s: s.store(s.work + slot_offset(2), WRONG)), slots("0 < slot < function.local_count")
    ),
    "a temporary": Side(
        "value", in_probes(lambda s: s.store(s.block + slot_offset(2), WRONG)), slots("slot >= function.local_count")
    ),
    # When the heap is compared
    "a write of the machine's interpreter": Side(
        "value", in_probes(lambda s: s.write_ivar(s.world)), write_log("part in self._machine_writes]", "part in ()]")
    ),
    "a write that the machine lacks": Side(
        "value", in_probes(lambda s: s.write_ivar(s.reference)), write_log("[*self._reference_writes, ", "[")
    ),
    "a write to a captured local that the machine lacks": Side(
        "value",
        in_probes(lambda s: s.put(s.reference.classes["Object"].constants["COUNTER"].block.outer.slots, 1, 99)),
        write_log("for frame in self._captured_writes]", "for frame in ()]"),
    ),
    "a stray store of compiled code": Side(
        "value", {}, write_log("map(heaps.stored, self._stores)", "()"), faults=(STRAY_STORE,)
    ),
    "the whole heap, now and then": Side(
        "value",
        unlogged(MIN_PERIOD),
        blind("incremental:IncrementalComparison.compare", "max(MIN_PERIOD, ", "max(1 << 60, "),
    ),
    "the whole heap, at a limit": Side(
        "value",
        unlogged(1000, max_steps=500),
        blind("probe:Probing.compare_now", "self.comparison = Comparison(self.reference, self.machine)"),
    ),
    "the whole heap, at the end": Side(
        "value", at_the_end(lambda s: s.store(s.item("ITEMS", 0), WRONG)), ending(".compare_heaps()", "")
    ),
    # What of the heap
    "an ivar": Side(
        "value",
        at_the_end(lambda s: s.store(s.item("BOX", 1), WRONG)),
        blind("spec:HeapComparison.same_vector", "enumerate(vector_of(holder))", "()"),
    ),
    "the class in a cell": Side(
        "aliasing",
        at_the_end(lambda s: s.copy(CellField.CLASS, s.cell("TWIN"), s.cell("BOX"))),
        object_header('self.pair(expected.cls, cls, ("class", trail))', "pass"),
    ),
    "a length": Side(
        "length",
        at_the_end(lambda s: s.add(s.cell("BOX") + CellField.LENGTH, 1)),
        object_header("rights = length,", "rights = lefts[0],"),
    ),
    "a capacity": Side(
        "overrun",
        at_the_end(lambda s: s.store(s.cell("ITEMS") + CellField.CAPACITY, 1)),
        object_header("if length > capacity", "if False"),
    ),
    "being frozen": Side(
        "frozen",
        at_the_end(lambda s: s.store(s.cell("BOX") + CellField.FROZEN, 1)),
        object_header("frozen, actual.number", "expected.frozen, actual.number"),
    ),
    "an object_id": Side(
        "object_id",
        at_the_end(lambda s: setattr(s.constants["BOX"], "number", 8)),
        object_header("actual.number", "expected.number"),
    ),
    "the order of ivars": Side(
        "ivar order",
        at_the_end(lambda s: setattr(s.constants["BOX"], "ivar_order", (1, 0))),
        object_header("actual.ivar_order", "expected.ivar_order"),
    ),
    "two objects made one": Side(
        "aliasing",
        at_the_end(lambda s: s.store(s.item("ITEMS", 3), s.space[s.item("ITEMS", 2)])),
        blind("spec:HeapComparison.pair", "if actual in self.to_reference", "if False"),
    ),
    "a String's text": Side("value", at_the_end(lambda s: s.put(s.constants, "TEXT", s.world.string("b"))), CONTENTS),
    "a Hash's entries": Side("contents", at_the_end(lambda s: s.constants["TABLE"].entries.clear()), CONTENTS),
    "a constant": Side("value", at_the_end(lambda s: s.put(s.constants, "LIMIT", 99)), CONTENTS),
    "a method table": Side("value", at_the_end(lambda s: s.protect("work")), CONTENTS),
    "a global": Side(
        "value",
        at_the_end(lambda s: s.world.set_ivar(s.world.globals, "$global", 99)),
        blind("spec:Comparison.pair_roots", "heaps.same(", "expected is self.reference.globals or heaps.same("),
    ),
    "a captured local": Side(
        "value",
        at_the_end(lambda s: s.store(s.captured("COUNTER") + slot_offset(1), WRONG)),
        captured_frame("enumerate(function.local_names)", "()"),
    ),
    "a captured frame's block": Side(
        "value",
        at_the_end(lambda s: s.store(s.captured("OTHER") + F.BLOCK, 0)),
        captured_frame('self.same(expected.block, actual.block, ("block", trail))'),
    ),
    "a captured frame's lexical link": Side(
        "value",
        at_the_end(lambda s: s.store(s.captured("OTHER") + F.OUTER, s.captured("COUNTER"))),
        captured_frame("self.same(expected.outer, actual.outer, trail)"),
    ),
    # The rest of a run
    "the output": Side("output", at_the_end(lambda s: s.world.write("x")), ending("self._compare_output()", "pass")),
    "standard error": Side(
        "output",
        at_the_end(lambda s: s.world.write_error("x")),
        blind("lockstep:_write_error", "chunks.append(", "str("),
    ),
    "the exit status": Side(
        "exit", at_the_end(lambda s: setattr(s.end, "status", 1)), ending("actual.status", "expected.status")
    ),
    "the uncaught exception": Side(
        "exit", at_the_end(lambda s: setattr(s.end, "error", "x")), ending("actual.error", "expected.error")
    ),
    "the clock at the end": Side(
        "clock",
        at_the_end(lambda s: setattr(s.world, "clock", s.world.clock + 1)),
        ending('("clock", self.reference.clock, clock),', ""),
    ),
    "the clock at a deopt": Side(
        "clock",
        in_probes(lambda s: setattr(s, "lag", 1)),
        blind("lockstep:Lockstep.compare", 'raise Mismatch("clock"', 'Mismatch("clock"'),
    ),
}


def finding(source=SOURCE, **options):
    try:
        (report,) = check(source, isas=["x86_64"], resume_runs=0, **options)
    except LimitReached as limit:
        (report,) = limit.partial
    assert report.finding or report.checked
    return report.finding


@pytest.mark.parametrize("side", SIDES.values(), ids=SIDES)
def test_the_fault_is_found(side):
    with patched(*side.faults):
        found = finding(**side.options)
    assert found is not None
    assert found.kind == side.kind, str(found)


@pytest.mark.thorough
@pytest.mark.parametrize("side", SIDES.values(), ids=SIDES)
def test_no_other_comparison_finds_it(side):
    no_facts = Patch("refjit.verify.instructions.facts:LiveWorld.broken_fact", "return found", "return None")
    with patched(*side.faults, *side.blinding, no_facts):  # some of the facts say again what a cell must hold
        found = finding(**side.options)
    assert found is None, str(found)
