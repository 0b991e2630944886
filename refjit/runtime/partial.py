"""Running a program for the sake of its compiled code, which is worth having however the run ends."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from time import monotonic
from typing import NamedTuple

from refjit.compiler.settings import Settings
from refjit.model.errors import BadInput, RefjitError
from refjit.model.program import Program
from refjit.runtime.installed import Installed
from refjit.runtime.machine import Machine
from refjit.runtime.monitor import NEVER, Monitor

_TICK = 2_000  # steps between two looks at the time


class PartialRun(NamedTuple):
    machine: Machine
    complete: bool
    stopped_by: RefjitError | None  # a refusal or a limit; running out of time is neither


Admits = Callable[[Machine, Installed], bool]
MayEnter = Callable[[Machine], bool]


class _Stopped(Exception):
    pass


class _Watcher(Monitor):
    machine: Machine

    def __init__(self, seconds: float | None, admits: Admits | None, may_enter: MayEnter | None) -> None:
        self.deadline = seconds and monotonic() + seconds
        self.admits = admits
        self.may_enter = may_enter

    def tick(self, clock: int, interpreting: bool) -> int:
        if self.deadline and monotonic() >= self.deadline:
            raise _Stopped
        return clock + _TICK if self.deadline else NEVER

    def compiled(self, code: Installed) -> None:
        started = monotonic()
        if self.admits and not self.admits(self.machine, code):
            raise _Stopped
        self.deadline = self.deadline and self.deadline + monotonic() - started

    def entering(self, above: int) -> None:
        if self.may_enter and not self.may_enter(self.machine):
            raise _Stopped


def require_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise BadInput(f"seconds must be a positive number, not {seconds}")


@contextmanager
def run_for_code(
    program: Program,
    isa: str,
    settings: Settings,
    max_steps: int | None,
    seconds: float | None,
    admits: Admits | None = None,
    may_enter: MayEnter | None = None,
) -> Iterator[PartialRun]:
    """The program's output is dropped. `admits` sees each unit before it runs, off the clock, and may end the run.

    So may `may_enter`, which is asked whenever the interpreter hands over to the CPU.
    """
    require_seconds(seconds)
    watcher = _Watcher(seconds, admits, may_enter)
    with closing(Machine(lambda text: None, isa, settings=settings, monitor=watcher, max_steps=max_steps)) as machine:
        watcher.machine = machine
        try:
            machine.run(program)
            run = PartialRun(machine, True, None)
        except _Stopped:
            run = PartialRun(machine, False, None)
        except RefjitError as error:
            run = PartialRun(machine, False, error.with_traceback(None))
        yield run
