import operator

import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

from refjit.lattice.claims import Register, Unboxed
from refjit.verify.integers import any_signed, bits_of
from refjit.verify.shapes import ANONYMOUS, frames, numbered, unknown, up_to_renaming
from refjit.verify.symbolic import concretize, explore


def test_every_feasible_path_is_taken_once():
    a, b, c = map(unknown, "abc")
    outcomes = [path.result for path in explore(lambda: (a == b, b == c, c == a))]
    assert sorted(outcomes) == [(0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1)]


def test_an_unknown_class_cannot_be_hashed_past_a_comparison():
    with pytest.raises(TypeError):
        hash(unknown("a"))


def test_an_anonymous_register_cannot_be_ordered():
    with pytest.raises(TypeError):
        sorted(register.index for register in ANONYMOUS)


def test_renaming_leaves_out_no_way_to_share_registers():
    def pattern(claims):
        return tuple(map(claims.index, claims))

    every = {pattern(frame) for frame in frames(["F"], 4, numbered(3), homes=False)}
    kept = [left + right for left, right in up_to_renaming(["F"], ["F"], 2, 3, homes=False)]
    assert sorted(map(pattern, kept)) == sorted(every)
    assert concretize(kept[0], None) == (Unboxed(Register(0)),) * 4


WORDS = st.integers(-(2**63), 2**63 - 1) | st.sampled_from([-(2**63), -1, 0, 2**63 - 1])
OPERATIONS = [
    *(operator.add, operator.sub, operator.and_, operator.or_, operator.xor),
    lambda left, right: (left << 70) - (right >> 3),
    lambda left, right: (5 - left >> 90) + (2**64 - 1 & right) * 8,
]


@given(WORDS, WORDS)
def test_wide_integers_compute_as_python_does(left, right):
    unknowns = any_signed("left", 64), any_signed("right", 64)
    values = [(each.term.expr, z3.BitVecVal(value, 64)) for each, value in zip(unknowns, (left, right), strict=True)]
    for operation in OPERATIONS:
        result = z3.simplify(z3.substitute(bits_of(operation(*unknowns), 200), *values))
        assert result.as_signed_long() == operation(left, right)
