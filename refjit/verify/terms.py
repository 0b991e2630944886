"""Memoized z3 terms. Building one a second time is a dictionary lookup, so a proof can afford many thousands of cases.

Terms compare by identity. Two that are the same object are the same formula; any others are left to z3.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import z3

MEMO_SIZE = 1 << 16

T = TypeVar("T")


class Term:
    __slots__ = ("expr", "variables")

    def __init__(self, expr: z3.ExprRef, variables: "frozenset[Term]" = frozenset()) -> None:
        self.expr = expr
        self.variables = variables


TRUE = Term(z3.BoolVal(True))
FALSE = Term(z3.BoolVal(False))
_variables: dict[str, Term] = {}


def variable(name: str, sort: z3.SortRef) -> Term:
    if name not in _variables:
        term = _variables[name] = Term(z3.Const(name, sort))
        term.variables = frozenset([term])
    return _variables[name]


def memoized(build: Callable[..., z3.ExprRef]) -> Callable[..., Term]:
    """Lifts a function of z3 expressions to terms. Other arguments are passed as they are."""

    @lru_cache(maxsize=MEMO_SIZE)
    def lifted(*arguments: object) -> Term:
        expr = build(*(each.expr if isinstance(each, Term) else each for each in arguments))
        return Term(expr, frozenset().union(*(each.variables for each in arguments if isinstance(each, Term))))

    return lifted


def by_identity(function: Callable[..., T]) -> Callable[..., T]:
    """Memoizes a function of z3 expressions, whose own `==` builds a formula and whose hash is a call of z3."""

    known: dict[tuple[int, ...], tuple[T, object]] = {}

    def lookup(*arguments: object) -> T:
        if (found := known.get(key := tuple(map(id, arguments)))) is None:
            if len(known) >= MEMO_SIZE:
                known.clear()
            found = known[key] = function(*arguments), arguments  # holding them keeps their ids from being reused
        return found[0]

    return lookup


negation = memoized(z3.Not)
both = memoized(z3.And)
either = memoized(z3.Or)
_equation = memoized(lambda left, right: left == right)


def equal(left: Term, right: Term) -> Term:
    return TRUE if left is right else _equation(left, right)


def all_of(formulas: Sequence[z3.BoolRef]) -> z3.BoolRef:
    """SMT-LIB's `and` takes at least two."""
    return z3.And(formulas) if len(formulas) > 1 else formulas[0] if formulas else TRUE.expr


def conjunction(terms: Iterable[Term]) -> z3.BoolRef:
    return all_of([term.expr for term in terms])


def relevant_premises(term: Term, premises: list[Term]) -> tuple[Term, ...]:
    """The cone of influence: the premises that shared variables link to `term`. Omitting others is sound."""
    variables, count = term.variables, 0
    while True:
        linked = [premise for premise in premises if not variables.isdisjoint(premise.variables)]
        if len(linked) == count:
            return tuple(linked)
        count, known = len(linked), len(variables)
        variables = variables.union(*[premise.variables for premise in linked])
        if len(variables) == known:
            return tuple(linked)
