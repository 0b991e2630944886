"""What a program is made of, leaving out what any program needs in order to get hot and to print."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from attrs import frozen
from tree_sitter import Node

from refjit.differential.reducer.tree import ancestors, field, free_names, parse, parts, text, walk
from refjit.model.objects.core_names import core_methods, core_names
from refjit.model.objects.encodings import to_bytes, to_text

_METHODS = frozenset({"method", "singleton_method"})
_CODE = _METHODS | {"block", "do_block", "lambda"}
_LOOPS = frozenset({"while", "until", "for", "while_modifier", "until_modifier"})
_PARAMETERS = frozenset(
    f"{kind}_parameter" for kind in ("optional", "keyword", "splat", "hash_splat", "block", "forward")
)
_SYNTAX = _PARAMETERS.union(
    {"yield", "super", "ensure", "retry", "break", "next", "return", "lambda", "left_assignment_list", "interpolation"},
    {"instance_variable", "class_variable", "case", "case_match", "element_reference"},
)
# A program often needs one of these just to count, to branch or to use a value.
_COMMON = frozenset(
    {"loop", "+", "-", "+=", "-=", "==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"}
    | {"odd?", "even?", "zero?", "nil?", "succ", "pred", "each", "upto", "raise"}
)
_ARGUMENTS = {each: each for each in ("splat_argument", "hash_splat_argument", "block_argument", "pair")}
_ARGUMENTS["forward_argument"] = "splat_argument"
_SCAFFOLDING = frozenset(
    {"p", "puts", "print", "times", "new", "class", "dup", "inspect", "to_s", ".", "::"}
    | {"alias_method", "class_eval", "include", "instance_method", "Class", "Module"}  # ways to give an object a method
    | {"Object", "Integer", "Float", "String", "Symbol", "Array", "Hash"}  # and classes to give it to
)
SENDS = b"send", b"__send__", b"public_send"
_REFLECTIVE = (*SENDS, b"method", b"instance_method")
_SYNONYMS = dict.fromkeys(("attr_reader", "attr_writer", "attr_accessor"), "attr") | {"__send__": "send"}


@frozen
class Constructs:
    names: frozenset[str]  # of core methods and classes
    call_shapes: frozenset[str]  # this and the next are only of methods and blocks, which a JIT would compile
    syntax: frozenset[str]  # with operators and loops

    @property
    def telling_names(self) -> frozenset[str]:
        return self.names - _COMMON or self.names

    @property
    def telling_syntax(self) -> frozenset[str]:
        """Kinds of parameter count only if there is nothing rarer, and common operators only if there are not those."""
        rare = self.syntax - _PARAMETERS - _COMMON
        return rare if rare or self.call_shapes else self.syntax & _PARAMETERS or self.syntax

    @property
    def has_loop(self) -> bool:
        return "loop" in self.syntax


@lru_cache(maxsize=1024)
def constructs(program: str) -> Constructs:
    root = parse(to_bytes(program))
    defined, free = free_names(root)
    nodes = walk(root)
    compiled = list(filter(may_be_compiled, nodes)) or nodes
    counting = {each.name.encode() for each in core_methods("Integer#")} - _called(compiled)  # the rounds, outside
    core = {
        to_text(name) for name in ((_called(nodes) - defined) | _redefined(nodes) | free) - counting
    } & _core_names()
    return Constructs(
        frozenset(_SYNONYMS.get(name, name) for name in core) - _SCAFFOLDING,
        frozenset(shape for node in compiled for shape in _call_shapes(node, core)),
        frozenset(each for node in compiled for each in _syntax(node)) - _SCAFFOLDING,
    )


def may_be_compiled(node: Node) -> bool:
    return any(outer.type in _CODE for outer in ancestors(node))


def _called(nodes: list[Node]) -> set[bytes]:
    """With the methods that are named to `send` and the like."""
    calls = [(text(name), parts(field(node, "arguments"))) for node in nodes if (name := field(node, "method"))]
    named = (arguments[0] for name, arguments in calls if name in _REFLECTIVE and arguments)
    return {name for name, _ in calls} | {text(each)[1:] for each in named if each.type == "simple_symbol"}


def _redefined(nodes: list[Node]) -> set[bytes]:
    """The methods that are defined inside a core class, by `class` or by a call on it."""
    modules = {name.encode() for name in core_names()["modules"]} - {b"Class", b"Module", b"Struct", b"Data"}
    return {
        text(name)
        for node in nodes
        if node.type == "method" and (name := field(node, "name"))
        for outer in ancestors(node)
        if (owner := field(outer, "name") or field(outer, "receiver")) and text(owner) in modules
    }


def _syntax(node: Node) -> Iterator[str]:
    if node.type in _SYNTAX:
        yield node.type
    if node.type in _LOOPS:
        yield "loop"
    if operator := field(node, "operator"):
        yield to_text(text(operator))


def _call_shapes(node: Node, core: set[str]) -> Iterator[str]:
    if name := field(node, "method"):
        callee = "core" if to_text(text(name)) in core else "own"
        shapes = (_ARGUMENTS[each.type] for each in parts(field(node, "arguments")) if each.type in _ARGUMENTS)
        yield from (f"{shape} to {callee} method" for shape in shapes)
    if node.type == "super" and node.parent and field(node.parent, "arguments") is None:  # passes its parameters on
        method = next((outer for outer in ancestors(node) if outer.type in _METHODS), node)
        if any(each.type == "splat_parameter" for each in parts(field(method, "parameters"))):
            yield "splat_argument to own method"


@cache
def _core_names() -> frozenset[str]:
    modules = core_names()["modules"]
    return frozenset(
        {*modules, *(each.name for name in modules for kind in "#." for each in core_methods(name + kind))}
    )


def without_lines_that_name(program: str, names: frozenset[str]) -> str:
    return "".join(
        line for line in program.splitlines(keepends=True) if names.isdisjoint(re.findall(r"\w+[?!]?", line))
    )
