"""The class hierarchy that declared types refer to.

It is open: a class may have subclasses that nobody named. No type can tell those of one class apart, so one unnamed
subclass stands for them all. Any other unnamed class is under Object.
"""

from collections.abc import Iterator, Mapping

from refjit.abi.layout import ClassId
from refjit.lattice.notation import NUMBER_LIMIT, Notation
from refjit.lattice.types import FIXNUM, FLOAT, VALUE, Instance, Type
from refjit.model.errors import BadInput
from refjit.oracle.lattices.value_sets import ValueSet, combined, of_type

_UNDER_OBJECT = "NilClass TrueClass FalseClass Symbol Numeric String Array Hash Range Set Regexp Proc Module"
_SUPERCLASSES = {
    "Object": "BasicObject",
    **dict.fromkeys(_UNDER_OBJECT.split(), "Object"),
    "Integer": "Numeric",
    "Float": "Numeric",
    "Class": "Module",
}
_FINAL = frozenset({"NilClass", "TrueClass", "FalseClass", "Symbol", "Integer", "Float", "Class"})
_NUMBERS: dict[str, tuple[Type, ...]] = {"Integer": (FIXNUM, Instance(ClassId.BIGNUM)), "Float": (FLOAT,)}


class Hierarchy:
    def __init__(self, declared: Mapping[str, str]) -> None:
        """`declared` gives the superclass of each class."""
        self._superclasses = {**_SUPERCLASSES, **declared}
        self.names = {"BasicObject", *self._superclasses}
        self.ids = {name: number for number, name in Notation().classes.items()}
        self._kinds: dict[str, ValueSet] = {}
        for name, superclass in declared.items():
            if _SUPERCLASSES.get(name, superclass) != superclass or name in ("BasicObject", "Bignum"):
                raise BadInput(f"the class {name} is built in, and not as a subclass of {superclass!r:.80}")
            if superclass not in self.names:
                raise BadInput(f'the superclass of {name}, {superclass!r:.80}, is not among the "classes"')
            if superclass in _FINAL:
                raise BadInput(f"{name} can have no instances, as a subclass of {superclass}")
        self._ancestors = {name: self._lineage(name) for name in sorted(self.names)}
        for name in self._ancestors:
            for label in _labels(name):
                self.ids.setdefault(label, NUMBER_LIMIT + len(self.ids))

    def _lineage(self, name: str) -> set[str]:
        lineage = {name}
        while name := self._superclasses.get(name, ""):
            if name in lineage:
                raise BadInput(f"the class {name} inherits from itself")
            lineage.add(name)
        return lineage

    def kind_of(self, name: str) -> ValueSet:
        """The instances of the class, and of every subclass."""
        if name not in self._kinds:
            inside = [each for each, ancestors in self._ancestors.items() if name in ancestors]
            if "Object" in inside:
                outside = [each for each in self._ancestors if each not in inside]
                values = combined(f"KindOf({name})", "except", [of_type(VALUE), *self._instances(outside)])
            else:
                values = combined(f"KindOf({name})", "|", list(self._instances(inside)))
            self._kinds[name] = values
        return self._kinds[name]

    def _instances(self, names: list[str]) -> Iterator[ValueSet]:
        for name in names:
            yield from map(of_type, _NUMBERS.get(name) or [Instance(self.ids[label]) for label in _labels(name)])


def _labels(name: str) -> list[str]:
    """As a counterexample calls the class and its unnamed subclass."""
    return [name] if name in _FINAL else [name, f"a subclass of {name}"]
