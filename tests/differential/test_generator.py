import operator
import statistics
from functools import partial

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from refjit.compiler.unit import BridgeKind
from refjit.differential.generator import (
    STOCK_REPETITIONS,
    Choices,
    Feature,
    Options,
    generate,
    generate_batch,
    generate_rounds,
    rule_names,
)
from refjit.differential.generator.draft import Class, Method
from refjit.differential.generator.environment import COMPOUND, EVENT, SIMPLE, Environment
from refjit.differential.generator.events import reroute_method
from refjit.differential.generator.features import CALLEES
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.program import new_draft
from refjit.differential.generator.signatures import Signature
from refjit.lattice.bridge import LoadLiteral, StoreLiteral, Unbox
from refjit.model.errors import BadInput, Unsupported
from refjit.model.run import interpret
from tests.faults.registry import Patch, patched
from tests.jit import jit

UNREHEARSED = Options(rehearsed=False)  # for tests that only read the text


@pytest.fixture(scope="module")
def programs():
    return [generate_rounds(Choices.seeded(0, index)) for index in range(600)]


def test_a_seed_and_an_index_name_one_program(programs):
    assert generate_rounds(Choices.seeded(0, 17)) == programs[17]
    assert generate_rounds(Choices.seeded(1, 17)) != programs[17]
    assert len({program.source for program in programs}) == len(programs)


def test_every_rule_is_used(programs):
    unused = rule_names().difference(*(program.rules for program in programs))
    for index in range(600, 3_000):
        unused -= generate(Choices.seeded(0, index), options=UNREHEARSED).rules if unused else set()
    assert not unused


def test_every_pair_of_features_meets_and_every_feature_is_often_off(programs):
    pairs = {(first, second) for program in programs for first in program.features for second in program.features}
    assert len(pairs) == len(Feature) ** 2
    assert all(sum(feature not in program.features for program in programs) > 100 for feature in Feature)


def test_a_feature_that_is_off_contributes_nothing(programs):
    for rule in (*SIMPLE.rules, *COMPOUND.rules, *EVENT.rules):
        assert all(rule.feature in (None, *program.features) for program in programs if rule.name in program.rules)


def test_programs_are_small(programs):
    lengths = [program.source.count("\n") for program in programs]
    assert 20 <= statistics.median(lengths) <= 60
    assert max(lengths) < 150


def test_repetitions_change_only_the_numbers(programs):
    without_digits = str.maketrans("", "", "0123456789")
    longer = generate_rounds(Choices.seeded(0, 5), STOCK_REPETITIONS).source
    assert longer != programs[5].source
    assert longer.translate(without_digits) == programs[5].source.translate(without_digits)


def test_a_feature_can_be_switched_off_by_name():
    marks = {"forwarding": "...)", "data": "Data.define", "conversions": "def to_ary", "singletons": "Mutable1"}
    without = evolve(UNREHEARSED, without=frozenset(map(Feature.named, marks)))
    for options, expected in ((UNREHEARSED, True), (without, False)):
        text = "".join(generate(Choices.seeded(0, index), options=options).source for index in range(200))
        text += generate_batch(Choices.seeded(0), options=options, cases=200, surprises=0).source
        assert [mark in text for mark in marks.values()] == [expected] * len(marks)
    with pytest.raises(BadInput, match="no feature is named 'GC'; the features are blocks, yield"):
        Feature.named("GC")


def test_without_callees_there_is_no_batch():
    options = Options(without=CALLEES)
    assert not any(generate(Choices.seeded(0, index), options=options).cases for index in range(20))
    with pytest.raises(BadInput, match="a batch needs the feature core-methods or intrinsics or method-kinds"):
        generate_batch(Choices.seeded(0), options=options)


def test_repetitions_must_be_positive():
    with pytest.raises(BadInput, match="at least 1 repetition"):
        generate(Choices.seeded(0), 0)


@pytest.mark.parametrize("below", [lambda count: 0, lambda count: count - 1], ids=["least", "greatest"])
def test_extreme_choices_give_a_program_that_ends(below):
    assert interpret(generate(Choices(below)).source).status == 0


def test_errors_come_late(programs):
    """A program that raised in its first rounds would never get hot."""
    reporting = (program.source.replace("p(error.class)", "p([:raised, n < 3])") for program in programs[:100])
    outputs = [interpret(source).output for source in reporting]
    assert sum("[:raised, true]" in output for output in outputs) <= 5
    assert sum("[:raised, false]" in output for output in outputs) >= 10


def outer_steps(programs, rule, kind, wanted):
    """For each of the shortest programs with the rule, how many such steps its bridges take on a suspended frame."""
    counts = []
    for source in sorted((program.source for program in programs if rule in program.rules), key=len)[:5]:
        records = [record for unit in jit(source).units for record in unit.bridges if record.kind is kind]
        suspended = [each for each in records if isinstance(each.owner, int) and each.owner < each.scope.depth]
        counts.append(sum(isinstance(step, wanted) for record in suspended for step in record.steps))
    return counts


def test_a_constant_given_up_on_some_returns_is_surrendered(programs):
    counts = outer_steps(programs, "constant_given_up_on_some_returns", BridgeKind.RETURN, (StoreLiteral, LoadLiteral))
    assert sum(map(bool, counts)) >= 3


def test_an_outer_float_read_in_a_loop_is_adopted_by_its_mark(programs):
    adoptions = partial(outer_steps, programs, "outer_float_read_in_loop", BridgeKind.ADOPTION, Unbox)
    with patched(Patch("refjit.lattice.marks:read_since", "after.marks - before.marks", "()")):
        without_marks = adoptions()
    assert sum(map(operator.gt, adoptions(), without_marks)) >= 3


def test_a_private_method_that_is_rerouted_twice_closes_no_cycle():
    draft = evolve(new_draft(Choices(lambda count: count - 1)), features=frozenset())
    draft.methods.append(Method("m", Class("Host"), Signature(), Kind.FLOAT))
    event = reroute_method(Environment(draft))
    assert "define_method" in event
    source = f"class Host\n  private def m(n) = n\nend\n2.times do\n{event}\nend\np Host.new.send(:m, 7)"
    assert interpret(source) == ("7\n", 0, "")


def cruby_agrees(cruby, source):
    """False if refjit refuses the program."""
    try:
        ours = interpret(source)
    except Unsupported:
        return False
    expected = cruby(source)
    assert (expected.returncode, expected.stderr) == (0, ""), source
    assert ours == (expected.stdout, 0, ""), source
    assert 0 < len(expected.stdout) < 1_000_000
    return True


@pytest.mark.parametrize(("repetitions", "count"), [(3, 80), (STOCK_REPETITIONS, 10)])
def test_cruby_prints_the_same_for_seeded_programs(cruby, repetitions, count):
    for index in range(count):
        assert cruby_agrees(cruby, generate(Choices.seeded(repetitions, index), repetitions).source)


@pytest.mark.parametrize("form", [generate, pytest.param(generate_batch, marks=pytest.mark.thorough)])
def test_cruby_prints_the_same_for_drawn_programs(cruby, form):
    answered = []

    @given(st.data())
    def agrees(data):
        answered.append(cruby_agrees(cruby, form(Choices(lambda count: data.draw(st.integers(0, count - 1)))).source))

    agrees()
    assert answered.count(False) <= len(answered) // 50
