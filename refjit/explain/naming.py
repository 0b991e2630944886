"""The names that the views use for fields and positions."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from refjit.abi.layout import ClassId
from refjit.compiler.scopes import Scope
from refjit.differential.checker.mismatch import brief
from refjit.lattice.claims import Constant
from refjit.lattice.state import VirtualObject
from refjit.model.bytecode import Function, Return
from refjit.model.core.structs import member_names
from refjit.model.objects.values import RModule, Symbol, Value
from refjit.model.objects.world import World
from refjit.runtime.memory.names import MachineNames
from refjit.runtime.notation import symbol_name


def vector_names(world: World, cls: RModule, count: int) -> list[str]:
    """For the first words of an object's vector: indices, the parts of a Range, members or instance variables."""
    if cls.real is world.classes["Range"]:
        names = ["begin", "end", "exclusive"]
    elif cls.real is world.classes["Array"]:
        names = []
    else:
        members = member_names(world, cls)
        names = [name.removeprefix("%") for name in [*members, *list(cls.ivar_indices)[len(members) :]]]
    return [names[index] if index < len(names) else f"[{index}]" for index in range(count)]


def key_name(key: Value) -> str:
    return f"{symbol_name(key)}:" if isinstance(key, Symbol) else f"[{brief(key)}]"


def field_names(names: MachineNames, described: VirtualObject) -> list[str]:
    if described.class_id == ClassId.HASH:
        return [key_name(names.value(key)) for key in described.keys if isinstance(key, Constant)]
    return vector_names(names.world, names.classes.things[described.class_id], len(described.fields))


class Line(NamedTuple):
    """Both are None for code that is in none of the program's files: the core library's, or an eval's."""

    number: int | None = None
    file: str | None = None


def line_in(function: Function, pc: int) -> Line:
    if not function.in_file or not 0 <= pc < len(function.code):
        return Line()
    instruction = function.code[pc]
    is_implicit_return = isinstance(instruction, Return) and instruction.position == function.position
    return Line((is_implicit_return and function.result_line) or instruction.position.line, function.position.file)


def line_of_scope(scope: Scope, pc: int) -> Line:
    """An inlined core method counts towards the line that called it."""
    line = line_in(scope.function, pc)
    return line_of_scope(scope.caller, scope.call_pc) if line.file is None and scope.caller else line


def short_names(main: str, files: Iterable[str]) -> dict[str, str]:
    """Each loaded file, by its path from the main file's folder."""
    return {file: os.path.relpath(file, os.path.dirname(os.path.realpath(main))) for file in files if file != main}
