"""Running a site's rows in the reference, to leave out those that have no answer to compare.

A core method may be refused, never end, or answer with an address, and which it does depends on its operands. No table
says so. Only those rows are dropped: one that raises stays, and so does one that crashes the model.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from refjit.model.errors import LimitReached, Unsupported
from refjit.model.objects.unspecified import Unspecified
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program

T = TypeVar("T")

MAX_STEPS = 2_500  # of one row
MAX_OUTPUT = 4_000
_MARK = "\0\0\0"


class _Unspecified(Exception):
    pass


def rehearse(setup: str, rows: Sequence[T], write: Callable[[T], str], vaguer: Callable[[T], T | None]) -> list[T]:
    """The rows that have an answer. One whose output is unspecified is tried again as `vaguer` has it print.

    The first row is the usual one. If that has no answer, none is returned.
    """
    kept: list[T] = []
    left = list(rows)
    while left:
        done, unspecified = _run(setup, [write(row) for row in left])
        kept, left = kept + left[:done], left[done:]
        if not left:
            break
        if unspecified and (again := vaguer(left[0])):
            left = [again, *left[1:]] if kept else [vaguer(row) or row for row in left]
        elif kept:
            del left[0]
        else:
            break
    return kept


def _run(setup: str, statements: list[str]) -> tuple[int, bool]:
    """How many statements ran well, and whether the next one used something unspecified."""
    unspecified, done, written = Unspecified(), 0, 0

    def write(text: str) -> None:
        nonlocal done, written
        written += len(text)
        if unspecified.used:
            raise _Unspecified
        if written > MAX_OUTPUT:
            raise LimitReached("too much output")
        if text == _MARK:
            done, written = done + 1, 0

    def write_error(_: str) -> None:
        raise LimitReached("standard error is not compared")

    source = "\n".join([setup, *(f'{statement}\nprint "\\0\\0\\0"' for statement in statements)])
    try:
        run_reference(
            compile_program(source, "-"), MAX_STEPS * (2 + len(statements) // 3), write, write_error, unspecified
        )
    except _Unspecified:
        return done, True
    except (Unsupported, LimitReached):
        return done, False
    except Exception:  # a bug, which the program will show to whoever runs it
        return len(statements), False
    return done, False
