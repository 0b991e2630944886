"""The helpers that the front end calls for syntax that has no instruction of its own."""

from refjit.model.bytecode import MATCH_GLOBAL, SELF, SENDERS
from refjit.model.core.arrays import extend
from refjit.model.core.sending import refuse_dangling_visibility
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.calls import call_builtin, read_ivar, write_ivar
from refjit.model.interpreter.conversion import is_programs, may_answer
from refjit.model.interpreter.dispatch import call_method, is_callable
from refjit.model.interpreter.globals import is_special
from refjit.model.interpreter.splats import ORIGIN, SNAPSHOT, check_origin, record_keywords
from refjit.model.objects.bodies import Closure
from refjit.model.objects.frames import Block, RProc
from refjit.model.objects.lookup import (
    AMBIGUOUS_SUPER,
    constant_holder,
    find_method,
    find_refined,
    find_super,
    is_original,
)
from refjit.model.objects.values import ABSENT, RArray, RHash, RModule, RObject, RString, Symbol, Value, symbol
from refjit.model.objects.world import World, ivars_of
from refjit.model.registry import primitive


@primitive("BasicObject#__core_class")
def core_class(world: World, self: Value, name: Symbol) -> Value:
    return world.classes[name.name]


@primitive("BasicObject#__to_a")
def splat(world: World, self: Value) -> Value:
    """The items of `*self`."""
    if isinstance(self, RArray):
        return self
    return world.array([]) if self is None else _convert(world, self, "to_a", "__items_through")


@primitive("BasicObject#__to_new_a")
def splat_copy(world: World, self: Value) -> Value:
    if isinstance(self, RArray):
        return world.slice_of(self)
    return world.array([]) if self is None else _convert(world, self, "to_a")


@primitive("Array#__push_splats")
def push_splats(world: World, self: RArray, *splats: RArray) -> Value:
    """For `[*a, *b]`."""
    world.modify(self)
    for items in splats:
        check_origin(world, items)
        extend(world, self, items)
    return self


@primitive("BasicObject#__to_ary")
def destructure(world: World, self: Value) -> Value:
    """The items of `a, b = self`."""
    return self if isinstance(self, RArray) else _convert(world, self, "to_ary")


def _convert(world: World, value: Value, name: str, through: str = "__new_items_through") -> Value:
    if may_answer(world, value, name):
        return call_builtin(world, value, through, symbol(name))
    return world.array([value])


@primitive("BasicObject#__to_hash")
def double_splat(world: World, self: Value) -> Value:
    """The Hash or nil that `**self` passes."""
    return self if self is None or isinstance(self, RHash) else call_builtin(world, self, "__through_to_hash")


@primitive("BasicObject#__to_sent_hash")
def sent_double_splat(world: World, self: Value, selector: Value) -> Value:
    """CRuby's `send` rejects a bad name before it converts `**self`, and here the conversion comes first."""
    name = selector.name if isinstance(selector, Symbol) else selector.text if isinstance(selector, RString) else None
    if not (self is None or isinstance(self, RHash)) and name in (None, *SENDERS):
        raise Unsupported("a `**` that needs to_hash, in a send that may not name a method")
    return double_splat(world, self)


@primitive("Hash#__as_keywords", "NilClass#__as_keywords")
def lone_double_splat(world: World, self: RHash | None, passes_block: bool) -> Value:
    """A call's only keywords are a copy that keeps the Hash's class, default and way of comparing."""
    if self is None:
        return world.hash({})
    if ivars_of(self).keys() - {ORIGIN, SNAPSHOT}:
        raise Unsupported("`**` on a Hash that has instance variables")
    plain = self.cls.real is world.classes["Hash"] and self.default is None
    if (passes_block or not self.entries) and (not plain or self.default_proc or self.by_identity):
        raise Unsupported("`**` on any but a plain Hash, if it is empty or comes before a block argument")
    copy = self.with_entries(dict(self.entries))
    record_keywords(world, copy, self)
    return copy


@primitive("Hash#__check_origin")
def unchanged_keywords(world: World, self: RHash) -> Value:
    check_origin(world, self)
    return self


@primitive("BasicObject#__check_plain_dup")
def check_plain_dup(world: World, self: Value) -> Value:
    """CRuby calls `dup` on the `**` parameter before a bare `super` adds the named keywords to it."""
    if not isinstance(self, RHash) or is_programs(self.cls, "dup") or is_programs(self.cls, "initialize_dup"):
        raise Unsupported("a bare super whose `**` parameter is no Hash, or redefines dup")
    return None


@primitive("BasicObject#__has_method?")
def has_method(world: World, self: Value, name: Symbol) -> Value:
    return find_method(world.class_of(self), name.name) is not None


@primitive("BasicObject#__overrides?")
def overrides(world: World, self: Value, name: Symbol) -> Value:
    return is_programs(world.class_of(self), name.name)


@primitive("BasicObject#__has_singleton_class?")
def has_singleton_class(world: World, self: Value) -> Value:
    return world.class_of(self).attached is not None


@primitive("BasicObject#__call_method")
def call_by_name(world: World, self: Value, name: Symbol, *arguments: Value) -> Value:
    return call_method(world, self, name.name, list(arguments))


@primitive("Array#__gather_rest")
def gather_rest(world: World, self: RArray, before: int, after: int) -> Value:
    """One item for each target of `a, *rest, b = self`."""
    end = max(len(self.items) - after, before)
    head, tail = self.items[:before], self.items[end:]
    rest = world.slice_of(self, slice(before, end))
    return world.array([*head, *[None] * (before - len(head)), rest, *tail, *[None] * (after - len(tail))])


@primitive("BasicObject#__to_proc")
def block_argument(world: World, self: Value) -> Value:
    """The Proc or nil that `&self` passes."""
    if self is None or isinstance(self, RProc):
        return self
    cls, nesting = world.class_of(self), world.frame.context.nesting
    if nesting.refiners:
        if find_refined(cls, "to_proc", nesting.refiners) != find_method(cls, "to_proc"):
            raise Unsupported("a block argument through a refined to_proc")
        if isinstance(self, Symbol) and not is_programs(cls, "to_proc"):
            return call_builtin(world, self, "__proc_under", world.array(nesting.refiners))
    if isinstance(self, Symbol) and is_original(cls, "to_proc"):  # CRuby asks it nothing
        return call_method(world, self, "to_proc", [])
    return call_builtin(world, self, "__through_to_proc")


@primitive("BasicObject#__block_as_proc")
def block_as_proc(world: World, self: Value, *, block: Block | None) -> Value:
    return world.proc(block) if block else None


@primitive("BasicObject#__received_block")
def received_block(world: World, self: Value) -> Value:
    """For the `&block` of a block, which is not the block that its `yield` calls."""
    return block_as_proc(world, self, block=world.frame.block)


@primitive("BasicObject#__lambda_literal")
def lambda_literal(world: World, self: Value, *, block: Block) -> Value:
    written = block.context
    return world.proc(Block(world.context(written.function, written.nesting, written.method, True), block.outer))


@primitive("BasicObject#__check_implicit_super")
def check_implicit_super(world: World, self: Value) -> Value:
    method = world.frame.context.method
    if method is not None and isinstance(method.body, Closure):
        raise GuestError(
            "RuntimeError",
            "implicit argument passing of super from method defined by define_method() is not supported. "
            "Specify all arguments explicitly.",
        )
    return None


@primitive("BasicObject#__defines_method?")
def defines_method(world: World, self: Value, name: Symbol, has_receiver: bool) -> Value:
    method = find_refined(world.class_of(self), name.name, world.frame.context.nesting.refiners)
    if method is None:
        refuse_dangling_visibility(world.class_of(self), name.name)
        if is_programs(world.class_of(self), "respond_to?"):
            return call_builtin(world, self, "__claims?", name, not has_receiver)
        asks = is_programs(world.class_of(self), "respond_to_missing?")
        return asks and call_method(world, self, "respond_to_missing?", [name, not has_receiver])
    return not has_receiver or is_callable(world, method)


@primitive("BasicObject#__defines_super?")
def defines_super(world: World, self: Value) -> Value:
    method = world.frame.context.method
    found = method and find_super(world.class_of(world.frame.slots[SELF]), method)
    if found and found.body is AMBIGUOUS_SUPER:
        raise Unsupported(AMBIGUOUS_SUPER.label)
    return found is not None


@primitive("BasicObject#__defines_instance_variable?")
def defines_instance_variable(world: World, self: Value, name: Symbol) -> Value:
    return isinstance(self, RObject) and world.get_ivar(self, name.name) is not ABSENT


@primitive("String#__note_match")
def note_match(world: World, self: Value) -> Value:
    """`sub`, `gsub` and `scan` set the match variables even when their pattern is a String."""
    return write_ivar(world, world.globals, "%matched", True)


@primitive("BasicObject#__defines_global_variable?")
def defines_global_variable(world: World, self: Value, name: Symbol) -> Value:
    if name.name in ("$&", "$`", "$'") and read_ivar(world, world.globals, "%matched"):
        raise Unsupported(f"{name.name} after a String was matched")
    if MATCH_GLOBAL.fullmatch(name.name):
        return False
    return name.name == "$!" or is_special(name.name) or world.get_ivar(world.globals, name.name) is not ABSENT


@primitive("BasicObject#__defines_constant?")
def defines_constant(world: World, self: Value, name: Symbol) -> Value:
    return constant_holder(world.frame.context.nesting, None, name.name) is not None


@primitive("BasicObject#__holds_constant?")
def holds_constant(world: World, self: Value, name: Symbol) -> Value:
    holder = constant_holder(world.frame.context.nesting, self, name.name) if isinstance(self, RModule) else None
    return holder is not None and name.name not in holder.private_constants
