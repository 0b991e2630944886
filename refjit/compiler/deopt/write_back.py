"""Converting one unit to interpreter frames: the code that exits and replay stubs share.

From the innermost frame outward, it stores each slot that is stale (lattice/writeback.py) and builds the header if the
scope is frameless. It then materializes the virtual objects, releases the spill area and jumps to the chain walk.

The code is a list of basic blocks, each of which jumps to the next, and it is emitted last block first. Deopt points
that agree on their outer frames share those blocks, so a guard deep in an inlined call adds code for its frame only.

Invariant: allocation never collects, so no collection sees a unit that is half converted.
"""

from collections.abc import Callable, Hashable
from functools import partial

from refjit.codegen.code import add
from refjit.codegen.lir import Jump, Label, Reg
from refjit.compiler.builder import Builder
from refjit.compiler.deopt.headers import build_frame
from refjit.compiler.deopt.materialization import build, store_built
from refjit.compiler.scopes import Scope
from refjit.compiler.storage import emit_steps, slot_address
from refjit.compiler.unit import DeoptPoint, FrameState
from refjit.lattice.claims import Claims, Virtual
from refjit.lattice.state import AbstractFrame
from refjit.lattice.writeback import write_back


class WriteBack:
    """Emits the write-backs of one unit, and remembers their blocks so that later ones can share them."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self._to_walk = Label("escalate")  # the last block of every write-back
        self._blocks: dict[Hashable, Label] = {}
        self._frames: dict[Hashable, Label] = {}  # only for speed: a frame caches its hash, and its claims do not

    def convert(self, point: DeoptPoint, chain: list[FrameState]) -> Label:
        """Returns the start of the code that converts the unit at this point. `rest` is the code that runs next."""
        rest = self._to_walk
        if objects := point.state.objects:
            held = tuple((state.scope, *pair) for state in chain for pair in _virtual_slots(state.frame.claims))
            rest = self.block((held, *objects.items()), rest, partial(self._materialize, point, held))
        for state in chain:
            key = state.scope, state.frame, rest
            rest = self._frames.get(key) or self._frames.setdefault(key, self._convert_frame(*key))
        return rest

    def block(self, key: Hashable, then: Label, emit: Callable[[], None]) -> Label:
        """A basic block that `emit` fills and that jumps to `then`. It is emitted once for each key and successor."""
        fresh = Label()
        label = self._blocks.setdefault((key, then), fresh)
        if label is fresh:
            with self.b.code.out_of_line(label, then):
                emit()
        return label

    def finish(self) -> None:
        """Emits the last block. It has to wait, because materialization adds to the spill area that it releases."""
        b = self.b
        with b.code.out_of_line(self._to_walk):
            b.code.emit(add(Reg.SPILL, Reg.SPILL, b.output.spill_size), Jump(b.stubs.walk))

    def _convert_frame(self, scope: Scope, frame: AbstractFrame, rest: Label) -> Label:
        if not frame.linked:
            rest = self.block(scope, rest, partial(build_frame, self.b.code, self.b.stubs, self.b.names, scope))
        return self.block((scope, frame.claims), rest, partial(self._store_slots, scope, frame.claims))

    def _store_slots(self, scope: Scope, claims: Claims) -> None:
        emit_steps(self.b.code, self.b.stubs, write_back(claims), partial(slot_address, scope), self.b.names.word)

    def _materialize(self, point: DeoptPoint, held: tuple[tuple[Scope, int, Virtual], ...]) -> None:
        build(self.b, point.state.objects)
        for scope, slot, virtual in held:
            store_built(self.b, virtual, slot_address(scope, slot))


def _virtual_slots(claims: Claims) -> list[tuple[int, Virtual]]:
    return [(slot, claim) for slot, claim in enumerate(claims) if isinstance(claim, Virtual)]
