"""The passes over a syntax tree. Each proposes changes, the boldest first; none needs to keep the meaning."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from refjit.differential.reducer.splices import Edit, Splice, replace, runs
from refjit.differential.reducer.tree import (
    BODIES,
    PARAMETER_LISTS,
    ancestors,
    field,
    is_definition,
    is_message,
    is_name,
    of_type,
    parts,
    text,
)

_CLAUSES = frozenset({"rescue", "else", "ensure", "elsif", "when", "in_clause"})
_DEFINITIONS = frozenset({"method", "singleton_method", "class", "module"})
_LISTS = (
    PARAMETER_LISTS
    | {"argument_list", "array", "hash", "exceptions", "symbol_array", "string_array", "chained_string"}
    | {"array_pattern", "hash_pattern", "find_pattern"}
)
_LITERALS = frozenset({"string", "heredoc_beginning", "regex", "array", "hash", "range", "lambda"})
_WRAPPERS = BODIES | _CLAUSES | {"argument_list", "block", "do_block", "splat_argument", "interpolation", "pair"}
_VARIABLES = frozenset({"identifier", "constant", "instance_variable", "global_variable"})
_EXPRESSIONS = _VARIABLES | {"binary", "unary", "conditional", "call", "element_reference", "yield", "super"}
_COMPOUNDS = (
    (_EXPRESSIONS - _VARIABLES)
    | {"if", "unless", "case", "while", "until", "for", "begin", "assignment", "operator_assignment", "array"}
    | {"if_modifier", "unless_modifier", "while_modifier", "until_modifier", "rescue_modifier"}
    | {"case_match", "parenthesized_statements", "return", "break", "next", "lambda"}
    | {"string", "hash", "range", "scope_resolution", "match_pattern", "test_pattern"}
)


def _remove_item(items: Sequence[Node], index: int) -> Splice:
    """Takes its comma along."""
    if index + 1 < len(items):
        return Splice(items[index].start_byte, items[index + 1].start_byte)
    return Splice(items[index - 1].end_byte if index else items[index].start_byte, items[index].end_byte)


def _statement(node: Node) -> Node:
    return next((inner for inner in (node, *ancestors(node)) if inner.parent and inner.parent.type in BODIES), node)


def _calls(root: Node, method: Node) -> list[Node]:
    """A call with no receiver and no arguments is a bare name."""
    name, may_be_bare = _field_text(method, "name"), not parts(field(method, "parameters"))
    uses = [_use(node) for node in of_type(root, ["identifier"]) if text(node) == name and not is_definition(node)]
    return [use for use in uses if may_be_bare or use.type == "call"]


def _field_text(node: Node, name: str) -> bytes:
    child = field(node, name)
    return text(child) if child else b""


def delete_comments(root: Node) -> Iterator[Edit]:
    """Runs of them, since a magic comment may have to stay."""
    yield from runs(sorted(map(replace, of_type(root, ["comment"]))))


def delete_unused(root: Node) -> Iterator[Edit]:
    """At once, every definition whose name is mentioned nowhere else."""
    mentions = Counter(text(node).strip(b":=") for node in of_type(root, _VARIABLES | {"simple_symbol"}))
    mentions[b"initialize"] += 1
    names = [(node, field(node, "name")) for node in of_type(root, _DEFINITIONS)]
    yield [replace(node) for node, name in names if name and mentions[text(name).rstrip(b"=")] == 1]


def delete_statements(root: Node) -> Iterator[Edit]:
    for body in of_type(root, BODIES | {"parenthesized_statements"}):
        yield from runs([replace(statement) for statement in parts(body)])
    for clause in of_type(root, ["else", "elsif", "when", "in_clause"]):
        yield [replace(clause)]


def _mentions(root: Node) -> list[list[Node]]:
    """Of each name, in the order of the source."""
    mentions = defaultdict(list)
    for node in of_type(root, _VARIABLES):
        mentions[text(node)].append(node)
    return [sorted(nodes, key=lambda node: node.start_byte) for nodes in mentions.values()]


def delete_names(root: Node) -> Iterator[Edit]:
    """A definition goes, and its uses either go too or become a literal."""
    for nodes in _mentions(root):
        if len(nodes) > 1 and any(map(is_definition, nodes)):
            yield [replace(_statement(node)) for node in nodes]
            if len(nodes) > 2:
                yield [replace(_use(node), b"1") for node in nodes if not is_definition(node)]


def _use(name: Node) -> Node:
    return name.parent if name.parent and field(name.parent, "method") == name else name


def unwrap_statements(root: Node) -> Iterator[Edit]:
    yield from _hoist(node for node in of_type(root, _COMPOUNDS) if node.start_point.row < node.end_point.row)


def unwrap_expressions(root: Node) -> Iterator[Edit]:
    yield from _hoist(of_type(root, _COMPOUNDS))
    for node in of_type(root, ["block", "do_block", "superclass", "exception_variable", "interpolation"]):
        yield [replace(node)]


def unwrap_definitions(root: Node) -> Iterator[Edit]:
    for node in of_type(root, _DEFINITIONS | {"singleton_class"}):
        if body := field(node, "body"):
            yield [replace(node, text(body))]


def _hoist(nodes: Iterable[Node]) -> Iterator[Edit]:
    for node in nodes:
        for inner in _contents(node):
            yield [replace(node, inner)]


def _contents(node: Node) -> Iterator[bytes]:
    """The operands and bodies that could stand where the node does."""
    inside = [child for child in parts(node) if child != field(node, "method") and child.type not in PARAMETER_LISTS]
    if node.type in BODIES:
        yield b"\n".join(text(child) for child in inside if child.type not in _CLAUSES)
        inside = [child for child in inside if child.type in _CLAUSES or len(inside) == 1]
    for child in reversed(inside):
        if child.type in _WRAPPERS:
            yield from _contents(child)
        elif child.type != "string_content" and not (is_name(child) and is_definition(child)):
            yield text(child)


def simplify_expressions(root: Node) -> Iterator[Edit]:
    for node in of_type(root, _EXPRESSIONS | _LITERALS):
        is_value = node.type not in _VARIABLES or not (is_definition(node) or _use(node) != node or is_message(node))
        if is_value and not (node.type == "constant" and node.parent and node.parent.type == "call"):
            yield [replace(node, b"1")]


def delete_items(root: Node) -> Iterator[Edit]:
    """Elements, arguments and parameters; a target of a multiple assignment with its value."""
    for node in of_type(root, _LISTS):
        items = parts(node)
        if node.type in PARAMETER_LISTS or not items:
            yield [replace(node)]
        yield from ([_remove_item(items, index)] for index in reversed(range(len(items))))
    for assignment in of_type(root, ["assignment"]):
        left, right = field(assignment, "left"), field(assignment, "right")
        if left and right and right.type == "right_assignment_list" and len(parts(left)) == len(parts(right)):
            for index in reversed(range(len(parts(left)))):
                yield [_remove_item(parts(left), index), _remove_item(parts(right), index)]


def delete_parameters(root: Node) -> Iterator[Edit]:
    """With the matching argument of every call."""
    for method in of_type(root, ["method", "singleton_method"]):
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
    for method in of_type(root, ["method", "singleton_method"]):
        calls, body = _calls(root, method), field(method, "body")
        if body is None:
            continue
        if body.type == "call":
            renamed = [replace(field(call, "method") or call, _field_text(body, "method")) for call in calls]
            yield [replace(method), *renamed]
        if len(calls) == 1 and not method.start_byte <= calls[0].start_byte < method.end_byte:
            pairs = zip(parts(field(method, "parameters")), parts(field(calls[0], "arguments")), strict=False)
            bound = [text(name) + b" = " + text(value) for name, value in pairs if text(name) != text(value)]
            yield [replace(method), replace(_statement(calls[0]), b"\n".join([*bound, text(body)]))]
            if _statement(calls[0]) != calls[0]:
                yield [replace(method), replace(calls[0], b"(" + b"; ".join([*bound, text(body)]) + b")")]


def inline_variables(root: Node) -> Iterator[Edit]:
    """One that is assigned once and read once gives way to its value."""
    for definition, *uses in _mentions(root):
        assignment = definition.parent
        if len(uses) == 1 and assignment and assignment.type == "assignment" and is_definition(definition):
            yield [replace(assignment), replace(uses[0], _field_text(assignment, "right"))]


def dissolve_classes(root: Node) -> Iterator[Edit]:
    """The methods move to the top level, and their calls lose their receivers."""
    for node in of_type(root, ["class", "module"]):
        body = field(node, "body")
        methods = [member for member in parts(body) if member.type == "method"]
        edit = [Splice(node.start_byte, body.start_byte), Splice(body.end_byte, node.end_byte)] if body else []
        edit += [replace(method) for method in methods if _field_text(method, "name") == b"initialize"]
        for call in (call for method in methods for call in _calls(root, method)):
            if field(call, "receiver") and (name := field(call, "method")):
                edit.append(Splice(call.start_byte, name.start_byte))
        mentions = (name for name in of_type(root, ["constant"]) if text(name) == _field_text(node, "name"))
        yield edit + [replace(name, b"Object") for name in mentions]
