"""A claim as it is shown: in the notation, and in plain words."""

from typing import Literal, TypeAlias, assert_never

from attrs import frozen

from refjit.explain.words import show_value
from refjit.lattice.claims import (
    ABSENT,
    NUMBER_TYPES,
    Cached,
    Claim,
    Constant,
    Dead,
    Kind,
    Location,
    Mirrored,
    Number,
    Register,
    Stack,
    Unboxed,
    Virtual,
)
from refjit.lattice.notation import Notation
from refjit.lattice.types import FIXNUM, FLOAT, MAYBE_ABSENT, NIL_TYPE, VALUE, NilOr, Type
from refjit.model.objects.values import RModule
from refjit.runtime.memory.names import MachineNames
from refjit.runtime.notation import class_name, notation_for

ClaimKind: TypeAlias = Literal["slot", "unboxed", "mirrored", "register", "constant", "virtual", "dead"]

_TYPES: dict[Type, str] = {
    FIXNUM: "a small Integer",
    FLOAT: "a Float",
    VALUE: "any value",
    MAYBE_ABSENT: "an optional argument that may have been left out",
    NIL_TYPE: "nil",
}


@frozen
class ClaimView:
    text: str
    kind: ClaimKind
    meaning: str


def place(location: Location) -> str:
    return f"register f{location.index}" if isinstance(location, Register) else f"home h{location.index}"


class DisplayNotation(Notation):
    """Names a constant object, which the notation only numbers. It is for reading, and cannot be parsed."""

    def __init__(self, names: MachineNames) -> None:
        named = notation_for(names)
        super().__init__(named.classes, named.symbols)
        self.names = names

    def literal(self, constant: Constant) -> str:
        if constant.kind is not Kind.OBJECT:
            return super().literal(constant)
        value, world = self.names.value(constant), self.names.world
        if isinstance(value, RModule) and value.name:
            return class_name(world, value)
        return (
            "main" if value is world.main else class_name(world, world.class_of(value).real) + super().literal(constant)
        )


class ClaimWriter:
    def __init__(self, names: MachineNames) -> None:
        self.names = names
        self.notation = DisplayNotation(names)
        self.views: dict[Claim, ClaimView] = {}  # all that have been asked for

    def view(self, claim: Claim) -> ClaimView:
        if claim not in self.views:
            kind, meaning = self._describe(claim)
            self.views[claim] = ClaimView(self.notation.show(claim), kind, meaning[0].upper() + meaning[1:])
        return self.views[claim]

    def _describe(self, claim: Claim) -> tuple[ClaimKind, str]:
        match claim:
            case Stack(type):
                return "slot", f"{self.describe_type(type)}, in its stack slot."
            case Unboxed(location):
                return "unboxed", f"a Float, unboxed in {place(location)}. Its stack slot is stale."
            case Mirrored(location, kind):
                number = (
                    "a small Integer or a Float" if kind is Number.EITHER else self.describe_type(NUMBER_TYPES[kind])
                )
                return "mirrored", f"{number} in its stack slot, with an unboxed copy in {place(location)}."
            case Cached(register, type):
                return "register", f"{self.describe_type(type)}, in register r{register}. Its stack slot is stale."
            case Constant() if claim == ABSENT:
                return "constant", "an optional argument that was left out."
            case Constant():
                return "constant", f"known to be {show_value(self.names.value(claim))}, so it need not be stored."
            case Virtual(number):
                return "virtual", f"virtual object {number}: it is not allocated, and each field has a claim."
            case Dead():
                return "dead", "nothing will read this slot."
        assert_never(claim)

    def describe_type(self, type: Type) -> str:
        if isinstance(type, NilOr):
            return f"nil or {self.describe_type(type.type)}"
        if type in _TYPES:
            return _TYPES[type]
        cls, world = self.names.class_of(type), self.names.world
        return "the main object" if cls.attached is world.main else f"an instance of {class_name(world, cls)}"
