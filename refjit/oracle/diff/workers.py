"""Handing a campaign's programs and reductions to workers, and recording what comes back."""

from collections.abc import Callable, Iterator
from contextlib import closing

from attrs import define

from refjit.differential.feedback.corpus import Corpus, Specimen
from refjit.executors import Executor, Lost
from refjit.model.errors import LimitReached
from refjit.model.objects.unspecified import VARIATIONS
from refjit.oracle.diff.examine import Examined, Examiner
from refjit.oracle.diff.finding import EngineFinding
from refjit.oracle.diff.judge import MAX_ENGINE_RUNS
from refjit.oracle.diff.output import CRASH, RERUNS
from refjit.oracle.diff.programs import Batch
from refjit.oracle.diff.reduction import Reduce, Reduced, Reduction, not_reduced
from refjit.oracle.diff.summary import DiffSummary, Skipped
from refjit.oracle.diff.triage import Triage
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.server import Servers

_SLOWEST_STEPS_PER_SECOND = 20_000


class _Work:
    """What each worker runs. Its servers start there, and last until the worker ends."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._servers: Servers | None = None

    def __call__(self, task: Batch | Reduce) -> tuple[Batch, list[Examined | None]] | Reduced:
        self._servers = self._servers or Servers()
        if isinstance(task, Batch):
            return task, self._examiner.examine(self._servers, task)
        try:
            return Reduction(self._examiner.comparison, self._servers, task).run()
        except Exception as error:
            return not_reduced(task.finding, f"there was an internal error in refjit ({error!r})")


@define
class Dispatcher:
    examiner: Examiner
    triage: Triage
    summary: DiffSummary
    corpus: Corpus | None
    progress: Callable[[int], object] | None
    done: int = 0

    def run(self, executor: Executor, batches: Iterator[Batch]) -> Iterator[EngineFinding]:
        # A failure among the last batches comes when the tasks have run out, and so needs a further round.
        while True:
            tasks = iter(lambda: self.triage.next_task() or next(batches, None), None)
            with closing(executor.map(_Work(self.examiner), tasks, self._task_seconds)) as outcomes:
                for outcome in outcomes:
                    if (reduced := self._take(outcome)) and (finding := self.triage.finish(reduced)):
                        yield finding
            if not self.triage.unreduced:
                return

    @property
    def _task_seconds(self) -> float:
        comparison = self.examiner.comparison
        interpreting = len(VARIATIONS) * comparison.max_steps / _SLOWEST_STEPS_PER_SECOND
        judging = MAX_ENGINE_RUNS * comparison.engine.timeout + 10 + interpreting
        return (1 + RERUNS) * judging + comparison.reduction_seconds

    def _take(self, outcome: tuple[Batch, list[Examined | None]] | Reduced | Lost[Batch | Reduce]) -> Reduced | None:
        match outcome:
            case Reduced():
                return outcome
            case Lost(Reduce() as task, reason):
                return not_reduced(task.finding, reason)
            case Lost(Batch() as batch, reason):
                self.summary.skipped += [Skipped(each.origin, reason, LimitReached.status) for each in batch.programs]
            case (batch, results):
                engine = self.examiner.comparison.engine.with_options(batch.options)
                for examined in results:
                    self._record(engine, examined)
        return None

    def _record(self, engine: Engine, examined: Examined | None) -> None:
        self.done += 1
        if self.progress:
            self.progress(self.done)
        if examined is None:
            self.summary.left_out += 1
        elif isinstance(outcome := examined.outcome, Skipped):
            skipped = self.triage.keep(engine, examined.case, outcome) if examined.suspect else outcome
            self.summary.skipped.append(skipped)
            if examined.suspect and examined.suspect.startswith(CRASH):
                self.summary.unconfirmed_crashes += 1
        else:
            self.summary.add(outcome, examined.screened)
            if outcome.failure:
                self.triage.take(engine, examined.case, outcome.failure, outcome)
            elif self.corpus:
                self.corpus.offer(Specimen(examined.case.source, examined.case.origin, examined.file), examined.signals)
                self.summary.corpus = self.corpus.counts()
