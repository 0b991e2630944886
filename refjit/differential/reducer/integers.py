"""Lowering integer literals, above all the counts of the loops that warm a JIT up."""

import math
from collections.abc import Callable, Iterator

from tree_sitter import Node

from refjit.differential.reducer.splices import Edit, replace
from refjit.differential.reducer.tree import of_type, text

_LARGEST_COUNT = 10**9  # a larger number is a value, and too costly to bisect


def counts(root: Node) -> list[tuple[Node, int]]:
    """The decimal literals that may be counts, with their values, in the order of the source."""
    literals = sorted(of_type(root, ["integer"]), key=lambda node: node.start_byte)
    digits = ((node, text(node).replace(b"_", b"")) for node in literals)
    decimals = ((node, int(each)) for node, each in digits if each.isdigit() and len(each) <= 10 and each[:1] != b"0")
    return [(node, value) for node, value in decimals if value <= _LARGEST_COUNT]


def round_counts(root: Node) -> Iterator[Edit]:
    """Early, so that later tests run faster, and roughly, so that the code that is left still gets hot."""
    for node, value in counts(root):
        for power in range(2, len(str(value)) - 1):
            yield [replace(node, b"%d" % 10**power)]


def lower(value: int, accepts: Callable[[int], bool]) -> None:
    """Bisects for the least positive number that is accepted. One that has to be exact costs two calls."""
    if value == 1 or accepts(1) or not accepts(value - 1):
        return
    refused, accepted = 1, value - 1
    while accepted - refused > 1:
        middle = math.isqrt(refused * accepted) if accepted > 4 * refused else (refused + accepted) // 2
        refused, accepted = (refused, middle) if accepts(middle) else (middle, accepted)
