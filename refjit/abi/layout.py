"""The layout of frames, heap cells and the shared state. Offsets are in bytes.

The interpreter and compiled code use the same frames: a header, and then one word for each slot. So a deopt converts a
frame in place, by filling in its stale slots, and OSR copies nothing.
"""

from enum import IntEnum, auto

WORD = 8


class FrameField(IntEnum):
    """One layout serves both tiers and both ISAs. The stack grows upward, and a callee starts where its caller ends.

    A captured frame's header and locals are copied to the heap. LOCALS then points at the copy, which makes the
    original a tombstone. Temporaries never move.
    """

    RETURN = 0 * WORD  # into compiled code, or the continuation stub if the caller is to be interpreted
    CALLER = 1 * WORD  # 0 in the main frame
    CONTINUATION = 2 * WORD  # what that stub does with the result: see `continuation_word`
    DEPTH = 3 * WORD
    PC = 4 * WORD
    CONTEXT = 5 * WORD
    LOCALS = 6 * WORD  # the frame that holds this one's locals: itself, until captured
    OUTER = 7 * WORD  # the lexical link, or 0
    BLOCK = 8 * WORD  # 0, a Proc, or the context of a literal block
    BLOCK_OUTER = 9 * WORD  # a literal block's lexical link
    SLOTS = 10 * WORD


_FIRST_SLOT = int(FrameField.SLOTS)


def slot_offset(slot: int) -> int:
    return _FIRST_SLOT + slot * WORD


def slot_at(offset: int) -> int:
    return (offset - _FIRST_SLOT) // WORD


def frame_size(slot_count: int) -> int:
    return slot_offset(slot_count)


def continuation_word(dst: int | None, size: int) -> int:
    """Where the result goes in the caller's frame (high half, 0 for nowhere), and how far its pc advances."""
    return (0 if dst is None else slot_offset(dst)) << 32 | size


def context_word(index: int) -> int:
    """Odd, so that in a frame's BLOCK field it differs from a Proc's address."""
    return index << 1 | 1


CELL = 64


class CellField(IntEnum):
    """A heap value. Its vector, zero past LENGTH, holds the items of an Array or Range, or else the ivars."""

    CLASS = 0 * WORD
    FROZEN = 1 * WORD
    LENGTH = 2 * WORD
    CAPACITY = 3 * WORD
    DATA = 4 * WORD  # the vector, which starts out at INLINE and may run on into further cells
    INLINE = 5 * WORD
    FLOAT_BITS = LENGTH
    PROC_CONTEXT = INLINE  # a Proc's vector starts after these two
    PROC_OUTER = 6 * WORD


_INLINE = int(CellField.INLINE)


def object_size(capacity: int) -> int:
    """The bytes to allocate for an object whose vector is inline."""
    return -(-(_INLINE + capacity * WORD) // CELL) * CELL


def inline_capacity(size: int) -> int:
    return (size - _INLINE) // WORD


class ClassId(IntEnum):
    """The classes that compiled code knows by number. The runtime numbers the others on first use."""

    NIL = 1
    TRUE = auto()
    FALSE = auto()
    SYMBOL = auto()
    FLOAT = auto()
    BIGNUM = auto()
    ARRAY = auto()
    HASH = auto()
    RANGE = auto()


class CacheField(IntEnum):
    """A row of a site cache. A class's row is its id modulo CACHE_ROWS."""

    CLASS = 0 * WORD  # 0, which no cell has, until it is filled
    VERSION = 1 * WORD  # the class version at which it was filled
    CONTEXT = 2 * WORD  # of the method to call, or 0 for an ivar
    TARGET = 3 * WORD  # the address of that method's entry word, or the ivar's index


CACHE_ROW = len(CacheField) * WORD
CACHE_ROWS = 128


class StateField(IntEnum):
    """The words that compiled code shares with the runtime."""

    TRAP = 0 * WORD  # why the CPU stopped
    BUMP = 1 * WORD  # the next free byte of the heap region in use, which is all zeros
    BUMP_LIMIT = 2 * WORD
    CLASS_VERSION = 3 * WORD
    CONSTANT_VERSION = 4 * WORD
    ALLOCATIONS = 5 * WORD
    BOXINGS = 6 * WORD
    EXIT = 7 * WORD  # the number of the deopt point being taken
    INNERMOST = 8 * WORD  # the frame that resumes after the walk
    AFTER_WALK = 9 * WORD  # the stub that the walk ends in
    RESULT = 10 * WORD  # the result being returned, during a lazy deopt
    ALLOCATE_LINK = 11 * WORD  # a stub that calls another saves LINK here
    BOX_LINK = 12 * WORD
    REGISTERS = 13 * WORD  # the integer registers, while the CPU is stopped
    FLOAT_REGISTERS = REGISTERS + 12 * WORD
    UNIT_WORDS = FLOAT_REGISTERS + 16 * WORD  # entry, link and version words follow, and site caches


class Trap(IntEnum):
    """Why the CPU stopped."""

    # The interpreter takes over.
    RESUME = auto()  # FRAME resumes at its pc
    CALLED = auto()  # FRAME has only its header and arguments, and no compiled code to run
    RETHROW = auto()  # FRAME goes on unwinding from its pc
    STEP = auto()  # the generic path: interpret the current instruction of FRAME's caller
    WALKED = auto()  # a walk that the runtime asked for is over
    # Services: every register is preserved, A and B are the arguments, and A is the result.
    POLL = auto()  # a safepoint at which FUEL has run out
    REFILL = auto()  # a heap region of at least B bytes
    GROW = auto()  # the vector of A, to a capacity of B
    MAKE_HASH = auto()  # of the cell A, whose vector holds the values and then the keys
    SALVAGE_METHODS = auto()  # a version guard has failed: may the unit go on?
    SALVAGE_CONSTANTS = auto()
    FORCE = auto()  # a checker may take the deopt point here
    WALKING = auto()  # only under a tracer: the walk is about to go on from FRAME
