"""Intrinsics for Integer, Float and Math."""

from collections.abc import Iterable
from functools import partial

from refjit.abi import words
from refjit.codegen import arithmetic
from refjit.codegen.arithmetic import COMPARISONS, FIXNUM_OPERATORS, MIRRORED
from refjit.codegen.code import add
from refjit.codegen.lir import (
    FA,
    FB,
    Branch,
    Compute,
    Condition,
    FloatBranch,
    FloatCompute,
    FloatCondition,
    FloatFromBits,
    FloatFromInt,
    FloatMove,
    FloatOp,
    FloatSqrt,
    FloatToBits,
    FloatToInt,
    Imm,
    IntOp,
    Label,
    Move,
)
from refjit.codegen.stubs import A, B, C
from refjit.compiler.builder import Builder
from refjit.compiler.dispatch import assume_type, exact_type
from refjit.compiler.intrinsics.registry import Intrinsics, Site, finish_bool, finish_test, on_argument, original_method
from refjit.compiler.operands import (
    cache_register,
    finish,
    finish_copy,
    finish_float,
    finish_word,
    float_operand,
    float_result,
    word,
    word_operand,
)
from refjit.compiler.profile import Reason
from refjit.compiler.storage import Place, register_for
from refjit.compiler.virtuals import virtual_items
from refjit.lattice.claims import Constant, Kind
from refjit.lattice.types import FIXNUM, FLOAT, Type
from refjit.model.errors import GuestError
from refjit.model.objects.values import FIXNUM_MAX

intrinsics = Intrinsics()

_FLOAT_OPERATORS = {"+": FloatOp.ADD, "-": FloatOp.SUB, "*": FloatOp.MUL, "/": FloatOp.DIVIDE}
_NUMBERS = (FIXNUM, FLOAT)
_PAST_FIXNUMS = words.float_bits(float(FIXNUM_MAX + 1))
_SIGN_BIT = 1 << 63


def _name(site: Site) -> str:
    return site.primitive.label.partition("#")[2]


def _labels(cls: str, names: Iterable[str]) -> list[str]:
    return [f"{cls}#{name}" for name in names]


def _folded(b: Builder, site: Site) -> bool:
    """Constant operands get the interpreter's own answer."""
    claims = [b.claim(place) for place in (site.receiver, *site.arguments)]
    numbers = [b.names.value(c) for c in claims if isinstance(c, Constant) and c.kind in (Kind.INTEGER, Kind.FLOAT)]
    if len(numbers) < len(claims) or (_name(site) in ("<<", ">>") and numbers[1] not in range(128)):
        return False
    try:
        result = site.primitive.function(b.host.world, *numbers)
    except GuestError:
        return False
    if isinstance(result, bool):
        return finish_bool(b, site, result)
    finish(b, b.names.constant(result))
    return True


@intrinsics.add(*_labels("Integer", FIXNUM_OPERATORS), *_labels("Float", _FLOAT_OPERATORS), arguments=1)
def _operate(b: Builder, site: Site) -> bool:
    name, left, right = _name(site), site.receiver, site.arguments[0]

    def arm(type: Type) -> bool:
        if site.type is FIXNUM and type is FIXNUM:
            return _folded(b, site) or _on_fixnums(b, name, left, right)
        return type in _NUMBERS and name in _FLOAT_OPERATORS and (_folded(b, site) or _on_floats(b, name, left, right))

    return site.type in _NUMBERS and on_argument(b, site, arm)


def _on_floats(b: Builder, name: str, left: Place, right: Place) -> bool:
    operands = float_operand(b, left, FA), float_operand(b, right, FB)
    result = float_result(b)
    b.code.emit(FloatCompute(_FLOAT_OPERATORS[name], register_for(result), *operands))
    finish_float(b, result)
    return True


def _on_fixnums(b: Builder, name: str, left: Place, right: Place | Imm) -> bool:
    dst = cache_register(b)
    operands = word(b, left, A), word_operand(b, right, B) if isinstance(right, Place) else right
    FIXNUM_OPERATORS[name](b.code, dst, *operands, Label() if name in "&|^" else b.miss(Reason.OVERFLOW))
    finish_word(b, dst, FIXNUM)
    return True


@intrinsics.add(*_labels("Integer", COMPARISONS), *_labels("Float", COMPARISONS), arguments=1)
def _compare(b: Builder, site: Site) -> bool:
    name, left, right = _name(site), site.receiver, site.arguments[0]

    def arm(type: Type) -> bool:
        if type not in _NUMBERS:
            return False
        if _folded(b, site):
            return True
        if site.type is FIXNUM and type is FIXNUM:
            test = partial(arithmetic.compare_fixnums, b.code, name, word(b, left, A), word_operand(b, right, B))
        elif _is_exact_float(b, left, site.type) and _is_exact_float(b, right, type):
            operands = float_operand(b, left, FA), float_operand(b, right, FB)
            test = partial(arithmetic.compare_floats, b.code, name, *operands)
        else:
            fixnum, real, ordered = (left, right, name) if type is FLOAT else (right, left, MIRRORED[name])
            unboxed = float_operand(b, real, FA)
            test = partial(arithmetic.compare_mixed, b.code, ordered, word(b, fixnum, A), unboxed)
        return finish_test(b, site, test)

    return site.type in _NUMBERS and on_argument(b, site, arm)


def _is_exact_float(b: Builder, place: Place, type: Type) -> bool:
    claim = b.claim(place)
    return type is FLOAT or (isinstance(claim, Constant) and abs(claim.payload) <= 1 << 53)


@intrinsics.add("Integer#succ", "Integer#pred", "Integer#~")
def _step(b: Builder, site: Site) -> bool:
    name, operand = {"succ": ("+", 1), "pred": ("-", 1), "~": ("^", -1)}[_name(site)]
    one = Imm(words.encode_fixnum(operand))
    return site.type is FIXNUM and (_folded(b, site) or _on_fixnums(b, name, site.receiver, one))


@intrinsics.add("Integer#-@", "Integer#abs")
def _negate_fixnum(b: Builder, site: Site) -> bool:
    if site.type is not FIXNUM or _folded(b, site):
        return site.type is FIXNUM
    dst, done = cache_register(b), Label()
    value, overflow = word(b, site.receiver, A), b.miss(Reason.OVERFLOW)
    if _name(site) == "abs":
        b.code.emit(Move(dst, value), Branch(Condition.GREATER, value, Imm(0), done))
    arithmetic.negate(b.code, dst, value, overflow)
    b.code.emit(done)
    finish_word(b, dst, FIXNUM)
    return True


@intrinsics.add("Integer#zero?", "Integer#even?", "Integer#odd?")
def _test_fixnum(b: Builder, site: Site) -> bool:
    if site.type is not FIXNUM or _folded(b, site):
        return site.type is FIXNUM
    fails, operand = {
        "zero?": (Condition.NOT_EQUAL, words.encode_fixnum(0)),
        "even?": (Condition.ANY_BITS, 0b10),
        "odd?": (Condition.NO_BITS, 0b10),
    }[_name(site)]
    value = word(b, site.receiver, A)
    return finish_test(b, site, lambda otherwise: b.code.emit(Branch(fails, value, Imm(operand), otherwise)))


@intrinsics.add("Integer#to_i", "Float#to_f")
def _unchanged(b: Builder, site: Site) -> bool:
    finish_copy(b, site.receiver)
    return True


@intrinsics.add("Integer#to_f")
def _to_float(b: Builder, site: Site) -> bool:
    if site.type is not FIXNUM or _folded(b, site):
        return site.type is FIXNUM
    value = float_operand(b, site.receiver, FA)
    result = float_result(b)
    b.code.emit(FloatMove(register_for(result), value))
    finish_float(b, result)
    return True


@intrinsics.add("Float#-@", "Float#abs")
def _change_sign(b: Builder, site: Site) -> bool:
    if not _folded(b, site):
        op, mask = (IntOp.AND, ~_SIGN_BIT) if _name(site) == "abs" else (IntOp.XOR, _SIGN_BIT)
        b.code.emit(FloatToBits(A, float_operand(b, site.receiver, FA)), Compute(op, A, A, Imm(mask)))
        result = float_result(b)
        b.code.emit(FloatFromBits(register_for(result), A))
        finish_float(b, result)
    return True


@intrinsics.add("Float#to_i", "Float#floor", "Float#ceil")
def _to_integer(b: Builder, site: Site) -> bool:
    dst, done = cache_register(b), Label()
    value, too_large = float_operand(b, site.receiver, FA), b.miss(Reason.OVERFLOW)
    b.code.emit(FloatToBits(C, value), Compute(IntOp.AND, C, C, Imm(~_SIGN_BIT)))  # a NaN's magnitude is the largest
    b.code.emit(Branch(Condition.ABOVE_EQUAL, C, Imm(_PAST_FIXNUMS), too_large), FloatToInt(dst, value))
    if _name(site) != "to_i":
        low, high, step = (FB, value, -1) if _name(site) == "floor" else (value, FB, 1)
        b.code.emit(FloatFromInt(FB, dst), FloatBranch(FloatCondition.LESS_EQUAL, True, low, high, done))
        b.code.emit(add(dst, dst, step), done)
    arithmetic.tag(b.code, dst, dst)
    finish_word(b, dst, FIXNUM)
    return True


@intrinsics.add("Math.sqrt", arguments=1)
def _sqrt(b: Builder, site: Site) -> bool:
    def arm(type: Type) -> bool:
        if type not in _NUMBERS or (type is FIXNUM and original_method(b, type, "to_f") is None):
            return False
        value, negative = float_operand(b, site.arguments[0], FA), b.miss(Reason.OVERFLOW)
        b.code.emit(FloatFromBits(FB, Imm(0)), FloatBranch(FloatCondition.LESS, True, value, FB, negative))
        b.code.emit(FloatCompute(FloatOp.ADD, FB, FB, value))  # Ruby's root of -0.0 is 0.0
        result = float_result(b)
        b.code.emit(FloatSqrt(register_for(result), FB))
        finish_float(b, result)
        return True

    return on_argument(b, site, arm)


@intrinsics.add("Integer#**", "Float#**", arguments=1)
def _square(b: Builder, site: Site) -> bool:
    if site.type not in _NUMBERS or b.claim(site.arguments[0]) != Constant(Kind.INTEGER, 2):
        return False
    return (_on_fixnums if site.type is FIXNUM else _on_floats)(b, "*", site.receiver, site.receiver)


@intrinsics.add("Array#__native_extreme", arguments=1)
def _extreme_of_two(b: Builder, site: Site) -> bool:
    """`[a, b].max` and `min`, which keep the first of two equal numbers."""
    items, sign = virtual_items(b, site.receiver), b.claim(site.arguments[0])
    if items is None or len(items) != 2 or not isinstance(sign, Constant):
        return False
    type = FLOAT if FLOAT in [exact_type(b, item) for item in items] else FIXNUM
    if original_method(b, type, "<=>") is None or not all(assume_type(b, item, type) for item in items):
        return False
    name = ">=" if sign.payload > 0 else "<="
    if type is FIXNUM:
        operands, second = (word(b, items[0], A), word_operand(b, items[1], B)), b.edge()
        arithmetic.compare_fixnums(b.code, name, *operands, second.label)
    else:
        floats, nan = (float_operand(b, items[0], FA), float_operand(b, items[1], FB)), b.miss(Reason.OVERFLOW)
        b.code.emit(*(FloatBranch(FloatCondition.EQUAL, False, value, value, nan) for value in floats))
        arithmetic.compare_floats(b.code, name, *floats, (second := b.edge()).label)
    with b.out_of_line(second):
        finish_copy(b, items[1])
    finish_copy(b, items[0])
    return True
