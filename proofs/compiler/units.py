"""Has the real compiler compile one instruction, from a chosen state of claims and with a chosen profile.

The instruction is followed by one that has never run, so the unit ends there in an exit. That one reads the result,
whose claim the validator must then prove.
"""

from enum import Enum, auto

from attrs import evolve, field, frozen

from refjit.compiler.builder import Builder
from refjit.compiler.compile import emit_deopt_code, entry_scopes, finish_unit
from refjit.compiler.flow.osr import traverse_frames
from refjit.compiler.flow.traversal import traverse_scope
from refjit.compiler.profile import Profile, Reason
from refjit.compiler.settings import Settings
from refjit.compiler.storage import CACHE_REGISTERS, Place
from refjit.compiler.unit import Entry, EntryFrame, Unit
from refjit.compiler.virtuals import new_virtual
from refjit.lattice.claims import ANY_VALUE, DEAD, Cached, Claim, Home, Mirrored, Register, Unboxed, location_of
from refjit.lattice.state import AbstractFrame
from refjit.lattice.types import VALUE
from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Function, FunctionKind

from ..support.units import HERE
from .operands import Operand, Samples, holds_register

X, Y, Z, W, RESULT = range(1, 6)  # the slots of the innermost frame
OUTER = -1  # stands for the root's own X, where the instruction is in a block that is inlined
_NAMES = ("self", "x", "y", "z", "w")
_BYSTANDERS = range(RESULT + 1, RESULT + 7)  # enough temporaries to take four integer and two float registers
_SMALL_POOL = 2


class Frames(Enum):
    """The frames of the unit."""

    METHOD = auto()
    BLOCK = auto()  # whose lexical ancestors are outside the unit
    LAMBDA = auto()
    INLINED = auto()  # a method, the iterator that it calls, and its block
    ENSURED = auto()  # the same, and the iterator has an `ensure`


class Variant(Enum):
    """What surrounds the instruction. By default its operands are temporaries, and it may speculate."""

    PLAIN = auto()
    WITHDRAWN = auto()  # every speculation has failed too often
    LOCALS = auto()  # the operands outlive the instruction
    SHARED = auto()  # the frames may have been captured
    DISCARDED = auto()  # nothing reads the result
    CROWDED = auto()  # no register is free


@frozen
class Site:
    """An instruction, and for each slot that it reads the Ruby source of a sample value."""

    instruction: op.Instruction
    values: dict[int, str]
    frames: Frames = Frames.METHOD
    varied: tuple[int, ...] | None = None  # the slots that take every claim, if not all of them
    then: tuple[op.Instruction, ...] = ()  # more code, where one instruction is not enough
    settings: Settings = field(factory=Settings)
    seen: tuple[object, ...] = ()  # the start of its signature in the profile, which the operands' types follow
    others: tuple[str, ...] = ()  # further values that the profile has seen as its first operand

    @property
    def kind(self) -> type[op.Instruction]:
        """A loop's head has no note of its own, so a jump leads up to it."""
        return type(self.then[0] if self.then else self.instruction)


@frozen
class Case:
    site: Site
    operands: dict[int, Operand]
    variant: Variant


def may_hold(slot: int, operand: Operand) -> bool:
    """Only the innermost frame has registers."""
    return slot != OUTER or not holds_register(operand.claim)


def compile_case(samples: Samples, case: Case) -> Unit:
    host, site = samples.machine.tiering, case.site
    host.settings = evolve(site.settings, pool_size=_SMALL_POOL) if case.variant is Variant.CROWDED else site.settings
    b, entry = Builder(host, traverse_scope), _entry(samples, case)
    for scope in entry_scopes(b, entry):
        b.activate(scope)
        is_linked = scope.caller is None or case.variant is Variant.SHARED
        locals, temporaries = scope.function.local_count, scope.function.slot_count - scope.function.local_count
        claims = (ANY_VALUE,) * locals + (DEAD,) * temporaries
        b.path.push_frame(AbstractFrame(claims, no_capture=case.variant is not Variant.SHARED, linked=is_linked))
    for slot, operand in case.operands.items():
        _put(b, Place(0, X) if slot == OUTER else b.place(slot), operand)
    if case.variant is Variant.CROWDED:
        _crowd(b)
    host.profile = _profile(samples, case, b)
    traverse_frames(b, 0)
    emit_deopt_code(b, first_number=1)
    return finish_unit(b, entry)


def _entry(samples: Samples, case: Case) -> Entry:
    world, context, frames = samples.world, samples.context, case.site.frames
    function = _function(case)
    if frames in (Frames.METHOD, Frames.BLOCK, Frames.LAMBDA):
        return Entry((EntryFrame(context(function, frames is not Frames.BLOCK)),), at_loop=True)
    root = context(_caller("root", op.Send(SELF, "each", block=function, dst=Y, position=HERE)))
    handlers = (op.Handler(0, 2, 4, Y, ensures=True),) * (frames is Frames.ENSURED)
    each, block = (
        context(_caller("each", op.Yield(dst=Y, position=HERE), handlers)),
        world.block_context(function, root),
    )
    return Entry((EntryFrame(root), EntryFrame(each, block=(block, 0)), EntryFrame(block, outer=0)), at_loop=True)


def _function(case: Case) -> Function:
    site, variant = case.site, case.variant
    instruction, live = site.instruction, [*_BYSTANDERS] * (variant is Variant.CROWDED)
    has_locals = variant in (Variant.LOCALS, Variant.SHARED)
    if instruction.dst == RESULT:
        dst = None if variant is Variant.DISCARDED else RESULT if has_locals else X
        instruction = evolve(instruction, dst=dst)
    live += [] if instruction.dst is None else [instruction.dst]
    unreached = op.Yield(arguments=tuple(live), position=HERE)
    return Function(
        "case",
        FunctionKind.METHOD if site.frames is Frames.METHOD else FunctionKind.BLOCK,
        HERE,
        local_names=_NAMES if has_locals else _NAMES[:1],
        slot_count=_BYSTANDERS.stop if variant is Variant.CROWDED else RESULT + 1,
        code=_laid_out(instruction, *site.then, unreached, unreached),  # the second is for a branch to go to
    )


def _caller(name: str, call: op.Call, handlers: tuple[op.Handler, ...] = ()) -> Function:
    code = _laid_out(call, op.Yield(arguments=(Y,), position=HERE))
    return Function(name, FunctionKind.METHOD, HERE, local_names=_NAMES[:Y], slot_count=Z, code=code, handlers=handlers)


def _laid_out(*instructions: op.Instruction) -> tuple[op.Instruction, ...]:
    padding = op.Padding(position=HERE)
    code = [unit for instruction in instructions for unit in (instruction, *[padding] * (instruction.size - 1))]
    return (*code, op.Rethrow(SELF, position=HERE))


def _put(b: Builder, place: Place, operand: Operand) -> None:
    if operand.virtual is None:
        b.path.put(place, _located(b, place, operand.claim))
        return
    virtual = new_virtual(b, operand.virtual.class_id, keys=operand.virtual.keys)
    fields = enumerate(operand.virtual.fields)
    b.path.set_claims(virtual, tuple(_located(b, Place(virtual, index), claim) for index, claim in fields))
    b.path.put(place, virtual)


def _located(b: Builder, place: Place, claim: Claim) -> Claim:
    if isinstance(claim, Cached):
        return Cached(_free_registers(b)[0], claim.type)
    if isinstance(claim, Unboxed | Mirrored):
        free = [] if isinstance(claim.location, Home) else _free_float_registers(b)
        return evolve(claim, location=free[0] if free else b.home(place))
    return claim


def _free_registers(b: Builder) -> list[int]:
    taken = [claim.register for claim in b.path.state.frames[-1].claims if isinstance(claim, Cached)]
    return [int(register) for register in CACHE_REGISTERS if register not in taken]


def _free_float_registers(b: Builder) -> list[Register]:
    taken = [location_of(claim) for claim in b.path.state.frames[-1].claims]
    return [Register(index) for index in range(b.host.settings.pool_size) if Register(index) not in taken]


def _crowd(b: Builder) -> None:
    claims: list[Claim] = [Cached(register, VALUE) for register in _free_registers(b)]
    claims += map(Unboxed, _free_float_registers(b))
    for index, slot in enumerate(_BYSTANDERS):
        b.path.put(b.place(slot), claims[index] if index < len(claims) else ANY_VALUE)


def _profile(samples: Samples, case: Case, b: Builder) -> Profile:
    profile, site = Profile(), case.site
    first, *rest = [operand.seen for operand in case.operands.values()] or [()]
    for seen in (first, *[samples.constant(other).seen for other in site.others]):
        profile.seen[b.instruction][sum(rest, site.seen + seen)] = None
    for reason in Reason if case.variant is Variant.WITHDRAWN else ():
        while not profile.withdrawn(b.scope, b.pc, reason):
            profile.count_trap(b.scope, b.pc, reason)
    return profile
