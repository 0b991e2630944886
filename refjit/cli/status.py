"""Exit statuses, and the errors that stand for them."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

from refjit.model.errors import BadInput, LimitReached, RefjitError

TaskT = TypeVar("TaskT")
ResultT = TypeVar("ResultT")

OK = 0
FINDING = 1
NO_VERDICT = LimitReached.status


def most_serious(statuses: Iterable[int]) -> int:
    """A finding, then bad input, then a refusal, then a limit."""
    return min(filter(None, statuses), default=OK)


def attempt(function: Callable[[TaskT], ResultT], task: TaskT) -> ResultT | RefjitError:
    try:
        return function(task)
    except Exception as error:
        return as_refjit_error(error).with_traceback(None)


def as_refjit_error(error: Exception) -> RefjitError:
    """What to tell the user, in place of a traceback."""
    match error:
        case RefjitError():
            return error
        case MemoryError():
            return LimitReached("out of memory")
        case RecursionError():
            return LimitReached("the input is nested past the limit of Python's stack")
        case OSError(strerror=str(reason)):
            return BadInput(f"{error.filename}: {reason}" if error.filename else reason)
    if os.environ.get("REFJIT_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    return LimitReached(f"internal error: {error!r}. This is a bug in refjit; REFJIT_TRACEBACK=1 shows where")
