"""What the caller asks of a generated program."""

from attrs import frozen

from refjit.differential.generator.features import CALLEES, Feature


@frozen
class Options:
    without: frozenset[Feature] = frozenset()
    # Core methods that are never the callee of a site, by label, such as `Array#sum` or `Math.sqrt`.
    lacking: frozenset[str] = frozenset()
    # Sites keep their answers in an Array and do not print them. `check` compares the heap, and would otherwise spend
    # most of its time compiling `inspect`.
    silent: bool = False
    # Without this, a case may be refused, endless or unspecified, but is made thirty times as fast.
    rehearsed: bool = True

    @property
    def has_callees(self) -> bool:
        """A batch needs some."""
        return not self.without >= CALLEES


DEFAULTS = Options()
