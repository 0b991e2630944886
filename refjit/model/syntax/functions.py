"""Whole functions, their parameters, and the expressions that define them."""

import re
from collections import Counter
from collections.abc import Sequence

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Function, FunctionKind, Lookup, Parameters, Test
from refjit.model.objects.values import symbol
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, Target, compiles, unwrap
from refjit.model.syntax.literals import method_name
from refjit.model.syntax.scopes import LocalTable
from refjit.model.syntax.tree import Effect, Node
from refjit.model.syntax.variables import REST_TARGETS, assign, constant_owner, name_slot

_LITERALS = ("integer", "float", "rational", "complex", "string", "subshell", "simple_symbol", "regex", "array")
_TRAILING_COMMA = re.compile(rb"\s*,")


class FunctionCompiler(Compiler):
    def build(self, name: str, visible: bool) -> Function:
        node = self.node
        body = node if node.kind == "program" else node.get("body")
        if node.kind == "for":
            parameters = _for_parameters(self, node["pattern"])
        else:
            listed = [each for each in node.items("parameters") if each.role != "locals"]
            parameters = _parameters(self.scope, listed)
            _prologue(self, listed)
        is_block = self.scope.kind is FunctionKind.BLOCK
        with self.repeatable(is_block and body is not None and bool(body.effects & Effect.REDOES)) as again:
            self.regions += [Target({"redo": again})] if is_block else []
            if self.scope.kind is FunctionKind.LOADED:  # nothing sees its value
                self.compile(body, None)
                body = None
            result = self.value(body)
        self.emit(op.Return, result)
        function = self.function(name, parameters, visible)
        function.result_line = _result_line(body)
        return function

    def block(self, node: Node) -> Function:
        if node not in self._blocks:
            scope, levels = node.scope, 0
            while scope.kind is FunctionKind.BLOCK and scope.parent:
                scope, levels = scope.parent, levels + 1
            name = f"block in {self.label}" if levels == 1 else f"block ({levels} levels) in {self.label}"
            compiler = FunctionCompiler(node, self.label, self.in_prelude, self.home)
            self._blocks[node] = compiler.build(name, not self.in_prelude)
        return self._blocks[node]


def _parameters(scope: LocalTable, nodes: Sequence[Node]) -> Parameters:
    if not nodes:
        implicit = len(scope.parameters) - 1
        return Parameters(required=implicit, spreads=implicit > 1)
    kinds = Counter(node.kind for node in nodes)
    plain = [node.kind in ("identifier", "destructured_parameter") for node in nodes]
    required = plain.index(False) if False in plain else len(plain)
    optional, rest = kinds["optional_parameter"], bool(kinds["splat_parameter"])
    keywords = {symbol(node["name"].text): node for node in nodes if node.kind == "keyword_parameter"}
    trailing_comma = _TRAILING_COMMA.match(nodes[-1].source.data, nodes[-1].end) is not None
    anonymous = tuple(index for index, each in enumerate(scope.parameters[1:]) if each.name in ("%*", "%**"))
    several = sum(plain) + optional > 1 or (any(plain) and rest)
    return Parameters(
        required=required,
        optional=optional,
        rest=rest,
        post=sum(plain) - required,
        keywords=tuple(keywords),
        keyword_rest=bool(kinds["hash_splat_parameter"]),
        required_keywords=frozenset(name for name, node in keywords.items() if node.get("value") is None),
        refuses_keywords=bool(kinds["hash_splat_nil"]),
        spreads=scope.kind is FunctionKind.BLOCK and (several or trailing_comma),
        anonymous=anonymous if scope.kind is FunctionKind.METHOD else (),
        only_forwards=nodes[0].text == "...",
        block_name=scope.block.name.removeprefix("%") if scope.block else None,
    )


def _prologue(c: Compiler, nodes: Sequence[Node]) -> None:
    """Makes the block's Proc, runs defaults, and then takes destructured parameters apart."""
    block = c.scope.block
    if block and not (c.scope.passes_block_on(block) or c.scope.defers_block(block)):
        if c.scope.kind is FunctionKind.METHOD:
            c.own_block_as_proc(proc := c.temporary())
        else:
            proc = c.ask(SELF, "__received_block")
        c.write(block, proc)
    for node in nodes:
        c.top = c.local_count
        if node.variable and (default := node.get("value")):
            c.jump_if(node.variable.slot, False, given := Label(), Test.ABSENT)
            if node.effects & Effect.WRITES:
                c.write(node.variable, c.value(None))
            c.write(node.variable, c.value(default))
            c.place(given)
    c.top = c.local_count
    for node in nodes:
        if node.variable and node.kind == "destructured_parameter":
            assign(c, node, node.variable.slot)


def _for_parameters(c: Compiler, pattern: Node) -> Parameters:
    """The body of a `for` is a block that copies its parameters to the loop's variables."""
    several = pattern.kind == "left_assignment_list"
    targets = pattern.children if several else [pattern]
    for slot, target in enumerate(targets, start=1):
        assign(c, target, slot)
    required = next((index for index, each in enumerate(targets) if each.kind in REST_TARGETS), len(targets))
    rest = required < len(targets)
    return Parameters(required=required, rest=rest, post=len(targets) - required - rest, spreads=several)


@compiles("for")
def _for(c: Compiler, node: Node, dst: int | None) -> None:
    pattern = node["pattern"]
    if pattern.kind == "left_assignment_list" and any(each.kind == "element_reference" for each in pattern.children):
        c.refuse(node, "an element among several variables of a for, which CRuby miscompiles")
    c.reuse(dst)
    c.emit(op.Send, c.value(node["value"].children[0]), "each", block=c.block(node), dst=dst)


@compiles("lambda")
def _lambda(c: Compiler, node: Node, dst: int | None) -> None:
    c.emit(op.Send, SELF, "__lambda_literal", Lookup.BUILTIN, block=c.block(node["body"]), dst=dst)


def _nested(c: Compiler, node: Node, name: str) -> Function:
    return FunctionCompiler(node, name, c.in_prelude).build(name, not c.in_prelude)


@compiles("method", "singleton_method")
def _method(c: Compiler, node: Node, dst: int | None) -> None:
    c.reuse(dst)
    owner = node.get("object")
    if owner and unwrap(owner).kind in _LITERALS:
        raise owner.error("cannot define singleton method for literals")
    function = _nested(c, node, method_name(node["name"].text))
    c.emit(op.Define, c.value(owner) if owner else SELF, function, owner is not None, dst=dst)


@compiles("class", "module")
def _module(c: Compiler, node: Node, dst: int | None) -> None:
    if c.scope.home.kind is FunctionKind.METHOD:
        raise node.error(f"{node.kind} definition in method body")
    superclass = node.items("superclass")
    owner, name = constant_owner(c, node["name"], superclass[0].effects if superclass else 0)
    module = c.ask(owner, f"__open_{node.kind}", name_slot(c, name), *c.values(superclass))
    c.emit(op.RunBody, module, _nested(c, node, f"<{node.kind}:{name}>"), dst=dst)


@compiles("singleton_class")
def _singleton_class(c: Compiler, node: Node, dst: int | None) -> None:
    c.emit(op.RunBody, c.ask(c.value(node["value"]), "__open_singleton"), _nested(c, node, "singleton class"), dst=dst)


def _method_symbol(c: Compiler, node: Node) -> int:
    if node.kind == "global_variable":
        raise node.error("this is not the name of a method")
    return c.value(node) if node.kind.endswith("symbol") else name_slot(c, method_name(node.text))


@compiles("alias")
def _alias(c: Compiler, node: Node, dst: int | None) -> None:
    if node["name"].kind == node["alias"].kind == "global_variable":
        if re.fullmatch(r"\$[1-9]\d*", node["alias"].text):
            raise node["alias"].error("can't make alias for the number variables")
        c.refuse(node, "aliases of global variables", dst)
        return
    c.helper(SELF, "__alias", _method_symbol(c, node["name"]), _method_symbol(c, node["alias"]))
    c.literal(None, dst)


@compiles("undef")
def _undef(c: Compiler, node: Node, dst: int | None) -> None:
    for name in node.children:
        c.helper(SELF, "__undef", _method_symbol(c, name))
    c.literal(None, dst)


def _result_line(body: Node | None) -> int | None:
    while body and body.kind in ("program", "body_statement", "block_body", "do", "else"):
        body = next((child for child in reversed(body.children) if child.kind not in ("rescue", "ensure")), None)
    return body.position.line if body else None
