"""LIR under construction: a hot path, with rare paths kept out of line behind it."""

from contextlib import AbstractContextManager
from itertools import chain

from msgspec import Struct

from refjit.abi.layout import StateField
from refjit.codegen.lir import Compute, Imm, IntOp, Jump, Label, Load, LoadAddress, Mem, Op, Reg, Store, Target


class Code:
    def __init__(self) -> None:
        self.ops: list[Op] = []  # the section being written
        self.sections = [self.ops]

    def emit(self, *ops: Op) -> None:
        self.ops += ops

    def out_of_line(self, label: Label, back: Label | None = None) -> AbstractContextManager[None]:
        """What is emitted inside starts at `label`, away from the current path, and then jumps to `back`."""
        return _OutOfLine(self, self.ops, label, back)

    def call(self, stub: Target) -> Label:
        """Returns the label that the stub returns to."""
        back = Label()
        self.ops += LoadAddress(Reg.LINK, back), Jump(stub), back
        return back

    def count(self, counter: StateField, scratch: Reg) -> None:
        word = shared(counter)
        self.emit(Load(scratch, word), add(scratch, scratch, 1), Store(word, scratch))

    def first_out_of_line(self) -> Label:
        label = self.sections[1][0]
        assert isinstance(label, Label)
        return label

    def finish(self) -> list[Op]:
        return list(chain.from_iterable(self.sections))


class _OutOfLine(Struct):
    """Most of a unit is written in these, and `contextmanager` would cost more than the writing."""

    code: Code
    path: list[Op]
    label: Label
    back: Label | None

    def __enter__(self) -> None:
        self.code.ops = [self.label]
        self.code.sections.append(self.code.ops)

    def __exit__(self, *error: object) -> None:
        if self.back:
            self.code.ops.append(Jump(self.back))
        self.code.ops = self.path


def shared(field: int) -> Mem:
    return Mem(Reg.STATE, int(field))


def at(base: Reg, offset: int) -> Mem:
    return Mem(base, int(offset))


def add(dst: Reg, src: Reg, amount: int) -> Compute:
    return Compute(IntOp.ADD, dst, src, Imm(int(amount)))
