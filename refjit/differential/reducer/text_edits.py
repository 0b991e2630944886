"""The passes for text that has no syntax tree: the inside of a literal, and a program that does not parse."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from refjit.differential.reducer.splices import Edit, Splice, runs
from refjit.differential.reducer.tree import of_type, text

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")


def _deletions(node: Node, piece: re.Pattern[bytes]) -> Iterator[Edit]:
    offset = node.start_byte
    return runs([Splice(offset + match.start(), offset + match.end()) for match in piece.finditer(text(node))])


def delete_lines(root: Node) -> Iterator[Edit]:
    """The parser may lag behind Ruby, and the failure may be a syntax error."""
    if root.has_error:
        yield from _deletions(root, _LINE)


def delete_tokens(root: Node) -> Iterator[Edit]:
    if root.has_error:
        yield from _deletions(root, _TOKEN)


def shorten_literals(root: Node) -> Iterator[Edit]:
    """By whole lines: a literal may be data, or code for `eval`."""
    for content in of_type(root, ["string_content", "heredoc_content", "uninterpreted"]):
        yield from _deletions(content, _LINE)
