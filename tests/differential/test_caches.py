"""The interpreter does the same with no lookup cache at all. `check` drops the caches, but trusts their keys."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refjit.differential.generator import Choices, generate
from refjit.model.errors import Unsupported
from refjit.model.objects.values import RModule
from refjit.model.objects.world import World
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program
from tests.corpus import regression_programs, sample_programs
from tests.faults.registry import Patch, patched


class NeverHits(dict):
    def __contains__(self, key):
        return False

    def get(self, key, default=None):
        return default


def outcome(program):
    try:
        world, end, output = run_reference(program)
    except Unsupported as refusal:
        return str(refusal)
    return output, end.status, end.error, world.clock


def caches_matter(source):
    program = compile_program(source, "program.rb")
    usual = outcome(program)
    with pytest.MonkeyPatch.context() as patch:
        for kind, names in (RModule, ["found"]), (World, ["call_sites", "constant_sites"]):

            def uncached(self, *arguments, names=names, initialize=kind.__init__):
                initialize(self, *arguments)
                for name in names:
                    assert getattr(self, name) == {}
                    setattr(self, name, NeverHits())

            patch.setattr(kind, "__init__", uncached)
        return outcome(program) != usual


@pytest.mark.thorough
def test_the_programs_that_change_lookups():
    regressions = [each for each in regression_programs() if each.name.startswith(("invalidation", "reflection"))]
    programs = [*sample_programs("world"), *regressions]
    assert len(programs) > 50
    assert [program.name for program in programs if caches_matter(program.source)] == []


@pytest.mark.thorough
@given(seed=st.integers(0, 2**32))
def test_a_generated_program(seed):
    assert not caches_matter(generate(Choices.seeded(seed)).source)


def test_a_cache_with_a_wrong_key_is_noticed():
    source = "class A; K = 1; end\nclass B; K = 2; end\n[A, B].each { p _1::K }"
    assert not caches_matter(source)
    with patched(Patch("refjit.model.interpreter.instructions:_get_constant", " and site[1] is scope", "")):
        assert caches_matter(source)
