"""What the runtime puts in a site cache is what the interpreter would do. The validator assumes that of a hit."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from refjit.abi.layout import CACHE_ROW, CACHE_ROWS, WORD
from refjit.codegen.lir import Mem
from refjit.compiler.lookups import Cacheable
from refjit.model import bytecode as op
from refjit.model.bytecode import Function, FunctionKind, Lookup
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.instructions import HANDLERS
from refjit.model.objects.frames import Context, Frame
from refjit.model.objects.values import ABSENT, TRANSFERRED, RObject, RVector, Value
from refjit.runtime.site_caches import SiteCaches
from refjit.verify.instructions.facts import FilledRow, current_rows, held_in
from refjit.verify.lir.semantics import FALSE, TRUE
from refjit.verify.obligation import Covered, Goal, Goals, obligation

from ..support.units import HERE
from .operands import HASH, PAIR, POINT, Samples, samples
from .units import X, Y, Z

# Point's methods of each kind, with each visibility, and then objects of other layouts that have some of them.
RECEIVERS = (
    POINT,
    *(
        f"Class.new(Point) {{ {change}(*Point.instance_methods(false).sort) }}.new(1, 2)"
        for change in ("private", "protected", "undef_method")
    ),
    "Point.new(1, 2).extend(Module.new { def plain(value) = 0 })",
    "Class.new(Array) { attr_accessor :x; def plain(value) = value }.new([1]).tap { |array| array.x = 5 }",
    "Class.new(String) { attr_accessor :x }.new.tap { |text| text.x = 5 }",
)
NAMES = ("x", "z", "x=", "z=", "plain", "optional", "rest", "named", "closure", "hidden", "itself", "undefined")
SHAPES: tuple[dict[str, Any], ...] = (
    *({"arguments": arguments} for arguments in ((), (Y,), (Y, Z))),
    {"arguments": (Y,), "splats": frozenset({0})},
    {"arguments": (Z,), "keywords": True},
    {"arguments": (Y,), "block": op.BlockSource.OWN},
)


def _instructions() -> Iterator[Cacheable]:
    for name in ("@x", "@z", "@undefined"):
        yield from (op.GetIvar(name, position=HERE), op.SetIvar(Y, name, position=HERE))
    for name, lookup, shape in product(NAMES, Lookup, SHAPES):
        yield op.Send(X, name, lookup, position=HERE, **shape)


def _calls(frame: Frame, callee: Frame, context: Context, operands: list[Value]) -> bool:
    """With just these operands as its self and its parameters."""
    is_fresh = callee.caller == frame and callee.context is context and callee.outer is None
    return is_fresh and [callee.slots[slot] for slot in range(1 + context.function.parameters.count)] == operands


def _ivars(holder: RObject) -> dict[int, Value]:
    return {index: value for index, value in enumerate(holder.ivars) if value is not ABSENT}


def _frame_at(runtime: Samples, instruction: Cacheable, receiver: RObject) -> Frame:
    context = runtime.context(Function("site", FunctionKind.METHOD, HERE, slot_count=Z + 1, code=(instruction,)))
    slots = [receiver, receiver, runtime.value(PAIR), runtime.value(HASH)]
    return runtime.world.store.push_frame(context, slots, None, None, None)


def _filled_rows(runtime: Samples, cache: Mem, frame: Frame) -> list[FilledRow]:
    """What the runtime leaves in an empty cache when the frame takes a generic step."""
    machine = runtime.machine
    start = machine.space.base + cache.offset
    machine.space.clear(start, start + CACHE_ROWS * CACHE_ROW)
    caches = SiteCaches(machine.heap, machine.tiering.entries)
    caches.caches[frame.code[frame.pc], frame.context] = cache
    caches.fill(frame)
    return current_rows(machine, cache)


def _agrees(runtime: Samples, frame: Frame, receiver: RObject, row: FilledRow) -> bool:
    world, before, instruction = runtime.world, _ivars(receiver), frame.code[frame.pc]
    target = held_in(runtime.machine, row)
    if target is None or row.class_id != runtime.names.class_id(receiver.cls):
        return False
    world.frame = frame
    operands = [frame.slots[slot] for slot in instruction.reads()]
    try:
        result = HANDLERS[type(instruction)](world, frame, instruction)
    except (GuestError, Unsupported):
        return False
    if isinstance(target, Context):
        return result is TRANSFERRED and _calls(frame, world.frame, target, operands)
    wanted = before | ({target: operands[1]} if operands[1:] else {})
    agrees = not isinstance(receiver, RVector) and _ivars(receiver) == wanted and result == wanted.get(target)
    for index in _ivars(receiver):  # so that each ivar differs from the others, and from the next value stored
        receiver.ivars[index] = index
    return agrees


@obligation(
    family="compiler",
    bounds=f"{len(RECEIVERS)} classes, {len(NAMES)} methods, each kind of lookup, {len(SHAPES)} shapes of call",
)
def site_caches_hold_the_interpreters_answer() -> Goals:
    """If the runtime fills a row with a method or an ivar, the row is for the receiver's class, and the interpreter
    calls that method with the operands as they are, or reads or writes that ivar and no other.
    """
    kinds = set()
    with samples() as runtime:
        cache = runtime.machine.code.new_word(CACHE_ROWS * CACHE_ROW // WORD)
        for source, instruction in product(RECEIVERS, _instructions()):
            receiver = runtime.value(source)
            assert isinstance(receiver, RObject)
            frame = _frame_at(runtime, instruction, receiver)
            for row in _filled_rows(runtime, cache, frame):
                kinds.add((type(instruction), Context if row.context else int))
                if not _agrees(runtime, frame, receiver, row):
                    about = f"{instruction} on {source}"
                    yield Goal(FALSE, about=about, explain=lambda _: "the interpreter does otherwise")
                yield Covered(1)
    if kinds != {(op.Send, Context), (op.Send, int), (op.GetIvar, int), (op.SetIvar, int)}:
        yield Goal(TRUE, FALSE, about="some kind of row is never cached")
