"""Reading the stack from the machine's memory: interpreted frames by their headers, compiled ones by their claims."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, TypeAlias

from attrs import frozen

from refjit.abi.layout import FrameField, slot_offset
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import MAX_SCOPE_DEPTH
from refjit.compiler.unit import FrameState, Semantics
from refjit.explain.bytecode import outers_of, upcoming
from refjit.explain.claims import ClaimView
from refjit.explain.naming import Line, line_in
from refjit.explain.slots import Running, SlotReader, SlotView
from refjit.model.bytecode import Function
from refjit.model.liveness import liveness
from refjit.runtime.installed import InstalledPoint
from refjit.runtime.machine import FRAME, Machine
from refjit.runtime.memory.space import SPILL
from refjit.runtime.memory.stack import machine_frame
from refjit.runtime.tracing import frame_name, slot_name

SHOWN_FRAMES = 24
CONTINUATION = "continuation stub"


@frozen
class Activation:
    """Where a compiled frame is stopped."""

    unit: int
    scope: int  # its id in the unit
    point: int  # the number of the unit's deopt point
    root: int  # the depth of the unit's outermost frame


@frozen
class FrameView:
    depth: int
    name: str
    line: int | None
    file: str | None  # that `line` is in
    pc: int
    kind: Literal["interpreted", "compiled", "frameless"]
    code: Activation | None
    returns_to: str  # empty for the main frame and for a frameless scope
    slots: list[SlotView]  # those that are live
    bytecode: list[tuple[int, str]]  # a few instructions from `pc` on, each with its pc

    @property
    def unit(self) -> int | None:
        return self.code.unit if self.code else None


# Innermost first: each frame's depth and line, and how to read the rest.
_Frames: TypeAlias = Iterator[tuple[int, Line, Callable[[], FrameView]]]


class StackReader:
    """Each method gives the innermost frames, and the one at depth `focus`, outermost first."""

    def __init__(self, machine: Machine, focus: int | None) -> None:
        self.machine = machine
        self.space = machine.space
        self.names = machine.heap.names
        self.focus = focus
        self.slots = SlotReader(machine)
        self.line = Line()  # the innermost that the first stack has, even if its frame is too far out to be shown
        self._elsewhere: dict[tuple[int, int], SlotView] = {}  # by depth and slot: what the deopt has to put there

    def at_point(self, point: InstalledPoint) -> list[FrameView]:
        """The CPU is stopped at the point's forcing branch."""
        frame = self.machine.words[FRAME]
        return self._read(frame - point.point.scope.end * (point.point.reason is Reason.CALL), point)

    def under(self, callee: int) -> list[FrameView]:
        """The frames that are waiting for the one at this address."""
        caller = self._caller(callee)
        return self._read(*caller) if caller else []

    def interpreted(self, address: int, pc: int) -> list[FrameView]:
        return self._read(address, None, pc)

    def running(self) -> list[FrameView]:
        """The interpreter has control, perhaps only to run a slow path of compiled code."""
        frame = machine_frame(self.machine.world.frame)
        waiting = frame.suspended and self.machine.deopt.has_compiled_frames
        return self.under(frame.end) if waiting else self.interpreted(frame.address, frame.pc)

    def _read(self, address: int, point: InstalledPoint | None, pc: int | None = None) -> list[FrameView]:
        frames: list[FrameView] = []
        try:
            for count, (depth, line, read) in enumerate(self._walk(address, point, pc)):
                self.line = self.line if self.line.file else line
                if count < SHOWN_FRAMES or depth == self.focus:
                    frames.append(read())
                elif self.focus is None and self.line.file:
                    break
        except IndexError:  # a faulty exit left a header that leads nowhere; the frames above it are still worth seeing
            pass
        return frames[::-1]

    def _walk(self, address: int, point: InstalledPoint | None, pc: int | None) -> _Frames:
        spill = self.machine.words[SPILL]
        while True:
            depth = self.space[address + FrameField.DEPTH]
            if point is None:
                function = self.names.context(self.space[address + FrameField.CONTEXT]).function
                line = line_in(function, self.space[address + FrameField.PC] if pc is None else pc)
                yield depth, line, partial(self._interpreted, address, pc)
            else:
                for state in reversed(point.point.chain()):
                    read = partial(self._compiled, Running(point, address, spill), state)
                    yield depth + state.scope.depth, line_in(state.scope.function, state.pc), read
                spill += point.code.unit.spill_size
            if (caller := self._caller(address)) is None:
                return
            (address, point), pc = caller, None

    def _caller(self, callee: int) -> tuple[int, InstalledPoint | None] | None:
        """An interpreted frame, or the root frame of a unit with the call at which it waits."""
        caller = self.space[callee + FrameField.CALLER]
        if not self.space.stack <= caller < callee:
            return None
        site = self.machine.code.safepoints.get(self.space[callee + FrameField.RETURN])
        return (callee - site.point.scope.end, site) if site else (caller, None)

    def _returns_to(self, address: int) -> str:
        if not self.space[address + FrameField.CALLER]:
            return ""
        target = self.space[address + FrameField.RETURN]
        if site := self.machine.code.safepoints.get(target):
            return f"unit {unit_number(self.machine, site)}, {frame_name(site.point.scope.context)} pc {site.point.pc}"
        return CONTINUATION if target == self.machine.stubs.continuation else "an address that is no call site"

    def _interpreted(self, address: int, innermost_pc: int | None) -> FrameView:
        context = self.names.context(self.space[address + FrameField.CONTEXT])
        function, depth = context.function, self.space[address + FrameField.DEPTH]
        pc = self.space[address + FrameField.PC] if innermost_pc is None else innermost_pc
        return FrameView(
            depth,
            frame_name(context),
            *line_in(function, pc),
            pc,
            "interpreted",
            None,
            self._returns_to(address),
            [self._stored(address, depth, function, slot, True) for slot in _live(function, pc, innermost_pc is None)],
            [] if innermost_pc is None else upcoming(function, pc, self._outers(address)),
        )

    def _outers(self, address: int) -> list[Function]:
        """By the lexical links in the headers, which a faulty exit may have left wrong."""
        outers: list[Function] = []
        with suppress(IndexError):
            while len(outers) < MAX_SCOPE_DEPTH and (address := self.space[address + FrameField.OUTER]):
                outers.append(self.names.context(self.space[address + FrameField.CONTEXT]).function)
        return outers

    def _stored(
        self, frame: int, depth: int, function: Function, slot: int, may_move: bool, claim: ClaimView | None = None
    ) -> SlotView:
        holder = self.space[frame + FrameField.LOCALS] if may_move and slot < function.local_count else frame
        word, name = self.space[holder + slot_offset(slot)], slot_name(function, slot)
        value = self.slots.words.show(word)
        fields = self.slots.materialized(word, self._elsewhere.get((depth, slot)))
        if holder == frame:
            return SlotView(slot, name, value, "slot", "stack slot", claim, fields)
        return SlotView(slot, name, value, "heap", "captured frame", claim, fields)

    def _compiled(self, running: Running, state: FrameState) -> FrameView:
        scope, linked, root = state.scope, state.frame.linked, self.space[running.root + FrameField.DEPTH]
        live = _live(scope.function, state.pc, state.semantics is not Semantics.REEXECUTE)
        return FrameView(
            root + scope.depth,
            frame_name(scope.context),
            *line_in(scope.function, state.pc),
            state.pc,
            "compiled" if linked else "frameless",
            Activation(unit_number(self.machine, running.point), scope.id, running.point.number, root),
            self._returns_to(running.root + scope.offset) if linked else "",
            [self._claimed(running, root + scope.depth, state, slot) for slot in live],
            upcoming(scope.function, state.pc, outers_of(scope), 1),
        )

    def _claimed(self, running: Running, depth: int, state: FrameState, slot: int) -> SlotView:
        frame, function, claim = state.frame, state.scope.function, state.frame.claims[slot]
        if view := self.slots.claimed(running, slot, slot_name(function, slot), claim):
            self._elsewhere[depth, slot] = view
            return view
        address, may_move = running.root + state.scope.offset, frame.linked and not frame.no_capture
        return self._stored(address, depth, function, slot, may_move, self.slots.claims.view(claim))


def unit_number(machine: Machine, point: InstalledPoint) -> int:
    return machine.code.units.index(point.code) + 1


def _live(function: Function, pc: int, waiting: bool) -> list[int]:
    masks = liveness(function).during if waiting else liveness(function).before
    mask = masks[pc] if pc < len(masks) else (1 << function.local_count) - 1
    return [slot for slot in range(function.slot_count) if mask >> slot & 1]
