"""Calls: methods, operators, `super` and `yield`."""

from collections.abc import Sequence

from attrs import evolve, frozen

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, BlockSource, Function, FunctionKind, Lookup, Test
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, compiles, is_negation, short_circuit
from refjit.model.syntax.literals import BATCH, method_name, positional, split_keywords
from refjit.model.syntax.text import number
from refjit.model.syntax.tree import Node

_UNARY_NAMES = {"-": "-@", "+": "+@", "not": "!"}
_PRELUDE_NAMES = {"block_given?": "__block_given?", "raise": "__raise"}


@frozen
class Arguments:
    slots: tuple[int, ...] = ()
    splats: frozenset[int] = frozenset()
    keywords: bool = False
    block: Function | BlockSource | int | None = None

    def fields(self) -> dict[str, object]:
        return {"arguments": self.slots, "splats": self.splats, "keywords": self.keywords, "block": self.block}


def arguments(c: Compiler, nodes: Sequence[Node], later: int = 0) -> Arguments:
    passed = nodes[-1] if nodes and nodes[-1].kind == "block_argument" else None
    if passed and not c.scope.home.passes_block_on(passed.variable):
        later |= passed.effects
    items, pairs = split_keywords(nodes[:-1] if passed else nodes)
    if len(items) > BATCH:
        items = [c.node.derive("splat_argument", [c.node.derive("array", items)])]
    keywords = c.node.derive("hash", pairs)
    hidden = pairs[0].variable if len(pairs) == 1 else None
    slots, splats = positional(c, items, later if hidden else later | keywords.effects)
    if pairs:
        slots.append(c.read(hidden) if hidden else c.value(keywords))
    return Arguments(tuple(slots), splats, bool(pairs), _passed_block(c, passed) if passed else None)


def _passed_block(c: Compiler, node: Node) -> BlockSource | int:
    if c.scope.home.passes_block_on(node.variable):
        return BlockSource.OWN
    top = c.top
    value = c.value(node.children[0])
    c.top = top
    return c.ask(value, "__to_proc")


def _with_block(c: Compiler, given: Arguments, node: Node) -> Arguments:
    block = node.get("block")
    if block and given.block is not None:
        raise block.error("both a block argument and a block are given")
    return evolve(given, block=c.block(block)) if block else given


def send(
    c: Compiler, receiver: int, name: str, lookup: Lookup, given: Arguments, dst: int | None, operator: bool = False
) -> None:
    plain = operator and not given.splats and not given.keywords and given.block is None
    c.emit(op.Operator if plain else op.Send, receiver, name, lookup, **given.fields(), dst=dst)


def lookup_for(c: Compiler, receiver: Node | None, operator: bool = False) -> Lookup:
    if operator and c.in_prelude:
        return Lookup.BUILTIN
    return Lookup.SELF if receiver is None or receiver.kind == "self" else Lookup.PUBLIC


def call_name(c: Compiler, name: str, lookup: Lookup) -> tuple[str, Lookup]:
    """In the prelude, some names go straight to the core library."""
    if not c.in_prelude:
        return name, lookup
    name = name if lookup is Lookup.PUBLIC else _PRELUDE_NAMES.get(name, name)
    return name, Lookup.BUILTIN if is_hidden(name) else lookup


def is_hidden(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


@compiles("call")
def _call(c: Compiler, node: Node, dst: int | None) -> None:
    target, method, listed = node.get("receiver"), node.get("method"), node.get("arguments")
    if method and method.kind == "super" and target is None:
        _super(c, node, dst)
        return
    c.reuse(dst)
    receiver = c.value(target, listed.effects if listed else 0) if target else SELF
    absent, done = Label(), Label()
    if node.operator == "&.":
        c.jump_if(receiver, True, absent, Test.NIL)
    given = _with_block(c, arguments(c, node.items("arguments")), node)
    name, lookup = call_name(c, method_name(method.text) if method else "call", lookup_for(c, target))
    c.node = method or node
    is_operator = method is not None and method.kind == "operator" and len(given.slots) == 1
    send(c, receiver, name, lookup, given, dst, is_operator)
    if node.operator == "&.":
        c.jump(done)
        c.place(absent)
        c.literal(None, dst)
        c.place(done)


@compiles("element_reference")
def _element_reference(c: Compiler, node: Node, dst: int | None) -> None:
    target, *indices = [child for child in node.children if child.role != "block"]
    c.reuse(dst)
    receiver = c.value(target, node.derive("argument_list", indices).effects)
    given = _with_block(c, arguments(c, indices), node)
    send(c, receiver, "[]", lookup_for(c, target, True), given, dst, operator=True)


@compiles("binary")
def _binary(c: Compiler, node: Node, dst: int | None) -> None:
    left, right = node["left"], node["right"]
    decisive = short_circuit(node)
    if decisive is None:
        c.reuse(dst)
        receiver = c.value(left, right.effects)
        operand = c.value(right)
        c.emit(op.Operator, receiver, node.operator, lookup_for(c, left, True), arguments=(operand,), dst=dst)
        return
    done = Label()
    if dst is None and left.kind != "range":
        c.branch(left, decisive, done)
    else:
        c.compile(left, result := c.result(dst))
        c.jump_if(result, decisive, done)
    c.compile(right, dst)
    c.place(done)


@compiles("unary")
def _unary(c: Compiler, node: Node, dst: int | None) -> None:
    operand = node["operand"]
    if node.operator in ("-", "+") and operand.kind in ("integer", "float") and operand.start == node.start + 1:
        c.literal(-number(operand) if node.operator == "-" else number(operand), dst)
    elif c.in_prelude and is_negation(node):
        condition = node.derive("parenthesized_statements", [operand])
        false, true = node.derive("false"), node.derive("true")
        c.compile(node.derive("conditional", condition=condition, consequence=false, alternative=true), dst)
    else:
        c.reuse(dst)
        name = _UNARY_NAMES.get(node.operator, node.operator)
        c.emit(op.Operator, c.value(operand), name, lookup_for(c, operand, True), dst=dst)


@compiles("yield")
def _yield(c: Compiler, node: Node, dst: int | None) -> None:
    if c.scope.home.kind is FunctionKind.EVAL:
        raise node.unsupported("yield in eval")
    if c.scope.home.kind is not FunctionKind.METHOD:
        raise node.error("Invalid yield")
    c.reuse(dst)
    given = arguments(c, node.children[0].children if node.children else ())
    if given.block is not None:
        raise node.error("yield takes no block argument")
    c.emit(op.Yield, **given.fields(), dst=dst)


@compiles("super")
def _super(c: Compiler, node: Node, dst: int | None) -> None:
    c.reuse(dst)
    listed = node.get("arguments")
    given = _with_block(c, arguments(c, listed.children if listed else _own_arguments(c, node)), node)
    send(c, SELF, "super", Lookup.SUPER, evolve(given, block=BlockSource.OWN) if given.block is None else given, dst)


def _own_arguments(c: Compiler, node: Node) -> list[Node]:
    """What a bare `super` passes: the present values of the method's parameters."""
    if c.scope.home.kind is FunctionKind.EVAL:
        raise node.unsupported("super without arguments in eval")
    if c.scope.kind is not FunctionKind.METHOD:
        c.helper(SELF, "__check_implicit_super")
    listed = c.scope.home.parameter_list
    items: list[Node] = []
    keywords: list[Node] = []
    for parameter in listed.children if listed else ():
        if parameter.variable is None or parameter.kind == "block_parameter":
            continue
        value = node.derive("identifier")
        value.variable = parameter.variable
        match parameter.kind:
            case "splat_parameter":
                items.append(node.derive("splat_argument", [value]))
            case "keyword_parameter":
                keywords.append(node.derive("pair", key=parameter["name"].derive("hash_key_symbol"), value=value))
            case "hash_splat_parameter":
                keywords.insert(0, node.derive("hash_splat_argument", [value]))
            case _:
                items.append(value)
    return items + keywords
