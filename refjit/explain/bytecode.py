"""An instruction as one line of text."""

from enum import Enum
from itertools import islice

from attrs import fields

from refjit.compiler.scopes import Scope
from refjit.explain.words import show_text, show_value
from refjit.model import bytecode as op
from refjit.runtime.tracing import slot_name

_SLOT_FIELDS = {"src", "scope", "items", "values"}
SHOWN_INSTRUCTIONS = 5


def outers_of(scope: Scope) -> list[op.Function]:
    return [outer.function for outer in scope.lexical_chain()][1:]


def upcoming(
    function: op.Function, pc: int, outers: list[op.Function], count: int = SHOWN_INSTRUCTIONS
) -> list[tuple[int, str]]:
    """The instructions from `pc` on, each with its pc."""
    pcs = (at for at in range(max(pc, 0), len(function.code)) if not isinstance(function.code[at], op.Padding))
    return [(at, show_instruction(function, function.code[at], outers)) for at in islice(pcs, count)]


def show_instruction(function: op.Function, instruction: op.Instruction, outers: list[op.Function]) -> str:
    """`outers` are the function's lexical ancestors, nearest first, as far as they are known."""
    result = "" if instruction.dst is None else f"{slot_name(function, instruction.dst)} = "
    return result + _operation(function, instruction, outers)


def _operation(function: op.Function, instruction: op.Instruction, outers: list[op.Function]) -> str:
    def name(slot: int) -> str:
        return slot_name(function, slot)

    def outer(levels: int, slot: int) -> str:
        return "^" * levels + (slot_name(outers[levels - 1], slot) if 0 < levels <= len(outers) else f"s{slot}")

    match instruction:
        case op.Literal(value=value):
            return show_value(value)
        case op.NewString(text=text):
            return show_text(text)
        case op.Move(src=src):
            return name(src)
        case op.GetOuter(levels=levels, slot=slot):
            return outer(levels, slot)
        case op.SetOuter(src=src, levels=levels, slot=slot):
            return f"{outer(levels, slot)} = {name(src)}"
        case op.Operator(arguments=(argument,)) if instruction.name != "[]":
            return f"{name(instruction.receiver)} {instruction.name} {name(argument)}"
        case op.Send():
            return f"{name(instruction.receiver)}.{instruction.name or 'super'}{_arguments(function, instruction)}"
        case op.Yield():
            return f"yield{_arguments(function, instruction)}"
        case op.Branch(src=src, test=test, when=when, target=target):
            return f"jump {target} {'if' if when else 'unless'} {test.name.lower()} {name(src)}"
    operands = [
        _operand(function, getattr(instruction, field.name), field.name in _SLOT_FIELDS)
        for field in fields(type(instruction))
        if not field.kw_only and getattr(instruction, field.name) is not None
    ]
    words = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in type(instruction).__name__)
    return f"{words[1:]} {', '.join(operands)}".rstrip()


def _arguments(function: op.Function, call: op.Call) -> str:
    shown = ["*" * (at in call.splats) + slot_name(function, slot) for at, slot in enumerate(call.arguments)]
    if call.keywords:
        shown[-1] = f"**{shown[-1]}"
    if isinstance(call.block, int | Enum):
        shown.append("&" + (slot_name(function, call.block) if isinstance(call.block, int) else ""))
    return (f"({', '.join(shown)})" if shown else "") + (" { }" if isinstance(call.block, op.Function) else "")


def _operand(function: op.Function, operand: object, is_slot: bool) -> str:
    match operand:
        case tuple():
            return f"[{', '.join(_operand(function, item, is_slot) for item in operand)}]"
        case int() if is_slot:
            return slot_name(function, operand)
        case op.Function():
            return operand.name
    return str(operand)
