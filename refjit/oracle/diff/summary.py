"""What a campaign of `oracle diff` did, and what its verdict covers."""

from attrs import Factory, asdict, define, frozen

from refjit.differential.findings import FORMAT_VERSION
from refjit.model.errors import LimitReached, RefjitError
from refjit.oracle.diff.judge import Verdict
from refjit.wording import count, printable

_PROGRAMS_PER_SKIP = 100  # a long campaign always has a few generated programs with no verdict
_LISTED = 3


@frozen
class Skipped:
    """A program that has no verdict."""

    origin: str
    reason: str
    status: int

    @classmethod
    def because(cls, origin: str, error: RefjitError) -> "Skipped":
        return cls(origin, str(error), error.status)


@define
class DiffSummary:
    engine: str
    seed: int | None
    programs: int = 0  # compared
    findings: int = 0
    compiled: int | None = None  # methods and blocks, if the engine counts them
    programs_compiled: int | None = None  # in which it compiled anything
    observed: int | None = None  # visits whose frames were compared, if any were asked for
    duplicates: dict[str, list[str]] = Factory(dict)  # for a finding's file, the origins of its supposed duplicates
    duplicate_files: dict[str, list[str]] = Factory(dict)  # and where those are saved, in the same order
    skipped: list[Skipped] = Factory(list)
    seconds: float = 0.0
    reference: str | None = None  # the judge's description, if that is not refjit
    control: str | None = None  # the command that programs were screened against
    screened: int = 0  # programs that agreed with it, and so were not judged
    swept: list[str] = Factory(list)  # options that some programs had as well
    lacks: list[str] = Factory(list)
    left_out: int = 0  # generated programs that may use what the engine lacks
    known: list[str] = Factory(list)  # files that still fail
    fixed: list[str] = Factory(list)
    other_engines: list[str] = Factory(list)  # known files that are not about this engine
    corpus: dict[str, int] | None = None  # its programs, how many of those are new, and its signals
    unconfirmed_crashes: int = 0  # skipped programs on which the engine crashed in a server

    def add(self, verdict: Verdict, screened: bool) -> None:
        self.programs += 1
        self.screened += screened
        if self.observed is not None:
            self.observed += verdict.observed
        if verdict.compiled is not None:
            self.compiled = (self.compiled or 0) + verdict.compiled
            self.programs_compiled = (self.programs_compiled or 0) + (verdict.compiled > 0)

    @property
    def problem(self) -> str | None:
        """Why finding nothing would mean nothing."""
        if self.programs == 0:
            return "no program was compared"
        if self.observed == 0 and not self.findings:
            return "no program made a visit that was to be observed"
        if self.compiled == 0 and self.programs_compiled is None:
            return "the engine's JIT is off, or what it compiled could not be counted"
        return "the engine's JIT compiled nothing" if self.compiled == 0 else None

    @property
    def status(self) -> int:
        if self.findings:
            return 1
        are_few = self.seed is not None and len(self.skipped) * _PROGRAMS_PER_SKIP <= self.programs
        statuses = [each.status for each in self.skipped if not (are_few and each.origin.startswith("seed "))]
        statuses += [LimitReached.status] * self.unconfirmed_crashes  # however rare, a crash is no clean run
        return min(statuses, default=LimitReached.status if self.problem else 0)

    def as_json(self) -> dict[str, object]:
        return {"version": FORMAT_VERSION, **asdict(self), "problem": self.problem}

    def __str__(self) -> str:
        seed = "" if self.seed is None else f"seed {self.seed}: "
        found = f"{count(self.findings, 'finding')} in {self.seconds:.1f} s"
        lines = [f"{seed}{count(self.programs, 'program')} compared, {found}", f"  engine     {self.engine}"]
        if self.reference:
            lines.append(f"  reference  {self.reference}")
        if self.control:
            lines.append(f"  screened   {self.screened:,} of them only against `{self.control}`")
        if self.swept:
            lines.append(f"  swept      {'; '.join(self.swept)}")
        if self.left_out:
            lines.append(f"  left out   {count(self.left_out, 'program')}, for what it lacks: {_some(self.lacks)}")
        if self.programs_compiled is not None:
            where = count(self.programs_compiled, "program")
            lines.append(f"  compiled   {self.compiled:,} methods and blocks, in {where}")
        elif self.compiled is None:
            lines.append("  compiled   not counted, since no JIT with a counter is on")
        if self.corpus:
            programs, added, signals = self.corpus.values()
            lines.append(f"  corpus     {count(programs, 'program')}, {added:,} new; {count(signals, 'counter')} rose")
        if self.observed is not None:
            lines.append(f"  observed   the frames at {count(self.observed, 'visit')}")
        for first, origins in self.duplicates.items():
            if first not in self.known:
                lines.append(f"  also       {_some(origins)}: as {first}, and saved beside it")
        for file in self.known:
            lines.append(f"  known      {file}: {count(len(self.duplicates.get(file, ())), 'duplicate')}")
        lines += [f"  fixed      {file}" for file in self.fixed]
        if self.other_engines:
            lines.append(f"  not run    {count(len(self.other_engines), 'known finding')} of other engines")
        for skipped in self.skipped:
            place = "" if skipped.reason.startswith(f"{skipped.origin}:") else f"{skipped.origin}: "
            lines += f"  skipped    {place}{skipped.reason}".replace("\n", "\n" + " " * 13).split("\n")
        if self.unconfirmed_crashes:
            lines.append(f"  crashed    in a server, on {count(self.unconfirmed_crashes, 'skipped program')}")
        lines += [f"  no result: {self.problem}"] * bool(self.problem)
        return "\n".join(map(printable, lines))


def _some(items: list[str]) -> str:
    return "; ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else "")
