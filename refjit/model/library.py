"""The method tables of the core classes, put together once in a process from the primitives and the prelude.

A primitive (`core/`) is Python and never waits for the program. A prelude method is Ruby, and may yield or send.

Invariant: the names and their visibility are CRuby's own. One that neither source defines is `Lacking`, and refused.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from refjit.model.bytecode import Function
from refjit.model.objects.bodies import Bytecode, Lacking
from refjit.model.objects.core_names import core_methods, core_names, core_table
from refjit.model.objects.values import Definition
from refjit.model.registry import DEFINITIONS
from refjit.model.syntax import prelude_methods

_HERE = Path(__file__).parent


class Tables(NamedTuple):
    methods: dict[str, Definition]  # to be copied
    builtins: dict[str, Definition]  # to be shared


@cache
def library() -> dict[str, Tables]:
    """By owner, such as `Integer#`, `Math.` or `main.`."""
    written = _written()
    owners = [name + mark for name in core_names()["modules"] for mark in "#."]
    tables = {owner: _tables(owner, written) for owner in (*owners, "main.")}
    assert written.keys() <= tables.keys(), written.keys() - tables.keys()
    return tables


def _written() -> dict[str, dict[str, Definition]]:
    for path in sorted(_HERE.glob("core/[a-z]*.py")):
        import_module(f"refjit.model.core.{path.stem}")
    written = {owner: dict(table) for owner, table in DEFINITIONS.items()}
    bodies: dict[Callable[[], Function], Bytecode] = {}  # an alias shares the body of its original
    for path in sorted(_HERE.glob("prelude/*.rb")):
        for method in prelude_methods(path.read_text(encoding="utf-8"), f"<internal:{path.stem}>"):
            body = bodies.setdefault(method.compile, Bytecode(method.compile, None))
            written.setdefault(method.owner, {})[method.name] = Definition(body, method.visibility)
    return written


def _tables(owner: str, written: dict[str, dict[str, Definition]]) -> Tables:
    """CRuby decides which names exist and how visible they are."""
    builtins = dict(written.get(owner, {}))
    methods = {name: definition for name, definition in builtins.items() if not name.startswith("__")}
    # A module function is written once, on either side.
    is_class = owner == "main." or core_names()["modules"][owner[:-1]]["class"]
    twins = {} if is_class else written.get(owner[:-1] + ("#" if owner[-1] == "." else "."), {})
    for name, visibility, _, _ in core_methods(owner):
        if found := builtins.get(name) or twins.get(name):
            found = found if found.visibility is visibility else Definition(found.body, visibility)
            methods[name] = builtins[name] = found
        else:
            methods[name] = Definition(Lacking(owner + name), visibility)
    methods.update(dict.fromkeys(core_table(owner).get("undefined", ()), Definition(None)))
    return Tables(methods, builtins)
