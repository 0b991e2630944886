"""The answer to a `lattice` question."""

from collections.abc import Callable

from refjit.lattice.claims import Claims
from refjit.model.errors import BadInput
from refjit.oracle.ask_question import Answer, Question
from refjit.oracle.ask_verdicts import judge_join
from refjit.oracle.lattices import checks
from refjit.oracle.lattices.checks import LAWS, Case, Tally
from refjit.oracle.lattices.declarations import DeclaredNotation
from refjit.oracle.lattices.table import Table
from refjit.wording import count

EXAMPLES = 3
MAX_EXAMPLES = 10_000


def lattice_answer(question: Question) -> Answer:
    assert isinstance(question.notation, DeclaredNotation)
    laws, splits, wanted = _options(question)
    table = Table(question, question.notation)

    def run(check: Callable[[Table, Tally], None]) -> Tally:
        check(table, tally := Tally(wanted))
        return tally

    shared, alone = run(checks.shared_registers), run(checks.one_slot)  # in this order, for a quick refusal
    by_law = {name: run(LAWS[name]) for name in laws}
    unsound = alone.examples + ([] if splits else shared.examples)
    answer: Answer = {"sound": not unsound, "lawful": not any(tally.failed for tally in by_law.values())}
    if unsound:
        verdict = judge_join(*_frames(table, unsound[0]), table.notation)
        answer["counterexample"] = verdict["counterexample"]
    reports = {
        "one_slot": _report(alone, lambda case: _join_question(table, case)),
        "shared_registers": _report(shared, lambda case: _join_question(table, case)),
        **{name: _report(tally, lambda case: _broken_law(table, case)) for name, tally in by_law.items()},
    }
    return answer | {"covers": _covers(table, shared, splits, by_law), "checks": reports}


def _options(question: Question) -> tuple[list[str], bool, int]:
    laws = question.texts("laws", "laws", len(LAWS)) if question.has("laws") else list(LAWS)
    if not set(laws) <= set(LAWS):
        raise BadInput(f'"laws" must be a list of some of {", ".join(LAWS)}')
    splits = question.fields["splits_registers"] if question.has("splits_registers") else False
    if not isinstance(splits, bool):
        raise BadInput('"splits_registers" must be true or false')
    wanted = question.fields["examples"] if question.has("examples") else EXAMPLES
    if type(wanted) is not int or not 1 <= wanted <= MAX_EXAMPLES:
        raise BadInput(f'"examples" must be a whole number from 1 to {MAX_EXAMPLES:,}')
    return laws, splits, wanted


def _covers(table: Table, shared: Tally, splits: bool, by_law: dict[str, Tally]) -> str:
    parts = [f"every value of the {count(table.size, 'claim')} listed, in frames of any size"]
    if splits and shared.failed:
        parts.append(f"taken on trust is that you split the register in {count(shared.failed, 'case')}")
    if any(place is not None for place in table.places):
        parts.append("a register that neither edge names is taken to be a free one")
    if unchecked := [name for name in LAWS if name not in by_law]:
        parts.append(f"laws not checked: {', '.join(unchecked)}")
    if missed := sum(tally.not_covered for tally in by_law.values()):
        parts.append(f"associativity is not checked for {count(missed, 'triple')} whose inner join has no row")
    return "; ".join(parts)


def _report(tally: Tally, describe: Callable[[Case], Answer]) -> Answer:
    report: Answer = {"cases": tally.cases, "failed": tally.failed}
    if tally.not_covered:
        report["not_covered"] = tally.not_covered
    if tally.examples:
        report["examples"] = list(map(describe, tally.examples))
    return report


def _frames(table: Table, case: Case) -> tuple[Claims, Claims, Claims]:
    def frame(numbers: Case) -> Claims:
        return tuple(table.claims[number] for number in numbers)

    left, right = case[::2], case[1::2]
    joined = tuple(table.results[row][column] for row, column in zip(left, right, strict=True))
    return frame(left), frame(right), frame(joined)


def _join_question(table: Table, case: Case) -> Answer:
    frames = zip(("left", "right", "proposed"), _frames(table, case), strict=True)
    return {"op": "join", **{name: list(map(table.notation.show, frame)) for name, frame in frames}}


def _broken_law(table: Table, case: Case) -> Answer:
    """The operands, and the two sides that should have been one claim."""
    results, (first, *others) = table.results, case
    match others:
        case [second, third]:
            inner_left, inner_right = table.rows[results[first][second]], table.rows[results[second][third]]
            assert inner_left is not None and inner_right is not None
            sides = results[inner_left][third], results[first][inner_right]
        case [second]:
            sides = results[first][second], results[second][first]
        case _:
            sides = results[first][first], first
    return {"claims": list(map(table.shown, case)), "sides": list(map(table.shown, sides))}
