"""What a tagged word means: its kind, its class and its number. The operations on numbers are here too."""

from functools import partial

import z3

from refjit.abi import words
from refjit.abi.layout import CELL, ClassId
from refjit.codegen.lir import Condition, FloatCondition, FloatOp, IntOp
from refjit.lattice.types import FIXNUM, FLOAT, MAYBE_ABSENT, VALUE, Instance, NilOr, Type
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN
from refjit.verify.instructions.terms import (
    TRUE,
    Builder,
    Opaque,
    Term,
    apply,
    either,
    equal,
    lifted,
    literal,
    negation,
    parameter,
)
from refjit.verify.lir import semantics
from refjit.verify.lir.semantics import Formula, Word, as_float, word

FIXNUM_CLASS = 0  # no cell has this id, and Integer's own is for Bignums
SIGN = 1 << 63
INFINITY, PAST_FIXNUMS = words.float_bits(float("inf")), words.float_bits(float(FIXNUM_MAX + 1))

# The two words of a cell that decide which value it is. Neither changes between two calls.
CELL_CLASS = Opaque("class", is_identifier=True)
CELL_BITS = Opaque("length_or_bits")

_SPECIALS = {words.NIL: ClassId.NIL, words.TRUE: ClassId.TRUE, words.FALSE: ClassId.FALSE}


def _is_fixnum(value: Word) -> Formula:
    return z3.Extract(0, 0, value) == words.FIXNUM_TAG


def _is_flonum(value: Word) -> Formula:
    return z3.Extract(1, 0, value) == words.FLONUM_TAG


def _is_symbol(value: Word) -> Formula:
    return z3.Extract(7, 0, value) == words.SYMBOL_TAG


def _is_cell(value: Word) -> Formula:
    return z3.And(value != 0, value & (CELL - 1) == 0, z3.UGT(CELL_CLASS(value), int(ClassId.SYMBOL)))


def _is_value(value: Word) -> Formula:
    specials = [value == special for special in _SPECIALS]
    return z3.Or(_is_fixnum(value), _is_flonum(value), _is_symbol(value), *specials, _is_cell(value))


def _is_float(value: Word) -> Formula:
    return z3.Or(_is_flonum(value), z3.And(_is_cell(value), CELL_CLASS(value) == int(ClassId.FLOAT)))


def _class_id(value: Word) -> Word:
    found = CELL_CLASS(value)
    for special, class_id in _SPECIALS.items():
        found = z3.If(value == special, word(class_id), found)
    found = z3.If(_is_symbol(value), word(ClassId.SYMBOL), found)
    return z3.If(_is_fixnum(value), word(FIXNUM_CLASS), z3.If(_is_flonum(value), word(ClassId.FLOAT), found))


def _has_class(value: Word, class_id: Word) -> Formula:
    return z3.And(_is_value(value), _class_id(value) == class_id)


def _float_bits(value: Word) -> Word:
    restored = value & ~words.FLONUM_TAG_MASK | 2 - z3.LShR(value, 63)
    flonum = z3.If(value == word(words.FLONUM_ZERO), word(0), semantics.INTEGER[IntOp.ROTATE_RIGHT](restored, word(3)))
    return z3.If(_is_flonum(value), flonum, CELL_BITS(value))


def _magnitude(bits: Word) -> Word:
    return bits & (SIGN - 1)


def _is_nan(bits: Word) -> Formula:
    return z3.UGT(_magnitude(bits), INFINITY)


def _same_value(left: Word, right: Word) -> Formula:
    """A Float has no identity, and computed NaNs are one class."""
    mine, theirs = _float_bits(left), _float_bits(right)
    same_bits = z3.Or(mine == theirs, z3.And(_is_nan(mine), _is_nan(theirs)))
    return z3.Or(left == right, z3.And(_is_float(left), _is_float(right), same_bits))


is_fixnum, is_float, is_cell, is_value = map(lifted, (_is_fixnum, _is_float, _is_cell, _is_value))
is_nan, magnitude, class_id = map(lifted, (_is_nan, _magnitude, _class_id))
tag = lifted(lambda number: number << 1 | words.FIXNUM_TAG)
fits_fixnum = lifted(lambda number: z3.And(number >= FIXNUM_MIN, number <= FIXNUM_MAX))


def untag(value: Term) -> Term:
    return apply(semantics.INTEGER[IntOp.SHIFT_RIGHT_SIGNED], value, literal(1))


# Each condition of the LIR as one of these, whether its operands are swapped, and whether it is negated.
_CANONICAL = {
    Condition.NOT_EQUAL: (Condition.EQUAL, False, True),
    Condition.GREATER: (Condition.LESS, True, False),
    Condition.LESS_EQUAL: (Condition.LESS, True, True),
    Condition.GREATER_EQUAL: (Condition.LESS, False, True),
    Condition.ABOVE_EQUAL: (Condition.BELOW, False, True),
    Condition.ANY_BITS: (Condition.NO_BITS, False, True),
}


def holds(condition: Condition, left: Term, right: Term) -> Term:
    """In one spelling, so that most of the interpreter's tests are among the path's conditions already."""
    condition, is_swapped, is_negated = _CANONICAL.get(condition, (condition, False, False))
    operands = (right, left) if is_swapped else (left, right)
    test = equal(*operands) if condition is Condition.EQUAL else apply(semantics.CONDITIONS[condition], *operands)
    return negation(test) if is_negated else test


less, below, at_least = (partial(holds, each) for each in (Condition.LESS, Condition.BELOW, Condition.GREATER_EQUAL))

BOXED = Opaque("boxed", lambda value, bits: z3.And(_is_float(value), _float_bits(value) == bits))


def boxed(bits: Term) -> Term:
    """A word for the Float with these bits."""
    flonum = None if bits.value is None else words.encode_flonum(bits.value)
    return apply(BOXED, bits) if flonum is None else literal(flonum)


def float_bits(value: Term) -> Term:
    return value.arguments[0] if value.function is BOXED else apply(_float_bits, value)


def same_value(left: Term, right: Term) -> Term:
    return TRUE if left is right else apply(_same_value, left, right)


def is_value_or_absent(value: Word) -> Formula:
    return z3.Or(value == words.ABSENT, _is_value(value))


def is_a_value(value: Word, *_: Word) -> Formula:
    """As the law of a place in memory."""
    return _is_value(value)


def has_type(value: Term, type: Type) -> Term:
    if isinstance(type, NilOr):
        return either(equal(value, words.NIL), has_type(value, type.type))
    if isinstance(type, Instance):
        return apply(_has_class, value, parameter(type.class_id))
    return apply(_BASIC_TYPES[type], value)


def kinds(value: Term, facts: list[Term]) -> list[Term]:
    """The exact types that these facts may have given to a word."""
    classes = dict.fromkeys(each for fact in facts[::-1] for each in fact.variables if each is not value)
    return [is_fixnum(value), is_float(value), *[apply(_has_class, value, each) for each in classes]]


_BASIC_TYPES: dict[Type, Builder] = {
    FIXNUM: _is_fixnum,
    FLOAT: _is_float,
    VALUE: _is_value,
    MAYBE_ABSENT: is_value_or_absent,
}


# Operations that are left uninterpreted. Each has its meaning from the LIR's semantics, and a law that follows from it.


def _absolute(number: Word) -> Word:
    return z3.If(number < 0, -number, number)


def _signed_magnitude(bits: Word) -> Word:
    """Orders as the floats do, with both zeros alike."""
    return z3.If(bits < 0, -_magnitude(bits), _magnitude(bits))


def _comparison(condition: FloatCondition, relation: Builder) -> Opaque:
    def law(holds: Formula, left: Word, right: Word) -> Formula:
        ordered = z3.Not(z3.Or(_is_nan(left), _is_nan(right)))
        return holds == z3.And(ordered, relation(_signed_magnitude(left), _signed_magnitude(right)))

    def exact(left: Word, right: Word) -> Formula:
        return semantics.FLOAT_CONDITIONS[condition](as_float(left), as_float(right))

    return Opaque(f"float_{condition.name.lower()}", law, exact, z3.BoolSort())


def _arithmetic(op: FloatOp) -> Opaque:
    return Opaque(f"float_{op.name.lower()}", exact=lambda left, right: semantics.float_compute(op, left, right))


FLOAT_COMPARISONS = {
    FloatCondition.EQUAL: _comparison(FloatCondition.EQUAL, lambda left, right: left == right),
    FloatCondition.LESS: _comparison(FloatCondition.LESS, lambda left, right: left < right),
    FloatCondition.LESS_EQUAL: _comparison(FloatCondition.LESS_EQUAL, lambda left, right: left <= right),
}
FLOAT_ARITHMETIC = {op: _arithmetic(op) for op in FloatOp}
SQUARE_ROOT = Opaque("square_root", exact=semantics.float_sqrt)
TO_FLOAT = Opaque(
    "to_float",
    lambda bits, number: z3.Implies(z3.ULE(_absolute(number), -FIXNUM_MIN), z3.ULE(_magnitude(bits), PAST_FIXNUMS)),
    semantics.float_from_int,
)
TRUNCATE = Opaque(
    "truncate",
    lambda number, bits: z3.Implies(z3.ULT(_magnitude(bits), PAST_FIXNUMS), z3.ULT(_absolute(number), FIXNUM_MAX)),
    semantics.float_to_int,
)
CAN_TRUNCATE = Opaque(
    "can_truncate",
    lambda can, bits: z3.Implies(z3.ULE(_magnitude(bits), PAST_FIXNUMS), can),
    semantics.float_fits_int,
    z3.BoolSort(),
)
PRODUCT = Opaque(
    "product", lambda product, left, right: z3.Implies(right & 1 == 0, product & 1 == 0), semantics.INTEGER[IntOp.MUL]
)
PRODUCT_OVERFLOWS = Opaque(
    "product_overflows", None, lambda left, right: semantics.overflows(IntOp.MUL, left, right), z3.BoolSort()
)
QUOTIENT = Opaque(
    "quotient",
    lambda quotient, left, right: z3.Or(right == 0, z3.ULE(_absolute(quotient), _absolute(left))),
    semantics.INTEGER[IntOp.DIVIDE],
)
REMAINDER = Opaque(
    "remainder",
    lambda remainder, left, right: z3.Or(right == 0, z3.ULT(_absolute(remainder), _absolute(right))),
    semantics.INTEGER[IntOp.REMAINDER],
)
