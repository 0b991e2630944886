"""Calls: methods, operators, `super` and `yield`."""

from collections.abc import Sequence

from attrs import evolve, frozen

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, SENDERS, BlockSource, Function, FunctionKind, Lookup, Test
from refjit.model.objects.values import symbol
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, compiles, negated, short_circuit, total_effects, unwrap
from refjit.model.syntax.literals import (
    BATCH,
    is_constant_collection,
    is_plain_string,
    method_name,
    plain_symbol,
    positional,
    split_keywords,
)
from refjit.model.syntax.tree import Node

_UNARY_NAMES = {"-": "-@", "+": "+@", "not": "!"}
_PRELUDE_NAMES = {"block_given?": "__block_given?", "raise": "__raise"}
_INERT = frozenset(
    {"integer", "float", "nil", "true", "false", "self", "simple_symbol", "hash_key_symbol", "lambda"}
    | {"constant", "instance_variable", "class_variable", "global_variable"}
)


@frozen
class Arguments:
    slots: tuple[int, ...] = ()
    splats: frozenset[int] = frozenset()
    keywords: bool = False
    block: Function | BlockSource | int | None = None

    def fields(self) -> dict[str, object]:
        return {"arguments": self.slots, "splats": self.splats, "keywords": self.keywords, "block": self.block}


def arguments(
    c: Compiler, nodes: Sequence[Node], later: int = 0, copies: bool = False, sent: bool = False
) -> Arguments:
    """`copies` asks for a copy of a splat even if CRuby would share it. With `sent`, the first may name a method."""
    passed = nodes[-1] if nodes and nodes[-1].kind == "block_argument" else None
    if passed and not c.scope.home.passes_block_on(passed.variable):
        later |= passed.effects
    items, pairs = split_keywords(nodes[:-1] if passed else nodes)
    if len(items) > BATCH:
        items = [c.node.derive("splat_argument", [c.node.derive("array", items)])]
    hidden = pairs[0].variable if len(pairs) == 1 else None
    trailing = [*pairs, passed] if passed else pairs
    shares = not copies and all(_is_inert(part) for node in trailing for part in node.children)
    slots, splats = positional(c, items, later if hidden else later | total_effects(pairs), shares)
    if hidden:
        slots.append(c.read(hidden))
    elif len(pairs) == 1 and pairs[0].kind != "pair":
        selector = slots[0] if sent and slots and 0 not in splats else None
        keywords, block = _double_splat(c, pairs[0].children[0], passed, selector)
        return Arguments((*slots, keywords), splats, True, block)
    elif pairs:
        slots.append(_keywords(c, pairs, bool(splats)))
    return Arguments(tuple(slots), splats, bool(pairs), _passed_block(c, passed) if passed else None)


def _is_inert(node: Node) -> bool:
    """Whether CRuby trusts it to change no splat before it, although `to_proc` or `const_missing` still can."""
    if node.kind in ("array", "scope_resolution"):
        return all(map(_is_inert, node.children))
    if node.kind == "identifier":
        return node.variable is not None
    literal = node.kind in ("string", "delimited_symbol") and all(
        part.kind != "interpolation" for part in node.children
    )
    return literal or node.kind in _INERT


def _double_splat(
    c: Compiler, operand: Node, passed: Node | None, selector: int | None
) -> tuple[int, BlockSource | int | None]:
    """A call's only keywords, and its block. The Hash is copied after an inert block has become a Proc."""
    top = c.top
    value = c.value(operand)
    c.top = top
    table = c.ask(value, "__to_hash") if selector is None else c.ask(value, "__to_sent_hash", selector)
    block = _passed_block(c, passed) if passed and all(map(_is_inert, passed.children)) else None
    c.helper(table, "__as_keywords", c.produce(op.Literal, passed is not None and not c.in_prelude), dst=table)
    return table, _passed_block(c, passed) if passed and block is None else block


def _keywords(c: Compiler, pairs: Sequence[Node], after_splat: bool) -> int:
    names = [name for pair in pairs if pair.kind == "pair" and (name := plain_symbol(pair["key"]))]
    if len(set(names)) < len(names) == len(pairs) and not after_splat:  # a repeated one takes its last place too
        slots = c.values([pair["value"] for pair in pairs])
        last = {name: slots[index] for index, name in enumerate(names) if name not in names[index + 1 :]}
        return c.produce(op.NewHash, tuple(last), tuple(last.values()))
    return c.value(c.node.derive("hash", pairs))


def _passed_block(c: Compiler, node: Node) -> BlockSource | int:
    if c.scope.home.passes_block_on(node.variable):
        return BlockSource.OWN
    if node.variable and c.scope.home.defers_block(node.variable):
        return c.read(node.variable, passing_on=True)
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


def as_call(node: Node) -> tuple[Node | None, str, Sequence[Node]] | None:
    """The receiver, name and arguments of a call, however it is written."""
    match node.kind:
        case "call" if not is_super(node):
            method = node.get("method")
            return node.get("receiver"), method_name(method.text) if method else "call", node.items("arguments")
        case "element_reference":
            return node["object"], "[]", [child for child in node.children if child.role is None]
        case "binary" if short_circuit(node) is None:
            return node["left"], node.operator, [node["right"]]
        case "unary":
            return node["operand"], _UNARY_NAMES.get(node.operator, node.operator), []
    return None


def is_super(node: Node) -> bool:
    method = node.get("method") if node.kind == "call" and node.get("receiver") is None else node
    return method is not None and method.kind == "super"


@compiles("call", "element_reference", "binary", "unary")
def _call(c: Compiler, node: Node, dst: int | None) -> None:
    if c.in_prelude and (opposite := negated(node)):
        condition = node.derive("parenthesized_statements", [opposite])
        false, true = node.derive("false"), node.derive("true")
        c.compile(node.derive("conditional", condition=condition, consequence=false, alternative=true), dst)
    elif call := as_call(node):
        target, name, listed = call
        c.reuse(dst)
        freezes = name == "freeze" and not listed and node.get("block") is None
        if freezes and target and is_plain_string(target):
            c.helper(c.value(target), "__frozen_literal", dst=dst)
        elif freezes and target and is_constant_collection(unwrap(target)):
            empty = "%{}" if unwrap(target).kind == "hash" else "%[]"
            site = f"%{target.text} at {target.position}" if unwrap(target).children else empty
            c.helper(c.value(target), "__frozen_once", c.produce(op.Literal, symbol(site)), dst=dst)
        else:
            call_on(c, node, c.value(target, total_effects(listed)) if target else SELF, dst)
    elif node.kind == "binary":
        _short_circuit(c, node, dst)
    else:
        _super(c, node, dst)


def call_on(c: Compiler, node: Node, receiver: int, dst: int | None) -> None:
    """The rest of a call, once its receiver has been evaluated."""
    call = as_call(node)
    assert call is not None
    target, name, listed = call
    lookup = lookup_for(c, target, node.kind != "call")
    if c.in_prelude and name == "__send__" and listed and (selector := plain_symbol(listed[0])):
        name, listed, lookup = selector.name, listed[1:], Lookup.SELF
    else:
        name, lookup = call_name(c, name, lookup)
    absent, done = Label(), Label()
    if node.operator == "&.":
        c.jump_if(receiver, True, absent, Test.NIL)
    given = _with_block(c, arguments(c, listed, sent=name in SENDERS and not c.in_prelude), node)
    method = node.get("method")
    c.node = method or (node.at(target.end) if target and node.kind == "binary" else node)  # for backtraces
    dotted_operator = method is not None and method.kind == "operator" and len(listed) == 1
    send(c, receiver, name, lookup, given, dst, operator=node.kind != "call" or dotted_operator)
    if node.operator == "&.":
        c.jump(done)
        c.place(absent)
        c.literal(None, dst)
        c.place(done)


def _short_circuit(c: Compiler, node: Node, dst: int | None) -> None:
    decisive, done = bool(short_circuit(node)), Label()
    if dst is None:
        c.branch(node["left"], decisive, done)
    else:
        c.compile(node["left"], dst)
        c.jump_if(dst, decisive, done)
    c.compile(node["right"], dst)
    c.place(done)


@compiles("yield")
def _yield(c: Compiler, node: Node, dst: int | None) -> None:
    if c.scope.home.kind not in (FunctionKind.METHOD, FunctionKind.EVAL):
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
        c.refuse(node, "super without arguments in eval")
    if c.scope.kind is not FunctionKind.METHOD:
        c.helper(SELF, "__check_implicit_super")
    listed = c.home.items("parameters")
    items: list[Node] = []
    keywords: list[Node] = []
    for parameter in sorted(listed, key=_is_optional_keyword):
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
    if len(keywords) > 1 and keywords[0].kind == "hash_splat_argument":
        c.helper(c.value(keywords[0].children[0]), "__check_plain_dup")
    return items + keywords


def _is_optional_keyword(parameter: Node) -> bool:
    return parameter.kind == "keyword_parameter" and parameter.get("value") is not None
