"""Finds values that violate a judgement, and formats what each step does to them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

import z3
from attrs import frozen

from refjit.abi.words import float_bits
from refjit.lattice.bridge import Guard, Step
from refjit.lattice.claims import Claim, Constant, Kind, Location
from refjit.lattice.notation import Notation, show_float
from refjit.lattice.state import AbstractState
from refjit.lattice.types import Instance, Type
from refjit.model.errors import LimitReached
from refjit.verify.judgement import Judgement, name_of
from refjit.verify.meaning import BITS, CLASS_OF, INTEGER, Place, Value, rounds
from refjit.verify.solvers import prepared
from refjit.verify.terms import Term, conjunction

_READABLE_INTEGERS = (7, 8, 9, 10, 2**62)
_READABLE_FLOATS = [float_bits(value) for value in (1.5, 2.5, 3.5, 4.5, 5.5)]
_NOTATED = (*get_args(Type), *get_args(Location), *get_args(Claim), *get_args(Step), tuple, AbstractState)
_SINGLETONS = {"nil": "nil", "yes": "true", "no": "false", "absent": "None", "garbage": "garbage"}


@frozen
class Counterexample:
    claims: dict[str, str]
    values: dict[str, str]  # what the interpreter would hold
    before: dict[str, str]  # what the machine holds
    steps: list[dict[str, Any]]  # each with what it writes
    problem: str

    def __str__(self) -> str:
        rows = [*self.claims.items(), ("values", _listed(self.values)), ("machine", _listed(self.before))]
        rows += [("step", f"{each['step']:<18} {_listed(each['writes'])}".rstrip()) for each in self.steps]
        rows = [row for row in (*rows, ("wrong", self.problem)) if row[1]]
        width = max(len(label) for label, _ in rows)
        return "\n".join(f"{label:<{width}}  {text}" for label, text in rows)


def _listed(held: Mapping[str, str]) -> str:
    return ", ".join(f"{place}: {value}" for place, value in held.items())


def violating_model(judgement: Judgement, conditions: Sequence[Term] = ()) -> z3.ModelRef | None:
    """Values for which some demand fails, easy to read where there is a choice."""
    premises, common = judgement.premises, len(judgement.source)
    passed = [z3.BoolVal(True)]  # passed[n]: the first n guards pass
    for guard in premises[common:]:
        passed.append(z3.And(passed[-1], guard.expr))
    failures = [z3.And(passed[count - common], z3.Not(holds.expr)) for holds, count, *_ in judgement.demands]
    terms = [*conditions, *premises, *judgement.before.values(), *(demand[0] for demand in judgement.demands)]
    solver = _solver(conjunction([*conditions, *premises[:common]]), z3.Or(failures))
    return _readable_model(solver, terms) if satisfiable(solver) else None


def counterexample(judgement: Judgement, notation: Notation | None = None) -> Counterexample | None:
    """For a judgement about concrete claims."""
    model = violating_model(judgement)
    if model is None:
        return _unpassable_guard(judgement, notation or Notation())
    formatter = _Formatter(model, notation or Notation())
    _, _, message, arguments = next(demand for demand in judgement.demands if not formatter.holds(demand[0]))
    return formatter.describe(judgement, message.format(*map(formatter.show, arguments)))


def describes_something(judgement: Judgement) -> bool:
    return satisfiable(_solver(conjunction(judgement.premises[: len(judgement.source)])))


def _unpassable_guard(judgement: Judgement, notation: Notation) -> Counterexample | None:
    guards = [step for step, _ in judgement.trace if isinstance(step, Guard)]
    if not guards:
        return None
    common = len(judgement.source)
    solver = _solver(conjunction(judgement.premises[:common]))
    for passed, guard in enumerate(guards):
        solver.add(judgement.premises[common + passed].expr)
        if not satisfiable(solver):
            solver = _solver(conjunction(judgement.premises[: common + passed]))
            formatter = _Formatter(_readable_model(solver, [*judgement.premises, *judgement.before.values()]), notation)
            return formatter.describe(judgement, f"`{notation.show(guard)}` can never pass")
    return None


def _solver(*formulas: z3.BoolRef) -> z3.Solver:
    return prepared(z3.SimpleSolver(), *formulas, *(rounds(number).expr for number in _READABLE_INTEGERS))


def satisfiable(solver: z3.Solver, *assumptions: z3.BoolRef) -> bool:
    answer = solver.check(*assumptions)
    if answer == z3.unknown:
        raise LimitReached(f"the solver gave up: {solver.reason_unknown()}")
    return bool(answer == z3.sat)


def _readable_model(solver: z3.Solver, terms: Iterable[Term]) -> z3.ModelRef:
    """A model of a satisfiable solver. Small values are soft constraints, dropped one unsat core at a time."""
    variables = sorted({each for term in terms for each in term.variables}, key=lambda each: each.expr.sexpr())
    preferences = {preference.get_id(): preference for preference in (_is_readable(each.expr) for each in variables)}
    while not satisfiable(solver, *preferences.values()):
        del preferences[solver.unsat_core()[0].get_id()]
    return solver.model()


def _is_readable(unknown: z3.ExprRef) -> z3.BoolRef:
    if unknown.sort() == INTEGER:
        return z3.Or([unknown == number for number in _READABLE_INTEGERS])
    if unknown.sort() == BITS:
        return z3.Or([unknown == bits for bits in _READABLE_FLOATS])
    return z3.substitute(_READABLE_VALUE, (_ANY_VALUE, unknown)) if unknown.sort() == Value else z3.ULT(unknown, 10)


_ANY_VALUE = z3.Const("any", Value)
_READABLE_VALUE = z3.And(
    Value.absent != _ANY_VALUE,
    _is_readable(Value.magnitude(_ANY_VALUE)) == Value.is_integer(_ANY_VALUE),
    z3.Implies(Value.is_float(_ANY_VALUE), _is_readable(Value.bits(_ANY_VALUE))),
    z3.Implies(Value.is_symbol(_ANY_VALUE), _is_readable(Value.name(_ANY_VALUE))),
    z3.Implies(Value.is_object(_ANY_VALUE), _is_readable(Value.identity(_ANY_VALUE))),
    z3.Implies(Value.is_object(_ANY_VALUE), _is_readable(CLASS_OF(Value.identity(_ANY_VALUE)))),
)


@frozen
class _Formatter:
    model: z3.ModelRef
    notation: Notation

    def evaluate(self, expr: z3.ExprRef) -> z3.ExprRef:
        return self.model.eval(expr, model_completion=True)

    def holds(self, term: Term) -> bool:
        return bool(z3.is_true(self.evaluate(term.expr)))

    def show(self, thing: Any) -> str:
        if isinstance(thing, Term):
            return self._show_value(self.evaluate(thing.expr))
        if isinstance(thing, list):
            return "; ".join(map(self.show, thing))
        if isinstance(thing, int) and thing >> 32 > 0:
            return f"{thing:#x}"
        return self.notation.show(thing) if isinstance(thing, _NOTATED) else str(thing)

    def _show_value(self, value: z3.ExprRef) -> str:
        if not z3.is_app(value) or value.sort() != Value:
            return show_float(value.as_long()) if value.sort() == BITS else str(value)
        name = value.decl().name()
        if name in _SINGLETONS:
            return _SINGLETONS[name]
        literal = self.notation.literal(Constant(Kind[name.upper()], value.arg(0).as_long()))
        if name == "object":
            return f"{literal} of {self.notation.show(Instance(self.evaluate(CLASS_OF(value.arg(0))).as_long()))}"
        return literal

    def describe(self, judgement: Judgement, problem: str) -> Counterexample:
        def held(places: Mapping[Place, Term]) -> dict[str, str]:
            return {name_of(place): self.show(term) for place, term in places.items()}

        steps = []
        passes = iter(judgement.premises[len(judgement.source) :])
        for step, written in judgement.trace:
            steps.append({"step": self.show(step), "writes": held(written)})
            if isinstance(step, Guard) and not self.holds(next(passes)):
                break
        claims = {label: self.show(thing) for label, thing in judgement.shown.items()}
        return Counterexample(claims, held(dict(enumerate(judgement.values))), held(judgement.before), steps, problem)
