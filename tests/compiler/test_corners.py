"""Programs for the compiler's and the collector's rarest branches. CRuby gave their output."""

import pytest

from tests.corpus import sample_programs
from tests.jit import jit

SETTINGS = {"inlined": {}, "called": {"specialize_depth": 0, "loop_threshold": 100, "gc_stress": True}}


@pytest.mark.thorough
@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("program", sample_programs("corners"), ids=lambda program: program.name)
def test_compiled_code_answers_as_cruby_does(program, settings):
    result = jit(program.source, **settings)
    assert result.output == program.expected
    assert result.counts.compiled_bytecodes
