"""A worker's first task: taking a batch of programs to their verdicts."""

from collections.abc import Callable
from contextlib import suppress

from attrs import Factory, evolve, frozen

from refjit.differential.feedback.supply import Recipe
from refjit.differential.generator import Options as GeneratorOptions
from refjit.model.errors import LimitReached, RefjitError
from refjit.oracle.diff.comparison import Comparison
from refjit.oracle.diff.judge import Verdict
from refjit.oracle.diff.output import RERUNS, WRONG_ANSWER, agrees
from refjit.oracle.diff.programs import Batch, leaves_traces, make
from refjit.oracle.diff.screen import Screening, screen
from refjit.oracle.diff.summary import Skipped
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.server import Served, ServerFailed, Servers
from refjit.oracle.frames.marks import mark
from refjit.oracle.reference import Reference
from refjit.oracle.scratch import Case, scratch_copy

# One generated program in so many is not screened, so a fault that the control shares does not go unseen for long.
UNSCREENED_EVERY = 1000
SIGNAL = "counter "  # and its name
_DRAFT_SECONDS, _DRAFT_STEPS = 0.03, 200_000  # a draft may never end


@frozen
class Examined:
    case: Case
    outcome: Verdict | Skipped
    screened: bool = False  # it agreed with the control, and was not judged
    suspect: str | None = None  # how it differed from the control, if it then got no verdict
    signals: frozenset[str] = frozenset()  # for a corpus
    file: str | None = None  # that it is a mutant of

    @property
    def differs(self) -> bool:
        return bool(self.suspect) or (isinstance(self.outcome, Verdict) and self.outcome.failure is not None)


@frozen
class Examiner:
    comparison: Comparison
    generator: GeneratorOptions = Factory(GeneratorOptions)
    screens: bool = False
    wants_signals: bool = False

    def examine(self, servers: Servers, batch: Batch) -> list[Examined | None]:
        """None stands for a program that was left out."""
        engine = self.comparison.engine.with_options(batch.options)
        try:
            return [self._examine(servers, engine, program) for program in batch.programs]
        finally:
            servers.reset()

    def _examine(self, servers: Servers, engine: Engine, program: Case | Recipe) -> Examined | None:
        if isinstance(program, Case):
            return _or_skipped(program.origin, lambda: self._judged(engine, self.comparison.with_files(program)))
        return _or_skipped(program.origin, lambda: self._made(servers, engine, program))

    def _made(self, servers: Servers, engine: Engine, recipe: Recipe) -> Examined | None:
        """Rehearsing a program in the interpreter costs more than screening it, so its draft is screened first."""
        screens, control = self.screens and recipe.index % UNSCREENED_EVERY > 0, self.comparison.control
        if not (screens and control and engine.profile.forks) or self.wants_signals or recipe.parent:
            return self._rehearsed(servers, engine, recipe, screens)
        specimen = make(recipe, evolve(self.generator, rehearsed=False), self.comparison.lacks)
        if specimen is None:
            return None
        draft, share = Case(specimen.origin, specimen.source), not leaves_traces(specimen.source)
        try:
            screening = screen(servers, control, engine, draft.source, _DRAFT_SECONDS, share=share)
        except ServerFailed:
            return self._rehearsed(servers, engine, recipe, screens=False)
        if screening.served and screening.passed:
            return _cleared(draft, screening.served, screened=True)
        servers.reset()
        examined = _or_skipped(recipe.origin, lambda: self._rehearsed(servers, engine, recipe, screens))
        if screening.kind and not (examined and examined.differs):
            return self._vanished(engine, draft, screening) or examined
        return examined

    def _vanished(self, engine: Engine, draft: Case, screening: Screening) -> Examined | None:
        """The draft differed, and the program was not seen to. Most often, the draft printed what Ruby leaves open."""
        with suppress(RefjitError), scratch_copy(draft) as path:
            if screening.kind == WRONG_ANSWER and Reference(draft, path, _DRAFT_STEPS).answer.unspecified.used:
                return None
        brief = evolve(self, comparison=evolve(self.comparison, max_steps=_DRAFT_STEPS))
        return brief._confirmed(engine, draft, screening)

    def _rehearsed(self, servers: Servers, engine: Engine, recipe: Recipe, screens: bool) -> Examined | None:
        specimen = make(recipe, self.generator, self.comparison.lacks)
        if specimen is None:
            return None
        case = Case(specimen.origin, specimen.source)
        if specimen.file:
            case = evolve(self.comparison.with_files(evolve(case, origin=specimen.file)), origin=case.origin)
        if screens and not case.layout:
            with suppress(ServerFailed):
                return evolve(self._screened(servers, engine, case), file=specimen.file)
        return self._judged(engine, case)

    def _judged(self, engine: Engine, case: Case) -> Examined:
        comparison = self.comparison
        case = mark(case, comparison.at, comparison.max_steps) if comparison.at else case
        return Examined(case, comparison.judge(engine, case, counting=True))

    def _screened(self, servers: Servers, engine: Engine, case: Case) -> Examined:
        control = self.comparison.control
        if control is None:
            expected = Reference(case, servers.write(case.source), self.comparison.max_steps).answer
            served = servers.run(engine, case.source, engine.timeout, all_counters=self.wants_signals)
            is_plain = not expected.errors and not served.run.errors
            return _cleared(case, served) if is_plain and agrees(expected, served.run) else self._judged(engine, case)
        first = screen(servers, control, engine, case.source, engine.timeout, all_counters=self.wants_signals)
        if first.served and first.passed:
            return _cleared(case, first.served, screened=True)
        return self._confirmed(engine, case, first)

    def _confirmed(self, engine: Engine, case: Case, screening: Screening) -> Examined:
        if screening.served is None or screening.kind is None:
            return self._judged(engine, case)
        try:
            for _ in range(1 + RERUNS):
                if (verdict := self.comparison.judge(engine, case)).failure:
                    return Examined(case, evolve(verdict, compiled=screening.served.compiled))
            raise LimitReached(f"a {screening.kind} in a server, but not in a fresh process")
        except RefjitError as error:
            return Examined(case, Skipped.because(case.origin, error), suspect=screening.kind)


def _or_skipped(origin: str, examine: Callable[[], Examined | None]) -> Examined | None:
    try:
        return examine()
    except RefjitError as error:
        skipped = Skipped.because(origin, error)
    except Exception as error:
        skipped = Skipped(origin, f"internal error in refjit: {error!r}", LimitReached.status)
    return Examined(Case(origin, ""), skipped)


def _cleared(case: Case, served: Served, *, screened: bool = False) -> Examined:
    """A signal is that a counter rose at all."""
    signals = frozenset(SIGNAL + name for name in served.counters)
    return Examined(case, Verdict(None, 0, served.run.seconds, served.compiled, 0), screened, signals=signals)
