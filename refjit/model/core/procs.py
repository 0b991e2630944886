"""Procs, and what they share with Method objects: describing parameters."""

from refjit.model.bytecode import Function
from refjit.model.core.classes import real_class
from refjit.model.core.coercion import type_name
from refjit.model.core.desugared import lambda_literal
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.calls import call_block, read_ivar, write_ivar
from refjit.model.objects.frames import Block, RProc
from refjit.model.objects.values import RHash, RModule, Symbol, Value, symbol, truthy
from refjit.model.objects.world import World, ivars_of
from refjit.model.registry import primitive


def required_block(block: Block | None) -> Block:
    if block is None:
        raise GuestError("ArgumentError", "tried to create Proc object without a block")
    return block


def _rewrap(world: World, cls: RModule, block: Block) -> RProc:
    proc = RProc(cls)
    proc.block = Block(block.context, world.store.capture(block.outer), proc)
    return proc


@primitive("Kernel#block_given?")
def is_block_given(world: World, self: Value) -> Value:
    return world.frame.home().block is not None


@primitive("Kernel#proc")
def proc(world: World, self: Value, *, block: Block | None) -> Value:
    return world.proc(required_block(block))


@primitive("Proc.__wrap")
def wrap(world: World, self: RModule, *, block: Block | None) -> Value:
    cls, block = real_class(world, self), required_block(block)
    return block.proc if block.proc is not None and block.proc.cls.real is self else _rewrap(world, cls, block)


@primitive("Kernel#lambda")
def lambda_(world: World, self: Value, *, block: Block | None) -> Value:
    block = required_block(block)
    if block.proc is not None and block.context.strict:
        return block.proc
    if block.proc is not None or block.outer != world.frame:
        raise GuestError("ArgumentError", "the lambda method requires a literal block")
    return lambda_literal(world, self, block=block)


@primitive("Proc#call", "Proc#[]", "Proc#===", "Proc#yield")
def call(world: World, self: RProc, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    return call_block(world, self.block, list(arguments), keywords, block)


@primitive("Proc#to_proc")
def to_proc(world: World, self: RProc) -> Value:
    return self


@primitive("Symbol#__kept_proc")
def kept_proc(world: World, self: Symbol) -> Value:
    return read_ivar(world, world.globals, f"%&{self.name}")


@primitive("Symbol#__keep_proc")
def keep_proc(world: World, self: Symbol, proc: RProc) -> Value:
    return write_ivar(world, world.globals, f"%&{self.name}", proc)


@primitive("Proc#lambda?")
def is_lambda(world: World, self: RProc) -> Value:
    return self.block.context.strict


@primitive("Proc#==", "Proc#eql?")
def is_equal(world: World, self: RProc, other: Value) -> Value:
    if not isinstance(other, RProc) or self.block.context is not other.block.context:
        return False
    if self is not other and self.block.context.function.in_prelude:
        raise Unsupported("comparing Procs that the core library made")
    return self.cls.real is other.cls.real and self.block.outer == other.block.outer


@primitive("Proc#hash")
def hash_of(world: World, self: RProc) -> Value:
    return world.unspecified.hash(self.block.context.function.position.line)


@primitive("Proc#__copy")
def copy(world: World, self: RProc, with_singleton: bool) -> Value:
    if self.cls.attached is not None:
        raise Unsupported("copying a Proc that has a singleton class")
    duplicate = _rewrap(world, self.cls, self.block)
    for name, value in ivars_of(self).items():
        world.set_ivar(duplicate, name, value)
    return duplicate


@primitive("Proc#arity")
def proc_arity(world: World, self: RProc) -> Value:
    stated = read_ivar(world, self, "%arity")
    return arity(self.block.context.function, self.block.context.strict) if stated is None else stated


def arity(function: Function, strict: bool) -> int:
    parameters = function.parameters
    least = parameters.required + parameters.post
    open_ended = parameters.rest or (strict and parameters.optional > 0)
    if parameters.required_keywords:
        return -least - 2 if open_ended else least + 1
    return -least - 1 if open_ended or (strict and (parameters.keywords or parameters.keyword_rest)) else least


@primitive("Proc#ruby2_keywords")
def flag_proc(world: World, self: RProc) -> Value:
    world.modify(self)
    flag_keywords(world, self.block.context.function)
    return self


def flag_keywords(world: World, function: Function) -> None:
    shape = function.parameters
    if function.in_prelude:
        raise Unsupported("ruby2_keywords on a core method")
    if shape.rest and not (shape.post or shape.keywords or shape.keyword_rest):
        world.ruby2_keywords_functions.add(function)
        _expect_flags(world)


def _expect_flags(world: World) -> None:
    """Any splat may now hold keywords, which compiled code does not expect: the interpreter takes over for good."""
    world.set_ivar(world.globals, "%flags", True)
    world.tracing = True
    world.events.tracing_started()


def _checked_hash(world: World, value: Value) -> RHash:
    if not isinstance(value, RHash):
        raise GuestError("TypeError", f"wrong argument type {type_name(world, value)} (expected Hash)")
    return value


@primitive("Hash.ruby2_keywords_hash?")
def is_flagged(world: World, self: Value, table: Value) -> Value:
    return _checked_hash(world, table).flagged


@primitive("Hash.ruby2_keywords_hash")
def flagged_copy(world: World, self: Value, value: Value) -> Value:
    table = _checked_hash(world, value)
    if table.cls is not world.classes["Hash"] or table.ivars or table.by_identity or table.default_proc:
        raise Unsupported("flagging any but a plain Hash as keywords")
    flagged = world.hash(dict(table.entries))
    flagged.default, flagged.flagged = table.default, True
    _expect_flags(world)
    return flagged


@primitive("Proc#__parameters_as")
def proc_parameters(world: World, self: RProc, as_lambda: Value) -> Value:
    context = self.block.context
    return describe_parameters(world, context.function, context.strict if as_lambda is None else truthy(as_lambda))


def describe_parameters(world: World, function: Function, strict: bool) -> Value:
    if function.in_prelude:
        raise Unsupported("the parameters of a core method")
    shape = function.parameters
    required = "req" if strict else "opt"
    kinds = [required] * shape.required + ["opt"] * shape.optional + ["rest"] * shape.rest + [required] * shape.post
    kinds += ["keyreq" if name in shape.required_keywords else "key" for name in shape.keywords]
    kinds += ["keyrest"] * shape.keyword_rest
    pairs = [(kinds[slot - 1], function.local_names[slot]) for slot in function.listed_slots[: len(kinds)]]
    pairs += [("nokey", "%(")] * shape.refuses_keywords
    pairs += [("block", shape.block_name)] if shape.block_name else []
    return world.array(world.array(map(symbol, (kind, *_shown_name(name)))) for kind, name in pairs)


def _shown_name(name: str) -> list[str]:
    return [] if name.startswith("%(") or name == "%it" else [name.removeprefix("%")]


@primitive("Proc#source_location")
def proc_location(world: World, self: RProc) -> Value:
    return source_location(world, self.block.context.function)


def source_location(world: World, function: Function) -> Value:
    if function.in_prelude:
        raise Unsupported("the source of a core method")
    return world.array([world.string(function.position.file), function.position.line])


@primitive("Proc#to_s", "Proc#inspect")
def to_s(world: World, self: RProc) -> Value:
    context = self.block.context
    if context.function.in_prelude:
        raise Unsupported("inspecting a Proc that the core library made")
    position = context.function.position
    return world.string(world.tag(self, f" {position.file}:{position.line}{' (lambda)' * context.strict}"))
