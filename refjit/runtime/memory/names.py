"""Numbers for classes, contexts, symbols and embedded constants, by which machine words refer to them."""

from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar, cast

from refjit.abi.layout import ClassId, context_word
from refjit.abi.words import bits_float, fits_fixnum, float_bits
from refjit.lattice.claims import ABSENT, FALSE, NIL, TRUE, Constant, Kind
from refjit.lattice.types import FIXNUM, FLOAT, Instance, Type
from refjit.model.objects import values
from refjit.model.objects.frames import Context, Frame, RProc
from refjit.model.objects.values import RModule, RObject, Symbol, Value
from refjit.model.objects.world import World

T = TypeVar("T", bound=Hashable)

_CORE_CLASSES = ("NilClass", "TrueClass", "FalseClass", "Symbol", "Float", "Integer", "Array", "Hash", "Range")
_SINGLETONS: dict[Constant, Value] = {NIL: None, TRUE: True, FALSE: False, ABSENT: values.ABSENT}


class _InMemory(Protocol):
    address: int


def address_of(frame: Frame) -> int:
    """Every frame in the machine is a view of one in its memory."""
    return cast(_InMemory, frame).address


class Numbering(Generic[T]):
    def __init__(self) -> None:
        self.things: list[T] = []
        self.numbers: dict[T, int] = {}

    def number(self, thing: T) -> int:
        number = self.numbers.get(thing)
        if number is None:
            number = self.numbers[thing] = len(self.things)
            self.things.append(thing)
        return number


class MachineNames:
    """Whatever has a number is a GC root."""

    def __init__(self, world: World, encode: Callable[[Value], int]) -> None:
        self.world = world
        self.encode = encode
        self.classes: Numbering[RModule] = Numbering()
        self.classes.things = [world.classes[name] for name in ("BasicObject", *_CORE_CLASSES)]  # no cell has class 0
        self.classes.numbers = {self.classes.things[number]: int(number) for number in ClassId}
        self.contexts: Numbering[Context] = Numbering()
        self.symbols: Numbering[Symbol] = Numbering()
        self.objects: Numbering[RObject] = Numbering()
        self.embedded: dict[Constant, int] = {}
        self._instances: dict[RModule, Instance] = {}

    def constant(self, value: Value) -> Constant:
        if type(value) is int:
            return Constant(Kind.INTEGER, value)
        if isinstance(value, float):
            return Constant(Kind.FLOAT, float_bits(value))
        if isinstance(value, Symbol):
            return Constant(Kind.SYMBOL, self.symbols.number(value))
        if isinstance(value, RObject):
            return Constant(Kind.OBJECT, self.objects.number(value))
        return next(constant for constant, named in _SINGLETONS.items() if named is value)

    def value(self, constant: Constant) -> Value:
        match constant.kind:
            case Kind.INTEGER:
                return constant.payload
            case Kind.FLOAT:
                return bits_float(constant.payload)
            case Kind.SYMBOL:
                return self.symbols.things[constant.payload]
            case Kind.OBJECT:
                return self.objects.things[constant.payload]
        return _SINGLETONS[constant]

    def word(self, constant: Constant) -> int:
        word = self.embedded.get(constant)
        if word is None:
            word = self.embedded[constant] = self.encode(self.value(constant))
        return word

    def class_id(self, cls: RModule) -> int:
        return self.classes.number(cls)

    def class_of(self, type: Type) -> RModule:
        if isinstance(type, Instance):
            return self.classes.things[type.class_id]
        return self.world.classes["Integer" if type is FIXNUM else "Float"]

    def type_of(self, value: Value) -> Type:
        if type(value) is int and fits_fixnum(value):
            return FIXNUM
        if type(value) is float:
            return FLOAT
        cls = self.world.class_of(value)
        return self._instances.get(cls) or self._instances.setdefault(cls, Instance(self.classes.number(cls)))

    def context_word(self, context: Context) -> int:
        return context_word(self.contexts.number(context))

    def environment(self, proc: RProc) -> int:
        self.objects.number(proc)
        return address_of(proc.block.outer)

    def context(self, word: int) -> Context:
        return self.contexts.things[word >> 1]
