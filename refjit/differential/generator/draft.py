"""The state of a program while it is being generated, which all of its environments share."""

from collections import Counter
from collections.abc import Callable
from typing import Generic

from attrs import Factory, define, frozen

from refjit.differential.generator.grammar import Env, Grammar
from refjit.differential.generator.numbers import Edge, Kind
from refjit.differential.generator.signatures import Signature
from refjit.differential.generator.text import closed

STAGES = 3  # the late rounds in which a surprise can come


@frozen
class Variable:
    """A local, or any other place that reads like one: `@x1`, `$g1`, `cell1.x`, `pair1[0]`."""

    text: str
    kind: Kind
    writable: bool = True

    @property
    def is_local(self) -> bool:
        return self.text.isidentifier() and self.text.islower()


@define
class Class:
    name: str
    ivars: list[Variable] = Factory(list)
    members: list[str] = Factory(list)

    @property
    def instance(self) -> str:
        """The constant that holds its long-lived instance."""
        return self.name.upper()

    def __str__(self) -> str:
        return f"{closed(f'class {self.name}', *self.members)}\n{self.instance} = {self.name}.new"


@define
class Method:
    name: str
    owner: Class | None  # None at the top level
    signature: Signature
    result: Kind
    work: int = 0  # of one call
    yields: int = 0  # how often one call runs its block

    @property
    def owner_name(self) -> str:
        return self.owner.name if self.owner else "Object"


@define
class Draft(Grammar, Generic[Env]):
    repetitions: int
    edges: list[Edge]  # few, so that independently drawn operands often share one
    unstable_operator: str  # the one operator that may be redefined; loops count without it
    work: int = 0  # rules expanded, times how often each runs in a round
    definitions: list[str | Class] = Factory(list)
    methods: list[Method] = Factory(list)
    finished: list[Method] = Factory(list)  # only these may be called again, so calls form no cycle
    shared: list[Variable] = Factory(list)  # globals and constants
    escaped: list[Callable[[Env], str]] = Factory(list)  # each writes a use of an escaped proc, binding or object
    before_round: list[str] = Factory(list)
    last_mentioned: str = ""  # a variable
    _names: Counter[str] = Factory(Counter)
    _defined: set[str] = Factory(set)

    @property
    def rounds(self) -> int:
        return self._stage(STAGES) + 1

    @property
    def late_rounds(self) -> list[int]:
        return [self._stage(stage) for stage in range(STAGES)]

    def late_round(self) -> int:
        return self.choose.pick(self.late_rounds)

    def _stage(self, stage: int) -> int:
        return self.repetitions + stage * max(1, self.repetitions // STAGES)

    def number(self, stem: str) -> int:
        self._names[stem] += 1
        return self._names[stem]

    def name(self, stem: str) -> str:
        return f"{stem}{self.number(stem)}"

    def once(self, name: str, definition: Callable[[], str]) -> str:
        """Returns `name`, which is defined when first asked for."""
        if name not in self._defined:
            self._defined.add(name)
            self.definitions.append(definition())
        return name

    def successor(self, counter: str) -> str:
        return f"{counter}.succ" if self.unstable_operator == "+" else f"{counter} + 1"
