"""The call sites that the generator derives from tables."""

import pytest
from attrs import evolve

from refjit.compiler.calls.sends import INTRINSICS
from refjit.differential.generator import Choices, Feature, Options, generate_batch
from refjit.differential.generator.sites import rehearsal, tables
from refjit.differential.generator.sites.cases import RESULT, Case, Row
from refjit.differential.generator.sites.values import SORTS
from refjit.model.objects.unspecified import Unspecified
from refjit.model.run import interpret, run_reference
from refjit.model.syntax import compile_program


@pytest.fixture(scope="module")
def batches():
    return [generate_batch(Choices.seeded(0, index), cases=4, surprises=4) for index in range(10)]


def test_cases_are_independent(batches):
    for batch in batches:
        assert batch.source == "".join(batch.cases)
        assert interpret(batch.source) == ("".join(interpret(case).output for case in batch.cases), 0, "")


def test_output_depends_on_nothing_that_ruby_leaves_open(batches):
    for batch in batches:
        program = compile_program(batch.source, "-")
        usual, varied = (run_reference(program, unspecified=Unspecified(variation)) for variation in (0, 1))
        assert usual.output == varied.output
        assert usual.world.unspecified.used <= {"an address"}  # in the message of an error, which nothing reads


def test_a_silent_batch_keeps_its_answers():
    batch = generate_batch(Choices.seeded(0), options=Options(silent=True), cases=1)
    assert interpret(batch.source + "p ANSWERS1.size").output == f"{batch.source.count('ANSWERS1.push')}\n" != "0\n"


def rehearse(expression, *values, silent=False):
    case = Case((), ("a0",), expression, (RESULT, "a0"), tuple(Row((value,)) for value in values))
    kept = rehearsal.rehearsed(case, silent=silent)
    return kept and [(*row.values, row.view) for row in kept.rows]


def test_a_rehearsal_drops_rows_that_are_endless_or_refused_and_keeps_those_that_raise():
    rows = "(1..2)", "(1..)", "nil", '"b"', "[]"
    assert rehearse("a0.each { }.first.to_s", *rows) == [("(1..2)", ""), ("nil", ""), ('"b"', ""), ("[]", "")]
    assert rehearse("a0 && 1.to_r", "nil", "true", "false") == [("nil", ""), ("false", "")]
    assert rehearse("a0 && 1.to_r", "true", "false") is None


def test_a_row_prints_only_what_is_specified():
    assert rehearse("a0.nil?", "1", "Object.new") == [("1", ""), ("Object.new", "[0]")]
    assert rehearse("a0.itself", "1", "Object.new") == [("1", ""), ("Object.new", "[0].class")]
    assert rehearse("Time.now", "1") is None
    assert rehearse("Time.now", "1", silent=True) == [("1", "")]


def test_a_row_that_crashes_the_model_is_kept(monkeypatch):
    monkeypatch.setattr(rehearsal, "run_reference", lambda *_: {}[0])
    assert rehearse("a0", "1", "2") == [("1", ""), ("2", "")]


def test_every_intrinsic_with_a_name_is_drawn():
    calls = (call for group in tables.by_intrinsic() for call in group)
    drawn = {(method.primitive, len(signature.parameters)) for method, signature in calls}
    assert drawn == {(label, count) for label, count in INTRINSICS if "#__" not in label}


def test_the_signatures_name_only_known_sorts():
    accepted = (each for method in tables.core_calls() for one in method.signatures for each in one.parameters)
    assert set().union(*accepted) <= {*SORTS, tables.ANY, tables.SAME}


def test_a_method_that_is_newer_than_the_signatures_gets_arguments_by_its_arity():
    method = evolve(tables.core_calls()[0], label="Array#new_method", arity=-2)
    assert [signature.parameters for signature in method.signatures] == [(("any",),), (("any",), ("any",))]


def test_a_method_that_an_engine_lacks_is_not_drawn():
    only_intrinsics = Options(without=frozenset(Feature) - {Feature.INTRINSICS}, rehearsed=False)
    texts = [
        generate_batch(Choices.seeded(0), options=options, cases=150, surprises=0).source
        for options in (only_intrinsics, evolve(only_intrinsics, lacking=frozenset({"Math.sqrt"})))
    ]
    assert ["sqrt" in text for text in texts] == [True, False]
