"""`round`, `floor`, `ceil` and `truncate`.

CRuby rounds a Float to decimal places by scaling it in floating point and correcting the result. That is not always
the exact answer, so the same steps are taken here.
"""

import math
from collections.abc import Callable

from refjit.model.core.coercion import check_integer_bits, finite, small_argument
from refjit.model.core.numbers import Number, ratio_to_float, round_half_away
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.arguments import arity_error
from refjit.model.objects.frames import Block
from refjit.model.objects.values import FIXNUM_MIN, RHash, RString, Symbol, Value, symbol
from refjit.model.objects.world import World
from refjit.model.registry import primitive

_MOST_SCALED_DIGITS = 14  # past these, CRuby computes exactly


def _quotient(numerator: int, denominator: int, mode: str) -> int:
    low, rest = divmod(numerator, denominator)
    if mode in ("floor", "ceil"):
        return low + (mode == "ceil" and rest > 0)
    if 2 * rest != denominator:
        return low + (2 * rest > denominator)
    return low + (low % 2 if mode == "even" else (mode == "up") == (numerator > 0))


def _round_integer(number: int, digits: int, mode: str) -> int:
    if digits >= 0:
        return number
    check_integer_bits(-4 * digits)
    unit: int = 10**-digits
    return _quotient(number, unit, mode) * unit


def _scale_and_round(number: float, scale: float, mode: str) -> float:
    if mode == "ceil":
        return math.copysign(math.ceil(number * scale), number)
    if mode == "floor":
        low = float(math.floor(number * scale))
        return low if (low + 1) / scale > number else low + 1
    if mode == "down":  # a negative tie that rounds to zero loses its sign
        nearest = round_half_away(number * scale)
        return nearest - math.copysign(1, number) if (abs(nearest) - 0.5) / scale >= abs(number) else nearest
    if number < 0:
        return -_scale_and_round(-number, scale, mode)
    if mode == "even":
        fraction, whole = math.modf(number)
        rest, part = math.modf(fraction * scale)
        low = whole * scale + part
        part += 1 if rest > 0.5 else low % 2 if rest == 0.5 or (low + 0.5) / scale <= number else 0
        return whole * scale + part  # past 2**53, the order of the additions shows
    nearest = round_half_away(number * scale)
    return nearest + (scale != 1 and (nearest + 0.5) / scale <= number)


def _round_float(number: float, digits: int, mode: str) -> Number:
    if not math.isfinite(number) and (digits > _MOST_SCALED_DIGITS or mode == "even"):
        raise Unsupported("this rounding of a Float that is not finite")
    if digits <= 0:
        if mode in ("floor", "ceil"):
            return _round_integer(_quotient(*finite(number).as_integer_ratio(), mode), digits, mode)
        whole = _scale_and_round(finite(number), 1.0, mode) if digits == 0 else finite(number)
        return _round_integer(int(whole), digits, mode)
    exponent = math.frexp(number)[1]
    least, most = sorted((int(exponent / 4), int(exponent / 3) + (1 if exponent > 0 else -1)))
    if number == 0 or not math.isfinite(number) or digits >= 17 - least:
        return number
    if digits < -most and mode != ("floor" if number < 0 else "ceil"):
        return 0.0
    if digits > _MOST_SCALED_DIGITS:
        numerator, denominator = number.as_integer_ratio()
        unit: int = 10**digits
        return ratio_to_float(_quotient(numerator * unit, denominator, mode), unit)
    return _scale_and_round(number, 10.0**digits, mode) / 10.0**digits


def _round(number: Number, digits: int, mode: str) -> Number:
    return _round_integer(number, digits, mode) if isinstance(number, int) else _round_float(number, digits, mode)


def _directed(name: str, mode: Callable[[Number], str]) -> None:
    @primitive(f"Integer#{name}")
    @primitive(f"Float#{name}")
    def round_toward(world: World, self: Number, digits: Value = 0) -> Value:
        places = small_argument(world, digits)
        rounded = _round(self, places, mode(self))
        if name == "truncate" and places < 0 and type(self) is int and rounded == self < FIXNUM_MIN:
            raise Unsupported("truncating a big negative Integer that is already round, which CRuby gets wrong")
        return rounded


_directed("floor", lambda number: "floor")
_directed("ceil", lambda number: "ceil")
_directed("truncate", lambda number: "ceil" if number < 0 else "floor")


def _half_mode(options: Value) -> str:
    if not isinstance(options, RHash) or list(options.entries) != [symbol("half")]:
        raise Unsupported("round with keywords other than half:")
    _, half = options.entries[symbol("half")]
    mode = "up" if half is None else half.name if isinstance(half, Symbol) else None
    mode = half.text if isinstance(half, RString) else mode
    if mode is None:
        raise Unsupported("a rounding mode that is not a name")
    if mode.lower() not in ("up", "even", "down"):
        raise GuestError("ArgumentError", f"invalid rounding mode: {mode}")
    return mode.lower()


@primitive("Integer#round")
@primitive("Float#round")
def round_nearest(world: World, self: Number, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    places = arguments[:-1] if keywords else arguments
    if len(places) > 1:
        raise arity_error(len(places), 0, 1)
    if type(self) is int and not places:
        return self
    digits = small_argument(world, places[0]) if places else 0
    return _round(self, digits, _half_mode(arguments[-1]) if keywords else "up")
