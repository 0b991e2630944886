"""What a campaign compares with what. Every worker has a copy."""

from attrs import frozen

from refjit.oracle.diff.judge import Verdict, judge
from refjit.oracle.engines.engine import Engine
from refjit.oracle.scratch import Case, with_loaded_files, with_required_files

TIMEOUT = 10.0
MAX_STEPS = 20_000_000


@frozen
class Comparison:
    engine: Engine
    reference: Engine | None  # the judge, if that is not refjit
    profile_path: str | None
    max_steps: int
    at: tuple[str, ...]
    reduction_seconds: float

    @property
    def control(self) -> Engine | None:
        """What the engine is screened against."""
        return self.reference or self.engine.without_jit()

    @property
    def has_servers(self) -> bool:
        return self.engine.has_server and (self.control is None or self.control.has_server)

    @property
    def lacks(self) -> frozenset[str]:
        return self.engine.lacks.union(self.reference.lacks if self.reference else ())

    def judge(self, engine: Engine, case: Case, *, counting: bool = False) -> Verdict:
        return judge(engine, case, self.max_steps, self.reference, counting=counting)

    def with_files(self, case: Case) -> Case:
        return with_required_files(case) if self.reference else with_loaded_files(case, self.max_steps)

    def replay_command(self, engine: Engine) -> tuple[str, ...]:
        """With each option that bears on the result. `--at` is written into the program."""
        options = {
            "--timeout": engine.timeout != TIMEOUT and str(engine.timeout).removesuffix(".0"),
            "--max-steps": self.max_steps > MAX_STEPS and str(self.max_steps),
            "--profile": self.profile_path,
            "--reference": self.reference and str(self.reference),
            "--engine": str(engine),
        }
        return "refjit", "oracle", "diff", *(word for name, value in options.items() if value for word in (name, value))
