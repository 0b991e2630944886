"""A worker's second task: reducing a failure until it is minimal, or is recognized as a fault already seen.

Servers judge the candidates where they can, and fresh processes then confirm the result.
"""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from attrs import evolve, frozen

from refjit.differential.findings import Failure
from refjit.differential.reducer import reduce
from refjit.model.errors import RefjitError
from refjit.oracle.diff.comparison import Comparison
from refjit.oracle.diff.constructs import without_lines_that_name
from refjit.oracle.diff.finding import EngineFinding
from refjit.oracle.diff.generalizations import generalizations
from refjit.oracle.diff.groups import Signature
from refjit.oracle.diff.judge import WITHOUT_JIT, Verdict
from refjit.oracle.diff.output import FLAKY, HANG, RERUNS
from refjit.oracle.diff.screen import PATIENCE, Screening, screen
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.server import ServerFailed, Servers
from refjit.oracle.frames.marks import has_marks
from refjit.oracle.scratch import Case

_BRIEFLY = 0.005  # seconds. Many candidates never end.


@frozen
class Reduce:
    finding: EngineFinding
    verdict: Verdict
    seen: tuple[Signature, ...]


@frozen
class Reduced:
    finding: EngineFinding
    signature: Signature

    @classmethod
    def of(cls, finding: EngineFinding) -> "Reduced":
        return cls(finding, Signature.of(finding.failure.kind, finding.program, finding.cures))


class _Recognized(Exception):
    def __init__(self, signature: Signature) -> None:
        self.signature = signature


class Reduction:
    def __init__(self, comparison: Comparison, servers: Servers, task: Reduce) -> None:
        self._servers, self._seen, self._finding = servers, task.seen, task.finding
        self._original = task.finding
        self._kind = task.finding.failure.kind
        self._deadline = time.monotonic() + comparison.reduction_seconds
        # A candidate that needs much longer than the whole program did is not a smaller form of it.
        self._comparison = evolve(comparison, max_steps=2 * task.verdict.steps + 1000)
        self._timeout = min(comparison.engine.timeout, 1 + 10 * task.verdict.seconds)
        self._served_timeout = comparison.engine.timeout
        self._symptom: tuple[object, ...] | None = None  # kept, or a reduction could slip to a commoner fault

    def run(self) -> Reduced:
        """A program that is recognized stays whole, since it may hold another fault too."""
        is_served = self._prefers_servers()
        if is_served and (seen := next(filter(self._is_the_cause, self._seen), None)):
            return Reduced(self._original, seen)
        try:
            if is_served and (quick := self._reduced_in_servers()):
                return Reduced.of(quick)
        except _Recognized as recognized:
            return Reduced(self._original, recognized.signature)
        if flaky := self._as_flaky():
            return flaky
        program = self._reduce(lambda each: (not is_served or self._fails_served(each)) and bool(self._confirmed(each)))
        return Reduced.of(self._confirmed(program, self._cures(program)) or self._original)

    def signature(self) -> Signature:
        """Of a program that is minimal already, but may have been written by hand."""
        program = self._finding.program
        screening = self._screen(program, self._finding.engine) if self._can_serve else None
        if screening and self._is_its_kind(screening):
            self._symptom = screening.symptom
            program = _generalized(program, self._fails_served)
        return Signature.of(self._kind, program, self._cures(program))

    def _cures(self, program: str) -> tuple[str, ...] | None:
        """The profile's options with which the failure goes away."""
        engine = self._finding.engine
        if not (self._can_serve and self._fails_served(program)):
            return None
        cured = (each for each in engine.profile.cures if self._passes_served(program, engine.with_options(each)))
        return tuple(map(" ".join, cured))

    @property
    def _can_serve(self) -> bool:
        finding = self._finding
        return self._comparison.has_servers and not (finding.layout or finding.argv or has_marks(finding.program))

    def _prefers_servers(self) -> bool:
        """Also goes back to the command as it was given, if the failure needs no swept option."""
        finding, given = self._finding, self._finding.engine.as_given()
        first = self._can_serve and self._comparison.reduction_seconds and self._screen(finding.program, finding.engine)
        if not (first and self._is_its_kind(first)):
            return False
        self._symptom = first.symptom
        self._served_timeout = _BRIEFLY
        while self._served_timeout < given.timeout and not self._control_ends(finding.program):
            self._served_timeout *= 2
        self._served_timeout *= 2
        is_swept, program = bool(finding.engine.options), finding.program
        if is_swept and self._fails_served(program, given) and self._failure(given, program):
            self._finding = evolve(finding, engine=given, command=self._comparison.replay_command(given))
        return True

    def _is_the_cause(self, seen: Signature) -> bool:
        """Without the lines that this fault needs, the rest prints what it did, and does so on the engine too."""
        program, engine = self._finding.program, self._finding.engine
        if not seen.may_explain(Signature.of(self._kind, program)):
            return False
        rest = without_lines_that_name(program, seen.constructs.names)
        before, after = self._screen(program, engine), self._screen(rest, engine)
        if not (before and after and after.passed and after.expected.status == before.expected.status):
            return False
        printed, left = (Counter(each.expected.output.splitlines()) for each in (before, after))
        is_intact = left <= printed and 0 < left.total() >= printed.total() - (program.count("\n") - rest.count("\n"))
        return is_intact and seen.cures in (None, self._cures(program))

    def _reduced_in_servers(self) -> EngineFinding | None:
        program = self._reduce(self._fails_unrecognized)
        reduced = self._confirmed(program, self._cures(program))
        repeats = reduced and all(self._failure(reduced.engine, reduced.header + program) for _ in range(RERUNS))
        return reduced if repeats else None

    def _fails_unrecognized(self, program: str) -> bool:
        if not self._fails_served(program):
            return False
        signature = Signature.of(self._kind, program)
        if alike := list(filter(signature.repeats, self._seen)):  # the cures take several runs, so they come last
            signature = evolve(signature, cures=self._cures(program))
            if seen := next(filter(signature.repeats, alike), None):
                raise _Recognized(seen)
        return True

    def _reduce(self, fails: Callable[[str], bool]) -> str:
        program = self._finding.program
        while time.monotonic() < self._deadline:
            smallest = reduce(program, fails, seconds=self._deadline - time.monotonic())
            program = _generalized(smallest, fails)
            if program == smallest:
                break
        return program

    def _fails_served(self, program: str, engine: Engine | None = None) -> bool:
        screening = self._screen(program, engine or self._finding.engine)
        return screening is not None and self._is_its_kind(screening)

    def _control_ends(self, program: str) -> bool:
        screening = self._screen(program, self._finding.engine)
        return screening is not None and screening.served is not None

    def _passes_served(self, program: str, engine: Engine) -> bool:
        screening = self._screen(program, engine)
        return screening is not None and screening.kind is None

    def _is_its_kind(self, screening: Screening) -> bool:
        is_alike = self._symptom is None or screening.symptom == self._symptom
        return is_alike and screening.kind == self._kind.removesuffix(WITHOUT_JIT)

    def _screen(self, program: str, engine: Engine) -> Screening | None:
        patience = 10 * self._served_timeout if self._symptom and self._kind.startswith(HANG) else PATIENCE
        if control := self._comparison.control:
            with suppress(ServerFailed):
                return screen(self._servers, control, engine, program, self._served_timeout, patience=patience)
        return None

    def _failure(self, engine: Engine, source: str) -> Failure | None:
        """In fresh processes, and only if it is of the finding's kind."""
        try:
            failure = self._comparison.judge(evolve(engine, timeout=self._timeout), self._case(source)).failure
        except Exception:  # a candidate may be any text
            return None
        if failure is None or failure.kind != self._kind:
            return None
        is_garbled = "SyntaxError" in failure.report and "SyntaxError" not in self._original.failure.report
        return None if is_garbled else failure  # that would be another fault: a parser's

    def _confirmed(self, program: str, cures: tuple[str, ...] | None = None) -> EngineFinding | None:
        """It runs with its header, so that the report's line numbers are the file's."""
        candidate = evolve(self._finding, program=program, cures=cures)
        failure = self._failure(candidate.engine, candidate.header + program)
        return evolve(candidate, failure=failure) if failure else None

    def _case(self, source: str) -> Case:
        return Case(self._finding.origin, source, self._finding.argv, self._finding.layout)

    def _as_flaky(self) -> Reduced | None:
        finding, kind = self._finding, self._kind
        try:
            reruns = [self._comparison.judge(finding.engine, self._case(finding.program)) for _ in range(RERUNS)]
        except RefjitError as error:
            reason = f"a rerun had no verdict ({error})"
        else:
            repeated = sum(rerun.failure is not None and rerun.failure.kind == kind for rerun in reruns)
            if repeated == RERUNS:
                return None
            kind, reason = FLAKY + kind, f"it failed this way in {repeated} of {RERUNS} reruns"
        return not_reduced(evolve(finding, failure=evolve(finding.failure, kind=kind)), reason)


def _generalized(program: str, fails: Callable[[str], bool]) -> str:
    while general := next(filter(fails, generalizations(program)), None):
        program = general
    return program


def not_reduced(finding: EngineFinding, reason: str) -> Reduced:
    report = f"{finding.failure.report}\n{reason}, so it was not reduced"
    return Reduced.of(evolve(finding, failure=evolve(finding.failure, report=report)))
