"""The traversal of a scope's bytecode, which hands each instruction to its handler.

Instructions are compiled in order of pc. Every jump but a loop's back edge goes forward, so all the edges into an
instruction are known, and are merged, before it is compiled.

Limits: an instruction that has never run gets an `unreached` exit in place of code. Rescue and ensure handlers are
reached by unwinding only in the interpreter, after an `error` exit.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from refjit.codegen.lir import Jump, Label
from refjit.compiler import variables
from refjit.compiler.builder import Builder
from refjit.compiler.calls import blocks, sends
from refjit.compiler.calls.callout import generic
from refjit.compiler.flow import control
from refjit.compiler.flow.loops import compile_loop
from refjit.compiler.flow.merging import group_by_escapes, merge
from refjit.compiler.intrinsics import arrays
from refjit.compiler.operands import finish
from refjit.compiler.profile import Reason
from refjit.compiler.state.path import Edge
from refjit.compiler.unit import Note
from refjit.lattice.claims import Constant
from refjit.model import bytecode as op


def _literal(b: Builder, instruction: op.Literal) -> bool:
    finish(b, b.names.constant(instruction.value))
    return True


def _move(b: Builder, instruction: op.Move) -> bool:
    if instruction.dst is not None:
        variables.assign(b, b.place(instruction.src), b.place(instruction.dst))
    b.advance()
    return True


# Each ends the current path, or returns False for the generic one. Unlisted instructions are always generic.
WITHOUT_PROFILE: dict[type[op.Instruction], Callable[[Builder, Any], bool]] = {
    op.Literal: _literal,
    op.Move: _move,
    op.GetOuter: variables.get_outer,  # these two have no generic path: it would find the outer slot stale
    op.SetOuter: variables.set_outer,
    op.NewArray: arrays.new_array,
    op.NewHash: arrays.new_hash,
    op.Element: arrays.element,
    op.Jump: control.jump,
    op.Branch: control.branch,
    op.Return: control.plain_return,
}
WITH_PROFILE: dict[type[op.Instruction], Callable[[Builder, Any], bool]] = {
    op.GetIvar: variables.get_ivar,
    op.SetIvar: variables.set_ivar,
    op.GetGlobal: variables.get_global,
    op.SetGlobal: variables.set_global,
    op.GetConstant: variables.get_constant,
    op.Send: sends.compile_send,
    op.Operator: sends.compile_send,
    op.Yield: blocks.compile_yield,
    op.Break: control.break_out,
    op.ReturnFromMethod: control.return_from_method,
}


def traverse_scope(b: Builder, pc: int) -> None:
    """Compiles the innermost scope, from the current path at `pc`."""
    b.queue_at(pc)
    traverse_rest(b, pc)


def traverse_rest(b: Builder, pc: int) -> None:
    """If `pc` is inside loops, each one's current iteration is finished before the loop is compiled from its head."""
    code = b.scope.function.code
    for head in reversed(range(pc)):
        if isinstance(loop := code[head], op.LoopHead) and pc < loop.end:
            _walk(b, pc, loop.end)
            _walk(b, head, loop.end)
    _walk(b, 0 if b.activation.edges else len(code), len(code))
    assert not b.activation.edges


def _walk(b: Builder, start: int, end: int) -> None:
    activation = b.activation
    code = b.scope.function.code
    for pc in range(start, end):
        if pc not in activation.edges:
            continue
        b.move_to(pc)
        instruction = code[pc]
        if isinstance(instruction, op.LoopHead):
            with b.budget.in_loop():
                compile_loop(b, partial(_walk, b, pc + 1, instruction.end))
            continue
        edges = b.take_edges()
        if isinstance(instruction, op.Branch):
            edges = _thread_known_outcomes(b, instruction, edges)
        if len(edges) == 1:  # as in all straight-line code
            b.resume(edges[0])
            _compile_instruction(b, instruction)
            continue
        for group in group_by_escapes(edges):
            merge(b, group)
            _compile_instruction(b, instruction)


def _thread_known_outcomes(b: Builder, branch: op.Branch, edges: list[Edge]) -> list[Edge]:
    """Jump threading: an edge that knows the outcome skips the merge. Returns the other edges."""
    undecided = []
    for edge in edges:
        if not isinstance(edge.state.frames[-1].claims[branch.src], Constant):
            undecided.append(edge)
        elif b.falls_into(edge):
            b.resume(edge)
            _compile_instruction(b, branch)
        else:
            with b.out_of_line(edge):
                _compile_instruction(b, branch)
    return undecided


def _compile_instruction(b: Builder, instruction: op.Instruction) -> None:
    activation = b.activation
    b.budget.charge(b.scope)
    note = Note(Label(), b.scope, activation.pc, b.path.state, b.path.ticks)
    b.output.notes.append(note)
    b.code.ops.append(note.label)
    handler = WITHOUT_PROFILE.get(type(instruction))
    if handler is None and instruction not in b.host.profile.seen:
        b.code.emit(Jump(b.slow() if b.host.settings.cold_paths else b.miss(Reason.UNREACHED)))
    elif not ((handler := handler or WITH_PROFILE.get(type(instruction))) and handler(b, instruction)):
        b.fall_back()
    if activation.slow:
        merge(b, b.take_slow_edges())
        generic(b)
