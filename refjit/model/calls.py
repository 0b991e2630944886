"""Starting calls. Each function gives the result, or TRANSFERRED once it has pushed a frame that will give it.

A primitive that returns what one of these returns makes a tail call. No Python frame waits for a guest frame.
"""

from collections.abc import Hashable, Mapping, Sequence

from refjit.model.arguments import arity_error, bind
from refjit.model.bytecode import SELF
from refjit.model.errors import GuestError, Unsupported
from refjit.model.frames import Block, Context, Frame
from refjit.model.lookup import find_builtin, find_method
from refjit.model.modules import Bytecode, Closure, Method, Primitive, Reader, Writer
from refjit.model.values import ABSENT, TRANSFERRED, RArray, RHash, RObject, Value
from refjit.model.world import MAX_DEPTH, World


class _Values:
    """The domain in which the interpreter binds arguments."""

    nil: Value = None
    absent: Value = ABSENT

    def __init__(self, world: World) -> None:
        self.world = world

    def array(self, items: Sequence[Value]) -> Value:
        return self.world.array(items)

    def hash(self, entries: Mapping[Hashable, tuple[Value, Value]]) -> Value:
        return self.world.hash(dict(entries))

    def spread(self, argument: Value) -> Sequence[Value] | None:
        if isinstance(argument, RArray):
            return argument.items[:]
        if find_method(self.world.class_of(argument), "to_ary"):
            raise Unsupported("spreading a block argument through to_ary")
        return None

    def describe_key(self, key: Value) -> str:
        return repr(key)


def enter(
    world: World,
    context: Context,
    receiver: Value,
    arguments: list[Value],
    keywords: bool = False,
    block: Block | None = None,
    outer: Frame | None = None,
) -> Value:
    """Pushes a frame. With `keywords`, the last argument is a Hash of them."""
    function = context.function
    if keywords or len(arguments) != function.parameters.plain_count:
        given = arguments[-1] if keywords else None
        entries = given.entries if isinstance(given, RHash) else None
        positional = arguments[:-1] if keywords else arguments
        arguments = bind(_Values(world), function.parameters, positional, entries, context.strict)
    if world.frame.depth >= MAX_DEPTH:
        raise GuestError("SystemStackError", "stack level too deep")
    slots = [receiver, *arguments, *[None] * (function.slot_count - 1 - len(arguments))]
    world.frame = world.store.push_frame(context, slots, world.frame, outer, block)
    return TRANSFERRED


def call_block(
    world: World, callee: Block, arguments: list[Value], keywords: bool = False, block: Block | None = None
) -> Value:
    return enter(world, callee.context, callee.outer.slots[SELF], arguments, keywords, block, callee.outer)


def method_context(world: World, method: Method, body: Bytecode) -> Context:
    return world.context(body.function, body.nesting or world.top_nesting, method, True)


def invoke(
    world: World,
    method: Method,
    receiver: Value,
    arguments: list[Value],
    keywords: bool = False,
    block: Block | None = None,
) -> Value:
    body = method.body
    match body:
        case Primitive():
            if len(arguments) < body.least or (body.most is not None and len(arguments) > body.most):
                raise arity_error(len(arguments), body.least, body.most)
            if body.takes_keywords:
                return body.function(world, receiver, *arguments, keywords=keywords, block=block)
            if body.takes_block:
                return body.function(world, receiver, *arguments, block=block)
            return body.function(world, receiver, *arguments)
        case Bytecode():
            return enter(world, method_context(world, method, body), receiver, arguments, keywords, block)
        case Reader():
            if arguments:
                raise arity_error(len(arguments), 0, 0)
            return read_ivar(world, receiver, body.ivar)
        case Writer():
            if len(arguments) != 1:
                raise arity_error(len(arguments), 1, 1)
            return write_ivar(world, receiver, body.ivar, arguments[0])
        case Closure():
            source = body.proc.block
            context = world.context(source.context.function, source.context.nesting, method, True)
            return enter(world, context, receiver, arguments, keywords, block, source.outer)
    raise Unsupported(body.label)


def call_builtin(world: World, receiver: Value, name: str, *arguments: Value, block: Block | None = None) -> Value:
    """Hands the rest of a primitive's work to the prelude, which can call back into the program."""
    method = find_builtin(world.class_of(receiver), name)
    assert method is not None, name
    return invoke(world, method, receiver, list(arguments), block=block)


def read_ivar(world: World, holder: Value, name: str) -> Value:
    value = world.get_ivar(holder, name) if isinstance(holder, RObject) else None
    return None if value is ABSENT else value


def write_ivar(world: World, holder: Value, name: str, value: Value) -> Value:
    if not isinstance(holder, RObject):
        raise GuestError("FrozenError", f"can't modify frozen {world.class_of(holder).name}", receiver=holder)
    world.set_ivar(holder, name, value)
    return value
