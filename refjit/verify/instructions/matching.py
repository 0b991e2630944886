"""Whether a claim, or a word of the machine, stands for one of the interpreter's values.

An object that the heap does not have must be matched by one virtual object or one new cell, and by no other.
"""

from collections.abc import Callable, Sequence
from functools import partial

from refjit.abi.layout import WORD, CellField, ClassId, inline_capacity
from refjit.codegen.lir import Condition
from refjit.lattice.claims import Cached, Claim, Constant, Dead, Mirrored, Stack, Unboxed, Virtual
from refjit.lattice.notation import show
from refjit.model.objects.values import RHash, RObject, RVector
from refjit.runtime.memory.heap import vector_of
from refjit.verify.instructions.claims import (
    admits,
    field_place,
    float_place,
    held_word,
    image,
)
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.paths import Violation
from refjit.verify.instructions.store import Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import Term, apply, equal, literal, split
from refjit.verify.instructions.units import Point
from refjit.verify.instructions.words import CELL_CLASS, holds, same_value


class ValueMatching:
    def __init__(self, world: SymbolicWorld, machine: Machine) -> None:
        self.world = world
        self.machine = machine
        self.path, self.start, self.subject = world.path, world.start, world.subject
        self.counterparts: dict[RObject, Virtual | Term] = {}
        for cell in machine.cells:
            if class_id := machine.stores.get((cell, CellField.CLASS)):
                is_of_object = holds(Condition.BELOW, literal(ClassId.BIGNUM), class_id)  # or no path would be left
                self.path.demand(is_of_object, "it gives a new object the class of an immediate or a number")
                self.path.assume(equal(apply(CELL_CLASS, cell), class_id))

    def value(self, what: str, found: Term, wanted: Symbolic) -> None:
        if not isinstance(wanted, RObject):
            word = self.world.word(wanted)
            self.path.demand(same_value(found, word), what + " is {}, where the interpreter has {}", found, word)
        elif (cell := self._new_cell(found)) is None:
            raise Violation(f"{what} is {{}}, where the interpreter has a new {wanted.cls}", found)
        elif self._is_first_match(what, wanted, cell):
            self._cell(what, cell, wanted)

    def _new_cell(self, word: Term) -> Term | None:
        """A word that was loaded at a computed index is a choice, which the path may have settled."""
        if word in self.machine.cells:
            return word
        candidates = (cell for cell in self.machine.cells if cell in word.variables)
        return next((cell for cell in candidates if self.path.entails(equal(word, cell))), None)

    def _is_first_match(self, what: str, wanted: RObject, found: Virtual | Term) -> bool:
        if wanted in self.counterparts and self.counterparts[wanted] == found:
            return False
        if wanted in self.counterparts or found in self.counterparts.values():
            raise Violation(f"{what} is not the same object as in the interpreter: one is two, or two are one")
        self.counterparts[wanted] = found
        return True

    def _parts(self, what: str, made: RObject) -> tuple[Sequence[Symbolic], list[Symbolic], list[Symbolic]]:
        """An object's vector, and the values and keys of a Hash, if it has no other state."""
        is_plain = not made.ivar_order and not (made.ivars and isinstance(made, RVector))
        if not is_plain or (isinstance(made, RHash) and (made.flagged or made.default is not None)):
            raise Violation(f"{what} has state that only the interpreter keeps, such as the order of its ivars")
        entries = made.entries.values() if isinstance(made, RHash) else ()
        return vector_of(made), [value for _, value in entries], [key for key, _ in entries]

    def _cell(self, what: str, cell: Term, wanted: RObject) -> None:
        machine, (items, values, keys) = self.machine, self._parts(what, wanted)
        for field, expected in (
            (CellField.CLASS, self.world.names.class_id(wanted.cls)),
            (CellField.FROZEN, int(wanted.frozen)),
            (CellField.LENGTH, len(items)),
        ):
            found = machine.read((cell, field))
            self.path.demand(equal(found, expected), f"the {field.name} word of {what} is wrong: it is not {expected}")
        vector, first = split(machine.read((cell, CellField.DATA)))
        capacity, size = machine.capacity(cell).value, machine.cells.get(vector, 0)
        room = size // WORD if vector is not cell else inline_capacity(size) * (first == CellField.INLINE)
        if capacity is None or not len(items) <= capacity <= room or not room:
            raise Violation(f"the vector of {what} has no room for its capacity of {capacity}")
        entries = machine.hashes.get(cell, [])
        if len(entries) != 2 * len(keys) or (cell in machine.hashes and not isinstance(wanted, RHash)):
            raise Violation(f"{what} is not made into a Hash of just the interpreter's entries")
        for found, part in zip(entries, values + keys, strict=True):
            self.value(f"an entry of {what}", found, part)
        for index in range(capacity):
            found = machine.read((vector, first + index * WORD))
            self.value(f"item {index} of {what}", found, items[index] if index < len(items) else literal(0))

    def _virtual(self, what: str, point: Point, virtual: Virtual, wanted: Symbolic) -> None:
        if not isinstance(wanted, RObject):
            raise Violation(f"{what} is claimed to be virtual, where the interpreter has {{}}", self.world.word(wanted))
        if not self._is_first_match(what, wanted, virtual):
            return
        described, names = point.state.objects[virtual], self.world.names
        vector, values, keys = self._parts(what, wanted)
        fields = values if isinstance(wanted, RHash) else vector
        shape = names.class_id(wanted.cls), len(fields), tuple(map(names.constant, keys))
        if described.shape != shape or (vector and isinstance(wanted, RHash)):
            raise Violation(f"{what} has another class, length or keys than the interpreter's new {wanted.cls}")
        for index, (claim, field) in enumerate(zip(described.fields, fields, strict=True)):
            own = partial(self._field, virtual, index)
            self.claim(f"field {index} of {what}", point, claim, own, field)

    def _field(self, virtual: Virtual, index: int) -> Term:
        return self.machine.read(field_place(self.subject, virtual, index))

    def claim(self, what: str, point: Point, claim: Claim, own: Callable[[], Term], wanted: Symbolic) -> None:
        """`own` reads the slot's own word."""
        if isinstance(claim, Virtual):
            self._virtual(what, point, claim, wanted)
            return
        if isinstance(claim, Dead):
            raise Violation(f"{what} is claimed to be dead")
        found = self.start.constant(claim) if isinstance(claim, Constant) else held_word(claim, own, self.machine.read)
        self.value(what, found, wanted)
        if not isinstance(claim, Constant | Unboxed):  # these two say nothing more than the value
            self.admitted(what, claim, found)
        if isinstance(claim, Mirrored):
            mirror = self.machine.read(float_place(claim.location))
            if not self.path.entails(is_mirrored := equal(mirror, image(claim, found))):
                self.path.demand(
                    is_mirrored, f"{what} is {{}} and claimed as {show(claim)}, but the mirror differs", found
                )

    def admitted(self, what: str, claim: Stack | Cached | Mirrored, found: Term) -> None:
        if not self.path.entails(is_admitted := admits(claim, found)):
            self.path.demand(is_admitted, f"{what} is {{}}, but is claimed as {show(claim)}", found)
