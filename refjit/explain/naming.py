"""The names that the views use for classes, symbols, fields and positions."""

import json
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from refjit.abi.layout import ClassId
from refjit.compiler.scopes import Scope
from refjit.differential.checker.mismatch import brief
from refjit.lattice.claims import Constant
from refjit.lattice.notation import Notation
from refjit.lattice.state import VirtualObject
from refjit.model.bytecode import Function
from refjit.model.core.structs import member_names
from refjit.model.objects.values import RModule, Symbol, Value
from refjit.model.objects.world import World
from refjit.runtime.memory.names import MachineNames

_BARE_SYMBOL = re.compile(r"[@$]*[^\W\d]\w*[?!=]?|[-+*/%<>=!~^&|@]+|\[\]=?")


def class_name(world: World, cls: RModule) -> str:
    """A singleton class is spelled as Ruby spells it, without the address. That of the main object is `main`."""
    if cls.attached is None:
        return repr(cls)
    if cls.attached is world.main:
        return "main"
    return f"#<Class:{class_name(world, cls.attached) if isinstance(cls.attached, RModule) else f'#<{cls.real!r}>'}>"


def notation_for(names: MachineNames) -> Notation:
    return Notation(
        {number: class_name(names.world, cls) for cls, number in names.classes.numbers.items()},
        {number: symbol_name(symbol) for symbol, number in names.symbols.numbers.items()},
    )


def symbol_name(symbol: Symbol) -> str:
    """What follows the colon. It is quoted unless it is a name or an operator."""
    return symbol.name if _BARE_SYMBOL.fullmatch(symbol.name) else json.dumps(symbol.name, ensure_ascii=False)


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
    return Line(function.code[pc].position.line, function.position.file)


def line_of_scope(scope: Scope, pc: int) -> Line:
    """An inlined core method counts towards the line that called it."""
    line = line_in(scope.function, pc)
    return line_of_scope(scope.caller, scope.call_pc) if line.file is None and scope.caller else line


def short_names(main: str, files: Iterable[str]) -> dict[str, str]:
    """Each loaded file, by its path from the main file's folder."""
    return {file: os.path.relpath(file, os.path.dirname(os.path.realpath(main))) for file in files if file != main}
