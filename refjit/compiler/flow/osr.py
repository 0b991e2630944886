"""OSR entries: entering a unit at the head of a loop that is running in the interpreter.

The unit takes over the loop's frame together with the callers whose locals it can reach (runtime/osr.py picks them).
Each becomes a scope, as if the unit had inlined it and were in the middle of that call. Interpreted and compiled frames
have one layout, so nothing is copied: every live slot starts as `S(Value)`, and guards then narrow the likely ones.

Limit: the unit holds all that follows the loop in those frames, up to the return of the outermost.
"""

from collections.abc import Mapping

from refjit.compiler.builder import Builder
from refjit.compiler.calls.inlining import run_callee
from refjit.compiler.flow.loops import speculate
from refjit.compiler.flow.traversal import traverse_rest, traverse_scope
from refjit.compiler.storage import Place
from refjit.compiler.unit import EntryFrame
from refjit.lattice.claims import ANY_VALUE, DEAD
from refjit.lattice.state import AbstractFrame
from refjit.lattice.types import Type
from refjit.model.liveness import liveness


def compile_osr_entry(b: Builder, frames: tuple[EntryFrame, ...], types: Mapping[Place, Type]) -> None:
    """The frames' scopes are active. `types` are what their slots hold now."""
    for frame in frames:
        function = frame.context.function
        live = (liveness(function).before if frame is frames[-1] else liveness(function).during)[frame.pc]
        claims = tuple(ANY_VALUE if live >> slot & 1 else DEAD for slot in range(function.slot_count))
        b.path.push_frame(AbstractFrame(claims, no_capture=not frame.captured, linked=True))
    speculate(b, types)
    traverse_frames(b, 0)


def traverse_frames(b: Builder, depth: int) -> None:
    """A frame that is suspended at a call goes on when its callee returns, like the caller of any inlined scope."""
    activation, inner = b.active[depth], b.active[depth + 1 :]
    if not inner:
        traverse_scope(b, activation.pc)
        return
    call_pc = activation.pc
    run_callee(b, inner[0], lambda: traverse_frames(b, depth + 1))
    traverse_rest(b, call_pc)
