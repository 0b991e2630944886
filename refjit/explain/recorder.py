"""Looking on while the checker runs a program.

Whether a guard will fail is not known until its exit has overwritten the stack. Runs repeat exactly, though, so a
first run notes the moments that led to deopts, and a second reads the stack at just those. A moment is any time that
the CPU is stopped with a deopt possibly next: at a forcing branch, on the way in, or before a lazy walk.
"""

from collections import Counter
from collections.abc import Container, Hashable
from typing import TypeAlias

from attrs import Factory, define, frozen

from refjit.abi.layout import FrameField
from refjit.compiler.profile import Reason
from refjit.differential.checker.mismatch import Mismatch
from refjit.differential.checker.options import Options
from refjit.differential.checker.points import PointFacts
from refjit.differential.checker.resume import Resuming
from refjit.explain.deopts import Deopt, Kind, changes
from refjit.explain.naming import Line
from refjit.explain.stack import FrameView, StackReader, unit_number
from refjit.model.interpreter.backtrace import program_position
from refjit.model.objects.frames import Frame
from refjit.runtime.installed import Installed, InstalledPoint
from refjit.runtime.machine import FRAME
from refjit.runtime.memory.space import SPILL
from refjit.runtime.memory.stack import machine_frame

_Place: TypeAlias = tuple[int, int, int]  # the clock, the innermost frame and its pc


@frozen
class Visit:
    moment: int
    number: int  # as `--at` counts
    under_units: bool  # other units were waiting


@frozen
class Plan:
    """What to read from the stack."""

    moments: Container[int] = ()
    focus: int | None = None  # the depth of a frame to read however long the chain is


@define
class _Event:
    kind: Kind
    reason: str
    point: InstalledPoint | None
    moment: int
    number: int | None
    reader: StackReader | None  # None unless it is to be drawn
    before: list[FrameView]
    after: list[FrameView] = Factory(list)
    place: _Place | None = None  # that it led to
    cause: Hashable = None  # of a real one: its exit, or why and where the frames were needed
    compared: bool = False
    mismatch: Mismatch | None = None


class Recorder(Resuming):
    def __init__(self, isa: str, options: Options, plan: Plan) -> None:
        super().__init__(isa, options)
        self.plan = plan
        self.moment = 0
        self.heat: Counter[Installed] = Counter()  # points passed
        self.last_visits: dict[InstalledPoint, Visit] = {}
        self.real: dict[Hashable, int] = {}  # the moment of the first deopt with each cause
        self.times: Counter[Hashable] = Counter()
        self.last_deopt = self.last_probe = 0  # moments
        self.wrong_depth: int | None = None
        self._drawn: list[_Event] = []
        self._read: dict[int, tuple[StackReader, list[FrameView]]] = {}  # by moment
        self._entered = 0  # the moment
        self._unsettled: _Event | None = None  # a deopt with no moment since

    def deopts(self) -> list[Deopt]:
        return [self._deopt(event) for event in self._drawn]

    # Moments

    def at_point(self, point: InstalledPoint) -> bool:
        if reader := self._next_moment():
            self._read[self.moment] = reader, reader.at_point(point)
        self.heat[point.code] += 1
        under_units = self.words[SPILL] + point.code.unit.spill_size != self.space.stack_end
        self.last_visits[point] = Visit(self.moment, self.number + 1, under_units)
        taken = super().at_point(point)
        if taken:
            self._begin("resumed", point.point.reason.value, point, self.moment)
        return taken

    def entering(self, above: int) -> None:
        if reader := self._next_moment():  # a call is unwinding
            self._read[self.moment] = reader, reader.under(above - FrameField.SLOTS)
        self._entered = self.moment
        super().entering(above)

    def converting(self) -> None:
        if reader := self._next_moment():
            self._read[self.moment] = reader, reader.running()

    def _next_moment(self) -> StackReader | None:
        self.moment += 1
        self._unsettled = None
        return self._reader() if self.moment in self.plan.moments else None

    def _reader(self) -> StackReader:
        return StackReader(self.machine, self.plan.focus)

    # Deopts

    def probe(self, point: InstalledPoint, facts: PointFacts) -> bool:
        event = self._begin("forced", point.point.reason.value, point, self.moment)
        self.last_probe = self.moment
        try:
            return super().probe(point, facts)
        except Mismatch as mismatch:
            if event.place is None:  # it left frames unconverted, so nothing was compared
                frame = self.words[FRAME]
                self._arrive(event, (self.machine.clock, frame, self.space[frame + FrameField.PC]))
                event.mismatch = mismatch
            raise

    def deoptimized(self, reason: str, point: InstalledPoint | None, frame: Frame) -> None:
        event = self._begin("eager" if point else "lazy", reason, point, self._moment_before(point))
        self._arrive(event, self._interpreters_place())
        event.cause = point or (reason, program_position(frame))
        self.real.setdefault(event.cause, event.moment)
        self.times[event.cause] += 1
        super().deoptimized(reason, point, frame)

    def _moment_before(self, point: InstalledPoint | None) -> int:
        if point is None:
            return self.moment
        return self._entered if point.point.reason is Reason.ERROR else self.last_visits[point].moment

    def interpreting(self) -> None:
        if self._unsettled and self._unsettled.place is None:
            self._arrive(self._unsettled, self._interpreters_place())
        super().interpreting()

    def _interpreters_place(self) -> _Place:
        frame = machine_frame(self.machine.world.frame)
        return self.machine.world.clock, frame.address, frame.pc

    def compare(self, clock: int, innermost: int, pc: int) -> int:
        event, place = self._unsettled, (clock, innermost, pc)
        if event and self.probing:
            self._arrive(event, place)
        event = event if event and event.place == place else None
        try:
            depth = super().compare(clock, innermost, pc)
        except Mismatch as mismatch:
            if event is None:
                event = _Event("mismatch", mismatch.kind, None, self.moment, None, self._reader(), [])
                self._arrive(event, place)
                self._drawn.append(event)
            event.mismatch = mismatch
            self.wrong_depth = mismatch.depth
            raise
        if event:
            event.compared = True
        return depth

    def _begin(self, kind: Kind, reason: str, point: InstalledPoint | None, moment: int) -> _Event:
        reader, before = self._read.get(moment, (None, []))
        event = _Event(kind, reason, point, moment, self.number if kind == "forced" else None, reader, before)
        self._drawn += [event] if reader else []
        self.last_deopt, self._unsettled = moment, event
        return event

    def _arrive(self, event: _Event, place: _Place) -> None:
        event.place = place
        if event.reader:
            event.after = event.reader.interpreted(*place[1:])

    def _deopt(self, event: _Event) -> Deopt:
        wrong = event.mismatch
        return Deopt(
            event.kind,
            event.reason,
            event.number,
            event.point.number if event.point else None,
            unit_number(self.machine, event.point) if event.point else None,
            self.times[event.cause],
            *(event.reader.line if event.reader else Line()),
            changes(event.before, event.after, wrong),
            "differs" if wrong else "same" if event.compared else "not compared",
        )
