"""Programs that try to break the facts about the world that compiled code relies on. CRuby gave their output."""

import pytest

from refjit.compiler.settings import EAGER
from refjit.model.errors import Unsupported
from refjit.runtime.run import run
from tests.corpus import sample_programs
from tests.jit import jit


# Without cold paths, the branch that changes the world would exit, and only the interpreter would see the change.
@pytest.mark.thorough(one_in=3)
@pytest.mark.parametrize("cold_paths", [False, True])
@pytest.mark.parametrize("program", sample_programs("world"), ids=lambda program: program.name)
def test_compiled_code_answers_as_cruby_does(program, cold_paths):
    result = jit(program.source, cold_paths=cold_paths)
    assert result.output == program.expected
    assert result.counts.compiled_bytecodes


def test_max_compares_in_machine_code_only_under_the_original_operator():
    source = """
        def larger(a, b) = a && [a, b].max
        larger(1, 2)
        Integer.remove_method(:<=>)
        9.times { larger(nil, nil) }
        larger(1, 3)
    """
    with pytest.raises(Unsupported, match="min or max"):  # CRuby raises ArgumentError, so 3 would be wrong
        run(source, settings=EAGER)


def test_sqrt_converts_in_machine_code_only_under_the_original_to_f():
    source = """
        def root(a) = a && Math.sqrt(a)
        9.times { root(4) }
        class Integer; def to_f = 9.0; end
        9.times { root(nil) }
        root(4)
    """
    with pytest.raises(Unsupported, match="to_f is redefined"):  # CRuby gives 3.0, so 2.0 would be wrong
        run(source, settings=EAGER)
