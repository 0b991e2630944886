"""Array: changing the items in place."""

from collections.abc import Sequence

from refjit.model.core.arrays import at, count_argument, extend, first, last, selection
from refjit.model.core.coercion import (
    INTS,
    array_argument,
    check_array_size,
    index_argument,
    refuse_conversion,
    refuse_range_like,
)
from refjit.model.core.queues import drop_first
from refjit.model.core.ranges import growing_span
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.arguments import arity_error
from refjit.model.objects.values import ABSENT, RArray, RRange, Value
from refjit.model.objects.world import World
from refjit.model.registry import primitive

CRUBY_MAX_SIZE = (1 << 60) - 1  # past this, CRuby raises an error without trying


def _splice(world: World, array: RArray, start: int, length: int, items: Sequence[Value] | RArray) -> None:
    """Replaces `length` items from `start`, filling any gap before it with nils."""
    world.modify(array)
    size, count = len(array.items), len(items.items if isinstance(items, RArray) else items)
    if start > size and start + count > CRUBY_MAX_SIZE:
        raise GuestError("IndexError", f"index {start} too big")
    check_array_size(max(start, size - length) + count)
    where = slice(min(start, size), min(start + length, size))
    if isinstance(items, RArray):
        world.store.copy_items(array, where, items, slice(None))
    else:
        array.items[where] = items
    if start > size:
        world.store.fill_items(array, slice(size, size), None, start - size)


def _position(array: RArray, index: int) -> int:
    size = len(array.items)
    if index < -size:
        raise GuestError("IndexError", f"index {index} too small for array; minimum: {-size}")
    return index + size if index < 0 else index


def _once_unfrozen(world: World, array: RArray, arguments: Sequence[Value], least: int, most: int) -> list[Value]:
    """The arguments of a method that complains of a frozen Array before it counts them."""
    world.modify(array)
    if not least <= len(arguments) <= most:
        raise arity_error(len(arguments), least, most)
    return [*arguments, *[ABSENT] * (most - len(arguments))]


@primitive("Array#[]=")
def store(world: World, self: RArray, index: Value, second: Value, third: Value = ABSENT) -> Value:
    if third is ABSENT and not isinstance(index, RRange):
        if self.frozen:
            if type(index) is int and not -len(self.items) <= index < CRUBY_MAX_SIZE:
                raise Unsupported("a bad index for a frozen Array: CRuby's error depends on the form of call")
            world.modify(self)
        if type(index) is not int:
            refuse_range_like(world, index)
        _store_item(world, self, _position(self, index_argument(world, index)), second)
        return second
    world.modify(self)
    if third is ABSENT and isinstance(index, RRange):
        (start, length), value = growing_span(world, index, len(self.items)), second
    else:
        start, length, value = index_argument(world, index), index_argument(world, second), third
        if length < 0:
            raise GuestError("IndexError", f"negative length ({length})")
    if not isinstance(value, RArray):
        refuse_conversion(world, value, "to_ary")
    _splice(world, self, _position(self, start), length, value if isinstance(value, RArray) else [value])
    return value


def _store_item(world: World, array: RArray, position: int, item: Value) -> None:
    if position < len(array.items):
        world.modify(array, position)
        array.items[position] = item
    elif position == len(array.items):
        append(world, array, item)
    elif position >= CRUBY_MAX_SIZE:
        raise GuestError("IndexError", f"index {position} too big")
    else:
        _splice(world, array, position, 0, [item])


@primitive("Array#<<")
def append(world: World, self: RArray, item: Value) -> Value:
    size = len(self.items)
    world.modify(self, size)
    check_array_size(size + 1)
    self.items.append(item)
    return self


@primitive("Array#push", "Array#append")
def push(world: World, self: RArray, *items: Value) -> Value:
    if len(items) == 1:
        return append(world, self, items[0])
    _splice(world, self, len(self.items), 0, items)
    return self


@primitive("Array#unshift", "Array#prepend")
def unshift(world: World, self: RArray, *items: Value) -> Value:
    _splice(world, self, 0, 0, items)
    return self


@primitive("Array#insert")
def insert(world: World, self: RArray, index: Value, *items: Value) -> Value:
    world.modify(self)
    position, gaps = index_argument(world, index), len(self.items) + 1
    if items:
        if position < -gaps:
            raise GuestError("IndexError", f"index {position} too small for array; minimum: -{gaps}")
        _splice(world, self, position + gaps if position < 0 else position, 0, items)
    return self


@primitive("Array#concat")
def concat(world: World, self: RArray, *others: Value) -> Value:
    world.modify(self)
    sources = [array_argument(world, other) for other in others]
    for source in [world.slice_of(self) if each is self else each for each in sources]:
        extend(world, self, source)
    return self


@primitive("Array#pop")
def pop(world: World, self: RArray, *arguments: Value) -> Value:
    if not arguments:
        world.modify(self, max(len(self.items) - 1, 0))
        return self.items.pop() if len(self.items) else None
    (count,) = _once_unfrozen(world, self, arguments, 0, 1)
    taken = last(world, self, count)
    del self.items[max(len(self.items) - count_argument(world, count), 0) :]
    return taken


@primitive("Array#shift")
def shift(world: World, self: RArray, *arguments: Value) -> Value:
    (count,) = _once_unfrozen(world, self, arguments, 0, 1)
    taken = first(world, self, count)
    drop_first(self, 1 if count is ABSENT else count_argument(world, count))
    return taken


@primitive("Array#delete_at")
def delete_at(world: World, self: RArray, index: Value) -> Value:
    position, size = index_argument(world, index), len(self.items)
    item = at(world, self, position)
    if -size <= position < size:
        _splice(world, self, position % size, 1, [])
    return item


@primitive("Array#slice!")
def cut(world: World, self: RArray, *arguments: Value) -> Value:
    index, length = _once_unfrozen(world, self, arguments, 1, 2)
    if length is ABSENT and not isinstance(index, RRange):
        refuse_range_like(world, index)
        return delete_at(world, self, index)
    if (part := selection(world, len(self.items), index, length)) is None:
        return None
    taken = world.slice_of(self, slice(part[0], sum(part)))
    _splice(world, self, *part, [])
    return taken


@primitive("Array#replace")
@primitive("Array#initialize_copy", private=True)
def replace(world: World, self: RArray, other: Value) -> Value:
    world.modify(self)
    world.store.copy_items(self, slice(None), array_argument(world, other), slice(None))
    return self


@primitive("Array#clear")
def clear(world: World, self: RArray) -> Value:
    _splice(world, self, 0, len(self.items), [])
    return self


@primitive("BasicObject#__as_count")
def as_count(world: World, self: Value) -> Value:
    return count_argument(world, self)


@primitive("Integer#__as_capacity")
def as_capacity(world: World, self: int) -> int:
    """For where CRuby allocates this many items at once, however few it will store."""
    if self > CRUBY_MAX_SIZE:
        raise GuestError("ArgumentError", "array size too big")
    if self not in INTS:
        raise Unsupported("a count for which CRuby may have no memory")
    return self


@primitive("Array#__size_argument")
def size_argument(world: World, self: RArray, value: Value) -> int:
    size = count_argument(world, value)
    if size <= CRUBY_MAX_SIZE:
        check_array_size(size)
    return as_capacity(world, size)


@primitive("Array#__refill")
def refill(world: World, self: RArray, size: Value, item: Value) -> Value:
    """`Array#initialize` with a size and no block."""
    world.modify(self)
    count = size_argument(world, self, size)
    world.store.fill_items(self, slice(None), item, count)
    return self


@primitive("Array#__fill_span")
def fill_span(world: World, self: RArray, index: Value = None, length: Value = ABSENT) -> Value:
    """The start and the stop of a `fill`, with the Array grown to hold them."""
    size = len(self.items)
    if isinstance(index, RRange) and length is ABSENT:
        start, count = growing_span(world, index, size)
    else:
        if length is ABSENT or length is None:
            refuse_range_like(world, index)
        start = 0 if index is None else index_argument(world, index)
        start = max(start + size, 0) if start < 0 else start
        count = size - start if length is None or length is ABSENT else index_argument(world, length)
    world.modify(self)
    if count >= 0 and start + count > CRUBY_MAX_SIZE:
        raise GuestError("ArgumentError", "argument too big")
    if count >= 0 and start + count > size:
        _splice(world, self, start + count, 0, [])
    return world.array([start, start + max(count, 0)])


@primitive("Array#__fill_with")
def fill_with(world: World, self: RArray, item: Value, start: int, stop: int) -> Value:
    if start < stop:
        world.modify(self)
        world.store.fill_items(self, slice(start, stop), item, stop - start)
    return self
