"""The type lattice: Fixnum, Float and each class lie flat, each under its `NilOr`, and all under Value."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Final, TypeAlias

from attrs import frozen

from refjit.abi.enums import KeyEnum
from refjit.abi.layout import ClassId


class Basic(KeyEnum):
    FIXNUM = "Fixnum"
    FLOAT = "Float"  # flonum or on the heap
    VALUE = "Value"
    MAYBE_ABSENT = "MaybeNone"  # a value, or an optional argument left out


FIXNUM: Final = Basic.FIXNUM
FLOAT: Final = Basic.FLOAT
VALUE: Final = Basic.VALUE
MAYBE_ABSENT: Final = Basic.MAYBE_ABSENT


@frozen
class Instance:
    """Of exactly this class."""

    class_id: int


@frozen
class NilOr:
    type: Type  # Fixnum, Float or an Instance other than nil's


class Declared(ABC):
    """Another JIT's type. The oracle judges claims that have one; the compiler makes none."""

    name: str
    is_empty: bool

    @abstractmethod
    def contains(self, value: Any) -> Any:
        """Whether it holds the value, both as terms of the prover."""


Type: TypeAlias = Basic | Instance | NilOr | Declared

NIL_TYPE: Final = Instance(ClassId.NIL)


def join_types(left: Type, right: Type) -> Type:
    if left == right:
        return left
    if MAYBE_ABSENT in (left, right):
        return MAYBE_ABSENT
    if VALUE in (left, right):
        return VALUE
    if left == NIL_TYPE or right == NIL_TYPE:
        return NilOr(without_nil(right if left == NIL_TYPE else left))
    return NilOr(without_nil(left)) if without_nil(left) == without_nil(right) else VALUE


def without_nil(type: Type) -> Type:
    return type.type if isinstance(type, NilOr) else type


def is_subtype(narrow: Type, wide: Type) -> bool:
    return join_types(narrow, wide) == wide
