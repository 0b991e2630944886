"""The operands of a case: sample values, and every kind of claim that the compiler could hold about each.

A sample gives its class to the profile and its value to a constant. Under any other claim the proof is for all values.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle, islice

from attrs import frozen

from refjit.compiler.profile import SeenBlock
from refjit.lattice.claims import (
    ANY_VALUE,
    Cached,
    Claim,
    Constant,
    Home,
    Mirrored,
    Number,
    Register,
    Stack,
    Unboxed,
    Virtual,
    location_of,
    type_of,
)
from refjit.lattice.state import VirtualObject
from refjit.lattice.types import FIXNUM, FLOAT, MAYBE_ABSENT, NIL_TYPE, Basic, NilOr, Type, is_subtype
from refjit.model.bytecode import Function
from refjit.model.objects.frames import Context, RProc
from refjit.model.objects.lookup import find_method
from refjit.model.objects.values import ABSENT, RArray, RHash, RModule, RObject, RRange, Value
from refjit.model.syntax import compile_program
from refjit.runtime.machine import Machine

DEFINITIONS = """
class Base
  LIMIT = 10
  def plain(value) = value
end

class Point < Base
  attr_accessor :x, :y, :z
  def initialize(x, y) = (@x, @y = x, y)
  def plain(value) = value
  def optional(first, second = 2) = second
  def rest(*values) = values
  def named(key: 1, **others) = key
  def each(value) = yield(value)
  define_method(:closure) { |value| value }
  private def hidden(value) = value
end

Point.new(1, 2).z = 3
RATIO = 1.5
$count = 0
"""
POINT, PAIR, HASH = "Point.new(1, 2.5)", "[1, 2.5]", "{key: 1.5, other: 2}"
PROC, BIG = "proc { |value| value }", "2**70"
LEFT_OUT = "an argument that was left out"  # stands where the others have Ruby source


class Known(str):
    """The source of a sample that is usually virtual, or else constant, since some code is only for such operands."""


@frozen
class Operand:
    """A register, a home or a virtual object in `claim` stands for the slot's own."""

    claim: Claim
    seen: tuple[object, ...] = ()  # what the profile has recorded of it
    virtual: VirtualObject | None = None

    @property
    def is_exact(self) -> bool:
        return isinstance(self.claim, Constant | Virtual) or type_of(self.claim) in self.seen


class Samples:
    """A runtime that has run DEFINITIONS, and has compiled nothing."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.world, self.names = machine.world, machine.heap.names
        self._values: dict[str, Value] = {}
        machine.tiering.compiling = False
        self.value(DEFINITIONS)

    def value(self, source: str) -> Value:
        if source not in self._values:
            self.machine.run(compile_program(f"$sample = ({source})", "sample"))
            self._values[source] = self.world.get_ivar(self.world.globals, "$sample")
            self.names.constant(self._values[source])  # which keeps it from the collector
        return self._values[source]

    def context(self, function: Function, strict: bool = True) -> Context:
        """As if the function were in Point#plain, so that `super` finds a method."""
        point = self.value("Point")
        assert isinstance(point, RModule)
        return self.world.context(function, self.world.top_nesting, find_method(point, "plain"), strict)

    def operands(self, source: str) -> list[Operand]:
        """One for each claim that is true of the value."""
        if source is LEFT_OUT:
            return [Operand(claim) for claim in (self.names.constant(ABSENT), *_in_words(MAYBE_ABSENT))]
        value = self.value(source)
        type = self.names.type_of(value)
        seen = (type, SeenBlock(value.block.context, True)) if isinstance(value, RProc) else (type,)
        found = [Operand(claim, seen) for claim in self._claims(value)]
        return found + [Operand(Virtual(0), seen, described) for described in self._virtual_objects(value)]

    def constant(self, source: str) -> Operand:
        return self.operands(source)[0]

    def in_slot(self, source: str, is_exact: bool = True) -> Operand:
        operand = next(operand for operand in self.operands(source) if isinstance(operand.claim, Stack))
        return operand if is_exact else Operand(ANY_VALUE, operand.seen)

    def usual(self, source: str, is_exact: bool = True) -> Operand:
        """The claim that it has while another operand varies."""
        if not isinstance(source, Known):
            return self.in_slot(source, is_exact)
        virtual = [operand for operand in self.operands(source) if operand.virtual]
        return virtual[1] if virtual else self.constant(source)  # the first has a constant as its first field

    def _claims(self, value: Value) -> list[Claim]:
        type = self.names.type_of(value)
        claims: list[Claim] = [self.names.constant(value)]
        wider = [each for each in Basic if each not in (type, MAYBE_ABSENT) and is_subtype(type, each)]
        claims += _in_words(type, NilOr(FIXNUM if type == NIL_TYPE else type), *wider)
        for location in (Register(0), Home(0)) if type in (FIXNUM, FLOAT) else ():
            exact = Number.FIXNUM if type is FIXNUM else Number.FLOAT
            claims += (
                Mirrored(location, exact),
                Mirrored(location, Number.EITHER),
                *[Unboxed(location)] * (type is FLOAT),
            )
        return claims

    def _virtual_objects(self, value: Value) -> Iterator[VirtualObject]:
        """Between them, each field has each claim that a field can have."""
        keys: tuple[Constant, ...] = ()
        if isinstance(value, RHash):
            keys = tuple(self.names.constant(key) for key, _ in value.entries.values())
            fields = [item for _, item in value.entries.values()]
        elif isinstance(value, RArray | RRange):
            fields = [*value.items]
        elif isinstance(value, RObject) and value.cls.instance_type is RObject and not value.cls.attached:
            fields = [*value.ivars]
        else:
            return
        choices = [[claim for claim in self._claims(field) if not holds_register(claim)] for field in fields]
        shifted = [islice(cycle(claims), index, None) for index, claims in enumerate(choices)]
        for _ in range(max(map(len, choices), default=1)):
            yield VirtualObject(self.names.class_id(value.cls), tuple(map(next, shifted)), keys)


def _in_words(*types: Type) -> list[Claim]:
    return [claim for type in types for claim in (Stack(type), Cached(0, type))]


def holds_register(claim: Claim) -> bool:
    return isinstance(claim, Cached) or isinstance(location_of(claim), Register)


@contextmanager
def samples() -> Iterator[Samples]:
    with closing(Machine(lambda text: None, "x86_64")) as machine:
        yield Samples(machine)
