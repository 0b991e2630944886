"""The same bytes give the same output on this processor as in the emulator. `test_programs` runs many more."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refjit.compiler.settings import Settings
from refjit.differential.campaign.trials import draw_trial
from refjit.differential.generator import Choices
from refjit.model.errors import Unsupported
from refjit.runtime.cpu.native import host_isa
from refjit.runtime.run import run
from tests.corpus import regression_programs

pytestmark = pytest.mark.skipif(host_isa() is None, reason="refjit has no backend for this processor")


def outcome(source, cpu, jit):
    try:
        result = run(source, cpu=cpu, settings=jit)
    except Unsupported as refusal:
        return str(refusal)
    return result.output, result.status, result.error, result.statistics


@pytest.mark.thorough
@settings(max_examples=50)
@given(seed=st.integers(0, 2**32))
def test_a_generated_program(seed):
    trial = draw_trial(Choices.seeded(seed), silent=False)
    source, jit = trial.program.source, trial.configuration.settings
    assert outcome(source, "native", jit) == outcome(source, "unicorn", jit)


@pytest.mark.thorough
def test_the_regression_programs():
    for program in regression_programs()[:: 8 if settings().derandomize else 1]:  # all of them under `deep`
        found = outcome(program.source, "native", Settings(call_threshold=1, loop_threshold=2))
        assert isinstance(found, str) or found[0] == program.expected, program.name
