"""The comparison of `spec`, with skips, so that a probe costs time only for what has changed since the last one.

Each skip rests on one fact:

| Skipped                 | While                                                                         |
|-------------------------|-------------------------------------------------------------------------------|
| A pair of objects       | Neither side has logged a write to it. A hook logs the stores of the CPU.     |
| The bottom of the chain | Its frames have not run, no block wrote to them, and their bytes are equal.   |
| A suspended frame       | Its bytes and the reference's slots are as they were when it matched.         |
| A header, or a word     | It has already matched that very frame, or that very value.                   |

Slots that an exit materializes are never skipped, since the same word then points to a new object. A write that went
unlogged would be missed for a while, so now and then everything is forgotten and compared afresh, and at the end the
specification itself runs.
"""

from collections import defaultdict
from operator import is_
from struct import Struct
from typing import Any

from refjit.abi.layout import WORD
from refjit.differential.checker.incremental_heap import UNKNOWN, IncrementalHeap
from refjit.differential.checker.spec import Comparison, live_slots
from refjit.model.bytecode import Function
from refjit.model.objects.frames import Context, Frame, Store
from refjit.model.objects.values import Value
from refjit.model.objects.world import World
from refjit.runtime.machine import Machine
from refjit.runtime.memory.collector import Collection
from refjit.runtime.memory.space import STATE_SIZE
from refjit.runtime.memory.stack import LOCALS, PC, SLOTS

MIN_PERIOD = 5000  # comparisons between two fresh starts; more when the heap is larger, so that the cost stays flat


class _CapturedSlots(list[Value]):
    """The slots of a reference frame that a closure can write."""

    frame: Frame
    log: dict[Frame, None]

    def __setitem__(self, slot: Any, value: Any) -> None:
        super().__setitem__(slot, value)
        if slot < self.frame.context.function.local_count:
            self.log[self.frame] = None


class _LoggingStore(Store):
    def __init__(self, log: dict[Frame, None]) -> None:
        self.log = log

    def capture(self, frame: Frame) -> Frame:
        reached = [frame]
        for captured in reached:
            if not isinstance(captured.slots, _CapturedSlots):
                captured.slots = slots = _CapturedSlots(captured.slots)
                slots.frame, slots.log = captured, self.log
                reached += [linked for linked in (captured.outer, captured.block and captured.block.outer) if linked]
        return frame


# A suspended frame as it was when it matched: the reference's frame, pc and slots, the end offset and the bytes of the
# machine's, and the slots that held materialized objects. A plain tuple, since it is made at almost every probe.
_Matched = tuple[Frame | None, int, list[Value], int, bytes, list[int]]
_NEVER_MATCHED: _Matched = None, 0, [], 0, b"", []

_Live = dict[int, list[int]]  # a function's live slots by pc, which is inverted for a suspended frame

# The header that last matched: the reference's frame, and the machine's bytes on either side of the pc.
_Header = tuple[Frame | None, bytes, bytes, _Live]
_NO_HEADER: _Header = None, b"", b"", {}
_split_header = Struct(f"<{PC * WORD}sQ{(SLOTS - PC - 1) * WORD}s").unpack_from


class IncrementalComparison(Comparison):
    heaps: IncrementalHeap

    def __init__(self, reference: World, machine: Machine) -> None:
        super().__init__(reference, machine)
        self.heaps = IncrementalHeap(machine.store)
        self._until_afresh = 0

        self._reference_writes = reference.written = []
        self._machine_writes = machine.world.written = []
        self._captured_writes: dict[Frame, None] = {}
        reference.store = _LoggingStore(self._captured_writes)
        self._stores: list[int] = []
        machine.store.local_writes = self._stores
        machine.cpu.watch_writes(self.space.heap, self.space.heap_end, self._stores)
        self._outer_writes = 0

        self._suspended = b""  # the machine's stack under the innermost frame, at the last comparison
        self._materialized: list[tuple[Frame, int, int]] = []  # in it: frame, slot, word index
        self._matched: list[_Matched] = []  # by depth
        self._headers: dict[int, _Header] = {}  # by depth
        self._contexts: dict[Context, int] = {}
        self._live: defaultdict[tuple[Function, bool], _Live] = defaultdict(dict)  # and whether it is captured

    def collected(self, collection: Collection) -> None:
        self.heaps.forget_dead(collection)
        self._forget_frames()

    def compare(self, innermost: int, pc: int) -> int:
        self._until_afresh -= 1
        if self._until_afresh < 0:
            self._forget_frames()
            self._contexts.clear()
            self.pair_roots(IncrementalHeap(self.machine.store))
        self._compare_chain(innermost, pc)
        if self._reference_writes or self._machine_writes or self._stores or self._captured_writes:
            self._compare_writes()
        heaps = self.heaps
        if heaps.pending:
            heaps.finish()
        if heaps.materialized:
            heaps.forget_materialized()
        if self._until_afresh < 0:
            self._until_afresh = max(MIN_PERIOD, len(heaps.owners))
        return len(self.chain)

    def _forget_frames(self) -> None:
        for remembered in (self.chain, self._matched, self._headers):
            remembered.clear()

    def _compare_writes(self) -> None:
        heaps = self.heaps
        changed = [(heaps.to_reference.get(actual), part) for actual, part in self._machine_writes]
        changed += [*self._reference_writes, *filter(None, map(heaps.stored, self._stores))]
        changed += [(frame, None) for frame in self._captured_writes]
        for log in (self._reference_writes, self._machine_writes, self._stores, self._captured_writes):
            log.clear()
        for expected, part in dict.fromkeys(changed):
            heaps.written(expected, part)

    def _compare_chain(self, innermost: int, pc: int) -> None:
        reference, space, chain, start = self.reference, self.space, self.chain, STATE_SIZE
        top, materialized = reference.frame, self._materialized
        idle = top.depth if chain and chain[-1] is top else self._follow(top)
        if self._outer_writes != reference.outer_writes or self._captured_writes:
            self._outer_writes, idle = reference.outer_writes, 0
        if idle:
            end = self.addresses[idle] - space.base
            if self._suspended.startswith(space.bytes[start:end]):
                start = end
            else:
                idle = 0
        if materialized:
            while materialized and materialized[-1][0].depth >= idle:
                materialized.pop()
            for frame, slot, index in materialized:
                self.same_slot(frame, slot, space.words[index])
        if idle < top.depth:
            start = self._compare_suspended(idle, start)
            self._suspended = space.bytes[STATE_SIZE:start]
        if innermost != space.base + start:
            self.same_innermost(innermost, space.base + start)
        self._compare_frame(top, start, pc)

    def _follow(self, top: Frame) -> int:
        """Updates the chain. Returns the number of frames that have not run since, as they wait for the same callee."""
        chain = self.chain
        new = []
        frame: Frame | None = top
        while frame is not None and (frame.depth >= len(chain) or chain[frame.depth] is not frame):
            new.append(frame)
            frame = frame.caller
        chain[top.depth + 1 - len(new) :] = reversed(new)
        return 0 if frame is None else frame.depth

    def _compare_suspended(self, first: int, start: int) -> int:
        """From this depth and stack offset on. Returns the offset at which the suspended frames end."""
        matched, memory = self._matched, self.space.bytes
        matched += [_NEVER_MATCHED] * (len(self.chain) - len(matched))
        for frame in self.chain[first:-1]:
            known, pc, slots, end, contents, materialized = matched[frame.depth]
            if (
                known is frame
                and pc == frame.pc
                and memory[start:end] == contents
                and all(map(is_, frame.slots, slots))
            ):
                if materialized:
                    self._compare_slots(frame, (start >> 3) + SLOTS, materialized)
            else:
                end = start + (SLOTS + len(frame.slots)) * WORD
                materialized = self._compare_frame(frame, start, None)
                matched[frame.depth] = frame, frame.pc, [*frame.slots], end, memory[start:end], materialized
            for slot in materialized:
                self._materialized.append((frame, slot, (start >> 3) + SLOTS + slot))
            start = end
        return start

    def _compare_frame(self, frame: Frame, start: int, running_pc: int | None) -> list[int]:
        """`same_frame` at this stack offset, with skips. Returns the slots that hold materialized objects."""
        below, pc, above = _split_header(self.space.bytes, start)
        if running_pc is not None:
            pc = running_pc
        known, known_below, known_above, live_at = self._headers.get(frame.depth, _NO_HEADER)
        if known is not frame or pc != frame.pc or below != known_below or above != known_above:
            address = self.space.base + start
            header = self.space.read(address, SLOTS)
            self.same_header(frame, address, header, pc)
            live_at = self._live[frame.context.function, header[LOCALS] >= self.space.heap]
            self._headers[frame.depth] = frame, below, above, live_at
        site = ~pc if running_pc is None else pc
        live = live_at.get(site)
        if live is None:
            captured = self.space.words[(start >> 3) + LOCALS] >= self.space.heap
            live = live_at[site] = live_slots(frame.context.function, pc, running_pc is not None, captured)
        return self._compare_slots(frame, (start >> 3) + SLOTS, live)

    def _compare_slots(self, frame: Frame, first: int, slots: list[int]) -> list[int]:
        values, matched, memory, materialized = frame.slots, self.heaps.matched, self.space.words, []
        for slot in slots:
            if matched.get(memory[first + slot], UNKNOWN) is not values[slot]:
                word = memory[first + slot]
                self.same_slot(frame, slot, word)
                if self.space.arena <= word < self.space.heap:
                    materialized.append(slot)
        return materialized

    def same_context(self, context: Context, word: int, what: str) -> None:
        if self._contexts.get(context) != word:
            super().same_context(context, word, what)
            self._contexts[context] = word
