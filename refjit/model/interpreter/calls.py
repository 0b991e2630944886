"""Starting calls. Each function gives the result, or TRANSFERRED once it has pushed a frame that will give it.

Invariant: no Python frame waits for a guest frame, so the guest stack is the whole state that a deopt has to rebuild.
A primitive therefore calls the program only as a tail call, by returning what one of these functions returns.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from refjit.model.bytecode import SELF, Call, FunctionKind
from refjit.model.core.inspection import inspect_scalar
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.arguments import arity_error, bind
from refjit.model.interpreter.conversion import Unconverted, is_programs, may_answer
from refjit.model.interpreter.splats import record_origins
from refjit.model.objects.bodies import Bytecode, Closure, Lacking, Primitive, Reader, Writer
from refjit.model.objects.core_names import core_method
from refjit.model.objects.frames import Block, Context, Frame
from refjit.model.objects.lookup import find_builtin
from refjit.model.objects.unspecified import DEEP_STACK, STACK_OVERFLOW
from refjit.model.objects.values import (
    ABSENT,
    TRANSFERRED,
    Body,
    Method,
    RArray,
    RHash,
    RObject,
    RString,
    Symbol,
    Value,
)
from refjit.model.objects.world import MAX_DEPTH, World

_TRACER_FRAMES = 100  # the stack that reporting an event may need


class Rejected(NamedTuple):
    """A method or block that raised as it bound its arguments."""

    callee: Context
    outer: Frame | None


class _NeedsConversion(Unsupported):
    """A block would spread its argument, if that turns out to have a `to_ary`. Only a plain block call can wait."""


class _Values:
    """The domain in which the interpreter binds arguments."""

    nil: Value = None
    absent: Value = ABSENT

    def __init__(self, world: World, keywords: Value) -> None:
        self.world = world
        self.keywords = keywords

    def array(self, items: Sequence[Value]) -> Value:
        return self.world.array(items)

    def hash(self, entries: Mapping[Hashable, tuple[Value, Value]]) -> Value:
        given = self.keywords
        return given.with_entries(dict(entries)) if isinstance(given, RHash) else self.world.hash(dict(entries))

    def spread(self, argument: Value) -> Sequence[Value] | None:
        if isinstance(argument, RArray):
            return argument.items[:]
        if may_answer(self.world, argument, "to_ary"):
            raise _NeedsConversion("spreading a block argument through to_ary")
        return None

    def describe_key(self, key: Value) -> str:
        text = inspect_scalar(key)
        if text is None or is_programs(self.world.class_of(key), "inspect"):
            raise Unsupported("naming this key as an unknown keyword")
        return text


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
        try:
            arguments = _bind(world, context, arguments, keywords)
        except GuestError as error:
            error.frameless.append(Rejected(context, outer))
            raise
        if function.parameters.anonymous:
            call = world.frame.code[world.frame.pc]
            if isinstance(call, Call) and (call.splats or call.keywords):
                record_origins(world, call, function, receiver, arguments)
    caller = world.frame
    if caller.depth >= DEEP_STACK:
        world.unspecified.deep_stack = True
        if caller.depth >= MAX_DEPTH:
            world.unspecified.add(STACK_OVERFLOW)
            raise GuestError("SystemStackError", "stack level too deep")
    slots = [receiver, *arguments]
    slots += [None] * (function.slot_count - len(slots))
    world.frame = world.store.push_frame(context, slots, caller, outer, block)
    return TRANSFERRED


def _bind(world: World, context: Context, arguments: list[Value], keywords: bool) -> list[Value]:
    given = arguments[-1] if keywords else None
    if isinstance(given, RHash) and given.entries and context.function in world.ruby2_keywords_functions:
        flagged = given if given.flagged else world.hash(dict(given.entries))
        flagged.flagged = True
        return _bind(world, context, [*arguments[:-1], flagged], False)
    entries = given.entries if isinstance(given, RHash) else None
    positional = arguments[:-1] if keywords else arguments
    domain = _Values(world, given)
    return bind(domain, context.function.parameters, positional, entries, context.strict, entries == {})


def call_block(
    world: World, callee: Block, arguments: list[Value], keywords: bool = False, block: Block | None = None
) -> Value:
    try:
        return enter(world, callee.context, callee.outer.slots[SELF], arguments, keywords, block, callee.outer)
    except _NeedsConversion:
        if block is not None:
            raise
        return call_builtin(world, arguments[0], "__yield_spread", block=callee)


def method_context(world: World, method: Method, body: Bytecode) -> Context:
    context: Context | None = method.context
    if context is None:
        context = method.context = world.context(body.function, body.nesting or world.prelude_nesting, method, True)
    return context


def closure_context(world: World, method: Method, body: Closure) -> Context:
    written = body.proc.block.context
    return world.context(written.function, written.nesting, method, True)


def invoke(
    world: World,
    method: Method,
    receiver: Value,
    arguments: list[Value],
    keywords: bool = False,
    block: Block | None = None,
) -> Value:
    body = method.body
    if keywords and world.tracing:
        arguments = [*arguments[:-1], _unshared(world, body, arguments[-1])]
    if type(body) is Primitive:
        if world.tracing and _is_traced(world, method):
            return invoke(world, _with_frame(world, method), receiver, arguments, keywords, block)
        try:
            if body.is_binary and len(arguments) == 1:  # the commonest call, and quicker without a splat
                return body.function(world, receiver, arguments[0])
            if len(arguments) < body.least or (body.most is not None and len(arguments) > body.most):
                raise arity_error(len(arguments), body.least, body.most)
            if body.takes_keywords:
                return body.function(world, receiver, *arguments, keywords=keywords, block=block)
            if body.takes_block:
                return body.function(world, receiver, *arguments, block=block)
            return body.function(world, receiver, *arguments)
        except GuestError as error:
            error.frameless.append(method)
            _note_string_name(error, arguments)
            raise
        except Unconverted as needed:
            how = needed.restart(world, method, [receiver, *arguments], keywords)
            return call_builtin(world, receiver, "__convert_and_restart", *how, block=block)
    if type(body) is Bytecode:
        enter(world, method.context or method_context(world, method, body), receiver, arguments, keywords, block)
    elif type(body) is Closure:
        enter(world, closure_context(world, method, body), receiver, arguments, keywords, block, body.proc.block.outer)
    else:
        return _access(world, body, receiver, arguments)
    if world.tracing:
        report_event(world, None)
    return TRANSFERRED


def _note_string_name(error: GuestError, arguments: list[Value]) -> None:
    """A NameError about a name given as a String has it as a Symbol only if CRuby happens to have interned it."""
    name = error.details.get("name")
    if isinstance(name, Symbol) and any(isinstance(each, RString) and each.text == name.name for each in arguments):
        error.details["name_was_string"] = True


def _unshared(world: World, body: Body, keywords: Value) -> Value:
    """Keywords from a splat are the program's own Hash. A body that takes them for a plain argument gets a copy."""
    takes_keywords = isinstance(body, Bytecode | Closure) or (isinstance(body, Primitive) and body.takes_keywords)
    if takes_keywords or not (isinstance(keywords, RHash) and keywords.flagged):
        return keywords
    return world.hash(dict(keywords.entries))


def _access(world: World, body: Body, receiver: Value, arguments: list[Value]) -> Value:
    if isinstance(body, Lacking):
        raise Unsupported(body.label)
    assert isinstance(body, (Reader, Writer))
    wanted = int(isinstance(body, Writer))
    if len(arguments) != wanted:
        raise arity_error(len(arguments), wanted, wanted)
    return write_ivar(world, receiver, body.ivar, arguments[0]) if wanted else read_ivar(world, receiver, body.ivar)


def call_builtin(world: World, receiver: Value, name: str, *arguments: Value, block: Block | None = None) -> Value:
    """Hands the rest of a primitive's work to the prelude, which can call back into the program."""
    method = find_builtin(world.class_of(receiver), name)
    assert method is not None, name
    return invoke(world, method, receiver, list(arguments), block=block)


def report_event(world: World, outcome: Value) -> bool:
    """Shows the TracePoints the innermost frame start (None) or end (an Unwinding). True if they now have control."""
    frame = world.frame
    method = frame.context.method
    if method is None or not is_method_frame(frame.context) or not _is_traced(world, method):
        return False
    if frame.depth > MAX_DEPTH - _TRACER_FRAMES:
        raise Unsupported("tracing a stack that is about to overflow")
    call_builtin(world, world.classes["TracePoint"], "__report", outcome)
    return True


def _with_frame(world: World, method: Method) -> Method:
    """A primitive inside a method of the prelude, which gives the TracePoints a frame to see."""
    wrapper = world.classes["BasicObject"].builtins["__framed_primitive"].body
    assert wrapper is not None
    return evolve(method, body=wrapper, context=None)


_IN_RUBY_UNDER_YJIT = {"Array": ("each", "map", "collect", "select", "filter"), "Integer": ("downto",)}


def _is_traced(world: World, method: Method) -> bool:
    """TracePoint sees the program's methods, and those core methods that CRuby itself has in Ruby."""
    if read_ivar(world, world.globals, "%reporting") or not read_ivar(world, world.globals, "%tracers"):
        return False
    if isinstance(method.body, Closure) or (isinstance(method.body, Bytecode) and method.body.nesting):
        return True
    core = core_method(method.source)
    if core is None or method.host is None:
        return False
    only_under_yjit = core.name in _IN_RUBY_UNDER_YJIT.get(method.source.owner.name or "", ())
    return world.unspecified.is_traced() if only_under_yjit else core.in_ruby


def is_method_frame(context: Context) -> bool:
    """Whether the frame is a method's own, and not that of a block or an eval inside one."""
    body = context.method and context.method.body
    if isinstance(body, Closure):
        return context.function is body.proc.block.context.function
    return context.function.kind is FunctionKind.METHOD


def read_ivar(world: World, holder: Value, name: str) -> Value:
    value = world.get_ivar(holder, name) if isinstance(holder, RObject) else None
    return None if value is ABSENT else value


def write_ivar(world: World, holder: Value, name: str, value: Value) -> Value:
    if not isinstance(holder, RObject):
        raise world.frozen_error(holder)
    world.set_ivar(holder, name, value)
    return value
