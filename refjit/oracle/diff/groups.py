"""Telling which failures show the same fault.

Nothing outside an engine can know that. The guess is that a minimal program keeps just the constructs that its fault
needs, and that one fault is cured by the same options wherever it shows.
"""

import re

from attrs import frozen

from refjit.oracle.diff.constructs import constructs
from refjit.oracle.diff.output import FLAKY

_CRASH_SITE = re.compile(r"crash \(.*\.\w+:\d+")


@frozen
class Signature:
    kind: str
    constructs: frozenset[str]
    cures: tuple[str, ...] | None  # None if they are not known

    @classmethod
    def of(cls, kind: str, program: str, cures: tuple[str, ...] | None = None) -> "Signature":
        return cls(kind.removeprefix(FLAKY), constructs(program), cures)

    def has_site_of(self, other: "Signature") -> bool:
        """Crashes at one place in the engine's source need no reduction to be recognized."""
        return self.kind == other.kind and _CRASH_SITE.match(self.kind) is not None

    def matches(self, other: "Signature") -> bool:
        same_cures = None in (self.cures, other.cures) or self.cures == other.cures
        return self.has_site_of(other) or (
            same_cures and (self.kind, self.constructs) == (other.kind, other.constructs)
        )
