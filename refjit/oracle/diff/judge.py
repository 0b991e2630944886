"""Judging one program on another engine: which runs to make, and what they add up to."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from attrs import frozen

from refjit.differential.findings import Failure
from refjit.model.errors import LimitReached
from refjit.oracle.diff.other_reference import OtherReference
from refjit.oracle.diff.output import HANG, RERUNS, WRONG_ANSWER, agrees, crashed, depends_on, judge_run
from refjit.oracle.engines.compile_counter import with_counter
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.process import Run
from refjit.oracle.expectation import Expectation
from refjit.oracle.frames.marks import Observation, has_marks, without_dumps
from refjit.oracle.reference import Reference
from refjit.oracle.scratch import Case, scratch_copy

WRONG_FRAME = "wrong frame"
WITHOUT_JIT = ", also without the JIT"
MAX_ENGINE_RUNS = 5 * (2 + RERUNS) + 2  # plain, confirming, observed, without the JIT or gems; two with the counter


@frozen
class Verdict:
    failure: Failure | None
    steps: int
    seconds: float  # the engine's
    compiled: int | None
    observed: int  # visits whose frames were compared


def judge(engine: Engine, case: Case, max_steps: int, other: Engine | None, *, counting: bool = False) -> Verdict:
    """The reference is `other`, or else refjit. Raises a `RefjitError` if there is no verdict."""
    with scratch_copy(case) as path:
        reference = OtherReference(case, path, other) if other else Reference(case, path, max_steps)
        if counting and not reference.finds_its_files:
            raise LimitReached("a copy of the program does not find all of its files, as when one is a symbolic link")
        plain = partial(engine.run, case.source, path, case.argv)
        if counting and engine.counts:
            counted = partial(engine.run, with_counter(case.source, engine.profile), path, case.argv)
            first = counted()
            run, compiled = _confirmed_without_counter(reference, first, counted, plain), engine.compiled(first)
        else:
            run, compiled = plain(), None
        failure, observed = judge_run(reference, engine, run, plain), 0
        # The observer has a run of its own: its probes can hide a fault, and its code would count as compiled.
        observation = Observation(case, path) if failure is None and has_marks(case.source) else None
        if observation:
            failure, observed = _run_and_judge(engine, case, reference, observation)
        # Without this control, a reduction could drift from a fault of the JIT to one of refjit's.
        if failure and (control := engine.without_jit()):
            with suppress(LimitReached):
                if _run_and_judge(control, case, reference, observation)[0]:
                    failure = Failure(failure.kind + WITHOUT_JIT, failure.report)
        if failure and not other and reference.answer.uncaught:
            _rule_out_report_gems(engine, case, reference, failure)
    if failure:
        _require_time_to_end(reference, engine, failure)
        failure = Failure(*(text.replace(f"{reference.folder}/", "") for text in (failure.kind, failure.report)))
    return Verdict(failure, reference.answer.steps, run.seconds, compiled, observed)


def _rule_out_report_gems(engine: Engine, case: Case, reference: Expectation, failure: Failure) -> None:
    """They are written in Ruby, so they run through the program's redefinitions. refjit has none of them."""
    is_the_jit = engine.without_jit() and not failure.kind.endswith(WITHOUT_JIT)
    if is_the_jit or not failure.kind.startswith((WRONG_ANSWER, HANG)) or not (bare := engine.without_report_gems()):
        return
    if not _run_and_judge(bare, case, reference, None)[0]:
        raise depends_on(["the gems that add to the report of an uncaught exception, such as did_you_mean"])


def _require_time_to_end(reference: Expectation, engine: Engine, failure: Failure) -> None:
    """An engine that ends in time without its JIT has shown that there was time. Any other may just be slow."""
    if failure.kind != (HANG + WITHOUT_JIT if engine.without_jit() else HANG):
        return
    if reference.may_need_more_than(engine.timeout) or reference.names(r"GC\W+stress"):
        raise LimitReached(f"the engine did not end in {engine.timeout:g} s, but may only need a longer --timeout")


def _confirmed_without_counter(
    reference: Expectation, first: Run, counted: Callable[[], Run], plain: Callable[[], Run]
) -> Run:
    """A program can see the counter, through a TracePoint for one. So a difference needs a run without it."""
    expected = reference.answer
    if agrees(expected, first) or crashed(expected, first):
        return first
    for _ in range(1 + RERUNS):
        if not agrees(expected, run := plain()):
            return run
    if agrees(expected, counted()):
        return first  # it is flaky
    if not reference.names("TracePoint"):
        raise LimitReached("the engine differs, but only with the lines that count its compilations")
    return run


def _run_and_judge(
    engine: Engine, case: Case, reference: Expectation, observation: Observation | None
) -> tuple[Failure | None, int]:
    start = partial(engine.run, observation.source if observation else case.source, reference.path, case.argv)
    run = start()
    if observation and run.too_long:
        raise LimitReached("the frames are too large to compare: observe fewer visits")
    # The frames come first: where refjit refuses to dump them, the observer may fail too.
    comparisons = observation.comparisons(run, sys.maxsize) if observation else []  # the program does end
    if failure := judge_run(reference, engine, without_dumps(run), start):
        return failure, 0
    if wrong := next((each for each in comparisons if each.is_wrong), None):
        return Failure(WRONG_FRAME, "\n".join([f"{wrong.point} differs", *wrong.rows()])), len(comparisons)
    if unspecified := {what for each in comparisons for what in each.depends_on}:
        raise depends_on(unspecified)
    return None, len(comparisons)
