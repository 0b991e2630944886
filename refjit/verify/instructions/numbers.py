"""The primitives of Integer, Float and Math, on fixnums and Floats. `tests/verify` compares each with the real one."""

import operator
from collections.abc import Callable
from functools import partial

import z3

from refjit.abi import words as abi
from refjit.abi.layout import ClassId
from refjit.codegen.lir import Condition, FloatCondition, FloatOp, IntOp
from refjit.lattice.types import Instance
from refjit.model.errors import GuestError
from refjit.model.objects.values import RObject
from refjit.verify.instructions import words
from refjit.verify.instructions.paths import Unstated, Violation
from refjit.verify.instructions.store import Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import (
    Builder,
    Term,
    apply,
    both,
    choice,
    equal,
    lifted,
    literal,
    negation,
    plus,
    variable,
)
from refjit.verify.lir.semantics import INTEGER

Meaning = Callable[..., Symbolic]  # of the world, the receiver and the arguments

MEANINGS: dict[tuple[str, int], Meaning] = {}  # by a primitive's label and its number of arguments

_BIGNUM = variable("a big Integer")


def is_integer(world: SymbolicWorld, value: Symbolic) -> bool:
    """Forks on whether a number is a fixnum or a Float."""
    if not isinstance(value, RObject):
        word = world.word(value)
        if word.function is not words.BOXED and world.path.decide(words.is_fixnum(word)):
            return True
        if word.function is words.BOXED or world.path.decide(words.is_float(word)):
            return False
        if world.among(value, [None]) is None:
            raise GuestError("TypeError or ArgumentError", "")
    raise Unstated("it computes with {}, which is neither a fixnum nor a Float", world.shown_word(value))


def integer(world: SymbolicWorld, value: Symbolic) -> Term:
    if not is_integer(world, value):
        raise Unstated("it takes the Float {} for an Integer", world.word(value))
    return words.untag(world.word(value))


def real(world: SymbolicWorld, value: Symbolic) -> Term:
    word = world.word(value) if not isinstance(value, RObject) else literal(0)
    return apply(words.TO_FLOAT, words.untag(word)) if is_integer(world, value) else words.float_bits(word)


def _result(world: SymbolicWorld, number: Term, is_exact: Term | None = None) -> Term:
    """An Integer, of which `number` is the low word."""
    if world.path.decide(both(words.fits_fixnum(number), *[is_exact] if is_exact else [])):
        return words.tag(number)
    world.path.assume(words.has_type(_BIGNUM, Instance(ClassId.BIGNUM)))
    return _BIGNUM


# Integers. A word has room for the sum or difference of two fixnums.


def _combined(operation: Builder, world: SymbolicWorld, left: Term, right: Term) -> Term:
    return _result(world, apply(operation, left, right))


def _product(world: SymbolicWorld, self: Symbolic, other: Symbolic) -> Term:
    """It is a fixnum just when twice it fits in a word. Twice a fixnum is its word without the tag."""
    left, doubled = integer(world, self), plus(world.word(other), -abi.FIXNUM_TAG)
    twice = apply(words.PRODUCT, left, doubled)
    return _result(world, words.untag(twice), negation(apply(words.PRODUCT_OVERFLOWS, left, doubled)))


_signs_differ = lifted(lambda remainder, divisor: z3.And(remainder != 0, (remainder < 0) != (divisor < 0)))


def _division(wants_quotient: bool, world: SymbolicWorld, left: Term, right: Term) -> Term:
    if world.path.decide(equal(right, 0)):
        raise GuestError("ZeroDivisionError", "")
    remainder = apply(words.REMAINDER, left, right)
    truncated, step = (apply(words.QUOTIENT, left, right), literal(-1)) if wants_quotient else (remainder, right)
    return _result(world, choice(_signs_differ(remainder, right), apply(operator.add, truncated, step), truncated))


def _shift(leftward: bool, world: SymbolicWorld, number: Term, count: Term) -> Term:
    if not world.path.decide(words.below(count, literal(64))):
        raise Unstated("it shifts by {}", words.tag(count))
    left, right = INTEGER[IntOp.SHIFT_LEFT], INTEGER[IntOp.SHIFT_RIGHT_SIGNED]
    shifted = apply(left if leftward else right, number, count)
    return _result(world, shifted, equal(apply(right, shifted, count), number) if leftward else None)


_ON_INTEGERS: dict[str, Meaning] = {
    "+": partial(_combined, operator.add),
    "-": partial(_combined, operator.sub),
    "/": partial(_division, True),
    "%": partial(_division, False),
    "&": partial(_combined, operator.and_),
    "|": partial(_combined, operator.or_),
    "^": partial(_combined, operator.xor),
    "<<": partial(_shift, True),
    ">>": partial(_shift, False),
}
_ON_FLOATS = {"+": FloatOp.ADD, "-": FloatOp.SUB, "*": FloatOp.MUL, "/": FloatOp.DIVIDE}


def _operate(name: str, world: SymbolicWorld, self: Symbolic, other: Symbolic) -> Symbolic:
    if name in _ON_FLOATS and not (is_integer(world, self) & is_integer(world, other)):
        return words.boxed(apply(words.FLOAT_ARITHMETIC[_ON_FLOATS[name]], real(world, self), real(world, other)))
    if name == "*":
        return _product(world, self, other)
    return _ON_INTEGERS[name](world, integer(world, self), integer(world, other))


def _power(world: SymbolicWorld, self: Symbolic, exponent: Symbolic) -> Symbolic:
    if world.among(exponent, [2]) != 2 or isinstance(exponent, float):
        raise Unstated("it raises a number to the power {}", world.shown_word(exponent))
    return _operate("*", world, self, self)


# Comparisons

_RELATIONS = {"==": FloatCondition.EQUAL, "<": FloatCondition.LESS, "<=": FloatCondition.LESS_EQUAL}
_CONVERSES = {">": "<", ">=": "<="}


def compare(name: str, world: SymbolicWorld, left: Symbolic, right: Symbolic) -> bool:
    """Exactly: rounding an Integer keeps the order, unless that makes it equal to the Float."""
    if name == "==" and None in (world.among(left, [None]), world.among(right, [None])):
        raise Violation("it compares a number with nil, where the interpreter asks nil's own ==")
    if name in _CONVERSES:
        name, left, right = _CONVERSES[name], right, left
    condition, integers = _RELATIONS[name], [is_integer(world, each) for each in (left, right)]
    rounded = [each for each, is_whole in zip((left, right), integers, strict=True) if is_whole and not _is_small(each)]
    if not all(integers):
        floats = real(world, left), real(world, right)
        tie = floats if integers[0] else floats[::-1]
        if not (rounded and world.path.decide(apply(words.FLOAT_COMPARISONS[FloatCondition.EQUAL], *tie))):
            return world.path.decide(apply(words.FLOAT_COMPARISONS[condition], *floats))
    wholes = [
        integer(world, each) if is_whole else apply(words.TRUNCATE, real(world, each))
        for each, is_whole in zip((left, right), integers, strict=True)
    ]
    return world.path.decide(words.holds(Condition[condition.name], *wholes))


def _is_small(number: Symbolic) -> bool:
    """Whether it is known, and a Float holds it exactly."""
    return isinstance(number, int) and abs(number) <= 1 << 53


# Operations on one number


def _unary(operation: Builder, world: SymbolicWorld, self: Symbolic) -> Term:
    return _result(world, apply(operation, integer(world, self)))


def _test(holds: Builder, world: SymbolicWorld, self: Symbolic) -> bool:
    return world.path.decide(apply(holds, integer(world, self)))


def _on_bits(operation: Builder, world: SymbolicWorld, self: Symbolic) -> Term:
    return words.boxed(apply(operation, real(world, self)))


def _to_integer(step: int, world: SymbolicWorld, self: Symbolic) -> Term:
    """Truncates, and then takes a step of -1 or 1 if that went the other way."""
    bits = real(world, self)
    if not world.path.decide(words.below(words.magnitude(bits), literal(words.INFINITY))):
        raise GuestError("FloatDomainError", "")
    if not world.path.decide(words.below(words.magnitude(bits), literal(words.PAST_FIXNUMS))):
        raise Unstated("it converts {}, which is as large as a big Integer", world.word(self))
    whole = apply(words.TRUNCATE, bits)
    ordered = (apply(words.TO_FLOAT, whole), bits)[:: 1 if step < 0 else -1]
    stays = apply(words.FLOAT_COMPARISONS[FloatCondition.LESS_EQUAL], *ordered)
    return _result(world, choice(stays, whole, apply(operator.add, whole, literal(step))) if step else whole)


def _square_root(world: SymbolicWorld, self: Symbolic, number: Symbolic) -> Term:
    """Adding to 0.0 changes only -0.0, whose root Ruby gives as 0.0."""
    bits, zero = real(world, number), literal(abi.float_bits(0.0))
    if world.path.decide(apply(words.FLOAT_COMPARISONS[FloatCondition.LESS], bits, zero)):
        raise GuestError("Math::DomainError", "")
    return words.boxed(apply(words.SQUARE_ROOT, apply(words.FLOAT_ARITHMETIC[FloatOp.ADD], zero, bits)))


MEANINGS |= {(f"Integer#{name}", 1): partial(_operate, name) for name in ("*", *_ON_INTEGERS)}
MEANINGS |= {(f"Float#{name}", 1): partial(_operate, name) for name in _ON_FLOATS}
for _owner in ("Integer", "Float"):
    MEANINGS |= {(f"{_owner}#{name}", 1): partial(compare, name) for name in (*_RELATIONS, *_CONVERSES)}
    MEANINGS[f"{_owner}#**", 1] = _power
    MEANINGS[f"{_owner}#to_f", 0] = partial(_on_bits, operator.pos)
MEANINGS |= {
    ("Integer#succ", 0): partial(_unary, lambda number: number + 1),
    ("Integer#pred", 0): partial(_unary, lambda number: number - 1),
    ("Integer#~", 0): partial(_unary, operator.invert),
    ("Integer#-@", 0): partial(_unary, operator.neg),
    ("Integer#abs", 0): partial(_unary, lambda number: z3.If(number < 0, -number, number)),
    ("Integer#zero?", 0): partial(_test, lambda number: number == 0),
    ("Integer#even?", 0): partial(_test, lambda number: number & 1 == 0),
    ("Integer#odd?", 0): partial(_test, lambda number: number & 1 == 1),
    ("Float#-@", 0): partial(_on_bits, lambda bits: bits ^ words.SIGN),
    ("Float#abs", 0): partial(_on_bits, lambda bits: bits & words.SIGN - 1),
    ("Float#to_i", 0): partial(_to_integer, 0),
    ("Float#floor", 0): partial(_to_integer, -1),
    ("Float#ceil", 0): partial(_to_integer, 1),
    ("Math.sqrt", 1): _square_root,
}
