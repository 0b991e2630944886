"""What the caller asks of a generated program."""

from attrs import frozen

from refjit.differential.generator.features import Feature


@frozen
class Options:
    without: frozenset[Feature] = frozenset()
    # Core methods that are never drawn from the tables, by label, such as `Array#sum` or `Math.sqrt`.
    lacking: frozenset[str] = frozenset()
    # Sites keep their answers in an Array and do not print them. `check` compares the heap, and would otherwise spend
    # most of its time compiling `inspect`.
    silent: bool = False


DEFAULTS = Options()
