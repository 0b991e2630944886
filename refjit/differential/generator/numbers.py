"""The numbers that programs mention."""

from enum import Enum, auto

from attrs import frozen

from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN


class Kind(Enum):
    """What a value is until a surprise makes it something else."""

    FLOAT = auto()
    INTEGER = auto()
    STRING = auto()
    CELL = auto()  # this and the rest are containers: see `shapes`
    ARRAY = auto()
    HASH = auto()
    STRUCT = auto()


NUMERIC = (Kind.FLOAT, Kind.INTEGER)

PLAIN = {
    Kind.FLOAT: ("0.5", "1.5", "2.0", "0.25", "1.0", "-1.25", "3.75", "0.1", "-7.5"),
    Kind.INTEGER: ("1", "2", "3", "5", "7", "-1", "-4"),
}


@frozen
class Edge:
    """Integers and Floats around one boundary. Drawn together, they nearly agree, so that comparisons are close."""

    integers: tuple[int, ...]
    floats: tuple[float, ...]

    def literals(self, kind: Kind) -> list[str]:
        numbers = self.floats if kind is Kind.FLOAT else self.integers
        return [_NAMED.get(repr(number), repr(number)) for number in numbers]


def _around(power: int) -> Edge:
    bound = 1 << power
    return Edge((bound - 1, bound + 1, bound, -bound, -bound - 1), (float(bound), -float(bound)))


_NAMED = {"nan": "Float::NAN", "inf": "Float::INFINITY", "-inf": "-1.0 / 0"}
_JUST_UNDER = 1 - 2.0**-53
_JUST_OVER = 1 + 2.0**-52

EDGES = (
    Edge((0, -1, 1), (-0.0, 0.0, 5e-324, -5e-324, 2.0**-1022)),
    Edge((0, 1 << 70), (float("nan"), float("inf"), float("-inf"), 2.0**1023)),
    Edge((1, -1), (float("nan"), 1.0, -0.0)),
    Edge((0, 1), (2.0**-255, -(2.0**-255), 2.0**-255 * _JUST_OVER, 2.0**-255 * _JUST_UNDER, 2.0**-254)),  # least flonum
    Edge((2, 1 << 64), (2.0**257, 2.0**257 * _JUST_UNDER, -(2.0**257), 2.0**256)),  # greatest flonum
    _around(31),  # products reach the fixnum bound
    _around(53),  # Floats stop counting by ones
    _around(62),  # the fixnum bound
)


# Each operation overflows for its fixnum, and for none that is nearer to zero.
LAST_STEPS = (
    (FIXNUM_MAX - 2, "{} + 3"),
    (FIXNUM_MAX - 2, "3 + {}"),
    (1 << 61, "{0} + {0}"),
    (FIXNUM_MIN + 2, "{} - 3"),
    (FIXNUM_MAX - 2, "{} - -3"),
    (1 << 61, "{} * 2"),
    (1 << 31, "{0} * {0} % 1009"),
    (1 << 60, "{} << 2"),
    (FIXNUM_MAX, "{}.succ"),
    (FIXNUM_MIN, "0 - {}"),
    (FIXNUM_MIN, "{} / -1"),
)

# Constants that a careless comparison, or a careless join of their types, treats as equal.
LOOKALIKES = {
    Kind.FLOAT: (("0.0", "-0.0"), ("1.0", "1"), ("1.5", "2.5"), ("0.0", "0"), ("2.5", "2.5"), ("0.5", "1.0e+300")),
    Kind.INTEGER: (("1", "2"), ("3", "3"), ("7", str(1 << 64)), (str(FIXNUM_MAX), str(FIXNUM_MAX + 1))),
}
