"""The heap comparison of `spec`, with skips, so that a probe's cost does not grow with the heap.

Pairs are kept from one comparison to the next, and one is compared again only where either side has written. The pairs
of materialized objects, which lie in the probe's arena, end with the probe.

Invariant: the code here can only accept. Whatever it cannot accept goes to the specification, which alone reports.
"""

from collections.abc import Hashable
from struct import Struct

from refjit.abi import words
from refjit.abi.layout import CELL, WORD, CellField, ClassId, frame_size
from refjit.differential.checker.mismatch import Trail
from refjit.differential.checker.spec import HeapComparison
from refjit.model.objects.frames import Frame
from refjit.model.objects.values import RArray, RHash, RModule, RObject, RVector, Value
from refjit.runtime.memory.collector import Collection
from refjit.runtime.memory.heap import DATA, FLOAT_BITS, LENGTH, Vector, vector_of
from refjit.runtime.memory.stack import MachineStore

_FLOAT, _INLINE = int(ClassId.FLOAT), int(CellField.INLINE)
_cell_header = Struct(f"<{DATA + 1}Q").unpack_from
_EMPTY_HASH = RHash(RModule.__new__(RModule), {}).contents()
_MAX_REMEMBERED = 4096  # words
_MAX_NESTING = 64  # materialized objects are compared by recursion, up to this many in a probe
UNKNOWN = object()  # equal to no value, not even nil


class IncrementalHeap(HeapComparison):
    def __init__(self, store: MachineStore) -> None:
        super().__init__(store)
        self.owners: dict[int, object] = {}  # by heap cell: the reference's object whose partner lies there
        self.materialized: set[object] = set()  # the reference's objects whose partners are in the arena
        # What has matched before. Only the very same Python object matches again, since 0.0 == -0.0 == 0.
        self.matched: dict[int, Value] = {}  # by word: an immediate, or the address of a partner
        self._boxed: dict[int, float] = {}  # by bits: Floats that need a cell
        self._plain_classes: dict[tuple[int, type], RModule] = {}  # by class id and type, of materialized objects

    def forget_materialized(self) -> None:
        while self.materialized:
            del self.to_reference[self.to_machine.pop(self.materialized.pop())]

    def forget_dead(self, collection: Collection) -> None:
        for expected, actual in list(self.to_machine.items()):
            if not (collection.is_marked(actual) if isinstance(actual, int) else collection.survived(actual)):
                del self.to_machine[expected], self.to_reference[actual]
        self.owners = {cell: expected for cell, expected in self.owners.items() if expected in self.to_machine}
        self.matched.clear()

    # Skips: words that are plainly right are not decoded

    def same_word(self, expected: Value, word: int, trail: Trail = None) -> None:
        if word & words.IMMEDIATE_MASK:
            if not _is_number_word(expected, word):
                super().same_word(expected, word, trail)
        elif type(expected) is float:
            if not self._is_boxed(expected, word):
                super().same_word(expected, word, trail)
            return
        elif word < self.space.heap:
            if not self._accepts_materialized(expected, word, trail):
                super().same_word(expected, word, trail)
            return
        else:
            super().same_word(expected, word, trail)
            if not isinstance(expected, RObject):
                return
        if len(self.matched) > _MAX_REMEMBERED:
            self.matched.clear()
        self.matched[word] = expected

    def _is_boxed(self, expected: float, cell: int) -> bool:
        space = self.space
        if cell % CELL or not space.arena <= cell < self.heap.allocator.frontier:
            return False
        index = (cell - space.base) >> 3
        bits = space.words[index + FLOAT_BITS]
        if self._boxed.get(bits) is not expected:
            if bits != words.float_bits(expected) or words.encode_flonum(bits) is not None:
                return False
            if len(self._boxed) > _MAX_REMEMBERED:
                self._boxed.clear()
            self._boxed[bits] = expected
        return space.words[index] == _FLOAT

    def _accepts_materialized(self, expected: Value, cell: int, trail: Trail) -> bool:
        """Compares with a freshly materialized object without making the interpreter's view of it."""
        space, kind = self.space, type(expected)
        if not isinstance(expected, RObject) or cell % CELL or cell < space.arena:
            return False
        class_id, frozen, length, capacity, data = _cell_header(space.bytes, cell - space.base)
        if (
            self._plain_classes.get((class_id, kind)) is not expected.cls
            or frozen != expected.frozen
            or length != len(vector_of(expected))
            or data != cell + _INLINE
            or expected.number
            or expected.ivar_order
            or length > capacity
            or (expected.ivars and kind is not RObject)
            or (kind is RHash and (cell in self.heap.held or expected.contents() != _EMPTY_HASH))
            or len(self.materialized) > _MAX_NESTING
        ):
            return False
        if self._pair_materialized(expected, cell, trail) and length:
            first = space.index(data)
            self.same_vector(expected, space.words[first : first + length], trail)
        return True

    def pair(self, expected: object, actual: object, trail: Trail) -> None:
        if self.to_machine.get(expected) is actual:
            return
        if not (isinstance(actual, RObject) and 0 < actual.cell < self.space.heap):
            super().pair(expected, actual, trail)
        elif self._pair_materialized(expected, actual.cell, trail):
            self.pending.append((expected, actual, trail))

    def _pair_materialized(self, expected: object, cell: int, trail: Trail) -> bool:
        """Pairs it with the cell, which may have no view. Says whether the pair is new, and so is to be compared."""
        if expected in self.to_machine or cell in self.to_reference:
            super().pair(expected, cell, trail)  # known, or else a mismatch
            return False
        self.to_machine[expected], self.to_reference[cell] = cell, expected
        self.materialized.add(expected)
        return True

    def same_parts(self, expected: tuple[object, ...], actual: tuple[object, ...], trail: Trail) -> None:
        if len(expected) != len(actual):
            super().same_parts(expected, actual, trail)
        partner = self.to_machine.get
        for index, left in enumerate(expected):
            right = actual[index]
            if left is not right and not (isinstance(left, RObject) and partner(left, UNKNOWN) is right):
                self.same(left, right, trail)

    def same_vector(self, holder: RObject, found: memoryview, trail: Trail) -> None:
        matched, values = self.matched.get, vector_of(holder)
        for index, word in enumerate(found):
            if matched(word, UNKNOWN) is not values[index]:
                self.same_word(values[index], word, ((holder, index), trail))

    # Which pair each heap cell belongs to, so that a store by compiled code can be traced to it

    def same_object(self, expected: RObject, actual: RObject, trail: Trail) -> None:
        super().same_object(expected, actual, trail)
        if type(vector := vector_of(actual)) is not Vector:
            return
        if actual.cell >= self.space.heap:
            self.owners[actual.cell // CELL] = expected
            self._own(expected, self.space[actual.cell + DATA * WORD], vector.capacity * WORD)
        elif type(expected) in (RObject, RHash) or isinstance(expected, RVector):
            self._plain_classes[self.space[actual.cell], type(expected)] = expected.cls

    def same_captured_frame(self, expected: Frame, address: int, trail: Trail) -> None:
        super().same_captured_frame(expected, address, trail)
        self._own(expected, address, frame_size(expected.context.function.local_count))

    def _own(self, expected: object, start: int, size: int) -> None:
        for cell in range(start // CELL, (start + size - 1) // CELL + 1):
            self.owners[cell] = expected

    # Writes

    def stored(self, address: int) -> tuple[object, Hashable] | None:
        """What compiled code has changed by storing to this address, as `written` takes it."""
        expected = self.owners.get(address // CELL)
        actual = self.to_machine.get(expected)
        if not isinstance(actual, RArray):
            return None if actual is None else (expected, None)
        if address == actual.cell + LENGTH * WORD:  # a push, whose item is a store of its own
            return expected, len(actual.items)
        index = (address - self.space[actual.cell + DATA * WORD]) // WORD
        return expected, index if 0 <= index < len(actual.items) else None

    def written(self, expected: object, part: Hashable) -> None:
        """This object or its partner has changed, in one item or entry, or anywhere if `part` is None."""
        actual = self.to_machine.get(expected)
        if actual is None or expected in self.materialized:  # those are compared whole whenever they are reached
            return
        trail: Trail = expected if isinstance(expected, RObject) else "", None
        if isinstance(expected, RArray) and isinstance(actual, RArray) and isinstance(part, int):
            self.same_object_header(expected, actual, trail)
            if part < len(expected.items):
                self._same_item(expected, actual, part, ((expected, part), trail))
        elif isinstance(expected, RHash) and isinstance(actual, RHash) and _is_shared_key(expected, actual, part):
            self.same_parts(expected.entries.get(part, ()), actual.entries.get(part, ()), trail)
        else:
            self.pending.append((expected, actual, trail))

    def _same_item(self, expected: RArray, actual: RArray, index: int, trail: Trail) -> None:
        value = expected.items[index]
        if actual.cell:
            self.same_word(value, self.space[self.space[actual.cell + DATA * WORD] + index * WORD], trail)
        else:
            self.same(value, actual.items[index], trail)


def _is_number_word(value: Value, word: int) -> bool:
    if type(value) is float:
        is_flonum = word & words.FLONUM_TAG_MASK == words.FLONUM_TAG
        return is_flonum and words.decode_flonum(word) == words.float_bits(value)
    return type(value) is int and word & words.FIXNUM_TAG != 0 and value == words.decode_fixnum(word)


def _is_shared_key(expected: RHash, actual: RHash, fingerprint: Hashable) -> bool:
    """False for the fingerprint of an object, which only its own side can look up."""
    if fingerprint is None or len(expected.entries) != len(actual.entries):
        return False
    return (fingerprint in expected.entries) == (fingerprint in actual.entries)
