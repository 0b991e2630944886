"""The state of one run of a program: the core classes, the globals, the innermost frame and the inline caches.

Invariants:
- Runs share only what never changes: bytecode, Symbols and the core library's definitions.
- `modify` or `log` precedes every change to an object, so the checker need compare only what was written.
- A change that can alter a lookup calls `methods_changed` or `constant_changed`, which also tell the JIT.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from weakref import WeakValueDictionary

from refjit.model.bytecode import Function, Instruction
from refjit.model.errors import GuestError, Unsupported
from refjit.model.objects.encodings import Encoding
from refjit.model.objects.frames import Block, Context, Events, Frame, Nesting, RProc, Store, Unwinding
from refjit.model.objects.lookup import is_original
from refjit.model.objects.unspecified import Unspecified
from refjit.model.objects.values import (
    ABSENT,
    Entries,
    Method,
    RArray,
    RHash,
    RModule,
    RObject,
    RString,
    Symbol,
    Value,
    Visibility,
)
from refjit.model.program import Program

MAX_DEPTH = 40_000  # frames. CRuby holds at most about 13,000, but the prelude may need three for one of its own


class World:
    program: Program
    frame: Frame  # the innermost

    def __init__(self, classes: dict[str, RModule], write: Callable[[str], object]) -> None:
        self.classes = classes  # the core classes and modules, whatever the program does to their constants
        self.write = write
        self.write_error: Callable[[str], object] | None = None  # receives standard error, if it is not to be kept
        self.store = Store()
        self.events = Events()
        self.clock = 0  # bytecodes started
        self.tracing = False  # only the interpreter can run: a TracePoint is enabled, or keywords get flagged
        self.ruby2_keywords_functions: set[Function] = set()  # marked with `ruby2_keywords`
        self.main = RObject(classes["Object"])
        self.top_nesting = Nesting(classes["Object"], None, visibility=Visibility.PRIVATE)
        self.prelude_nesting = Nesting(classes["Object"], None)
        self.numbered = 0  # how many objects have been asked for their identity
        self.unspecified = Unspecified()
        self.globals = RObject(RModule(classes["Class"], "%globals", None, True))  # each global is one of its ivars
        self.written: list[tuple[RObject, Hashable]] | None = None  # kept for the checker, when it asks
        self.key_strings: WeakValueDictionary[Hashable, RString] = WeakValueDictionary()  # see `interning`
        self.outer_writes = 0  # stores to locals through a lexical link, by which the checker knows of them
        self.method_changes = 0  # by which the prover knows of them, without trusting the runtime's class version
        self.key_locks: dict[int, tuple[Function, list[int]]] = {}  # the latest at each depth; see `core.key_locks`
        # The interpreter's inline caches: what each site last saw, and what it found.
        self.call_sites: dict[Instruction, tuple[RModule, Context, Method]] = {}
        self.constant_sites: dict[Instruction, tuple[Nesting, RModule | None, Value]] = {}
        self._contexts: dict[tuple[Function, Nesting, Method | None, bool], Context] = {}
        self._nestings: dict[Hashable, Nesting] = {}
        self._classes_by_type: dict[type, RModule] = {
            int: classes["Integer"],
            float: classes["Float"],
            Symbol: classes["Symbol"],
            type(None): classes["NilClass"],
        }

    def roots(self) -> Iterable[object]:
        """Everything that the world itself keeps alive, in a fixed order."""
        return self.main, self.globals, *self.classes.values(), *self.top_nesting.refiners

    def class_of(self, value: Value) -> RModule:
        """Where lookup starts: the singleton class, if there is one."""
        if (cls := self._classes_by_type.get(type(value))) is not None:
            return cls
        return value.cls if isinstance(value, RObject) else self.classes["TrueClass" if value else "FalseClass"]

    def result_is_used(self) -> bool:
        """Whether the current instruction keeps its result."""
        return self.frame.code[self.frame.pc].dst is not None

    def methods_changed(self) -> None:
        self.method_changes += 1
        self.call_sites.clear()
        self.events.methods_changed()

    def constant_changed(self, name: str) -> None:
        self.constant_sites.clear()
        self.events.constant_changed(name)

    def context(self, function: Function, nesting: Nesting, method: Method | None, strict: bool) -> Context:
        key = function, nesting, method, strict
        return self._contexts.get(key) or self._contexts.setdefault(key, Context(*key))

    def nesting(self, wanted: Nesting, function: Function | None) -> Nesting:
        """The one nesting that is like `wanted`, for `function` to run in or, without that, for methods to keep."""
        key = wanted.module, wanted.parent, wanted.refiners, wanted.definee, wanted.defines_on_self, function
        nesting = self._nestings.setdefault(key, wanted)
        nesting.visibility, nesting.module_function = Visibility.PUBLIC, False
        return nesting

    def block_context(self, function: Function, outer: Context) -> Context:
        found = outer.blocks.get(function)
        return found or outer.blocks.setdefault(function, self.context(function, outer.nesting, outer.method, False))

    def string(self, text: str, encoding: Encoding | None = None) -> RString:
        """Without an encoding, text beyond ASCII is UTF-8."""
        return RString(self.classes["String"], text, encoding)

    def array(self, items: Iterable[Value]) -> RArray:
        return RArray(self.classes["Array"], list(items))

    def slice_of(self, source: RArray, part: slice = slice(None)) -> RArray:
        array = self.array(())
        self.store.copy_items(array, slice(None), source, part)
        return array

    def hash(self, entries: Entries) -> RHash:
        return RHash(self.classes["Hash"], entries)

    def proc(self, block: Block) -> RProc:
        if block.proc is not None:
            return block.proc
        proc = RProc(self.classes["Proc"])
        proc.block = Block(block.context, self.store.capture(block.outer), proc)
        return proc

    def unwinding(self, value: Value, depth: int | None = None) -> Unwinding:
        return Unwinding(self.classes["Object"], value, depth)

    def modify(self, value: RObject, part: Hashable = None) -> None:
        """Precedes every change to an object. `part` is the one item index or Hash fingerprint that changes."""
        if value.frozen:
            raise self.frozen_error(value)
        if self.written is not None:
            self.written.append((value, part))

    def log(self, value: RObject) -> None:
        """Stands for `modify` before a change that even a frozen object allows."""
        if self.written is not None:
            self.written.append((value, None))

    def frozen_error(self, value: Value) -> GuestError:
        message = f"can't modify frozen {self.shown(self.class_of(value).real)}: "
        return GuestError("FrozenError", message, receiver=value, inspected=value)

    def number(self, value: RObject) -> int:
        """Stands for the object's address."""
        if not value.number:
            self.log(value)
            self.numbered += 1
            value.number = 8 * self.numbered
        return value.number

    def name_of(self, module: RModule) -> str:
        """What the original `Module#to_s` answers."""
        if module.attached is not None:
            attached = module.attached
            return f"#<Class:{self.name_of(attached) if isinstance(attached, RModule) else self.tag(attached)}>"
        if module.target and module.refiner:
            return f"#<refinement:{self.name_of(module.target)}@{self.name_of(module.refiner)}>"
        return module.name or self.tag(module)

    def shown(self, module: RModule, in_name_error: bool = False) -> str:
        """The name for an error message. CRuby calls `to_s`, or for a NameError `name` and, failing that, `inspect`."""
        asked = ["to_s"] if not in_name_error else ["name"] if module.name else ["name", "inspect"]
        for name in asked:
            if not is_original(module.cls, name):
                raise Unsupported(f"an error message about a class that redefines {name}")
        if isinstance(module.attached, RModule) and not is_original(module.attached.cls, "inspect"):
            raise Unsupported("an error message about the singleton class of a module that redefines inspect")
        return self.name_of(module)

    def tag(self, value: RObject, rest: str = "") -> str:
        """What the original `Kernel#to_s` answers, with `rest` before the closing bracket."""
        return f"#<{self.name_of(value.cls.real)}:{self.unspecified.address(self.number(value))}{rest}>"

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
        self._store_ivar(holder, name, value)

    def remove_ivar(self, holder: RObject, name: str) -> Value:
        self.modify(holder)
        index = holder.cls.ivar_indices[name]
        value = holder.ivars[index]
        holder.ivars[index] = ABSENT
        while holder.ivars and holder.ivars[-1] is ABSENT:
            holder.ivars.pop()
        holder.ivar_order = tuple(other for other in holder.ivar_order if other != index)
        return value

    def annotate(self, holder: RObject, name: str, value: Value) -> None:
        """Sets a hidden ivar, even on a frozen object."""
        self.log(holder)
        self._store_ivar(holder, name, value)

    def _store_ivar(self, holder: RObject, name: str, value: Value) -> None:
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


def ivars_of(holder: RObject) -> dict[str, Value]:
    """Hidden ones too, in the order of their first assignment."""
    names = list(holder.cls.ivar_indices)
    return {names[index]: holder.ivars[index] for index in assigned_ivars(holder)}
