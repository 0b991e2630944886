"""Code that differs only in which of the LIR's registers it uses, or in where its label lies, has one shape.

One proof serves a whole shape, which is how every choice of registers can be covered. Each is still decoded.

A shape's *general form* has an unknown for each offset, immediate or address that the operation and its decoded code
both have. If that is proved, so is all code of that form, since each is the general form with values filled in.
"""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from attrs import evolve
from msgspec.structs import astuple

from refjit.codegen import lir
from refjit.codegen.backends import Instruction
from refjit.codegen.bits import WORD_MASK
from refjit.verify.isa.machine import UNKNOWNS, InstructionSet
from refjit.verify.lir.semantics import REGISTERS
from refjit.verify.lowering.checks import Emitted

Shape: TypeAlias = tuple[object, ...]

_NAME = re.compile(r"\b[a-z]\w*")
_LAST_NUMBER = re.compile(r"\b\d\w*$")
# These have many different numbers, and z3 is quick with any.
_GENERAL = (lir.Move, lir.Load, lir.Store, lir.LoadAddress, lir.FloatLoad, lir.FloatStore, lir.Branch)


def registers_are_interchangeable(isa: InstructionSet) -> bool:
    """Renaming is sound if the LIR's registers map to distinct machine registers, none of them an implicit operand."""
    mapped = {isa.register_map[register] for register in REGISTERS}
    return len(mapped) == len(REGISTERS) and not mapped & isa.implicit


def shape_of(isa: InstructionSet, emitted: Emitted, instructions: list[Instruction]) -> Shape:
    op = emitted.op
    if isinstance(op, lir.Enter | lir.Leave):
        return op, emitted.code

    numbers: dict[str, int] = {}  # for the operands' machine registers, in order of appearance
    starts = [*(instruction.address for instruction in instructions), emitted.end]
    roles = {emitted.target: "<target>"} | {start: f"<instruction {index}>" for index, start in enumerate(starts)}

    def operand(value: object) -> object:
        if isinstance(value, lir.Mem):
            return operand(value.base), value.offset
        if isinstance(value, lir.Reg | lir.FReg):
            return type(value), numbers.setdefault(isa.register_map[value], len(numbers))
        return None if isinstance(value, lir.Label) else value

    def renamed(name: re.Match[str]) -> str:
        physical, bits = isa.views.get(name[0], ("", 0))
        return f"<{numbers[physical]}:{bits}>" if physical in numbers else name[0]

    def text(instruction: Instruction) -> object:
        operands = isa.absolute(instruction).operands
        if isa.is_jump(instruction.mnemonic):
            operands = _LAST_NUMBER.sub(lambda to: roles.get(int(to[0], 0), to[0]), operands)
        return instruction.mnemonic, _NAME.sub(renamed, operands)

    # A jump's size matters, and to `LoadAddress` the target is a value.
    fields = len(emitted.code) if isinstance(op, lir.Jump) else tuple(map(operand, astuple(op)))
    target = emitted.target if isinstance(op, lir.LoadAddress) else roles[emitted.target]
    return type(op), () if isinstance(op, lir.Label) else fields, target, *map(text, instructions)


def general_form(
    isa: InstructionSet, emitted: Emitted, instructions: list[Instruction]
) -> tuple[Emitted, list[Instruction]] | None:
    """With keys of UNKNOWNS in place of numbers. None if it has no number to replace."""
    op = emitted.op
    if not (isinstance(op, _GENERAL) or (isinstance(op, lir.Compute) and op.op in (lir.IntOp.ADD, lir.IntOp.SUB))):
        return None
    numbers = [each.offset if isinstance(each, lir.Mem) else each.value for each in astuple(op) if _has_number(each)]
    numbers = [each & WORD_MASK for each in ([emitted.target] if isinstance(op, lir.LoadAddress) else numbers)]
    names: dict[int, str] = {}  # for those that the code has too

    def replaced(match: re.Match[str]) -> str:
        for sign, number in (("", int(match[1], 0) & WORD_MASK), ("-", -int(match[1], 0) & WORD_MASK)):
            if number in numbers:
                return sign + names.setdefault(number, f"${len(names)}")
        return match[0]

    general = [
        each
        if isa.is_jump(each.mnemonic)
        else Instruction(each.address, each.code, each.mnemonic, isa.number.sub(replaced, each.operands))
        for each in map(isa.absolute, instructions)
    ]
    return (_with_numbers(emitted, lambda number: names.get(number & WORD_MASK, number)), general) if names else None


def with_unknowns(general: Emitted) -> Emitted:
    """The operation of a general form, with the terms that its code reads."""
    return _with_numbers(general, lambda number: UNKNOWNS.get(number, number))


def _has_number(operand: object) -> bool:
    return isinstance(operand, lir.Mem | lir.Imm)


def _with_numbers(emitted: Emitted, change: Callable[[Any], Any]) -> Emitted:
    def changed(operand: object) -> Any:
        if isinstance(operand, lir.Mem):
            return lir.Mem(operand.base, change(operand.offset))
        return lir.Imm(change(operand.value)) if isinstance(operand, lir.Imm) else operand

    op = emitted.op
    if isinstance(op, lir.LoadAddress):
        return evolve(emitted, target=change(emitted.target))
    return Emitted(type(op)(*map(changed, astuple(op))), emitted.code, emitted.address, emitted.target)
