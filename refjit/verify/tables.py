"""The tables that the runtime fills and compiled code follows: site caches, entry words and guard chains.

The proof of an instruction assumes that they are right. This checks that they were, throughout one run.

Invariant: they are checked whenever the interpreter hands over to the CPU, unless nothing has changed since the last
time. The only write while the CPU has control is by a failed salvage, whose exit then leaves compiled code. So code
follows no word that has not been checked.

Limit: it says nothing of the rows that another run would fill.
"""

import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import z3
from attrs import evolve

from refjit.abi.layout import CACHE_ROW, CACHE_ROWS, WORD, StateField
from refjit.codegen.lir import Mem
from refjit.model.objects.frames import Context
from refjit.runtime.machine import Machine
from refjit.runtime.memory.space import state_index
from refjit.verify.instructions.facts import current_rows, is_interpreters_row
from refjit.verify.obligation import Covered, Goal, Goals, Obligation, Result
from refjit.verify.runner import discharge

STATEMENT = (
    "Whenever compiled code ran, each current row of a site cache held the interpreter's answer, "
    "and each entry word and link word led to a live body of its method or to the interpreter."
)
_CACHE_SIZE = CACHE_ROWS * CACHE_ROW
_CLASS_VERSION = state_index(StateField.CLASS_VERSION)


class TableCheck:
    def __init__(self) -> None:
        self.wrong: str | None = None
        self.cases = 0
        self.seconds = 0.0
        self._sizes: tuple[int, ...] = ()
        self._extent = slice(0)  # of all the tables, in the shared words
        self._checked: tuple[object, bytes] = None, b""  # the versions, and the words in that extent
        self._checked_caches: dict[Mem, tuple[object, bytes]] = {}

    def admits(self, machine: Machine) -> bool:
        """If not, the run must stop: the code would follow a wrong word."""
        tiering, words = machine.tiering, machine.words
        entries, (versions, contents) = tiering.entries, self._checked
        sizes = tuple(map(len, (machine.code.units, entries.compiled, entries.entry_words, tiering.site_caches.caches)))
        # `startswith` compares the words where they are, without a copy.
        if sizes == self._sizes and versions == _versions(machine) and contents.startswith(words[self._extent]):
            return True
        started = time.perf_counter()
        overlap = None if sizes == self._sizes else next(self._overlaps(machine), None)
        self.wrong = overlap or next(self._wrong_rows(machine), None) or next(self._wrong_chains(machine), None)
        self._sizes, self._checked = sizes, (_versions(machine), words[self._extent].tobytes())
        self.seconds += time.perf_counter() - started
        return self.wrong is None

    def result(self, name: str, family: str, bounds: str, smt2: Path | None) -> Result:
        result = discharge(Obligation(name, family, STATEMENT, bounds, self._goals, z3.SimpleSolver), smt2)
        return evolve(result, seconds=result.seconds + self.seconds)

    def _goals(self) -> Goals:
        yield Covered(self.cases)
        if wrong := self.wrong:
            yield Goal(z3.BoolVal(False), explain=lambda _: f"wrong  {wrong}", is_case=False)

    def _overlaps(self, machine: Machine) -> Iterator[str]:
        """The proofs take each of these for a place of its own. This also finds their extent."""
        tiering = machine.tiering
        places = [(cache.offset, _CACHE_SIZE, "a site cache") for cache in tiering.site_caches.caches.values()]
        places += [(word.offset, WORD, "an entry word") for word in tiering.entries.entry_words.values()]
        for unit in (code.unit for code in machine.code.units):
            versions = unit.assumptions.class_version, unit.assumptions.constant_version
            places += [(word.offset, WORD, "a version word") for word in versions]
            places += [(unit.link.offset, WORD, "a link word")] if unit.link else []
        places = sorted([(0, int(StateField.UNIT_WORDS), "the runtime's own words"), *places])
        self._extent = slice(StateField.UNIT_WORDS // WORD, max(start + size for start, size, _ in places) // WORD)
        self.cases += len(places) - 1
        for (start, size, what), (following, _, other) in pairwise(places):
            if start + size > following:
                yield f"{what} and {other} share the word at {following}"

    def _wrong_rows(self, machine: Machine) -> Iterator[str]:
        words, classes = machine.words, machine.heap.names.classes.things
        for (instruction, context), cache in machine.tiering.site_caches.caches.items():
            now = _versions(machine), words[cache.offset // WORD : (cache.offset + _CACHE_SIZE) // WORD].tobytes()
            if now == self._checked_caches.get(cache):
                continue
            self._checked_caches[cache] = now
            for row in current_rows(machine, cache):
                self.cases += 1
                if row.class_id >= len(classes):
                    yield f"the site cache at {instruction.position} has a row for no class"
                elif not is_interpreters_row(machine, instruction, context, row):
                    name = machine.world.name_of(classes[row.class_id])
                    yield f"the site cache at {instruction.position} serves {name} otherwise than the interpreter does"

    def _wrong_chains(self, machine: Machine) -> Iterator[str]:
        entries = machine.tiering.entries
        for entry, code in entries.compiled.items():
            self.cases += 1
            if code.discarded or code.unit.entry != entry:
                yield f"the interpreter would enter {entry.name} by code that is discarded, or for another entry"
        units = (code for code in machine.code.units if not (code.discarded or code.unit.entry.at_loop))
        bodies = {code.assembly.address: (code.unit.entry.frames[0].context, code.unit.link) for code in units}
        for context, word in (*entries.entry_words.items(), *bodies.values()):
            self.cases += word is not None
            if problem := _follow(machine, bodies, context, word):
                yield f"the guard chain of {context.function.name} {problem}"


def _versions(machine: Machine) -> tuple[int, int]:
    """The runtime's says which rows are current, and the model's whether a lookup may now find something else."""
    return machine.words[_CLASS_VERSION], machine.world.method_changes


def _follow(
    machine: Machine, bodies: dict[int, tuple[Context, Mem | None]], context: Context, word: Mem | None
) -> str | None:
    """What is wrong with the chain from this word on. `bodies` has the method and link word of each live one."""
    passed = set()
    while word and (address := machine.words[word.offset // WORD]) != machine.stubs.called:
        if address in passed:
            return "has a cycle"
        if address not in bodies or bodies[address][0] is not context:
            return "leads to code that is not a live body of that method"
        passed.add(address)
        word = bodies[address][1]
    return None
