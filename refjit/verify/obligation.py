"""Proof obligations. Each is a stream of goals, and each goal is an implication for z3 to decide.

A goal is proved when `given and not holds` is unsatisfiable and `given` is satisfiable. The second query rules out a
vacuous proof.

Invariant: an obligation is PROVED only if it has at least one case and every goal is proved. A solver time-out, or a
counterexample that the real code does not reproduce, is UNKNOWN, which is a failure.

Limit: an obligation says nothing outside its `bounds`, which are prose and are not checked against its cases.
"""

import inspect
import time
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum, auto
from typing import TextIO, TypeAlias

import z3
from attrs import frozen

from refjit.verify.smtlib import script
from refjit.verify.solvers import prepared

TRUE = z3.BoolVal(True)


class Status(StrEnum):
    PROVED = auto()
    REFUTED = auto()
    VACUOUS = auto()  # there was no goal, or one whose premise cannot hold
    UNKNOWN = auto()  # the solver gave up, or its counterexample did not replay


class NotReproduced(Exception):
    """Raised by `Goal.explain` when the real code, run on the solver's values, does not go wrong."""

    def report(self) -> str:
        return f"the solver's counterexample does not replay: {self}"


class NotJudged(NotReproduced):
    """The same, for a goal that stands for code to which the prover gives no meaning."""

    def report(self) -> str:
        return str(self)


def list_model(model: z3.ModelRef) -> str:
    return "\n".join(sorted(f"{name} = {model[name]}" for name in model.decls()))


@frozen(eq=False)
class Goal:
    """`holds`, whenever `given`. `about` names the case, and `explain` formats a counterexample."""

    holds: z3.BoolRef
    given: z3.BoolRef = TRUE
    about: str = ""
    explain: Callable[[z3.ModelRef], str] = list_model
    is_case: bool = True  # False for a lemma, whose cases are counted by `Covered`


@frozen
class Covered:
    """Counts cases that need no query of their own: their goals were yielded already, or are trivially true."""

    cases: int


@frozen(eq=False)
class Unsatisfiable:
    """A query that z3 has answered already, in the course of a proof. It is only counted and exported."""

    formulas: Sequence[z3.BoolRef]


Goals: TypeAlias = Iterable[Goal | Covered | Unsatisfiable]


@frozen
class Result:
    name: str
    family: str
    statement: str
    bounds: str
    status: Status
    seconds: float
    cases: int
    queries: int
    detail: str = ""  # the counterexample, or the case that has no verdict


@frozen
class Obligation:
    name: str
    family: str
    statement: str
    bounds: str
    goals: Callable[[], Goals]
    solver: Callable[[], z3.Solver]

    def discharge(self, smt2: TextIO | None = None) -> Result:
        """Stops at the first goal that is not proved. Each query is also written to `smt2`, with z3's answer."""
        started = time.perf_counter()
        prover = _Prover(self.solver, smt2)
        status, detail, cases = Status.PROVED, "", 0
        for goal in self.goals():
            if isinstance(goal, Covered):
                cases += goal.cases
                continue
            if isinstance(goal, Unsatisfiable):
                prover.record(goal.formulas, z3.unsat)
                continue
            cases += goal.is_case
            status, detail = prover.decide(goal)
            if status is not Status.PROVED:
                detail = f"{goal.about}\n{detail}".strip()
                break
        if status is Status.PROVED and not cases:
            status, detail = Status.VACUOUS, "there is no case to prove"
        seconds = time.perf_counter() - started
        return Result(
            self.name, self.family, self.statement, self.bounds, status, seconds, cases, prover.queries, detail
        )


REGISTRY: dict[tuple[str, str], Obligation] = {}


def obligation(
    *, family: str, bounds: str, name: str | None = None, solver: Callable[[], z3.Solver] = z3.SimpleSolver
) -> Callable[[Callable[[], Goals]], Obligation]:
    """Makes a theorem of a generator of goals. The first paragraph of its docstring is the statement."""

    def register(goals: Callable[[], Goals]) -> Obligation:
        statement = " ".join((inspect.getdoc(goals) or "").partition("\n\n")[0].split())
        theorem = Obligation(name or goals.__name__, family, statement, bounds, goals, solver)
        if REGISTRY.setdefault((family, theorem.name), theorem) is not theorem:
            raise ValueError(f"{family} has two obligations named {theorem.name}")
        return theorem

    return register


class _Prover:
    def __init__(self, new_solver: Callable[[], z3.Solver], smt2: TextIO | None) -> None:
        self.new_solver = new_solver
        self.smt2 = smt2
        self.queries = 0
        self.satisfiable = {TRUE.get_id(): TRUE}  # holding a term keeps its id from being reused

    def decide(self, goal: Goal) -> tuple[Status, str]:
        answer, solver = self.ask(goal.given, z3.Not(goal.holds))
        if answer == z3.sat:
            try:
                return Status.REFUTED, goal.explain(solver.model())
            except NotReproduced as spurious:
                return Status.UNKNOWN, spurious.report()
        if answer == z3.unsat and goal.given.get_id() not in self.satisfiable:
            answer, solver = self.ask(goal.given)
            if answer == z3.unsat:
                return Status.VACUOUS, "the premise cannot hold"
            self.satisfiable[goal.given.get_id()] = goal.given
        if answer == z3.unknown:
            return Status.UNKNOWN, f"the solver gave up: {solver.reason_unknown()}"
        return Status.PROVED, ""

    def ask(self, *formulas: z3.BoolRef) -> tuple[z3.CheckSatResult, z3.Solver]:
        solver = prepared(self.new_solver(), *formulas)
        answer = solver.check()
        self.record(formulas, answer)
        return answer, solver

    def record(self, formulas: Sequence[z3.BoolRef], answer: z3.CheckSatResult) -> None:
        self.queries += 1
        if self.smt2:
            self.smt2.write(script(formulas, expected=str(answer)))
