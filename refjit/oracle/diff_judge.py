"""Judging one run of one program on another engine."""

import re
import sys
from collections.abc import Callable
from itertools import zip_longest

from attrs import frozen

from refjit.differential.executor import describe_exit
from refjit.differential.findings import Failure
from refjit.model.boot import new_world, start
from refjit.model.errors import LimitReached
from refjit.model.interpreter import run_until
from refjit.model.syntax import compile_program
from refjit.model.unwinding import Finished
from refjit.oracle.engine import Engine, Run, scratch_file
from refjit.oracle.observer_marks import Observation, has_marks

WRONG_ANSWER = "wrong answer"
WRONG_FRAME = "wrong frame"
CRASH = "crash"
HANG = "hang"
WITHOUT_JIT = ", also without the JIT"

_ADDRESS = re.compile(r"0x[0-9a-f]{16}")
_CRASH_CAUSE = re.compile(r"panicked at (.*?):?$|\[BUG\] (.*?)(?: at 0x.*)?$", re.MULTILINE)
_SHELL_SIGNALS = range(129, 160)  # how a wrapper script reports that its child was killed
_EXCERPT_WIDTH = 200


@frozen
class Answer:
    output: str
    status: int
    steps: int


@frozen
class Verdict:
    failure: Failure | None
    steps: int
    seconds: float  # the engine's
    compiled: int | None
    observed: int  # visits whose frames were compared


def answer(source: str, file: str, max_steps: int) -> Answer:
    """What refjit's interpreter says."""
    output: list[str] = []
    world = new_world(output.append)
    start(world, compile_program(source, file))
    try:
        run_until(world, max_steps)
    except Finished as finished:
        return Answer("".join(output), finished.status, world.clock)
    raise LimitReached(f"the program did not end within the limit of {max_steps} steps")


@frozen
class Judge:
    engine: Engine
    transform: Callable[[str], str]

    def __call__(self, source: str, max_steps: int, *, counting: bool = False) -> Verdict:
        """Raises a `RefjitError` if the interpreter has no answer."""
        with scratch_file() as path:
            expected = answer(source, str(path), max_steps)
            observation = Observation(source, path) if has_marks(source) else None
            given = self.transform(observation.source if observation else source)
            run = self.engine.run(given + self.engine.counter * counting, path)
            failure, observed = _assess(expected, run, observation)
            # Without this control, a reduction could drift from a fault of the JIT to one of refjit's.
            plain = self.engine.without_jit()
            if failure and plain and _assess(expected, plain.run(given, path), observation)[0]:
                failure = Failure(failure.kind + WITHOUT_JIT, failure.report)
        return Verdict(failure, expected.steps, run.seconds, run.compiled, observed)


def _assess(expected: Answer, run: Run, observation: Observation | None) -> tuple[Failure | None, int]:
    if (failure := _compare(expected, run)) or observation is None:
        return failure, 0
    verdicts = observation.verdicts(sys.maxsize)  # the program has been seen to end
    wrong = next((verdict for verdict in verdicts if not verdict.ok), None)
    report = "\n".join([f"{wrong.point} differs", *wrong.rows()]) if wrong else None
    return Failure(WRONG_FRAME, report) if report else None, len(verdicts)


def _compare(expected: Answer, run: Run) -> Failure | None:
    if run.status is None:
        return Failure(HANG, f"refjit ends after {expected.steps} steps; the engine had to be stopped")
    if run.status != expected.status and (run.status < 0 or run.status in _SHELL_SIGNALS):
        cause = _CRASH_CAUSE.search(run.errors)
        kind = f"{CRASH} ({cause[1] or cause[2]})" if cause else CRASH
        return Failure(kind, f"the engine {describe_exit(run.status)}\n{_excerpt(run.errors)}")
    ours, theirs = (_ADDRESS.sub("0x...", output).splitlines(keepends=True) for output in (expected.output, run.output))
    differences = [
        f"line {number} of the output differs\nrefjit  {_shown(our)}\nengine  {_shown(their)}"
        for number, (our, their) in enumerate(zip_longest(ours, theirs), 1)
        if our != their
    ][:1]
    if run.status != expected.status:
        differences.append(f"exit status {run.status}, not {expected.status}\n{_excerpt(run.errors)}")
    return Failure(WRONG_ANSWER, "\n".join(differences)) if differences else None


def _shown(line: str | None) -> str:
    if line is None:
        return "(no more output)"
    return line[:_EXCERPT_WIDTH].removesuffix("\n") + ("" if line.endswith("\n") else " (no line feed)")


def _excerpt(errors: str) -> str:
    said = [line[:_EXCERPT_WIDTH] for line in errors.splitlines() if line and not line.startswith("refjit-")]
    return "\n".join(said[:4])
