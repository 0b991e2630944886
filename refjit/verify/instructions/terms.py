"""Terms over 64-bit words, which become z3 expressions only when a solver is asked.

A unit has thousands of instructions but few shapes, and building a z3 expression costs more than proving a cached one.
So terms are interned, constants are folded, and each term knows its *shape*: itself, up to renaming of variables.

Invariant: two terms that are one object are equal. Nothing is concluded from their being two.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, lru_cache, reduce
from typing import Any

import z3
from attrs import frozen

from refjit.abi.words import MASK
from refjit.codegen.bits import signed
from refjit.verify.lir.semantics import WORD

_INTERNED = 1 << 17

Builder = Callable[..., z3.ExprRef]


@frozen(eq=False)
class Opaque:
    """A function of which the solver is told only a `law`, about its result and arguments.

    It is either the content of memory, or an operation that is too dear to bit-blast. The `exact` meaning of an
    operation is used to fold constants and to find counterexamples, and the `compiler` family proves its law.
    """

    name: str
    law: Builder | None = None
    exact: Builder | None = None
    sort: z3.SortRef = WORD
    is_identifier: bool = False  # such as a class id, which is only ever compared for equality

    def __call__(self, *arguments: z3.ExprRef) -> z3.ExprRef:
        return z3.Function(self.name, *[WORD] * len(arguments), self.sort)(*arguments)


class Term:
    """`function` of `arguments`. A literal has only a `value`, and a variable only a `name`."""

    def __init__(
        self,
        function: Builder | None,
        arguments: tuple[Term, ...] = (),
        value: int | None = None,
        name: Hashable = None,
    ) -> None:
        self.function = function
        self.arguments = arguments
        self.value = value
        self.name = name
        self.variables: tuple[Term, ...] = (self,) if name is not None else ()  # in order of first use
        for argument in arguments:
            self.variables += tuple([each for each in argument.variables if each not in self.variables])

    @cached_property
    def shape(self) -> Term:
        return self.renamed({each: number for number, each in enumerate(self.variables)})

    def renamed(self, numbers: Mapping[Term, int]) -> Term:
        new = {each: each.numbered(numbers[each]) for each in self.variables}

        def rename(term: Term) -> Term:
            if term.variables and term not in new:
                new[term] = _interned(term.function, *map(rename, term.arguments))
            return new.get(term, term)

        return rename(self)

    def numbered(self, number: int) -> Term:
        return variable(number)

    @cached_property
    def abstract(self) -> z3.ExprRef:
        if self.function:
            return self.function(*[argument.abstract for argument in self.arguments])
        if self.value is None:
            return z3.BitVec(str(self.name), WORD)
        return z3.BoolVal(self.value) if isinstance(self.value, bool) else z3.BitVecVal(self.value, WORD)

    @cached_property
    def exact(self) -> z3.ExprRef:
        function = (isinstance(self.function, Opaque) and self.function.exact) or self.function
        return function(*[argument.exact for argument in self.arguments]) if function else self.abstract

    @cached_property
    def abstract_law(self) -> z3.BoolRef | None:
        law = isinstance(self.function, Opaque) and self.function.law
        return law(self.abstract, *[argument.abstract for argument in self.arguments]) if law else None

    @cached_property
    def exact_law(self) -> z3.BoolRef | None:
        law = isinstance(self.function, Opaque) and not self.function.exact and self.function.law
        return law(self.exact, *[argument.exact for argument in self.arguments]) if law else None

    @cached_property
    def opaque_parts(self) -> tuple[Term, ...]:
        inner = dict.fromkeys(part for argument in self.arguments for part in argument.opaque_parts)
        return (*inner, self) if isinstance(self.function, Opaque) else (*inner,)

    def __repr__(self) -> str:
        if self.function is None:
            return str(self.name if self.value is None else self.value)
        return f"{getattr(self.function, 'name', None) or getattr(self.function, '__name__', 'f')}{self.arguments}"


class Parameter(Term):
    """A known number, of which the solver is told only that it is not small. So one query serves every class id."""

    SMALLEST = 10

    def __init__(self, name: Hashable, number: int) -> None:
        super().__init__(None, name=name)
        self.number = number
        self.exact, self.opaque_parts = z3.BitVecVal(number, WORD), (self,)
        self.abstract_law, self.exact_law = z3.UGE(self.abstract, self.SMALLEST), None

    def numbered(self, number: int) -> Term:
        return _parameter(("parameter", number), self.SMALLEST)


TRUE, FALSE = Term(None, value=True), Term(None, value=False)


@lru_cache(_INTERNED)
def variable(name: Hashable) -> Term:
    return Term(None, name=name)


_parameter = lru_cache(_INTERNED)(Parameter)


def parameter(number: int) -> Term:
    return literal(number) if number < Parameter.SMALLEST else _parameter(("number", number), number)


def literal(value: int) -> Term:
    return _literal(value & MASK)


@lru_cache(_INTERNED)
def _literal(value: int) -> Term:
    return Term(None, value=value)


@lru_cache(_INTERNED)
def _interned(function: Builder, *arguments: Term) -> Term:
    return Term(function, arguments)


@lru_cache(_INTERNED)
def apply(function: Builder, *arguments: Term) -> Term:
    term = _interned(function, *arguments)
    if all(argument.value is not None for argument in arguments):
        folded = z3.simplify(term.exact)
        if z3.is_bv_value(folded):
            return literal(folded.as_long())
        if z3.is_true(folded) or z3.is_false(folded):
            return TRUE if z3.is_true(folded) else FALSE
    return term


def lifted(function: Builder) -> Callable[..., Term]:
    """A function of z3 expressions, as one of terms."""
    return lambda *arguments: apply(function, *arguments)


def split(address: Term) -> tuple[Term, int]:
    """As a base and a constant offset."""
    if address.function is operator.add and (offset := address.arguments[1].value) is not None:
        return address.arguments[0], signed(offset)
    return address, 0


@lru_cache(_INTERNED)
def plus(term: Term, amount: int) -> Term:
    if term.value is not None:
        return literal(term.value + amount)
    base, offset = split(term)
    return _interned(operator.add, base, literal(offset + amount)) if (offset + amount) & MASK else base


def add(left: Term, right: Term) -> Term:
    if right.value is not None:
        return plus(left, right.value)
    return apply(operator.add, left, right) if left.value is None else plus(right, left.value)


def equal(left: Term, right: Term | int) -> Term:
    right = right if isinstance(right, Term) else literal(right)
    if left.value is not None and right.value is not None:
        return TRUE if left.value == right.value else FALSE
    if right.value is not None and getattr(left.function, "is_identifier", False):
        right = parameter(right.value)
    return TRUE if left is right else apply(operator.eq, left, right)


def negation(term: Term) -> Term:
    if term.value is not None:
        return FALSE if term.value else TRUE
    return term.arguments[0] if term.function is z3.Not else apply(z3.Not, term)


def _connective(function: Builder, neutral: Term, terms: Any) -> Term:
    kept = [term for term in terms if term is not neutral]
    if negation(neutral) in kept:
        return negation(neutral)
    return reduce(lifted(function), kept) if kept else neutral


def both(*terms: Term) -> Term:
    return _connective(z3.And, TRUE, terms)


def either(*terms: Term) -> Term:
    return _connective(z3.Or, FALSE, terms)


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if then is otherwise or condition.value is not None:
        return then if condition is TRUE else otherwise
    return apply(z3.If, condition, then, otherwise)
