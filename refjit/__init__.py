"""A speculative JIT for Ruby whose deoptimization is proved and checked.

Every command is a function here. Each is imported on first use, so that running a program does not load z3.
`refjit.verify` is a package, so the command of that name is `prove`, and `validate` for programs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_HOMES = {
    "BadInput": "model.errors",
    "CheckReport": "differential.check",
    "LimitReached": "model.errors",
    "RefjitError": "model.errors",
    "RunResult": "runtime.run",
    "Settings": "compiler.settings",
    "Unsupported": "model.errors",
    "ask": "oracle.ask",
    "check": "differential.check",
    "diff": "oracle.diff",
    "fuzz": "differential.campaign",
    "obligations": "verify.runner",
    "prove": "verify.runner:verify",
    "read_source": "model.syntax",
    "run": "runtime.run",
    "validate": "verify.programs",
}

if TYPE_CHECKING:
    from refjit.compiler.settings import Settings as Settings
    from refjit.differential.campaign import fuzz as fuzz
    from refjit.differential.check import CheckReport as CheckReport
    from refjit.differential.check import check as check
    from refjit.model.errors import BadInput as BadInput
    from refjit.model.errors import LimitReached as LimitReached
    from refjit.model.errors import RefjitError as RefjitError
    from refjit.model.errors import Unsupported as Unsupported
    from refjit.model.syntax import read_source as read_source
    from refjit.oracle.ask import ask as ask
    from refjit.oracle.diff import diff as diff
    from refjit.runtime.run import RunResult as RunResult
    from refjit.runtime.run import run as run
    from refjit.verify import runner as _runner
    from refjit.verify.programs import validate as validate
    from refjit.verify.runner import obligations as obligations

    prove = _runner.verify
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, _, original = _HOMES[name].partition(":")
        return getattr(import_module(f"{__name__}.{module}"), original or name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
