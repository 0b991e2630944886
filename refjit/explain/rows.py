"""LIR as rows of text, beside capstone's reading of the installed bytes.

Labels are numbered in order, and stubs and embedded objects go by name, so a listing does not depend on addresses.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from attrs import frozen
from msgspec.structs import replace

from refjit.abi.words import IMMEDIATE_MASK
from refjit.codegen import lir
from refjit.codegen.assembler import Assembly, resolve
from refjit.codegen.backends import Backend
from refjit.codegen.lir import TARGET_FIELDS, Imm, Label, Op, Store, Target, target_of
from refjit.compiler.unit import DeoptPoint
from refjit.lattice.notation import Notation
from refjit.runtime.machine import Machine

_NUMBER = re.compile(r"#?0x([0-9a-f]+)")


@frozen
class Row:
    kind: Literal["operation", "label", "point"]
    lir: str
    code: list[str]  # for each ISA, its instructions, one a line


@lru_cache(maxsize=1 << 14)  # most of a unit is the same few stores
def _disassembled(backend: Backend, code: bytes, address: int) -> str:
    return "\n".join(map(str, backend.disassemble(code, address)))


class RowWriter:
    """For one unit, or the stubs, on one machine. A forcing branch is folded into a row that names its deopt point."""

    def __init__(
        self, machine: Machine, notation: Notation, ops: list[Op], assembly: Assembly, points: Sequence[DeoptPoint] = ()
    ) -> None:
        self.ops, self.assembly, self.backend = ops, assembly, machine.code.backend
        self.forced = {point.forced: point for point in points if point.forced}
        self.force = machine.stubs.force
        self.linked_stubs = machine.stubs.continuation, machine.stubs.resume, machine.stubs.rethrow
        self.stubs = {address: f"<{name}>" for name, address in machine.stubs._asdict().items()}
        self.objects = {
            word: f"<{notation.literal(constant)}>"
            for constant, word in machine.heap.names.embedded.items()
            if word >= machine.space.arena and not word & IMMEDIATE_MASK
        }
        exits = {point.exit for point in points}
        used = {target_of(op) for op in ops} - set(self.forced)
        labels = [op for op in ops if isinstance(op, Label) and (op in used or op in exits)]
        self.names: dict[Target, str] = dict(self.stubs)
        for number, label in enumerate(labels, 1):
            numbered = f"{label.name or ('exit' if label in exits else 'L')}{number}"
            self.names[label] = self.stubs.get(assembly.addresses[label], numbered)

    def rows(self, indices: Iterable[int], others: Sequence["RowWriter"] = ()) -> list[Row]:
        """`others` have the same operations, for further ISAs."""
        return [
            Row(self._kind(self.ops[at]), text, [writer._machine_code(at) for writer in (self, *others)])
            for at in indices
            if (text := self._lir(self.ops[at]))
        ]

    def _kind(self, op: Op) -> Literal["operation", "label", "point"]:
        return "operation" if not isinstance(op, Label) else "point" if op in self.forced else "label"

    def _lir(self, op: Op) -> str:
        """Empty for what is not worth a row."""
        if isinstance(op, Label):
            if op in self.forced:
                return f"; deopt point ({self.forced[op].reason.value})"
            return f"{self.names[op]}:" if op in self.names else ""
        target = target_of(op)
        if target == self.force or target in self.forced:
            return ""
        stand_ins = {name: Label(text) for name, (_, text) in self._addresses(op).items()}
        return lir.show(replace(op, **stand_ins))

    def _machine_code(self, at: int) -> str:
        stand_ins = dict(self._addresses(self.ops[at]).values())
        # Only an operation with a target reads differently at another address.
        address = self.assembly.address + self.assembly.offsets[at] if type(self.ops[at]) in TARGET_FIELDS else 0
        text = _disassembled(self.backend, self.assembly.code_of(at), address)
        return _NUMBER.sub(lambda number: stand_ins.get(int(number[1], 16), number[0]), text) if stand_ins else text

    def _addresses(self, op: Op) -> dict[str, tuple[int, str]]:
        """The operation's fields that hold an address, each with that address and its stand-in."""
        found = {}
        if (target := target_of(op)) is not None:
            address = resolve(target, self.assembly.addresses)
            found[TARGET_FIELDS[type(op)]] = address, self.names.get(target, "<code>")
        for name in ("src", "right"):
            if isinstance(operand := getattr(op, name, None), Imm):
                is_link = isinstance(op, Store) and operand.value in self.linked_stubs
                if text := self.stubs[operand.value] if is_link else self.objects.get(operand.value):
                    found[name] = operand.value, text
        return found
