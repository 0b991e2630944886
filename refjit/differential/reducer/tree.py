"""What the reducer needs to know of a Ruby syntax tree, and how it lays one out."""

from collections.abc import Iterable, Iterator
from functools import cache

import tree_sitter_ruby
from tree_sitter import Language, Node, Parser

# Nodes whose children are statements.
BODIES = frozenset({"program", "body_statement", "block_body", "then", "else", "ensure", "do", "begin"})
PARAMETER_LISTS = frozenset({"method_parameters", "block_parameters", "lambda_parameters"})

_INDENTING = frozenset(
    {"method", "singleton_method", "class", "singleton_class", "module", "do_block", "block", "begin", "case"}
    | {"case_match", "if", "unless", "while", "until", "for", "array", "hash", "argument_list"}
    | {"parenthesized_statements"}
)
_OUTDENTED = frozenset({"end", "}", "]", ")", "else", "elsif", "when", "in", "rescue", "ensure"})
_VERBATIM = frozenset({"string", "heredoc_body", "string_array", "symbol_array", "uninterpreted", "comment"})
_EXTRAS = frozenset({"comment", "heredoc_body"})  # may stand between any two tokens
_DEFINING_LISTS = PARAMETER_LISTS | {"left_assignment_list", "destructured_parameter", "exception_variable"}


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_ruby.language()))


def parse(source: bytes) -> Node:
    return _parser().parse(source).root_node


def walk(root: Node) -> list[Node]:
    """The named nodes, outermost first."""
    nodes = [root]
    for node in nodes:
        nodes.extend(node.named_children)
    return nodes


def of_type(root: Node, types: Iterable[str]) -> list[Node]:
    wanted = frozenset(types)
    return [node for node in walk(root) if node.type in wanted]


def heredocs(root: Node) -> list[tuple[Node, Node]]:
    """Each opening, with its body."""
    nodes = sorted(of_type(root, ["heredoc_beginning", "heredoc_body"]), key=lambda node: node.start_byte)
    openings = [node for node in nodes if node.type == "heredoc_beginning"]
    return list(zip(openings, (node for node in nodes if node.type == "heredoc_body"), strict=False))


def text(node: Node) -> bytes:
    return node.text or b""


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in _EXTRAS] if node else []


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def is_name(node: Node) -> bool:
    return node.type in ("identifier", "constant")


def is_definition(name: Node) -> bool:
    parent = name.parent
    assert parent
    if parent.type in ("assignment", "operator_assignment"):
        return field(parent, "left") == name
    return parent.type in _DEFINING_LISTS or (parent.type != "scope_resolution" and field(parent, "name") == name)


def is_message(name: Node) -> bool:
    """Whether it names the method of a call with a receiver, which the core library may answer."""
    call = name.parent
    return call is not None and field(call, "receiver") is not None and field(call, "method") == name


def free_names(root: Node) -> tuple[set[bytes], set[bytes]]:
    """The names that the program defines, and those that it uses without defining."""
    names = [node for node in walk(root) if is_name(node) and not is_message(node)]
    defined = {text(name) for name in names if is_definition(name)}
    return defined, {text(name) for name in names} - defined


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _enclosing(root: Node, offset: int) -> list[Node]:
    innermost = root.descendant_for_byte_range(offset, offset + 1) or root
    return [innermost, *ancestors(innermost)]


def lay_out(source: bytes) -> bytes:
    """Indents each line by its nesting and drops the blank ones, except inside literals."""
    root, offset, laid_out = parse(source), 0, []
    for row, line in enumerate(source.split(b"\n")):
        start = offset + len(line) - len(line.lstrip())
        offset += len(line) + 1
        token, *_ = enclosing = _enclosing(root, start)
        around = [node for node in enclosing if node.start_point.row < row]
        if any(node.type in _VERBATIM for node in around):
            laid_out.append(line)
        elif line.strip():
            depth = len({node.start_point.row for node in around if node.type in _INDENTING})
            ends_in_literal = any(node.type in _VERBATIM for node in _enclosing(root, offset - 1))
            code = line.lstrip() if ends_in_literal else line.strip()
            laid_out.append(b"  " * (depth - (token.type in _OUTDENTED)) + code)
    return b"\n".join(laid_out).rstrip(b"\n") + b"\n"
