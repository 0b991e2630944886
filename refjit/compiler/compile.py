"""Compiling one unit: a method, a block or an OSR entry, together with all that it inlines.

There is no graph IR. One forward pass interprets the bytecode abstractly, with a claim for each slot of each frame,
and emits LIR as it goes. Only loops are compiled more than once. Exits and replay stubs come last, for the deopt
points that survived those rounds.

Limit: a unit that is too large is `Declined`, and its entry stays interpreted (`state/budget.py`).
"""

from collections.abc import Mapping
from itertools import chain

from refjit.abi.layout import FrameField, frame_size
from refjit.codegen.class_dispatch import guard_receiver
from refjit.codegen.code import Code, add, at
from refjit.codegen.lir import Branch, Compute, Condition, Imm, IntOp, Jump, JumpTo, Label, Load, Op, Reg
from refjit.codegen.stubs import A, B
from refjit.compiler.builder import Builder
from refjit.compiler.calls.inlining import initial_claims
from refjit.compiler.deopt.exits import emit_exit
from refjit.compiler.deopt.replay_stubs import emit_replay_stub
from refjit.compiler.deopt.safepoints import poll
from refjit.compiler.deopt.write_back import WriteBack
from refjit.compiler.flow.osr import compile_osr_entry
from refjit.compiler.flow.traversal import traverse_scope
from refjit.compiler.host import Declined, Host
from refjit.compiler.peephole import thread_jumps
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER, LiteralBlock, Scope
from refjit.compiler.state.budget import MAX_WORK
from refjit.compiler.storage import Place
from refjit.compiler.unit import Entry, Unit
from refjit.lattice.claims import ANY_VALUE, Stack
from refjit.lattice.state import AbstractFrame
from refjit.lattice.types import MAYBE_ABSENT, Type
from refjit.model.bytecode import FunctionKind
from refjit.model.objects.world import MAX_DEPTH
from refjit.model.recursion import deeper_recursion

MAX_SLOTS = 2000
_FRAMES_PER_INSTRUCTION = 20  # of Python: the walk recurses into each inlined call and each loop


def compile_unit(host: Host, entry: Entry, types: Mapping[Place, Type], first_number: int) -> Unit:
    """For OSR, `types` are what the entry's slots hold now. The unit's points are numbered from `first_number`."""
    if any(frame.context.function.slot_count > MAX_SLOTS for frame in entry.frames):
        raise Declined(f"a frame has more than {MAX_SLOTS} slots")
    b = Builder(host, traverse_scope)
    try:
        with deeper_recursion(MAX_WORK * _FRAMES_PER_INSTRUCTION):
            _compile_body(b, entry, types)
    except Declined:
        host.wasted_work += b.budget.work
        raise
    host.wasted_work += b.budget.work - len(b.output.notes)
    emit_deopt_code(b, first_number)
    return finish_unit(b, entry)


def _compile_body(b: Builder, entry: Entry, types: Mapping[Place, Type]) -> None:
    b.code.emit(Label("body"))
    for scope, frame in zip(entry_scopes(b, entry), entry.frames, strict=True):
        b.activate(scope, frame.pc)
    if entry.at_loop:
        compile_osr_entry(b, entry.frames, types)
    else:
        b.path.push_frame(_called_frame(b.scope))
        poll(b)
        traverse_scope(b, 0)


def entry_scopes(b: Builder, entry: Entry) -> list[Scope]:
    scopes: list[Scope] = []
    for depth, frame in enumerate(entry.frames):
        has_outer = frame.context.function.kind in (FunctionKind.BLOCK, FunctionKind.EVAL)
        outer = scopes[frame.outer] if frame.outer is not None else IN_HEADER if has_outer else None
        block = LiteralBlock(frame.block[0], scopes[frame.block[1]]) if frame.block else IN_HEADER
        caller, call_pc = (scopes[-1], entry.frames[depth - 1].pc) if depth else (None, 0)
        scopes.append(b.output.scopes.scope(frame.context, caller, call_pc, outer, block, frame.receiver))
    return scopes


def _called_frame(scope: Scope) -> AbstractFrame:
    """The caller has stored self and the arguments, and nothing else. The prologue has tested the class of self."""
    function, parameters = scope.function, scope.function.parameters
    receiver = Stack(scope.receiver) if scope.receiver else ANY_VALUE
    arguments = [Stack(MAYBE_ABSENT) if has_default else ANY_VALUE for has_default in parameters.have_defaults]
    return AbstractFrame(initial_claims(function, [receiver, *arguments]), linked=True)


def emit_deopt_code(b: Builder, first_number: int) -> None:
    """A replay stub for each call, and an exit for each other point that a guard or a checker can take."""
    write_back = WriteBack(b)
    for number, point in enumerate(b.output.points, first_number):
        if point.reason is Reason.CALL:
            emit_replay_stub(b, write_back, point)
        elif point.forced or point.reason not in (Reason.POLL, Reason.RETURN):
            emit_exit(b, write_back, point, number)
    write_back.finish()


def finish_unit(b: Builder, entry: Entry) -> Unit:
    """Adds the prologue and the epilogue, which need the unit's final sizes."""
    output, spill_size = b.output, b.output.spill_size
    with b.code.out_of_line(output.epilogue):
        b.code.emit(add(Reg.SPILL, Reg.SPILL, spill_size), Load(B, at(Reg.FRAME, FrameField.RETURN)), JumpTo(B))
    stack_size = max(scope.end for scope in output.scopes) + frame_size(0)
    depth = max(scope.depth for scope in output.scopes)
    prologue, link = Code(), None
    if not entry.at_loop:
        if receiver := entry.frames[0].receiver:
            guard_receiver(prologue, receiver, link := b.host.new_word())
        prologue.emit(*_check_stack(b, stack_size + spill_size, depth))
    checks, *misses = prologue.sections
    return Unit(
        entry,
        thread_jumps([*checks, add(Reg.SPILL, Reg.SPILL, -spill_size), *b.code.finish(), *chain(*misses)]),
        b.code.first_out_of_line(),
        link,
        [*output.scopes],
        output.points,
        output.assumptions,
        spill_size,
        stack_size,
        depth,
        output.ledger,
        output.bridges,
        output.notes,
        output.joins,
    )


def _check_stack(b: Builder, size: int, depth: int) -> list[Op]:
    """Near the stack's limit the interpreter runs the call, so an overflow comes at the same depth in both tiers."""
    too_deep = Label()
    with b.code.out_of_line(too_deep):
        b.code.emit(Jump(b.stubs.called))
    return [
        Load(A, at(Reg.FRAME, FrameField.DEPTH)),
        Branch(Condition.GREATER, A, Imm(MAX_DEPTH - depth), too_deep),
        Compute(IntOp.SUB, A, Reg.SPILL, Reg.FRAME),
        Branch(Condition.LESS, A, Imm(size), too_deep),
    ]
