"""Putting terms to z3: with each `Opaque` operation uninterpreted, or exactly."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count

import z3

from refjit.abi.words import MASK, float_bits
from refjit.verify.instructions.terms import Opaque, Parameter, Term
from refjit.verify.solvers import prepared

_TIMEOUT_MILLISECONDS = 60_000
_QUERIES_PER_SOLVER = 100
_QUICK_CONFLICTS = 300
_queries = count()
_EDGES = [*map(float_bits, (-0.0, 0.0, 1.5, -2.5, 7.0, math.nan, math.inf)), 2, 3, -3 & MASK, 7, -7 & MASK, 1 << 61]


def formulas_of(terms: Sequence[Term], exact: bool, mentioned: Sequence[Term] = ()) -> list[z3.BoolRef]:
    """The terms, and the law of each opaque function in them."""
    formulas = [term.exact if exact else term.abstract for term in terms]
    for part in _opaque_parts((*terms, *mentioned)):
        if (law := part.exact_law if exact else part.abstract_law) is not None:
            formulas.append(law)
    return formulas


def _opaque_parts(terms: Sequence[Term]) -> list[Term]:
    return list(dict.fromkeys(part for term in terms for part in term.opaque_parts))


def solve(formulas: Sequence[z3.BoolRef]) -> tuple[z3.CheckSatResult, z3.Solver]:
    solver = prepared(z3.Then("simplify", "propagate-values", "solve-eqs", "simplify", "smt").solver(), *formulas)
    solver.set(timeout=_TIMEOUT_MILLISECONDS)
    return solver.check(), solver


@lru_cache(1)
def _shared_solver(batch: int) -> z3.Solver:
    solver = prepared(z3.SimpleSolver())
    solver.set(max_conflicts=_QUICK_CONFLICTS)
    return solver


def check(formulas: Sequence[z3.BoolRef]) -> z3.CheckSatResult:
    """A new solver costs more than a small query, but one that is reused does not simplify, and grows slow."""
    solver = _shared_solver(next(_queries) // _QUERIES_PER_SOLVER)
    solver.push()
    try:
        solver.add(*formulas)
        result = solver.check()
    finally:
        solver.pop()
    return solve(formulas)[0] if result == z3.unknown else result


def solve_exactly(terms: Sequence[Term], mentioned: Sequence[Term] = ()) -> tuple[z3.CheckSatResult, z3.Solver]:
    """A divider takes z3 minutes. So it first tries fixed operands, on which the operations fold to constants."""
    formulas = formulas_of(terms, True, mentioned)
    for operands in _guesses(terms, mentioned):
        folded = [z3.simplify(z3.substitute(formula, *operands)) for formula in formulas]
        result, solver = solve([*folded, *[operand == value for operand, value in operands]])
        if result == z3.sat:
            return result, solver
    return solve(formulas)


def _guesses(terms: Sequence[Term], mentioned: Sequence[Term]) -> Iterator[list[tuple[z3.ExprRef, z3.ExprRef]]]:
    """Values for the operands that the laws allow: any at first, and then edge cases."""
    operations = [part for part in _opaque_parts(terms) if isinstance(part.function, Opaque) and part.function.exact]
    operands = dict.fromkeys(each for part in operations for each in part.arguments if each.value is None)
    inputs = [each for each in operands if not any(part in operations for part in each.opaque_parts)]
    if not inputs:
        return
    numbers = [part.abstract == part.exact for part in _opaque_parts(terms) if isinstance(part, Parameter)]
    _, solver = solve([*formulas_of(terms, False, mentioned), *numbers])
    edges = [
        [each.abstract == _EDGES[(first + index) % len(_EDGES)] for index, each in enumerate(inputs)]
        for first in range(len(_EDGES))
    ]
    for wishes in [[], *edges]:
        if any(solver.check(*wanted) == z3.sat for wanted in (wishes, wishes[:1], wishes[-1:])):
            model = solver.model()
            yield [(each.exact, model.eval(each.abstract, model_completion=True)) for each in inputs]
