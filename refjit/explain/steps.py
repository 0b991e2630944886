"""A unit's bytecode, with each inlined scope under its call, and the states and bridges at each instruction."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from attrs import frozen

from refjit.compiler.scopes import Scope
from refjit.compiler.unit import BridgeKind, BridgeRecord, Unit
from refjit.explain.bytecode import outers_of, show_instruction
from refjit.explain.claims import ClaimWriter
from refjit.explain.naming import field_names, line_of_scope
from refjit.lattice.claims import Claim, Virtual
from refjit.lattice.notation import checked_flags, frame_flags
from refjit.lattice.state import AbstractFrame, AbstractState, VirtualObject
from refjit.model.bytecode import LoopHead, Padding
from refjit.runtime.memory.names import Numbering
from refjit.runtime.tracing import frame_name, slot_name

Site: TypeAlias = tuple[Scope, int]  # and a pc

_AROUND_CALLS = BridgeKind.PARK.value, BridgeKind.RETURN.value


@frozen
class ScopeView:
    name: str
    caller: int | None  # the id of a scope
    depth: int
    slot_names: list[str]


@frozen
class FrameClaims:
    claims: list[str]  # in the notation, which is also their key in `Listing.claims`
    flags: list[str]
    ivar_capacity: int
    text: str  # all of that, in the notation


@frozen
class ObjectClaims:
    claim: str  # that stands for it
    cls: str
    fields: list[tuple[str, str]]  # a name and a claim


@frozen
class StateView:
    frames: list[int]  # indices into `Listing.frames`, outermost first
    objects: list[ObjectClaims]
    flags: list[str]  # the versions that have been checked
    facts: str  # the objects and the flags, in the notation


@frozen
class BridgeSlot:
    name: str
    source: str
    target: str  # what the edges join to


@frozen
class BridgeView:
    number: int  # in the unit
    kind: str
    owner: str
    slots: list[BridgeSlot]
    steps: list[str]


@frozen
class StepView:
    scope: int  # its id
    pc: int
    line: int | None
    file: str | None  # that `line` is in
    text: str
    reads: list[int]  # slots of its own frame
    arrivals: list[BridgeView]  # on the edges that meet here
    states: list[StateView]  # none if no compiled path reaches it, and several if it was compiled more than once
    departures: list[BridgeView]  # around the callee that it inlines


def states_of(unit: Unit) -> dict[Site, list[AbstractState]]:
    """Of each instruction that has code."""
    states = defaultdict(list)
    for note in unit.notes:
        states[note.scope, note.pc].append(note.state)
    for point in unit.points:  # a loop head has no note, but it always polls
        if point.safepoint and isinstance(point.instruction, LoopHead):
            states[point.scope, point.pc].append(point.state)
    return states


class Steps:
    def __init__(self, unit: Unit, writer: ClaimWriter) -> None:
        self.unit = unit
        self.writer = writer
        self._states = states_of(unit)
        self._frames: Numbering[AbstractFrame] = Numbering()  # most are suspended, and so seldom change
        self._bridges: dict[Site, list[int]] = defaultdict(list)
        self._callees: dict[Site, list[Scope]] = defaultdict(list)
        for number, bridge in enumerate(unit.bridges):
            self._bridges[bridge.scope, bridge.pc].append(number)

        compiled = {unit.scopes[0], *(scope for innermost, _ in self._states for scope in innermost.chain())}
        self._scopes = [scope for scope in unit.scopes if scope in compiled]
        for scope in self._scopes:
            if scope.caller:
                self._callees[scope.caller, scope.call_pc].append(scope)
        self.sites = list(self._sites(unit.scopes[0]))

    def scopes(self) -> dict[int, ScopeView]:
        return {
            scope.id: ScopeView(
                frame_name(scope.context), scope.caller.id if scope.caller else None, scope.depth, _slot_names(scope)
            )
            for scope in self._scopes
        }

    def views(self) -> list[StepView]:
        return [self._view(*site) for site in self.sites]

    def frames(self) -> list[FrameClaims]:
        """Those that `views` has referred to."""
        return [self._frame(frame) for frame in self._frames.things]

    def _sites(self, scope: Scope) -> Iterator[Site]:
        for pc, instruction in enumerate(scope.function.code):
            if not isinstance(instruction, Padding):
                yield scope, pc
            for callee in self._callees[scope, pc]:
                yield from self._sites(callee)

    def _view(self, scope: Scope, pc: int) -> StepView:
        bridges = [self._bridge(number) for number in self._bridges[scope, pc]]
        return StepView(
            scope.id,
            pc,
            *line_of_scope(scope, pc),
            show_instruction(scope.function, scope.function.code[pc], outers_of(scope)),
            sorted(set(scope.function.code[pc].reads())),
            [bridge for bridge in bridges if bridge.kind not in _AROUND_CALLS],
            [self._state(state) for state in self._states.get((scope, pc), ())],
            [bridge for bridge in bridges if bridge.kind in _AROUND_CALLS],
        )

    def _texts(self, claims: Iterable[Claim]) -> list[str]:
        return [self.writer.view(claim).text for claim in claims]

    def _state(self, state: AbstractState) -> StateView:
        return StateView(
            [self._frames.number(frame) for frame in state.frames],
            [self._object(*entry) for entry in state.objects.items()],
            checked_flags(state),
            self.writer.notation.show(state.with_frames(())).removeprefix("; "),
        )

    def _frame(self, frame: AbstractFrame) -> FrameClaims:
        flags = frame_flags(frame)
        return FrameClaims(self._texts(frame.claims), flags, frame.ivar_capacity, self.writer.notation.show(frame))

    def _object(self, virtual: Virtual, described: VirtualObject) -> ObjectClaims:
        fields = zip(field_names(self.writer.names, described), self._texts(described.fields), strict=True)
        return ObjectClaims(self.writer.view(virtual).text, self.writer.notation.classes[described.class_id], [*fields])

    def _bridge(self, number: int) -> BridgeView:
        bridge = self.unit.bridges[number]
        owner, names = self._owner(bridge)
        return BridgeView(
            number,
            bridge.kind.value,
            owner,
            [*map(BridgeSlot, names, self._texts(bridge.source), self._texts(bridge.target))],
            [self.writer.notation.show_step(step, names.__getitem__) for step in bridge.steps],
        )

    def _owner(self, bridge: BridgeRecord) -> tuple[str, list[str]]:
        """The name of the frame or virtual object, and those of its slots."""
        if isinstance(bridge.owner, Virtual):
            return self.writer.view(bridge.owner).text, self._field_names(bridge, bridge.owner)
        scope = bridge.scope.chain()[bridge.owner]
        returning = bridge.kind is BridgeKind.RETURN and scope is bridge.scope  # all that is left of it is one slot
        return frame_name(scope.context), ["result"] if returning else _slot_names(scope)

    def _field_names(self, bridge: BridgeRecord, virtual: Virtual) -> list[str]:
        """A bridge does not say what its object is, but the state that it leads to does."""
        for state in self._states.get((bridge.scope, bridge.pc), ()):
            if virtual in state.objects and len(state.claims(virtual)) == len(bridge.target):
                return field_names(self.writer.names, state.objects[virtual])
        return [f"field {index}" for index in range(len(bridge.target))]


def _slot_names(scope: Scope) -> list[str]:
    return [slot_name(scope.function, slot) for slot in range(scope.function.slot_count)]
