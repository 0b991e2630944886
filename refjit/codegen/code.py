"""LIR under construction: a hot path, with rare paths kept out of line behind it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from refjit.abi.layout import StateField
from refjit.codegen.lir import Compute, Imm, IntOp, Jump, Label, Load, LoadAddress, Mem, Op, Reg, Store, Target


class Code:
    def __init__(self) -> None:
        self.ops: list[Op] = []  # the section being written
        self.sections = [self.ops]

    def emit(self, *ops: Op) -> None:
        self.ops.extend(ops)

    @contextmanager
    def out_of_line(self, label: Label, back: Label | None = None) -> Iterator[None]:
        """What is emitted inside starts at `label`, away from the current path, and then jumps to `back`."""
        path, self.ops = self.ops, [label]
        self.sections.append(self.ops)
        yield
        if back:
            self.emit(Jump(back))
        self.ops = path

    def call(self, stub: Target) -> Label:
        """Gives the label that the stub returns to."""
        back = Label()
        self.emit(LoadAddress(Reg.LINK, back), Jump(stub), back)
        return back

    def count(self, counter: StateField, scratch: Reg) -> None:
        word = shared(counter)
        self.emit(Load(scratch, word), add(scratch, scratch, 1), Store(word, scratch))

    def finish(self) -> list[Op]:
        return list(chain.from_iterable(self.sections))


def shared(field: int) -> Mem:
    return Mem(Reg.STATE, int(field))


def at(base: Reg, offset: int) -> Mem:
    return Mem(base, int(offset))


def add(dst: Reg, src: Reg, amount: int) -> Compute:
    return Compute(IntOp.ADD, dst, src, Imm(int(amount)))
