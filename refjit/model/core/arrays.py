"""Array: reading items, and building new Arrays from them."""

from collections.abc import Iterator
from itertools import product
from math import prod

from refjit.model.core.classes import real_class
from refjit.model.core.coercion import (
    array_argument,
    check_array_size,
    index_argument,
    refuse_conversion,
    refuse_range_like,
    small_argument,
    string_object,
    try_conversion,
)
from refjit.model.core.encodings import concatenation
from refjit.model.core.ranges import growing_span, span
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.calls import call_builtin
from refjit.model.objects.values import ABSENT, RArray, RModule, RObject, RRange, RString, Value
from refjit.model.objects.world import World
from refjit.model.registry import primitive


def count_argument(world: World, value: Value, complaint: str = "negative array size") -> int:
    count = index_argument(world, value)
    if count < 0:
        raise GuestError("ArgumentError", complaint)
    return count


def extend(world: World, array: RArray, source: RArray, part: slice = slice(None)) -> RArray:
    size = len(array.items)
    check_array_size(size + len(range(len(source.items))[part]))
    world.store.copy_items(array, slice(size, size), source, part)
    return array


def selection(world: World, size: int, index: Value, length: Value) -> tuple[int, int] | None:
    """The start and the length of `array[index, length]` or `array[range]`, or None where that is nil."""
    if length is ABSENT and isinstance(index, RRange):
        return span(world, index, size)
    start, count = index_argument(world, index), index_argument(world, length)
    start += size if start < 0 else 0
    return (start, min(count, size - start)) if 0 <= start <= size and count >= 0 else None


@primitive("Array#[]", "Array#slice")
def get(world: World, self: RArray, index: Value, length: Value = ABSENT) -> Value:
    if length is ABSENT and not isinstance(index, RRange):
        if type(index) is not int:
            if world.class_of(index).name == "Enumerator::ArithmeticSequence":
                raise Unsupported("slicing an Array by an arithmetic sequence")
            refuse_range_like(world, index)
        return at(world, self, index)
    part = selection(world, len(self.items), index, length)
    return world.slice_of(self, slice(part[0], sum(part))) if part else None


@primitive("Array#at")
def at(world: World, self: RArray, index: Value) -> Value:
    position, size = index_argument(world, index), len(self.items)
    return self.items[position % size] if -size <= position < size else None


@primitive("Array#size", "Array#length")
def size(world: World, self: RArray) -> Value:
    return len(self.items)


@primitive("Array#empty?")
def is_empty(world: World, self: RArray) -> Value:
    return len(self.items) == 0


@primitive("Array#first")
def first(world: World, self: RArray, count: Value = ABSENT) -> Value:
    return at(world, self, 0) if count is ABSENT else world.slice_of(self, slice(count_argument(world, count)))


@primitive("Array#last")
def last(world: World, self: RArray, count: Value = ABSENT) -> Value:
    if count is ABSENT:
        return at(world, self, -1)
    return world.slice_of(self, slice(max(len(self.items) - count_argument(world, count), 0), None))


@primitive("Array#take")
def take(world: World, self: RArray, count: Value) -> Value:
    return world.slice_of(self, slice(count_argument(world, count, "attempt to take negative size")))


@primitive("Array#drop")
def drop(world: World, self: RArray, count: Value) -> Value:
    return world.slice_of(self, slice(count_argument(world, count, "attempt to drop negative size"), None))


@primitive("Array#values_at")
def values_at(world: World, self: RArray, *indices: Value) -> Value:
    chosen: list[Value] = []
    for index in indices:
        if isinstance(index, RRange):
            start, length = growing_span(world, index, len(self.items))
            check_array_size(len(chosen) + length)
            present = self.items[start : start + length]
            chosen += [*present, *[None] * (length - len(present))]
        else:
            refuse_range_like(world, index)
            chosen.append(at(world, self, index))
    return world.array(chosen)


@primitive("Array#to_ary", "Array#deconstruct")
def to_ary(world: World, self: RArray) -> Value:
    return self


@primitive("Array#freeze", "Hash#freeze")
def freeze(world: World, self: RObject) -> Value:
    world.freeze(self)
    return self


@primitive("Array#to_a")
def to_a(world: World, self: RArray) -> Value:
    return self if self.cls.real is world.classes["Array"] else copy(world, self)


@primitive("Array#__plain_copy")
def copy(world: World, self: RArray) -> Value:
    return world.slice_of(self)


@primitive("Array#+")
def plus(world: World, self: RArray, other: Value) -> Value:
    more = array_argument(world, other)
    return extend(world, world.slice_of(self), more)


@primitive("Array#*")
def times(world: World, self: RArray, factor: Value) -> Value:
    if isinstance(factor, RString):
        return call_builtin(world, self, "join", factor)
    try_conversion(world, factor, "to_str", "String")
    count = count_argument(world, factor, "negative argument")
    if len(self.items) * count >= 1 << 60:
        raise GuestError("ArgumentError", "argument too big")
    check_array_size(len(self.items) * count)
    result = world.slice_of(self, slice(None if count else 0))
    while missing := len(self.items) * count - len(result.items):
        extend(world, result, result, slice(missing))
    return result


@primitive("Array#reverse")
def reverse(world: World, self: RArray) -> Value:
    return world.slice_of(self, slice(None, None, -1))


@primitive("Array#rotate")
def rotate(world: World, self: RArray, count: Value = 1) -> Value:
    split = index_argument(world, count) % (len(self.items) or 1)
    return extend(world, world.slice_of(self, slice(split, None)), self, slice(split))


@primitive("Array#compact")
def compact(world: World, self: RArray) -> Value:
    return world.array(item for item in self.items[:] if item is not None)


@primitive("Array#transpose")
def transpose(world: World, self: RArray) -> Value:
    rows: list[list[Value]] = []
    for item in self.items[:]:
        rows.append([*array_argument(world, item).items[:]])
        if len(rows[-1]) != len(rows[0]):
            raise GuestError("IndexError", f"element size differs ({len(rows[-1])} should be {len(rows[0])})")
    return world.array(map(world.array, zip(*rows, strict=True)))


@primitive("Array#__product")
def all_products(world: World, self: RArray, *others: Value) -> Value:
    factors = [array_argument(world, factor).items[:] for factor in (self, *others)]
    check_array_size(prod(map(len, factors)) * len(factors))
    return world.array(map(world.array, product(*factors)))


@primitive("Array#flatten")
def flatten(world: World, self: RArray, depth: Value = None) -> Value:
    levels = -1 if depth is None else max(small_argument(world, depth), -1)
    flat: list[Value] = []
    # Where in `flat` each Array went, by the levels left, so that one that is shared is walked once. None while open.
    spans: dict[tuple[RArray, int], range | None] = {(self, levels): None}
    path: list[tuple[RArray, int, int, Iterator[Value]]] = [(self, levels, 0, iter(self.items[:]))]
    while path:
        array, left, start, items = path[-1]
        item = next(items, ABSENT)
        if item is ABSENT:
            spans[array, left] = range(start, len(flat))
            path.pop()
        elif left == 0:
            flat.append(item)
        elif not isinstance(item, RArray):
            refuse_conversion(world, item, "to_ary")
            flat.append(item)
        elif (inner := (item, max(left - 1, -1))) not in spans:
            check_array_size(len(flat) + len(path) + len(item.items))
            spans[inner] = None
            path.append((*inner, len(flat), iter(item.items[:])))
        elif (done := spans[inner]) is None:
            raise GuestError("ArgumentError", "tried to flatten recursive array")
        else:
            check_array_size(len(flat) + len(done))
            flat += flat[done.start : done.stop]
    check_array_size(len(flat))
    return world.array(flat)


@primitive("Array.[]")
def of(world: World, self: RModule, *items: Value) -> Value:
    return RArray(real_class(world, self), list(items))


@primitive("Array#__join_strings")
def join_strings(world: World, self: RArray, separator: Value) -> Value:
    glue = [] if separator is None else [string_object(world, separator)]
    strings = [each for item in self.items[:] for each in (*glue, string_object(world, item))][len(glue) :]
    return concatenation(world, strings, strings[0].encoding if strings else None)
