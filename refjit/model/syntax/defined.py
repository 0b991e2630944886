"""`defined?`, which examines an expression and evaluates only the receivers in it."""

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Handler
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, compiles, short_circuit
from refjit.model.syntax.literals import frozen_string
from refjit.model.syntax.tree import Node
from refjit.model.syntax.variables import constant_owner, global_name, name_slot

_ALWAYS = {
    "self": "self",
    "nil": "expression",
    "true": "expression",
    "false": "expression",
    "assignment": "assignment",
    "operator_assignment": "assignment",
}


@compiles("defined")
def _defined(c: Compiler, node: Node, dst: int | None) -> None:
    undefined, done = Label(), Label()
    earlier_error, start = c.produce(op.GetGlobal, "$!"), c.pc
    description = _examine(c, node.children[0], undefined)
    end = c.pc
    frozen_string(c, description, dst)
    c.jump(done)
    c.handlers.append(Handler(start, end, c.pc, c.temporary(), ensures=False))
    c.emit(op.SetGlobal, earlier_error, "$!")
    c.place(undefined)
    c.literal(None, dst)
    c.place(done)


def _examine(c: Compiler, node: Node, undefined: Label) -> str:
    raise node.unsupported("defined?")
