"""Resumes: taking a deopt for real, to see execution go on correctly from the converted frames.

A real deopt cannot be undone, and it changes what is compiled afterwards. So when a probe first runs an exit or a
replay stub, the process forks. The child takes the deopt and keeps comparing, as each converted frame is returned to,
for `RESUME_STEPS`. The parent waits for it, and then goes on undisturbed.

Forks are expensive, so a child also takes every other exit that it meets and that has not been resumed, and runs
`RESUME_STEPS` more after each. It compiles nothing, and so stays in code that the parent has too.

A child reports only success. If it fails, the parent takes the same deopts itself, and so meets the same mismatch.
Before that, a second child looks ahead with probes alone, because a probe names the point at fault and a resume cannot.
"""

import math
from threading import Event

from attrs import evolve

from refjit.differential.checker.forking import Fork
from refjit.differential.checker.lockstep import MachineLimitReached, Stopped
from refjit.differential.checker.mismatch import Mismatch
from refjit.differential.checker.options import Options
from refjit.differential.checker.points import PointFacts, Route
from refjit.differential.checker.probe import Probing
from refjit.model.errors import RefjitError
from refjit.model.interpreter.unwinding import Finished
from refjit.model.program import Program
from refjit.runtime.installed import InstalledPoint
from refjit.runtime.machine import FRAME

RESUME_STEPS = 500  # they take about as long as a fork
LOOK_AHEAD = 100 * RESUME_STEPS


class Resuming(Probing):
    # CPython keeps only 29 attributes of an object where it can read them quickly, unless they are slots.
    __slots__ = ("_process", "_resume_end", "_taken", "resume_runs", "resumed")

    def __init__(self, isa: str, options: Options) -> None:
        super().__init__(isa, options)
        self.resumed: set[Route] = set()
        self.resume_runs = 0  # so far
        self._resume_end: int | None = None  # the step at which the current resume ends
        self._process = Fork()
        self._taken: set[Route] = set()  # since the fork: comparing with a copy of `resumed` would touch many pages

    @property
    def resuming(self) -> bool:
        return self._resume_end is not None

    def run(self, program: Program) -> Finished:
        outcome: object = None
        try:
            outcome = end = super().run(program)
            return end
        except (Mismatch, Stopped) as error:
            outcome = error
            raise
        finally:
            if self._process.in_child:
                self._process.leave(self._report(outcome))
            del outcome  # its traceback leads back here

    def _report(self, outcome: object) -> object:
        """For a child whose run has ended: the routes that it resumed, or whether looking ahead found a mismatch."""
        if self._resume_end is None:  # it was looking ahead
            return isinstance(outcome, Mismatch)
        cause = outcome.cause if isinstance(outcome, Stopped) else None
        # A refusal that the parent has yet to meet says nothing against the deopt.
        refused = isinstance(cause, RefjitError) and not isinstance(cause, MachineLimitReached)
        return self._taken if refused or isinstance(outcome, Finished) else None

    def at_point(self, point: InstalledPoint) -> bool:
        if self._resume_end is not None:
            return self._at_point_in_resume(point)
        if Probing.at_point(self, point):  # `super()` would show in the cost of a probe
            return True
        every = self.options.resume_every
        if every is None or self.number % every:
            return False
        self._take(point)  # in this process, and not undone
        return True

    def first_probed(self, point: InstalledPoint) -> bool:
        if self._is_resumed(point) or self.resume_runs == self.options.resume_runs:
            return False
        self.resume_runs += 1
        if resumed := self._process.fork():
            self.resumed |= resumed
            return False
        if not self._process.in_child and self._probes_will_fail():
            return False
        self._taken = set()
        self.machine.tiering.compiling = False
        self._resume(point)
        return True

    def _probes_will_fail(self) -> bool:
        """Asks a child that only probes. If it fails, this run follows it to the mismatch, past the user's limits."""
        usual, last_step = self.options, self.machine.clock + LOOK_AHEAD
        self.options = evolve(
            usual, max_steps=last_step, deadline=math.inf, interrupt=Event(), resume_runs=self.resume_runs
        )
        if self._process.fork() or self._process.in_child:
            return True
        self.options = usual
        return False

    def _stubs(self, facts: PointFacts) -> frozenset[Route]:
        """The replay stubs that taking this point would run, after its exit."""
        return self.points.suspended_under(self.words[FRAME] - facts.root_offset - self.space.base).stubs

    def _is_resumed(self, point: InstalledPoint) -> bool:
        facts = self.points[point]
        return facts.exit in self.resumed and self._stubs(facts) <= self.resumed

    def _take(self, point: InstalledPoint) -> None:
        facts = self.points[point]
        routes = {facts.exit, *self._stubs(facts)}
        self.resumed |= routes
        self._taken |= routes
        self.blamed = point

    # While a resume is under way

    def _resume(self, point: InstalledPoint) -> None:
        self._take(point)
        self.occasion = "after resuming from a forced deopt"
        self._resume_end = self.machine.clock + RESUME_STEPS

    def _at_point_in_resume(self, point: InstalledPoint) -> bool:
        if self._due:
            self.compare_now(self.points[point])
            return False
        if self.options.only is not None or self._is_resumed(point):
            return False
        if self.is_out_of_time() and self._process.in_child:  # the parent must get as far as the child that failed
            return False
        self._resume(point)
        return True

    def wants_comparison(self, clock: int) -> bool:
        return super().wants_comparison(clock) if self._resume_end is None else clock >= self._resume_end

    def compare_now(self, facts: PointFacts | None) -> None:
        if self._resume_end is None:
            super().compare_now(facts)
            return
        self.convert_and_compare(facts)
        if self.compared_at < self._resume_end:  # that was asked for before the resume began
            return
        if self._process.in_child:
            self._process.leave(self._taken)
        self._resume_end, self.machine.tiering.compiling = None, True
