"""Exits: the code that a failed guard jumps to.

An exit records which point was taken and where the interpreter is to go on, writes the running unit back
(`write_back.py`), and starts the chain walk, which converts every suspended unit further out.

Invariant: every exit converts the whole stack, and none returns to compiled code. So a caller may rely on the types
that its inlined callees return, and no guard needs a recovery of its own.
"""

from functools import partial

from refjit.abi.layout import FrameField, StateField
from refjit.codegen.code import Code, add, shared
from refjit.codegen.lir import Imm, Reg, Store
from refjit.compiler.builder import Builder
from refjit.compiler.deopt.headers import store_frame_address
from refjit.compiler.deopt.write_back import WriteBack
from refjit.compiler.scopes import Scope
from refjit.compiler.storage import header_address
from refjit.compiler.unit import DeoptPoint, Semantics


def emit_exit(b: Builder, write_back: WriteBack, point: DeoptPoint, number: int) -> None:
    """Emits the exit of `point`, which stores `number` to tell the runtime which one was taken."""
    chain = point.chain()
    innermost, code = chain[-1], b.code
    after_walk = b.stubs.rethrow if innermost.semantics is Semantics.RETHROW else b.stubs.resume
    set_target = partial(_set_walk_target, code, innermost.scope, after_walk)
    rest = write_back.block((innermost.scope, after_walk), write_back.convert(point, chain), set_target)
    with code.out_of_line(point.exit, rest):
        if point.ticks:  # bytecodes that have run, and are not yet counted
            code.emit(add(Reg.FUEL, Reg.FUEL, -point.ticks))
        code.emit(Store(shared(StateField.EXIT), Imm(number)))
        code.emit(Store(header_address(innermost.scope, FrameField.PC), Imm(innermost.pc)))


def _set_walk_target(code: Code, scope: Scope, stub: int) -> None:
    """Has the walk end by jumping to the stub, with FRAME at this scope's frame."""
    store_frame_address(code, shared(StateField.INNERMOST), scope.offset)
    code.emit(Store(shared(StateField.AFTER_WALK), Imm(stub)))
