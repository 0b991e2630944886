"""What the AArch64 instructions that refjit emits do, read from capstone's text. Any other form is `Unmodelled`."""

import re
from collections.abc import Callable

import z3

from refjit.codegen.aarch64 import lowering as aarch64
from refjit.codegen.backends import Instruction
from refjit.codegen.lir import FloatOp, IntOp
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
from refjit.verify.lir.semantics import FALSE, Formula, Register, Word, as_float, word

INTEGERS = tuple(f"x{n}" for n in range(31))
FLOATS = tuple(f"d{n}" for n in range(32))
VIEWS = {name: (name, 64) for name in INTEGERS + FLOATS}  # not sp: an instruction that names it has no meaning
FLAGS = ("n", "z", "c", "v")

CONDITIONS: dict[str, Callable[[dict[str, Formula]], Formula]] = {
    "eq": lambda flags: flags["z"],
    "hs": lambda flags: flags["c"],
    "mi": lambda flags: flags["n"],
    "vs": lambda flags: flags["v"],
    "hi": lambda flags: z3.And(flags["c"], z3.Not(flags["z"])),
    "ge": lambda flags: flags["n"] == flags["v"],
    "gt": lambda flags: z3.And(z3.Not(flags["z"]), flags["n"] == flags["v"]),
}
NEGATIONS = {"ne": "eq", "lo": "hs", "pl": "mi", "vc": "vs", "ls": "hi", "lt": "ge", "le": "gt"}
PLAIN = {
    "add": IntOp.ADD,
    "sub": IntOp.SUB,
    "mul": IntOp.MUL,
    "and": IntOp.AND,
    "orr": IntOp.OR,
    "eor": IntOp.XOR,
    "lsl": IntOp.SHIFT_LEFT,
    "lsr": IntOp.SHIFT_RIGHT,
    "asr": IntOp.SHIFT_RIGHT_SIGNED,
    "ror": IntOp.ROTATE_RIGHT,
}
COMPARISONS = {"cmp": "subs", "cmn": "adds", "tst": "ands"}  # each an alias that discards its result
SCALAR = {"fadd": FloatOp.ADD, "fsub": FloatOp.SUB, "fmul": FloatOp.MUL, "fdiv": FloatOp.DIVIDE}

_OPERAND = re.compile(r"\[.*\]!?|[^,\s][^,]*")
_NUMBER = re.compile(r"#-?(0x[0-9a-f]+|\d+)")
_SHIFT = re.compile(r"(lsl|lsr|asr) #(\d+)")
_MEMORY = re.compile(r"\[(\w+)(?:, ([^,]+))?\]")


class Execution:
    """One instruction's access to the machine, by operands as capstone writes them."""

    def __init__(self, machine: CpuState, instruction: Instruction) -> None:
        self.machine = machine
        self.instruction = instruction

    def parse(self, pattern: re.Pattern[str], operand: str) -> re.Match[str]:
        if match := pattern.fullmatch(operand):
            return match
        raise Unmodelled(self.instruction)

    def number(self, operand: str) -> int:
        return int(self.parse(_NUMBER, operand)[0][1:], 0)

    def read(self, operand: str, shift: str | None = None) -> Word:
        if shift:
            kind, count = self.parse(_SHIFT, shift).groups()
            return lir.INTEGER[PLAIN[kind]](self.read(operand), word(int(count)))
        if operand in VIEWS:
            return self.machine.registers[operand]
        if operand in UNKNOWNS:
            return UNKNOWNS[operand]
        return word(0 if operand == "xzr" else self.number(operand))

    def write(self, operand: str, value: Word) -> None:
        if operand in VIEWS:
            self.machine.registers[operand] = value
        elif operand != "xzr":
            raise Unmodelled(self.instruction)

    def address(self, operand: str) -> Word:
        base, offset = self.parse(_MEMORY, operand).groups("#0")
        return self.read(base) + self.read(offset)

    def set_flags_by(self, result: Word, carry: Formula, overflow: Formula) -> Word:
        self.machine.flags = {"n": is_negative(result), "z": result == 0, "c": carry, "v": overflow}
        return result


def _holds(condition: str, flags: dict[str, Formula]) -> Formula:
    return z3.Not(_holds(NEGATIONS[condition], flags)) if condition in NEGATIONS else CONDITIONS[condition](flags)


def execute(machine: CpuState, instruction: Instruction) -> Transfer | None:
    cpu = Execution(machine, instruction)
    mnemonic, operands = instruction.mnemonic, _OPERAND.findall(instruction.operands)
    if mnemonic in COMPARISONS:
        mnemonic, operands = COMPARISONS[mnemonic], ["xzr", *operands]
    match *mnemonic.split("."), *operands:
        case "b", to:
            return Transfer(cpu.number(to))
        case "b", condition, to if condition in CONDITIONS or condition in NEGATIONS:
            return Transfer(cpu.number(to), _holds(condition, machine.flags))
        case "cbz" | "cbnz", tested, to:
            return Transfer(cpu.number(to), cpu.read(tested) == 0 if mnemonic == "cbz" else cpu.read(tested) != 0)
        case "br", to:
            return Transfer(cpu.read(to))
        case ("ret",):
            return Transfer(cpu.read("x30"))
        case "str" | "stur", src, memory:
            machine.store(cpu.address(memory), cpu.read(src))
        case "fcmp", first, second if second in FLOATS:
            left, right = as_float(cpu.read(first)), as_float(cpu.read(second))
            unordered, less = z3.Or(z3.fpIsNaN(left), z3.fpIsNaN(right)), z3.fpLT(left, right)
            machine.flags = {"n": less, "z": z3.fpEQ(left, right), "c": z3.Not(less), "v": unordered}
        case _, dst, *sources:
            cpu.write(dst, _result(cpu, mnemonic, dst, sources))
        case _:
            raise Unmodelled(instruction)
    return None


def _result(cpu: Execution, mnemonic: str, dst: str, sources: list[str]) -> Word:
    match mnemonic, *sources:
        case "mov" | "fmov" | "adr" | "adrp", src:  # capstone has worked out the address
            return cpu.read(src)
        case "movk", halfword, *shift:
            return cpu.read(dst) & ~cpu.read("#0xffff", *shift) | cpu.read(halfword, *shift)
        case "ldr" | "ldur", memory:
            return cpu.machine.load(cpu.address(memory))
        case _, first, *second if mnemonic in PLAIN:
            return lir.INTEGER[PLAIN[mnemonic]](cpu.read(first), cpu.read(*second))
        case "adds", first, *second:
            left, right = cpu.read(first), cpu.read(*second)
            return cpu.set_flags_by(left + right, z3.ULT(left + right, left), sum_overflows(left, right, left + right))
        case "subs", first, *second:
            left, right = cpu.read(first), cpu.read(*second)
            return cpu.set_flags_by(left - right, z3.UGE(left, right), difference_overflows(left, right, left - right))
        case "ands", first, *second:
            return cpu.set_flags_by(cpu.read(first) & cpu.read(*second), FALSE, FALSE)
        case "smulh", first, other:
            return lir.upper_product(cpu.read(first), cpu.read(other))
        case "msub", first, other, minuend:
            return cpu.read(minuend) - cpu.read(first) * cpu.read(other)
        case "sdiv", first, other:
            cpu.machine.requirements += (cpu.read(other) != 0,)  # the LIR never asks what that gives
            return cpu.read(first) / cpu.read(other)
        case _, first, other if mnemonic in SCALAR:
            return lir.float_compute(SCALAR[mnemonic], cpu.read(first), cpu.read(other))
        case "fsqrt", src:
            return lir.float_sqrt(cpu.read(src))
        case "scvtf", src if src in INTEGERS:
            return lir.float_from_int(cpu.read(src))
        case "fcvtzs", src if dst in INTEGERS:
            bits = cpu.read(src)
            saturated = z3.If(z3.fpIsNaN(as_float(bits)), word(0), bits >> 63 ^ (1 << 63) - 1)
            return z3.If(lir.float_fits_int(bits), lir.float_to_int(bits), saturated)
    raise Unmodelled(cpu.instruction)


def instruction_set() -> InstructionSet:
    register_map: dict[Register, str] = {register: INTEGERS[number] for register, number in aarch64.REGISTERS.items()}
    return InstructionSet(
        name="aarch64",
        execute=execute,
        registers=(*INTEGERS, "sp", *FLOATS),
        flags=FLAGS,
        views=VIEWS,
        implicit=frozenset({"x30"}),
        is_jump=lambda mnemonic: mnemonic.partition(".")[0] in ("b", "cbz", "cbnz"),
        absolute=lambda instruction: instruction,  # capstone has done that
        number=re.compile(r"(?<!ls[lr] )(?<!asr )#(-?(?:0x[0-9a-f]+|\d+))(?![\w.])"),
        stack_mnemonics=frozenset(),
        register_map=register_map | {register: FLOATS[number] for register, number in aarch64.FLOATS.items()},
        argument="x0",
        preserved=(*INTEGERS[18:30], *FLOATS[8:16]),  # x18 belongs to the platform
        linkage=("sp", "x30"),
        return_address=lambda machine: machine.registers["x30"],
        popped_on_return=0,
    )
