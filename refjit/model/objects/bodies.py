"""The kinds of method body. `interpreter.calls.invoke` runs each."""

from collections.abc import Callable

from attrs import define, frozen

from refjit.model.bytecode import Function
from refjit.model.objects.frames import Nesting, RProc
from refjit.model.objects.values import Body, Value


@frozen(eq=False)
class Primitive(Body):
    """Written in Python. `label` names its first definition, such as `Integer#+` or `Math.sqrt`."""

    label: str
    function: Callable[..., Value]
    least: int
    most: int | None
    takes_block: bool
    takes_keywords: bool
    is_binary: bool = False  # it can be called with one argument, and wants nothing else


class _CompiledOnce:
    """Not `cached_property`: threads must all get the same Function, with no lock that a fork could find held."""

    def __get__(self, body: "Bytecode", owner: type) -> Function:
        function: Function = vars(body).setdefault("function", body.compile())
        return function


@define(eq=False, slots=False)
class Bytecode(Body):
    """Written in Ruby. The prelude's methods are compiled when first called, and have no nesting of their own."""

    compile: Callable[[], Function]
    nesting: Nesting | None
    function = _CompiledOnce()


@frozen(eq=False)
class Reader(Body):
    ivar: str


@frozen(eq=False)
class Writer(Body):
    ivar: str


@frozen(eq=False)
class Closure(Body):
    """Made by `define_method`."""

    proc: RProc


@frozen(eq=False)
class Lacking(Body):
    """CRuby has this method and refjit does not: it can be looked up, but calling it is refused."""

    label: str
