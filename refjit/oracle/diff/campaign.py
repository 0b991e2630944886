"""A campaign of `oracle diff`: checking its options, trying out the engine, and starting the work."""

import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from attrs import evolve

from refjit.differential.campaign.limits import fresh_seed, indices, require_positive
from refjit.differential.feedback.supply import Supply
from refjit.differential.findings import REDUCTION_SECONDS, Finding, if_interrupted, prepare_directory
from refjit.differential.generator import Feature
from refjit.differential.generator import Options as GeneratorOptions
from refjit.executors import Executor
from refjit.executors.cluster import ClusterExecutor
from refjit.executors.local import LocalExecutor
from refjit.model.errors import BadInput
from refjit.oracle.diff.comparison import MAX_STEPS, TIMEOUT, Comparison
from refjit.oracle.diff.examine import SIGNAL, Examiner
from refjit.oracle.diff.known import read_known
from refjit.oracle.diff.programs import BATCH_SIZE, Batch, batches, read_files, sweep_of
from refjit.oracle.diff.summary import DiffSummary, Skipped
from refjit.oracle.diff.triage import Triage
from refjit.oracle.diff.workers import Dispatcher
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.profile import Options, read_profile
from refjit.oracle.engines.server import can_serve
from refjit.oracle.frames.marks import has_marks, require_observer
from refjit.oracle.frames.points import parse_point


def diff(
    engine: str,
    paths: Sequence[str | Path] = (),
    *,
    argv: Sequence[str] = (),
    out: str | Path = "findings",
    programs: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    repetitions: int | None = None,
    without: Sequence[str] = (),
    mutate: bool = False,
    corpus: str | Path | None = None,
    reference: str | None = None,
    profile: str | Path | None = None,
    known: Sequence[str | Path] = (),
    screen: bool = True,
    sweep: bool = True,
    jobs: int = 1,
    cluster: str | None = None,
    timeout: float = TIMEOUT,
    max_steps: int = MAX_STEPS,
    reduction_seconds: float = REDUCTION_SECONDS,
    at: Sequence[str] = (),
    progress: Callable[[int], object] | None = None,
) -> Generator[Finding | DiffSummary, None, None]:
    """Yields each new finding, then the summary. The keywords are the command's options.

    `paths` are files, or folders of `.rb` files; with none, programs are generated. Each file is given `argv`.
    At each `LINE[:VISIT]` of `at`, the frame observer reads the engine's frames, which are compared too.
    `progress` is told how many programs are done.
    """
    started = time.monotonic()
    require_positive(timeout, "the timeout")
    executor: Executor = LocalExecutor(jobs) if cluster is None else ClusterExecutor(cluster)
    for text in at:
        parse_point(text)
    if mutate and not paths:
        raise BadInput("--mutate needs files to mutate")
    generates = mutate or not paths
    if not generates and (without or (programs, seconds, seed, corpus) != (None,) * 4):
        raise BadInput("--seed, --seconds, --programs, --without and --corpus are not for files, unless with --mutate")
    if argv and generates:
        raise BadInput("what follows -- is the ARGV of the files before it, and generated programs take none")
    switched_off = frozenset(map(Feature.named, without))
    given, unreadable = read_files([] if mutate else paths, tuple(argv))
    observing = bool(at) or any(has_marks(case.source) for case in given)
    if observing and reference is not None:
        raise BadInput("only refjit can say what the frames should be: leave out --reference or --at")
    stored, profile = read_known(known), None if profile is None else str(profile)
    tested = Engine.tested(engine, timeout, None if profile is None else read_profile(profile))
    other = None if reference is None else Engine.tested(reference, timeout)
    if observing:
        require_observer(tested)
    comparison = Comparison(tested, other, profile, max_steps, tuple(at), reduction_seconds)
    prepare_directory(Path(out))
    summary = DiffSummary(tested.description, None, skipped=unreadable, reference=other.description if other else None)
    summary.compiled, summary.observed = 0 if tested.should_compile else None, 0 if observing else None
    triage = Triage(comparison, summary, Path(out))

    def so_far() -> str:
        unreduced = (f"found, but not reduced: {finding}\n" for finding in triage.unreduced.values())
        return f"{''.join(unreduced)}stopped early: {evolve(summary, seconds=time.monotonic() - started)}"

    if generates:
        summary.seed = fresh_seed() if seed is None else seed
        repetitions = tested.profile.repetitions if repetitions is None else repetitions
        supply = Supply(summary.seed, repetitions, paths, corpus)
        examiner = _examiner(comparison, supply, switched_off, screen and not at)
        swept = sweep_of(tested) if sweep else []
        _describe(summary, examiner, supply, swept)
        triage.add_known(stored)
        size = BATCH_SIZE if examiner.screens and tested.profile.forks else 1  # a slow batch would overrun the time
        tasks, kept = batches(map(supply.recipe, indices(programs, seconds)), size, swept), supply.corpus
    else:
        triage.add_known(stored)
        examiner, tasks, kept = Examiner(comparison), (Batch((case,)) for case in given), None
    with if_interrupted(so_far):
        yield from Dispatcher(examiner, triage, summary, kept, progress).run(executor, tasks)
    if generates:
        summary.skipped += [Skipped.because(*left) for left in supply.unreached]
    summary.seconds = time.monotonic() - started
    yield summary


def _examiner(comparison: Comparison, supply: Supply, without: frozenset[Feature], may_screen: bool) -> Examiner:
    screens = may_screen and all(map(can_serve, filter(None, (comparison.engine, comparison.control))))
    if supply.corpus:
        if not screens or comparison.engine.profile.feedback is None:
            raise BadInput("--corpus needs the counters of a screened engine: YJIT, ZJIT, or a profile with `feedback`")
        if not all(signal.startswith(SIGNAL) for signal in supply.corpus.signals):
            raise BadInput(f"{supply.corpus.folder} is a corpus of `fuzz`, whose programs may print nothing to compare")
    return Examiner(comparison, GeneratorOptions(without, comparison.lacks), screens, supply.corpus is not None)


def _describe(summary: DiffSummary, examiner: Examiner, supply: Supply, swept: list[Options]) -> None:
    comparison = examiner.comparison
    summary.skipped += [Skipped.because(*failed) for failed in supply.skipped]
    summary.control = str(comparison.control) if examiner.screens and comparison.control else None
    summary.swept, summary.lacks = [" ".join(options) for options in swept], sorted(comparison.lacks)
