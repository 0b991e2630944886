"""A finding that is ready to file: its header has all that is needed to see the fault without refjit."""

import re
import shlex

from attrs import evolve, field, frozen

from refjit.differential.findings import Finding
from refjit.oracle.diff.judge import WITHOUT_JIT
from refjit.oracle.engines.engine import Engine

_DUPLICATE = re.compile(r"-duplicate(-\d+)?(\.rb)?$")


@frozen
class EngineFinding(Finding):
    engine: Engine = field(kw_only=True)
    reference: Engine | None = field(kw_only=True)
    cures: tuple[str, ...] | None = field(kw_only=True, default=None)  # options with which it passes, if tried

    @property
    def _passing(self) -> Engine | None:
        control = None if self.failure.kind.endswith(WITHOUT_JIT) else self.engine.without_jit()
        return control or self.reference

    @property
    def fields(self) -> list[str]:
        """The commands run from the file's own folder, so that it can be moved or sent."""
        here = evolve(self, reduced=self.reduced.relative_to(self.reduced.parent))
        passing = [f"passes: {here._run_on(self._passing)}"] if self._passing else []
        notes = [
            f"engine: {self.engine.description}",
            *([f"reference: {self.reference.description}"] if self.reference else []),
            f"fails: {here._run_on(self.engine)}",
            *passing,
            *([f"also passes with: {'; '.join(self.cures)}"] if self.cures else []),
        ]
        return here._fields_around(notes)

    def as_json(self) -> dict[str, object]:
        passes = self._passing and self._run_on(self._passing)
        return super().as_json() | {"fails": self._run_on(self.engine), "passes": passes, "cures": self.cures or ()}

    def _run_on(self, engine: Engine) -> str:
        return shlex.join([*engine.words, self.argument, *self.argv])


def is_duplicate(name: str) -> bool:
    return _DUPLICATE.search(name) is not None
