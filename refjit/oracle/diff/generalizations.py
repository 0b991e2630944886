"""Plainer ways to write a minimal program. One that still fails shows that the fault did not need what it left out.

A fault in how calls are made shows with any of a hundred methods, and a fault in a method's body with any way of
calling it. Each would otherwise make a group of its own. No edit undoes another, so applying them comes to an end.
"""

from collections.abc import Iterator
from itertools import chain, takewhile

from tree_sitter import Node

from refjit.differential.reducer.splices import Edit, Splice, apply, replace
from refjit.differential.reducer.tree import field, of_type, parse, parts, text, walk
from refjit.model.objects.encodings import to_bytes, to_text
from refjit.oracle.diff.constructs import SENDS, constructs, may_be_compiled

# Every object has these. One is written in Ruby, and the others in C, for no argument, one, and any number.
_STAND_INS = (b"class", b"itself", b"equal?", b"respond_to?")


def generalizations(program: str) -> Iterator[str]:
    source = to_bytes(program)
    root = parse(source)
    edits = chain(_plainer_calls(root, constructs(program).names), _plainer_definitions(root))
    return (to_text(apply(source, edit)) for edit in edits)


def _plainer_calls(root: Node, core: frozenset[str]) -> Iterator[Edit]:
    nodes = walk(root)
    originals = dict(filter(None, map(_alias, nodes)))
    for call in nodes:
        if name := field(call, "method"):
            yield from _direct_calls(call, name)
            yield from _without_splats(call)
            if to_text(text(name)) in core:
                yield from _stand_ins(call, name)
            if (original := originals.get(text(name))) and original not in originals:  # or a cycle would never end
                yield [replace(name, original)]


def _arguments(call: Node) -> list[Node]:
    return parts(field(call, "arguments"))


def _named_by(call: Node | None, *methods: bytes) -> bytes | None:
    """The Symbol that one of these methods is given first, as in `send(:name)`."""
    name = field(call, "method") if call else None
    arguments = _arguments(call) if call and name and text(name) in methods else []
    return text(arguments[0])[1:] if arguments and arguments[0].type == "simple_symbol" else None


def _alias(node: Node) -> tuple[bytes, bytes] | None:
    """The new name and the old one, if the node makes an alias."""
    method = field(node, "method")
    names = _arguments(node) if method and text(method) == b"alias_method" else []
    match parts(node) if node.type == "alias" else names:
        case [new, old]:
            return text(new).removeprefix(b":"), text(old).removeprefix(b":")
    return None


def _direct_calls(call: Node, name: Node) -> Iterator[Edit]:
    """In place of `&.`, `send(:name)` and `method(:name).call`."""
    arguments, operator, receiver = _arguments(call), field(call, "operator"), field(call, "receiver")
    if operator and text(operator) == b"&.":
        yield [replace(operator, b".")]
    if sent := _named_by(call, *SENDS):
        rest = b", ".join(map(text, arguments[1:]))
        end = (field(call, "arguments") or name).end_byte
        for start in name.start_byte, call.start_byte:
            yield [Splice(start, end, b"%b(%b)" % (sent, rest))]
    if receiver and text(name) == b"call" and (called := _named_by(receiver, b"method")):
        yield [Splice((field(receiver, "method") or receiver).start_byte, name.end_byte, called)]


def _without_splats(call: Node) -> Iterator[Edit]:
    for argument in _arguments(call):
        if argument.type in ("splat_argument", "hash_splat_argument"):
            for value in parts(argument):
                yield [replace(argument, text(value)[1:-1] if value.type in ("array", "hash") else text(value))]


def _stand_ins(call: Node, name: Node) -> Iterator[Edit]:
    """Only those before its own, so that this ends."""
    earlier = takewhile(lambda stand_in: stand_in != text(name), _STAND_INS)
    if field(call, "arguments") and may_be_compiled(call):
        receiver = b"" if field(call, "receiver") else b"self."
        yield from ([replace(name, receiver + stand_in)] for stand_in in earlier)


def _plainer_definitions(root: Node) -> Iterator[Edit]:
    for call in of_type(root, ["call"]):
        if (name := _named_by(call, b"define_method")) and (block := field(call, "block")):
            parameters = b", ".join(map(text, parts(field(block, "parameters"))))
            body = field(block, "body")
            yield [replace(call, b"def %b(%b)\n%b\nend" % (name, parameters, text(body) if body else b""))]
    if edit := list(_keywords_made_positional(root)):
        yield edit


def _keywords_made_positional(root: Node) -> Iterator[Splice]:
    """All at once, parameters and arguments alike, since a call must still fit its method."""
    keywords = set()
    for parameter in of_type(root, ["keyword_parameter"]):
        name, *default = map(text, parts(parameter))
        keywords.add(name)
        yield replace(parameter, b" = ".join([name, *default]))
    for pair in of_type(root, ["pair"]):
        key, *value = map(text, parts(pair))
        if key in keywords and pair.parent and pair.parent.type == "argument_list":
            yield replace(pair, value[0] if value else key)
