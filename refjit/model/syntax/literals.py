"""Literals. Long ones are built a batch at a time, so that a frame needs few temporaries."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Lookup
from refjit.model.objects.encodings import BINARY, US_ASCII, UTF_8, Encoding, is_unicode, rejoined, to_bytes, to_text
from refjit.model.objects.values import SMALL_HASH, Symbol, symbol
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, compiles, effects_after
from refjit.model.syntax.text import Part, number, string_parts, words
from refjit.model.syntax.tree import Node

T = TypeVar("T")

BATCH = 64
KEYWORD_KINDS = ("pair", "hash_splat_argument")
_SINGLETONS = {"nil": None, "true": True, "false": False}


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


@compiles("integer", "float")
def _number(c: Compiler, node: Node, dst: int | None) -> None:
    c.literal(number(node), dst)


@compiles("nil", "true", "false")
def _singleton(c: Compiler, node: Node, dst: int | None) -> None:
    c.literal(_SINGLETONS[node.kind], dst)


@compiles("self")
def _self(c: Compiler, node: Node, dst: int | None) -> None:
    c.move(SELF, dst)


def method_name(text: str) -> str:
    return {"!@": "!", "~@": "~"}.get(text, text)


def plain_symbol(node: Node) -> Symbol | None:
    """The Symbol that a node without interpolation spells."""
    if node.kind in ("simple_symbol", "hash_key_symbol"):
        return symbol(method_name(node.text.removeprefix(":")))
    if node.kind == "delimited_symbol":
        text, *interpolated = string_parts(node)
        return None if interpolated else _symbol_named(node, str(text))
    return None


def _symbol_named(node: Node, name: str) -> Symbol:
    if not is_unicode(name):
        raise node.unsupported("a Symbol that is neither ASCII nor valid UTF-8")
    return symbol(name)


@compiles("simple_symbol", "hash_key_symbol")
def _symbol(c: Compiler, node: Node, dst: int | None) -> None:
    c.literal(plain_symbol(node), dst)


@compiles("delimited_symbol")
def _quoted_symbol(c: Compiler, node: Node, dst: int | None) -> None:
    _symbol_from(c, string_parts(node), c.result(dst))


def _symbol_from(c: Compiler, parts: Sequence[Part], dst: int) -> None:
    if len(parts) == 1:
        c.literal(_symbol_named(c.node, str(parts[0])), dst)
    else:
        _string_from(c, parts, dst)
        c.helper(dst, "__to_sym", dst=dst)


@compiles("string", "chained_string", "character", "heredoc_beginning")
def _string(c: Compiler, node: Node, dst: int | None) -> None:
    if node.kind == "heredoc_beginning" and node.text.endswith("`"):
        c.refuse(node, "shell commands")
    _string_from(c, string_parts(node), c.result(dst))


def is_plain_string(node: Node) -> bool:
    return node.kind == "string" and all(child.kind != "interpolation" for child in node.children)


def is_constant_collection(node: Node) -> bool:
    """Whether it is an Array or a Hash of which CRuby keeps one finished copy, to duplicate or to give out frozen."""
    if node.kind == "hash":
        return all(
            pair.kind == "pair"
            and (is_plain_string(pair["key"]) or _is_constant(pair["key"]))
            and _is_constant(pair["value"])
            for pair in node.children
        )
    if node.kind in ("symbol_array", "string_array"):
        frozen = node.kind == "symbol_array" or node.source.freezes_strings
        return all(frozen and len(word) == 1 for word in words(node))
    return node.kind == "array" and all(map(_is_constant, node.children))


def _is_constant(node: Node) -> bool:
    if node.kind == "identifier":
        return node.text == "__LINE__"
    if is_plain_string(node):
        return node.source.freezes_strings
    return node.kind in ("integer", "float", *_SINGLETONS) or plain_symbol(node) is not None


def _encoded(node: Node, text: str) -> tuple[str, Encoding | None]:
    """A literal has the encoding of its source, unless it holds what that cannot."""
    encoding = node.source.encoding
    if encoding is UTF_8 or text.isascii():
        return rejoined(text), encoding
    if is_unicode(text):
        return text, UTF_8
    if encoding is None or text != to_text(to_bytes(text), BINARY):
        raise node.unsupported("a literal whose encoding is in doubt")
    return text, BINARY


def _string_from(c: Compiler, parts: Sequence[Part], dst: int) -> None:
    first, *rest = parts
    top = c.top
    text, encoding = _encoded(c.node, str(first))
    if not text and encoding and sum(part != "" for part in rest) > 1:  # the first interpolation sets the encoding
        encoding = US_ASCII if c.node.kind == "string" else None
    c.emit(op.NewString, text, encoding, not rest and c.node.source.freezes_strings, dst=dst)
    for batch in _batches([part for part in rest if part != ""]):
        c.helper(dst, "__append_parts", *[_part(c, part) for part in batch])
        c.top = top


def _part(c: Compiler, part: Part) -> int:
    if isinstance(part, str):
        return c.produce(op.NewString, *_encoded(c.node, part))
    top = c.top
    value = c.value(part.derive("parenthesized_statements", part.children))
    c.top = top
    with c.placed_at(part):
        return c.ask(value, "__as_string")


@compiles("string_array", "symbol_array")
def _word_list(c: Compiler, node: Node, dst: int | None) -> None:
    build = _string_from if node.kind == "string_array" else _symbol_from
    array = c.result(dst)
    c.emit(op.NewArray, (), dst=array)
    top = c.top
    for batch in _batches(words(node)):
        for word in batch:
            build(c, word, c.temporary())
        c.helper(array, "__push", *range(top, c.top))
        c.top = top


def split_keywords(nodes: Sequence[Node]) -> tuple[Sequence[Node], Sequence[Node]]:
    """Positional items, and the `key => value` items that follow them."""
    count = next((index for index, node in enumerate(nodes) if node.kind in KEYWORD_KINDS), len(nodes))
    return nodes[:count], nodes[count:]


def positional(
    c: Compiler, nodes: Sequence[Node], later: int = 0, shares: bool = False
) -> tuple[list[int], frozenset[int]]:
    """The slots of a list of items, and which of them hold Arrays to be splatted.

    With `shares`, an only splat at the end is not copied, so what happens to it later shows in the call.
    """
    shared = nodes[-1] if shares and sum(node.kind == "splat_argument" for node in nodes) == 1 else None
    slots = [
        splatted(c, node, 0 if node is shared else after) if node.kind == "splat_argument" else c.value(node, after)
        for node, after in zip(nodes, effects_after(nodes, later), strict=True)
    ]
    return slots, frozenset(index for index, node in enumerate(nodes) if node.kind == "splat_argument")


def splatted(c: Compiler, node: Node, later: int) -> int:
    """The Array that `*x` stands for: a copy, if anything could change it before it is used."""
    if node.variable:
        return c.read(node.variable)
    top = c.top
    value = c.value(node.children[0])
    c.top = top
    return c.ask(value, "__to_new_a" if later else "__to_a")


@compiles("array", "right_assignment_list")
def _array(c: Compiler, node: Node, dst: int | None) -> None:
    items, keywords = split_keywords(node.children)
    array = c.result(dst)
    if len(items) <= BATCH and not keywords and all(item.kind != "splat_argument" for item in items):
        c.reuse(array)
        c.emit(op.NewArray, tuple(c.values(items)), dst=array)
        return
    c.emit(op.NewArray, (), dst=array)
    top = c.top
    for batch in _batches(items):
        slots, splats = positional(c, batch)
        for is_splat, run in groupby(range(len(slots)), splats.__contains__):
            c.helper(array, "__push_splats" if is_splat else "__push", *(slots[position] for position in run))
        c.top = top
    if keywords:
        last = c.value(node.derive("hash", keywords))
        c.emit(op.Send, array, "__push", Lookup.BUILTIN, arguments=(last,), keywords=True)


@compiles("splat_argument")
def _lone_splat(c: Compiler, node: Node, dst: int | None) -> None:
    c.compile(node.derive("array", [node]), dst)


@compiles("hash")
def _hash(c: Compiler, node: Node, dst: int | None) -> None:
    if dst is None and all(item.kind == "pair" for item in node.children):  # CRuby does not ask the keys their hash
        c.sequence([part for item in node.children for part in item.children], None)
        return
    leading: dict[Symbol, Node] = {}
    for item in node.children[:BATCH]:
        key = plain_symbol(item["key"]) if item.kind == "pair" else None
        if key is None or key in leading:
            break
        leading[key] = item["value"]
    rest = node.children[len(leading) :]
    result = c.result(dst)
    top = c.top
    c.reuse(result)
    c.emit(op.NewHash, tuple(leading), tuple(c.values(list(leading.values()))), dst=result)
    is_small = len(node.children) <= SMALL_HASH and all(item.kind == "pair" for item in rest) and not c.in_prelude
    for kind, items in groupby(rest, lambda item: item.kind):
        c.top = top
        if kind == "pair":
            _store_pairs(c, result, list(items), "__store_in_small" if is_small else "__store")
        else:
            _merge_splats(c, result, list(items))


def _store_pairs(c: Compiler, table: int, pairs: Sequence[Node], helper: str) -> None:
    """A key is hashed, or copied, only after the pairs that follow it have been evaluated."""
    top = c.top
    for batch in _batches([part for pair in pairs for part in (pair["key"], pair["value"])]):
        slots = c.values(batch)
        for key, value in zip(slots[::2], slots[1::2], strict=True):
            c.helper(table, helper, key, value)
        c.top = top


def _merge_splats(c: Compiler, table: int, splats: Sequence[Node]) -> None:
    top = c.top
    for splat in splats:
        if splat.variable:
            other = c.ask(c.read(splat.variable), "__check_origin")
        else:
            other = c.ask(c.value(splat.children[0]), "__to_hash")
        c.helper(table, "__splat", other)
        c.top = top


@compiles("range")
def _range(c: Compiler, node: Node, dst: int | None) -> None:
    strings = len(node.children) == 2 and all(map(is_plain_string, node.children))
    if not strings and any(end.kind not in ("integer", "nil") for end in node.children):
        c.reuse(dst)
        _new_range(c, node, False, dst)
    elif dst is not None:  # a constant Range is one object, kept in a hidden global
        name, made = f"%{node.text} at {node.position}", Label()
        c.emit(op.GetGlobal, name, dst=dst)
        c.jump_if(dst, True, made)
        _new_range(c, node, strings, dst)
        c.emit(op.SetGlobal, dst, name)
        c.place(made)


def _new_range(c: Compiler, node: Node, freezes_ends: bool, dst: int | None) -> None:
    last = node.get("end")
    ends = c.value(node.get("begin"), last.effects if last else 0), c.value(last)
    for end in ends if freezes_ends else ():
        c.helper(end, "__dedup", dst=end)
    c.helper(SELF, "__range", *ends, c.produce(op.Literal, node.operator == "..."), dst=dst)
