"""Drawing a case: its site, how its result is used, and its rows."""

from refjit.differential.generator.features import Feature
from refjit.differential.generator.grammar import Grammar
from refjit.differential.generator.sites import arguments, core, dispatch  # noqa: F401 (they add rules)
from refjit.differential.generator.sites.cases import RESULT, Case, Row
from refjit.differential.generator.sites.changes import core_redefinition
from refjit.differential.generator.sites.rehearsal import rehearsed
from refjit.differential.generator.sites.site import CHANGE, EXPRESSION, Site
from refjit.differential.generator.sites.values import USES

_TRIES = 8


def draw_case(grammar: Grammar, surprises: int, *, redefines_core: bool = False) -> Case:
    """With at most so many rows beside the usual one and a change."""
    for _ in range(_TRIES):
        site = Site(grammar)
        case = _draw(site, surprises, redefines_core)
        if not (site.is_core and grammar.options.rehearsed):
            return case
        if kept := rehearsed(case, silent=grammar.options.silent):
            return kept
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
        rows.append(Row(usual, "", *core_redefinition(site, expression)))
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
