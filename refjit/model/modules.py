"""Classes, modules and the methods in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cached_property
from typing import TypeAlias

from attrs import define, frozen

from refjit.model.bytecode import Function
from refjit.model.values import RObject, RProc, Value


class Visibility(Enum):
    PUBLIC = auto()
    PROTECTED = auto()
    PRIVATE = auto()


@frozen(eq=False)
class Primitive:
    """Written in Python. `label` names its first definition, such as `Integer#+` or `Math.sqrt`."""

    label: str
    function: Callable[..., Value]
    least: int
    most: int | None
    takes_block: bool
    takes_keywords: bool


@define(eq=False, slots=False)
class Bytecode:
    """Written in Ruby. The prelude's methods are compiled when first called, and have no nesting of their own."""

    compile: Callable[[], Function]
    nesting: Nesting | None

    @cached_property
    def function(self) -> Function:
        return self.compile()


@frozen(eq=False)
class Reader:
    ivar: str


@frozen(eq=False)
class Writer:
    ivar: str


@frozen(eq=False)
class Closure:
    """Made by `define_method`."""

    proc: RProc


@frozen(eq=False)
class Lacking:
    """CRuby has this method and refjit does not: it can be looked up, but calling it is refused."""

    label: str


Body: TypeAlias = Primitive | Bytecode | Reader | Writer | Closure | Lacking


@frozen(eq=False)
class Definition:
    """An entry of a method table. No body means `undef`."""

    body: Body | None
    visibility: Visibility = Visibility.PUBLIC


@frozen(cache_hash=True)
class Method:
    """The answer to a lookup. Equal methods behave alike, which is what lets compiled code be salvaged."""

    owner: RModule
    name: str
    body: Body
    visibility: Visibility


@define(eq=False)
class Nesting:
    """The lexical chain of class and module bodies."""

    module: RModule
    parent: Nesting | None


class RModule(RObject):
    """A class or a module. It always has its singleton class, so its `cls` never changes."""

    __slots__ = (
        "ancestors",
        "attached",
        "builtins",
        "constants",
        "found",
        "instance_type",
        "is_class",
        "ivar_indices",
        "methods",
        "name",
        "superclass",
    )

    def __init__(self, cls: RModule, name: str | None, superclass: RModule | None, is_class: bool) -> None:
        super().__init__(cls)
        self.name = name
        self.is_class = is_class
        self.superclass = superclass
        self.attached: RObject | None = None  # the only instance of a singleton class
        self.ancestors: list[RModule] = [self, *superclass.ancestors] if superclass else [self]
        self.methods: dict[str, Definition] = {}
        self.builtins: dict[str, Definition] = {}  # as the core library defined them, hidden helpers included
        self.found: dict[str, Method | None] = {}  # cached lookups
        self.constants: dict[str, Value] = {}
        self.ivar_indices: dict[str, int] = {}  # only grows; a singleton class shares its superclass's
        self.instance_type: type[RObject] | None = superclass.instance_type if superclass else RObject

    def __repr__(self) -> str:
        return self.name or "#<Class>"

    def contents(self) -> Iterable[object]:
        closures = (entry.body.proc for entry in self.methods.values() if isinstance(entry.body, Closure))
        return (self.name, self.attached, len(self.methods), *self.constants, *self.constants.values(), *closures)
