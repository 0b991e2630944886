"""The cases of the lattice's proofs: claims by their shape, with each constant and class left unknown."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import cast

import z3

from refjit.abi.layout import ClassId
from refjit.abi.words import float_bits
from refjit.lattice.claims import (
    DEAD,
    Cached,
    Claim,
    Claims,
    Constant,
    Home,
    Kind,
    Location,
    Mirrored,
    Number,
    Register,
    Stack,
    Unboxed,
    Virtual,
    location_of,
    type_of,
)
from refjit.lattice.types import FIXNUM, FLOAT, Basic, Instance, NilOr, Type
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN
from refjit.verify.meaning import BITS, INTEGER
from refjit.verify.symbolic import Anonymous, Unknown, UnknownKey
from refjit.verify.terms import memoized, variable

_other_than_nil = memoized(lambda class_id: z3.If(class_id == int(ClassId.NIL), int(ClassId.ARRAY), class_id))


def unknown(name: str) -> int:
    return cast(int, Unknown(variable(name, INTEGER)))


def _payload(kind: Kind, name: str) -> int:
    return cast(int, UnknownKey(variable(f"{kind.name.lower()}_{name}", BITS if kind is Kind.FLOAT else INTEGER)))


def types(name: str) -> dict[str, Type]:
    """Every type."""
    class_id = variable(f"class_{name}", INTEGER)
    return {
        **{basic.value: basic for basic in Basic},
        "Class(c)": Instance(cast(int, Unknown(class_id))),
        "NilOr(Fixnum)": NilOr(FIXNUM),
        "NilOr(Float)": NilOr(FLOAT),
        "NilOr(Class(c))": NilOr(Instance(cast(int, Unknown(_other_than_nil(class_id))))),
    }


def _shapes(name: str, slot: int, location: Location) -> dict[str, Claim]:
    with_payload = (Kind.INTEGER, Kind.FLOAT, Kind.SYMBOL, Kind.OBJECT)
    return {
        **{f"S({label})": Stack(type) for label, type in types(name).items()},
        **{f"R({label})": Cached(slot, type) for label, type in types(name).items()},
        **{
            f"C({kind.name.lower()})": Constant(kind, _payload(kind, name) if kind in with_payload else 0)
            for kind in Kind
        },
        "F": Unboxed(location),
        **{f"Sf({kind.value})": Mirrored(location, kind) for kind in Number},
        "O(0)": Virtual(0),
        "O(1)": Virtual(1),
        "V": DEAD,
    }


EVERY_SHAPE = tuple(_shapes("", 0, Home(0)))
MERGED_SHAPES = tuple(shape for shape in EVERY_SHAPE if not shape.startswith("R("))  # those that a merge can claim
TRICKY_CONSTANTS = (
    *(
        Constant(Kind.INTEGER, number)
        for number in (0, 1, FIXNUM_MAX, FIXNUM_MAX + 1, FIXNUM_MIN, FIXNUM_MIN - 1, 2**64 + 1)
    ),
    *(Constant(Kind.FLOAT, float_bits(number)) for number in (0.0, -0.0, 1.0, 2.0**62, math.nan, -math.nan, math.inf)),
    *(Constant(kind, number) for kind in (Kind.SYMBOL, Kind.OBJECT) for number in (0, 1)),
    *(Constant(kind) for kind in (Kind.NIL, Kind.TRUE, Kind.FALSE, Kind.ABSENT)),
)

ANONYMOUS = [Register(cast(int, Anonymous(number))) for number in range(8)]


def numbered(count: int) -> list[Register]:
    return [Register(index) for index in range(count)]


def frames(
    shapes: Sequence[str], slots: int, registers: Sequence[Register], *, homes: bool, side: str = "a", base: int = 0
) -> list[Claims]:
    """Every satisfiable frame of these shapes. A float is in a register, or in its slot's own home.

    Frames of different sides have different unknowns. In a chain, slots are numbered on from `base`.
    """
    choices: list[list[Claim]] = []
    for slot in range(base, base + slots):
        locations: list[Location] = [*registers, Home(slot)] if homes else [*registers]
        first, *others = (_shapes(f"{side}{slot}", slot, location) for location in locations)
        choices.append([first[shape] for shape in shapes])
        choices[-1] += [each[shape] for each in others for shape in shapes if location_of(each[shape])]
    return [frame for frame in product(*choices) if _is_possible(frame)]


def _is_possible(frame: Claims) -> bool:
    """No Integer shares a location with a Float."""
    typed = {(location_of(claim), type_of(claim)) for claim in frame if location_of(claim)}
    return not any(type is FIXNUM and (location, FLOAT) in typed for location, type in typed)


def up_to_renaming(
    left_shapes: Sequence[str], right_shapes: Sequence[str], slots: int, registers: int, *, homes: bool
) -> Iterator[tuple[Claims, Claims]]:
    """Symmetry reduction: one pair of frames for each pattern of sharing, with registers numbered by first use."""
    pool = ANONYMOUS[:registers]
    rights = [(frame, _first_uses(frame)) for frame in frames(right_shapes, slots, pool, homes=homes, side="b")]
    after = [[frame for frame, uses in rights if _in_order(uses, used)] for used in range(registers + 1)]
    for left in frames(left_shapes, slots, pool, homes=homes):
        if _in_order(uses := _first_uses(left), 0):
            yield from ((left, right) for right in after[len(uses)])


def _first_uses(frame: Claims) -> list[int]:
    locations = dict.fromkeys(map(location_of, frame))
    return [ANONYMOUS.index(location) for location in locations if isinstance(location, Register)]


def _in_order(uses: list[int], used: int) -> bool:
    new = [register for register in uses if register >= used]
    return new == list(range(used, used + len(new)))
