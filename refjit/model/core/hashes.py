"""Hash: the table itself. What yields or compares values is in the prelude."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import cast

from refjit.model.core.coercion import check_array_size, class_name, conversion_error
from refjit.model.core.key_locks import is_iterating, lock_keys
from refjit.model.core.keys import ComputedKey, ResolvedKey, identity_fingerprint, locate, stored_form
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.calls import call_block, call_builtin, invoke
from refjit.model.interpreter.conversion import is_programs, may_answer
from refjit.model.objects.frames import RProc
from refjit.model.objects.lookup import find_method
from refjit.model.objects.values import ABSENT, SMALL_HASH, Entries, RHash, RModule, RObject, RString, Value, symbol
from refjit.model.objects.world import World
from refjit.model.registry import primitive

_FIRST_BATCH = 16  # keys
_LARGE = 4096  # entries


def hash_argument(world: World, value: Value) -> RHash:
    if isinstance(value, RHash):
        return value
    raise conversion_error(world, value, "to_hash", "Hash")


def _put(world: World, table: RHash, place: Hashable, key: Value, value: Value) -> Value:
    world.modify(table, place)
    if entry := table.entries.get(place):
        table.entries[place] = entry[0], value
    elif table.lock_depths and is_iterating(world, table):
        raise GuestError("RuntimeError", "can't add a new key into hash during iteration")
    else:
        check_array_size(len(table.entries) + 1)
        table.entries[place] = stored_form(world, table, key), value
        table.small &= len(table.entries) <= SMALL_HASH
    return value


def _with_key(
    world: World, table: RHash, name: str, key: Value, arguments: tuple[Value, ...], act: Callable[[Hashable], Value]
) -> Value:
    """Acts on the key's place. If that takes Ruby code to find, the prelude finds it and calls `name` again."""
    try:
        place = locate(world, table, key)
    except ComputedKey:
        if not table.entries and name in ("[]", "key?", "__entry"):  # CRuby does not ask for the hash then
            return act(None)
        return call_builtin(world, table, "__resolve_and_call", symbol(name), key, *arguments)
    return act(place)


@primitive("Hash#[]")
def get(world: World, self: RHash, key: Value) -> Value:
    def read(place: Hashable) -> Value:
        entry = self.entries.get(place)
        return entry[1] if entry else _missing(world, self, key.key if isinstance(key, ResolvedKey) else key)

    return _with_key(world, self, "[]", key, (), read)


def _missing(world: World, self: RHash, key: Value) -> Value:
    if is_programs(self.cls, "default") and (method := find_method(self.cls, "default")):
        return invoke(world, method, self, [key])
    return default(world, self, key)


@primitive("Hash#[]=", "Hash#store")
def store(world: World, self: RHash, key: Value, value: Value) -> Value:
    return _with_key(world, self, "[]=", key, (value,), lambda place: _put(world, self, place, key, value))


@primitive("Hash#__store_in_small")
def store_in_small(world: World, self: RHash, key: Value, value: Value) -> Value:
    """For a short literal of the program's. CRuby may size any other Hash by what it was made from."""
    self.small = True
    return store(world, self, key, value)


@primitive("Hash#__small?")
def is_small(world: World, self: RHash) -> Value:
    return self.small


@primitive("Hash#__add_unless_present")
def add_unless_present(world: World, self: RHash, key: Value, value: Value) -> Value:
    def add(place: Hashable) -> Value:
        if place not in self.entries:
            _put(world, self, place, key, value)
        return None

    return _with_key(world, self, "__add_unless_present", key, (value,), add)


@primitive("Hash#__store_uncopied")
def store_uncopied(world: World, self: RHash, key: Value, value: Value) -> Value:
    """Keeps a new String key itself, as `tally` does. The key comes from `__resolved`."""
    place = locate(world, self, key)
    is_new = place not in self.entries
    _put(world, self, place, key, value)
    if is_new and isinstance(key, RString):
        self.entries[place] = key, value
    return value


@primitive("Hash#__resolved")
def resolved(world: World, self: RHash, key: Value) -> Value:
    """The key in a form that can be read and then stored with one call of its `hash`."""
    return _with_key(world, self, "__resolved", key, (), lambda place: key)


@primitive("Hash#key?", "Hash#has_key?", "Hash#include?", "Hash#member?")
def has_key(world: World, self: RHash, key: Value) -> Value:
    return _with_key(world, self, "key?", key, (), lambda place: place in self.entries)


@primitive("Hash#__entry")
def entry(world: World, self: RHash, key: Value) -> Value:
    """The stored key and its value, or nil."""
    return _with_key(world, self, "__entry", key, (), lambda place: _pair(world, self.entries.get(place)))


@primitive("Hash#__remove")
def remove(world: World, self: RHash, key: Value) -> Value:
    """The stored key and its value, or nil."""
    return _with_key(world, self, "__remove", key, (), lambda place: _take(world, self, place))


def _take(world: World, table: RHash, place: Hashable) -> Value:
    world.modify(table, place)
    if type(table.entries) is dict and len(table.entries) > _LARGE:
        table.entries = OrderedDict(table.entries)  # a dict finds its first key by scanning the deleted ones
    return _pair(world, table.entries.pop(place, None))


def _pair(world: World, entry: tuple[Value, Value] | None) -> Value:
    return world.array(entry) if entry else None


@primitive("Hash#__first_pair")
def first_pair(world: World, self: RHash) -> Value:
    return _pair(world, next(iter(self.entries.values()), None))


@primitive("Hash#shift")
def shift(world: World, self: RHash) -> Value:
    return _take(world, self, next(iter(self.entries), None))


@primitive("Hash#size", "Hash#length")
def size(world: World, self: RHash) -> Value:
    return len(self.entries)


@primitive("Hash#empty?")
def is_empty(world: World, self: RHash) -> Value:
    return not self.entries


@primitive("Hash#keys")
def keys(world: World, self: RHash) -> Value:
    return world.array(key for key, _ in self.entries.values())


@primitive("Hash#values")
def values(world: World, self: RHash) -> Value:
    return world.array(value for _, value in self.entries.values())


@primitive("Hash#to_a", "Hash#__pairs")
def to_a(world: World, self: RHash) -> Value:
    return world.array(map(world.array, self.entries.values()))


@primitive("Hash#to_hash")
def to_hash(world: World, self: RHash) -> Value:
    return self


@primitive("Hash#deconstruct_keys")
def deconstruct_keys(world: World, self: RHash, wanted: Value) -> Value:
    return self


@primitive("Hash#clear")
def clear(world: World, self: RHash) -> Value:
    world.modify(self)
    self.entries.clear()
    self.builtin_keys = None
    return self


@primitive("Hash#replace")
@primitive("Hash#initialize_copy", private=True)
def replace(world: World, self: RHash, other: Value) -> Value:
    world.modify(self)
    source = hash_argument(world, other)
    if source is not self:
        if is_iterating(world, self):
            raise GuestError("RuntimeError", "can't replace hash during iteration")
        self.entries, self.by_identity = dict(source.entries), source.by_identity
        self.default, self.default_proc, self.builtin_keys = source.default, source.default_proc, None
        self.small = False
    return self


@primitive("Hash#__plain_copy")
def copy(world: World, self: RHash) -> Value:
    """A plain Hash with the same entries, and no default."""
    table = world.hash(dict(self.entries))
    table.by_identity = self.by_identity
    return table


@primitive("Hash#__copy_with_class")
def copy_with_class(world: World, self: RHash) -> Value:
    return self.with_entries(dict(self.entries))


@primitive("Hash#compare_by_identity")
def compare_by_identity(world: World, self: RHash) -> Value:
    if not self.by_identity:
        world.modify(self)
        if is_iterating(world, self):
            raise GuestError("RuntimeError", "compare_by_identity during iteration")
        self.entries = {identity_fingerprint(entry[0]): entry for entry in self.entries.values()}
        self.by_identity = True
    return self


@primitive("Hash#compare_by_identity?")
def compares_by_identity(world: World, self: RHash) -> Value:
    return self.by_identity


@primitive("Hash#default")
def default(world: World, self: RHash, key: Value = ABSENT) -> Value:
    if self.default_proc and key is not ABSENT:
        return call_block(world, cast(RProc, self.default_proc).block, [self, key])
    return self.default


@primitive("Hash#default=")
def set_default(world: World, self: RHash, value: Value) -> Value:
    world.modify(self)
    self.default, self.default_proc = value, None
    return value


@primitive("Hash#default_proc")
def default_proc(world: World, self: RHash) -> Value:
    return self.default_proc


@primitive("Hash#default_proc=")
def set_default_proc(world: World, self: RHash, proc: Value) -> Value:
    world.modify(self)
    if not isinstance(proc, RProc | None):
        if may_answer(world, proc, "to_proc"):
            raise Unsupported("a default_proc through to_proc")
        raise GuestError("TypeError", f"wrong default_proc type {class_name(world, proc)} (expected Proc)")
    if proc and proc.block.context.strict and proc.block.context.function.parameters.plain_count != 2:
        raise Unsupported("a lambda as default_proc that does not take exactly two arguments")
    self.default, self.default_proc = None, proc
    return proc


class Cursor(RObject):
    """An iteration's progress. Keys may be deleted meanwhile, which would break a Python iterator, but none added.

    So it walks a copy of the first keys, and copies more as it needs them: an early `break` costs only its own steps.
    """

    __slots__ = ("batch", "index", "places")

    def __init__(self, cls: RModule) -> None:
        super().__init__(cls)
        self.places: list[Hashable] = []
        self.index = 0  # of the next place
        self.batch = _FIRST_BATCH

    @property
    def place(self) -> Hashable:
        return self.places[self.index - 1]

    def refill(self, entries: Entries) -> bool:
        """Whether any key is still to come."""
        self.index = sum(map(entries.__contains__, self.places))
        self.places = list(islice(entries, self.index + self.batch))
        self.batch *= 4
        return self.index < len(self.places)

    def contents(self) -> Iterable[object]:
        return self.index, len(self.places)


@primitive("Hash#__cursor")
def new_cursor(world: World, self: RHash) -> Value:
    lock_keys(world, self)
    return Cursor(world.classes["Object"])


@primitive("Hash#__advance")
def advance(world: World, self: RHash, cursor: Cursor) -> Value:
    """The next key that is still there and its value, or nil."""
    world.modify(cursor)
    while cursor.index < len(cursor.places) or cursor.refill(self.entries):
        cursor.index += 1
        if entry := self.entries.get(cursor.place):
            return world.array(entry)
    return None


@primitive("Hash#__remove_current")
def remove_current(world: World, self: RHash, cursor: Cursor) -> Value:
    return _take(world, self, cursor.place)


@primitive("Hash#__store_current")
def store_current(world: World, self: RHash, cursor: Cursor, value: Value) -> Value:
    if cursor.place not in self.entries:  # CRuby writes to the old slot, which can bring the key back
        raise Unsupported("removing a key from the block of Hash#transform_values!")
    return _put(world, self, cursor.place, None, value)
