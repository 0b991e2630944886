"""Recording what an instruction is about to work on."""

from refjit.compiler.profile import Profile, SeenBlock
from refjit.model import bytecode as op
from refjit.model.frames import Frame
from refjit.model.values import RProc
from refjit.runtime.names import MachineNames

MAX_SIGNATURES = 200  # a shared method such as `each` sees one for each block


def observe(profile: Profile, names: MachineNames, frame: Frame, instruction: op.Instruction) -> None:
    seen, slots, type_of = profile.seen[instruction], frame.slots, names.type_of
    if len(seen) >= MAX_SIGNATURES:
        return
    match instruction:
        case op.Call():
            first_argument = [type_of(slots[slot]) for slot in instruction.arguments[:1]]
            seen[*_callee(names, frame, instruction), *first_argument] = None
        case op.GetIvar() | op.SetIvar():
            seen[(type_of(slots[op.SELF]),)] = None
        case op.GetOuter():
            seen[(type_of(frame.ancestor(instruction.levels).slots[instruction.slot]),)] = None
        case op.SetOuter():
            seen[(type_of(slots[instruction.src]),)] = None


def _callee(names: MachineNames, frame: Frame, call: op.Call) -> tuple[object, ...]:
    """A send's receiver type, and the block if it is a Proc; or the block of a yield."""
    if isinstance(call, op.Send):
        receiver = frame.slots[call.receiver]
        block = [SeenBlock(receiver.block.context, True)] if isinstance(receiver, RProc) else []
        return names.type_of(receiver), *block
    given = frame.home().block
    return (given and SeenBlock(given.context, given.proc is not None),)
