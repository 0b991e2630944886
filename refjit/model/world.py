"""The state of one run of a program."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from refjit.model.bytecode import Function
from refjit.model.errors import GuestError
from refjit.model.frames import Block, Context, Events, Frame, Store
from refjit.model.modules import Method, Nesting, RModule
from refjit.model.values import ABSENT, Entries, RArray, RHash, RObject, RProc, RString, Symbol, Value

MAX_DEPTH = 12_000  # frames; about what CRuby's default stack holds


class World:
    frame: Frame  # the innermost

    def __init__(self, classes: dict[str, RModule], write: Callable[[str], object]) -> None:
        self.classes = classes  # the core classes and modules, whatever the program does to their constants
        self.write = write
        self.store = Store()
        self.events = Events()
        self.clock = 0  # bytecodes started
        self.tracing = False
        self.main = RObject(classes["Object"])
        self.top_nesting = Nesting(classes["Object"], None)
        self.globals = RObject(RModule(classes["Class"], "%globals", None, True))  # each global is one of its ivars
        self.written: list[tuple[RObject, Hashable]] | None = None  # kept for the checker, when it asks
        self._contexts: dict[tuple[Function, Nesting, Method | None, bool], Context] = {}
        self._classes_by_type: dict[type, RModule] = {
            int: classes["Integer"],
            float: classes["Float"],
            Symbol: classes["Symbol"],
            type(None): classes["NilClass"],
        }

    def roots(self) -> Iterable[object]:
        """Everything that the world itself keeps alive, in a fixed order."""
        return self.main, self.globals, *self.classes.values()

    def class_of(self, value: Value) -> RModule:
        """Where lookup starts: the singleton class, if there is one."""
        if isinstance(value, RObject):
            return value.cls
        return self._classes_by_type.get(type(value)) or self.classes["TrueClass" if value else "FalseClass"]

    def context(self, function: Function, nesting: Nesting, method: Method | None, strict: bool) -> Context:
        key = function, nesting, method, strict
        return self._contexts.get(key) or self._contexts.setdefault(key, Context(*key))

    def block_context(self, function: Function, outer: Context) -> Context:
        return self.context(function, outer.nesting, outer.method, False)

    def string(self, text: str) -> RString:
        return RString(self.classes["String"], text)

    def array(self, items: Iterable[Value]) -> RArray:
        return RArray(self.classes["Array"], list(items))

    def hash(self, entries: Entries) -> RHash:
        return RHash(self.classes["Hash"], entries)

    def proc(self, block: Block) -> RProc:
        if block.proc is not None:
            return block.proc
        proc = RProc(self.classes["Proc"])
        proc.block = Block(block.context, self.store.capture(block.outer), proc)
        return proc

    def modify(self, value: RObject, part: Hashable = None) -> None:
        """Precedes every change to an object. `part` is the one item index or Hash fingerprint that changes."""
        if value.frozen:
            raise GuestError("FrozenError", f"can't modify frozen {value.cls.name}", receiver=value)
        if self.written is not None:
            self.written.append((value, part))

    def freeze(self, value: RObject) -> None:
        if not value.frozen:
            self.modify(value)
            value.frozen = True
            self.store.header_changed(value)

    def get_ivar(self, holder: RObject, name: str) -> Value:
        """ABSENT if never assigned."""
        index = holder.cls.ivar_indices.get(name)
        return holder.ivars[index] if index is not None and index < len(holder.ivars) else ABSENT

    def set_ivar(self, holder: RObject, name: str, value: Value) -> None:
        self.modify(holder)
        indices = holder.cls.ivar_indices
        index = indices.setdefault(name, len(indices))
        if index >= len(holder.ivars):
            holder.ivars.extend([ABSENT] * (index + 1 - len(holder.ivars)))
        elif holder.ivars[index] is ABSENT:
            holder.ivar_order = (*assigned_ivars(holder), index)
        holder.ivars[index] = value


def assigned_ivars(holder: RObject) -> list[int]:
    """The indices of the object's ivars, in the order of their first assignment."""
    order = dict.fromkeys((*holder.ivar_order, *range(len(holder.ivars))))
    return [index for index in order if holder.ivars[index] is not ABSENT]
