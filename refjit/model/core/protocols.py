"""What the prelude's collections ask of the values in them, and of their blocks."""

from collections.abc import Hashable
from itertools import chain, islice

from refjit.model.core.coercion import (
    array_argument,
    check_string_size,
    class_name,
    index_argument,
    integer_argument,
    refuse_conversion,
    small_argument,
    type_name,
)
from refjit.model.core.hashes import hash_argument
from refjit.model.core.inspection import is_plain_key
from refjit.model.core.procs import arity, proc_arity
from refjit.model.errors import Unsupported
from refjit.model.interpreter.arguments import arity_error
from refjit.model.interpreter.calls import call_block, call_builtin, invoke, read_ivar
from refjit.model.interpreter.cases import refuse_in_case
from refjit.model.interpreter.conversion import is_programs, may_answer
from refjit.model.interpreter.dispatch import call_method
from refjit.model.objects.bodies import Primitive
from refjit.model.objects.frames import Block
from refjit.model.objects.identity import identical
from refjit.model.objects.lookup import find_builtin, find_method, is_original, own_search_path, search
from refjit.model.objects.values import RArray, RHash, RObject, RString, Symbol, Value, symbol
from refjit.model.objects.world import World
from refjit.model.registry import primitive

_MAX_ESTIMATE_DEPTH = 100


@primitive("BasicObject#__original?")
def has_original(world: World, self: Value, name: Symbol) -> Value:
    return is_original(world.class_of(self), name.name)


@primitive("Array#__check_super", "Range#__check_super")
def check_super(world: World, self: RObject, name: Symbol) -> Value:
    """For a method that in CRuby leaves the work to `super`, where the prelude does it itself."""
    core = world.classes["Array" if isinstance(self, RArray) else "Range"]
    found = search(islice(own_search_path(core), 1, None), name.name)
    if found is None or found.body is not world.classes["Enumerable"].builtins[name.name].body:
        raise Unsupported(f"{core.name}#{name.name} over a redefined Enumerable#{name.name}")
    return None


@primitive("BasicObject#__frozen_once")
def frozen_once(world: World, self: RObject, site: Symbol) -> Value:
    """`[1, 2].freeze` is one object, kept in a hidden global, for as long as `freeze` is the original."""
    if not is_original(self.cls, "freeze"):
        return call_method(world, self, "freeze", [])
    if read_ivar(world, world.globals, site.name) is None:
        world.freeze(self)
        world.set_ivar(world.globals, site.name, self)
    return read_ivar(world, world.globals, site.name)


def _same_or(world: World, name: str, left: Value, right: Value) -> Value:
    if type(left) is type(right):
        if left != left and right != right:
            raise Unsupported("comparing a NaN inside a collection, which depends on the identity of a Float")
        if left == right:
            return True
    if (method := find_method(world.class_of(left), name)) is None:
        raise Unsupported(f"comparing an object that has no `{name}`")
    if type(method.body) is not Primitive and (left is None or isinstance(left, bool)):
        refuse_in_case(world, right)
    return invoke(world, method, left, [right])


@primitive("BasicObject#__same_or_equal?")
def same_or_equal(world: World, self: Value, other: Value) -> Value:
    return _same_or(world, "==", self, other)


@primitive("BasicObject#__same_or_eql?")
def same_or_eql(world: World, self: Value, other: Value) -> Value:
    return _same_or(world, "eql?", self, other)


@primitive("BasicObject#__as_index")
def as_index(world: World, self: Value) -> Value:
    return index_argument(world, self)


@primitive("BasicObject#__as_small")
def as_small(world: World, self: Value) -> Value:
    return small_argument(world, self)


@primitive("BasicObject#__as_integer")
def as_integer(world: World, self: Value) -> Value:
    return integer_argument(world, self)


@primitive("BasicObject#__as_array")
def as_array(world: World, self: Value) -> Value:
    return array_argument(world, self)


@primitive("BasicObject#__as_hash")
def as_hash(world: World, self: Value) -> Value:
    return hash_argument(world, self)


@primitive("BasicObject#__answers?")
def answers(world: World, self: Value, name: Symbol) -> Value:
    """Whether an optional method, such as `to_ary`, is there to be called."""
    cls = world.class_of(self)
    found = find_method(cls, name.name) is not None
    if is_programs(cls, "respond_to?") or found != may_answer(world, self, name.name):
        raise Unsupported(f"probing for {name.name} through respond_to? or method_missing")
    return found


@primitive("BasicObject#__try_array")
def try_array(world: World, self: Value) -> Value:
    """An Array, through `to_ary` if need be, or else nil."""
    if isinstance(self, RArray):
        return self
    return call_builtin(world, self, "__array_from", symbol("to_ary")) if may_answer(world, self, "to_ary") else None


@primitive("BasicObject#__type_name")
def name_of_type(world: World, self: Value) -> Value:
    return world.string(type_name(world, self))


@primitive("BasicObject#__class_name")
def name_of_class(world: World, self: Value) -> Value:
    return world.string(class_name(world, self))


@primitive("Symbol#__plain_key?")
def plain_key(world: World, self: Symbol) -> Value:
    return is_plain_key(self.name)


@primitive("BasicObject#__check_unfrozen")
def check_unfrozen(world: World, self: RObject) -> Value:
    if self.frozen:
        world.modify(self)
    return None


@primitive("BasicObject#__check_count")
def check_count(world: World, self: Value, count: int, least: int, most: int) -> Value:
    if not least <= count <= most:
        raise arity_error(count, least, most)
    return None


@primitive("BasicObject#__takes_several?")
def takes_several(world: World, self: Value, *, block: Block) -> Value:
    """Whether the block's arity is above one. Some methods give such a block several values in place of an Array."""
    stated = proc_arity(world, block.proc) if block.proc else arity(block.context.function, block.context.strict)
    return type(stated) is int and stated > 1


@primitive("BasicObject#__sees_reuse?")
def sees_reuse(world: World, self: Value, *, block: Block) -> Value:
    """CRuby yields one Array again and again to a block of arity 0, or above 1. Only `{ |slice = nil| }` can tell."""
    inner: Block | None = block
    while inner and inner.context.function.in_prelude:
        inner = inner.outer.home().block
    if inner is None or inner.context.strict:
        return False
    shape = inner.context.function.parameters
    if not shape.optional or shape.rest or shape.spreads:
        return False
    if inner is not block:
        raise Unsupported("slices for a block with an optional parameter, through another core method")
    return True


@primitive("BasicObject#__yield_loosely")
def yield_loosely(world: World, self: Value, *, block: Block) -> Value:
    """Yields the receiver, which even a lambda takes apart as a proc would."""
    function = block.context.function
    mandatory = function.parameters.required + function.parameters.post
    most = mandatory + function.parameters.optional
    if not block.context.strict or function.in_prelude or most + function.parameters.rest == 1:
        return call_block(world, block, [self])
    if not isinstance(self, RArray):
        refuse_conversion(world, self, "to_ary")
    items = self.items[:] if isinstance(self, RArray) else [self]
    padded = [*items, *[None] * (mandatory - len(items))]
    return call_block(world, block, padded if function.parameters.rest else padded[:most])


def _visits(world: World) -> RHash:
    """The collections being inspected, compared or joined just now."""
    visits = world.get_ivar(world.globals, "%visits")
    if not isinstance(visits, RHash):
        world.set_ivar(world.globals, "%visits", visits := world.hash({}))
    return visits


def _least_size(world: World, value: Value, inspecting: bool, sizes: dict[Value, int], depth: int = 0) -> int:
    """A lower bound on the size of an `inspect` or a `join`, by which a huge one is refused before it is built."""
    if not isinstance(value, RString | RArray | RHash) or depth > _MAX_ESTIMATE_DEPTH:
        return 0
    if value not in sizes:
        sizes[value] = 0  # for a cycle
        if inspecting and not is_original(value.cls, "inspect"):
            return 0
        if isinstance(value, RString):
            sizes[value] = value.size
        elif isinstance(value, RArray) or inspecting:
            items = value.items[:] if isinstance(value, RArray) else list(chain(*value.entries.values()))
            inner = (
                _least_size(world, item, inspecting, sizes, depth + 1) for item in items if isinstance(item, RObject)
            )
            own = 2 * len(items) if inspecting else sum(type(item) in (int, float) for item in items)
            sizes[value] = own + sum(inner)
    return sizes[value]


def _visit(purpose: Symbol, *values: Value) -> Hashable:
    """A key by identity. Python's own equality takes 1, 1.0 and true for one value, and a NaN for a new one."""
    return purpose, *(repr(value) if isinstance(value, bool | float) else value for value in values)


@primitive("BasicObject#__begin_visit")
def begin_visit(world: World, self: Value, purpose: Symbol, other: Value) -> Value:
    visits, visit = _visits(world), _visit(purpose, self, other)
    if visit in visits.entries and all(map(identical, visits.entries[visit], (self, other))):
        return False
    if not visits.entries and purpose.name in ("inspect", "join"):
        check_string_size(_least_size(world, self, purpose.name == "inspect", {}))
    world.modify(visits, visit)
    visits.entries[visit] = self, other
    return True


@primitive("BasicObject#__end_visit")
def end_visit(world: World, self: Value, purpose: Symbol, other: Value) -> Value:
    visits, visit = _visits(world), _visit(purpose, self, other)
    world.modify(visits, visit)
    del visits.entries[visit]
    return None


@primitive("BasicObject#__call_original")
def call_original(world: World, self: Value, name: Symbol, *arguments: Value) -> Value:
    return call_builtin(world, self, name.name, *arguments)


@primitive("BasicObject#__restart")
def restart(world: World, self: Value, name: Symbol, keywords: bool, *arguments: Value, block: Block | None) -> Value:
    method = find_builtin(world.class_of(self), name.name)
    assert method is not None
    return invoke(world, method, self, list(arguments), keywords, block)
