"""A processor's state in z3, and the paths that decoded instructions take through it. Each ISA adds their meaning.

Only the low 64 bits of a vector register are kept: no modelled instruction reads the rest. The hardware stack is a
memory of its own, which the LIR's addresses are trusted not to reach.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import z3
from attrs import define, evolve, frozen

from refjit.codegen.backends import Instruction
from refjit.verify.lir.semantics import TRUE, WORD, Formula, Register, State, Word, word

# What a number in an instruction's text may be replaced by, so that one proof covers all its values.
UNKNOWNS: dict[str, Word] = {name: z3.BitVec(f"number{name[1:]}", WORD) for name in ("$0", "$1")}
UNKNOWNS |= {f"-{name}": -unknown for name, unknown in UNKNOWNS.items()}


class Unmodelled(Exception):
    """An instruction that has no meaning here, so that nothing can be proved of it."""


@define(eq=False)
class CpuState:
    registers: dict[str, Word]
    flags: dict[str, Formula]
    memory: z3.ArrayRef
    stack: z3.ArrayRef
    reads: tuple[Word, ...] = ()
    writes: tuple[Word, ...] = ()
    requirements: tuple[Formula, ...] = ()  # where one fails, the machine may have trapped or done anything

    def copy(self) -> "CpuState":
        return evolve(self, registers=dict(self.registers), flags=dict(self.flags))

    def load(self, address: Word) -> Word:
        self.reads += (address,)
        return self.memory[address]

    def store(self, address: Word, value: Word) -> None:
        self.writes += (address,)
        self.memory = z3.Store(self.memory, address, value)


@frozen(eq=False)
class Transfer:
    destination: int | Word
    condition: Formula = TRUE


Meaning: TypeAlias = Callable[[CpuState, Instruction], Transfer | None]


@frozen(eq=False)
class InstructionSet:
    name: str
    execute: Meaning  # changes the machine in place
    registers: tuple[str, ...]
    flags: tuple[str, ...]
    views: Mapping[str, tuple[str, int]]  # by assembly name, such as eax: the full register, and the width
    implicit: frozenset[str]  # registers that some instruction uses without naming them
    is_jump: Callable[[str], bool]  # by mnemonic; such an instruction's last operand is where it goes
    absolute: Callable[[Instruction], Instruction]  # with addresses worked out, so that its text says what it does
    number: re.Pattern[str]  # in operands; `execute` reads a key of UNKNOWNS in its place, or is `Unmodelled`
    stack_mnemonics: frozenset[str]
    register_map: Mapping[Register, str]  # the machine register for each of the LIR's
    # The host's calling convention.
    argument: str
    preserved: tuple[str, ...]
    linkage: tuple[str, ...]  # the stack pointer, then the link register if there is one
    return_address: Callable[[CpuState], Word]
    popped_on_return: int

    def arbitrary(self, prefix: str = "") -> CpuState:
        return CpuState(
            {name: z3.BitVec(prefix + name, WORD) for name in self.registers},
            {name: z3.Bool(prefix + name) for name in self.flags},
            z3.Array(prefix + "memory", WORD, WORD),
            z3.Array(prefix + "stack", WORD, WORD),
        )

    @property
    def reserved(self) -> list[str]:
        """What `Leave` needs and `Enter` does not save, so that no operation between them may change it."""
        return [name for name in (*self.preserved, *self.linkage) if name not in self.register_map.values()]

    def view(self, machine: CpuState) -> State:
        """The part of `machine` that the LIR can name."""
        registers = {register: machine.registers[physical] for register, physical in self.register_map.items()}
        return State(registers, machine.memory, machine.reads, machine.writes)


@frozen(eq=False)
class Path:
    condition: Formula
    machine: CpuState
    destination: Word


def run(isa: InstructionSet, instructions: Sequence[Instruction], address: int, machine: CpuState) -> list[Path]:
    """All paths from `address`. One ends where control goes anywhere but forward to one of `instructions`."""
    at = {instruction.address: instruction for instruction in instructions}

    def follow(pc: int | Word, previous: int, path: Path) -> list[Path]:
        if not isinstance(pc, int):
            return [evolve(path, destination=pc)]
        if pc <= previous or pc not in at:
            return [evolve(path, destination=word(pc))]
        after = path.machine.copy()
        transfer = isa.execute(after, at[pc])
        path = evolve(path, machine=after)
        following = pc + len(at[pc].code)
        if transfer is None:
            return follow(following, pc, path)
        if transfer.condition is TRUE:
            return follow(transfer.destination, pc, path)
        taken = evolve(path, condition=z3.And(path.condition, transfer.condition))
        untaken = evolve(path, condition=z3.And(path.condition, z3.Not(transfer.condition)))
        return follow(transfer.destination, pc, taken) + follow(following, pc, untaken)

    return follow(address, -1, Path(TRUE, machine, word(address)))


def is_negative(value: Word) -> Formula:
    return value < 0


def sum_overflows(left: Word, right: Word, result: Word) -> Formula:
    return is_negative((left ^ result) & (right ^ result))


def difference_overflows(left: Word, right: Word, result: Word) -> Formula:
    return is_negative((left ^ right) & (left ^ result))
