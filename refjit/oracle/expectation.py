"""What a program should do, according to refjit's interpreter or to another Ruby."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from attrs import frozen

from refjit.differential.reducer.splices import apply, replace
from refjit.differential.reducer.tree import of_type, parse
from refjit.model.objects.encodings import to_bytes, to_text
from refjit.model.objects.unspecified import Unspecified
from refjit.oracle.scratch import Case

_ADDRESS = re.compile("0x[0-9a-f]{16}")


@frozen
class Answer:
    output: str
    errors: str  # what the program wrote to standard error, and then `uncaught`
    uncaught: str  # the report of the exception that ended it
    status: int
    steps: int
    unspecified: Unspecified
    certain_lines: int  # that were printed before the run used anything unspecified that has no variations
    slept: float  # seconds, which pass at once in refjit
    compacts: bool  # so an object's address may change

    @property
    def written(self) -> str:
        return self.errors.removesuffix(self.uncaught)

    def masked(self, line: str) -> str:
        """A line of the output, with `0x...` for each address that refjit put there."""
        return "0x...".join(self._split(line)[0])

    def matches(self, line: str, other: str, paired: dict[str, str]) -> bool:
        """Whether another run's line is the same as this run's, but for those addresses.

        `paired` collects the other run's address for each, since an object keeps one. Two may share it, in turn.
        """
        around, addresses = self._split(line)
        if not addresses:
            return line == other
        found = re.fullmatch("(0x[0-9a-f]{1,16})".join(map(re.escape, around)), other)
        if found is None:
            return False
        pairs = zip(addresses, found.groups(), strict=True)
        return self.compacts or all(paired.setdefault(ours, theirs) == theirs for ours, theirs in pairs)

    def _split(self, line: str) -> tuple[list[str], list[str]]:
        """The text around refjit's addresses, and the addresses."""
        around, addresses, start = [], [], 0
        for found in _ADDRESS.finditer(line):
            if found[0] in self.unspecified.addresses:
                around.append(line[start : found.start()])
                addresses.append(found[0])
                start = found.end()
        return [*around, line[start:]], addresses


def _without_comments(source: str) -> str:
    """A comment uses nothing, and the header of a finding names its JIT."""
    data = to_bytes(source)
    return to_text(apply(data, [replace(node) for node in of_type(parse(data), ["comment"])]))


class Expectation(ABC):
    """Making one raises a `RefjitError` if there is no answer."""

    answer: Answer
    constants: Mapping[str, str]  # as `Engine` has them

    def __init__(self, case: Case, path: Path) -> None:
        self.path = path
        self.folder = path.parents[len(case.layout.main.parts) - 1] if case.layout else path.parent
        self._case = case

    @cached_property
    def texts(self) -> list[str]:
        return list(map(_without_comments, self._case.texts))

    def names(self, pattern: str) -> bool:
        """Whether the program's text has whole words that match."""
        return any(re.search(rf"(?<!\w)(?:{pattern})\b", text) for text in self.texts)

    @property
    def compacts(self) -> bool:
        return self.names(r"GC\W+\w*compact\w*")

    @property
    def finds_its_files(self) -> bool:
        return True

    @property
    def may_go_deep(self) -> bool:
        return self.answer.unspecified.deep_stack

    @property
    @abstractmethod
    def may_vary(self) -> bool: ...

    @abstractmethod
    def variations(self) -> Iterator[Answer | None]:
        """Other answers that are as right as the first. None stands for a run that had no answer."""

    @abstractmethod
    def answer_with(self, constants: Mapping[str, str]) -> Answer | None:
        """The answer if these had another engine's values, which shows a read that the text does not."""

    @abstractmethod
    def may_need_more_than(self, seconds: float) -> bool:
        """Whether a correct but slow engine could take so long."""
