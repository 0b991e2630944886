"""Real calls: to another unit, or to the interpreter for the generic path of any instruction.

The caller is not written back. Its constants stay unstored, its Floats unboxed and its objects virtual, unless the
callee can reach them. The call site's replay stub finishes that work if a deopt comes while the call is in progress.

Invariants: during the call no register holds a value, every frame of the unit has a header, and each frame that a
passed block can reach is shared. Afterwards no claim remains that the callee could have made false.
"""

from collections.abc import Callable, Mapping
from typing import Any

from refjit.abi import words
from refjit.abi.layout import ClassId, FrameField
from refjit.codegen.code import add
from refjit.codegen.lir import (
    FLOAT_REGISTERS,
    Branch,
    Condition,
    FloatLoad,
    FloatStore,
    Imm,
    Jump,
    Label,
    LoadAddress,
    Mem,
    Move,
    Reg,
    Store,
)
from refjit.codegen.stubs import A
from refjit.compiler.builder import Builder
from refjit.compiler.calls.capture import forget_shared, guard_not_captured, reachable_from, share
from refjit.compiler.deopt.headers import link, link_to_caller
from refjit.compiler.deopt.materialization import escape
from refjit.compiler.deopt.safepoints import call_site
from refjit.compiler.operands import flush_cached, make_current
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER, GivenBlock, LiteralBlock, Scope
from refjit.compiler.storage import Place, SpillUse, home_address
from refjit.lattice.claims import Cached, Claims, Home, Register, Stack, location_of
from refjit.lattice.homes import save_area
from refjit.lattice.join import placed
from refjit.lattice.types import VALUE, Instance, Type, without_nil
from refjit.model.bytecode import SELF, BlockSource, Call, Function, Yield
from refjit.model.liveness import successors

_FIXED_CLASSES = (ClassId.NIL, ClassId.TRUE, ClassId.FALSE, ClassId.SYMBOL, ClassId.BIGNUM)


def own_block(b: Builder) -> GivenBlock:
    """The block that `yield` would call here."""
    *_, home = b.scope.lexical_chain()
    return IN_HEADER if home.outer is IN_HEADER else home.block


def passed_block(b: Builder, call: Call) -> GivenBlock:
    if isinstance(call.block, Function):
        return LiteralBlock(b.host.world.block_context(call.block, b.scope.context), b.scope)
    if call.block is BlockSource.OWN:
        return own_block(b)
    return None if call.block is None else IN_HEADER


def generic(b: Builder) -> None:
    """Has the interpreter run the current instruction, on operands that are in their slots."""
    instruction = b.instruction
    blocks: list[GivenBlock] = []
    if isinstance(instruction, Call):
        blocks = [own_block(b) if isinstance(instruction, Yield) else passed_block(b, instruction)]
        if b.scope.outer is not None:  # a block's own `&block` is read by a call that does not name it
            blocks.append(b.scope.block)
    exposed = expose(b, blocks)
    operands = [b.place(slot) for slot in dict.fromkeys((SELF, *instruction.reads()))]
    escape(b, *operands)
    for place in operands:
        make_current(b, place)
    call_out(b, exposed, lambda: b.code.emit(Jump(b.stubs.step)))


def expose(b: Builder, blocks: list[GivenBlock]) -> list[Scope]:
    """Shares every frame that these blocks can reach. Returns those to guard against capture after the call."""
    reached = dict.fromkeys(scope for block in blocks for scope in reachable_from(block))
    scopes = [scope for scope in reached if b.path.state.frames[scope.depth].no_capture]
    for scope in scopes:
        share(b, scope.depth)
    return scopes


def call_out(b: Builder, exposed: list[Scope], jump: Callable[[], None]) -> None:
    """Calls, with FRAME at the callee's, and goes on to the next instruction with the result."""
    scope, code, call = b.scope, b.code, b.instruction
    b.keep_only(b.activation.liveness.during[b.pc])
    b.path.prune()
    flush_cached(b)
    forget_shared(b)
    _forget_clobbered(b)
    for depth in range(b.depth + 1):
        link(b, depth)
    link_to_caller(code, scope, b.pc)
    b.flush_ticks()

    in_registers = b.path.state
    saves = _save_homes(b, in_registers.frames[-1].claims)
    code.emit(*(FloatStore(home_address(home), FLOAT_REGISTERS[register.index]) for register, home in saves.items()))
    if saves:
        b.path.set_claims(b.depth, _relocated(b, in_registers.frames[-1].claims))
    site, return_address = call_site(b)
    code.emit(add(Reg.FRAME, Reg.FRAME, scope.end), LoadAddress(A, return_address))
    code.emit(Store(Mem(Reg.FRAME, int(FrameField.RETURN)), A))
    jump()
    code.emit(Jump(site.exit), return_address)  # not executed: the walk finds the replay stub by this jump

    unwinding = Label()
    code.emit(Branch(Condition.EQUAL, A, Imm(words.ABSENT), unwinding))
    with code.out_of_line(unwinding, b.point(Reason.ERROR).exit):
        code.emit(add(Reg.FRAME, Reg.FRAME, -scope.end))
    if not any(successors(scope.function, b.pc)):  # `break` and the like always unwind
        code.emit(Jump(unwinding))
        return
    b.force(site)  # where a checker may force a lazy deopt
    code.emit(add(Reg.FRAME, Reg.FRAME, -scope.end))
    code.emit(*(FloatLoad(FLOAT_REGISTERS[register.index], home_address(home)) for register, home in saves.items()))
    b.path.assume(in_registers)
    if call.dst is not None:
        code.emit(Move(Reg.R0, A))
        b.path.put(b.place(call.dst), Cached(int(Reg.R0), VALUE))

    after = b.pc + call.size
    b.kill_dead_at(after)
    guard_not_captured(b, exposed, after)
    b.queue_at(after)


def _save_homes(b: Builder, claims: Claims) -> dict[Register, Home]:
    return {register: b.output.ledger.home((SpillUse.SAVE, rank)) for register, rank in save_area(claims).items()}


def _relocated(b: Builder, claims: Claims) -> Claims:
    """The claims while the call is in progress: what the registers held is in the save area."""
    homes: Mapping[Any, Home] = _save_homes(b, claims)
    return tuple(placed(claim, homes[location_of(claim)]) if location_of(claim) in homes else claim for claim in claims)


def _forget_clobbered(b: Builder) -> None:
    """The callee may define methods and constants, and give any real object a singleton class."""
    b.path.forget_checks()
    for owner in b.path.state.owners():
        for slot, claim in enumerate(b.path.state.claims(owner)):
            if isinstance(claim, Stack) and _may_change_class(without_nil(claim.type)):
                b.path.put(Place(owner, slot), Stack(VALUE))


def _may_change_class(type: Type) -> bool:
    return isinstance(type, Instance) and type.class_id not in _FIXED_CLASSES
