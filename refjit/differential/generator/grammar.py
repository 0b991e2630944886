"""A weighted grammar whose rules are functions, from an environment to Ruby text."""

from collections.abc import Callable
from typing import Generic, TypeVar

from attrs import Factory, define, field, frozen

from refjit.differential.generator.choices import Choices
from refjit.differential.generator.features import Feature
from refjit.differential.generator.options import DEFAULTS, Options

Env = TypeVar("Env")


@frozen
class Rule(Generic[Env]):
    build: Callable[[Env], str]
    feature: Feature | None  # that must be on
    weight: int
    applies: Callable[[Env], object] | None  # a further precondition

    @property
    def name(self) -> str:
        return self.build.__name__


@define
class Nonterminal(Generic[Env]):
    rules: list[Rule[Env]] = Factory(list)

    def rule(
        self, feature: Feature | None = None, weight: int = 2, when: Callable[[Env], object] | None = None
    ) -> Callable[[Callable[[Env], str]], Callable[[Env], str]]:
        def register(build: Callable[[Env], str]) -> Callable[[Env], str]:
            self.rules.append(Rule(build, feature, weight, when))
            return build

        return register


@define
class Grammar:
    """Draws the rules of one program, and records them."""

    choose: Choices
    features: frozenset[Feature]
    options: Options = field(default=DEFAULTS, kw_only=True)
    rules_used: set[str] = field(factory=set, kw_only=True)

    def allows(self, feature: Feature) -> bool:
        """For a detail that any program may have, unless the caller has switched the feature off."""
        return feature not in self.options.without

    def applicable(self, nonterminal: Nonterminal[Env], env: Env) -> list[Rule[Env]]:
        enabled = (rule for rule in nonterminal.rules if rule.feature is None or rule.feature in self.features)
        return [rule for rule in enabled if rule.applies is None or rule.applies(env)]

    def expand(self, nonterminal: Nonterminal[Env], env: Env) -> str:
        rules = self.applicable(nonterminal, env)
        rule = self.choose.weighted(rules, [rule.weight for rule in rules])
        self.rules_used.add(rule.name)
        return rule.build(env)
