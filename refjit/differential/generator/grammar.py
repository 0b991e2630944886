"""The grammar's nonterminals. The other modules of this package add the rules."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING

from attrs import Factory, define, frozen

if TYPE_CHECKING:
    from refjit.differential.generator.scope import Scope


class Feature(Enum):
    """Each program switches most of these off, so that the rest are dense enough to meet one another."""

    BLOCKS = auto()
    YIELD = auto()
    LIBRARY = auto()
    WHILE = auto()
    JUMPS = auto()
    EXCEPTIONS = auto()
    THROW = auto()
    PATTERNS = auto()
    MANY_FLOATS = auto()
    SHUFFLES = auto()
    MERGES = auto()
    EDGES = auto()
    TYPE_CHANGES = auto()
    PARAMETERS = auto()
    INDIRECT_CALLS = auto()
    RECURSION = auto()
    CLASSES = auto()
    OPERATORS = auto()
    POLYMORPHISM = auto()
    IVARS = auto()
    OBJECTS = auto()
    FREEZING = auto()
    GLOBALS = auto()
    CONSTANTS = auto()
    PROCS = auto()
    BINDINGS = auto()
    REDEFINITION = auto()
    OPERATOR_REDEFINITION = auto()
    MIXINS = auto()
    VISIBILITY = auto()
    REFINEMENTS = auto()
    TRACING = auto()
    GC = auto()


Build = Callable[["Scope"], str]
Applies = Callable[["Scope"], object]


@frozen
class Rule:
    build: Build
    feature: Feature | None
    weight: int
    applies: Applies | None

    @property
    def name(self) -> str:
        return self.build.__name__


@define
class Nonterminal:
    rules: list[Rule] = Factory(list)

    def rule(
        self, feature: Feature | None = None, weight: int = 2, when: Applies | None = None
    ) -> Callable[[Build], Build]:
        def register(build: Build) -> Build:
            self.rules.append(Rule(build, feature, weight, when))
            return build

        return register

    def choices(self, scope: Scope) -> list[Rule]:
        features = scope.program.features
        enabled = (rule for rule in self.rules if rule.feature is None or rule.feature in features)
        return [rule for rule in enabled if rule.applies is None or rule.applies(scope)]

    def expand(self, scope: Scope) -> str:
        rules = self.choices(scope)
        rule = scope.choose.weighted(rules, [rule.weight for rule in rules])
        scope.program.rules_used.add(rule.name)
        text = rule.build(scope)
        scope.program.work += scope.repeats
        return text


ATOM = Nonterminal()  # a number of the kind `scope.wanted`, with no subexpression
NUMBER = Nonterminal()  # any number of that kind
CONDITION = Nonterminal()  # goes either way from the first rounds on
SURPRISE = Nonterminal()  # a value that a place of the kind `scope.wanted` has not held before
SIMPLE = Nonterminal()  # a statement with no body
COMPOUND = Nonterminal()  # a statement with `scope.size` more inside it, or inside the methods that it calls
EVENT = Nonterminal()  # something that breaks what compiled code assumes; it may run many times in its one round


def rule_names() -> set[str]:
    nonterminals = ATOM, NUMBER, CONDITION, SURPRISE, SIMPLE, COMPOUND, EVENT
    return {rule.name for nonterminal in nonterminals for rule in nonterminal.rules}
