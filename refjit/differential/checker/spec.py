"""The specification of a correct deopt: what it means for the machine to be in the reference's state.

Once the chain is converted, the machine must hold exactly what the reference holds at the same step:

- the same frames, laid end to end from the bottom of the stack, each of them the interpreter's (`same_frame`);
- the same value in every live slot, by the model's liveness and never the compiler's;
- the same heap, up to renaming: objects are paired one to one as they are reached from the roots (`HeapComparison`).

Floats are compared by their bits, with all NaNs as one class, since the ISAs compute different ones.

This file is the trusted core. It keeps nothing from one comparison to the next, so each costs time for the whole heap.
`check` runs the subclasses in `incremental`, which only skip parts of it, and tests hold the two to the same verdict.
Throughout, `expected` is the reference's and `actual` is the machine's.
"""

from math import isnan

from refjit.abi import words
from refjit.abi.layout import WORD, continuation_word, frame_size, slot_offset
from refjit.differential.checker.mismatch import Mismatch, Trail, brief, differ
from refjit.model.bytecode import Function
from refjit.model.liveness import liveness
from refjit.model.objects.frames import Context, Frame
from refjit.model.objects.values import RObject, Value
from refjit.model.objects.world import World
from refjit.runtime.cpu.interface import MachineFault
from refjit.runtime.machine import Machine
from refjit.runtime.memory.collector import STRUCTURES, Collection, parts
from refjit.runtime.memory.heap import Vector, vector_of
from refjit.runtime.memory.stack import (
    BLOCK,
    BLOCK_OUTER,
    CALLER,
    CONTEXT,
    CONTINUATION,
    DEPTH,
    LOCALS,
    OUTER,
    PC,
    RETURN,
    SLOTS,
    MachineStore,
    machine_frame,
)

_HEADER_FIELDS = ("length", "frozen", "object_id", "ivar order")


class HeapComparison:
    """Pairs the two heaps. A captured frame counts as an object, and its partner is the address of its locals."""

    def __init__(self, store: MachineStore) -> None:
        self.store = store
        self.heap = store.heap
        self.space = store.space
        self.to_machine: dict[object, object] = {}
        self.to_reference: dict[object, object] = {}
        self.pending: list[tuple[object, object, Trail]] = []  # paired, but not yet compared inside

    def same_word(self, expected: Value, word: int, trail: Trail = None) -> None:
        try:
            actual = self.heap.decode(word)
        except MachineFault:
            raise Mismatch("not a value", brief(expected), f"the word {word:#x}").at(trail) from None
        self.same(expected, actual, trail)
        if word & words.IMMEDIATE_MASK == 0 and _is_immediate_number(expected):  # compiled guards test only the tag
            raise Mismatch("encoding", brief(expected), "the same, but in a heap cell").at(trail)

    def same(self, expected: object, actual: object, trail: Trail = None) -> None:
        if isinstance(expected, Frame) and isinstance(actual, Frame):
            self.pair(expected, machine_frame(actual).locals_address, trail)
        elif type(expected) is not type(actual):
            raise differ("value", expected, actual).at(trail)
        elif isinstance(expected, RObject):
            self.pair(expected, actual, trail)
        elif isinstance(expected, STRUCTURES):
            self.same_parts(parts(expected), parts(actual), trail)
        elif not _same_data(expected, actual):
            raise differ("value", expected, actual).at(trail)

    def same_parts(self, expected: tuple[object, ...], actual: tuple[object, ...], trail: Trail) -> None:
        if len(expected) != len(actual):
            raise differ("contents", f"{len(expected)} parts", f"{len(actual)} parts").at(trail)
        for left, right in zip(expected, actual, strict=True):
            if left is not right:  # the two worlds share only what cannot change, such as nil and names
                self.same(left, right, trail)

    def pair(self, expected: object, actual: object, trail: Trail) -> None:
        """Neither may have another partner: that is what makes aliasing agree."""
        if self.to_machine.get(expected) == actual:
            return
        if expected in self.to_machine:
            raise Mismatch("aliasing", "one object", "two objects").at(trail)
        if actual in self.to_reference:
            raise Mismatch("aliasing", "two objects", "one object").at(trail)
        self.to_machine[expected], self.to_reference[actual] = actual, expected
        self.pending.append((expected, actual, trail))

    def finish(self) -> None:
        """Compares the insides of the pending pairs, and of all that they lead to."""
        while self.pending:
            expected, actual, trail = self.pending.pop()
            if isinstance(expected, Frame):
                assert isinstance(actual, int)
                self.same_captured_frame(expected, actual, trail)
            else:
                assert isinstance(expected, RObject)
                assert isinstance(actual, RObject)
                self.same_object(expected, actual, trail)

    def same_object(self, expected: RObject, actual: RObject, trail: Trail) -> None:
        self.same_object_header(expected, actual, trail)
        self.same_parts(parts(expected), parts(actual), trail)
        vector = vector_of(actual)
        if type(vector) is not Vector:  # the object has no cell yet
            for index, value in enumerate(vector_of(expected)):
                self.same(value, vector[index], ((expected, index), trail))
        elif len(found := vector.words()) == len(vector):
            self.same_vector(expected, found, trail)
        else:
            raise Mismatch("overrun", "a vector in the heap", "one outside it").at(trail)

    def same_object_header(self, expected: RObject, actual: RObject, trail: Trail) -> None:
        if actual.cell:  # what compiled code sees, which the interpreter's view could contradict
            _, frozen, length, capacity = self.space.read(actual.cell, 4)
            cls = self.heap.names.classes.things[self.heap.class_id(actual.cell)]
            if length > capacity:
                raise Mismatch("overrun", "a vector within its capacity", "one past it").at(trail)
        else:
            cls, frozen, length = actual.cls, actual.frozen, len(vector_of(actual))
        self.pair(expected.cls, cls, ("class", trail))
        lefts = len(vector_of(expected)), expected.frozen, expected.number, expected.ivar_order
        rights = length, frozen, actual.number, actual.ivar_order
        if lefts != rights:
            what, left, right = next(row for row in zip(_HEADER_FIELDS, lefts, rights, strict=True) if row[1] != row[2])
            raise differ(what, left, right).at((what, trail))

    def same_vector(self, holder: RObject, found: memoryview, trail: Trail) -> None:
        for index, value in enumerate(vector_of(holder)):
            self.same_word(value, found[index], ((holder, index), trail))

    def same_captured_frame(self, expected: Frame, address: int, trail: Trail) -> None:
        actual, function = self.store.frame_at(address), expected.context.function
        trail = f"closure over {function.name}", trail
        if address < self.space.heap:
            raise Mismatch("capture", "a captured frame", "one on the stack").at(trail)
        self.same(expected.context, actual.context, trail)
        self.same(expected.outer, actual.outer, trail)
        self.same(expected.block, actual.block, ("block", trail))
        for slot, name in enumerate(function.local_names):
            self.same_word(expected.slots[slot], self.space[address + slot_offset(slot)], (name, trail))


class Comparison:
    """Each `compare` method raises a `Mismatch` at the first difference."""

    heaps: HeapComparison

    def __init__(self, reference: World, machine: Machine) -> None:
        self.reference = reference
        self.machine = machine
        self.space = machine.space
        self.chain: list[Frame] = []  # the reference's frames, by depth
        self.addresses: dict[int, int] = {}  # of the machine's, by depth

    def collected(self, collection: Collection) -> None:
        """The machine has freed cells, which matters only to a comparison that remembers some."""

    def compare(self, innermost: int, pc: int) -> int:
        """Takes the address and the pc of the machine's innermost frame. Returns the number of frames."""
        self.pair_roots(HeapComparison(self.machine.store))
        *suspended, running = self.chain = _frames_of(self.reference)
        address = self.space.stack
        for frame in suspended:
            self.same_frame(frame, address, None)
            address += frame_size(frame.context.function.slot_count)
        self.same_innermost(innermost, address)
        self.same_frame(running, address, pc)
        self.heaps.finish()
        return len(self.chain)

    def compare_heaps(self) -> None:
        """All that there is to compare once the program has ended."""
        self.pair_roots(HeapComparison(self.machine.store))
        self.heaps.finish()

    def pair_roots(self, heaps: HeapComparison) -> None:
        """Globals, constants and method tables are all reached from these."""
        self.heaps = heaps
        for expected, actual in zip(self.reference.roots(), self.machine.world.roots(), strict=True):
            heaps.same(expected, actual, ("globals" if expected is self.reference.globals else repr(expected), None))

    def same_innermost(self, innermost: int, expected: int) -> None:
        if innermost != expected:
            raise Mismatch("chain", f"{len(self.chain)} frames", "a chain that ends elsewhere")

    def same_frame(self, frame: Frame, address: int, running_pc: int | None) -> None:
        """`running_pc` is None for a suspended frame, whose pc is in its header."""
        header = self.space.read(address, SLOTS)
        pc = header[PC] if running_pc is None else running_pc
        self.same_header(frame, address, header, pc)
        captured = header[LOCALS] >= self.space.heap
        for slot in live_slots(frame.context.function, pc, running_pc is not None, captured):
            self.same_slot(frame, slot, self.space[address + slot_offset(slot)])

    def same_slot(self, frame: Frame, slot: int, word: int) -> None:
        try:
            self.heaps.same_word(frame.slots[slot], word)
            if self.heaps.pending:  # now, so that a difference is blamed on this slot
                self.heaps.finish()
        except Mismatch as mismatch:
            mismatch.depth, mismatch.slot = frame.depth, slot
            raise

    def same_header(self, frame: Frame, address: int, header: list[int], pc: int) -> None:
        self.addresses[frame.depth] = address
        try:
            self.same_context(frame.context, header[CONTEXT], "function")
            if pc != frame.pc or header[DEPTH] != frame.depth:
                raise differ("position", f"pc {frame.pc} at depth {frame.depth}", f"pc {pc} at depth {header[DEPTH]}")
            if frame.caller is not None:
                self._returns_to_interpreter(frame.caller, address, header)
            if header[LOCALS] != address:
                self._same_link(frame, address, "locals")
            if frame.outer is not None or header[OUTER]:
                self._same_link(frame.outer, header[OUTER], "outer")
            block = frame.block
            if block is not None and block.proc is None:  # a literal block
                self.same_context(block.context, header[BLOCK], "block")
                self._same_link(block.outer, header[BLOCK_OUTER], "block")
            elif block is not None or header[BLOCK]:
                self.heaps.same_word(block.proc if block else None, header[BLOCK] or words.NIL, ("block", None))
        except Mismatch as mismatch:
            mismatch.depth = frame.depth
            raise

    def _returns_to_interpreter(self, caller: Frame, address: int, header: list[int]) -> None:
        if header[CALLER] != address - frame_size(caller.context.function.slot_count):
            raise Mismatch("chain", "its caller", "another frame")
        if header[RETURN] != self.machine.store.continuation:
            raise Mismatch("unconverted", "returns to the interpreter", "returns to compiled code")
        call = caller.code[caller.pc]
        if header[CONTINUATION] != (expected := continuation_word(call.dst, call.size)):
            raise Mismatch("continuation", f"the word {expected:#x}", f"the word {header[CONTINUATION]:#x}")

    def same_context(self, context: Context, word: int, what: str) -> None:
        contexts = self.machine.heap.names.contexts.things
        if not word & 1 or word >> 1 >= len(contexts):
            raise Mismatch(what, context.function.name, f"the word {word:#x}")
        self.heaps.same(context, contexts[word >> 1], (what, None))

    def _same_link(self, frame: Frame | None, address: int, what: str) -> None:
        """A link leads to a captured frame's locals in the heap, or else to that very frame of the chain."""
        space = self.space
        if frame is not None and space.stack <= address < space.heap_end:
            locals_address = space[address + LOCALS * WORD]
            if locals_address >= space.heap:
                self.heaps.pair(frame, locals_address, None)
                return
            in_chain = frame in self.chain[frame.depth : frame.depth + 1]
            if in_chain and locals_address == address == self.addresses.get(frame.depth):
                return
        raise Mismatch(what, "no frame" if frame is None else frame.context.function.name, "another frame")


def live_slots(function: Function, pc: int, running: bool, captured: bool) -> list[int]:
    """Captured locals are left out: they are compared as part of the heap."""
    mask = (liveness(function).before if running else liveness(function).during)[pc]
    return [slot for slot in range(function.local_count if captured else 0, function.slot_count) if mask >> slot & 1]


def _frames_of(world: World) -> list[Frame]:
    frames = [world.frame]
    while frames[-1].caller is not None:
        frames.append(frames[-1].caller)
    return frames[::-1]


def _is_immediate_number(value: Value) -> bool:
    if type(value) is float:
        return words.encode_flonum(words.float_bits(value)) is not None
    return type(value) is int and words.fits_fixnum(value)


def _same_data(expected: object, actual: object) -> bool:
    if isinstance(expected, float) and isinstance(actual, float):
        return words.float_bits(expected) == words.float_bits(actual) or (isnan(expected) and isnan(actual))
    if isinstance(expected, Function) and isinstance(actual, Function):  # each side compiles its own `eval`
        left, right = ((each.position, each.local_names, len(each.code)) for each in (expected, actual))
        return left == right
    return expected == actual
