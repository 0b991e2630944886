"""A compiled unit as it is shown: an entry in a list, and a listing of its bytecode, claims and code."""

from collections.abc import Hashable, Mapping

from attrs import frozen

from refjit.explain.blocks import BlockView, blocks
from refjit.explain.claims import ClaimView, ClaimWriter
from refjit.explain.naming import Line, line_in, line_of_scope
from refjit.explain.rows import RowWriter
from refjit.explain.steps import FrameClaims, ScopeView, Steps, StepView, states_of
from refjit.runtime.installed import Installed
from refjit.runtime.machine import Machine
from refjit.runtime.notation import class_name
from refjit.runtime.tracing import frame_name


@frozen
class UnitView:
    number: int  # from 1, in the order of compilation
    name: str
    receiver: str | None  # the class of self that it is compiled for, if it is for only one
    line: int | None  # at which it is entered
    file: str | None  # that `line` is in
    lines: list[Line]  # that it has code for
    methods: list[str]  # its root, and then whatever is inlined in it
    operations: int
    heat: int  # deopt points passed
    deopts: int  # real ones
    discarded: bool

    @property
    def for_class(self) -> str:
        return f" for {self.receiver}" if self.receiver else ""


@frozen
class Listing:
    isas: list[str]
    scopes: dict[int, ScopeView]  # by id
    steps: list[StepView]
    frames: list[FrameClaims]
    claims: dict[str, ClaimView]
    blocks: list[BlockView]


def unit_view(machine: Machine, number: int, heat: int, deopts: int) -> UnitView:
    code = machine.code.units[number - 1]
    unit = code.unit
    lines = [line for frame in unit.entry.frames if (line := line_in(frame.context.function, frame.pc)).file]
    start = unit.scopes[0].function.position
    entry = (lines[-1] if unit.entry.at_loop else Line(start.line, start.file)) if lines else Line()
    methods = list(dict.fromkeys(frame_name(scope.context) for scope in unit.scopes))
    receiver = next((frame.receiver for frame in unit.entry.frames if frame.receiver), None)
    return UnitView(
        number,
        f"loop in {methods[0]}" if unit.entry.at_loop else methods[0],
        class_name(machine.world, machine.heap.names.class_of(receiver)) if receiver else None,
        *entry,
        sorted({line for site in states_of(unit) if (line := line_of_scope(*site)).file}),
        methods,
        len(unit.ops),
        heat,
        deopts,
        code.discarded,
    )


def listing_of(machines: Mapping[str, Machine], own_isa: str, number: int) -> Listing:
    """It leaves out an ISA whose run, through some fault, did not compile the same unit."""
    own = machines[own_isa].code.units[number - 1]
    writer = ClaimWriter(machines[own_isa].heap.names)
    rows = {
        isa: RowWriter(machine, writer.notation, code.unit.ops, code.assembly, code.unit.points)
        for isa, machine in machines.items()
        for code in machine.code.units[number - 1 : number]
        if _shape(code) == _shape(own)
    }
    steps = Steps(own.unit, writer)
    views, frames = steps.views(), steps.frames()
    claims = {view.text: view for view in writer.views.values()}
    return Listing([*rows], steps.scopes(), views, frames, claims, blocks(own.unit, steps.sites, [*rows.values()]))


def _shape(code: Installed) -> Hashable:
    return code.unit.entry.name, *map(type, code.unit.ops)
