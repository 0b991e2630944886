"""Each fixnum operator gives Ruby's exact answer, or branches to its miss label with its operands intact."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import z3

from refjit.abi.words import encode_fixnum
from refjit.codegen import arithmetic
from refjit.codegen.code import Code
from refjit.codegen.lir import FA, FB, FLOAT_REGISTERS, Imm, Label, Operand, Reg
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN
from refjit.verify.instructions.words import QUOTIENT, REMAINDER
from refjit.verify.integers import any_signed, bits_of, resized
from refjit.verify.lir.products import with_uninterpreted_products
from refjit.verify.lir.semantics import TRUE, Formula, Outcome, Register, Word, as_float, truncated_remainder
from refjit.verify.lir.sequences import Check, Regions, changes_only, ends_at, same, sequence_goal, together
from refjit.verify.obligation import Covered, Goal, Goals, obligation

from ..support.stubs import DONE, linked

MISS = Label("miss")
DST = Reg.R2
LEFT, RIGHT = any_signed("left", 63), any_signed("right", 63)
SMALL = bits_of(any_signed("left", 7), 8), bits_of(any_signed("right", 7), 8)  # the fixnums of an 8-bit machine
PLACEMENTS: list[tuple[Reg, Operand]] = [
    (Reg.R0, Reg.R1),
    (Reg.A, Reg.B),
    (Reg.B, Reg.A),
    (Reg.R0, Reg.R0),
    (Reg.A, Imm(encode_fixnum(RIGHT))),
]
BOUNDS = f"all fixnums; operands in {len(PLACEMENTS)} placements, one aliased and one with any immediate"
BIT_BLASTER = partial(z3.SolverFor, "QF_UFBV")
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}


def _operands(left: Reg, right: Operand) -> tuple[Regions, Word, Word]:
    """A state with two fixnums in these places, and their values as words."""
    held: dict[Any, Word] = {right: bits_of(encode_fixnum(RIGHT))} if isinstance(right, Reg) else {}
    before = Regions.arbitrary().given(held | {left: bits_of(encode_fixnum(LEFT))})
    return before, bits_of(LEFT), bits_of(LEFT if right is left else RIGHT)


def _exact(value: Word) -> Word:
    """WideInteger enough for any product or shift of fixnums."""
    return resized(value, 2 * value.size())


def _floored(quotient: Any, remainder: Any, divisor: Any) -> tuple[Any, Any]:
    """Ruby's quotient and remainder, from the truncating ones."""
    differs = z3.And(remainder != 0, (remainder < 0) != (divisor < 0))
    return z3.If(differs, quotient - 1, quotient), z3.If(differs, remainder + divisor, remainder)


def _divmod(left: Word, right: Word) -> tuple[Word, Word]:
    return _floored(_exact(left / right), _exact(truncated_remainder(left, right)), _exact(right))


def _is_count(left: Word, right: Word) -> Formula:
    return z3.ULT(right, 64)


def _magnitude(value: Any) -> Any:
    return z3.If(value < 0, -value, value)


def _product_laws(left: Word, right: Word) -> Formula:
    """Doubling a factor doubles the product, without overflow, and a narrow product is the low half of a wide one."""
    single, double = _exact(left) * _exact(right), _exact(left) * _exact(right + right)
    return z3.And(double == single << 1, double >> 1 == single, left * (right + right) == resized(double, left.size()))


def _quotient_laws(left: Word, right: Word) -> Formula:
    """A quotient is no larger than the dividend, and a remainder is smaller than the divisor."""
    assert QUOTIENT.law and REMAINDER.law
    return z3.And(QUOTIENT.law(left / right, left, right), REMAINDER.law(truncated_remainder(left, right), left, right))


# Each operator's exact result, the operands that compiled code is meant to handle, and the lemmas that z3 may assume.
Binary = Callable[[Word, Word], Any]
MEANINGS: dict[str, tuple[Binary, Binary | None, Binary | None]] = {
    "+": (lambda left, right: _exact(left) + _exact(right), None, None),
    "-": (lambda left, right: _exact(left) - _exact(right), None, None),
    "*": (lambda left, right: _exact(left) * _exact(right), None, _product_laws),
    "/": (lambda left, right: _divmod(left, right)[0], lambda _, right: right != 0, _quotient_laws),
    "%": (lambda left, right: _divmod(left, right)[1], lambda _, right: right != 0, _quotient_laws),
    "&": (lambda left, right: _exact(left & right), None, None),
    "|": (lambda left, right: _exact(left | right), None, None),
    "^": (lambda left, right: _exact(left ^ right), None, None),
    "<<": (lambda left, right: _exact(left) << _exact(right & 63), _is_count, None),
    ">>": (lambda left, right: _exact(left >> right), _is_count, None),
}


def _exact_or_missed(before: Regions, result: Word, handled: Formula, outcome: Outcome) -> Iterator[Check]:
    answerable = z3.And(handled, result >= FIXNUM_MIN, result <= FIXNUM_MAX)
    if outcome.destination is DONE:
        yield Check(answerable, "it does not miss, and gives the word {}", (outcome.state[DST],))
        yield same("the result's word", outcome.state[DST], resized(result, 64) << 1 | 1)
    else:
        yield ends_at(outcome, MISS)
        yield Check(z3.Not(answerable), "it misses, though the result is the fixnum {}", (result,))
    yield from changes_only(before, outcome.state, [DST, Reg.C, Reg.LINK])


def _operator_goals(*names: str) -> Goals:
    for name, (left, right) in product(names, PLACEMENTS):
        result, handled, laws = MEANINGS[name]
        code, (before, *values) = Code(), _operands(left, right)
        arithmetic.FIXNUM_OPERATORS[name](code, DST, left, right, MISS)
        goal = sequence_goal(
            f"{left!r} {name} {right!r}" if isinstance(right, Reg) else f"{left!r} {name} an immediate",
            linked(code, Code()).paths(before),
            partial(_exact_or_missed, before, result(*values), handled(*values) if handled else TRUE),
            given=laws(*values) if laws else TRUE,
            shown=dict(zip(("left", "right"), values, strict=True)),
        )
        yield with_uninterpreted_products(goal, values) if laws and isinstance(goal, Goal) else goal


@obligation(family="words", bounds=BOUNDS, solver=BIT_BLASTER)
def fixnum_operators_are_exact() -> Goals:
    """Addition, subtraction, negation, shifts and bit operations give the exact fixnum whenever there is one, and
    otherwise miss. Neither way changes an operand.
    """
    yield from _operator_goals(*(name for name in arithmetic.FIXNUM_OPERATORS if name not in "*/%"))
    for register in (Reg.R0, Reg.A, Reg.B):
        code, (before, value, _) = Code(), _operands(register, register)
        arithmetic.negate(code, DST, register, MISS)
        checks = partial(_exact_or_missed, before, -_exact(value), TRUE)
        yield sequence_goal(f"-{register!r}", linked(code, Code()).paths(before), checks, shown={"operand": value})


@obligation(
    family="words",
    bounds=f"{BOUNDS}; three laws of multiplication are assumed, and checked at 8 bits",
    solver=BIT_BLASTER,
)
def products_are_exact() -> Goals:
    """Multiplication gives the exact fixnum whenever there is one, and otherwise misses."""
    yield from _operator_goals("*")
    yield Goal(_product_laws(*SMALL), about="the laws of multiplication")


@obligation(
    family="words",
    bounds=f"{BOUNDS}; two bounds on truncating division are assumed, and checked at 8 bits",
    solver=BIT_BLASTER,
)
def quotients_are_floored() -> Goals:
    """`/` and `%` round toward minus infinity, miss when there is no fixnum result, and never trap."""
    yield from _operator_goals("/", "%")
    yield Goal(_quotient_laws(*SMALL), about="the bounds on truncating division")


@obligation(family="words", bounds="all integers")
def flooring_is_rubys() -> Goals:
    """The floored quotient and remainder make up the dividend, and the remainder has the divisor's sign."""
    truncated, rest, divisor = z3.Ints("quotient remainder divisor")
    quotient, remainder = _floored(truncated, rest, divisor)
    in_range = z3.If(
        divisor > 0, z3.And(remainder >= 0, remainder < divisor), z3.And(remainder <= 0, remainder > divisor)
    )
    same_dividend = quotient * divisor + remainder == truncated * divisor + rest
    yield Goal(z3.And(same_dividend, in_range), _magnitude(rest) < _magnitude(divisor))


def _decides(before: Regions, holds: Formula, scratch: list[Register], outcome: Outcome) -> Iterator[Check]:
    passed = outcome.destination is DONE
    yield ends_at(outcome, DONE if passed else MISS)
    yield Check(holds if passed else z3.Not(holds), f"it answers {str(passed).lower()}")
    yield from changes_only(before, outcome.state, scratch)


def _ieee(name: str, left: z3.FPRef, right: z3.FPRef) -> Formula:
    return z3.fpEQ(left, right) if name == "==" else RELATIONS[name](left, right)


@obligation(family="words", bounds=f"{BOUNDS}; all floats, in one placement")
def like_comparisons_are_exact() -> Goals:
    """Fixnums compare as integers, and floats as IEEE says: with a NaN, every comparison is false."""
    for name in arithmetic.COMPARISONS:
        for left, right in PLACEMENTS:
            code, (before, *values) = Code(), _operands(left, right)
            arithmetic.compare_fixnums(code, name, left, right, MISS)
            checks = partial(_decides, before, RELATIONS[name](*values), [])
            shown = dict(zip(("left", "right"), values, strict=True))
            yield sequence_goal(f"fixnum {name} fixnum", linked(code, Code()).paths(before), checks, shown=shown)
        code, before = Code(), Regions.arbitrary()
        arithmetic.compare_floats(code, name, FA, FB, MISS)
        checks = partial(_decides, before, _ieee(name, as_float(before[FA]), as_float(before[FB])), [])
        shown = {"left": before[FA], "right": before[FB]}
        yield sequence_goal(f"float {name} float", linked(code, Code()).paths(before), checks, shown=shown)


@obligation(
    family="words", bounds="all fixnums and all floats, in one placement", solver=partial(z3.SolverFor, "QF_FPBV")
)
def mixed_comparisons_are_exact() -> Goals:
    """An Integer and a Float compare as they would in a format wide enough to hold both exactly."""
    wide, real = z3.FPSort(11, 64), FLOAT_REGISTERS[0]
    before, integer, _ = _operands(Reg.A, Reg.A)
    exactly = z3.fpSignedToFP(z3.RNE(), integer, wide), z3.fpFPToFP(z3.RNE(), as_float(before[real]), wide)

    def goal(name: str) -> Goal | Covered:
        code = Code()
        arithmetic.compare_mixed(code, name, Reg.A, real, MISS)
        checks = partial(_decides, before, _ieee(name, *exactly), [Reg.B, Reg.C, FB])
        shown = {"integer": integer, "float's bits": before[real]}
        return sequence_goal(f"fixnum {name} float", linked(code, Code()).paths(before), checks, shown=shown)

    yield together(map(goal, arithmetic.COMPARISONS))
