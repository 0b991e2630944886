"""Telling which failures show the same fault.

Nothing outside an engine can know that. The guess is that a minimal program keeps just the constructs that its fault
needs, and that one fault is cured by the same options wherever it shows.
"""

import re

from attrs import frozen

from refjit.oracle.diff.constructs import Constructs, constructs
from refjit.oracle.diff.output import FLAKY

_CRASH_SITE = re.compile(r"crash \(.*\.\w+:\d+")


@frozen
class Signature:
    kind: str
    constructs: Constructs
    cures: tuple[str, ...] | None  # None if they are not known

    @classmethod
    def of(cls, kind: str, program: str, cures: tuple[str, ...] | None = None) -> "Signature":
        return cls(kind.removeprefix(FLAKY), constructs(program), cures)

    def has_site_of(self, other: "Signature") -> bool:
        """Crashes at one place in the engine's source need no reduction to be recognized."""
        return self.kind == other.kind and _CRASH_SITE.match(self.kind) is not None

    def repeats(self, other: "Signature") -> bool:
        """Holds of a program that is only partly reduced, too."""
        same_cures = None in (self.cures, other.cures) or self.cures == other.cures
        return self.kind == other.kind and same_cures and self.constructs == other.constructs

    def matches(self, other: "Signature") -> bool:
        """Of two minimal programs, one may still need more in order to reach the fault, such as a guard that fails.

        Then more options cure it, too.
        """
        ours, theirs = self.constructs, other.constructs
        if self.has_site_of(other):
            return True
        fails_alike = self.kind == other.kind and self._is_cured_like(other)
        if not (fails_alike and _nested(ours.telling_names, theirs.telling_names)):
            return False
        if ours.names:
            return ours.call_shapes <= theirs.call_shapes or theirs.call_shapes <= ours.call_shapes
        return _nested(ours.call_shapes, theirs.call_shapes) and _nested(ours.telling_syntax, theirs.telling_syntax)

    def may_explain(self, other: "Signature") -> bool:
        """Whether the other program, which is not reduced, has the methods and calls that this fault needs."""
        ours, theirs = self.constructs, other.constructs
        has_all = ours.names <= theirs.names and ours.call_shapes <= theirs.call_shapes
        return self.kind == other.kind and bool(ours.names) and has_all

    def _is_cured_like(self, other: "Signature") -> bool:
        return self.cures is None or other.cures is None or _nested(frozenset(self.cures), frozenset(other.cures))


def _nested(one: frozenset[str], other: frozenset[str]) -> bool:
    """One has all of the other. Having all of nothing says nothing."""
    return bool(one) == bool(other) and (one <= other or other <= one)
