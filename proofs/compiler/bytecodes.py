"""The code for every bytecode that the compiler handles does what the interpreter does."""

from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import Any

from refjit.compiler.flow.traversal import WITH_PROFILE, WITHOUT_PROFILE
from refjit.compiler.profile import SeenBlock
from refjit.compiler.settings import Settings
from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Lookup
from refjit.model.objects.frames import RProc
from refjit.model.objects.values import symbol
from refjit.verify.obligation import Goals, obligation

from ..support.units import HERE
from .cases import BOUNDS, cases_of, prove
from .operands import BIG, HASH, LEFT_OUT, PAIR, POINT, PROC, Known, Samples
from .units import OUTER, RESULT, Case, Frames, Site, X, Y, Z

COMPILED = (*WITHOUT_PROFILE, *WITH_PROFILE, op.LoopHead)
CALLS = (op.Send, op.Operator, op.Yield)
MOVED = ("7", "1.5", POINT)  # between them, these have every kind of claim
TESTED = (*MOVED, "nil", "false", "true", ":name", BIG, "Point")
NEVER_INLINE = Settings(specialize_depth=0)
SUBCLASSES = tuple(f"Class.new(Point).new({number}, 0)" for number in range(4))  # which make a site megamorphic


def _make(kind: Callable[..., op.Instruction], *operands: Any, **named: Any) -> op.Instruction:
    return kind(*operands, **({"dst": RESULT} | named), position=HERE)


def _data() -> Iterator[Site]:
    for literal in (7, 2**70, 1.5, 1e300, None, True, symbol("name")):
        yield Site(_make(op.Literal, literal), {})
    for value in MOVED:
        yield Site(_make(op.Move, X, dst=Y), {X: value, Y: "2.5"})
        yield Site(_make(op.NewArray, (X, Y, X)), {X: value, Y: Known(PAIR)}, varied=(X,))
        yield Site(_make(op.NewHash, (symbol("key"),), (X,)), {X: value})
    yield Site(_make(op.Move, X), {X: LEFT_OUT})
    yield Site(_make(op.NewArray, (X, Y, Z) * 3), dict(zip((X, Y, Z), MOVED, strict=True)))
    yield from (Site(_make(op.Element, X, index), {X: PAIR}) for index in (1, 2))


def _variables() -> Iterator[Site]:
    for levels in (1, 2):
        yield Site(_make(op.GetOuter, levels, X), {}, Frames.BLOCK)
    for value in MOVED:
        yield Site(_make(op.GetOuter, 1, X), {OUTER: value}, Frames.INLINED)
        yield Site(_make(op.SetOuter, X, 1, X, dst=None), {X: value, OUTER: "2.5"}, Frames.INLINED)
        yield Site(_make(op.SetOuter, X, 2, X, dst=None), {X: value, Y: "7"}, Frames.BLOCK)
        yield Site(_make(op.SetIvar, X, "@y"), {SELF: POINT, X: value}, varied=(X,))
        yield Site(_make(op.SetGlobal, X, "$count"), {X: value})
    for holder, name in ((POINT, "@y"), ("Point.allocate", "@z"), (PAIR, "@x")):
        yield Site(_make(op.GetIvar, name), {SELF: holder})
        yield Site(_make(op.SetIvar, X, name), {SELF: holder, X: "7"}, varied=(SELF,))
    for others in (SUBCLASSES[:1], SUBCLASSES):
        yield Site(_make(op.GetIvar, "@x"), {SELF: POINT}, varied=(), others=others)
        yield Site(
            _make(op.SetIvar, X, "@x"), {SELF: POINT, X: "1.5"}, varied=(X,) * (others is SUBCLASSES), others=others
        )
    yield from (Site(_make(op.GetGlobal, name), {}) for name in ("$count", "$unassigned", "$~"))
    yield from (Site(_make(op.GetConstant, name), {}) for name in ("RATIO", "Point", "Undefined"))
    yield from (Site(_make(op.GetConstant, "LIMIT", X), {X: scope}) for scope in ("Point", POINT))


def control() -> Iterator[Site]:
    yield Site(_make(op.Jump, 3, dst=None), {X: "1.5"})
    for index, (test, value) in enumerate([*product(op.Test, TESTED), (op.Test.ABSENT, LEFT_OUT)]):
        yield Site(_make(op.Branch, X, test, index % 2 == 0, 3, dst=None), {X: value})
    for value in MOVED:
        loop = (
            _make(op.LoopHead, 4, dst=None),
            _make(op.Move, Y, dst=X),
            _make(op.Branch, Z, op.Test.NIL, True, 1, dst=None),
        )
        yield Site(_make(op.Jump, 1, dst=None), {X: "2.5", Y: value, Z: "self"}, then=loop)
        for frames in (Frames.METHOD, Frames.INLINED):
            yield Site(_make(op.Return, X, dst=None), {X: value}, frames)
    for kind, frames in product((op.Break, op.ReturnFromMethod), Frames):
        if frames is not Frames.METHOD:
            yield Site(_make(kind, X, dst=None), {X: "1.5"}, frames)


def plain_sites(_: Samples) -> Iterator[Site]:
    return chain(_data(), _variables(), control())


def call_sites(samples: Samples) -> Iterator[Site]:
    def send(name: str, *values: str, lookup: Lookup = Lookup.PUBLIC, **shape: Any) -> tuple[op.Instruction, Any]:
        slots = range(Y, Y + len(values))
        arguments = tuple(slot for slot in slots if slot != shape.get("block"))
        call = _make(op.Send, X, name, lookup, arguments=arguments, **shape)
        return call, {X: POINT} | dict(zip(slots, values, strict=True))

    proc, pair_proc = samples.value(PROC), samples.value("proc { |first, second| second }")
    assert isinstance(proc, RProc)
    assert isinstance(pair_proc, RProc)
    for settings in (Settings(), NEVER_INLINE):
        for call in (
            *[send("plain", value) for value in MOVED],
            send("optional", "7"),
            send("rest", "7", "1.5"),
            send("optional", Known(PAIR), splats=frozenset({0})),
            send("named", Known(HASH), keywords=True),
            send("closure", "7"),
            send("each", "1.5", block=proc.block.context.function),
            send("plain", "7", block=op.BlockSource.OWN),
            send("plain", "7", PROC, block=Z),
        ):
            yield Site(*call, varied=(Y,), settings=settings)
        yield Site(_make(op.Send, X, "call", arguments=(Y,)), {X: PROC, Y: "1.5"}, settings=settings)
        for block, value, is_proc in ((proc, "1.5", False), (pair_proc, PAIR, True)):
            seen, frames = (SeenBlock(block.block.context, is_proc),), Frames.METHOD if is_proc else Frames.BLOCK
            yield Site(_make(op.Yield, arguments=(X,)), {X: value}, frames, settings=settings, seen=seen)
    for call in (send("x"), send("y=", "1.5"), send("plain", "7")):
        yield Site(*call, varied=(X,))
        yield from (Site(*call, varied=(), others=others) for others in (SUBCLASSES[:1], SUBCLASSES))
    yield from (Site(*send("hidden", "7", lookup=lookup), varied=()) for lookup in (Lookup.PUBLIC, Lookup.SELF))
    yield Site(*send("plain", "7", lookup=Lookup.SUPER), varied=())
    yield Site(*send("__send__", Known(":hidden"), "7"), varied=(Y,))
    yield from (Site(*call, varied=()) for call in (send("plain"), send("undefined")))
    yield Site(_make(op.Operator, X, "+", arguments=(Y,)), {X: "7", Y: "2.5"}, varied=(), others=("1.5", BIG))
    yield from (Site(_make(op.Operator, X, "-", arguments=(X,)), {X: value}) for value in ("7", "1.5"))


def goals_of(sites: Callable[[Samples], Iterator[Site]], kinds: list[type[op.Instruction]]) -> Goals:
    def cases(samples: Samples) -> dict[str, list[Case]]:
        found = {kind.__name__: list[Case]() for kind in kinds}
        for site in sites(samples):
            found[site.kind.__name__] += cases_of(samples, site)
        return found

    return prove(cases)


@obligation(family="compiler", bounds=f"{BOUNDS}; units of 1 and 3 frames")
def bytecodes_are_right() -> Goals:
    """The code for each move, variable, branch, loop and return does what the interpreter does."""
    return goals_of(plain_sites, [kind for kind in COMPILED if kind not in CALLS])


@obligation(family="compiler", bounds=f"{BOUNDS}; sites that have seen 1, 2 and 5 classes")
def calls_are_right() -> Goals:
    """The code for each kind of send and `yield` does what the interpreter does: inlined, direct, cached or generic."""
    return goals_of(call_sites, [*CALLS])
