"""Symbolic execution of a unit's LIR, from one cut point to the next ones.

Paths that meet with the same memory are merged, so a row of guards or unboxings takes linear time.

Limit: the only loop between cut points that it can follow is the walk along lexical links to a home frame.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from refjit.abi.layout import CELL
from refjit.codegen import lir
from refjit.codegen.lir import Imm, IntOp, Label, Mem, Reg
from refjit.verify.instructions import memory, words
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.paths import Failure, Infeasible, Unstated, Violation
from refjit.verify.instructions.terms import (
    TRUE,
    Builder,
    Term,
    add,
    apply,
    both,
    choice,
    equal,
    literal,
    negation,
    plus,
)
from refjit.verify.lir.semantics import INTEGER, division_is_defined, overflows

_INTEGER: dict[IntOp, Builder] = INTEGER | {
    IntOp.MUL: words.PRODUCT,
    IntOp.DIVIDE: words.QUOTIENT,
    IntOp.REMAINDER: words.REMAINDER,
}
_OVERFLOWS: dict[IntOp, Builder] = {op: partial(overflows, op) for op in (IntOp.ADD, IntOp.SUB)}
_OVERFLOWS[IntOp.MUL] = words.PRODUCT_OVERFLOWS


class Outcome(NamedTuple):
    """A path that has come to a cut point, left for a stub or a computed address, or failed."""

    machine: Machine
    destination: Label | int | Term | Failure
    position: int  # of the last operation


def outcomes(machine: Machine, position: int) -> Iterator[Outcome]:
    subject = machine.start.subject
    waiting: dict[int, list[Machine]] = {}
    runs = [(machine, position)]
    while runs or waiting:
        if not runs:
            position = max(waiting, key=subject.rank) if len(waiting) > 1 else next(iter(waiting))
            label, machines = subject.ops[position], waiting.pop(position)
            assert isinstance(label, Label)
            if label in subject.stops:
                yield from (Outcome(each, label, position) for each in machines)
            else:
                runs = [(each, position + 1) for each in machines]
            continue
        for outcome in _Run(*runs.pop(), runs).outcomes():
            if not isinstance(outcome.destination, Label):
                yield outcome
            elif not any(
                each.merged(outcome.machine) for each in waiting.setdefault(subject.positions[outcome.destination], [])
            ):
                waiting[subject.positions[outcome.destination]].append(outcome.machine)


class _Run:
    """One path, as far as the next join. `again` gains the other side of each fork within an operation."""

    def __init__(self, machine: Machine, position: int, again: list[tuple[Machine, int]]) -> None:
        self.machine = machine
        self.subject = machine.start.subject
        self.position = position
        self.again = again
        self.taken: list[Outcome] = []
        self.walked: Term | None = None  # the frame from which a loop along lexical links set out

    def outcomes(self) -> list[Outcome]:
        machine, ops = self.machine, self.subject.ops
        for position in count(self.position):
            self.position = position
            destination: Label | int | Term | Failure | None
            try:
                destination = self._execute(ops[self.position])
            except Failure as failure:
                if machine.path.is_infeasible():
                    break
                destination = failure
            except Infeasible:
                break
            if destination is not None:
                self.taken.append(Outcome(machine, destination, self.position))
                break
        return self.taken

    def _operand(self, operand: lir.Operand | lir.FReg, may_be_address: bool = True) -> Term:
        if not isinstance(operand, Imm):
            return self.machine.read(operand)
        constant = may_be_address and self.subject.embedded.get(operand.value)
        return self.machine.start.constant(constant) if constant else literal(operand.value)

    def _pointer(self, place: Mem) -> Term:
        """Settles any fork before the access has an effect, so that the other side can run the operation again."""
        machine = self.machine
        pointer = plus(machine.read(place.base), place.offset)
        if machine.cells:
            try:
                machine.locate(pointer)
            finally:
                for path in machine.path.untaken:
                    other = machine.fork(path.conditions[-1])
                    other.path = path
                    self.again.append((other, self.position))
                machine.path.untaken = []
        return pointer

    def _execute(self, op: lir.Op) -> Label | int | Term | None:
        """Returns where control goes, unless that is the next operation."""
        machine, operand = self.machine, self._operand
        registers = machine.registers
        match op:
            case Label():
                if op in self.subject.loops:
                    self._enter_loop()
                elif op in self.subject.stops or op in self.subject.joins:
                    return op
            case lir.Load() | lir.FloatLoad():
                pointer = self._pointer(op.src)
                registers[op.dst] = machine.load(pointer)
                if pointer not in machine.stored:
                    machine.loads.setdefault(pointer, registers[op.dst])
            case lir.Store() | lir.FloatStore():
                machine.store(pointer := self._pointer(op.dst), operand(op.src))
                machine.stored[pointer] = None
            case lir.Move() | lir.FloatMove() | lir.FloatToBits():
                registers[op.dst] = operand(op.src)
            case lir.Branch():
                return self._branch(words.holds(op.condition, operand(op.left), operand(op.right)), op.target)
            case lir.Jump():
                if op.target not in self.subject.returning_stubs:
                    return op.target
                self._call_stub(op.target)
            case lir.Compute():
                left, right = operand(op.left), operand(op.right, False)
                if op.op in (IntOp.DIVIDE, IntOp.REMAINDER):
                    machine.path.demand(apply(division_is_defined, left, right), "it divides {} by {}", left, right)
                registers[op.dst] = add(left, right) if op.op is IntOp.ADD else apply(_INTEGER[op.op], left, right)
            case lir.ComputeChecked():
                left, right = operand(op.left), operand(op.right, False)
                machine.clobber(self.position, op.dst)
                destination = self._branch(apply(_OVERFLOWS[op.op], left, right), op.overflow)
                if destination is None:
                    registers[op.dst] = apply(_INTEGER[op.op], left, right)
                return destination
            case lir.LoadAddress():
                registers[op.dst] = self.subject.address_of(op.label)
            case lir.JumpTo():
                return operand(op.address)
            case _:
                return self._execute_float(op)
        return None

    def _execute_float(self, op: lir.Op) -> Label | None:
        read, registers = self.machine.read, self.machine.registers
        match op:
            case lir.FloatFromBits():
                registers[op.dst] = self._operand(op.src, False)
            case lir.FloatCompute():
                registers[op.dst] = apply(words.FLOAT_ARITHMETIC[op.op], read(op.left), read(op.right))
            case lir.FloatSqrt():
                registers[op.dst] = apply(words.SQUARE_ROOT, read(op.src))
            case lir.FloatFromInt():
                registers[op.dst] = apply(words.TO_FLOAT, read(op.src))
            case lir.FloatToInt():
                bits = read(op.src)
                self.machine.clobber(self.position, op.dst)
                is_defined = apply(words.CAN_TRUNCATE, bits)
                is_defined = TRUE if self.machine.path.entails(is_defined) else is_defined
                registers[op.dst] = choice(is_defined, apply(words.TRUNCATE, bits), read(op.dst))
            case lir.FloatBranch():
                holds = apply(words.FLOAT_COMPARISONS[op.condition], read(op.left), read(op.right))
                return self._branch(holds if op.when else negation(holds), op.target)
            case _:
                raise Violation(f"it has the operation {lir.show(op)}, which only a stub may")
        return None

    def _branch(self, condition: Term, target: Label) -> Label | None:
        machine = self.machine
        if not machine.path.allows(condition):
            return None
        if target in self.subject.loops:
            self._repeat_loop(machine.fork(condition))
        elif machine.path.entails(condition):
            return target
        else:
            self.taken.append(Outcome(machine.fork(condition), target, self.position))
        machine.path.conditions.append(negation(condition))
        return None

    def _call_stub(self, stub: lir.Target) -> None:
        machine, stubs = self.machine, self.subject.stubs
        if self.subject.label_at(machine.read(Reg.LINK)) is not self.subject.ops[self.position + 1]:
            raise Unstated("it calls a stub that is to return elsewhere")
        if stub == stubs.service:
            machine.serve(self.position)
            return
        a, b = machine.read(Reg.A), machine.read(Reg.B)
        machine.clobber(self.position, Reg.B, Reg.LINK, *[Reg.C] * (stub == stubs.box))
        if stub == stubs.box:
            machine.registers[Reg.A] = words.boxed(a)
        elif b.value is None:
            raise Unstated("it allocates an unknown number of bytes")
        elif b.value % CELL or not b.value:
            raise Violation(f"it allocates {b.value} bytes, which is no whole number of cells")
        else:
            machine.registers[Reg.A] = machine.allocate(b.value)

    # The loop's invariant: C is a frame with the same home as the first, and of the rest only A has changed.

    def _enter_loop(self) -> None:
        machine = self.machine
        self.walked = machine.read(Reg.C)
        if self.walked.function not in memory.FRAMES:
            raise Violation("it follows the lexical links of {}, which is no frame", self.walked)
        machine.clobber(self.position, Reg.A)
        machine.registers[Reg.C] = apply(memory.ANCESTOR, self.walked)
        self.before_loop = machine.fork(TRUE)

    def _repeat_loop(self, machine: Machine) -> None:
        if self.walked is None:
            raise Unstated("it jumps into a loop")
        before, link = self.before_loop, machine.read(Reg.C)
        others = [each for each in machine.registers if each not in (Reg.A, Reg.C)]
        if (machine.stores, machine.writes) != (before.stores, before.writes) or any(
            machine.read(each) is not before.read(each) for each in others
        ):
            raise Unstated("it has a loop that does more than follow lexical links")
        goes_on = both(negation(equal(link, 0)), equal(apply(memory.HOME, link), apply(memory.HOME, self.walked)))
        if not machine.path.entails(goes_on):
            raise Violation("it leaves the chain of lexical links")
