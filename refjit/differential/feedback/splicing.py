"""Moving code from one program into another, together with the definitions that it needs."""

import re
from collections.abc import Mapping
from itertools import count

from tree_sitter import Node

from refjit.differential.feedback.sites import METHODS, MODULES, Change, Sites, before, code, statements_of
from refjit.differential.generator import Choices
from refjit.differential.reducer.tree import field
from refjit.model.objects.core_names import core_names

_WORD = re.compile(r"(?<![\w@$])\$?[A-Za-z_]\w*")


def transplant(choose: Choices, donor: Sites, piece: Node, host: Sites, place: Node) -> tuple[str, list[Change]]:
    """The piece as it is to be written at the place, and the change that adds its definitions to the host."""
    needed = _definitions_for(donor, piece)
    taken = {*_WORD.findall(host.source)} - core_names()["modules"].keys()
    clashes = taken & {_defined_name(definition) for definition in needed}
    names = {name: next(new for n in count(2) if (new := f"{name}_{n}") not in taken) for name in clashes}
    definitions = "\n".join(_renamed(code(definition), names) for definition in needed)

    at_hand, prologue = host.locals_at(place), ""
    for name in donor.locals_at(piece):
        if name in _WORD.findall(code(piece)):
            alike = [other for other in at_hand if _stem(other) == _stem(name)]  # so probably of the same type
            if at_hand:
                names[name] = choose.pick(alike or at_hand)
            else:
                prologue += f"{name} = 1; "
    written = f"({prologue}{_renamed(code(piece), names)})"
    return written, [before(statements_of(host.root)[0], definitions)] * bool(definitions)


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


def _renamed(source: str, names: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: names.get(word[0], word[0]), source)


def _definitions_for(donor: Sites, piece: Node) -> list[Node]:
    """The top-level statements that define a name that it mentions, or that those mention, in their order."""
    definitions = {node: name for node in statements_of(donor.root) if (name := _defined_name(node))}
    reached = [piece]
    for node in reached:
        words = {*_WORD.findall(code(node))} - core_names()["modules"].keys()
        reached += [other for other, name in definitions.items() if name in words and other not in reached]
    return [node for node in definitions if node in reached[1:]]


def _defined_name(statement: Node) -> str | None:
    """Of a method, a module, a constant or a global. `TABLE[0] = 1` counts as a part of its definition."""
    is_assignment = statement.type == "assignment"
    name = field(statement, "left" if is_assignment else "name")
    word = _WORD.match(code(name)) if name and (is_assignment or statement.type in METHODS | MODULES) else None
    return word[0] if word and not (is_assignment and word[0][0].islower()) else None
