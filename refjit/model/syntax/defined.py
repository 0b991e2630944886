"""`defined?`, which examines an expression and evaluates only the receivers in it."""

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Handler
from refjit.model.objects.encodings import US_ASCII
from refjit.model.syntax.builder import Label
from refjit.model.syntax.calls import as_call, call_on, is_super
from refjit.model.syntax.compiler import Compiler, compiles
from refjit.model.syntax.tree import Node
from refjit.model.syntax.variables import check_assignable, constant_owner, name_slot

_NAMED = ("instance_variable", "global_variable", "class_variable", "constant")
_COLLECTIONS = ("array", "hash", "pair", "argument_list", "splat_argument", "hash_splat_argument")
_DESCRIPTIONS = {
    **{kind: kind for kind in ("self", "nil", "true", "false", "constant", "yield", "super", "assignment")},
    "instance_variable": "instance-variable",
    "global_variable": "global-variable",
    "class_variable": "class variable",
    "scope_resolution": "constant",
    "operator_assignment": "assignment",
}


@compiles("defined")
def _defined(c: Compiler, node: Node, dst: int | None) -> None:
    undefined, done = Label(), Label()
    earlier_error, start = c.produce(op.GetGlobal, "$!"), c.pc
    description = _examine(c, node.children[0], undefined)
    end = c.pc
    c.emit(op.NewString, description, US_ASCII, True, dst=dst)
    c.jump(done)
    c.handlers.append(Handler(start, end, c.pc, c.temporary(), ensures=False))
    c.emit(op.SetGlobal, earlier_error, "$!")
    c.place(undefined)
    c.literal(None, dst)
    c.place(done)


def _simplified(node: Node) -> Node:
    while node.kind in ("parenthesized_statements", "begin") and len(node.children) < 2:
        if node.kind == "begin" and node.children and node.children[0].kind in ("rescue", "ensure"):
            break
        node = node.children[0] if node.children else node.derive("nil")
    return node


def _examine(c: Compiler, node: Node, undefined: Label) -> str:
    """Jumps to `undefined`, or gives what the expression is if it falls through."""
    node, top = _simplified(node), c.top
    description = _DESCRIPTIONS.get(node.kind, "expression")
    if node.kind in _NAMED:
        c.jump_if(c.ask(SELF, f"__defines_{node.kind}?", name_slot(c, node.text)), False, undefined)
    elif node.kind == "scope_resolution":
        _constant_scope(c, node, undefined)
    elif node.kind == "yield":
        c.jump_if(c.ask(SELF, "__block_given?"), False, undefined)
    elif is_super(node):
        c.jump_if(c.ask(SELF, "__defines_super?"), False, undefined)
        description = "super"
    elif node.kind == "identifier" and node.variable:
        description = "local-variable"
    elif node.kind == "identifier" and node.text not in ("__FILE__", "__LINE__", "__ENCODING__"):
        _require_method(c, SELF, node.text, False, undefined)
        description = "method"
    elif as_call(node) and node.get("block") is None:
        _receiver(c, node, "", undefined)
        description = "method"
    elif node.kind == "assignment" and as_call(node["left"]):
        _examine(c, node["right"], undefined)
        _receiver(c, node["left"], "=", undefined)
        description = "method"
    elif node.kind in ("assignment", "operator_assignment"):
        check_assignable(node["left"])
    elif node.kind in _COLLECTIONS:
        for child in node.children:
            _examine(c, child, undefined)
    c.top = top
    return description


def _evaluate(c: Compiler, node: Node, undefined: Label) -> int:
    """Examines a receiver and gives its value. Each call in a chain runs once."""
    node, top = _simplified(node), c.top
    if as_call(node):
        call_on(c, node, _receiver(c, node, "", undefined), top)
    elif node.kind == "scope_resolution":
        c.emit(op.GetConstant, node["name"].text, _constant_scope(c, node, undefined), dst=top)
    else:
        _examine(c, node, undefined)
        c.compile(node, c.temporary())
    c.top = top
    return c.temporary()


def _receiver(c: Compiler, node: Node, suffix: str, undefined: Label) -> int:
    call = as_call(node)
    assert call is not None
    target, name, listed = call
    for argument in listed:
        _examine(c, argument, undefined)
    receiver = _evaluate(c, target, undefined) if target else SELF
    _require_method(c, receiver, name + suffix, target is not None, undefined)
    return receiver


def _require_method(c: Compiler, receiver: int, name: str, explicit: bool, undefined: Label) -> None:
    c.jump_if(
        c.ask(receiver, "__defines_method?", name_slot(c, name), c.produce(op.Literal, explicit)), False, undefined
    )


def _constant_scope(c: Compiler, node: Node, undefined: Label) -> int:
    scope = node.get("scope")
    owner = _evaluate(c, scope, undefined) if scope else constant_owner(c, node)[0]
    c.jump_if(c.ask(owner, "__holds_constant?", name_slot(c, node["name"].text)), False, undefined)
    return owner
