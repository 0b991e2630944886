"""`refjit fuzz`: generate or mutate programs, check each, and reduce the first that fails in each way."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from attrs import evolve

from refjit.codegen.backends import ISAS
from refjit.differential.campaign.attempts import attempt, attempt_again
from refjit.differential.campaign.limits import fresh_seed, indices, require_positive
from refjit.differential.campaign.reduction import reduced, unsaved
from refjit.differential.campaign.summary import FuzzSummary
from refjit.differential.check import require_isas
from refjit.differential.feedback.supply import Supply
from refjit.differential.findings import REDUCTION_SECONDS, Finding, if_interrupted, prepare_directory
from refjit.differential.generator import CHECK_REPETITIONS
from refjit.executors import Executor, Lost
from refjit.executors.cluster import ClusterExecutor
from refjit.executors.local import LocalExecutor


def fuzz(
    paths: Sequence[str | Path] = (),
    *,
    corpus: str | Path | None = None,
    programs: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    out: str | Path = "findings",
    isas: Sequence[str] = ISAS,
    verify: bool = False,
    jobs: int = 1,
    cluster: str | None = None,
    timeout: float = 60.0,
    reduction_seconds: float = REDUCTION_SECONDS,
    progress: Callable[[int], object] | None = None,
) -> Generator[Finding | FuzzSummary, None, None]:
    """Yields each finding, then the summary.

    `paths` are files, or folders of `.rb` files, to mutate in place of generating programs. The folder `corpus` keeps
    each program that reaches something new, and most programs are then mutants of those.

    With `verify`, the instructions of each program's units are also proved, for all inputs.

    `cluster` is the address of a dask scheduler. `timeout` is for one program. `progress` gets the number done.
    """
    started = time.monotonic()
    require_positive(timeout, "the timeout")
    require_isas(isas)
    executor: Executor = LocalExecutor(jobs) if cluster is None else ClusterExecutor(cluster)
    numbers = indices(programs, seconds)
    supply = Supply(fresh_seed() if seed is None else seed, CHECK_REPETITIONS, paths, corpus)
    prepare_directory(Path(out))
    summary = FuzzSummary(supply.seed, skipped=supply.skipped, corpus=supply.corpus)
    firsts: dict[str, Finding] = {}  # by kind
    run = partial(attempt, isas, supply.corpus is not None, verify=verify)
    with (
        if_interrupted(lambda: f"stopped early: {evolve(summary, seconds=time.monotonic() - started)}"),
        closing(executor.map(run, map(supply.recipe, numbers), timeout)) as outcomes,
    ):
        for outcome in outcomes:
            if isinstance(outcome, Lost):
                summary.lost.append(f"{outcome.task.origin}: {outcome.reason}" if outcome.task else outcome.reason)
                tried = attempt_again(run, outcome.task, timeout) if outcome.task else None
            else:
                tried = outcome
                summary.add(tried.result)
            if progress:
                progress(summary.programs + summary.refused.total())
            if tried is None:
                continue
            if (failure := tried.result.failure) is None:
                if supply.corpus and not tried.result.refusal:
                    supply.corpus.offer(tried.specimen, tried.result.signals)
                continue
            summary.failures[failure.kind] += 1
            failing = [tried.result.failing_isa] if tried.result.failing_isa else isas
            elapsed, specimen = time.monotonic() - started, tried.specimen
            finding = unsaved(specimen.source, specimen.origin, failure, tried.configuration, failing, Path(out))
            finding = evolve(finding, layout=tried.layout)
            if first := firsts.get(failure.kind):
                finding.saved_beside(first, f"-{tried.index}")  # it may be another fault, of the same kind
            else:
                summary.findings += 1
                finding = firsts[failure.kind] = reduced(
                    finding, tried.configuration, failing, timeout, reduction_seconds
                )
                yield evolve(finding, found_after=elapsed)
    summary.skipped += supply.unreached
    summary.seconds = time.monotonic() - started
    yield summary
