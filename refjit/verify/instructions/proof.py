"""The proof of a run's units, each as it is compiled: a lookup's answer is the one that the world gives just then."""

import time
from functools import partial
from pathlib import Path

import z3
from attrs import evolve

from refjit.runtime.installed import Installed
from refjit.runtime.machine import Machine
from refjit.verify.instructions.counterexample import Counterexample, counterexample
from refjit.verify.instructions.validator import Validator
from refjit.verify.lir.semantics import all_of
from refjit.verify.obligation import Covered, Goal, Goals, NotJudged, Obligation, Result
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

    def result(self, name: str, family: str, bounds: str, smt2: Path | None = None) -> Result:
        goals = partial(self.goals, with_lemmas=smt2 is not None)
        result = discharge(Obligation(name, family, STATEMENT, bounds, goals, z3.SimpleSolver), smt2)
        return evolve(result, seconds=result.seconds + self.seconds, queries=len(self.validator.lemmas))

    def goals(self, with_lemmas: bool = True) -> Goals:
        """The lemmas are the queries that the proof has asked already, for another solver to confirm."""
        if found := self.counterexample:

            def explain(_: z3.ModelRef) -> str:
                if not found.is_confirmed:
                    raise NotJudged(str(found))
                return str(found)

            yield Goal(z3.BoolVal(False), explain=explain)
        yield Covered(self.validator.cut_points)
        for lemma in self.validator.lemmas.values() if with_lemmas else ():
            yield Goal(z3.Not(all_of(lemma.formulas)), about="a path was pruned, or a demand met", is_case=False)
