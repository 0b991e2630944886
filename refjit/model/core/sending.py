"""Calling a method by its name, and asking whether there is one."""

from refjit.model.backtrace import program_frame
from refjit.model.bytecode import Lookup
from refjit.model.calls import call_builtin, read_ivar
from refjit.model.core.coercion import is_programs, name_argument
from refjit.model.dispatch import call_found, call_missing, no_method_error
from refjit.model.errors import GuestError, Unsupported
from refjit.model.frames import Block
from refjit.model.lookup import find_refined
from refjit.model.modules import Method, Visibility
from refjit.model.registry import primitive
from refjit.model.values import Symbol, Value, symbol, truthy
from refjit.model.world import World


def find_for_program(world: World, receiver: Value, name: str) -> Method | None:
    """Reflection sees the refinements of the code that asks."""
    return find_refined(world.class_of(receiver), name, program_frame(world.frame).context.nesting)


def _name(world: World, arguments: tuple[Value, ...]) -> str:
    if not arguments:
        raise GuestError("ArgumentError", "no method name given")
    return name_argument(world, arguments[0])


@primitive("BasicObject#__send__", "Kernel#send")
def send(world: World, self: Value, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    name = _name(world, arguments)
    method = find_refined(world.class_of(self), name, world.frame.context.nesting)
    return call_found(world, method, Lookup.SELF, self, name, list(arguments[1:]), keywords, block)


@primitive("Kernel#public_send")
def public_send(world: World, self: Value, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    name = _name(world, arguments)
    method = find_for_program(world, self, name)
    if method is not None and method.visibility is not Visibility.PUBLIC:
        return call_missing(world, method.visibility.name.lower(), self, name, list(arguments[1:]), keywords, block)
    return call_found(world, method, Lookup.SELF, self, name, list(arguments[1:]), keywords, block)


@primitive("BasicObject#method_missing", "Exception#method_missing")
def method_missing(world: World, self: Value, *arguments: Value) -> Value:
    if not arguments or not isinstance(arguments[0], Symbol):
        raise Unsupported("method_missing without a Symbol")
    reason = read_ivar(world, world.globals, "%missing")
    complaint = reason.name if isinstance(reason, Symbol) else "undefined"
    raise no_method_error(world, complaint, self, arguments[0].name, list(arguments[1:]))


@primitive("Kernel#respond_to?", "Exception#respond_to?", "BasicObject#__responds?")
def responds_to(world: World, self: Value, name: Value, include_all: Value = False) -> Value:
    text = name_argument(world, name)
    method = find_refined(world.class_of(self), text, world.frame.context.nesting)
    if method is not None and (truthy(include_all) or method.visibility is Visibility.PUBLIC):
        return True
    if not is_programs(world.class_of(self), "respond_to_missing?"):
        return False
    return call_builtin(world, self, "__responds_when_missing?", symbol(text), include_all)


@primitive("Kernel#respond_to_missing?", "Exception#respond_to_missing?")
def responds_to_missing(world: World, self: Value, name: Value, include_all: Value) -> Value:
    return False
