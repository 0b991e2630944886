"""What the claims at a deopt point must be like, whichever path leads there."""

from typing import assert_never

from refjit.abi.layout import FrameField
from refjit.compiler.deopt.stack_maps import spill_roots, stack_roots
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER
from refjit.compiler.unit import DeoptPoint
from refjit.lattice.claims import Cached, Claim, Constant, Dead, Mirrored, Register, Stack, Unboxed, Virtual
from refjit.lattice.notation import show
from refjit.lattice.types import MAYBE_ABSENT, VALUE, Instance, without_nil
from refjit.model.bytecode import SELF
from refjit.model.liveness import liveness
from refjit.verify.instructions.claims import field_place, slot_place
from refjit.verify.instructions.facts import FIXED_CLASSES
from refjit.verify.instructions.paths import Violation
from refjit.verify.instructions.units import Subject


def check_point(subject: Subject, point: DeoptPoint) -> None:
    _keeps_live_slots(point)
    if point.safepoint:
        _has_stack_map(subject, point)
    if point.reason in (Reason.CALL, Reason.ERROR):
        _survives_callee(point)


def _keeps_live_slots(point: DeoptPoint) -> None:
    """The interpreter will go on from here, and finds nil in a dead slot."""
    scope, pc, has_started = point.scope, point.pc, point.reason in (Reason.CALL, Reason.ERROR)
    for frame in reversed(point.state.frames):
        live = (liveness(scope.function).during if has_started else liveness(scope.function).before)[pc]
        for slot, claim in enumerate(frame.claims):
            if type(claim) is Dead and live >> slot & 1:
                raise Violation(f"s{slot} of {scope.function.name} is live, but is claimed to be dead")
        scope, pc, has_started = scope.caller or scope, scope.call_pc, True


def _has_stack_map(subject: Subject, point: DeoptPoint) -> None:
    """The collector scans just the words that hold values, and finds every frame and block that a header holds."""
    roots, scopes = stack_roots(point), point.scope.chain()
    values, shared = set(), set()
    for scope, frame in zip(scopes, point.state.frames, strict=True):
        first = 0 if frame.no_capture else scope.function.local_count
        values |= {slot_place(scope, slot)[1] for slot in _in_place(frame.claims) if slot >= first}
        shared |= set() if frame.no_capture else {scope.offset}
        if any(isinstance(claim, Cached) for claim in frame.claims):
            raise Violation("a value is in an integer register, where the collector does not look")
    objects = point.state.objects
    fields = {field_place(subject, each, index)[1] for each in objects for index in _in_place(objects[each].fields)}
    for what, found, wanted in (
        ("slots", roots.values, values),
        ("shared frames", roots.shared, shared),
        ("links", roots.frames, {scope.offset + FrameField.OUTER for scope in scopes if scope.outer is IN_HEADER}),
        ("blocks", roots.blocks, {scope.offset + FrameField.BLOCK for scope in scopes if scope.block is IN_HEADER}),
        ("fields", spill_roots(point, subject.unit.ledger), fields),
    ):
        if set(found) != wanted:
            raise Violation(f"the stack map has the {what} at {sorted(found)}, but they are at {sorted(wanted)}")


def _in_place(claims: tuple[Claim, ...]) -> list[int]:
    return [slot for slot, claim in enumerate(claims) if isinstance(claim, Stack | Mirrored)]


def _survives_callee(point: DeoptPoint) -> None:
    """A callee may use any register, define anything, give an object a singleton class, and assign shared locals."""
    state = point.state
    if state.methods_checked or state.constants_checked:
        raise Violation("it claims that a version stays checked across a call")
    for owner in state.owners():
        for slot, claim in enumerate(state.claims(owner)):
            if not _survives(claim):
                raise Violation(f"s{slot} is claimed as {show(claim)} across a call, which can make that false")
    for scope, frame in zip(point.scope.chain(), state.frames, strict=True):
        if not frame.linked:
            raise Violation(f"{scope.function.name} has no header during a call")
        for slot in range(SELF + 1, 0 if frame.no_capture else scope.function.local_count):
            if frame.claims[slot] not in (Stack(VALUE), Stack(MAYBE_ABSENT)):
                name = scope.function.local_names[slot]
                raise Violation(f"{name} is claimed as {show(frame.claims[slot])} across a call, which can assign it")


def _survives(claim: Claim) -> bool:
    if isinstance(claim, Stack):
        type = without_nil(claim.type)
        return not isinstance(type, Instance) or type.class_id in FIXED_CLASSES
    if isinstance(claim, Unboxed | Mirrored):
        return not isinstance(claim.location, Register)
    if isinstance(claim, Cached):
        return False
    if isinstance(claim, Constant | Virtual | Dead):
        return True
    assert_never(claim)
