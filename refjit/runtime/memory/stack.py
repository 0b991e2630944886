"""The guest stack, as the interpreter sees it: views of frames that lie in the machine's memory.

Interpreted and compiled frames share the stack and one layout (`abi.layout.FrameField`). Each frame that the
interpreter calls returns through the continuation stub, which is how the chain walk knows that its caller needs no
conversion.

When a Proc or a binding captures a frame, its header and locals are copied to the heap. The original becomes a
tombstone, whose LOCALS field points at the copy.

Invariant: a captured frame links only to captured frames, so nothing on the heap points into the stack.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, MutableSequence
from typing import Any, Generic, TypeVar, cast

from refjit.abi import words
from refjit.abi.layout import WORD, FrameField, continuation_word, frame_size
from refjit.model.bytecode import Function
from refjit.model.errors import LimitReached
from refjit.model.objects.frames import Block, Context, Frame, RProc, Store, Unwinding
from refjit.model.objects.values import RArray, RObject, Value
from refjit.runtime.memory.heap import Heap, Vector
from refjit.runtime.memory.space import SPILL, STACK_SIZE

RETURN, CALLER, CONTINUATION, DEPTH, PC, CONTEXT, LOCALS, OUTER, BLOCK, BLOCK_OUTER, SLOTS = (
    field // WORD for field in FrameField
)

T = TypeVar("T")


class MachineStore(Store):
    def __init__(self, heap: Heap, continuation: int) -> None:
        self.heap = heap
        self.space = heap.space
        self.continuation = continuation
        self.fresh: Frame | None = None  # the frame just pushed
        self.returning: tuple[int, int] | None = None  # a frame, and the word that it returns to machine code
        self.unwinding: Unwinding | None = None  # the exception or jump in progress, if that word is ABSENT
        self.stress = False
        self.captures = 0
        self.local_writes: list[int] | None = None  # addresses in captured frames, kept for the checker

    def require_room(self, end: int) -> None:
        """For a frame that ends here, and the header of its callee."""
        if end + SLOTS * WORD > self.space.words[SPILL]:
            raise LimitReached(f"the stack is past its limit of {STACK_SIZE >> 20} MiB")

    def push_frame(
        self, context: Context, slots: list[Value], caller: Frame | None, outer: Frame | None, block: Block | None
    ) -> Frame:
        space, memory = self.space, self.space.words
        address = machine_frame(caller).end if caller else space.stack
        frame = MachineFrame(self, address, context, suspended=False)
        self.require_room(frame.end)
        frame.pc, frame.caller, frame.outer, frame.block = 0, caller, outer, block
        frame.depth = caller.depth + 1 if caller else 0
        header = frame.slots.header
        memory[header + DEPTH : header + SLOTS + len(slots)] = array(
            "Q",
            [
                *(frame.depth, 0, self.heap.names.context_word(context), address),
                machine_frame(outer).address if outer else 0,
                *self._block_words(block),
                *map(self.heap.encode, slots),
            ],
        )
        if isinstance(caller, MachineFrame) and not caller.suspended:  # compiled code has linked its own call
            call = caller.code[caller.pc]
            memory[caller.slots.header + PC] = caller.pc
            memory[header + RETURN], memory[header + CALLER] = self.continuation, caller.address
            memory[header + CONTINUATION] = continuation_word(call.dst, call.size)
        self.fresh = frame
        return frame

    def _block_words(self, block: Block | None) -> tuple[int, int]:
        if block is None:
            return 0, 0
        if block.proc is not None:
            return self.heap.encode(block.proc), 0
        return self.heap.names.context_word(block.context), machine_frame(block.outer).address

    def frame_at(self, address: int, suspended: bool = True) -> MachineFrame:
        memory, header = self.space.words, (address - self.space.base) >> 3
        frame = MachineFrame(self, address, self.heap.names.context(memory[header + CONTEXT]), suspended)
        frame.pc, frame.depth = memory[header + PC], memory[header + DEPTH]
        return frame

    def links(self, address: int) -> list[FrameField]:
        """The fields of this frame's header that point to other frames' locals."""
        outer = [FrameField.OUTER] if self.space[address + FrameField.OUTER] else []
        return [*outer, FrameField.BLOCK_OUTER] if self.space[address + FrameField.BLOCK] & 1 else outer

    def copy_items(self, target: RArray, where: slice, source: RArray, part: slice) -> None:
        if not isinstance(source.items, Vector):
            super().copy_items(target, where, source, part)
            return
        items = source.items.words()[part]
        self._vector(target).splice_words(where, array("Q", items.tobytes()) if target is source else items)

    def fill_items(self, target: RArray, where: slice, item: Value, count: int) -> None:
        self._vector(target).splice_words(where, array("Q", [self.heap.encode(item)]) * count)

    def _vector(self, target: RArray) -> Vector:
        self.heap.encode(target)  # which gives it a cell
        assert isinstance(target.items, Vector)
        return target.items

    def capture(self, frame: Frame) -> Frame:
        """Promotes the frame to the heap, with every frame that it points to."""
        space = self.space
        copies: list[int] = []

        def promote(address: int) -> int:
            if space[address + FrameField.LOCALS] < space.heap:
                size = frame_size(self.frame_at(address).context.function.local_count)
                copies.append(self.heap.allocator.allocate(size))
                space[address + FrameField.LOCALS] = copies[-1]
                space.copy(copies[-1], address, size)
                self.captures += 1
            return space[address + FrameField.LOCALS]

        promoted = promote(machine_frame(frame).address)
        for copy in copies:
            for field in self.links(copy):
                space[copy + field] = promote(space[copy + field])
        return self.frame_at(promoted)

    def header_changed(self, value: RObject) -> None:
        if value.cell:
            self.heap.write_header(value)

    def collect(self, stress: bool | None = None) -> None:
        if stress is None:
            self.heap.allocator.budget = -1
        else:
            self.stress = stress


def machine_frame(frame: Frame) -> MachineFrame:
    assert isinstance(frame, MachineFrame)
    return frame


class _ReadOnce(Generic[T]):
    """Not `cached_property`, which takes a lock, nor `__getattr__`, which slows every other attribute."""

    def __init__(self, read: Callable[[MachineFrame], T]) -> None:
        self.read = read

    def __get__(self, frame: MachineFrame, owner: type) -> T:
        value = self.read(frame)
        setattr(frame, self.read.__name__, value)
        return value


def _read_once(read: Callable[[MachineFrame], T]) -> T:
    return cast(T, _ReadOnce(read))


class MachineFrame(Frame):
    """A view of a frame. A link that the interpreter has not set is read from the header on first use.

    A `suspended` frame's call was made by machine code, so it gets its result through its callee's return address.
    """

    slots: FrameSlots

    def __init__(self, store: MachineStore, address: int, context: Context, suspended: bool) -> None:
        function = context.function
        self.store = store
        self.address = address
        self.end = address + (SLOTS + function.slot_count) * WORD
        self.suspended = suspended
        self.context = context
        self.code = function.code
        self.slots = FrameSlots(store, address, function)

    def _field(self, field: int) -> int:
        return self.slots.memory[self.slots.header + field]

    @_read_once
    def caller(self) -> Frame | None:
        return self.store.frame_at(address) if (address := self._field(CALLER)) else None

    @_read_once
    def outer(self) -> Frame | None:
        return self.store.frame_at(address) if (address := self._field(OUTER)) else None

    @_read_once
    def block(self) -> Block | None:
        store, word = self.store, self._field(BLOCK)
        if word & 1:
            return Block(store.heap.names.context(word), store.frame_at(self._field(BLOCK_OUTER)))
        if not word:
            return None
        proc = store.heap.decode(word)
        assert isinstance(proc, RProc)
        return proc.block

    @property
    def locals_address(self) -> int:
        return self._field(LOCALS)

    @property
    def returns_to_interpreter(self) -> bool:
        return self._field(RETURN) == self.store.continuation

    @property
    def captured(self) -> bool:
        return self.locals_address != self.address

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MachineFrame) and self.locals_address == other.locals_address

    def receive(self, result: Value) -> None:
        if self.suspended:
            self.store.returning = self.end, self.store.heap.encode(result)
        else:
            Frame.receive(self, result)

    def intercepts(self, unwinding: Unwinding) -> bool:
        if self.suspended:
            self.store.returning, self.store.unwinding = (self.end, words.ABSENT), unwinding
        return self.suspended


class FrameSlots(MutableSequence[Value]):
    """Each access follows LOCALS, since any call may have moved the locals to the heap."""

    __slots__ = ("function", "header", "heap", "local_count", "memory", "origin", "store")

    def __init__(self, store: MachineStore, address: int, function: Function) -> None:
        self.store = store
        self.heap = store.heap
        self.memory = store.space.words
        self.origin = store.space.base
        self.header = (address - self.origin) >> 3
        self.function = function
        self.local_count = len(function.local_names)

    def __len__(self) -> int:
        return self.function.slot_count

    def __getitem__(self, slot: Any) -> Any:
        if type(slot) is slice:
            return [self[index] for index in range(len(self))[slot]]
        header = self.header
        if slot < self.local_count:
            header = (self.memory[header + LOCALS] - self.origin) >> 3
        return self.heap.decode(self.memory[header + SLOTS + slot])

    def __setitem__(self, slot: Any, value: Any) -> None:
        header = self.header
        if slot < self.local_count:
            address = self.memory[header + LOCALS]
            header = (address - self.origin) >> 3
            if address >= self.store.space.heap and self.store.local_writes is not None:
                self.store.local_writes.append(address)
        self.memory[header + SLOTS + slot] = self.heap.encode(value)

    def __delitem__(self, slot: int | slice) -> None:
        raise TypeError("a frame has a fixed size")

    def insert(self, index: int, value: Value) -> None:
        raise TypeError("a frame has a fixed size")
