"""The reducer's passes. Each proposes changes to a tree, the boldest first; none needs to keep the meaning."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from refjit.differential.reducer.tree import (
    BODIES,
    PARAMETER_LISTS,
    ancestors,
    field,
    is_definition,
    is_message,
    is_name,
    parts,
    text,
    walk,
)


class Splice(NamedTuple):
    start: int
    end: int
    new: bytes = b""


Edit = list[Splice]
Pass = Callable[[Node], Iterator[Edit]]

_CLAUSES = frozenset({"rescue", "else", "ensure", "elsif", "when", "in_clause"})
_LISTS = PARAMETER_LISTS | {"argument_list", "array", "hash", "exceptions", "symbol_array", "string_array"}
_WRAPPERS = BODIES | _CLAUSES | {"argument_list", "block", "do_block", "splat_argument", "interpolation"}
_VARIABLES = frozenset({"identifier", "constant", "instance_variable", "global_variable"})
_EXPRESSIONS = _VARIABLES | {"binary", "unary", "conditional", "call", "element_reference", "yield", "super"}
_COMPOUNDS = (
    (_EXPRESSIONS - _VARIABLES)
    | {"if", "unless", "case", "while", "until", "for", "begin", "assignment", "operator_assignment", "array"}
    | {"if_modifier", "unless_modifier", "while_modifier", "until_modifier", "rescue_modifier"}
    | {"case_match", "parenthesized_statements", "return", "break", "next", "lambda"}
)


def apply(source: bytes, edit: Edit) -> bytes:
    """A splice inside an earlier one is dropped."""
    pieces, position = [], 0
    for start, end, new in sorted(edit, key=lambda splice: (splice.start, -splice.end)):
        if start >= position:
            pieces += [source[position:start], new]
            position = end
    return b"".join(pieces) + source[position:]


def _replace(node: Node, new: bytes = b"") -> Splice:
    return Splice(node.start_byte, node.end_byte, new)


def _remove_item(items: Sequence[Node], index: int) -> Splice:
    """Takes its comma along."""
    if index + 1 < len(items):
        return Splice(items[index].start_byte, items[index + 1].start_byte)
    return Splice(items[index - 1].end_byte if index else items[index].start_byte, items[index].end_byte)


def _of_type(root: Node, types: Iterable[str]) -> list[Node]:
    wanted = frozenset(types)
    return [node for node in walk(root) if node.type in wanted]


def _statement(node: Node) -> Node:
    return next((inner for inner in (node, *ancestors(node)) if inner.parent and inner.parent.type in BODIES), node)


def _calls(root: Node, method: Node) -> list[Node]:
    name = _field_text(method, "name")
    return [call for call in _of_type(root, ["call"]) if _field_text(call, "method") == name]


def _field_text(node: Node, name: str) -> bytes:
    child = field(node, name)
    return text(child) if child else b""


def delete_comments(root: Node) -> Iterator[Edit]:
    comments = _of_type(root, ["comment"])
    yield [_replace(comment) for comment in comments]
    yield [_replace(comment) for comment in comments if b"frozen_string_literal" not in text(comment)]


def delete_statements(root: Node) -> Iterator[Edit]:
    """Runs of them, halving; from the end, since uses follow definitions."""
    for body in _of_type(root, BODIES):
        statements = parts(body)
        length = len(statements)
        while length:
            for end in range(len(statements), 0, -length):
                yield [_replace(statement) for statement in statements[max(0, end - length) : end]]
            length = length // 2 if length > 4 else int(length > 1)
    for clause in _of_type(root, ["else", "elsif", "when", "in_clause"]):
        yield [_replace(clause)]


def delete_names(root: Node) -> Iterator[Edit]:
    """A definition goes, and its uses either go too or become a literal."""
    mentions = defaultdict(list)
    for node in _of_type(root, _VARIABLES):
        mentions[text(node)].append(node)
    for nodes in mentions.values():
        if len(nodes) > 1 and any(map(is_definition, nodes)):
            yield [_replace(_statement(node)) for node in nodes]
            if len(nodes) > 2:
                yield [_replace(_use(node), b"1") for node in nodes if not is_definition(node)]


def _use(name: Node) -> Node:
    return name.parent if name.parent and field(name.parent, "method") == name else name


def unwrap_statements(root: Node) -> Iterator[Edit]:
    yield from _hoist(node for node in _of_type(root, _COMPOUNDS) if node.start_point.row < node.end_point.row)


def unwrap_expressions(root: Node) -> Iterator[Edit]:
    yield from _hoist(_of_type(root, _COMPOUNDS))
    for call in _of_type(root, ["call"]):
        if block := field(call, "block"):
            yield [_replace(block)]


def _hoist(nodes: Iterable[Node]) -> Iterator[Edit]:
    for node in nodes:
        for inner in _contents(node):
            yield [_replace(node, inner)]


def _contents(node: Node) -> Iterator[bytes]:
    """The operands and bodies that could stand where the node does."""
    inside = [child for child in parts(node) if child != field(node, "method") and child.type not in PARAMETER_LISTS]
    if node.type in BODIES:
        yield b"\n".join(text(child) for child in inside if child.type not in _CLAUSES)
        inside = [child for child in inside if child.type in _CLAUSES or len(inside) == 1]
    for child in reversed(inside):
        if child.type in _WRAPPERS:
            yield from _contents(child)
        elif not (is_name(child) and is_definition(child)):
            yield text(child)


def simplify_expressions(root: Node) -> Iterator[Edit]:
    for node in _of_type(root, _EXPRESSIONS):
        is_value = node.type not in _VARIABLES or not (is_definition(node) or _use(node) != node or is_message(node))
        if is_value and not (node.type == "constant" and node.parent and node.parent.type == "call"):
            yield [_replace(node, b"1")]


def delete_items(root: Node) -> Iterator[Edit]:
    """Elements, arguments and parameters; a target of a multiple assignment with its value."""
    for node in _of_type(root, _LISTS):
        items = parts(node)
        if node.type in PARAMETER_LISTS or not items:
            yield [_replace(node)]
        yield from ([_remove_item(items, index)] for index in reversed(range(len(items))))
    for assignment in _of_type(root, ["assignment"]):
        left, right = field(assignment, "left"), field(assignment, "right")
        if left and right and right.type == "right_assignment_list" and len(parts(left)) == len(parts(right)):
            for index in reversed(range(len(parts(left)))):
                yield [_remove_item(parts(left), index), _remove_item(parts(right), index)]


def delete_parameters(root: Node) -> Iterator[Edit]:
    """With the matching argument of every call."""
    for method in _of_type(root, ["method"]):
        parameters = parts(field(method, "parameters"))
        calls = [parts(field(call, "arguments")) for call in _calls(root, method)]
        for index, parameter in reversed(list(enumerate(parameters))):
            edit = [_remove_item(parameters, index)]
            for arguments in calls:
                keys = [_field_text(argument, "key") for argument in arguments]
                if parameter.type != "keyword_parameter":
                    edit += [_remove_item(arguments, index)] if index < len(keys) and not keys[index] else []
                elif (name := _field_text(parameter, "name")) in keys:
                    edit.append(_remove_item(arguments, keys.index(name)))
            yield edit


def inline_methods(root: Node) -> Iterator[Edit]:
    """One that is called once takes the place of its call; one that only forwards gives way to what it calls."""
    for method in _of_type(root, ["method"]):
        calls, body = _calls(root, method), field(method, "body")
        if body is None:
            continue
        if body.type == "call":
            renamed = [_replace(name, _field_text(body, "method")) for call in calls if (name := field(call, "method"))]
            yield [_replace(method), *renamed]
        if len(calls) == 1:
            pairs = zip(parts(field(method, "parameters")), parts(field(calls[0], "arguments")), strict=False)
            bound = [text(name) + b" = " + text(value) for name, value in pairs if text(name) != text(value)]
            yield [_replace(method), _replace(_statement(calls[0]), b"\n".join([*bound, text(body)]))]


def dissolve_classes(root: Node) -> Iterator[Edit]:
    """The methods move to the top level, and their calls lose their receivers."""
    for node in _of_type(root, ["class", "module"]):
        body = field(node, "body")
        methods = [member for member in parts(body) if member.type == "method"]
        edit = [Splice(node.start_byte, body.start_byte), Splice(body.end_byte, node.end_byte)] if body else []
        edit += [_replace(method) for method in methods if _field_text(method, "name") == b"initialize"]
        for call in (call for method in methods for call in _calls(root, method)):
            if field(call, "receiver") and (name := field(call, "method")):
                edit.append(Splice(call.start_byte, name.start_byte))
        mentions = (name for name in _of_type(root, ["constant"]) if text(name) == _field_text(node, "name"))
        yield edit + [_replace(name, b"Object") for name in mentions]


# The fine passes run only when the coarse ones are stuck.
COARSE: tuple[Pass, ...] = (delete_comments, delete_statements, unwrap_statements)
FINE: tuple[Pass, ...] = (
    delete_names,
    unwrap_expressions,
    simplify_expressions,
    delete_items,
    delete_parameters,
    inline_methods,
    dissolve_classes,
)
