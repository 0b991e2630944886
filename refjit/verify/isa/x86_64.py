"""What the x86-64 instructions that refjit emits do, read from capstone's text. Any other form is `Unmodelled`."""

import re
from collections.abc import Callable

import z3
from attrs import evolve

from refjit.codegen.backends import Instruction
from refjit.codegen.lir import FLOAT_REGISTERS, FloatOp, IntOp
from refjit.codegen.x86_64 import lowering as x86_64
from refjit.verify.isa.machine import (
    UNKNOWNS,
    CpuState,
    InstructionSet,
    Transfer,
    Unmodelled,
    difference_overflows,
    is_negative,
    sum_overflows,
)
from refjit.verify.lir import semantics as lir
from refjit.verify.lir.semantics import FALSE, WORD, Formula, Register, Word, as_float, word

_LEGACY = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
_SPELLINGS = [(f"r{name}", f"e{name}", f"{name.removesuffix('x')}l") for name in _LEGACY]
_SPELLINGS += [(f"r{n}", f"r{n}d", f"r{n}b") for n in range(8, 16)]
INTEGERS = tuple(names[0] for names in _SPELLINGS)
FLOATS = tuple(f"xmm{n}" for n in range(16))
VIEWS = {name: (names[0], bits) for names in _SPELLINGS for name, bits in zip(names, (64, 32, 8), strict=True)}
VIEWS |= {name: (name, 64) for name in FLOATS}
FLAGS = ("cf", "pf", "zf", "sf", "of")

CONDITIONS: dict[str, Callable[[dict[str, Formula]], Formula]] = {
    "jo": lambda flags: flags["of"],
    "jp": lambda flags: flags["pf"],
    "je": lambda flags: flags["zf"],
    "jne": lambda flags: z3.Not(flags["zf"]),
    "jb": lambda flags: flags["cf"],
    "jae": lambda flags: z3.Not(flags["cf"]),
    "jbe": lambda flags: z3.Or(flags["cf"], flags["zf"]),
    "ja": lambda flags: z3.Not(z3.Or(flags["cf"], flags["zf"])),
    "jl": lambda flags: flags["sf"] != flags["of"],
    "jge": lambda flags: flags["sf"] == flags["of"],
    "jle": lambda flags: z3.Or(flags["zf"], flags["sf"] != flags["of"]),
    "jg": lambda flags: z3.And(z3.Not(flags["zf"]), flags["sf"] == flags["of"]),
}
LOGIC = {"and": IntOp.AND, "test": IntOp.AND, "or": IntOp.OR, "xor": IntOp.XOR}
SHIFTS = {"shl": IntOp.SHIFT_LEFT, "shr": IntOp.SHIFT_RIGHT, "sar": IntOp.SHIFT_RIGHT_SIGNED, "ror": IntOp.ROTATE_RIGHT}
SCALAR = {"addsd": FloatOp.ADD, "subsd": FloatOp.SUB, "mulsd": FloatOp.MUL, "divsd": FloatOp.DIVIDE}

_NUMBER = re.compile(r"-?(0x[0-9a-f]+|\d+)")
_RELATIVE = re.compile(r"\[rip(?: ([+-]) (\w+))?\]")
_MEMORY = "qword ptr "


class Execution:
    """One instruction's access to the machine, by operands as capstone writes them."""

    def __init__(self, machine: CpuState, instruction: Instruction) -> None:
        self.machine = machine
        self.instruction = instruction

    def address(self, operand: str) -> Word:
        total = word(0)
        for term in operand.removeprefix("[").removesuffix("]").replace(" - ", " + -").split(" + "):
            if _NUMBER.fullmatch(term) or term in UNKNOWNS or (term in INTEGERS and term != "rsp"):
                total += self.read(term)
            else:
                raise Unmodelled(self.instruction)
        return total

    def read(self, operand: str, bits: int = 64) -> Word:
        if _NUMBER.fullmatch(operand):
            return z3.BitVecVal(int(operand, 0), bits)
        if operand in UNKNOWNS:
            return UNKNOWNS[operand] if bits == 64 else z3.Extract(bits - 1, 0, UNKNOWNS[operand])
        if operand.startswith(_MEMORY) and bits == 64:
            return self.machine.load(self.address(operand.removeprefix(_MEMORY)))
        if operand not in VIEWS or VIEWS[operand][1] != bits:
            raise Unmodelled(self.instruction)
        whole = self.machine.registers[VIEWS[operand][0]]
        return whole if bits == 64 else z3.Extract(bits - 1, 0, whole)

    def write(self, operand: str, value: Word) -> None:
        if operand.startswith(_MEMORY):
            self.machine.store(self.address(operand.removeprefix(_MEMORY)), value)
        elif operand in VIEWS and VIEWS[operand][1] == value.size() >= 32:
            self.machine.registers[VIEWS[operand][0]] = value if value.size() == 64 else z3.ZeroExt(32, value)
        else:
            raise Unmodelled(self.instruction)

    def read_both(self, first: str, second: str) -> tuple[Word, Word]:
        bits = _bits(first)
        return self.read(first, bits), self.read(second, bits)

    def set_flags(self, **known: Formula) -> None:
        """The flags not given become unknown, which is sound even where the manual defines them."""
        self.machine.flags = {name: known[name] if name in known else z3.FreshBool(name) for name in FLAGS}

    def set_flags_by(self, result: Word, carry: Formula, overflow: Formula) -> None:
        self.set_flags(zf=result == 0, sf=is_negative(result), cf=carry, of=overflow)

    def pop(self) -> Word:
        top = self.machine.registers["rsp"]
        self.machine.registers["rsp"] = top + 8
        return self.machine.stack[top]


def _bits(operand: str) -> int:
    return VIEWS[operand][1] if operand in VIEWS else 64


def absolute(instruction: Instruction) -> Instruction:
    if (relative := _RELATIVE.search(instruction.operands)) is None:
        return instruction
    address = instruction.address + len(instruction.code) + int("".join(relative.groups("")) or "0", 0)
    return evolve(instruction, operands=instruction.operands.replace(relative[0], f"[{address:#x}]"))


def execute(machine: CpuState, instruction: Instruction) -> Transfer | None:
    instruction = absolute(instruction)
    cpu = Execution(machine, instruction)
    match instruction.mnemonic, *filter(None, instruction.operands.split(", ")):
        case "jmp", to:
            return Transfer(int(to, 0) if _NUMBER.fullmatch(to) else cpu.read(to))
        case mnemonic, to if mnemonic in CONDITIONS:
            return Transfer(int(to, 0), CONDITIONS[mnemonic](machine.flags))
        case ("ret",):
            return Transfer(cpu.pop())
        case "push", src:
            value = cpu.read(src)
            machine.registers["rsp"] -= 8
            machine.stack = z3.Store(machine.stack, machine.registers["rsp"], value)
        case "pop", dst if dst in INTEGERS:
            cpu.write(dst, cpu.pop())
        case "mov" | "movabs" | "movq" | "movsd", dst, src:
            cpu.write(dst, cpu.read(src, _bits(dst)))
        case "lea", dst, src:
            cpu.write(dst, cpu.address(src))
        case mnemonic, *operands if "xmm" in instruction.operands:
            _execute_float(cpu, mnemonic, operands)
        case mnemonic, *operands:
            _execute_integer(cpu, mnemonic, operands)
    return None


def _execute_integer(cpu: Execution, mnemonic: str, operands: list[str]) -> None:
    registers = cpu.machine.registers
    match mnemonic, *operands:
        case "add", dst, src:
            left, right = cpu.read_both(dst, src)
            result = left + right
            cpu.set_flags_by(result, z3.ULT(result, left), sum_overflows(left, right, result))
        case "sub" | "cmp", dst, src:
            left, right = cpu.read_both(dst, src)
            result = left - right
            cpu.set_flags_by(result, z3.ULT(left, right), difference_overflows(left, right, result))
        case "and" | "test" | "or" | "xor", dst, src:
            result = lir.INTEGER[LOGIC[mnemonic]](*cpu.read_both(dst, src))
            cpu.set_flags_by(result, FALSE, FALSE)
        case "imul", dst, _, *_:
            left, right = map(cpu.read, operands[-2:])
            result = left * right
            truncated = lir.upper_product(left, right) != result >> 63
            cpu.set_flags(cf=truncated, of=truncated)
        case "shl" | "shr" | "sar" | "ror", dst, count:
            result = lir.INTEGER[SHIFTS[mnemonic]](cpu.read(dst), z3.ZeroExt(56, cpu.read(count, 8)))
            cpu.set_flags()
        case ("cqo",):
            dst, result = "rdx", registers["rax"] >> 63
        case "idiv", src:
            # Modelled only for a dividend rdx:rax that fits in rax.
            left, right = registers["rax"], cpu.read(src)
            cpu.machine.requirements += (registers["rdx"] == left >> 63, lir.division_is_defined(left, right))
            registers["rdx"] = lir.truncated_remainder(left, right)
            dst, result = "rax", left / right
            cpu.set_flags()
        case _:
            raise Unmodelled(cpu.instruction)
    if mnemonic not in ("cmp", "test"):
        cpu.write(dst, result)


def _execute_float(cpu: Execution, mnemonic: str, operands: list[str]) -> None:
    match mnemonic, *operands:
        case "movaps", dst, src:
            cpu.write(dst, cpu.read(src))
        case "xorps", dst, src:
            cpu.write(dst, cpu.read(dst) ^ cpu.read(src))
        case "addsd" | "subsd" | "mulsd" | "divsd", dst, src:
            cpu.write(dst, lir.float_compute(SCALAR[mnemonic], cpu.read(dst), cpu.read(src)))
        case "sqrtsd", dst, src:
            cpu.write(dst, lir.float_sqrt(cpu.read(src)))
        case "cvtsi2sd", dst, src:
            cpu.write(dst, lir.float_from_int(cpu.read(src)))
        case "cvttsd2si", dst, src:
            bits = cpu.read(src)
            cpu.write(dst, z3.If(lir.float_fits_int(bits), lir.float_to_int(bits), z3.BitVecVal(1 << 63, WORD)))
        case "ucomisd", first, second:
            left, right = map(as_float, cpu.read_both(first, second))
            unordered = z3.Or(z3.fpIsNaN(left), z3.fpIsNaN(right))
            equal, less = z3.Or(unordered, z3.fpEQ(left, right)), z3.Or(unordered, z3.fpLT(left, right))
            cpu.set_flags(zf=equal, pf=unordered, cf=less, of=FALSE, sf=FALSE)
        case _:
            raise Unmodelled(cpu.instruction)


def instruction_set() -> InstructionSet:
    register_map: dict[Register, str] = {register: INTEGERS[number] for register, number in x86_64.REGISTERS.items()}
    return InstructionSet(
        name="x86_64",
        execute=execute,
        registers=INTEGERS + FLOATS,
        flags=FLAGS,
        views=VIEWS,
        implicit=frozenset({"rax", "rdx", "rsp"}),
        is_jump=lambda mnemonic: mnemonic.startswith("j"),
        absolute=absolute,
        number=re.compile(r"(?<![\w-])(?<!- )(-?(?:0x[0-9a-f]+|\d+))\b"),
        stack_mnemonics=frozenset({"push", "pop", "ret"}),
        register_map=register_map | {register: FLOATS[register.index] for register in FLOAT_REGISTERS},
        argument="rdi",
        preserved=("rbx", "rbp", "r12", "r13", "r14", "r15"),
        linkage=("rsp",),
        return_address=lambda machine: machine.stack[machine.registers["rsp"]],
        popped_on_return=8,
    )
