"""Putting mutants to a judge, each in a process of its own, on only those cases that run the changed line."""

import hashlib
import math
import signal
import time
from collections.abc import Collection
from enum import Enum
from functools import cache

from attrs import frozen

from benchmarks.mutants.judges import Judge, Objection
from benchmarks.mutants.loading import Line, substitute, watch
from refjit.executors import Lost
from refjit.executors.worker import Worker

BASELINE_SECONDS = 120  # of CPU time, for one case
SLOWDOWN = 5  # a mutant hangs if a case takes this many times as long, and its judge's grace besides


class Verdict(Enum):
    FOUND = "found"  # the judge objects to what the mutant did
    CRASHED = "crashed"  # the mutant raised an exception
    HUNG = "hung"  # or its process died
    SURVIVED = "survived"  # though it changed the emitted code
    SAME_CODE = "same code"  # its line ran, and every unit was emitted as before
    UNREACHED = "unreached"


@frozen
class Run:
    """Of one case."""

    objection: Objection | None
    code: bytes  # a digest of all that was emitted
    seconds: float


@frozen
class Baseline:
    """A case that passes with no mutant."""

    case: object
    run: Run
    lines: set[Line]  # of the sampled ones, those that it depends on


def record(judge: Judge, lines: Collection[Line]) -> list[Baseline]:
    """Runs every case once as the code is. A case that fails then says nothing about a mutant, and is left out."""
    watching = cache(lambda: watch(lines))

    def run_watched(case: object) -> Baseline:
        reached, unwatched = watching()
        reached.clear()
        return Baseline(case, _run(judge, case, BASELINE_SECONDS), reached | unwatched)

    passed = []
    with Worker(run_watched, math.inf) as worker:
        for case in judge.cases:
            outcome = worker(case)
            if isinstance(outcome, Lost) or outcome.run.objection:
                why = outcome.reason if isinstance(outcome, Lost) else outcome.run.objection.kind
                print(f"case {case} is left out, since it fails with no mutant: {why}", flush=True)
            else:
                passed.append(outcome)
    return passed


def try_mutant(judge: Judge, baselines: list[Baseline], line: Line, source: str) -> tuple[Verdict, str]:
    """The mutant is `source`, which differs from its file at `line`. Gives the verdict, and what it rests on."""
    relevant = [each for each in baselines if line in each.lines]
    mutate = cache(lambda: substitute({line[0]: source}))

    def run_mutated(index: int) -> Run:
        mutate()
        baseline = relevant[index]
        try:
            return _run(judge, baseline.case, judge.grace + SLOWDOWN * baseline.run.seconds)
        except Exception as error:  # as when the module cannot be imported
            return Run(Objection(type(error).__name__, is_crash=True), b"", 0)

    changed = 0
    with Worker(run_mutated, math.inf) as worker:
        for index, baseline in enumerate(relevant):
            run = worker(index)
            if isinstance(run, Lost):
                return Verdict.HUNG, f"case {baseline.case}: {run.reason}"
            if run.objection:
                verdict = Verdict.CRASHED if run.objection.is_crash else Verdict.FOUND
                return verdict, f"case {baseline.case}: {run.objection.kind}"
            changed += run.code != baseline.run.code
    if changed:
        return Verdict.SURVIVED, f"other code in {changed} of {len(relevant)} cases"
    return (Verdict.SAME_CODE if relevant else Verdict.UNREACHED), f"{len(relevant)} cases"


def _run(judge: Judge, case: object, seconds: float) -> Run:
    """The limit is on CPU time, so that a busy machine makes no mutant hang."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    started, emitted = time.process_time(), _emitted_code()
    emitted.clear()
    objection = judge.try_case(case)
    return Run(objection, hashlib.sha256(b"".join(emitted)).digest(), time.process_time() - started)


@cache
def _emitted_code() -> list[bytes]:
    """From now on, the code of each unit that is assembled is appended to this list."""
    from refjit.runtime import installed

    emitted, assemble = [], installed.assemble

    def noting(*arguments):
        assembly = assemble(*arguments)
        emitted.append(bytes(assembly.code))
        return assembly

    installed.assemble = noting
    return emitted
