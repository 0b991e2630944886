"""Which of CRuby 4.0's syntax, classes and methods an engine lacks, and which of those a program may use."""

import json
from collections.abc import Callable, Iterable
from functools import cache

from tree_sitter import Node

from refjit.differential.reducer.tree import field, parse, text, walk
from refjit.model.objects.core_names import core_methods, core_names
from refjit.model.objects.encodings import to_bytes, to_text
from refjit.oracle.engines.process import Run

ENDLESS_DEF = "endless def"
_PREFIX = "lacks "


def _of_type(*types: str) -> Callable[[Node], bool]:
    return lambda node: node.type in types


def _empty(*types: str) -> Callable[[Node], bool]:
    return lambda node: node.type in types and not node.named_children


def _equals_sign(node: Node) -> Node | None:
    is_method = node.type in ("method", "singleton_method")
    return next((child for child in node.children if child.type == "="), None) if is_method else None


# Ruby that is true where the syntax works, and how to recognize the syntax.
_SYNTAX: dict[str, tuple[str, Callable[[Node], object]]] = {
    ENDLESS_DEF: ("Class.new { def f(x) = x }.new.f(true)", _equals_sign),
    "pattern matching": ("case [1, 2]\nin [*, 2, *] then 1 in Integer\nend", _of_type("case_match", "test_pattern")),
    "rightward assignment": ("[true] => [x]\nx", _of_type("match_pattern")),
    "`it`": ("[true].map { it }[0]", lambda node: node.type == "identifier" and text(node) == b"it"),
    "numbered parameters": ("[true].map { _1 }[0]", lambda node: node.type == "identifier" and text(node) == b"_1"),
    "`...`": ("Class.new { def f(x, ...); Array(...); end }.new.f(1, 2)", _of_type("forward_parameter")),
    "anonymous `&`": ("Class.new { def f(&); tap(&); end }.new.f {}", _empty("block_argument")),
    "anonymous `*` and `**`": (
        "Class.new { def f(*, **); Array(*, **); end }.new.f(1)",
        _empty("splat_argument", "hash_splat_argument"),
    ),
    "`**nil` as a parameter": ("->(**nil) {}", _of_type("hash_splat_nil")),
    "`**nil` as an argument": ("{ **nil }", lambda node: node.type == "hash_splat_argument" and text(node) == b"**nil"),
    "omitted hash values": ("x = true\n{ x: }[:x]", lambda node: node.type == "pair" and not field(node, "value")),
    "beginless ranges": ("(..1)", lambda node: node.type == "range" and not field(node, "begin")),
}

_PROBE = """def lacks(name)
  puts "{prefix}#{{name}}" unless yield
rescue Exception
  puts "{prefix}#{{name}}"
end
{syntax}.each {{ |name, code| lacks(name) {{ eval(code) }} }}
{modules}.each do |name, instance_methods, singleton_methods|
  owner = nil
  lacks(name) {{ owner = Object.const_get(name) }}
  next unless owner
  instance_methods.each {{ |m| lacks("#{{name}}##{{m}}") {{ owner.instance_method(m) }} }}
  singleton_methods.each {{ |m| lacks("#{{name}}.#{{m}}") {{ owner.respond_to?(m, true) }} }}
end
"""


@cache
def probe() -> str:
    """A program in old syntax that prints what the engine lacks."""
    modules = [
        [name, *([method.name for method in core_methods(name + kind)] for kind in "#.")]
        for name in core_names()["modules"]
    ]
    syntax = [[name, code] for name, (code, _) in _SYNTAX.items()]
    return _PROBE.format(prefix=_PREFIX, syntax=json.dumps(syntax), modules=json.dumps(modules))


def lacking(run: Run) -> frozenset[str]:
    return frozenset(line.removeprefix(_PREFIX) for line in run.output.splitlines() if line.startswith(_PREFIX))


def lacked_by(sources: Iterable[str], lacks: frozenset[str]) -> list[str]:
    """A receiver's class is not known, so a method goes by its name, unless the program cannot have such an object."""
    if not lacks:
        return []
    nodes = [node for source in sources for node in walk(parse(to_bytes(source)))]
    words = {to_text(text(node)).lstrip(":") for node in nodes if node.type in _NAMES}
    words -= {to_text(text(name)) for node in nodes if node.type == "method" and (name := field(node, "name"))}
    syntax = [name for name in lacks & _SYNTAX.keys() if any(map(_SYNTAX[name][1], nodes))]
    return sorted([*syntax, *(name for name in lacks - _SYNTAX.keys() if _needed_words(name) <= words)])


_NAMES = frozenset({"identifier", "constant", "simple_symbol"})
# A program has instances of these without naming them.
_UNNAMED = frozenset(
    {"BasicObject", "Object", "Kernel", "Module", "Class", "Comparable", "Enumerable", "Enumerator", "Numeric"}
    | {"Integer", "Float", "String", "Symbol", "Array", "Hash", "Range", "Proc", "Method", "Binding", "Exception"}
    | {"NilClass", "TrueClass", "FalseClass"}
)


@cache
def _needed_words(name: str) -> frozenset[str]:
    owner, _, method = name.replace(".", "#", 1).partition("#")
    is_implied = owner in _UNNAMED and "#" in name
    return frozenset(filter(None, [method, *(() if is_implied else owner.split("::"))]))


def adapted(source: str, lacks: frozenset[str]) -> str | None:
    """The program in the engine's dialect, or None. Nearly every program has an endless def, so those are rewritten."""
    if ENDLESS_DEF in lacks:
        data = to_bytes(source)
        while method := next(filter(_equals_sign, walk(parse(data))), None):
            sign, end = _equals_sign(method) or method, method.end_byte
            data = b"%b;%b; end%b" % (data[: sign.start_byte].rstrip(), data[sign.end_byte : end], data[end:])
        source = to_text(data)
    return None if lacked_by([source], lacks) else source
