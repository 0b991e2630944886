"""Claims: what the compiler knows about one slot, and where its value is.

A slot is current if its stack word holds the value, and stale if not. Leaving slots stale is what makes compiled code
fast, and a claim says enough to make its slot current again. Exits and stack maps are made from claims.

Invariant: two slots that name the same float register hold equal values.
"""

from enum import auto
from typing import Final, TypeAlias, assert_never

from attrs import frozen

from refjit.abi.enums import KeyEnum
from refjit.abi.layout import ClassId
from refjit.abi.words import fits_fixnum
from refjit.lattice.types import FIXNUM, FLOAT, MAYBE_ABSENT, NIL_TYPE, VALUE, Instance, Type


@frozen
class Register:
    """`f0`: a register of the float pool. Only the innermost frame holds any."""

    index: int


@frozen
class Home:
    """`h0`: a raw f64 word in the unit's spill area."""

    index: int


Location: TypeAlias = Register | Home


class Number(KeyEnum):
    """What an `Sf` slot holds."""

    FIXNUM = "Fixnum"
    FLOAT = "Float"
    EITHER = "FixnumOrFloat"


@frozen
class Stack:
    """`S(type)`: the stack slot is current."""

    type: Type


@frozen
class Unboxed:
    """`F(x)`: a Float that is only at `location`. The stack slot is stale."""

    location: Location


@frozen
class Mirrored:
    """`Sf(x,kind)`: the stack slot is current, and `location` holds its value as an f64."""

    location: Location
    kind: Number


@frozen
class Cached:
    """`R(r0,type)`: the word is only in an integer register. No merge keeps this."""

    register: int
    type: Type


class Kind(KeyEnum):
    INTEGER = auto()  # the payload is its value
    FLOAT = auto()  # its bits, so that 0.0 and -0.0 differ and a NaN equals itself
    SYMBOL = auto()  # its number
    OBJECT = auto()  # its number
    NIL = auto()
    TRUE = auto()
    FALSE = auto()
    ABSENT = auto()


@frozen
class Constant:
    """`C(v)`: the value is known, and the stack slot may be stale."""

    kind: Kind
    payload: int = 0


@frozen
class Virtual:
    """`O(n)`: an object that has not been allocated. The state holds its fields."""

    id: int


@frozen
class Dead:
    """`V`: a temporary that nothing will read."""


Claim: TypeAlias = Stack | Unboxed | Mirrored | Cached | Constant | Virtual | Dead
Claims: TypeAlias = tuple[Claim, ...]

DEAD: Final = Dead()
ANY_VALUE: Final = Stack(VALUE)
NIL: Final = Constant(Kind.NIL)
TRUE: Final = Constant(Kind.TRUE)
FALSE: Final = Constant(Kind.FALSE)
ABSENT: Final = Constant(Kind.ABSENT)

NUMBER_TYPES: Final[dict[Number, Type]] = {Number.FIXNUM: FIXNUM, Number.FLOAT: FLOAT, Number.EITHER: VALUE}
_CONSTANT_TYPES: Final[dict[Kind, Type]] = {
    Kind.FLOAT: FLOAT,
    Kind.SYMBOL: Instance(ClassId.SYMBOL),
    Kind.OBJECT: VALUE,  # it could yet get a singleton class
    Kind.NIL: NIL_TYPE,
    Kind.TRUE: Instance(ClassId.TRUE),
    Kind.FALSE: Instance(ClassId.FALSE),
    Kind.ABSENT: MAYBE_ABSENT,
}


def type_of(claim: Claim) -> Type:
    if isinstance(claim, (Stack, Cached)):  # the commonest, and a class pattern costs several times as much
        return claim.type
    match claim:
        case Unboxed():
            return FLOAT
        case Mirrored():
            return NUMBER_TYPES[claim.kind]
        case Constant() if claim.kind is Kind.INTEGER:
            return FIXNUM if fits_fixnum(claim.payload) else VALUE
        case Constant():
            return _CONSTANT_TYPES[claim.kind]
        case Virtual():
            return VALUE
        case Dead():
            return MAYBE_ABSENT
    assert_never(claim)


def location_of(claim: Claim) -> Location | None:
    return claim.location if isinstance(claim, (Unboxed, Mirrored)) else None


def origin_of(claim: Claim, slot: int) -> object:
    """Slots of one frame that have the same origin hold the same value."""
    return claim if isinstance(claim, Constant) else location_of(claim) or slot


def is_current(claim: Claim) -> bool:
    """Whether the stack slot holds the value."""
    return isinstance(claim, (Stack, Mirrored))
