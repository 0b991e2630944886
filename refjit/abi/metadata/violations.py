"""What the metadata verifier reports."""

from enum import StrEnum, auto
from typing import TypeAlias

from attrs import frozen


class Rule(StrEnum):
    ORDER = auto()
    CHAIN = auto()
    BOUNDS = auto()
    SEMANTICS = auto()
    RESUMABLE = auto()
    LOCATION = auto()
    GC_MAP = auto()
    VIRTUAL = auto()
    MONITOR = auto()


Fault: TypeAlias = tuple[Rule, str]


@frozen
class Violation:
    rule: Rule
    where: str  # a path into the metadata, such as `points[3].frames[0].locals[2]`
    message: str

    def under(self, path: str) -> "Violation":
        return Violation(self.rule, f"{path}.{self.where}", self.message)

    def __str__(self) -> str:
        return f"{self.where}: {self.rule}: {self.message}"
