"""Reading one slot's value from where its claim puts it, and a virtual object field by field."""

from typing import Literal, TypeAlias

from attrs import frozen

from refjit.abi.layout import ClassId, StateField
from refjit.compiler.storage import CACHE_REGISTERS, field_address, home_address
from refjit.explain.claims import ClaimView, ClaimWriter, place
from refjit.explain.naming import field_names
from refjit.explain.words import SHOWN_FIELDS, WordReader, with_fields
from refjit.lattice.claims import Cached, Claim, Constant, Dead, Register, Unboxed, Virtual
from refjit.lattice.notation import show_float
from refjit.runtime.installed import InstalledPoint
from refjit.runtime.machine import Machine
from refjit.runtime.memory.space import register_index, state_index

Storage: TypeAlias = Literal["slot", "heap", "unboxed", "register", "constant", "virtual", "spill", "field"]


@frozen
class SlotView:
    """A slot of a frame, or a field of an object."""

    number: int
    name: str
    value: str
    storage: Storage
    where: str  # such as "home h0"
    claim: ClaimView | None = None  # None in an interpreted frame
    fields: tuple["SlotView", ...] = ()  # of an object that is virtual, or was until this deopt


@frozen
class Running:
    """One activation of a unit: where it is stopped, and the addresses of its root frame and its spill area."""

    point: InstalledPoint
    root: int
    spill: int


class SlotReader:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.names = machine.heap.names
        self.words = WordReader(machine.heap)
        self.claims = ClaimWriter(self.names)

    def claimed(self, running: Running, number: int, name: str, claim: Claim) -> SlotView | None:
        """None if the value is in the slot's own word."""
        found = self._elsewhere(running, claim, nested=False)
        fields = self._fields(running, claim, set())
        return found and SlotView(number, name, *found, self.claims.view(claim), fields)

    def materialized(self, word: int, virtual: SlotView | None) -> tuple[SlotView, ...]:
        """The fields of the object that was built for `virtual`, as deep as those were read."""
        was = {field.number: field for field in virtual.fields} if virtual else {}
        return tuple(
            SlotView(number, name, value, "field", "field", None, self.materialized(held, was.get(number)))
            for number, (name, value, held) in enumerate(self.words.fields(word) if was else ())
        )

    def _elsewhere(self, running: Running, claim: Claim, nested: bool) -> tuple[str, Storage, str] | None:
        """The value and where it is, unless it is in its own word."""
        memory = self.machine.words
        match claim:
            case Unboxed(Register(index) as register):
                return show_float(memory[state_index(StateField.FLOAT_REGISTERS) + index]), "unboxed", place(register)
            case Unboxed(home) if not isinstance(home, Register):
                bits = self.machine.space[running.spill + home_address(home).offset]
                return show_float(bits), "unboxed", place(home)
            case Cached(index):
                word = memory[register_index(CACHE_REGISTERS[index])]
                return self.words.show(word, nested), "register", f"register r{index}"
            case Constant():
                return self.words.show_value(self.names.value(claim), nested), "constant", "constant"
            case Virtual():
                return self._summary(running, claim, nested), "virtual", "not allocated"
            case Dead():
                return "no value", "constant", "nowhere"
        return None

    def _summary(self, running: Running, virtual: Virtual, nested: bool) -> str:
        described = running.point.point.state.objects[virtual]
        if described.class_id == ClassId.HASH:
            return f"Hash of {len(described.keys)}"
        count = 0 if nested else len(described.fields)
        shown = [self._field(running, virtual, index)[0] for index in range(min(count, SHOWN_FIELDS))]
        return with_fields(str(self.names.classes.things[described.class_id].real), shown, count)

    def _field(self, running: Running, virtual: Virtual, index: int) -> tuple[str, Storage, str]:
        if found := self._elsewhere(running, running.point.point.state.claims(virtual)[index], nested=True):
            return found
        word = field_address(running.point.code.unit.ledger, virtual, index)
        return self.words.show(self.machine.space[running.spill + word.offset], nested=True), "spill", "spill area"

    def _fields(self, running: Running, claim: Claim, seen: set[Virtual]) -> tuple[SlotView, ...]:
        """An object that is met again, as in a cycle, is not opened again."""
        if not isinstance(claim, Virtual) or claim in seen:
            return ()
        seen.add(claim)
        described = running.point.point.state.objects[claim]
        return tuple(
            SlotView(
                index,
                name,
                *self._field(running, claim, index),
                self.claims.view(field),
                self._fields(running, field, seen),
            )
            for index, (name, field) in enumerate(
                zip(field_names(self.names, described), described.fields, strict=True)
            )
        )
