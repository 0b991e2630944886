"""On-stack replacement (OSR): entering compiled code at the head of a loop that the interpreter is running.

Both tiers lay frames out alike, so nothing is copied. This module only describes the running frames to the compiler,
which compiles a unit that starts with those frames already on the stack.

In Ruby a hot loop is usually in `times` or `each`, and its work is in a block whose locals belong to a caller. So an
entry takes over a chain of frames, from the one that owns those locals to the one that loops.

Invariant: each frame of the chain but the last is interpreted, and is suspended at a call of the next. An entry's key
holds all that the code assumes of them without a guard. It also holds the class of each self,
so an inherited loop has an entry for each class (receivers.py).

Limit: a chain has at most MAX_OSR_FRAMES frames. Locals further out stay boxed, and are reached through headers.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from refjit.abi.layout import ClassId
from refjit.compiler.unit import Entry, EntryFrame
from refjit.lattice.types import FIXNUM, FLOAT, Instance, Type
from refjit.model.bytecode import Call
from refjit.model.objects.frames import Frame
from refjit.model.objects.values import ABSENT
from refjit.runtime.memory.stack import MachineFrame, machine_frame
from refjit.runtime.receivers import receiver_of

if TYPE_CHECKING:
    from refjit.compiler.storage import Place

MAX_OSR_FRAMES = 12


def frames_to_replace(frame: MachineFrame) -> list[MachineFrame]:
    """The frame and enough of its callers to include every local that it can reach, outermost first."""
    chain = [frame]
    for running in chain:
        for linked in running.outer, _literal_outer(running):
            if linked is not None and linked not in chain:
                chain += _callers_up_to(linked, chain[-1], MAX_OSR_FRAMES - len(chain))
    return chain[::-1]


def _callers_up_to(last: Frame, frame: MachineFrame, most: int) -> list[MachineFrame]:
    """Empty unless `last` is among the frame's nearest callers, and an entry can take over all as far as that."""
    callers: list[MachineFrame] = []
    while len(callers) < most and (caller := frame.caller) is not None:
        if not frame.returns_to_interpreter or not isinstance(caller.code[caller.pc], Call):
            break
        callers.append(frame := machine_frame(caller))
        if frame == last:
            return callers
    return []


def _positions(chain: list[MachineFrame]) -> Callable[[Frame | None], int | None]:
    """Tells where in the chain a frame is, if it is there."""
    positions = {frame.locals_address: index for index, frame in enumerate(chain)}
    return lambda frame: None if frame is None else positions.get(machine_frame(frame).locals_address)


def _literal_outer(frame: Frame) -> Frame | None:
    return frame.block.outer if frame.block and not frame.block.proc else None


def entry_for(chain: list[MachineFrame]) -> Entry:
    depth_of = _positions(chain)

    def describe(frame: MachineFrame) -> EntryFrame:
        block_outer = depth_of(_literal_outer(frame))
        block = (frame.block.context, block_outer) if frame.block and block_outer is not None else None
        receiver = receiver_of(frame.store.heap.names, frame)
        return EntryFrame(frame.context, frame.pc, frame.captured, depth_of(frame.outer), block, receiver)

    return Entry(tuple(map(describe, chain)), at_loop=True)


def likely_types(chain: list[MachineFrame]) -> dict["Place", Type]:
    """The locals that hold a fixnum, a Float or an Array now. The entry guards on these types."""
    from refjit.compiler.storage import Place  # a short program never needs the compiler

    return {
        Place(depth, slot): type
        for depth, frame in enumerate(chain)
        for slot in range(frame.context.function.local_count)
        if (type := frame.store.heap.names.type_of(frame.slots[slot])) in (FIXNUM, FLOAT, Instance(ClassId.ARRAY))
    }


def awaits_default(frame: MachineFrame) -> bool:
    """Whether a parameter has no value yet, which the claims at an OSR entry cannot express."""
    parameters = frame.context.function.parameters
    has_defaults = parameters.optional or parameters.keywords
    return bool(has_defaults) and any(frame.slots[slot] is ABSENT for slot in range(1 + parameters.count))
