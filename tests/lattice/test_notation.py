import pytest
from hypothesis import given
from hypothesis import strategies as st

from refjit.abi.layout import ClassId
from refjit.lattice import bridge, claims
from refjit.lattice.claims import Constant, Kind
from refjit.lattice.notation import Notation, show
from refjit.lattice.state import AbstractFrame, AbstractState, VirtualObject
from refjit.lattice.types import FIXNUM, FLOAT, NIL_TYPE, Basic, Instance, NilOr
from refjit.model.errors import BadInput

numbers = st.integers(0, 999)
bits = st.integers(0, 2**64 - 1) | st.integers(0x7FF << 52, 2**63) | st.sampled_from([0xFFF << 52, 0xFFF8 << 48])
class_ids = st.integers(1, 20).filter(lambda class_id: class_id != ClassId.FLOAT)
exact = st.sampled_from([FIXNUM, FLOAT]) | st.builds(Instance, class_ids)
types = st.sampled_from(Basic) | exact | st.builds(NilOr, exact.filter(lambda type: type != NIL_TYPE))
locations = st.builds(claims.Register, numbers) | st.builds(claims.Home, numbers)
constants = st.one_of(
    st.builds(Constant, st.just(Kind.INTEGER), st.integers()),
    st.builds(Constant, st.just(Kind.FLOAT), bits),
    st.builds(Constant, st.sampled_from([Kind.SYMBOL, Kind.OBJECT]), numbers),
    st.sampled_from([claims.NIL, claims.TRUE, claims.FALSE, claims.ABSENT]),
)
virtuals = st.builds(claims.Virtual, numbers)
frames = st.lists(
    st.one_of(
        st.builds(claims.Stack, types),
        st.builds(claims.Unboxed, locations),
        st.builds(claims.Mirrored, locations, st.sampled_from(claims.Number)),
        st.builds(claims.Cached, numbers, types),
        constants,
        virtuals,
        st.just(claims.DEAD),
    ),
    max_size=6,
).map(tuple)
chains = st.builds(
    AbstractState,
    st.lists(st.builds(AbstractFrame, frames, st.booleans(), st.booleans(), numbers), min_size=1, max_size=3).map(
        tuple
    ),
    st.dictionaries(virtuals, st.builds(VirtualObject, class_ids, frames, frames), max_size=2),
    st.booleans(),
    st.booleans(),
)
steps = st.one_of(
    st.builds(bridge.Guard, numbers, types),
    st.builds(bridge.Box, numbers, locations),
    st.builds(bridge.StoreLiteral, numbers, constants),
    st.builds(bridge.StoreCached, numbers, numbers),
    st.builds(bridge.MoveFloat, locations, locations),
    st.builds(bridge.SwapFloats, locations, locations),
    st.builds(bridge.Unbox, locations, numbers),
    st.builds(bridge.LoadLiteral, locations, bits),
)


@given(chains)
def test_chains_round_trip(chain):
    assert Notation().chain(show(chain)) == chain


@given(st.lists(steps, min_size=5))
def test_steps_round_trip(some):
    assert [Notation().step(show(step)) for step in some] == some


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        (" Sf( f1 , Float ) ", "Sf(f1,Float)"),
        ("C(-0.0)", "C(-0.0)"),
        ("C(1E3)", "C(1000.0)"),
        ("C(+7)", "C(7)"),
        ("C(-Infinity)", "C(-Infinity)"),
        ("C(NaN:0x7FF8000000000000)", "C(NaN)"),
        ("C(:empty?)", "C(:empty?)"),
        ("S(Class(Geometry::Point))", "S(Class(Geometry::Point))"),
        ("S(Class(Float))", "S(Float)"),
        ("S(NilOr(Class(NilClass)))", "S(Class(NilClass))"),
        ("S(MaybeNone)", "MaybeNone"),
    ],
)
def test_a_claim_prints_in_one_way(typed, printed):
    notation = Notation()
    assert notation.show(notation.claim(typed)) == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a claim"),
        ("S(Value", "expected '\\)'"),
        ("V V", "expected the end"),
        ("F(r0)", "float location"),
        ("Sf(f0,Value)", "FixnumOrFloat"),
        ("S(NilOr(Value))", "expected a type"),
        ("S(Class(Integer))", "write Fixnum"),
        ("C(NaN:0x7ff0000000000000)", "expected a literal"),
        (f"C({'9' * 5000})", "4,000 digits"),
    ],
)
def test_a_bad_claim_says_what_was_expected(text, message):
    with pytest.raises(BadInput, match=message):
        Notation().claim(text)


TOKENS = [*"[](),|;=:#-SFCORV1", "Sf", "Class", "keys", "room", "f0", "s1", "r2", "1.5", "\u00b2", "\u0663.5"]


@given(st.lists(st.lists(st.sampled_from(TOKENS) | st.text(max_size=2)).map("".join), min_size=3))
def test_any_text_is_parsed_or_is_bad_input(texts):
    notation = Notation()
    for text in texts:
        for parse, typed in ((notation.step, f"f0 = {text}"), (notation.claim, f"C({text})"), (notation.chain, text)):
            try:
                parsed = parse(typed)
            except BadInput:
                continue
            assert parse(notation.show(parsed)) == parsed
