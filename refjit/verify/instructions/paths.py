"""Path conditions, and the questions that both sides of a proof put to z3 about them.

A question carries only the conditions that share variables with it, and its answer is cached by shape. It is first
asked with every `Opaque` operation uninterpreted. That can lose a proof but not make a false one, so only a failure is
asked again exactly.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple, TypeVar

import z3

from refjit.verify.instructions.solving import check, formulas_of, solve_exactly
from refjit.verify.instructions.terms import FALSE, TRUE, Parameter, Term, apply, equal, literal, negation
from refjit.verify.instructions.words import kinds

_MAX_ANSWERS = 200_000

T = TypeVar("T")


class Failure(Exception):
    """The theorem fails on this path, if it is feasible. `values` fill the braces of the message."""

    def __init__(self, message: str, *values: Term) -> None:
        super().__init__(message)
        self.message = message
        self.values = values


class Violation(Failure):
    """The code is wrong."""


class Unstated(Failure):
    """The code may be right, but does something for which no meaning is stated here."""


class Infeasible(Exception):
    """No input takes the path."""


class Answer(NamedTuple):
    result: z3.CheckSatResult
    formulas: list[z3.BoolRef]
    example: int | None = None

    @property
    def is_unsatisfiable(self) -> bool:
        return bool(self.result == z3.unsat)


_answers: dict[object, Answer] = {}


class Premises:
    """What holds on every path from one cut point, by the variables that it mentions."""

    def __init__(self, lemmas: dict[object, Answer]) -> None:
        self.about: dict[Term, list[Term]] = {}
        self.lemmas = lemmas  # gains each query on whose being unsatisfiable the proof rests

    def add(self, premise: Term) -> None:
        for each in premise.variables:
            if premise not in self.about.setdefault(each, []):
                self.about[each].append(premise)

    def all(self) -> list[Term]:
        return list(dict.fromkeys(premise for premises in self.about.values() for premise in premises))


class Path:
    def __init__(self, premises: Premises, conditions: Iterable[Term] = ()) -> None:
        self.premises = premises
        self.conditions = list(conditions)
        self.untaken: list[Path] = []  # the other side of each fork that `decide` has made

    def given(self, condition: Term) -> Path:
        return Path(self.premises, [*self.conditions, condition])

    def allows(self, condition: Term, exact: bool = False) -> bool:
        """False only if it is proved that the condition cannot hold."""
        if condition.value is not None:
            return condition is TRUE
        if negation(condition) in self.conditions:
            return False
        return condition in self.conditions or not self._ask(self._relevant(condition), exact).is_unsatisfiable

    def has_example(self, condition: Term) -> bool:
        """True only if the solver has found values for which it holds."""
        return bool(self._ask(self._relevant(condition), False).result == z3.sat)

    def entails(self, condition: Term) -> bool:
        return not self.allows(negation(condition))

    def is_evident(self, condition: Term) -> bool:
        """Whether it follows from what is known of its own variables alone. Such a question has few shapes."""
        if condition.value is not None or condition in self.conditions or negation(condition) in self.conditions:
            return self.entails(condition)
        own = set(condition.variables)
        known = [
            term
            for term in self._relevant(negation(condition))
            if all(each in own or isinstance(each, Parameter) for each in term.variables)
        ]
        return self._ask(known, False).is_unsatisfiable

    def decide(self, condition: Term) -> bool:
        """If it could go either way, this path takes one and `explore` comes back for the other."""
        if self.is_evident(condition):
            return True
        if self.is_evident(negation(condition)):
            return False
        if self.entails(condition):
            return True
        if not self.allows(condition):
            return False
        self.untaken.append(self.given(negation(condition)))
        self.conditions.append(condition)
        return True

    def choose(self, term: Term, likely: Iterable[int] = ()) -> int:
        """Forks on each value that the term can have."""
        if term.value is not None:
            return term.value
        context = self._relevant(term)[1:]
        named = dict.fromkeys(each for condition in context[::-1] for each in condition.variables)
        guesses: list[tuple[Term, int]] = [(each, each.number) for each in named if isinstance(each, Parameter)]
        guesses += [(literal(number), number) for number in likely]
        for follows, (guess, number) in product((self.is_evident, self.entails), guesses):
            if follows(equal(term, guess)):
                return number
        answer = self._ask(context, True, term)
        if answer.is_unsatisfiable:
            raise Infeasible
        if answer.example is None:
            raise Unstated("the solver gave up")
        is_example = apply(operator.eq, term, literal(answer.example))
        if self.allows(negation(is_example)) and self.allows(negation(is_example), exact=True):
            self.untaken.append(self.given(negation(is_example)))
            self.conditions.append(is_example)
        return answer.example

    def assume(self, fact: Term) -> None:
        if not self.allows(fact):
            raise Infeasible
        if fact is not TRUE:
            self.conditions.append(fact)

    def demand(self, holds: Term, message: str, *values: Term) -> None:
        if holds is not TRUE and not self.entails(holds) and self.allows(negation(holds), exact=True):
            if holds is not FALSE:
                self.conditions.append(negation(holds))
            raise Violation(message, *values)

    def is_infeasible(self) -> bool:
        """Exactly. A fork may have been taken on the strength of an uninterpreted operation."""
        return any(self._ask(self._relevant(each), True).is_unsatisfiable for each in reversed(self.conditions))

    def _relevant(self, term: Term) -> list[Term]:
        """The term, and its cone of influence. To leave the other conditions out is sound."""
        found, variables, about = [term], list(term.variables), self.premises.about
        for each in variables:
            for linked in (*about.get(each, ()), *[known for known in self.conditions if each in known.variables]):
                if linked not in found:
                    found.append(linked)
                    variables += [other for other in linked.variables if other not in variables]
        return found

    def _by_kind(self, facts: list[Term]) -> list[Term]:
        """Equivalent facts. A word's claim and its guards give way to its kind, so that all routes there look alike."""
        own: dict[Term, list[Term]] = {}
        others: list[Term] = []
        for fact in facts:
            named = [each for each in fact.variables if not isinstance(each, Parameter)]
            (own.setdefault(named[0], []) if len(named) == 1 else others).append(fact)
        for word, known in own.items():
            kind = next((kind for kind in kinds(word, known) if self._implies(known, kind)), None)
            others += [kind, *[fact for fact in known if not self._implies([kind], fact)]] if kind else known
        return others

    def _implies(self, facts: list[Term], conclusion: Term) -> bool:
        return conclusion in facts or self._ask([negation(conclusion), *facts], False, as_given=True).is_unsatisfiable

    def _ask(self, terms: list[Term], exact: bool, wanted: Term | None = None, as_given: bool = False) -> Answer:
        """Whether the terms can hold together, and if so with what value of `wanted`."""
        numbers: dict[Term, int] = {}
        parts: list[object] = [exact, wanted is None]
        for term in terms if wanted is None else (*terms, wanted):
            parts += term.shape, *[numbers.setdefault(each, len(numbers)) for each in term.variables]
        key = (*parts, *[each.number for each in numbers if isinstance(each, Parameter)]) if exact else tuple(parts)
        if (answer := _answers.get(key)) is None:
            if len(_answers) >= _MAX_ANSWERS:
                _answers.clear()
            if exact:
                answer = _solve(terms, True, wanted)
            elif as_given:  # renamed terms have often been given to z3 before
                answer = _solve([term.renamed(numbers) for term in terms], False, None)
            else:
                answer = self._ask([terms[0], *self._by_kind(terms[1:])], False, as_given=True)
            _answers[key] = answer
        if answer.formulas:
            self.premises.lemmas[id(answer)] = answer
        return answer


def _solve(terms: list[Term], exact: bool, wanted: Term | None) -> Answer:
    mentioned = [wanted] if wanted else []
    formulas = formulas_of(terms, exact, mentioned)
    if exact:
        result, solver = solve_exactly(terms, mentioned)
        if result == z3.sat and wanted:
            return Answer(result, [], solver.model().eval(wanted.exact, model_completion=True).as_long())
    else:
        result = check(formulas)
    return Answer(result, formulas if result == z3.unsat else [])


def explore(start: Path, run: Callable[[Path], T]) -> Iterator[tuple[Path, T | Failure]]:
    """Runs the function along each feasible path. It starts again for each, with that path's forks already decided."""
    pending = [Path(start.premises, start.conditions)]
    while pending:
        path = pending.pop()
        try:
            yield path, run(path)
        except Failure as failure:
            if not path.is_infeasible():
                yield path, failure
        except Infeasible:
            pass
        pending += path.untaken
