"""A finished site with its rows, and its text as a case: a method, a warm-up, and a line for each row."""

import re
from collections.abc import Iterable

from attrs import evolve, frozen

from refjit.differential.generator.sites.values import HELPERS
from refjit.differential.generator.text import closed, commas, lines

RESULT = "r0"
_VIEWS = ("", "[0]", "[0].class")  # what a row prints of the result, its use and the receiver: ever less
_OWN_NAME = re.compile(r"\b([A-Za-z]+)0\b")


@frozen
class Row:
    values: tuple[str, ...]
    view: str = ""
    before: str = ""  # a change
    after: str = ""  # undoes it

    def text(self, *, silent: bool = False) -> str:
        answer = f"(case0({commas(self.values)}){self.view} rescue $!.class)"
        if self.after:  # the changed method may be one that printing needs
            return lines(self.before, f"answer = {answer}", self.after, report("answer", silent=silent))
        return lines(self.before, report(answer, silent=silent))

    def vaguer(self) -> "Row | None":
        return None if self.view == _VIEWS[-1] else evolve(self, view=_VIEWS[_VIEWS.index(self.view) + 1])


@frozen
class Case:
    definitions: tuple[str, ...]
    names: tuple[str, ...]  # of the operands
    expression: str
    shown: tuple[str, ...]  # `RESULT`, and then its use and the receiver
    rows: tuple[Row, ...]  # the usual one first

    def setup(self, *texts: str) -> str:
        """The definitions that the texts need."""
        return lines(*_needed(self.definitions, lines(self.expression, *self.shown, *texts)))

    @property
    def method(self) -> str:
        return closed(f"def case0({commas(self.names)})", f"{RESULT} = {self.expression}", f"[{commas(self.shown)}]")

    def text(self, repetitions: int, *, silent: bool) -> str:
        usual, *others = self.rows
        warm_up = f"(case0({commas(usual.values)}) rescue nil) while (n += 1) < {repetitions}"
        rows = lines(*(row.text(silent=silent) for row in (usual, *others, *[usual] * bool(others))))
        return lines(self.setup(rows), self.method, "n = 0", warm_up, rows)


def report(answer: str, *, silent: bool) -> str:
    return f"ANSWERS0.push({answer})" if silent else f"p({answer})"


def numbered(text: str, number: int) -> str:
    return _OWN_NAME.sub(rf"\g<1>{number}", text)


def _needed(definitions: Iterable[str], text: str) -> list[str]:
    """Leaves out each class and module that nothing names."""
    needed: list[str] = []
    for definition in reversed([*HELPERS.values(), *definitions]):
        defined = re.match(r"(?:class |module )(\w+)|(\w+) = ", definition)
        if not defined or re.search(rf"\b{defined[1] or defined[2]}\b", text):
            needed.append(definition)
            text += "\n" + definition
    return needed[::-1]
