"""The places in a Ruby program at which it can be changed."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from refjit.differential.reducer.tree import BODIES, ancestors, field, is_definition, parse, parts, text, walk
from refjit.model.objects.encodings import to_bytes, to_text

COUNTER = "$__count"  # begins the name of each global that a change counts in
HANDLER = "rescue\np $!.class"
METHODS = frozenset({"method", "singleton_method"})
MODULES = frozenset({"class", "module", "singleton_class"})
_BLOCKS = frozenset({"block", "do_block", "lambda"})
_REPEATED = METHODS | _BLOCKS | {"while", "until", "for"}
_CLAUSES = frozenset({"rescue", "else", "ensure", "heredoc_body", "uninterpreted", "empty_statement"})
_VALUES = frozenset(
    {"integer", "float", "string", "simple_symbol", "nil", "true", "false", "array", "hash", "range"}
    | {"identifier", "instance_variable", "call", "binary", "element_reference", "yield"}
)
_HOLDS_VALUES = frozenset({"argument_list", "array", "binary", "conditional", "element_reference", "splat_argument"})
_VALUE_FIELDS = "right", "receiver", "condition", "value"


class Change(NamedTuple):
    """Replaces these bytes of the source."""

    start: int
    end: int
    new: str


def replacing(node: Node, new: str) -> Change:
    return Change(node.start_byte, node.end_byte, new)


def before(statement: Node, new: str) -> Change:
    return Change(statement.start_byte, statement.start_byte, f"{new}\n")


def code(node: Node) -> str:
    return to_text(text(node))


def statements_of(body: Node) -> list[Node]:
    return [part for part in parts(body) if part.type not in _CLAUSES]


class Sites:
    """Only code in a method, a block or a loop is offered, since no other gets hot."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.root = parse(to_bytes(source))

    def changed(self, changes: Iterable[Change]) -> str:
        data = to_bytes(self.source)
        for start, end, new in sorted(changes, key=lambda change: change.start, reverse=True):
            data = data[:start] + to_bytes(new) + data[end:]
        return to_text(data)

    @cached_property
    def nodes(self) -> list[Node]:
        return walk(self.root)

    @cached_property
    def _repeated(self) -> list[Node]:
        nodes, pending = [], [(self.root, False)]
        while pending:
            node, is_repeated = pending.pop()
            if is_repeated:
                nodes.append(node)
            is_repeated |= node.type in _REPEATED
            pending += [(part, is_repeated) for part in node.named_children if not _is_bookkeeping(part)]
        return nodes

    def of_type(self, *types: str) -> list[Node]:
        return [node for node in self._repeated if node.type in types]

    @cached_property
    def statements(self) -> list[Node]:
        return [statement for body in self.of_type(*BODIES) for statement in statements_of(body)]

    @cached_property
    def values(self) -> list[Node]:
        """Expressions whose result is used."""
        used = [part for node in self.of_type(*_HOLDS_VALUES) for part in parts(node)]
        used += [part for node in self._repeated for name in _VALUE_FIELDS if (part := field(node, name))]
        return [node for node in dict.fromkeys(used) if node.type in _VALUES and not _is_bookkeeping(node)]

    def locals_at(self, node: Node) -> list[str]:
        scopes = _scopes_around(node)
        names = [name for name in walk(scopes[-1]) if name.type == "identifier" and name.end_byte <= node.start_byte]
        return sorted({code(name) for name in names if _defines_local(name) and _scopes_around(name)[0] in scopes})


def _is_bookkeeping(node: Node) -> bool:
    """Whether an earlier change added it, to count or to report. Another change there would be wasted."""
    is_counting = node.type in ("binary", "call") and code(node).lstrip("(").startswith(COUNTER)
    return is_counting or (node.type == "rescue" and code(node).strip() == HANDLER)


def _defines_local(name: Node) -> bool:
    return is_definition(name) and name.parent is not None and name.parent.type not in METHODS | {"setter", "alias"}


def _scopes_around(node: Node) -> list[Node]:
    """Those whose locals it sees, innermost first."""
    scopes = []
    for outer in ancestors(node):
        if outer.type in _BLOCKS:
            scopes.append(outer)
        elif outer.type in METHODS | MODULES or outer.parent is None:
            return [*scopes, outer]
    return [node]
