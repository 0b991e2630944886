"""The lattice's notation for one run, in which classes and symbols go by their names."""

import json
import re

from refjit.lattice.notation import Notation
from refjit.model.objects.values import RModule, Symbol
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
