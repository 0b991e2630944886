"""Small programs in the style of a JIT's own regression tests. refjit may refuse a few, but never answers wrongly."""

import contextlib

import pytest

from refjit.model.errors import Unsupported
from refjit.model.run import Outcome, interpret
from tests.corpus import regression_programs

PROGRAMS = regression_programs()


@pytest.fixture(scope="module")
def outcomes():
    """By name, for the programs that were answered."""
    answered = {}
    for program in PROGRAMS:
        with contextlib.suppress(Unsupported):
            answered[program.name] = interpret(program.source)
    return answered


def test_no_answer_is_wrong(outcomes):
    assert outcomes == {name: Outcome(expected, 0, "") for name, _, expected in PROGRAMS if name in outcomes}


def test_nine_in_ten_are_answered(outcomes):
    assert len(PROGRAMS) >= 300
    assert len(outcomes) >= 0.9 * len(PROGRAMS), [name for name, _, _ in PROGRAMS if name not in outcomes]


def test_the_recorded_output_is_what_cruby_prints(cruby):
    assert {name: cruby(source).stdout for name, source, _ in PROGRAMS} == {name: out for name, _, out in PROGRAMS}
