"""Turning a program that fails `check` into a saved and reduced finding."""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from attrs import evolve

from refjit.compiler.settings import EAGER, Settings
from refjit.differential import report
from refjit.differential.campaign.trials import MAX_STEPS, Configuration, failure_of, run_trial
from refjit.differential.checker.options import settings_options
from refjit.differential.findings import (
    REDUCTION_SECONDS,
    Failure,
    Finding,
    if_interrupted,
    path_for,
    prepare_directory,
    shrink,
)
from refjit.differential.layout import Layout
from refjit.differential.reducer import reduce
from refjit.executors import Lost, TaskT
from refjit.executors.worker import Worker
from refjit.files import write_atomically
from refjit.model.errors import RefjitError
from refjit.model.objects.encodings import to_bytes
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program

_SECONDS_PER_STEP = 3e-4  # several times what checking takes


def reduce_finding(
    source: str,
    finding: report.Finding,
    out: str | Path = "findings",
    *,
    argv: Sequence[str] = (),
    settings: Settings = EAGER,
    max_steps: int | None = None,
    visits: int | None = None,
    resume_runs: int | None = None,
    resume_every: int | None = None,
    seconds: float = REDUCTION_SECONDS,
) -> Finding:
    """Saves a few lines of the source that fail in the same way. The keywords are those that `check` was given."""
    prepare_directory(Path(out))
    # A candidate may never end.
    step_limit = min(finding.steps_to_repeat(max_steps or sys.maxsize), MAX_STEPS + 2 * finding.step)
    program = compile_program(source, finding.program, argv)
    try:  # if the program ends, so must its reduction, or the replay could never pass
        run_reference(program, step_limit)
        ends = True
    except RefjitError:
        ends = False
    configuration = Configuration(
        settings, resume_every, 0 if finding.number else resume_runs, step_limit, visits, ends
    )
    failure, timeout = failure_of(finding), step_limit * _SECONDS_PER_STEP + 60
    found = unsaved(source, finding.program, failure, configuration, [finding.isa], Path(out))
    found = evolve(found, argv=program.argv, layout=Layout.of(program))
    return reduced(found, configuration, [finding.isa], timeout, seconds)


def unsaved(
    source: str, origin: str, failure: Failure, configuration: Configuration, isas: Sequence[str], out: Path
) -> Finding:
    name, options = "check", configuration.options()
    if failure.is_from_proof:
        name, options = "verify", list(settings_options(configuration.settings))
    command = ("refjit", name, *(("--isa", *isas) if len(isas) == 1 else ()), *options)
    return Finding(failure, origin, source, path_for(out, failure, source, command), command)


def reduced(
    finding: Finding, configuration: Configuration, isas: Sequence[str], timeout: float, seconds: float
) -> Finding:
    """Saves the finding and reduces it. `timeout` limits one candidate, and `seconds` the whole reduction."""
    finding, failure, layout = finding.saved_as_new(), finding.failure, finding.layout
    if failure.is_from_proof:  # a proof fails before the program runs on, but its replay must end once it passes
        configuration = evolve(configuration, must_end=True)
    trial = partial(run_trial, file=str(finding.reduced), configuration=configuration, isas=isas, argv=finding.argv)
    with Worker(trial, timeout) as worker:

        def judge(candidate: str) -> Failure | None:
            outcome = worker(candidate)
            return worker_failure(outcome) if isinstance(outcome, Lost) else outcome.failure

        again = judge(finding.header + finding.program)  # as its replay will see it, with the file's line numbers
        if again and again.kind == failure.kind:
            deadline = time.monotonic() + seconds
            finding = shrink(evolve(finding, failure=again), judge, seconds / 2 if layout else seconds)
            return _shrink_loaded(finding, layout, judge, deadline) if layout else finding
    text = f"{failure.report}\nit did not fail this way when it was run again, so it was not reduced"
    finding = evolve(finding, failure=evolve(failure, report=text))
    finding.save()
    return finding


def _shrink_loaded(
    finding: Finding, layout: Layout, judge: Callable[[str], Failure | None], deadline: float
) -> Finding:
    """Reduces each loaded file in turn, where it was saved."""
    folder = finding.reduced.parents[len(layout.main.parts) - 1]

    def fails_the_same_way(path: Path, candidate: str) -> bool:
        nonlocal finding
        best, failure = path.read_bytes(), None
        try:
            write_atomically(path, to_bytes(candidate))
            failure = judge(finding.header + finding.program)
        finally:
            if failure is None or failure.kind != finding.failure.kind:
                write_atomically(path, best)
                failure = None
        if failure:
            finding = evolve(finding, failure=failure)
            finding.save()
        return failure is not None

    with if_interrupted(lambda: f"found, but not fully reduced: {finding}"):
        for done, (name, text) in enumerate(layout.others.items()):
            share = (deadline - time.monotonic()) / (len(layout.others) - done)
            reduce(text, partial(fails_the_same_way, folder / name), seconds=share)
    return finding


def worker_failure(lost: Lost[TaskT]) -> Failure:
    return Failure(lost.reason, "the process that checked it died or hung")
