"""The code that a deopt runs, in the order in which it runs, in paragraphs that each say what they are for.

In a unit, an exit or a replay stub is scattered over blocks that deopt points share. Here it is followed from its
label to the walk, and the jumps between those blocks are left out.
"""

from collections.abc import Iterator
from itertools import groupby

from attrs import frozen

from refjit.abi.layout import FrameField, StateField, slot_at
from refjit.codegen.code import shared
from refjit.codegen.lir import Jump, Label, Mem, Op, Reg, Store
from refjit.compiler.unit import DeoptPoint, FrameState
from refjit.explain.claims import DisplayNotation
from refjit.explain.guards import Guards
from refjit.explain.rows import Row, RowWriter
from refjit.lattice.claims import Dead, Unboxed, Virtual
from refjit.lattice.types import Type
from refjit.runtime.installed import Installed
from refjit.runtime.machine import Machine
from refjit.runtime.tracing import frame_name, slot_name

_RESUMPTION = "Record the exit, and where the interpreter will go on"
_RESUMPTION_WORDS = {shared(field) for field in (StateField.EXIT, StateField.INNERMOST, StateField.AFTER_WALK)}


@frozen
class Paragraph:
    title: str
    rows: list[Row]


class DeoptCode:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.notation = DisplayNotation(machine.heap.names)
        self._units: dict[Installed, tuple[RowWriter, Guards]] = {}

    def stub(self, address: int, title: str) -> list[Paragraph]:
        code = self.machine.code
        offset = address - code.stub_code.address
        end = min(each for each in self.machine.stubs if each > address) - code.stub_code.address
        indices = [at for at, start in enumerate(code.stub_code.offsets) if offset <= start < end]
        writer = RowWriter(self.machine, self.notation, code.stub_ops, code.stub_code)
        return [Paragraph(title, writer.rows(indices))]

    def guard(self, number: int) -> list[Paragraph]:
        point, writer, guards = self._point(number)
        rows = writer.rows(guards.indices(point))
        return [Paragraph("The guard, which jumps to the exit if it fails", rows)] if rows else []

    def tested_types(self, number: int) -> list[tuple[str | None, Type]]:
        point, _, guards = self._point(number)
        return guards.tested_types(point)

    def of_point(self, number: int) -> list[Paragraph]:
        """Its exit, or at a call its replay stub."""
        point, writer, guards = self._point(number)
        ops = writer.ops
        path = list(_path(ops, guards.labels, point.exit, self.machine.stubs.walk))
        titles, title = {}, "Release the spill area, and go to the walk"
        for at in reversed(path):  # an operation serves the next store
            titles[at] = title = _purpose(point, op.dst) if isinstance(op := ops[at], Store) else title
        return [Paragraph(title, writer.rows(indices)) for title, indices in groupby(path, titles.__getitem__)]

    def _point(self, number: int) -> tuple[DeoptPoint, RowWriter, Guards]:
        installed = self.machine.code.points[number]
        assert installed is not None
        if (code := installed.code) not in self._units:
            writer = RowWriter(self.machine, self.notation, code.unit.ops, code.assembly, code.unit.points)
            self._units[code] = writer, Guards(code.unit)
        return installed.point, *self._units[code]


def _path(ops: list[Op], labels: dict[Label, int], start: Label, walk: int) -> Iterator[int]:
    """A write-back has no branches, and each stub that it calls comes back."""
    at = labels[start]
    while True:
        op = ops[at]
        if isinstance(op, Jump) and isinstance(op.target, Label):
            at = labels[op.target]
            continue
        if not isinstance(op, Label):
            yield at
        if op == Jump(walk):
            return
        at += 1


def _purpose(point: DeoptPoint, stored: Mem) -> str:
    if stored.base is not Reg.FRAME:
        return _RESUMPTION if stored in _RESUMPTION_WORDS else "Allocate the virtual objects, and fill them"
    chain = point.chain()
    state = next((state for state in chain if stored.offset < state.scope.end), None)
    if state is None:
        return "Redirect the callee's return to the continuation stub"
    offset = stored.offset - state.scope.offset
    if offset >= FrameField.SLOTS:
        return _slot_purpose(state, slot_at(offset))
    if offset == FrameField.PC:  # a caller's is written with its callee's header
        if state is chain[-1]:
            return _RESUMPTION
        state = chain[state.scope.depth + 1]
    return f"Build the header of {frame_name(state.scope.context)}"


def _slot_purpose(state: FrameState, slot: int) -> str:
    frame, name = frame_name(state.scope.context), slot_name(state.scope.function, slot)
    match state.frame.claims[slot]:
        case Dead():
            return f"Clear the dead slots of {frame}"
        case Unboxed():
            return f"Box {name} of {frame}"
        case Virtual():
            return f"Store the new object in {name} of {frame}"
    return f"Store {name} of {frame}"
