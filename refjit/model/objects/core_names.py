"""What CRuby's core has, whether or not refjit does. `scripts/core_names.rb` generates the data."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from refjit.model.objects.values import Method, RModule, Visibility

_VISIBILITIES = {visibility.name.lower(): visibility for visibility in Visibility}


class CoreMethod(NamedTuple):
    name: str
    visibility: Visibility
    arity: int
    in_ruby: bool  # CRuby itself has it in Ruby, where TracePoint sees it called


@cache
def core_names() -> dict[str, Any]:
    names: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return names


@cache
def lacking_names() -> dict[str, Any]:
    """The modules that refjit does not model, and the standard library. Few programs need these."""
    names: dict[str, Any] = json.loads(Path(__file__).with_name("lacking_names.json").read_bytes())
    return names


def core_table(owner: str) -> dict[str, list[str]]:
    """`owner` is like `Integer#` or `Math.`, or is `main.`."""
    names = core_names() if owner == "main." or owner[:-1] in core_names()["modules"] else lacking_names()
    table: dict[str, list[str]] = names["main"] if owner == "main." else names["modules"][owner[:-1]][owner[-1]]
    return table


def core_methods(owner: str) -> Iterator[CoreMethod]:
    table = core_table(owner)
    for key, visibility in _VISIBILITIES.items():
        for entry in table.get(key, ()):
            name, arity, *ruby = entry.split(" ")
            yield CoreMethod(name, visibility, int(arity), bool(ruby))


def core_method(method: Method) -> CoreMethod | None:
    """What CRuby has under the method's owner and name."""
    owner = _core_owner(method)
    return _by_name(owner).get(method.name) if owner else None


def original_name(method: Method) -> str:
    """The name of the method that this one is an alias of in CRuby, or else its own."""
    owner = _core_owner(method)
    aliases = dict(entry.split(" ") for entry in core_table(owner).get("aliases", ())) if owner else {}
    return aliases.get(method.name, method.name)


def _core_owner(method: Method) -> str | None:
    holder = method.owner.attached or method.owner
    if not isinstance(holder, RModule) or holder.name not in core_names()["modules"]:
        return None
    return f"{holder.name}{'.' if method.owner.attached else '#'}"


@cache
def _by_name(owner: str) -> dict[str, CoreMethod]:
    return {method.name: method for method in core_methods(owner)}
