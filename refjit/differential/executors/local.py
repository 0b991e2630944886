"""The executor for this machine, whose workers are forked processes."""

from __future__ import annotations

import os
import signal
import time
import traceback
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Generic, NoReturn, cast

from attrs import frozen

from refjit.differential.executors import Lost, ResultT, TaskT
from refjit.model.errors import BadInput

_GRACE_SECONDS = 0.5  # for a worker to end the processes that it started
_LONGEST_WAIT = 2_000_000  # seconds; poll(2) takes 31 bits of milliseconds


@frozen
class LocalExecutor:
    jobs: int = 1

    def __attrs_post_init__(self) -> None:
        if self.jobs < 1:
            raise BadInput(f"the number of jobs must be at least 1, not {self.jobs}")

    def map(
        self, function: Callable[[TaskT], ResultT], tasks: Iterable[TaskT], timeout: float
    ) -> Generator[ResultT | Lost[TaskT], None, None]:
        pending = iter(tasks)
        with ExitStack() as stack:
            idle = [stack.enter_context(Worker(function, timeout)) for _ in range(self.jobs)]
            busy: list[Worker[TaskT, ResultT]] = []
            while True:
                for worker, task in zip(list(idle), pending, strict=False):
                    worker.submit(task)
                    idle.remove(worker)
                    busy.append(worker)
                if not busy:
                    return
                oldest = busy[0]
                ready = wait([worker.connection for worker in busy], oldest.seconds_left())
                done = next((worker for worker in busy if worker.connection in ready), oldest)
                done = oldest if oldest.seconds_left() == 0 else done
                busy.remove(done)
                idle.append(done)
                yield done.outcome()


class Worker(Generic[TaskT, ResultT]):
    """A forked process that applies one function to a task at a time. It is replaced when it is lost."""

    connection: Connection

    def __init__(self, function: Callable[[TaskT], ResultT], timeout: float) -> None:
        self._function = function
        self._timeout = min(timeout, _LONGEST_WAIT)
        self._pid: int | None = None

    def __enter__(self) -> Worker[TaskT, ResultT]:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def __call__(self, task: TaskT) -> ResultT | Lost[TaskT]:
        self.submit(task)
        return self.outcome()

    def submit(self, task: TaskT) -> None:
        if self._pid is None:
            self._start()
        self._task, self._deadline = task, time.monotonic() + self._timeout
        with suppress(OSError):  # `outcome` finds that it has died
            self.connection.send(task)

    def _start(self) -> None:
        """Signals wait meanwhile: one that came before the pid is noted would leave the worker running."""
        self.connection, theirs = Pipe()
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._pid = os.fork()
            if self._pid == 0:
                _serve(theirs, self._function, blocked)
            theirs.close()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def outcome(self) -> ResultT | Lost[TaskT]:
        if not self.connection.poll(self.seconds_left()):
            self._stop()
            return Lost(self._task, f"no answer within {self._timeout:g} s")
        try:
            result = self.connection.recv()
        except (EOFError, OSError):
            return Lost(self._task, f"the worker {describe_exit(self._stop())}")
        if isinstance(result, Exception):
            raise result
        return cast(ResultT, result)

    def _stop(self) -> int:
        if self._pid is None:
            return 0
        pid, self._pid = self._pid, None
        os.kill(pid, signal.SIGTERM)
        self.connection.poll(_GRACE_SECONDS)  # its end closes as it exits
        os.kill(pid, signal.SIGKILL)
        self.connection.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _serve(connection: Connection, function: Callable[[TaskT], object], blocked: Iterable[int]) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the parent to handle
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        # A copy of any of the parent's pipes or sockets would hide the parent's death from the other end.
        os.closerange(3, connection.fileno())
        os.closerange(connection.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        while True:
            task = connection.recv()
            try:
                result = function(task)
            except Exception as error:
                error.add_note(traceback.format_exc())
                result = error
            connection.send(result)
    finally:
        os._exit(1)


def describe_exit(status: int) -> str:
    """A negative status is a signal, as in `subprocess`."""
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"
