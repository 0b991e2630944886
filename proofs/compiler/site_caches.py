"""What the runtime puts in a site cache is what the interpreter would do. The validator assumes that of a hit."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from refjit.compiler.lookups import Cacheable, cached_target
from refjit.model import bytecode as op
from refjit.model.bytecode import Function, FunctionKind, Lookup
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.instructions import HANDLERS
from refjit.model.objects.frames import Context, Frame
from refjit.model.objects.values import ABSENT, TRANSFERRED, RObject, RVector, Value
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


def _agrees(
    runtime: Samples, context: Context, receiver: RObject, instruction: Cacheable, target: Context | int
) -> bool:
    world, before = runtime.world, _ivars(receiver)
    slots = [receiver, receiver, runtime.value(PAIR), runtime.value(HASH)]
    frame = world.frame = world.store.push_frame(context, slots, None, None, None)
    operands = [slots[slot] for slot in instruction.reads()]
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
    """If a site cache may hold a method or an ivar for a class, the interpreter calls that method with the operands as
    they are, or reads or writes that ivar and no other.
    """
    kinds = set()
    with samples() as runtime:
        for source, instruction in product(RECEIVERS, _instructions()):
            receiver = runtime.value(source)
            assert isinstance(receiver, RObject)
            context = runtime.context(
                Function("site", FunctionKind.METHOD, HERE, slot_count=Z + 1, code=(instruction,))
            )
            target = cached_target(runtime.world, receiver.cls, runtime.names.type_of(receiver), instruction, context)
            if target is None:
                continue
            kinds.add((type(instruction), type(target)))
            if not _agrees(runtime, context, receiver, instruction, target):
                yield Goal(
                    FALSE, about=f"{instruction} on {source}", explain=lambda _: "the interpreter does otherwise"
                )
            yield Covered(1)
    if kinds != {(op.Send, Context), (op.Send, int), (op.GetIvar, int), (op.SetIvar, int)}:
        yield Goal(TRUE, FALSE, about="some kind of row is never cached")
