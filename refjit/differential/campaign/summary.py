"""What a campaign did, and what it never reached."""

from collections import Counter

from attrs import Factory, define

from refjit.differential.campaign.trials import Result
from refjit.differential.coverage import Case, possible_cases
from refjit.differential.feedback.corpus import Corpus
from refjit.differential.findings import FORMAT_VERSION
from refjit.differential.generator import rule_names
from refjit.model.errors import LimitReached, RefjitError
from refjit.wording import count

GRAMMAR_RULE = "grammar rule"


@define
class FuzzSummary:
    seed: int
    programs: int = 0  # that got a verdict
    findings: int = 0
    failures: Counter[str] = Factory(Counter)  # programs, by kind; the first of each kind is the finding
    refused: Counter[str] = Factory(Counter)  # programs, by the interpreter's reason
    lost: list[str] = Factory(list)  # workers that died or hung
    counts: Counter[str] = Factory(Counter)
    exercised: Counter[Case] = Factory(Counter)
    seconds: float = 0.0
    skipped: list[tuple[str, RefjitError]] = Factory(list)  # of the user's files
    corpus: Corpus | None = None

    def add(self, result: Result) -> None:
        if result.refusal:
            self.refused[result.refusal] += 1
            return
        self.programs += 1
        self.counts.update(result.counts)
        self.exercised.update(result.exercised)

    @property
    def checked(self) -> int:
        return self.counts["checked"]

    @property
    def compiled_share(self) -> float:
        """Of the bytecodes run."""
        compiled = self.counts["compiled_bytecodes"]
        return compiled / max(1, compiled + self.counts["interpreted_bytecodes"])

    @property
    def never_reached(self) -> list[Case]:
        generated = any(area == GRAMMAR_RULE for area, _ in self.exercised)
        possible = possible_cases() | {(GRAMMAR_RULE, name) for name in rule_names() if generated}
        return sorted(case for case in possible if not self.exercised[case])

    @property
    def problem(self) -> str | None:
        """Why the campaign has no verdict, if it tested nothing."""
        if not self.counts["compilations"]:
            return "nothing was compiled"
        return None if self.checked else "no deopt was compared"

    @property
    def status(self) -> int:
        if self.findings:
            return 1
        return max((error.status for _, error in self.skipped), default=LimitReached.status if self.problem else 0)

    def as_json(self) -> dict[str, object]:
        exercised: dict[str, dict[str, int]] = {}
        for (area, case), times in sorted(self.exercised.items()):
            exercised.setdefault(area, {})[case] = times
        return {
            "version": FORMAT_VERSION,
            "seed": self.seed,
            "programs": self.programs,
            "checked": self.checked,
            "resumed": self.counts["resumed"],
            "proved": self.counts["proved"],
            "compilations": self.counts["compilations"],
            "compiled_share": self.compiled_share,
            "findings": self.findings,
            "failures": dict(self.failures),
            "refused": dict(self.refused),
            "lost": self.lost,
            "skipped": [{"file": file, "reason": str(error), "status": error.status} for file, error in self.skipped],
            "corpus": self.corpus and self.corpus.counts(),
            "exercised": exercised,
            "never_reached": _by_area(self.never_reached),
            "problem": self.problem,
            "seconds": self.seconds,
        }

    def __str__(self) -> str:
        reached = _by_area(sorted(+self.exercised))
        missed = _by_area(self.never_reached)
        lines = [
            f"seed {self.seed}: {count(self.programs, 'program')}, {count(self.checked, 'deopt')} checked, "
            f"{count(self.findings, 'finding')} in {self.seconds:.1f} s; "
            f"{self.compiled_share:.0%} of bytecodes ran compiled"
        ]
        if proved := self.counts["proved"]:
            lines.append(f"  proved         the code from {count(proved, 'cut point')}")
        for area in sorted(reached.keys() | missed.keys()):
            never = f"; never {', '.join(missed[area])}" if area in missed else ""
            lines.append(f"  {area:<14} {len(reached.get(area, ()))} reached{never}")
        lines += [f"  failed         {count(times, 'program')}: {kind}" for kind, times in self.failures.items()]
        lines += [f"  no verdict     {count(times, 'program')}: {reason}" for reason, times in self.refused.items()]
        lines += [f"  lost           {loss}" for loss in self.lost]
        lines += [f"  skipped        {file}: {error.message}" for file, error in self.skipped]
        lines += [f"  corpus         {self.corpus}"] * bool(self.corpus)
        return "\n".join(lines + [f"  no result: {self.problem}"] * bool(self.problem))


def _by_area(cases: list[Case]) -> dict[str, list[str]]:
    areas: dict[str, list[str]] = {}
    for area, case in cases:
        areas.setdefault(area, []).append(case)
    return areas
