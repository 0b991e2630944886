"""Working through many programs, so that trouble with one costs only its own result."""

import signal
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import refjit
from refjit.cli import signals
from refjit.cli.status import as_refjit_error
from refjit.model.errors import BadInput, LimitReached, RefjitError

TaskT = TypeVar("TaskT")
ResultT = TypeVar("ResultT")

_PATIENCE_SECONDS = 7 * 24 * 3600  # a task is bounded by its steps, not by time


def programs(paths: Iterable[str]) -> Iterator[str]:
    """Each once. A folder stands for the .rb files under it; one without any is kept, for `read` to report."""
    for path in dict.fromkeys(paths):
        inside = Path(path).rglob("*.rb") if path not in ("-", "") else ()
        yield from sorted(str(file) for file in inside if file.is_file()) or [path]


def read(path: str) -> str:
    if path not in ("-", "") and Path(path).is_dir():
        raise BadInput(f"there are no .rb files in {path}")
    return refjit.read_source(path)


def attempt(function: Callable[[TaskT], ResultT], task: TaskT) -> ResultT | RefjitError:
    try:
        return function(task)
    except Exception as error:
        return as_refjit_error(error).with_traceback(None)


def in_order(
    function: Callable[[TaskT], ResultT], tasks: Sequence[TaskT], jobs: int
) -> Generator[ResultT | RefjitError, None, None]:
    """The outcome of each task, as soon as it and all before it are done."""
    jobs = min(jobs, len(tasks))
    if jobs <= 1:
        yield from (attempt(function, task) for task in tasks)
        return
    from refjit.differential.executor import LocalExecutor, Lost

    work = partial(_work, function, tasks)
    done: dict[int | None, ResultT | RefjitError] = {}
    outcomes = LocalExecutor(jobs).map(work, range(len(tasks)), _PATIENCE_SECONDS)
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
