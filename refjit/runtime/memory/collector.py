"""A stop-the-world mark-and-sweep collector, over the machine's heap and the interpreter's objects together.

An interpreted frame is scanned whole. A compiled unit is scanned by the stack map of its safepoint
(compiler/deopt/stack_maps.py), because a slot whose value is unboxed, constant or dead may hold any bits.

Invariants: nothing moves, so compiled code may embed addresses. A collection starts only at a poll, and never inside an
allocation, so an exit may allocate while its frames are half written.

Limit: whatever compiled code has embedded stays a root for the rest of the run.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import compress

from refjit.abi import words
from refjit.abi.layout import CELL, WORD, ClassId, FrameField, frame_size, slot_offset
from refjit.model.memory import HEAP_LIMIT, heap_exhausted, payload_size
from refjit.model.objects.bodies import Bytecode, Closure
from refjit.model.objects.frames import Block, Context, Frame, Nesting
from refjit.model.objects.interning import forget_dead_keys
from refjit.model.objects.values import Method, RModule, RObject, RVector
from refjit.runtime.installed import CodeSpace, InstalledPoint
from refjit.runtime.memory.heap import DATA, LENGTH, vector_of
from refjit.runtime.memory.stack import MachineStore, machine_frame

_UNMARKED = re.compile(b"\0+")
_WITHOUT_VECTOR = frozenset(map(int, (ClassId.FLOAT, ClassId.BIGNUM)))
_SHORT = 8  # items; a longer vector is worth filtering in bulk
_HAS_POINTER_TAG = bytes(not byte & words.IMMEDIATE_MASK for byte in range(256))


def _pointers(items: memoryview) -> Iterable[int]:
    """Picks them by their low bytes, so that an Array of numbers is never read word by word."""
    chosen = items.tobytes()[::WORD].translate(_HAS_POINTER_TAG)
    return compress(items, chosen) if 1 in chosen else ()


def parts(thing: object) -> tuple[object, ...]:
    """The references in one of the interpreter's structures, but for an object's vector and a frame's slots."""
    if isinstance(thing, RObject):
        return thing.cls, *(thing.ivars if isinstance(thing, RVector) else thing.contents())
    match thing:
        case Block():
            return thing.context, thing.outer, thing.proc
        case Context():
            return thing.function, thing.strict, thing.nesting, thing.method
        case Method(body=body):
            held = body.proc if isinstance(body, Closure) else body.nesting if isinstance(body, Bytecode) else None
            return thing.name, thing.visibility, thing.owner, thing.original, held
        case Nesting():
            return thing.module, thing.parent, thing.definee, *thing.refiners
    return ()


STRUCTURES = (RObject, Block, Context, Method, Nesting)


@cache
def _is_traced(kind: type) -> bool:
    return issubclass(kind, (*STRUCTURES, Frame))


class Collection:
    """Mark the roots, and then `finish`."""

    def __init__(self, store: MachineStore, code: CodeSpace) -> None:
        self.store = store
        self.heap = store.heap
        self.space = store.space
        self.code = code
        self.marks = bytearray((self.heap.allocator.frontier - self.space.heap) // CELL)
        self.visited: dict[int, object] = {}  # by identity, since some structures compare by value
        self.pending_words: list[int] = []
        self.pending_frames: list[int] = []
        names = self.heap.names
        self.pending: list[object] = [*self.heap.world.roots(), *names.classes.things, *names.contexts.things]
        self.pending += names.objects.things
        self.pending_words += names.embedded.values()

    def mark_stack(self, frame: int, safepoint: InstalledPoint | None, spill: int) -> None:
        """`frame` is the interpreter's innermost, or else the root of the unit that is polling at `safepoint`."""
        space = self.space
        while frame:
            if safepoint is None:
                self._mark_interpreted(frame)
            else:
                self._mark_unit(frame, safepoint, spill)
                spill += safepoint.code.unit.spill_size
            safepoint = self.code.safepoints.get(space[frame + FrameField.RETURN])
            frame = frame - safepoint.point.scope.end if safepoint else space[frame + FrameField.CALLER]

    def _mark_interpreted(self, frame: int) -> None:
        function = self.store.frame_at(frame).context.function
        temporaries = function.slot_count - function.local_count
        self.pending_words += self.space.read(frame + slot_offset(function.local_count), temporaries)
        self._mark_locals(frame)

    def _mark_locals(self, frame: int) -> None:
        """A captured frame's locals are in its heap copy, and those on the stack are stale."""
        if (moved := self.space[frame + FrameField.LOCALS]) != frame:
            self.pending_frames.append(moved)
        else:
            self.pending_words += self.space.read(frame + slot_offset(0), self._local_count(frame))
            self._mark_header(frame)

    def _local_count(self, frame: int) -> int:
        return self.store.frame_at(frame).context.function.local_count

    def _mark_header(self, frame: int) -> None:
        self.pending_frames += [self.space[frame + field] for field in self.store.links(frame)]
        self.pending_words.append(self.space[frame + FrameField.BLOCK])

    def _mark_unit(self, root: int, safepoint: InstalledPoint, spill: int) -> None:
        """Scans a compiled unit by its stack map."""
        from refjit.compiler.deopt.stack_maps import spill_roots, stack_roots  # a short program never needs them

        space, roots = self.space, stack_roots(safepoint.point)
        self.pending_words += [space[root + offset] for offset in roots.values]
        self.pending_words += [
            space[spill + offset] for offset in spill_roots(safepoint.point, safepoint.code.unit.ledger)
        ]
        self.pending_frames += [space[root + offset] for offset in roots.frames]
        for offset in roots.shared:
            self._mark_locals(root + offset)
        for offset in roots.blocks:
            self.pending_words.append(space[root + offset])
            if space[root + offset] & 1:
                self.pending_frames.append(space[root + offset + FrameField.BLOCK_OUTER - FrameField.BLOCK])

    def _mark(self, start: int, size: int) -> None:
        first, last = (start - self.space.heap) // CELL, (start + size - 1 - self.space.heap) // CELL
        self.marks[first : last + 1] = b"\1" * (last + 1 - first)

    def is_marked(self, cell: int) -> bool:
        return bool(self.marks[(cell - self.space.heap) // CELL])

    def _trace_words(self) -> None:
        """Marks the cells and the vectors that the pending words lead to. Most of a collection is spent here."""
        pending, marks, held, class_of = self.pending_words, self.marks, self.heap.held, self.heap.class_id
        memory, base, start = self.space.words, self.space.base, self.space.heap
        while pending:
            word = pending.pop()
            if word & words.IMMEDIATE_MASK or word == words.ABSENT:
                continue
            class_id, number = class_of(word), (word - start) // CELL
            if marks[number]:
                continue
            marks[number] = 1
            if class_id in _WITHOUT_VECTOR:
                continue
            header = (word - base) >> 3
            length, capacity, data = memory[header + LENGTH : header + DATA + 1]
            if not word < data <= word + CELL - capacity * WORD:  # the vector does not lie within the cell
                self._mark(data, capacity * WORD)
            first = (data - base) >> 3
            items = memory[first : first + length]
            pending += _pointers(items) if length > _SHORT else items
            if word in held:
                self.pending.append(held[word])

    def _trace_frame(self, frame: int) -> None:
        """A frame on the stack is left to `mark_stack`."""
        if frame >= self.space.heap and not self.is_marked(frame):
            self._mark(frame, frame_size(self._local_count(frame)))
            self._mark_locals(frame)

    def _trace_structures(self) -> None:
        pending, visited = self.pending, self.visited  # `pending` grows meanwhile, and most of it is plain data
        for thing in compress(pending, map(_is_traced, map(type, pending))):
            if (key := id(thing)) in visited:
                continue
            if isinstance(thing, Frame):
                self.pending_frames.append(machine_frame(thing).address)
                continue
            visited[key] = thing
            pending += parts(thing)
            if isinstance(thing, RObject):
                if type(thing) is RModule:
                    pending += thing.dependents
                if thing.cell:
                    self.pending_words.append(thing.cell)
                else:
                    pending += vector_of(thing)
        pending.clear()

    def finish(self) -> None:
        while self.pending or self.pending_words or self.pending_frames:
            self._trace_structures()
            self._trace_words()
            while self.pending_frames:
                self._trace_frame(self.pending_frames.pop())
        heap, start = self.heap, self.space.heap
        heap.held = {cell: held for cell, held in heap.held.items() if self.is_marked(cell)}
        heap.weights = {holder: weight for holder, weight in heap.weights.items() if self.survived(holder)}
        free = [(start + run.start() * CELL, start + run.end() * CELL) for run in _UNMARKED.finditer(self.marks)]
        forget_dead_keys(heap.world, self.survived)
        live = self.marks.count(1) * CELL + payload_size((*heap.held.values(), *self.visited.values()))
        if live > HEAP_LIMIT:
            raise heap_exhausted()
        heap.allocator.reclaim(free, live + len(self.visited) * CELL)

    def survived(self, thing: object) -> bool:
        return id(thing) in self.visited
