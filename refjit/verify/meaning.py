"""The semantics of claims, for the lattice's proofs. It shares no logic with the rules that are proved against it.

A claim says two things of the value that the interpreter would hold in its slot: which values that may be (`admits`),
and which places of the machine hold it (`holdings`). Slots that share a register or a home are equal.

Limits: values are abstract, not tagged words; `lir/steps` ties the two together. Converting an Integer to an f64 is
uninterpreted, except for the constants that a case names. `instructions/claims.py` restates this for machine words.
"""

from collections.abc import Sequence
from typing import TypeAlias, assert_never, cast

import z3

from refjit.abi.layout import ClassId
from refjit.abi.words import float_bits
from refjit.lattice.claims import (
    Cached,
    Claim,
    Claims,
    Constant,
    Dead,
    Kind,
    Location,
    Mirrored,
    Number,
    Stack,
    Unboxed,
    Virtual,
)
from refjit.lattice.types import Basic, Declared, Instance, NilOr, Type
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN
from refjit.verify.symbolic import Unknown
from refjit.verify.terms import TRUE, Term, both, either, equal, memoized, variable

INTEGER = z3.IntSort()
BITS = z3.BitVecSort(64)  # of an f64

_value = z3.Datatype("Value")
_value.declare("integer", ("magnitude", INTEGER))
_value.declare("float", ("bits", BITS))
_value.declare("symbol", ("name", INTEGER))
_value.declare("object", ("identity", INTEGER))
for _name in ("nil", "yes", "no", "absent", "garbage"):  # garbage is a word that is no value: only `V` admits it
    _value.declare(_name)
Value = _value.create()

CLASS_OF = z3.Function("class_of", INTEGER, INTEGER)  # of an object, by its identity
VIRTUAL = z3.Function("virtual", INTEGER, INTEGER)  # the identity of a virtual object
TO_F64 = z3.Function("to_f64", INTEGER, BITS)  # no rule depends on how an Integer rounds

Place: TypeAlias = int | Location | str  # a stack slot, a float location, or an integer register such as "r0"


def _is_fixnum(value: z3.ExprRef) -> z3.BoolRef:
    return z3.And(Value.is_integer(value), Value.magnitude(value) >= FIXNUM_MIN, Value.magnitude(value) <= FIXNUM_MAX)


@memoized
def _is_basic(type: Basic, value: z3.ExprRef) -> z3.BoolRef:
    return {
        Basic.FIXNUM: _is_fixnum(value),
        Basic.FLOAT: Value.is_float(value),
        Basic.VALUE: z3.And(value != Value.garbage, value != Value.absent),
        Basic.MAYBE_ABSENT: value != Value.garbage,
    }[type]


@memoized
def _is_instance(class_id: z3.ArithRef, value: z3.ExprRef) -> z3.BoolRef:
    test = z3.And(Value.is_object(value), CLASS_OF(Value.identity(value)) == class_id)
    for core_id, core_test in {
        ClassId.NIL: value == Value.nil,
        ClassId.TRUE: value == Value.yes,
        ClassId.FALSE: value == Value.no,
        ClassId.SYMBOL: Value.is_symbol(value),
        ClassId.FLOAT: Value.is_float(value),
        ClassId.BIGNUM: z3.And(Value.is_integer(value), z3.Not(_is_fixnum(value))),
    }.items():
        test = z3.If(class_id == int(core_id), core_test, test)
    return test


@memoized
def rounds(number: int) -> z3.BoolRef:
    """Fixes TO_F64 at one concrete fixnum."""
    return TO_F64(number) == float_bits(float(number)) if abs(number) <= -FIXNUM_MIN else z3.BoolVal(True)


box = memoized(Value.float)
unbox = memoized(Value.bits)
image = memoized(lambda value: z3.If(Value.is_float(value), Value.bits(value), TO_F64(Value.magnitude(value))))
_integer = memoized(lambda number: z3.IntVal(int(number)))
_bits = memoized(lambda number: z3.BitVecVal(number, BITS))
_virtual = memoized(lambda number: Value.object(VIRTUAL(number)))
_WITH_PAYLOAD = {
    Kind.INTEGER: memoized(Value.integer),
    Kind.SYMBOL: memoized(Value.symbol),
    Kind.OBJECT: memoized(Value.object),
}
_SINGLETONS = {
    Kind.NIL: Term(Value.nil),
    Kind.TRUE: Term(Value.yes),
    Kind.FALSE: Term(Value.no),
    Kind.ABSENT: Term(Value.absent),
}


def integer(payload: int | Unknown) -> Term:
    return payload.term if isinstance(payload, Unknown) else _integer(payload)


def bits(payload: int | Unknown) -> Term:
    return payload.term if isinstance(payload, Unknown) else _bits(payload)


def value_of(constant: Constant) -> Term:
    if constant.kind is Kind.FLOAT:
        return box(bits(constant.payload))
    return _SINGLETONS.get(constant.kind) or _WITH_PAYLOAD[constant.kind](integer(constant.payload))


def has_type(value: Term, type: Type) -> Term:
    match type:
        case Instance():
            return _is_instance(integer(type.class_id), value)
        case NilOr():
            return either(equal(value, _SINGLETONS[Kind.NIL]), has_type(value, type.type))
        case Declared():
            return cast(Term, type.contains(value))
    return _is_basic(type, value)


def admits(claim: Claim, value: Term) -> Term:
    match claim:
        case Stack() | Cached():
            return has_type(value, claim.type)
        case Mirrored(kind=Number.EITHER):
            return either(_is_basic(Basic.FIXNUM, value), _is_basic(Basic.FLOAT, value))
        case Mirrored(kind=Number.FIXNUM):
            return _is_basic(Basic.FIXNUM, value)
        case Unboxed() | Mirrored():
            return _is_basic(Basic.FLOAT, value)
        case Constant():
            return equal(value, value_of(claim))
        case Virtual():
            return equal(value, _virtual(claim.id))
        case Dead():
            return TRUE
    assert_never(claim)


def assumed(claim: Claim, value: Term) -> Term:
    """`admits`, as a premise: it also gives the f64 of a concrete Integer constant."""
    if isinstance(claim, Constant) and claim.kind is Kind.INTEGER and isinstance(claim.payload, int):
        return both(admits(claim, value), rounds(claim.payload))
    return admits(claim, value)


def holdings(slot: int, claim: Claim, value: Term) -> dict[Place, Term]:
    """The first place is the one that a deopt would read."""
    match claim:
        case Stack():
            return {slot: value}
        case Unboxed():
            return {claim.location: image(value)}
        case Mirrored():
            return {slot: value, claim.location: image(value)}
        case Cached():
            return {f"r{claim.register}": value}
        case Constant() | Virtual() | Dead():
            return {}
    assert_never(claim)


def first_sharers(claims: Claims) -> list[int]:
    """For each slot, the first that is in the same register or home: itself, if none is."""
    first: dict[object, int] = {}
    sharers = list(range(len(claims)))
    for slot, claim in enumerate(claims):
        if isinstance(claim, Unboxed | Mirrored):
            sharers[slot] = first.setdefault(claim.location, slot)
        elif isinstance(claim, Cached):
            sharers[slot] = first.setdefault(claim.register, slot)
    return sharers


def arbitrary_values(claims: Claims) -> Sequence[Term]:
    """What the interpreter would hold: any values at all, equal where the claims share a place."""
    return [variable(f"value{slot}", Value) for slot in first_sharers(claims)]
