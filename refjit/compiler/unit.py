"""What goes into a compilation, and what comes out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import Factory, define, field, frozen
from msgspec import Struct
from msgspec.structs import replace

from refjit.abi.enums import KeyEnum
from refjit.codegen.lir import Label, Mem, Op
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import Scope
from refjit.lattice.claims import Claims
from refjit.lattice.types import Type
from refjit.model.bytecode import Instruction, Send
from refjit.model.objects.frames import Context, Nesting
from refjit.model.objects.values import Method, RModule, Value

if TYPE_CHECKING:  # the runtime imports this file, and a short program never needs the compiler
    from refjit.lattice.bridge import Step
    from refjit.lattice.homes import Ledger
    from refjit.lattice.state import AbstractFrame, AbstractState, Owner


class EntryFrame(Struct, frozen=True):
    """A frame that is running when a unit is entered. It refers to the entry's other frames by depth."""

    context: Context
    pc: int = 0
    captured: bool = False
    outer: int | None = None  # None unless its lexical link is one of them
    block: tuple[Context, int] | None = None  # None unless it has a literal block of one of them
    receiver: Type | None = None  # the exact type of self, if the unit is for only one


class Entry(Struct, frozen=True, cache_hash=True):
    """A call enters with one fresh frame. OSR enters with the loop's frame and those whose locals it can reach."""

    frames: tuple[EntryFrame, ...]
    at_loop: bool = False  # an OSR entry

    @property
    def name(self) -> str:
        function = self.frames[0].context.function
        return f"loop in {function.name}" if self.at_loop else function.name

    def shared(self) -> Entry:
        """The same entry, for every class of self."""
        return Entry(tuple(replace(frame, receiver=None) for frame in self.frames), self.at_loop)


class Semantics(KeyEnum):
    """How the interpreter goes on with a frame."""

    REEXECUTE = "re-execute"  # the instruction at pc has not started
    RESUME = "resume"  # its call is in progress, and the result is still to be stored
    RETHROW = "rethrow"  # its call is unwinding


_INNERMOST = dict.fromkeys(Reason, Semantics.REEXECUTE) | {
    Reason.CALL: Semantics.RESUME,
    Reason.ERROR: Semantics.RETHROW,
}


class FrameState(Struct, frozen=True):
    """One frame of a deopt point, whether its scope has built a frame or not."""

    scope: Scope
    pc: int
    semantics: Semantics
    frame: AbstractFrame


@define(eq=False)
class DeoptPoint:
    """A place where the unit can be converted. Its state covers every frame of the unit, not just the innermost."""

    reason: Reason
    scope: Scope
    pc: int
    state: AbstractState
    ticks: int  # bytecodes completed since the step count was last flushed
    exit: Label = Factory(Label)  # takes the deopt; at a call, the replay stub
    safepoint: Label | None = None  # the return address of its call or poll, by which the collector finds it
    forced: Label | None = None  # where code goes on after the forcing branch

    @property
    def instruction(self) -> Instruction:
        return self.scope.function.code[self.pc]

    def chain(self) -> list[FrameState]:
        """From the root to the innermost."""
        scope, frames = self.scope, self.state.frames
        chain = [FrameState(scope, self.pc, _INNERMOST[self.reason], frames[-1])]
        while scope.caller is not None:
            chain.append(FrameState(scope.caller, scope.call_pc, Semantics.RESUME, frames[scope.caller.depth]))
            scope = scope.caller
        return chain[::-1]


class MethodLookup(Struct, frozen=True):
    cls: RModule
    send: Send
    context: Context


@frozen
class ConstantLookup:
    nesting: Nesting
    scope: RModule | None
    name: str


@define
class Assumptions:
    """The lookups that a unit's code depends on, with their answers."""

    class_version: Mem  # the versions at which they last held; salvage only has to rewrite these words
    constant_version: Mem
    methods: dict[MethodLookup, Method | None] = Factory(dict)  # behind the class version
    operators: dict[MethodLookup, Method | None] = Factory(dict)  # behind no guard: a change evicts the unit
    constants: dict[ConstantLookup, Value] = Factory(dict)

    def add_method(self, lookup: MethodLookup, method: Method | None) -> None:
        self.methods[lookup] = method

    def add_operator(self, lookup: MethodLookup, method: Method) -> None:
        self.operators[lookup] = method

    def add_constant(self, lookup: ConstantLookup, value: Value) -> None:
        self.constants[lookup] = value


class BridgeKind(KeyEnum):
    """Where a bridge is. The values are the labels that `explain` prints."""

    MERGE = "merge"
    ADOPTION = "adoption"  # guards and unboxes slots before a loop; no other kind has guards
    LOOP_ENTRY = "loop entry"
    BACK_EDGE = "back edge"
    PARK = "park"  # frees a caller's registers for an inlined callee
    RETURN = "return"


class BridgeRecord(Struct, frozen=True):
    """A bridge as it was emitted, for validation and for display."""

    kind: BridgeKind
    scope: Scope
    pc: int
    owner: Owner
    source: Claims
    target: Claims
    steps: list[Step]
    marks: list[Label]  # each step's code lies between two of these


class Note(Struct, frozen=True):
    """The state before an instruction, whose code starts at `label`."""

    label: Label
    scope: Scope
    pc: int
    state: AbstractState
    ticks: int  # as in a deopt point


@define(eq=False)
class Unit:
    entry: Entry
    ops: list[Op] = field(repr=False)  # execution starts at the first
    out_of_line: Label  # the first of them that is not on the hot path
    link: Mem | None  # holds where a call goes if its self is of another class; None if the unit has no class guard
    scopes: list[Scope]
    points: list[DeoptPoint] = field(repr=False)
    assumptions: Assumptions = field(repr=False)
    spill_size: int
    stack_size: int  # in bytes, with the frames that it lays out for direct calls
    depth: int  # the same in frames, less the root
    ledger: Ledger = field(repr=False)
    bridges: list[BridgeRecord] = field(repr=False)
    notes: list[Note] = field(repr=False)
    joins: list[tuple[Claims, Claims]] = field(repr=False)
