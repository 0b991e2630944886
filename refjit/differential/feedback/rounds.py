"""Making a program that runs once get hot: what lies between its definitions is run round after round."""

from itertools import groupby

from tree_sitter import Node

from refjit.differential.feedback.sites import (
    COUNTER,
    METHODS,
    MODULES,
    Change,
    Sites,
    before,
    code,
    statements_of,
)
from refjit.differential.reducer.tree import field

_DECLARING = frozenset({"require", "require_relative", "load", "using", "include", "private", "public"})


def in_rounds(source: str, rounds: int) -> str:
    """The loops are `while`, so that locals stay in one scope, and count without operators, which tests redefine."""
    sites = Sites(source)
    opening = f"{COUNTER} = Array.new({rounds}, true)\nwhile {COUNTER}.pop\nbegin"
    closing = "\nrescue Exception\np $!.class\nend\nend\n"  # a test may end with `exit`, or fail an assertion
    changes, is_open = [], False
    for defining, statements in groupby(statements_of(sites.root), _is_definition):
        changes += [before(next(statements), closing if defining else opening)] * (is_open or not defining)
        is_open = not defining
    if is_open:
        last = [node for node in sites.root.named_children if node.type != "uninterpreted"][-1]
        changes.append(Change(last.end_byte, last.end_byte, closing))
    return sites.changed(changes)


def _is_definition(statement: Node) -> bool:
    """Repeating one would invalidate the compiled code in every round."""
    if target := field(statement, "left"):
        return statement.type == "assignment" and target.type in ("constant", "scope_resolution")
    if name := field(statement, "method"):
        return code(name) in _DECLARING
    return statement.type in METHODS | MODULES | {"alias", "undef", "begin_block", "end_block"}
