"""Comparing the whole machine, once its frames are all the interpreter's, with the reference at the same step."""

from operator import is_
from typing import Any, NamedTuple

from refjit.abi import words
from refjit.abi.layout import WORD, continuation_word, frame_size
from refjit.differential.mismatch import Mismatch, differ
from refjit.differential.pairing import Pairing, is_word_of
from refjit.model.bytecode import Function
from refjit.model.frames import Context, Frame, Store
from refjit.model.liveness import liveness
from refjit.model.values import Value
from refjit.model.world import World
from refjit.runtime.collector import Collection
from refjit.runtime.machine import Machine
from refjit.runtime.stack import (
    BLOCK,
    BLOCK_OUTER,
    CALLER,
    CONTEXT,
    CONTINUATION,
    DEPTH,
    LOCALS,
    OUTER,
    PC,
    RETURN,
    SLOTS,
)

MIN_PERIOD = 5000  # comparisons between two of everything; more when the heap is larger, so that the cost stays flat


class _CapturedSlots(list[Value]):
    """The slots of a reference frame that a closure can write."""

    frame: Frame
    log: dict[int, Frame]

    def __setitem__(self, slot: Any, value: Any) -> None:
        super().__setitem__(slot, value)
        if slot < self.frame.context.function.local_count:
            self.log[id(self.frame)] = self.frame


class LoggingStore(Store):
    def __init__(self) -> None:
        self.written: dict[int, Frame] = {}

    def capture(self, frame: Frame) -> Frame:
        reached = [frame]
        for captured in reached:
            if not isinstance(captured.slots, _CapturedSlots):
                captured.slots = slots = _CapturedSlots(captured.slots)
                slots.frame, slots.log = captured, self.written
                reached += [linked for linked in (captured.outer, captured.block and captured.block.outer) if linked]
        return frame


class _Verdict(NamedTuple):
    """A waiting frame that matched, and both sides as they then were. It matches for as long as neither changes."""

    frame: Frame | None
    pc: int
    slots: list[Value]
    end: int
    machine: bytes
    materialized: list[tuple[int, int]]  # slots, with their words, whose values each probe makes anew


_NO_VERDICT = _Verdict(None, 0, [], 0, b"", [])


class Comparison:
    def __init__(self, reference: World, machine: Machine, outputs: tuple[list[str], list[str]]) -> None:
        self.reference = reference
        self.machine = machine
        self.outputs = outputs
        self.space = machine.space
        self.pairing = Pairing(machine.store)
        self.captured_writes = reference.store.written if isinstance(reference.store, LoggingStore) else {}
        self.stores: list[int] = []
        self.reference_writes = reference.written = []
        self.machine_writes = machine.world.written = []
        machine.store.local_writes = self.stores
        machine.cpu.watch_writes(self.space.heap, self.space.heap_end, self.stores)
        self._stack_start = self.space.stack - self.space.base
        self._verdicts: list[_Verdict] = []
        self._headers: dict[int, tuple[Frame, list[int]]] = {}  # by depth: the last that matched, less its pc
        self._addresses: dict[int, int] = {}  # of the machine's frames, by depth
        self._contexts: dict[Context, int] = {}
        self._live: dict[tuple[Function, int, bool], list[int]] = {}
        self._until_everything = 0

    def collected(self, collection: Collection) -> None:
        self.pairing.forget_dead(collection)
        self._verdicts.clear()
        self._headers.clear()
        if self.machine.world.written is None:
            self.stores.clear()

    def stop_logging(self) -> None:
        """Nothing more will be compared until the end."""
        self.machine.world.written = self.machine.store.local_writes = None

    def compare(self, innermost: int, innermost_pc: int) -> int:
        """Gives the number of frames."""
        self._until_everything -= 1
        if self._until_everything < 0:
            self._start_afresh()
        depth = self._compare_chain(innermost, innermost_pc)
        if self.reference_writes or self.machine_writes or self.stores or self.captured_writes:
            self._compare_writes()
        self.pairing.settle()
        if self.outputs[0] or self.outputs[1]:
            self.compare_output()
        if self._until_everything < 0:
            self._until_everything = max(MIN_PERIOD, len(self.pairing.owners))
        return depth

    def compare_everything(self, reference: World) -> None:
        """At the end, when there are no frames."""
        self.reference = reference
        self._start_afresh()
        self.pairing.settle()

    def compare_output(self) -> None:
        mine, theirs = map("".join, self.outputs)
        if mine != theirs:
            raise differ("output", repr(mine[-80:]), repr(theirs[-80:]))
        for chunks in self.outputs:
            chunks.clear()

    def _start_afresh(self) -> None:
        self.pairing.clear()
        self._verdicts.clear()
        self._headers.clear()
        self._contexts.clear()
        for mine, theirs in zip(self.reference.roots(), self.machine.world.roots(), strict=True):
            self.pairing.same(mine, theirs, ("globals" if mine is self.reference.globals else repr(mine), None))

    def _compare_writes(self) -> None:
        pairing = self.pairing
        changed = [(pairing.taken.get(id(theirs)), part) for theirs, part in self.machine_writes]
        changed += [*self.reference_writes, *filter(None, map(pairing.stored, self.stores))]
        changed += [(frame, None) for frame in self.captured_writes.values()]
        for log in (self.reference_writes, self.machine_writes, self.stores, self.captured_writes):
            log.clear()
        for mine, part in {(id(mine), part): (mine, part) for mine, part in changed}.values():
            pairing.written(mine, part)

    # The chain

    def _compare_chain(self, innermost: int, innermost_pc: int) -> int:
        top = self.reference.frame
        chain = [top] * (top.depth + 1)
        frame = top.caller
        while frame is not None:
            chain[frame.depth] = frame
            frame = frame.caller
        verdicts, memory, start = self._verdicts, self.space.bytes, self._stack_start
        if len(verdicts) < len(chain):
            verdicts += [_NO_VERDICT] * (len(chain) - len(verdicts))
        for frame, (judged, pc, slots, end, machine, materialized) in zip(chain[:-1], verdicts, strict=False):
            if (
                judged is frame
                and pc == frame.pc
                and memory[start:end] == machine
                and all(map(is_, frame.slots, slots))
            ):
                start = end
                for slot, word in materialized:
                    self._compare_slot(frame, slot, word)
            else:
                start = self._compare_waiting(chain, frame, start)
        if innermost != self.space.base + start:
            raise Mismatch("chain", f"{len(chain)} frames", "a chain that ends elsewhere")
        self._compare_frame(chain, top, start // WORD, innermost_pc)
        return len(chain)

    def _compare_waiting(self, chain: list[Frame], frame: Frame, start: int) -> int:
        end = start + (SLOTS + frame.context.function.slot_count) * WORD
        materialized = self._compare_frame(chain, frame, start // WORD, None)
        machine = self.space.bytes[start:end]
        self._verdicts[frame.depth] = _Verdict(frame, frame.pc, list(frame.slots), end, machine, materialized)
        return end

    def _compare_frame(
        self, chain: list[Frame], frame: Frame, index: int, innermost_pc: int | None
    ) -> list[tuple[int, int]]:
        """Gives the slots that point into the probe's arena, with their words."""
        function, space, slots = frame.context.function, self.space, frame.slots
        machine = space.words[index : index + SLOTS + function.slot_count].tolist()
        pc, machine[PC] = machine[PC] if innermost_pc is None else innermost_pc, 0
        header = frame, machine[:SLOTS]
        if pc != frame.pc or self._headers.get(frame.depth) != header:
            try:
                self._compare_header(chain, frame, index, machine, pc)
            except Mismatch as mismatch:
                mismatch.depth = frame.depth
                raise
            self._headers[frame.depth] = header
        first = function.local_count if machine[LOCALS] >= space.heap else 0  # the pairing has captured locals
        materialized = []
        for slot in self._live_slots(function, pc, innermost_pc is not None):
            word = machine[SLOTS + slot]
            if not is_word_of(slots[slot], word) and slot >= first:
                self._compare_slot(frame, slot, word)
                if space.arena <= word < space.heap:
                    materialized.append((slot, word))
        return materialized

    def _compare_slot(self, frame: Frame, slot: int, word: int) -> None:
        try:
            self.pairing.same_word(frame.slots[slot], word)
            self.pairing.settle()
        except Mismatch as mismatch:
            mismatch.depth, mismatch.slot = frame.depth, slot
            raise

    def _live_slots(self, function: Function, pc: int, innermost: bool) -> list[int]:
        """By the model's liveness, never the compiler's."""
        slots = self._live.get((function, pc, innermost))
        if slots is None:
            mask = (liveness(function).before if innermost else liveness(function).during)[pc]
            slots = self._live[function, pc, innermost] = [s for s in range(function.slot_count) if mask >> s & 1]
        return slots

    def _compare_header(self, chain: list[Frame], frame: Frame, index: int, machine: list[int], pc: int) -> None:
        address = self._addresses[frame.depth] = self.space.base + index * WORD
        if self._contexts.get(frame.context) != machine[CONTEXT]:
            self._compare_context(frame.context, machine[CONTEXT], "function")
        if pc != frame.pc or machine[DEPTH] != frame.depth:
            raise differ("position", f"pc {frame.pc} at depth {frame.depth}", f"pc {pc} at depth {machine[DEPTH]}")
        if (caller := frame.caller) is not None:
            call = caller.code[caller.pc]
            if machine[CALLER] != address - frame_size(caller.context.function.slot_count):
                raise Mismatch("chain", "its caller", "another frame")
            if machine[RETURN] != self.machine.store.continuation:
                raise Mismatch("unconverted", "returns to the interpreter", "returns to compiled code")
            if machine[CONTINUATION] != continuation_word(call.dst, call.size):
                expected = continuation_word(call.dst, call.size)
                raise Mismatch("continuation", f"the word {expected:#x}", f"the word {machine[CONTINUATION]:#x}")
        if machine[LOCALS] != address:
            self._compare_link(chain, frame, address, "locals")
        if frame.outer is not None or machine[OUTER]:
            self._compare_link(chain, frame.outer, machine[OUTER], "outer")
        block = frame.block
        if block is None or block.proc is not None:
            if block is not None or machine[BLOCK]:
                self.pairing.same_word(block.proc if block else None, machine[BLOCK] or words.NIL, ("block", None))
        else:
            if self._contexts.get(block.context) != machine[BLOCK]:
                self._compare_context(block.context, machine[BLOCK], "block")
            self._compare_link(chain, block.outer, machine[BLOCK_OUTER], "block")

    def _compare_context(self, context: Context, word: int, what: str) -> None:
        contexts = self.machine.heap.names.contexts.things
        if not word & 1 or word >> 1 >= len(contexts):
            raise Mismatch(what, context.function.name, f"the word {word:#x}")
        self.pairing.same(context, contexts[word >> 1], (what, None))
        self._contexts[context] = word

    def _compare_link(self, chain: list[Frame], frame: Frame | None, address: int, what: str) -> None:
        space = self.space
        if frame is not None and space.stack <= address < space.heap_end:
            index = space.index(address)
            held = space.words[index + LOCALS]
            if held >= space.heap:
                self.pairing.pair(frame, held, None)
                return
            if held == address == self._addresses.get(frame.depth) and frame in chain[frame.depth : frame.depth + 1]:
                return
        raise Mismatch(what, "no frame" if frame is None else frame.context.function.name, "another frame")
