"""Telling what the machine's words hold, without changing the machine and without showing an address."""

import json

from refjit.abi import words
from refjit.abi.layout import WORD, CellField, ClassId
from refjit.differential.checker.mismatch import brief
from refjit.explain.naming import key_name, vector_names
from refjit.lattice.notation import show_float
from refjit.model.objects.encodings import to_bytes
from refjit.model.objects.values import RHash, RModule, RObject, RString, Symbol, Value
from refjit.runtime.cpu.interface import MachineFault
from refjit.runtime.memory.heap import Heap
from refjit.runtime.memory.names import Numbering
from refjit.runtime.notation import symbol_name

SHOWN_FIELDS = 4
SHOWN_CHARACTERS = 20
MAX_FIELDS = 1000  # more than any virtual object has, so only a faulty exit reaches it


def with_fields(name: str, shown: list[str], count: int) -> str:
    return f"{name} [{', '.join(shown + ['...'] * (count > len(shown)))}]" if count else name


def show_value(value: Value) -> str:
    if isinstance(value, RString):
        return show_text(value.text)
    if isinstance(value, Symbol):
        return f":{symbol_name(value)}"
    return show_float(words.float_bits(value)) if isinstance(value, float) else brief(value)


def show_text(text: str) -> str:
    quoted = json.dumps(text[:SHOWN_CHARACTERS], ensure_ascii=False)
    return to_bytes(quoted).decode(errors="backslashreplace") + "..." * (len(text) > SHOWN_CHARACTERS)


def _cell(value: Value) -> int:
    return value.cell if isinstance(value, RObject) else 0


class WordReader:
    """Numbers objects as it meets them, so that two slots with one object read alike."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.space = heap.space
        self.cells: Numbering[int] = Numbering()

    def show(self, word: int, nested: bool = False) -> str:
        """A faulty exit can leave any word at all."""
        try:
            if word == words.ABSENT or word & words.IMMEDIATE_MASK:
                return show_value(self.heap.decode(word))
            return self._show_cell(word, nested)
        except (MachineFault, IndexError):
            return f"not a value ({word:#x})"

    def show_value(self, value: Value, nested: bool = False) -> str:
        return self.show(_cell(value), nested) if _cell(value) else show_value(value)

    def fields(self, cell: int) -> list[tuple[str, str, int]]:
        """The name, value and word of each field of an object that an exit has built. A faulty one has none."""
        try:
            class_id, held = self.heap.class_id(cell), self.heap.held.get(cell)
            if isinstance(held, RHash):
                entries = held.entries.values()
                return [(key_name(key), self.show_value(value, True), _cell(value)) for key, value in entries]
            count, data = min(self.space[cell + CellField.LENGTH], MAX_FIELDS), self.space[cell + CellField.DATA]
            names = vector_names(self.heap.world, self.heap.names.classes.things[class_id], count)
            vector = [self.space[data + index * WORD] for index in range(count)]
            return [(name, self.show(word, nested=True), word) for name, word in zip(names, vector, strict=True)]
        except (MachineFault, IndexError):
            return []

    def _show_cell(self, cell: int, nested: bool) -> str:
        class_id, held = self.heap.class_id(cell), self.heap.held.get(cell)
        if class_id == ClassId.FLOAT:
            return show_float(self.space[cell + CellField.FLOAT_BITS])
        if isinstance(held, RString | RModule | int):
            return show_value(held)
        name = f"{self.heap.names.classes.things[class_id].real}@{self.cells.number(cell) + 1}"
        if isinstance(held, RHash):
            return f"{name} of {len(held.entries)}"
        count, data = 0 if nested else self.space[cell + CellField.LENGTH], self.space[cell + CellField.DATA]
        shown = [self.show(self.space[data + index * WORD], nested=True) for index in range(min(count, SHOWN_FIELDS))]
        return with_fields(name, shown, count)
