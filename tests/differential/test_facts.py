"""`check` asserts the facts about the world that the proofs take for granted. Each can fail."""

from contextlib import closing

import pytest

from refjit import EAGER, check
from refjit.abi.layout import WORD, CacheField, CellField
from refjit.model.objects.values import ABSENT
from refjit.model.syntax import compile_program
from refjit.runtime.machine import Machine
from refjit.verify.instructions.facts import FACTS, LiveWorld
from tests.faults.registry import Patch, patched

PROGRAM = """
class Point; def initialize = (@x, @y = 1, 2); def v = 1; end
SHAPES = Array.new(6) { Class.new(Point).new }
def total = SHAPES.sum { it.v }
$point, $items, $range, $proc = Point.new, [1, 2], 1..2, proc { 1 }
8.times { total; $point.v }
"""


def value(machine, name):
    return machine.world.get_ivar(machine.world.globals, name)


def poke(name, field, word):
    def change(machine):
        machine.space[value(machine, name).cell + field] = word

    return change


def misfill_caches(machine):
    for cache in machine.tiering.site_caches.caches.values():
        for row in range(machine.space.base + cache.offset, machine.space.base + cache.offset + 4096, 4 * WORD):
            machine.space[row + CacheField.TARGET] += WORD


BREAKS = {
    "A cell is aligned": poke("$point", CellField.FROZEN, 1),
    "A vector is within": poke("$items", CellField.LENGTH, 1),
    "An object's class says": lambda machine: value(machine, "$range").items.__setitem__(2, None),
    "The capacity of": poke("$point", CellField.CAPACITY, 2),
    "A class's ivar indices": lambda machine: value(machine, "$point").cls.ivar_indices.pop("@x"),
    "A module never": lambda machine: value(machine, "$point").cls.ancestors.remove(machine.world.classes["Object"]),
    "A Proc's cell": poke("$proc", CellField.PROC_OUTER, 0),
    "A global that": lambda machine: machine.world.set_ivar(machine.world.globals, "$point", ABSENT),
    "A current row": misfill_caches,
}


@pytest.mark.parametrize("fact", FACTS, ids=lambda fact: fact.exceptions.__name__)
def test_each_fact_holds_until_it_is_broken(fact):
    [breaking] = [change for start, change in BREAKS.items() if fact.statement.startswith(start)]
    with closing(Machine(print, "x86_64", settings=EAGER)) as machine:
        machine.run(compile_program(PROGRAM, "-"))
        live = LiveWorld(machine)
        assert live.broken_fact() is None
        breaking(machine)
        assert live.broken_fact()[0] is fact


def test_check_reports_a_broken_fact_that_changes_no_result():
    source = "o = Object.new\ndef o.v = 1\n5.times { o.v }"
    with patched(Patch("refjit.model.objects.hierarchy:attach_singleton", "= owner.cls.ivar_indices", "= {}")):
        [report] = check(source, isas=["x86_64"])
    assert report.finding.kind == "fact"
    assert "a singleton class shares" in str(report.finding)
