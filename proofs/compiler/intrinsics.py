"""Every intrinsic does what its primitive does."""

from collections.abc import Iterator
from itertools import product

from refjit.compiler.calls.sends import INTRINSICS
from refjit.model import bytecode as op
from refjit.model.objects.bodies import Primitive
from refjit.model.objects.lookup import find_builtin
from refjit.verify.obligation import Goals, obligation

from ..support.units import HERE
from .cases import BOUNDS, cases_of, prove
from .operands import BIG, PAIR, POINT, PROC, Known, Samples
from .units import RESULT, Case, Frames, Site, Variant, X

# Each is tried as each operand, which most intrinsics must leave to the interpreter.
STRANGERS = ["-3", "2**62 - 1", "-0.0", "1e300", BIG, "nil", "false", ":name", "'text'", PAIR, POINT, PROC]
STRANGERS += ["Point", "Comparable", "Point.new(1, 2).singleton_class"]
_EXTREMES = ("[1, 2]", "[1.5, 2.5]")

# Operands, from the receiver on, that an intrinsic is there for. By its label or else its class, and its arity.
EXAMPLES: dict[tuple[str, int], list[tuple[str, ...]]] = {
    ("Integer", 0): [("7",)],
    ("Integer", 1): [("7", "2"), ("7", "1.5")],
    ("Integer#**", 1): [("7", Known("2"))],
    ("Float#**", 1): [("1.5", Known("2"))],
    ("Float", 0): [("1.5",)],
    ("Float", 1): [("1.5", "2.5"), ("1.5", "2")],
    ("Math.sqrt", 1): [("Math", "2.5"), ("Math", "2")],
    ("Array", 0): [(PAIR,), ("[]",)],
    ("Array", 1): [(PAIR, "1"), (Known(PAIR), Known("-1"))],
    ("Array#<<", 1): [(PAIR, "1.5"), (Known("[1] * 8"), POINT), (Known(PAIR), "1.5")],
    ("Array#[]=", 2): [(PAIR, "1", "1.5"), (Known(PAIR), Known("-2"), POINT)],
    ("Array#__native_extreme", 1): [(Known(pair), Known(sign)) for pair in _EXTREMES for sign in ("1", "-1")],
    ("Range", 0): [("1..2",)],
    ("BasicObject#__range", 3): [("self", "1", "2", Known("true"))],
    ("BasicObject", 0): [(PAIR,), ("nil",)],
    ("BasicObject", 1): [(POINT, POINT), (Known(POINT), "nil"), (":name", "1.5")],
    ("BasicObject#!=", 1): [(POINT, "nil"), ("7", "1.5")],
    ("BasicObject#__original?", 1): [(PAIR, Known(":size"))],
    ("Kernel", 0): [(POINT,), ("1.5",)],
    ("Kernel#is_a?", 1): [(POINT, "Base")],
    ("NilClass", 0): [("nil",)],
    ("Symbol", 1): [(":name", ":other")],
    ("Module", 1): [("Base", POINT)],
    ("Class", 0): [("Point",), ("Array",)],
}
_IN_EVERY_UNIT = ("Kernel#block_given?",)  # its code depends on the frames, and not on its operands


def owner_and_name(label: str) -> tuple[str, str]:
    owner, _, name = label.partition("#" if "#" in label else ".")
    return owner, name


def _site(label: str, values: tuple[str, ...], frames: Frames = Frames.METHOD) -> Site:
    receiver, *arguments = slots = range(X, X + len(values))
    send = op.Send(
        receiver, owner_and_name(label)[1], op.Lookup.BUILTIN, arguments=(*arguments,), dst=RESULT, position=HERE
    )
    return Site(send, dict(zip(slots, values, strict=True)), frames)


def _calls(samples: Samples, label: str, receiver: str) -> bool:
    method = find_builtin(samples.world.class_of(samples.value(receiver)), owner_and_name(label)[1])
    return method is not None and isinstance(method.body, Primitive) and method.body.label == label


def intrinsic_cases(samples: Samples, label: str, arity: int) -> Iterator[Case]:
    listed = EXAMPLES.get((label, arity)) or EXAMPLES.get((owner_and_name(label)[0], arity), [])
    examples = [values for values in listed if _calls(samples, label, values[0])]
    for values, frames in product(examples, Frames if label in _IN_EVERY_UNIT else [Frames.METHOD]):
        yield from cases_of(samples, _site(label, values, frames), with_guards=values is examples[0])
    for values, position, stranger in product(examples[:1], range(arity + 1), STRANGERS):
        values = (*values[:position], stranger, *values[position + 1 :])
        if _calls(samples, label, values[0]):
            site = _site(label, values)
            usual = {slot: samples.usual(source) for slot, source in site.values.items()}
            yield Case(site, usual, Variant.PLAIN)
            yield Case(site, {slot: samples.constant(source) for slot, source in site.values.items()}, Variant.PLAIN)


def _goals(*owners: str, all_but: bool = False) -> Goals:
    chosen = [(label, arity) for label, arity in INTRINSICS if (owner_and_name(label)[0] in owners) != all_but]
    return prove(lambda samples: {key[0]: intrinsic_cases(samples, *key) for key in chosen})


_BOUNDS = f"{BOUNDS}; {len(STRANGERS)} other values as each operand, as a constant and by its class"


@obligation(family="compiler", bounds=_BOUNDS)
def integer_intrinsics_are_right() -> Goals:
    """The code for each intrinsic of Integer does what the interpreter does."""
    return _goals("Integer")


@obligation(family="compiler", bounds=_BOUNDS)
def float_intrinsics_are_right() -> Goals:
    """The code for each intrinsic of Float and Math does what the interpreter does."""
    return _goals("Float", "Math")


@obligation(family="compiler", bounds=_BOUNDS)
def array_intrinsics_are_right() -> Goals:
    """The code for each intrinsic of Array does what the interpreter does, on a real Array and on a virtual one."""
    return _goals("Array")


@obligation(family="compiler", bounds=_BOUNDS)
def other_intrinsics_are_right() -> Goals:
    """The code for every other intrinsic does what the interpreter does."""
    return _goals("Integer", "Float", "Math", "Array", all_but=True)
