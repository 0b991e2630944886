"""Where a program's decisions come from: a seeded `random.Random`, or Hypothesis."""

import random
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

from attrs import frozen

T = TypeVar("T")


@frozen
class Choices:
    """Every decision is one call of `below`. Zero is the plainest answer, which is what Hypothesis shrinks towards."""

    below: Callable[[int], int]

    @classmethod
    def seeded(cls, seed: int, index: int = 0) -> "Choices":
        """The choices of a campaign's `index`th program, which depend on no other program."""
        return cls(random.Random(f"{seed}/{index}").randrange)

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def weighted(self, options: Sequence[T], weights: Sequence[int]) -> T:
        bounds = list(accumulate(weights))
        return options[bisect_right(bounds, self.below(bounds[-1]))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        """At most `count` distinct options, in any order."""
        left = list(options)
        return [left.pop(self.below(len(left))) for _ in range(min(count, len(left)))]

    def split(self, total: int, parts: int) -> list[int]:
        """At most `parts` positive numbers that add up to `total`."""
        if total < 1:
            return []
        cuts = sorted(self.sample(range(1, total), parts - 1))
        return [end - start for start, end in zip([0, *cuts], [*cuts, total], strict=True)]
