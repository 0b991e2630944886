"""Math, and the constants of Math and Float. Like CRuby, it takes its functions from the host's C library."""

import math
import sys
from collections.abc import Callable

from refjit.model.core.coercion import small_argument, type_name
from refjit.model.core.numbers import is_number, to_float
from refjit.model.errors import GuestError, Unsupported
from refjit.model.objects.lookup import is_original
from refjit.model.objects.values import ABSENT, Value
from refjit.model.objects.world import World
from refjit.model.registry import CONSTANTS, primitive

CONSTANTS["Math"].update(PI=math.pi, E=math.e)
CONSTANTS["Float"].update(INFINITY=math.inf, NAN=math.nan)
for _name in "epsilon", "max", "min", "dig", "mant_dig", "radix", "max_exp", "min_exp", "max_10_exp", "min_10_exp":
    CONSTANTS["Float"][_name.upper()] = getattr(sys.float_info, _name)


def _real(world: World, value: Value) -> float:
    if type(value) is int and not is_original(world.classes["Integer"], "to_f"):
        raise Unsupported("Math on an Integer while to_f is redefined")
    if is_number(value):
        return to_float(value)
    if world.classes["Numeric"] in world.class_of(value).ancestors:
        raise Unsupported("Math on a Numeric of the program's own")
    raise GuestError("TypeError", f"can't convert {type_name(world, value)} into Float")


def _domain_error(name: str) -> GuestError:
    return GuestError("Math::DomainError", f"Numerical argument is out of domain - {name}")


def _unary(name: str, function: Callable[[float], float], low: float = -math.inf, high: float = math.inf) -> None:
    @primitive(f"Math.{name}")
    def apply(world: World, self: Value, argument: Value) -> Value:
        number = _real(world, argument)
        if number < low or number > high:
            raise _domain_error(name)
        try:
            return function(number)
        except OverflowError:
            return math.copysign(math.inf, number) if name == "sinh" else math.inf
        except ValueError:  # a pole, or a periodic function at infinity
            return math.nan if math.isinf(number) else math.copysign(math.inf, number)


def _cube_root(number: float) -> float:
    root = math.cbrt(number)
    return (2.0 * root + number / root / root) / 3.0 if root and math.isfinite(root) else root


def _gamma(number: float) -> float:
    if not (number.is_integer() and 1 <= number <= 23):
        raise Unsupported("Math.gamma of anything but a small whole number")
    return float(math.factorial(int(number) - 1))


for _name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh", "exp", "expm1", "erf", "erfc"):
    _unary(_name, getattr(math, _name))
_unary("sqrt", lambda number: math.sqrt(number) + 0.0, low=0)  # the root of -0.0 is 0.0
_unary("cbrt", _cube_root)
_unary("gamma", _gamma)
_unary("asin", math.asin, low=-1, high=1)
_unary("acos", math.acos, low=-1, high=1)
_unary("atanh", math.atanh, low=-1, high=1)
_unary("acosh", math.acosh, low=1)


def _logarithm(world: World, name: str, argument: Value, function: Callable[[float], float]) -> float:
    number = _real(world, argument)
    if number < 0:
        raise _domain_error(name)
    if type(argument) is int and argument.bit_length() >= sys.float_info.max_exp - 1:
        raise Unsupported(f"Math.{name} of an Integer near or past Float::MAX")
    return function(number) if number else -math.inf


@primitive("Math.log")
def log(world: World, self: Value, argument: Value, base: Value = ABSENT) -> Value:
    if base is ABSENT:
        return _logarithm(world, "log", argument, math.log)
    result, divisor = (_logarithm(world, "log", each, math.log2) for each in (argument, base))
    if divisor == 0 or math.isinf(divisor) or math.isinf(result):
        raise Unsupported("Math.log at a pole, or to a degenerate base")
    return result / divisor


@primitive("Math.log2")
def log2(world: World, self: Value, argument: Value) -> Value:
    return _logarithm(world, "log2", argument, math.log2)


@primitive("Math.log10")
def log10(world: World, self: Value, argument: Value) -> Value:
    return _logarithm(world, "log10", argument, math.log10)


@primitive("Math.atan2")
def atan2(world: World, self: Value, y: Value, x: Value) -> Value:
    across = _real(world, x)
    return math.atan2(_real(world, y), across)


@primitive("Math.hypot")
def hypot(world: World, self: Value, x: Value, y: Value) -> Value:
    try:
        return abs(complex(imag=_real(world, y), real=_real(world, x)))  # C's hypot; math.hypot is Python's own
    except OverflowError:
        return math.inf


@primitive("Math.frexp")
def frexp(world: World, self: Value, argument: Value) -> Value:
    return world.array(math.frexp(_real(world, argument)))


@primitive("Math.ldexp")
def ldexp(world: World, self: Value, fraction: Value, exponent: Value) -> Value:
    power, number = small_argument(world, exponent), _real(world, fraction)
    try:
        return math.ldexp(number, power)
    except OverflowError:
        return math.copysign(math.inf, number)
