"""cvc5 confirms a sample of the exported queries. `confirm_with_cvc5.py` does the same for all of them."""

import importlib
import importlib.util

import pytest
import z3

from refjit.verify.runner import verify
from refjit.verify.smtlib import script
from tests.conftest import unavailable

SAMPLE = [
    "bridge.write_back_yields_the_frame",
    "lattice.types_form_a_semilattice",
    "words.boxing_is_exact",
    "words.like_comparisons_are_exact",
    "chain.the_continuation_completes_the_call",
]


@pytest.fixture
def second_opinion():
    if not importlib.util.find_spec("cvc5"):
        unavailable("needs cvc5: pip install cvc5")
    return importlib.import_module("tests.verify.confirm_with_cvc5")


def test_cvc5_confirms_every_query(second_opinion, tmp_path, capsys):
    results = list(verify(SAMPLE, smt2=tmp_path))
    assert second_opinion.main(tmp_path) == 0
    assert capsys.readouterr().out.endswith(f"\n{sum(result.queries for result in results)} queries\n")


def test_a_wrong_answer_or_an_empty_export_is_not_confirmed(second_opinion, tmp_path):
    assert second_opinion.main(tmp_path) == 1
    (tmp_path / "wrong.smt2").write_text(script([z3.Int("x") > 0], expected="unsat"))
    assert second_opinion.main(tmp_path) == 1


def test_the_bits_of_a_float_are_exported_in_standard_terms(second_opinion, tmp_path):
    bits = z3.fpToIEEEBV(z3.FPVal(1.0, z3.Float64()))
    queries = script([bits == 0x3FF << 52], expected="sat") + script([bits != 0x3FF << 52], expected="unsat")
    (tmp_path / "one.smt2").write_text(queries)
    assert second_opinion.main(tmp_path) == 0
