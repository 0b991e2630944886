"""Each meaning that the validator states agrees with the real primitive."""

import math
from itertools import count, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refjit.model.interpreter import calls
from refjit.model.objects.lookup import find_builtin
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN
from refjit.proofs.compiler.intrinsics import owner_and_name
from refjit.proofs.compiler.operands import BIG, POINT, PROC, samples
from refjit.verify.instructions import numbers, primitives, vectors
from refjit.verify.instructions.terms import literal
from tests.faults.registry import Patch, patched
from tests.verify.meanings import Comparison, Virtually, made

INTEGERS = [0, -1, 2, 63, 64, -7, 2**31, 2**53 + 1, FIXNUM_MAX, FIXNUM_MIN]
FLOATS = [0.0, -0.0, 2.0, -2.5, 0.5, 2.0**53, 2.0**62, -(2.0**62), 2.0**62 - 512, 5e-324, math.inf, math.nan]
NUMBERS = st.integers(FIXNUM_MIN, FIXNUM_MAX) | st.integers(-70, 70) | st.floats() | st.sampled_from(INTEGERS + FLOATS)
ARRAYS = [[], [7], [1, 1e300, None], (1, 2), Virtually(), Virtually([1, 2.5])]
OBJECTS = [None, True, False, 7, 1.5, 1e300, BIG, ":size", ":other", POINT, "Point.new(3, 4)", PROC, "1..2", "1...2"]
OBJECTS += ["Point", "Base", "Array", "Comparable", [7], Virtually([7])]
EXTREMES = [Virtually(pair) for pair in product([1, 2, 1.0, 0.0, -0.0, math.nan], repeat=2)]
# By a primitive's label or else its class: the values to try for each operand.
OPERANDS = {
    "Integer": (INTEGERS, [*INTEGERS, *FLOATS, None]),
    "Float": (FLOATS, [*INTEGERS, *FLOATS, None]),
    "Math": (["Math"], [*INTEGERS, *FLOATS, None]),
    "Array": (ARRAYS, [*range(-4, 5), FIXNUM_MIN], [2.5]),
    "Array#__native_extreme": (EXTREMES, [1, -1]),
    "BasicObject#__range": ([None], [1, FIXNUM_MIN, 1.5], [2], [True, False, None]),
}
KNOWN = {"Array#__native_extreme": 1}  # the operand that its meaning needs as a constant


@pytest.fixture(scope="module")
def runtime():
    with samples() as opened:
        yield opened


def primitive_for(runtime, label, receiver):
    method = find_builtin(runtime.world.class_of(made(runtime, receiver)), owner_and_name(label)[1])
    return method.body if method and getattr(method.body, "label", None) == label else None


def comparison(runtime, primitive, *constants):
    def stated(world, lookups, receiver, *arguments):
        return primitives.perform(world, lookups, primitive, receiver, [*arguments, *constants])

    return Comparison(runtime, stated, lambda world, *operands: primitive.function(world, *operands, *constants))


def compare_at_edges(runtime, label, arity):
    choices = OPERANDS.get(label) or OPERANDS.get(owner_and_name(label)[0], (OBJECTS, OBJECTS))
    comparisons, compared = {}, 0
    for number, operands in enumerate(product(*choices[: arity + 1])):
        if primitive := primitive_for(runtime, label, operands[0]):
            first = KNOWN.get(label, len(operands))
            made_once = comparisons.setdefault(operands[first:], comparison(runtime, primitive, *operands[first:]))
            compared += made_once.compare(operands[:first], with_block=number % 2)
    assert compared, "the meaning says nothing about any of these operands"


@pytest.mark.thorough(one_in=12)
@pytest.mark.parametrize(("label", "arity"), primitives.MEANINGS)
def test_a_meaning_agrees_with_its_primitive_at_the_edges(runtime, label, arity):
    compare_at_edges(runtime, label, arity)


@pytest.mark.thorough(one_in=12)
@pytest.mark.parametrize(("label", "arity"), numbers.MEANINGS)
def test_a_meaning_agrees_with_its_primitive_on_any_numbers(runtime, label, arity):
    receivers = {"Integer": st.integers(FIXNUM_MIN, FIXNUM_MAX), "Float": st.floats(), "Math": st.just("Math")}
    owner = owner_and_name(label)[0]
    compared = comparison(runtime, primitive_for(runtime, label, OPERANDS[owner][0][0]))

    @given(st.tuples(receivers[owner], *[NUMBERS] * arity))
    def agrees(operands):
        compared.compare(operands)

    agrees()


HOLDERS = ["Point.allocate", POINT, f"{POINT}.freeze", "Point.allocate.tap { |point| point.z = 3 }"]
_fresh = count()


@pytest.mark.parametrize(("name", "assigned"), list(product(["@x", "@z"], [(), (2.5,)])))
def test_the_meaning_of_an_ivar_agrees_with_the_interpreter(runtime, name, assigned):
    def stated(world, lookups, holder, *value):
        return vectors.access_ivar(world, holder, literal(runtime.value("Point").ivar_indices[name]), *value)

    def real(world, holder, *value):
        return (calls.write_ivar if value else calls.read_ivar)(world, holder, name, *value)

    compare = Comparison(runtime, stated, real).compare
    assert sum(compare([f"{next(_fresh)}; {holder}", *assigned]) for holder in HOLDERS) >= len(HOLDERS) - 1


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("label", "arity", "function", "old", "new"),
    [
        ("Integer#/", 1, "numbers:_division", "literal(-1)", "literal(0)"),
        ("Integer#*", 1, "numbers:_product", "negation(apply(words.PRODUCT_OVERFLOWS, left, doubled))", "None"),
        ("Integer#<", 1, "numbers:_is_small", "isinstance(number, int) and abs(number) <= 1 << 53", "True"),
        ("Math.sqrt", 1, "numbers:_square_root", "FloatOp.ADD], zero", "FloatOp.SUB], bits"),
        ("Array#[]=", 2, "vectors:set_item", "    _modify(world, array)\n", ""),
        ("Array#<<", 1, "vectors:append", "True", "False"),
        ("Array#__native_extreme", 1, "primitives:_extreme", '">="', '">"'),
    ],
)
def test_a_wrong_meaning_is_noticed(runtime, label, arity, function, old, new):
    with patched(Patch(f"refjit.verify.instructions.{function}", old, new)), pytest.raises(AssertionError):
        compare_at_edges(runtime, label, arity)
