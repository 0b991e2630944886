"""Edits to a program's text, and what the passes build them from."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node


class Splice(NamedTuple):
    start: int
    end: int
    new: bytes = b""


Edit = list[Splice]
Pass = Callable[[Node], Iterator[Edit]]


def apply(source: bytes, edit: Edit) -> bytes:
    """A splice inside an earlier one is dropped."""
    pieces, position = [], 0
    for start, end, new in sorted(edit, key=lambda splice: (splice.start, -splice.end)):
        if start >= position:
            pieces += [source[position:start], new]
            position = end
    return b"".join(pieces) + source[position:]


def replace(node: Node, new: bytes = b"") -> Splice:
    return Splice(node.start_byte, node.end_byte, new)


def runs(splices: Sequence[Splice]) -> Iterator[Edit]:
    """All of them, then halves, and so on down to each alone; from the end, since uses follow definitions."""
    length = len(splices)
    while length:
        for end in range(len(splices), 0, -length):
            yield list(splices[max(0, end - length) : end])
        length = (length + 1) // 2 if length > 4 else int(length > 1)


def with_heredocs(edit: Edit, heredocs: Sequence[tuple[Node, Node]]) -> Edit:
    """A heredoc's body lies outside its statement, and has to go when its opening does."""
    return edit + [
        replace(body)
        for opening, body in heredocs
        if any(start <= opening.start_byte < end and (opening.text or b"") not in new for start, end, new in edit)
    ]
