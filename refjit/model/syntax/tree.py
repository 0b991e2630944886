"""The syntax tree. Kinds and field names are those of tree-sitter-ruby, in mutable nodes of our own."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache

import tree_sitter
import tree_sitter_ruby

from refjit.model.errors import BadInput, Position, RefjitError, Unsupported
from refjit.model.objects.encodings import BINARY
from refjit.model.syntax.failures import failure
from refjit.model.syntax.scopes import LocalTable, Variable
from refjit.model.syntax.source import Source

_DATA_SECTION = re.compile(rb"^__END__$", re.MULTILINE)


class Effect:
    """Bits of `Node.effects`."""

    CALLS = 1  # may run other code
    WRITES = 2  # assigns a local
    REDOES = 4
    RETRIES = 8
    ENSURES = 16


class Node:
    __slots__ = ("children", "effects", "end", "kind", "operator", "role", "scope", "source", "start", "variable")

    scope: LocalTable  # of a method, a block or a body

    def __init__(self, kind: str, source: Source, start: int, end: int, role: str | None = None) -> None:
        self.kind = kind
        self.source = source
        self.start = start
        self.end = end
        self.role = role  # the field of its parent that it fills
        self.children: list[Node] = []  # in source order
        self.operator = ""
        self.variable: Variable | None = None  # the local that an identifier names
        self.effects = 0  # what running it may do, in the bits of `Effect`

    def get(self, role: str) -> Node | None:
        for child in self.children:
            if child.role == role:
                return child
        return None

    def __getitem__(self, role: str) -> Node:
        child = self.get(role)
        if child is None:
            raise self.error("incomplete expression")
        return child

    def items(self, role: str) -> list[Node]:
        """The children of an optional field, such as the arguments of a call."""
        child = self.get(role)
        return child.children if child else []

    @property
    def text(self) -> str:
        """A rewrite can end a node within a character: in a string, or in a parse that will be done again."""
        return self.source.data[self.start : self.end].decode(errors="replace")

    @property
    def position(self) -> Position:
        return self.source.position(self.start)

    def derive(self, kind: str, children: Iterable[Node] = (), role: str | None = None, **fields: Node) -> Node:
        """A new node in the same place."""
        node = Node(kind, self.source, self.start, self.end, role)
        for field, child in fields.items():
            child.role = field
        node.children = [*children, *fields.values()]
        for child in node.children:
            node.effects |= child.effects
        return node

    def at(self, offset: int) -> Node:
        """An empty node, to stand for a place within this one."""
        return Node(self.kind, self.source, offset, offset)

    def error(self, message: str) -> BadInput:
        return self.source.error(self.start, f"syntax error: {message}")

    def unsupported(self, construct: str) -> Unsupported:
        return Unsupported(construct, self.position)


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_ruby.language()))


def _check_stray_bytes(source: Source, root: tree_sitter.Node, base: int, end: int) -> None:
    """Any byte may be in a comment or after `__END__`. A binary source may have high bytes in its literals too."""
    offset = source.stray_byte(base)
    while offset is not None and offset < end:
        holder = root.named_descendant_for_byte_range(offset - base, offset - base + 1) or root
        if holder.type in ("comment", "uninterpreted"):
            offset = base + holder.end_byte - 1
        elif source.raw[offset] == 0:
            raise Unsupported("a NUL character", source.position(offset))
        elif source.encoding is not BINARY:
            raise source.error(offset, f"invalid {source.encoding}")
        elif holder.type not in ("string_content", "heredoc_content"):
            raise Unsupported("a name or an escape outside ASCII in a binary source", source.position(offset))
        offset = source.stray_byte(offset + 1)


def read_tree(
    source: Source, data: bytes, base: int, finish: Callable[[Node], Node]
) -> tuple[Node, RefjitError | None]:
    """Parses `data`, which stands for the source from offset `base` on. Returns the tree and its first error.

    `finish` sees each node after its children, and gives the node to keep.
    """
    root = _parser().parse(data).root_node
    _check_stray_bytes(source, root, base, base + len(data))
    cursor = root.walk()
    parents = [Node("program", source, base, base + len(data))]
    more = cursor.goto_first_child()
    while more:
        raw = cursor.node
        assert raw is not None
        if not raw.is_named:
            if cursor.field_name == "operator":
                parents[-1].operator = source.data[base + raw.start_byte : base + raw.end_byte].decode()
        elif raw.type == "uninterpreted":
            if not _DATA_SECTION.search(data[max(0, raw.start_byte - 10) : raw.start_byte + 1]):
                raise Unsupported("__END__ with more on its line", source.position(base + raw.start_byte))
        elif raw.type != "empty_statement":
            node = Node(raw.type, source, base + raw.start_byte, base + raw.end_byte, cursor.field_name)
            if cursor.goto_first_child():
                parents.append(node)
                continue
            parents[-1].children.append(finish(node))
        while more and not cursor.goto_next_sibling():
            if more := cursor.goto_parent() and len(parents) > 1:
                node = parents.pop()
                parents[-1].children.append(finish(node))
    return finish(parents[0]), failure(source, root, base) if root.has_error else None
