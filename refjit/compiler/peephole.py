"""Tidying the jumps that compiling one edge at a time leaves behind."""

from attrs import evolve

from refjit.codegen.lir import Branch, FloatBranch, Jump, Label, Op, Target


def thread_jumps(ops: list[Op]) -> list[Op]:
    """A branch to a jump goes to where that leads, and a jump to the next operation goes away."""
    onward: dict[Target, Label] = {}
    waiting: list[Label] = []
    for op in ops:
        if isinstance(op, Label):
            waiting.append(op)
        elif waiting:
            if isinstance(op, Jump) and isinstance(op.target, Label):
                onward.update(dict.fromkeys(waiting, op.target))
            waiting = []

    tidied: list[Op] = []
    for op in ops:
        if isinstance(op, Branch | FloatBranch | Jump) and op.target in onward:
            op = evolve(op, target=_destination(onward, op.target))
        elif isinstance(op, Label) and ends_in_jump_to(tidied, op):
            tidied.pop()
        tidied.append(op)
    return tidied


def _destination(onward: dict[Target, Label], target: Target) -> Label:
    label = onward[target]
    while label in onward:  # every loop polls, so no cycle is made of jumps alone
        label = onward[label]
    return label


def ends_in_jump_to(ops: list[Op], label: Label) -> bool:
    return bool(ops) and isinstance(ops[-1], Jump) and ops[-1].target is label
