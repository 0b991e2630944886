"""A base for the enums whose members are parts of dictionary keys."""

from enum import Enum


class KeyEnum(Enum):
    """Its members hash by identity, in C. A plain Enum's hash their names, in Python."""

    __hash__ = object.__hash__
