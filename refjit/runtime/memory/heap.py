"""The heap that the interpreter and compiled code share, and the conversion between Python values and tagged words.

An object starts out as a Python object. When it is first stored in the machine's memory it gets a *cell*, and its
*vector* (an Array's items, or else the ivars) moves there. From then on the interpreter works through a view of that
vector. An object that compiled code allocated gets its Python side when the interpreter first reads it.

Invariant: a cell has at most one Python object, so identity is the same in both tiers.

Limit: the contents of Strings, Hashes and Bignums stay in Python, where compiled code cannot reach them.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, MutableSequence
from typing import Any

from refjit.abi import words
from refjit.abi.layout import CELL, WORD, CellField, ClassId, inline_capacity, object_size
from refjit.model.memory import ENTRY_SIZE
from refjit.model.objects.frames import RProc
from refjit.model.objects.values import ABSENT, RHash, RObject, RString, RVector, Slots, Symbol, Value
from refjit.model.objects.world import World
from refjit.runtime.cpu.interface import MachineFault
from refjit.runtime.memory.allocator import Allocator
from refjit.runtime.memory.names import MachineNames, address_of
from refjit.runtime.memory.space import Space

CLASS, FROZEN, LENGTH, CAPACITY, DATA = (field // WORD for field in list(CellField)[:5])
FLOAT_BITS = CellField.FLOAT_BITS // WORD
_INLINE, _FLOAT, _HASH = map(int, (CellField.INLINE, ClassId.FLOAT, ClassId.HASH))  # reading an Enum's member is slow
_PROC_WORDS = 2

_SPECIAL_VALUES: dict[int, Value] = {words.NIL: None, words.TRUE: True, words.FALSE: False, words.ABSENT: ABSENT}
_SPECIAL_WORDS = {value: word for word, value in _SPECIAL_VALUES.items()}


def vector_of(holder: RObject) -> Slots:
    return holder.items if isinstance(holder, RVector) else holder.ivars


class Heap:
    def __init__(self, world: World, space: Space) -> None:
        self.world = world
        self.space = space
        self.allocator = Allocator(space)
        self.names = MachineNames(world, self.encode)
        self.held: dict[int, RObject | int] = {}  # by cell: the object or Bignum that the interpreter sees
        self.weights: dict[RObject, int] = {}  # the bytes that Python has been seen to hold for a String or Hash
        self._viewed_in_arena: list[int] = []
        self._unfilled: list[RObject] = []

    def encode(self, value: Value) -> int:
        if type(value) is int:
            return words.encode_fixnum(value) if words.fits_fixnum(value) else self._new_bignum(value)
        if isinstance(value, RObject):
            if type(value) is RString or type(value) is RHash:
                self._weigh(value)
            return value.cell or self._move_to_heap(value)
        if type(value) is float:
            bits = words.float_bits(value)
            return words.encode_flonum(bits) or self._new_cell(_FLOAT, bits)
        if type(value) is Symbol:
            return words.encode_symbol(self.names.symbols.number(value))
        return _SPECIAL_WORDS[value]

    def decode(self, word: int) -> Value:
        if word & words.FIXNUM_TAG:
            return words.decode_fixnum(word)
        if word & words.FLONUM_TAG:
            return words.bits_float(words.decode_flonum(word))
        if word in self.held:
            return self.held[word]
        if word in _SPECIAL_VALUES:
            return _SPECIAL_VALUES[word]
        symbols = self.names.symbols.things
        if word & words.SYMBOL_TAG_MASK == words.SYMBOL_TAG and words.decode_symbol(word) < len(symbols):
            return symbols[words.decode_symbol(word)]
        return self._decode_new_cell(word)

    def class_id(self, word: int) -> int:
        """Raises if the word is not the address of a live cell."""
        in_heap = self.space.arena <= word < self.allocator.frontier and word % CELL == 0
        class_id = self.space[word] if in_heap else 0
        if not 0 < class_id < len(self.names.classes.things):
            raise MachineFault(f"the word {word:#x} is not a value")
        return class_id

    def _decode_new_cell(self, cell: int) -> Value:
        """A cell that has no Python object: a Float, or an object that compiled code allocated."""
        class_id = self.class_id(cell)
        if class_id == _FLOAT:
            return words.bits_float(self.space[cell + FLOAT_BITS * WORD])
        if class_id == _HASH:  # with no entries, or `make_hash` would have made its object
            return self._hash_in(cell)
        cls = self.names.classes.things[class_id]
        kind = cls.instance_type
        met = kind(cls, []) if kind and issubclass(kind, RVector) else RObject(cls)
        met.frozen = bool(self.space[cell + FROZEN * WORD])
        return self._attach(met, cell)

    def _attach(self, holder: RObject, cell: int) -> RObject:
        holder.cell = cell
        self.held[cell] = holder
        if cell < self.space.heap:
            self._viewed_in_arena.append(cell)
        if isinstance(holder, RVector):
            holder.items = Vector(self, cell)
        else:
            holder.ivars = Vector(self, cell)
        return holder

    def empty_arena(self, end: int) -> None:
        """Frees all that a checker's probe has allocated."""
        while self._viewed_in_arena:
            del self.held[self._viewed_in_arena.pop()]
        self.space.clear(self.space.arena, end)

    def _new_cell(self, class_id: int, bits: int) -> int:
        cell = self.allocator.allocate(CELL)
        self.space[cell + CLASS * WORD], self.space[cell + FLOAT_BITS * WORD] = class_id, bits
        return cell

    def _new_bignum(self, value: int) -> int:
        cell = self._new_cell(ClassId.BIGNUM, 0)
        self.held[cell] = value
        self.allocator.budget -= value.bit_length() // 8
        return cell

    def _weigh(self, holder: RString | RHash) -> None:
        """Text and entries lie in Python's memory, so their growth has to bring the next collection nearer too."""
        weight = holder.weight if isinstance(holder, RString) else len(holder.entries) * ENTRY_SIZE
        if weight > CELL and weight > (known := self.weights.get(holder, 0)):
            self.allocator.budget -= weight - known
            self.weights[holder] = weight

    def _move_to_heap(self, holder: RObject) -> int:
        """Gives a cell to the object and to all that its vector leads to. A work list stands in for recursion."""
        fixed, values = _PROC_WORDS if isinstance(holder, RProc) else 0, vector_of(holder)
        size = object_size(fixed + len(values))
        holder.cell = cell = self.allocator.allocate(size)
        self.write_header(holder)
        memory, header = self.space.words, self.space.index(cell)
        memory[header + CAPACITY], memory[header + DATA] = inline_capacity(size) - fixed, cell + _INLINE + fixed * WORD
        if isinstance(holder, RProc):
            self.space[cell + CellField.PROC_CONTEXT] = self.names.context_word(holder.block.context)
            self.space[cell + CellField.PROC_OUTER] = address_of(holder.block.outer)
        if not values:
            return self._attach(holder, cell).cell
        self._unfilled.append(holder)
        if len(self._unfilled) == 1:
            for unfilled in self._unfilled:
                values = vector_of(unfilled)
                self._attach(unfilled, unfilled.cell)
                vector_of(unfilled).extend(values)
            self._unfilled.clear()
        return cell

    def write_header(self, holder: RObject) -> None:
        memory, header = self.space.words, self.space.index(holder.cell)
        memory[header + CLASS], memory[header + FROZEN] = self.names.class_id(holder.cls), holder.frozen

    def reserve(self, cell: int, capacity: int) -> None:
        """Moves the vector if it is too small. The cell stays where it is."""
        memory, header = self.space.words, self.space.index(cell)
        if memory[header + CAPACITY] < capacity:
            length = memory[header + LENGTH]
            size = max(capacity, 2 * length) * WORD
            data = self.allocator.allocate(size)
            self.space.copy(data, memory[header + DATA], length * WORD)
            memory[header + DATA], memory[header + CAPACITY] = data, (size + -size % CELL) // WORD
            if isinstance(holder := self.held.get(cell), RObject):
                self.world.log(holder)

    def make_hash(self, cell: int) -> None:
        """The vector holds the values, and then as many Symbols. They may be Hashes that are not yet made."""
        made = self._hash_in(cell)
        if self.space[cell + CellField.LENGTH]:
            vector = Vector(self, cell)
            parts = [self._hash_in(word) if self._is_hash(word) else self.decode(word) for word in vector.words()]
            count = len(parts) // 2
            made.entries.update({key: (key, value) for key, value in zip(parts[count:], parts[:count], strict=True)})
            del vector[:]

    def _is_hash(self, word: int) -> bool:
        return word != words.ABSENT and not word & words.IMMEDIATE_MASK and self.class_id(word) == ClassId.HASH

    def _hash_in(self, cell: int) -> RHash:
        made = self.held.get(cell) or self._attach(self.world.hash({}), cell)
        assert isinstance(made, RHash)
        return made


class Vector(MutableSequence[Value]):
    """The interpreter's view of a cell's vector."""

    __slots__ = ("cell", "header", "heap", "memory")

    def __init__(self, heap: Heap, cell: int) -> None:
        self.heap = heap
        self.cell = cell
        self.memory = heap.space.words
        self.header = heap.space.index(cell)

    def __len__(self) -> int:
        return self.memory[self.header + LENGTH]

    @property
    def capacity(self) -> int:
        return self.memory[self.header + CAPACITY]

    def _first(self) -> int:
        return self.header + ((self.memory[self.header + DATA] - self.cell) >> 3)

    def _position(self, index: int) -> int:
        length = self.memory[self.header + LENGTH]
        if not -length <= index < length:
            raise IndexError(index)
        return self._first() + index % length

    def words(self) -> memoryview:
        first = self._first()
        return self.memory[first : first + self.memory[self.header + LENGTH]]

    def __iter__(self) -> Iterator[Value]:
        return map(self.heap.decode, self.words())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self.heap.decode, self.words()[index]))
        return self.heap.decode(self.memory[self._position(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            self._splice(index, value)
        else:
            self.memory[self._position(index)] = self.heap.encode(value)

    def __delitem__(self, index: int | slice) -> None:
        if not isinstance(index, slice):
            start = self._position(index) - self._first()
            index = slice(start, start + 1)
        self._splice(index, ())

    def insert(self, index: int, value: Value) -> None:
        self._splice(slice(index, index), (value,))

    def append(self, value: Value) -> None:
        word, length = self.heap.encode(value), len(self)
        self.heap.reserve(self.cell, length + 1)
        self.memory[self._first() + length], self.memory[self.header + LENGTH] = word, length + 1

    def pop(self, index: int = -1) -> Value:
        assert index == -1
        position = self._position(index)
        value, self.memory[position] = self.heap.decode(self.memory[position]), 0
        self.memory[self.header + LENGTH] -= 1
        return value

    def extend(self, values: Iterable[Value]) -> None:
        self._splice(slice(len(self), None), values)

    def clear(self) -> None:
        del self[:]

    def _splice(self, part: slice, values: Iterable[Value]) -> None:
        self.splice_words(part, array("Q", map(self.heap.encode, values)))

    def splice_words(self, part: slice, new: array[int] | memoryview) -> None:
        memory, header, length = self.memory, self.header, len(self)
        start, stop, step = part.indices(length)
        assert step == 1
        stop = max(start, stop)
        growth = len(new) - (stop - start)
        if start == 0 and growth < 0 and stop < length:  # as `shift` does: the rest need not move
            memory[header + DATA] -= growth * WORD
            memory[header + CAPACITY] += growth
        elif growth:
            self.heap.reserve(self.cell, length + growth)
            space, data = self.heap.space, memory[header + DATA]
            space.copy(data + (stop + growth) * WORD, data + stop * WORD, (length - stop) * WORD)
            if growth < 0:
                space.clear(data + (length + growth) * WORD, data + length * WORD)
        first = self._first() + start
        memory[first : first + len(new)] = new
        memory[header + LENGTH] = length + growth
