"""Recording what an instruction is about to work on."""

from refjit.compiler.profile import Profile
from refjit.model import bytecode as op
from refjit.model.frames import Frame
from refjit.runtime.names import MachineNames

MAX_SIGNATURES = 200  # a shared method such as `each` sees one for each block


def observe(profile: Profile, names: MachineNames, frame: Frame, instruction: op.Instruction) -> None:
    seen, slots, type_of = profile.seen[instruction], frame.slots, names.type_of
    if len(seen) >= MAX_SIGNATURES:
        return
    match instruction:
        case op.Send():
            seen[tuple([type_of(slots[slot]) for slot in (instruction.receiver, *instruction.arguments[:1])])] = None
        case op.Yield():
            block = frame.home().block
            context = block.context if block and not block.proc else None
            seen[context, *[type_of(slots[slot]) for slot in instruction.arguments[:1]]] = None
        case op.GetIvar() | op.SetIvar():
            seen[(type_of(slots[op.SELF]),)] = None
        case op.GetOuter():
            seen[(type_of(frame.ancestor(instruction.levels).slots[instruction.slot]),)] = None
        case op.SetOuter():
            seen[(type_of(slots[instruction.src]),)] = None
