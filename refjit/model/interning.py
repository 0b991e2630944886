"""The frozen Strings that are shared by text: literals, names and Hash keys."""

from refjit.model.values import RHash, RString, Value
from refjit.model.world import World


def interned(world: World, text: str) -> Value:
    """The one frozen String of this text."""
    table = world.get_ivar(world.globals, "%interned")
    if not isinstance(table, RHash):
        world.set_ivar(world.globals, "%interned", table := world.hash({}))
    if text not in table.entries:
        world.freeze(string := world.string(text))
        world.modify(table, text)
        table.entries[text] = string, string
    return table.entries[text][1]


def is_interned(world: World, string: RString) -> bool:
    table = world.get_ivar(world.globals, "%interned")
    entry = table.entries.get(string.text) if isinstance(table, RHash) else None
    return entry is not None and entry[1] is string
