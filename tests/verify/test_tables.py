"""`verify FILE` refutes a run in which the runtime fills a table wrongly, though every instruction is proved."""

import re

import pytest
from attrs import evolve

from refjit.compiler.settings import EAGER
from refjit.verify.programs import validate
from tests.faults.registry import Patch, patched

FILL, LINK = "refjit.runtime.site_caches:SiteCaches.fill", "refjit.runtime.entry_table:EntryTable._link"
PROGRAM = """
class Base; attr_reader :a; def initialize = (@a, @b = 1, 2); def b = @b; end
kinds = Array.new(5) { Class.new(Base).new }
def a_of(one) = one.a
def b_of(one) = one.b
i = 0
(a_of(kinds[i % 5]); b_of(kinds[i % 5]); i += 1) while i < 20
"""
SERVES = "otherwise than the interpreter does"
FAULTS = {
    "another ivar": (Patch(FILL, "= 0, target", "= 0, target ^ 1"), SERVES),
    "another context": (Patch(FILL, "context_word(target)", "context_word(frame.context)"), SERVES),
    "another entry word": (Patch(FILL, "entry_word(target)", "entry_word(frame.context)"), SERVES),
    "no class": (Patch(FILL, "= type.class_id,", "= type.class_id + 4096,"), "a row for no class"),
    "a short cache": (
        Patch("refjit.runtime.site_caches:SiteCaches.cache", "// WORD", "// WORD - 1"),
        "a site cache and .* share the word",
    ),
    "another method's body": (
        Patch(LINK, "self._bodies[context]", "[body for each in self._bodies.values() for body in each]"),
        "not a live body of that method",
    ),
    "a cycle": (Patch(LINK, "] = end", "] = self._bodies[context][0].assembly.address"), "has a cycle"),
    "another entry's code": (
        Patch("refjit.runtime.entry_table:EntryTable.add", "[entry] =", "[entry] = self.compiled[entry.shared()] ="),
        "or for another entry",
    ),
}


def instructions_and_tables(program=PROGRAM):
    results = validate(program, isas=["x86_64"], settings=evolve(EAGER, specialize_depth=0, loop_threshold=100))
    return next(results), next(results)


@pytest.mark.thorough
def test_right_tables_are_proved():
    assert [(result.name, result.status) for result in instructions_and_tables()] == [
        ("-:instructions", "proved"),
        ("-:tables", "proved"),
    ]


@pytest.mark.thorough
@pytest.mark.parametrize(("patch", "complaint"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_table_is_refuted(patch, complaint):
    with patched(patch):
        instructions, tables = instructions_and_tables()
    assert instructions.status == "proved", instructions.detail
    assert (tables.name, tables.status) == ("-:tables", "refuted")
    assert re.search(complaint, tables.detail), tables.detail


@pytest.mark.thorough
def test_a_row_that_outlives_a_definition_is_refuted():
    program = """
    kinds = Array.new(5) { Class.new { attr_reader :a, :b; alias pick a; def initialize = (@a, @b = 1, 2) }.new }
    def ask(one) = (picked = one.pick)
    30.times { |i| kinds[0].class.alias_method :pick, :b if i == 24; p ask(kinds[i % 5]) }
    """
    bump = "refjit.runtime.invalidation:Invalidation.methods_changed", "self.words[CLASS_VERSION] += 1"
    with patched(Patch(*bump, "self.words[CLASS_VERSION] += not self.valid")):
        _, tables = instructions_and_tables(program)
    assert tables.status == "refuted"
    assert SERVES in tables.detail
