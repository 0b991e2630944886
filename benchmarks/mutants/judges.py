"""The checkers that a mutant is put to.

A judge imports refjit only inside `try_case`, which runs in a child process, after the mutant is in place.
"""

import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Protocol

from attrs import frozen


@frozen
class Objection:
    kind: str
    is_crash: bool  # refjit raised an exception of its own, so there was no wrong code to notice


class Judge(Protocol):
    cases: Sequence[object]  # such as programs. Each is picklable, and named by its `str`

    def try_case(self, case) -> Objection | None: ...


class Check:
    """`check` on the first programs of a campaign. The ISAs take turns, which halves the time."""

    def __init__(self, options: Namespace) -> None:
        self.seed = options.seed
        self.cases = range(options.programs)

    def try_case(self, index: int) -> Objection | None:
        from refjit.codegen.backends import ISAS
        from refjit.differential.campaign.trials import draw_trial, run_trial
        from refjit.differential.generator import Choices

        trial = draw_trial(Choices.seeded(self.seed, index))
        isa = ISAS[index % len(ISAS)]
        failure = run_trial(trial.program.source, "program.rb", trial.configuration, [isa]).failure
        return failure and objection_to(failure.kind)


def objection_to(kind: str) -> Objection:
    """For a kind of mismatch. That of an internal error starts with the class of its exception."""
    return Objection(kind, is_crash=bool(re.fullmatch(r"[A-Z]\w+( in \S+)?", kind)))


JUDGES: dict[str, Callable[[Namespace], Judge]] = {"check": Check}
