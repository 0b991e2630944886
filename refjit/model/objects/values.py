"""The object model: values, the classes that they belong to, and the entries of method tables.

Integers, Floats, nil, true and false are Python's own. Every other value is a Symbol or an `RObject`. Nothing here
knows of code: bytecode, frames and method bodies are built on top, in that order.

Invariants:
- `RObject.ivars` and `RVector.items` are slot vectors: lists in the reference, views of tagged words in the machine.
  The machine swaps a view in when it first stores the object, so code reads the attribute afresh and never keeps it.
- All other state that can hold a value is listed by `contents`, which the collector traces and the checker compares.
- An ivar whose name starts with % is hidden from the program.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, MutableSequence
from enum import Enum, auto
from functools import cache
from itertools import chain
from typing import Any, Final, NamedTuple, TypeAlias

from attrs import define, field, frozen

from refjit.model.objects.encodings import BINARY, UTF_8, Encoding, is_unicode, to_bytes, to_text

# The Integers that CRuby holds in a word. The JIT's tagged words hold the same ones.
FIXNUM_MIN: Final = -(1 << 62)
FIXNUM_MAX: Final = (1 << 62) - 1
FIXNUMS: Final = range(FIXNUM_MIN, FIXNUM_MAX + 1)

SMALL_HASH: Final = 8  # entries, which CRuby keeps in a list and not a table

_ASCII_BYTES = bytes(range(128))


class Marker(Enum):
    """Stands where a value would, but no program can see one."""

    ABSENT = auto()  # an argument left out, or a variable never assigned
    TRANSFERRED = auto()  # no result yet: control has moved elsewhere


ABSENT: Final = Marker.ABSENT
TRANSFERRED: Final = Marker.TRANSFERRED


class Symbol:
    """Interned by `symbol`, so identity is equality."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f":{self.name}"


symbol = cache(Symbol)


class RObject:
    """A plain object, and the base of every value with an identity."""

    __slots__ = ("cell", "cls", "frozen", "ivar_order", "ivars", "number")

    def __init__(self, cls: RModule) -> None:
        self.cls = cls  # the singleton class, once there is one
        self.frozen = False
        self.ivars: Slots = []  # indexed by `cls.ivar_indices`, and ending at the last one assigned
        self.ivar_order: tuple[int, ...] = ()  # kept only once assignment order departs from index order
        self.number = 0  # object_id, given when first asked for
        self.cell = 0  # for the store's own use

    def contents(self) -> Iterable[object]:
        """All further state, for the collector and the checker: values, frames, blocks and plain data."""
        return ()


class RVector(RObject):
    """An object with a second slot vector, which the machine keeps in its cell in place of the ivars."""

    __slots__ = ("items",)

    def __init__(self, cls: RModule, items: list[Value]) -> None:
        super().__init__(cls)
        self.items: Slots = items


class RArray(RVector):
    __slots__ = ()


class RString(RObject):
    """Held as text, as bytes, or as both. Each form is made when first asked for, and a change drops the stale one.

    So a loop over characters and a loop over bytes both take constant time a step. The encoding is None for ASCII
    text whose encoding refjit does not know, such as an error's message. What would depend on it is refused.
    """

    __slots__ = ("__weakref__", "_data", "_high_bytes", "_text", "chilled", "encoding", "scanned")

    _high_bytes: int  # how many in `_data` are outside ASCII

    def __init__(self, cls: RModule, text: str, encoding: Encoding | None = None) -> None:
        super().__init__(cls)
        self.assign(text, encoding)

    def assign(self, text: str, encoding: Encoding | None) -> None:
        self._text: str | None = text
        self._data: bytearray | None = None
        self.encoding = encoding or (None if text.isascii() else UTF_8)
        self.chilled = False  # a literal that has not been modified, which `+text` copies
        self.scanned = False  # CRuby is sure to have cached whether it is ASCII

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = to_text(self.data, self.encoding)
        return self._text

    @property
    def data(self) -> bytearray:
        """Only `splice` may change it."""
        if self._data is None:
            self._data = bytearray(to_bytes(self.text))
            self._high_bytes = _count_high_bytes(self._data)
        return self._data

    @property
    def is_ascii(self) -> bool:
        return not self._high_bytes if self._text is None else self._text.isascii()

    @property
    def is_single_byte(self) -> bool:
        return self.encoding is not UTF_8 or self.is_ascii

    @property
    def is_valid(self) -> bool:
        return self.encoding is BINARY or self.is_ascii or is_unicode(self.text)

    @property
    def size(self) -> int:
        """In characters."""
        return len(self.data) if self._text is None and self.is_single_byte else len(self.text)

    @property
    def buffer(self) -> str | bytearray:
        """Whichever form is at hand."""
        return self.data if self._text is None else self._text

    @property
    def weight(self) -> int:
        """About how many bytes it takes."""
        return len(self.data if self._text is None else self._text)

    def characters(self, part: slice) -> str:
        return to_text(self.data[part], None) if self._text is None and self.is_single_byte else self.text[part]

    def splice(self, part: slice, data: bytes | bytearray, encoding: Encoding | None) -> None:
        """Replaces some of the bytes."""
        removed = _count_high_bytes(self.data[part])
        self._high_bytes += _count_high_bytes(data) - removed
        self.data[part] = data
        self._text, self.encoding, self.chilled, self.scanned = None, encoding, False, False

    def append(self, tail: str, encoding: Encoding | None) -> None:
        """`tail` is text in the String's new encoding."""
        if self._text is None or (encoding is UTF_8 and not is_unicode(tail)):  # which may complete a character
            self.splice(slice(len(self.data), None), to_bytes(tail), encoding)
            return
        text, self._text = self._text, None  # with one reference left, Python grows the text in place
        text += tail
        if self._data is not None:
            self.splice(slice(len(self._data), None), to_bytes(tail), encoding)
        self._text, self.encoding, self.chilled = text, encoding, False

    def has_bytes_of(self, other: RString) -> bool:
        if self._text is None or other._text is None or not (self.encoding is other.encoding or self._text.isascii()):
            return self.data == other.data
        return self._text == other._text

    def contents(self) -> Iterable[object]:
        return _Bytes(self), self.encoding


def _count_high_bytes(data: bytes | bytearray) -> int:
    return 0 if data.isascii() else len(data.translate(None, _ASCII_BYTES))


class _Bytes:
    """Compares two Strings' bytes, without changing the form that either is held in."""

    def __init__(self, string: RString) -> None:
        self.string = string

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Bytes) and self.string.has_bytes_of(other.string)

    def __repr__(self) -> str:
        return repr(self.string.characters(slice(200)))


class BuiltinKeys(NamedTuple):
    """A cache of the `hash` of each built-in key of a Hash, to notice a key of the program's that imitates one."""

    entries: Entries  # those already seen
    codes: set[int]


class RHash(RObject):
    """Maps a key's fingerprint to the key and its value. A Symbol is its own fingerprint."""

    __slots__ = ("builtin_keys", "by_identity", "default", "default_proc", "entries", "flagged", "lock_depths", "small")

    def __init__(self, cls: RModule, entries: Entries) -> None:
        super().__init__(cls)
        self.entries = entries
        self.default: Value = None
        self.default_proc: RObject | None = None  # a Proc
        self.by_identity = False
        self.flagged = False  # by `ruby2_keywords`: at the end of a splat, it is keywords again
        self.lock_depths: list[int] | None = None  # of the frames that may be iterating it; see `core.key_locks`
        self.builtin_keys: BuiltinKeys | None = None  # only a refusal depends on it, so the checker ignores it
        self.small = False  # known never to have had room for more than `SMALL_HASH` entries; ignored likewise

    def with_entries(self, entries: Entries) -> RHash:
        """A new Hash of the same class, default and way of comparing."""
        copy = RHash(self.cls.real, entries)
        copy.default, copy.default_proc, copy.by_identity = self.default, self.default_proc, self.by_identity
        return copy

    def contents(self) -> Iterable[object]:
        parts = chain.from_iterable(self.entries.values())
        return self.default, self.default_proc, self.by_identity, self.flagged, len(self.lock_depths or ()), *parts


class RRange(RVector):
    __slots__ = ()

    @property
    def begin(self) -> Value:
        return self.items[0]

    @property
    def end(self) -> Value:
        return self.items[1]

    @property
    def exclusive(self) -> bool:
        return self.items[2] is True


class Visibility(Enum):
    PUBLIC = auto()
    PROTECTED = auto()
    PRIVATE = auto()


class Body:
    """What a method runs. The kinds are in `bodies`."""

    __slots__ = ()


@frozen(eq=False)
class Definition:
    """An entry of a method table. No body means `undef`, unless the entry `inherits` one."""

    body: Body | None
    visibility: Visibility = Visibility.PUBLIC
    original: Method | None = None  # what an alias stands for
    inherits: bool = False  # only changes the visibility of an ancestor's method


@define(unsafe_hash=True, cache_hash=True)
class Method:
    """The answer to a lookup. Equal methods behave alike, which is what lets compiled code be salvaged."""

    owner: RModule
    name: str
    body: Body
    visibility: Visibility
    host: RModule | None = None  # the class that mixes `owner` in: one module can be an ancestor several times
    original: Method | None = None  # what an alias stands for
    declarer: RModule | None = None  # the descendant of `owner` that gave it another visibility
    context: Any = field(default=None, eq=False, repr=False)  # an inline cache, private to `interpreter.calls`

    @property
    def source(self) -> Method:
        """The method under the name and owner that it was written with, which is where its `super` starts."""
        return self.original or self

    @property
    def home(self) -> RModule:
        """What self must be an instance of for `super`, if it is a class: the owner, or the class that mixes it in."""
        return self.owner if self.owner.is_class else self.host or self.owner


class RModule(RObject):
    """A class or a module. Unless it is a singleton class it has one of its own, so its `cls` never changes."""

    __slots__ = (
        "ancestors",
        "attached",
        "builtins",
        "constants",
        "dependents",
        "edited",
        "found",
        "instance_type",
        "is_class",
        "ivar_indices",
        "methods",
        "mixins",
        "name",
        "private_constants",
        "refinements",
        "refiner",
        "superclass",
        "target",
    )

    def __init__(self, cls: RModule, name: str | None, superclass: RModule | None, is_class: bool) -> None:
        super().__init__(cls)
        self.name = name
        self.is_class = is_class
        self.superclass = superclass
        self.attached: RObject | None = None  # the only instance of a singleton class
        self.mixins: list[RModule] = [self]  # its prepended modules, itself, and its included modules
        self.ancestors: list[RModule] = [self, *superclass.ancestors] if superclass else [self]
        self.dependents: list[RModule] = []  # its subclasses, and whatever mixes it in
        self.methods: dict[str, Definition] = {}
        self.edited: dict[str, None] = {}  # the names in `methods` that the program has touched
        self.builtins: dict[str, Definition] = {}  # as the core library defined them, hidden helpers included
        self.found: dict[str, Method | None] = {}  # cached lookups
        self.constants: dict[str, Value] = {}  # ABSENT for one that CRuby has and refjit lacks
        self.private_constants: tuple[str, ...] = ()
        self.refinements: dict[RModule, RModule] = {}  # by target
        self.target: RModule | None = None  # what a refinement refines
        self.refiner: RModule | None = None  # and the module that it belongs to
        self.ivar_indices: dict[str, int] = {}  # only grows; a singleton class shares its superclass's
        self.instance_type: type[RObject] | None = superclass.instance_type if superclass else RObject
        if superclass:
            superclass.dependents.append(self)

    def __repr__(self) -> str:
        return self.name or "#<Class>"

    @property
    def real(self) -> RModule:
        """The nearest class that is no singleton class: what `class` answers for an instance."""
        cls = self
        while cls.attached is not None and cls.superclass is not None:
            cls = cls.superclass
        return cls

    def contents(self) -> Iterable[object]:
        held: list[object] = [self.name, self.attached, self.superclass, self.target, self.refiner, *self.mixins]
        if self.constants or self.refinements or self.private_constants:
            held += (*self.refinements.values(), *self.private_constants, *self.constants, *self.constants.values())
        if self.is_class and not self.builtins and self.dependents:  # `subclasses` can hand these back to the program
            held += [cls for cls in self.dependents if cls.attached is None]
        for name in self.edited:
            entry = self.methods.get(name)
            if entry is not None and entry.body is not None:
                held += name, Method(self, name, entry.body, entry.visibility, original=entry.original)
            else:
                held += name, entry and (entry.visibility.name if entry.inherits else "undefined")
        return held


Value: TypeAlias = int | float | bool | Symbol | RObject | Marker | None
Slots: TypeAlias = MutableSequence[Value]
Entries: TypeAlias = dict[Hashable, tuple[Value, Value]]


def truthy(value: Value) -> bool:
    return value is not None and value is not False
