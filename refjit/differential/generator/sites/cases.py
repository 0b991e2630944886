"""A finished site with its rows, and its text as a case: a method, a warm-up, and a line for each row."""

import re
from collections.abc import Iterable

from attrs import evolve, frozen

from refjit.differential.generator.features import Feature
from refjit.differential.generator.grammar import Grammar
from refjit.differential.generator.sites import arguments, core, dispatch  # noqa: F401 (they add rules)
from refjit.differential.generator.sites.changes import core_redefinition
from refjit.differential.generator.sites.rehearsal import rehearse
from refjit.differential.generator.sites.site import CHANGE, EXPRESSION, Site
from refjit.differential.generator.sites.values import HELPERS, USES
from refjit.differential.generator.text import closed, commas, lines

RESULT = "r0"
_VIEWS = ("", "[0]", "[0].class")  # what a row prints of the result, its use and the receiver: ever less
_TRIES = 8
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


def draw_case(grammar: Grammar, surprises: int, *, redefines_core: bool = False) -> Case:
    """With at most so many rows beside the usual one and a change."""
    for _ in range(_TRIES):
        site = Site(grammar)
        case = _draw(site, surprises, redefines_core)
        if not (site.is_core and grammar.options.rehearsed):
            return case
        setup = lines(case.setup(*map(Row.text, case.rows)), case.method)
        if rows := rehearse(setup, case.rows, Row.text, Row.vaguer):
            return evolve(case, rows=tuple(rows))
    return Case((), (), "nil", (RESULT,), (Row(()),))


def _draw(site: Site, surprises: int, redefines_core: bool) -> Case:
    choose = site.choose
    expression = site.expand(EXPRESSION)
    shown = [RESULT]
    if choose.chance(85):
        typed = site.result.uses if site.result else ()
        shown.append(choose.pick(typed if typed and choose.chance(65) else USES).format(RESULT))
    if site.shows_receiver and site.target in site.operands:
        shown.append(site.target)
    usual = tuple(operand.usual for operand in site.operands.values())
    rows = [Row(values) for values in dict.fromkeys([usual, *_surprising(site, usual, surprises)])]
    if site.grammar.applicable(CHANGE, site) and choose.chance(45):
        rows.insert(choose.pick((1, len(rows))), Row(usual, before=site.expand(CHANGE)))
    elif redefines_core and site.is_core and site.has(Feature.OPERATOR_REDEFINITION) and choose.chance(30):
        rows.append(Row(usual, "", *core_redefinition(site)))
    return Case(tuple(site.definitions), tuple(site.operands), expression, tuple(shown), tuple(rows))


def _surprising(site: Site, usual: tuple[str, ...], count: int) -> list[tuple[str, ...]]:
    """Most rows change one operand. Some change two, as the least fixnum and -1 have to meet."""
    choose, operands = site.choose, list(enumerate(site.operands.values()))
    edges = [(index, value) for index, operand in operands for value in site.allowed(operand.edges)]
    strangers = [(index, value) for index, operand in operands for value in site.allowed(operand.strangers)]
    changes = choose.sample(edges, count - (count + choose.below(4)) // 4)
    changes += choose.sample(strangers, min(count - len(changes), 3))
    rows = []
    for index, value in choose.sample(changes, len(changes)):
        others = [change for change in edges if change[0] != index]
        changed = dict([(index, value), *choose.sample(others, choose.chance(30))])
        rows.append(tuple(changed.get(position, each) for position, each in enumerate(usual)))
    return rows
