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
    is_flaky: bool  # and so not reduced

    @classmethod
    def of(cls, kind: str, program: str, cures: tuple[str, ...] | None = None) -> "Signature":
        return cls(kind.removeprefix(FLAKY), constructs(program), cures, kind.startswith(FLAKY))

    def has_site_of(self, other: "Signature") -> bool:
        """Crashes at one place in the engine's source need no reduction to be recognized."""
        return self.kind == other.kind and _CRASH_SITE.match(self.kind) is not None

    def repeats(self, other: "Signature") -> bool:
        """Holds of a program that is only partly reduced, too."""
        return self._fails_like(other) and self.constructs == other.constructs

    def matches(self, other: "Signature") -> bool:
        """Whether this belongs in the other's group.

        Of two minimal programs, one may still need more in order to reach the fault, such as a guard that fails.
        """
        ours, theirs = self.constructs, other.constructs
        if self.has_site_of(other):
            return True
        return (
            self._fails_like(other)
            and other._admits(ours.telling_names, theirs.telling_names)
            and other._admits(ours.call_shapes, theirs.call_shapes)
            and (bool(ours.names) or other._admits_syntax(ours))
        )

    def may_explain(self, other: "Signature") -> bool:
        """Whether the other program, which is not reduced, has the methods and calls that this fault needs."""
        ours, theirs = self.constructs, other.constructs
        has_all = ours.names <= theirs.names and ours.call_shapes <= theirs.call_shapes
        return self.kind == other.kind and bool(ours.names) and has_all

    def _fails_like(self, other: "Signature") -> bool:
        return self.kind == other.kind and (None in (self.cures, other.cures) or self.cures == other.cures)

    def _admits(self, new: frozenset[str], own: frozenset[str]) -> bool:
        """The new program has all of this one's, all but one, or several and no other. All of nothing says nothing.

        A program that is not reduced has much that its fault does not need, and must not excuse a fault in any of that.
        """
        is_part = new < own and (len(own - new) == 1 or len(new) > 1) and not self.is_flaky
        return bool(new) == bool(own) and (own <= new or is_part)

    def _admits_syntax(self, new: Constructs) -> bool:
        own = self.constructs
        return new.has_loop == own.has_loop and self._admits(new.telling_syntax, own.telling_syntax)
