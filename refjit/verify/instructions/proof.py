"""The proof of a run's units, each as it is compiled: a lookup's answer is the one that the world gives just then."""

import time
from pathlib import Path

import z3
from attrs import evolve

from refjit.runtime.installed import Installed
from refjit.runtime.machine import Machine
from refjit.verify.instructions.counterexample import Counterexample, counterexample
from refjit.verify.instructions.units import Subject
from refjit.verify.instructions.validator import Validator
from refjit.verify.obligation import Covered, Goal, Goals, NotJudged, Obligation, Result, Unsatisfiable
from refjit.verify.runner import discharge

STATEMENT = "From any state that its claims describe, the code of each instruction does what the interpreter does."


class InstructionProof:
    def __init__(self) -> None:
        self.validator = Validator()
        self.counterexample: Counterexample | None = None
        self.seconds = 0.0

    def admits(self, machine: Machine, code: Installed) -> bool:
        """If not, the run must stop: the unit may be wrong, and the replay has used the machine's stack."""
        started = time.perf_counter()
        if fault := self.validator.fault_in(code.unit, machine.tiering):
            self.counterexample = counterexample(fault, machine)
        self.seconds += time.perf_counter() - started
        return fault is None

    def admits_from_claims(self, machine: Machine, subject: Subject) -> bool:
        """For code that has no entry, and starts from the claims at its first note."""
        if fault := self.validator.fault_at(subject, [*subject.unit.notes, *subject.unit.points]):
            self.counterexample = counterexample(fault, machine)
        return fault is None

    def result(self, name: str, family: str, bounds: str, smt2: Path | None = None) -> Result:
        result = discharge(Obligation(name, family, STATEMENT, bounds, self.goals, z3.SimpleSolver), smt2)
        return evolve(result, seconds=result.seconds + self.seconds)

    def goals(self, about: str = "") -> Goals:
        """The lemmas are the queries that the proof has asked already, for another solver to confirm."""
        if found := self.counterexample:

            def explain(_: z3.ModelRef) -> str:
                if not found.is_confirmed:
                    raise NotJudged(str(found))
                return str(found)

            yield Goal(z3.BoolVal(False), about=about, explain=explain)
        yield Covered(self.validator.cut_points)
        yield from (Unsatisfiable(lemma.formulas) for lemma in self.validator.lemmas.values())
