"""Running a case's rows in the reference, to leave out those that have no answer to compare.

A core method may be refused, never end, or answer with an address, and which it does depends on its operands. No table
says so. Only those rows are dropped: one that raises stays, and so does one that crashes the model.
"""

from attrs import evolve

from refjit.differential.generator.sites.cases import Case, Row
from refjit.differential.generator.text import commas, lines, one_line
from refjit.model.errors import LimitReached, Unsupported
from refjit.model.objects.unspecified import Unspecified
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program

STEPS_PER_ROW = 1_200
MAX_OUTPUT = 4_000  # of one row
_END_OF_ROW = ":end_of_row"


class _Unspecified(Exception):
    pass


def rehearsed(case: Case, *, silent: bool) -> Case | None:
    """The case with the rows that have an answer, or None if the usual row has none.

    A row whose output is unspecified is tried again, printing less. A silent one may be unspecified, since both
    tiers make the same choice.
    """
    kept: list[Row] = []
    left = list(case.rows)
    while left:
        done, unspecified = _run(_source(case, left, silent), len(left), silent)
        kept, left = kept + left[:done], left[done:]
        if left and unspecified and (again := left[0].vaguer()):
            left = [again, *left[1:]] if kept else [row.vaguer() or row for row in left]
        elif not kept:
            return None
        else:
            del left[:1]
    return evolve(case, rows=tuple(kept))


def _source(case: Case, rows: list[Row], silent: bool) -> str:
    """Most rows share one method, which is quicker to parse and to print from than a line of the case."""
    names = commas(case.names)
    answer = f"(case0({names}) rescue $!.class)"
    shared = one_line(f"try0({names})", f"{answer}; p({_END_OF_ROW})" if silent else f"p(*{answer}, {_END_OF_ROW})")
    calls = lines(
        *(
            lines(row.text(silent=silent), f"p({_END_OF_ROW})")
            if row.view or row.before
            else f"try0({commas(row.values)})"
            for row in rows
        )
    )
    return lines(case.setup(calls), case.method, shared, calls)


def _run(source: str, rows: int, silent: bool) -> tuple[int, bool]:
    """How many rows ran well, and whether the next one used something unspecified."""
    unspecified, done, written = Unspecified(), 0, 0

    def write(text: str) -> None:
        nonlocal done, written
        written += len(text)
        if unspecified.used and not silent:
            raise _Unspecified
        if written > MAX_OUTPUT:
            raise LimitReached("too much output")
        if text.startswith(_END_OF_ROW):
            done, written = done + 1, 0

    def write_error(_: str) -> None:
        raise LimitReached("standard error is not compared")

    try:
        run_reference(compile_program(source, "-"), STEPS_PER_ROW * (rows + 2), write, write_error, unspecified)
    except _Unspecified:
        return done, True
    except (Unsupported, LimitReached):
        return done, False
    except Exception:  # a bug, which the program will show to whoever runs it
        return rows, False
    return done, False
