"""The symbolic machine: its registers and memory on one path, and what a service of the runtime does to them.

Invariant: each access is to a kind of word that `memory.py` names, and is proved to be within bounds.
"""

from __future__ import annotations

from copy import copy
from itertools import takewhile

import z3

from refjit.abi.layout import WORD, CellField, FrameField, StateField, Trap
from refjit.codegen import lir
from refjit.codegen.bits import signed
from refjit.codegen.lir import Condition, IntOp, Reg
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import Scope
from refjit.model.bytecode import SELF
from refjit.verify.instructions import memory, words
from refjit.verify.instructions.claims import FRAME, SPILL, STATE, Place, address, slot_place
from refjit.verify.instructions.memory import Write, has_vector
from refjit.verify.instructions.paths import Path, Unstated, Violation
from refjit.verify.instructions.premises import Start, cached_word, versions
from refjit.verify.instructions.terms import (
    Opaque,
    Term,
    apply,
    both,
    choice,
    either,
    equal,
    lifted,
    literal,
    plus,
    split,
    variable,
)
from refjit.verify.instructions.words import at_least
from refjit.verify.lir.semantics import CONDITIONS, INTEGER

_CELL_FIELDS: dict[int, Opaque] = {
    CellField.CLASS: words.CELL_CLASS,
    CellField.FROZEN: memory.FROZEN,
    CellField.LENGTH: memory.LENGTH,
    CellField.PROC_CONTEXT: memory.PROC_CONTEXT,
    CellField.PROC_OUTER: memory.PROC_OUTER,
}
_FRAME_FIELDS: dict[int, Opaque] = {
    FrameField.OUTER: memory.OUTER,
    FrameField.LOCALS: memory.LOCALS,
    FrameField.BLOCK: memory.BLOCK,
    FrameField.BLOCK_OUTER: memory.BLOCK_OUTER,
}
_POINTERS = (Reg.FRAME, Reg.SPILL, Reg.STATE, Reg.FUEL)

_is_item = lifted(
    lambda offset, capacity: (offset & WORD - 1 == 0) & CONDITIONS[Condition.BELOW](offset, capacity * WORD)
)


class Machine:
    """The state on one path, as changes to that at the start."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.path = Path(start.premises)
        self.registers: dict[Reg | lir.FReg, Term] = {}
        self.stores: dict[tuple[Term, int], Term] = {}  # to the unit's own memory, and to new cells
        self.writes: tuple[Write, ...] = ()  # to all other memory
        self.cells: dict[Term, int] = {}  # those allocated, with their sizes
        self.hashes: dict[Term, list[Term]] = {}  # the new cells that are Hashes now: their values, then their keys
        self.growths = 0
        self.trap: int | None = None
        self.used_cache = False
        # For a replay: the words first loaded from each address, the addresses stored to, and what each service gave.
        self.loads: dict[Term, Term] = {}
        self.stored: dict[Term, None] = {}
        self.served: tuple[dict[Term | Reg, Term], ...] = ()

    def fork(self, condition: Term) -> Machine:
        other = copy(self)
        other.path, other.registers, other.stores = self.path.given(condition), {**self.registers}, {**self.stores}
        other.loads, other.stored = {**self.loads}, {**self.stored}
        return other

    def read(self, place: Place) -> Term:
        if not isinstance(place, tuple):
            return self.registers.get(place) or self.start.read(place)
        return self.stores.get(place) or (literal(0) if place[0] in self.cells else self.start.read(place))

    def slot(self, scope: Scope, slot: int) -> Term:
        """A frame that was shared at the start has two names for its locals, until it is captured."""
        on_stack, shared = slot_place(scope, slot), self.start.slot(scope, slot)
        if shared[0] is FRAME or on_stack not in self.stores:
            return self.read(shared)
        if shared in self.stores:
            raise Unstated("it writes a local both directly and through its frame's header")
        return choice(equal(shared[0], address(scope)), self.stores[on_stack], self.read(shared))

    def is_current(self, unit_word: lir.Mem, field: StateField) -> Term:
        """Whether one of the unit's version words equals the global one."""
        return equal(self.read((STATE, unit_word.offset)), self.read((STATE, field)))

    def capacity(self, cell: Term) -> Term:
        if cell in self.cells:
            return self.read((cell, CellField.CAPACITY))
        self.start.assume_ivar_capacities()
        return memory.capacity(cell, self.growths)

    # Memory

    def load(self, pointer: Term) -> Term:
        base, offset = self.locate(pointer)
        if base in (FRAME, SPILL, STATE) or base in self.cells or base in self.start.shared:
            return self.read((base, offset))
        if item := self._item(base, offset):
            return self._logged(memory.ITEM, *item)
        if base.function in memory.FRAMES:
            if offset in _FRAME_FIELDS:
                return apply(_FRAME_FIELDS[offset], base)
            return (
                memory.self_of(base)
                if offset == FrameField.SLOTS
                else self._logged(memory.LOCAL, base, literal(offset))
            )
        if base.function is INTEGER[IntOp.ADD] and base.arguments[1] is STATE:
            self.used_cache = True
            return cached_word(offset, base.arguments[0])
        if base.function is memory.CACHED:
            return apply(memory.ENTRY, pointer)
        return self._load_field(base, offset)

    def _load_field(self, cell: Term, offset: int) -> Term:
        self.path.demand(words.is_cell(cell), "it reads memory through {}, which is no object", cell)
        if offset == CellField.LENGTH and any(write.kind is memory.LENGTH for write in self.writes):
            raise Unstated("it reads a length after writing one")
        if offset == CellField.CAPACITY:
            return self.capacity(cell)
        if offset == CellField.DATA:
            return apply(memory.DATA, cell, literal(self.growths))
        if offset not in _CELL_FIELDS:
            raise Violation(f"it reads offset {offset} of {{}}, which is no field", cell)
        return apply(_CELL_FIELDS[offset], cell)

    def _logged(self, kind: Opaque, owner: Term, offset: Term) -> Term:
        wrote_locals = kind is memory.LOCAL and any(base in self.start.shared for base, _ in self.stores)
        if wrote_locals or any(write.kind is kind for write in self.writes):
            raise Unstated("it reads memory that it may have just written")
        return apply(kind, owner, offset)

    def store(self, pointer: Term, value: Term) -> None:
        base, offset = self.locate(pointer)
        if base is STATE and offset in (StateField.TRAP, StateField.BOXINGS):  # a request, and a statistic
            self.trap = value.value if offset == StateField.TRAP else self.trap
        elif (extent := self._extent(base)) is not None:
            if offset not in extent:
                raise Violation(f"it writes offset {offset} of {base}, which is not its to write")
            self.stores[base, offset] = value
        elif item := self._item(base, offset):
            self.writes += (Write(memory.ITEM, *item, value),)
        elif base.function in memory.FRAMES:
            self.writes += (Write(memory.LOCAL, base, literal(offset), value),)
        elif offset == CellField.LENGTH and base is not STATE:
            self.path.demand(
                at_least(self.capacity(base), value), "it makes a vector {} long, past its capacity", value
            )
            self.writes += (Write(memory.LENGTH, base, literal(0), value),)
        else:
            raise Violation(f"it writes offset {offset} of {{}}, which is not its to write", base)

    def _extent(self, base: Term) -> range | None:
        unit = self.start.subject.unit
        if base is FRAME or base is SPILL:
            return range(0, unit.stack_size if base is FRAME else unit.spill_size, WORD)
        if scope := self.start.shared.get(base):
            return range(
                FrameField.SLOTS + WORD * (SELF + 1), FrameField.SLOTS + WORD * scope.function.local_count, WORD
            )
        return range(0, self.cells[base], WORD) if base in self.cells else None

    def locate(self, pointer: Term) -> tuple[Term, int]:
        """An index into a new cell is made concrete, so the path forks on it."""
        base, offset = split(pointer)
        if base.function is INTEGER[IntOp.ADD] and (cell := split(base.arguments[1]))[0] in self.cells:
            offset += cell[1] + signed(self.path.choose(base.arguments[0]))
            base = cell[0]
        if base in self.cells and offset not in range(0, self.cells[base], WORD):
            raise Violation(f"it touches offset {offset} of a new object of {self.cells[base]} bytes")
        return base, offset

    def _item(self, base: Term, constant: int) -> tuple[Term, Term] | None:
        """If the address is in a vector: its cell, and the offset."""
        offset = literal(constant)
        if base.function is INTEGER[IntOp.ADD] and base.arguments[1].function is memory.DATA:
            offset, base = plus(base.arguments[0], constant), base.arguments[1]
        if base.function is not memory.DATA:
            return None
        cell, growths = base.arguments
        if growths.value != self.growths:
            raise Violation("it uses the address of a vector that may have moved")
        inside = both(has_vector(cell), _is_item(offset, self.capacity(cell)))
        self.path.demand(inside, "it touches byte {} of the vector of {}, which is outside it", offset, cell)
        return cell, offset

    # Stubs and services

    def clobber(self, position: int, *registers: Reg | lir.FReg) -> None:
        self.registers |= {each: variable(("clobbered", position, repr(each))) for each in registers}

    def allocate(self, size: int) -> Term:
        cell = variable(("cell", len(self.cells)))
        self.cells = {**self.cells, cell: size}
        self.path.conditions.append(words.is_cell(cell))
        return cell

    def grow(self, cell: Term, wanted: Term) -> None:
        if cell not in self.cells:
            self.path.demand(both(words.is_cell(cell), has_vector(cell)), "it grows {}, which has no vector", cell)
            self.path.demand(at_least(literal(memory.MAX_LENGTH), wanted), "it asks for a vector past any heap's size")
            self.growths += 1
            self.path.assume(at_least(memory.capacity(cell, self.growths), wanted))
            moved = {CellField.CAPACITY: memory.CAPACITY, CellField.DATA: memory.DATA}
            self.served += (
                {plus(cell, field): apply(kind, cell, literal(self.growths)) for field, kind in moved.items()},
            )
            return
        capacity, length, had = (
            each.value for each in (wanted, self.read((cell, CellField.LENGTH)), self.capacity(cell))
        )
        if capacity is None or length is None or had is None:
            raise Unstated("it grows a new object by an unknown amount")
        self.served += ({},)
        if signed(capacity) > had:
            old = self.read((cell, CellField.DATA))
            vector = self.allocate(capacity * WORD)
            self.stores |= {(vector, index * WORD): self.load(plus(old, index * WORD)) for index in range(length)}
            self.stores |= {(cell, CellField.DATA): vector, (cell, CellField.CAPACITY): literal(capacity)}

    def make_hash(self, cell: Term) -> None:
        """The runtime takes the entries out of the vector, which then holds the ivars."""
        if (length := self.read((cell, CellField.LENGTH)).value) is None:
            raise Unstated("it makes a Hash of an unknown size")
        places = [self.locate(plus(self.read((cell, CellField.DATA)), index * WORD)) for index in range(length)]
        self.hashes = {**self.hashes, cell: [self.read(place) for place in places]}
        self.stores |= dict.fromkeys([*places, (cell, CellField.LENGTH)], literal(0))

    def serve(self, position: int) -> None:
        """Every service keeps every register, but for a result in A."""
        a, b, subject = self.read(Reg.A), self.read(Reg.B), self.start.subject
        if self.trap == Trap.GROW:
            self.grow(a, b)
        elif self.trap == Trap.MAKE_HASH and a in self.cells and a not in self.hashes:
            self.make_hash(a)
        elif self.trap in (Trap.SALVAGE_METHODS, Trap.SALVAGE_CONSTANTS):
            _, unit_word, field = versions(subject, self.start.state)[self.trap == Trap.SALVAGE_CONSTANTS]
            self.clobber(position, Reg.A)
            self.served += ({Reg.A: self.read(Reg.A)},)
            place, current = (STATE, unit_word.offset), self.read((STATE, field))
            self.stores[place] = choice(equal(self.read(Reg.A), 0), self.read(place), current)
        else:
            back = subject.label_at(self.read(Reg.LINK))
            point = subject.safepoints.get(back) if back else None
            if self.trap != Trap.POLL or point is None or point.reason is not Reason.POLL:
                raise Violation(f"it asks the runtime for service {self.trap}, which it may not have here")
        self.trap = None

    def merged(self, other: Machine) -> bool:
        """Takes in another path that has come to the same label, if only their registers differ."""
        same = ("stores", "writes", "cells", "hashes", "growths", "trap", "used_cache", "served")
        if any(getattr(self, name) != getattr(other, name) for name in same):
            return False
        if any(self.read(register) is not other.read(register) for register in _POINTERS):
            return False
        mine, theirs = self.path.conditions, other.path.conditions
        common = len(list(takewhile(lambda pair: pair[0] is pair[1], zip(mine, theirs, strict=False))))
        is_mine, self.path = both(*mine[common:]), Path(self.path.premises, mine[:common])
        if not self.path.entails(is_either := either(is_mine, both(*theirs[common:]))):
            self.path.conditions.append(is_either)
        self.loads = other.loads | self.loads
        changed = self.registers | other.registers
        self.registers = {each: choice(is_mine, self.read(each), other.read(each)) for each in changed}
        for register in changed:
            if isinstance(register, lir.FReg):
                self.registers[register] = self._as_unboxed(self.registers[register])
        return True

    def _as_unboxed(self, bits: Term) -> Term:
        """The paths of an unboxing merge into a large term. The interpreter's side has this small one for it."""
        if bits.function is z3.If and (cells := [part for part in bits.opaque_parts if part.function is memory.LENGTH]):
            unboxed = words.float_bits(cells[-1].arguments[0])
            return unboxed if self.path.entails(equal(bits, unboxed)) else bits
        return bits
