"""Working through many programs, so that trouble with one costs only its own result."""

import math
import signal
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from refjit.cli import signals
from refjit.cli.status import attempt
from refjit.model.errors import LimitReached, RefjitError

TaskT = TypeVar("TaskT")
ResultT = TypeVar("ResultT")


def in_order(
    function: Callable[[TaskT], ResultT], tasks: Sequence[TaskT], jobs: int
) -> Generator[ResultT | RefjitError, None, None]:
    """The outcome of each task, as soon as it and all before it are done."""
    jobs = min(jobs, len(tasks))
    if jobs <= 1:
        yield from (attempt(function, task) for task in tasks)
        return
    from refjit.differential.executors import Lost
    from refjit.differential.executors.local import LocalExecutor

    work = partial(_work, function, tasks)
    done: dict[int | None, ResultT | RefjitError] = {}
    outcomes = LocalExecutor(jobs).map(work, range(len(tasks)), math.inf)  # a task is bounded by its steps
    with signals.supervising(), closing(outcomes):
        for index in range(len(tasks)):
            while index not in done:
                outcome = next(outcomes)
                if isinstance(outcome, Lost):
                    done[outcome.task] = LimitReached(outcome.reason)
                else:
                    done[outcome[0]] = outcome[1]
            yield done.pop(index)


def _work(
    function: Callable[[TaskT], ResultT], tasks: Sequence[TaskT], index: int
) -> tuple[int, ResultT | RefjitError]:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # it has no children to end
    return index, attempt(function, tasks[index])
