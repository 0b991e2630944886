"""What a program is made of, leaving out what any program needs in order to get hot and to print."""

from collections.abc import Iterator
from functools import cache, lru_cache

from tree_sitter import Node

from refjit.differential.reducer.splices import Splice, apply
from refjit.differential.reducer.tree import ancestors, field, free_names, parse, parts, text, walk
from refjit.model.objects.core_names import core_methods, core_names
from refjit.model.objects.encodings import to_bytes, to_text

_CODE = frozenset({"method", "singleton_method", "block", "do_block", "lambda"})
_LOOPS = frozenset({"while", "until", "for", "while_modifier", "until_modifier"})
_SYNTAX = frozenset(
    {"yield", "super", "ensure", "retry", "break", "next", "return", "lambda", "left_assignment_list", "interpolation"}
    | {"optional_parameter", "keyword_parameter", "splat_parameter", "hash_splat_parameter", "block_parameter"}
    | {"forward_parameter", "instance_variable", "class_variable", "case", "case_match", "element_reference"}
)
_ARGUMENTS = frozenset({"splat_argument", "hash_splat_argument", "block_argument", "pair"})
_SCAFFOLDING = frozenset(
    {"p", "puts", "print", "times", "new", "class", "dup", "inspect", "to_s", "alias_method", "class_eval"}
    | {"Object", "Class", "Module", ".", "::"}
)
_SYNONYMS = dict.fromkeys(("attr_reader", "attr_writer", "attr_accessor"), "attr") | {"__send__": "send"}
# Every object has these. One is written in Ruby, and the others in C, for no argument, one, and any number.
_STAND_INS = (b"class", b"itself", b"equal?", b"respond_to?")


@lru_cache(maxsize=1024)
def constructs(program: str) -> frozenset[str]:
    """The core methods and classes that it names, and the syntax, loops and operators of what a JIT would compile."""
    root = parse(to_bytes(program))
    defined, free = free_names(root)
    nodes = walk(root)
    called = {text(name) for node in nodes if (name := field(node, "method"))}
    names = {to_text(name) for name in (called - defined) | free} & _core_names()
    found = {each for node in _compiled(nodes) or nodes for each in _describe(node, names)}
    return frozenset(_SYNONYMS.get(name, name) for name in names | found) - _SCAFFOLDING


def _compiled(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if any(outer.type in _CODE for outer in ancestors(node))]


def _describe(node: Node, core: set[str]) -> Iterator[str]:
    if node.type in _SYNTAX:
        yield node.type
    if node.type in _LOOPS:
        yield "loop"
    if operator := field(node, "operator"):
        yield to_text(text(operator))
    if name := field(node, "method"):
        callee = "core" if to_text(text(name)) in core else "own"
        shapes = (argument.type for argument in parts(field(node, "arguments")) if argument.type in _ARGUMENTS)
        yield from (f"{shape} to {callee} method" for shape in shapes)


@cache
def _core_names() -> frozenset[str]:
    modules = core_names()["modules"]
    return frozenset(
        {*modules, *(each.name for name in modules for kind in "#." for each in core_methods(name + kind))}
    )


def generalizations(program: str) -> Iterator[str]:
    """The program with a stand-in for one core method, or without one `&.`.

    A fault in how calls are made shows with any of a hundred methods, and would otherwise make a group for each.
    """
    source = to_bytes(program)
    named = constructs(program)
    for call in _compiled(walk(parse(source))):
        name, operator = field(call, "method"), field(call, "operator")
        if name and operator and text(operator) == b"&.":
            yield to_text(apply(source, [Splice(operator.start_byte, operator.end_byte, b".")]))
        if name and to_text(text(name)) in named and field(call, "arguments"):
            for stand_in in _STAND_INS[: _STAND_INS.index(text(name)) if text(name) in _STAND_INS else None]:
                yield to_text(apply(source, [Splice(name.start_byte, name.end_byte, stand_in)]))
