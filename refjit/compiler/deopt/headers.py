"""Writing the headers of inlined frames. abi/layout.py has the fields.

An inlined scope has its place on the stack but is frameless: nothing writes its header until a real call (`link`) or a
deopt (`build_frame`) needs one. A frame whose header has been written on this path is `linked`.

Invariant: an inlined frame's return address is the continuation stub from the start, so the walk passes over it. Only
the root of a unit can return into compiled code.
"""

from refjit.abi.layout import FrameField, continuation_word
from refjit.codegen.code import Code, add
from refjit.codegen.lir import Imm, Load, Mem, Store
from refjit.codegen.stubs import FRAME, A, Stubs
from refjit.compiler.builder import Builder
from refjit.compiler.host import Names
from refjit.compiler.scopes import LiteralBlock, Scope
from refjit.compiler.storage import header_address


def store_frame_address(code: Code, dst: Mem, offset: int) -> None:
    code.emit(add(A, FRAME, offset), Store(dst, A))


def hand_to_interpreter(code: Code, stubs: Stubs, caller: Scope, pc: int) -> None:
    """Makes the frame that `caller` called at `pc` return through the continuation stub."""
    call = caller.function.code[pc]
    code.emit(
        Store(Mem(FRAME, caller.end + FrameField.CONTINUATION), Imm(continuation_word(call.dst, call.size))),
        Store(Mem(FRAME, caller.end + FrameField.RETURN), Imm(stubs.continuation)),
    )


def link_to_caller(code: Code, caller: Scope, pc: int) -> None:
    """Records that `caller` is suspended at `pc`, and points its callee's header back at it."""
    code.emit(Store(header_address(caller, FrameField.PC), Imm(pc)))
    store_frame_address(code, Mem(FRAME, caller.end + FrameField.CALLER), caller.offset)


def describe_frame(code: Code, names: Names, scope: Scope) -> None:
    """Writes the header fields that describe the frame itself, but for those that only the running code knows.

    Such a lexical link or block is IN_HEADER, and was stored when the scope was entered.
    """

    def header(field: FrameField) -> Mem:
        return header_address(scope, field)

    code.emit(Load(A, Mem(FRAME, int(FrameField.DEPTH))), add(A, A, scope.depth), Store(header(FrameField.DEPTH), A))
    code.emit(Store(header(FrameField.CONTEXT), Imm(names.context_word(scope.context))))
    store_frame_address(code, header(FrameField.LOCALS), scope.offset)
    if scope.outer is None:
        code.emit(Store(header(FrameField.OUTER), Imm(0)))
    elif isinstance(scope.outer, Scope):
        store_frame_address(code, header(FrameField.OUTER), scope.outer.offset)
    if scope.block is None:
        code.emit(Store(header(FrameField.BLOCK), Imm(0)))
    elif isinstance(scope.block, LiteralBlock):
        code.emit(Store(header(FrameField.BLOCK), Imm(names.context_word(scope.block.context))))
        store_frame_address(code, header(FrameField.BLOCK_OUTER), scope.block.outer.offset)


def build_frame(code: Code, stubs: Stubs, names: Names, scope: Scope) -> None:
    """Compiled code never returns through an inlined frame, so its header is written as already converted."""
    assert scope.caller is not None
    link_to_caller(code, scope.caller, scope.call_pc)
    hand_to_interpreter(code, stubs, scope.caller, scope.call_pc)
    describe_frame(code, names, scope)


def link(b: Builder, depth: int) -> None:
    """Writes the header of the scope at `depth`, unless this path has already. The frame is then `linked`."""
    if not b.path.state.frames[depth].linked:
        build_frame(b.code, b.stubs, b.names, b.active[depth].scope)
        b.path.set_frame(depth, linked=True)
