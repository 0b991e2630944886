"""The memory outside a unit: heap cells, their vectors, the frames that links lead to, and site caches.

Each kind of word is an uninterpreted function of its owner's address, so two pointers may alias but two kinds may not.
The functions give the contents at the cut point. Each side logs its own writes, and the logs must agree.
"""

from typing import NamedTuple

import z3

from refjit.abi.layout import WORD, ClassId
from refjit.verify.instructions.terms import Opaque, Term, apply, lifted, literal
from refjit.verify.instructions.words import CELL_BITS, CELL_CLASS, is_a_value, is_value_or_absent
from refjit.verify.lir.semantics import Formula, Word

_MAX_ADDRESS = 1 << 60
MAX_LENGTH = 1 << 32  # far past the heap's limit


def _has_vector(cell: Word) -> Formula:
    return z3.UGT(CELL_CLASS(cell), int(ClassId.BIGNUM))


has_vector = lifted(_has_vector)


def _length_law(length: Word, cell: Word) -> Formula:
    return z3.And(length == CELL_BITS(cell), z3.Implies(_has_vector(cell), z3.ULT(length, MAX_LENGTH)))


def _capacity_law(capacity: Word, cell: Word, growths: Word) -> Formula:
    bounded = z3.And(z3.ULE(CELL_BITS(cell), capacity), z3.ULT(capacity, MAX_LENGTH))
    return z3.And(z3.Implies(_has_vector(cell), bounded), z3.UGE(capacity, CAPACITY(cell, z3.BitVecVal(0, 64))))


def _item_law(item: Word, cell: Word, offset: Word) -> Formula:
    return z3.And(is_value_or_absent(item), z3.Or(z3.ULT(offset, CELL_BITS(cell) * WORD), item == 0))


# Of a cell. A vector moves when it grows, so its address and capacity depend on the number of growths so far.
FROZEN = Opaque("frozen")
LENGTH = Opaque("length", _length_law)
CAPACITY = Opaque("capacity", _capacity_law)
DATA = Opaque("data")
ITEM = Opaque("item", _item_law)  # by its offset in bytes
PROC_CONTEXT = Opaque("proc_context", is_identifier=True)

# Of a frame. HOME is the end of its chain of lexical links, and ANCESTOR is any frame on that chain.
HOME = Opaque("home")
OUTER = Opaque("outer", lambda outer, frame: HOME(frame) == z3.If(outer == 0, frame, HOME(outer)))
ANCESTOR = Opaque("ancestor", lambda ancestor, frame: HOME(ancestor) == HOME(frame))
LOCALS = Opaque("locals")
BLOCK = Opaque("block", lambda block, frame: is_value_or_absent(block))  # a context's word looks like a fixnum
BLOCK_OUTER = Opaque("block_outer")
PROC_OUTER = Opaque("proc_outer")
LINK = Opaque("link")  # the frame that a word in one of the unit's own headers points to
SELF = Opaque("self", is_a_value)
LOCAL = Opaque("local", is_a_value)  # by its offset in the frame that LOCALS gives

FRAMES = (HOME, OUTER, ANCESTOR, LOCALS, BLOCK_OUTER, PROC_OUTER, LINK)

# Of a site cache: by the field in its first row, and the offset of the row.
CACHED = Opaque("cached", lambda cached, field, row: z3.ULT(cached, _MAX_ADDRESS))
ENTRY = Opaque("entry")  # what the entry word at this address holds


class Write(NamedTuple):
    kind: Opaque  # LENGTH, ITEM or LOCAL
    owner: Term
    offset: Term
    value: object  # a term, or on the interpreter's side any of its values


def self_of(frame: Term) -> Term:
    """A frame's self never changes, so its heap copy has the same."""
    return apply(SELF, frame.arguments[0] if frame.function is LOCALS else frame)


def capacity(cell: Term, growths: int = 0) -> Term:
    return apply(CAPACITY, cell, literal(growths))
