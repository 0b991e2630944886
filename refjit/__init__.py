"""A speculative JIT for Ruby whose deoptimization is proved and checked.

Every command is a function here. Each is imported on first use, so that running a program does not load z3.
`refjit.verify` and `refjit.explain` are packages, so those commands are `prove`, `validate` and `explain_program`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_HOMES = {
    "EAGER": "compiler.settings",
    "Settings": "compiler.settings",
    "fuzz": "differential.campaign.fuzz",
    "reduce_finding": "differential.campaign.reduction",
    "reduce": "differential.reducer.command:reduce_with_command",
    "CheckReport": "differential.report",
    "check": "differential.check",
    "explain_finding": "explain.explanation",
    "explain_program": "explain.explanation",
    "explain_refutation": "explain.refutation",
    "as_html": "explain.page",
    "as_text": "explain.text",
    "BadInput": "model.errors",
    "LimitReached": "model.errors",
    "RefjitError": "model.errors",
    "Unsupported": "model.errors",
    "read_source": "model.syntax",
    "ask": "oracle.ask",
    "compare": "oracle.frames.compare",
    "diff": "oracle.diff",
    "export_metadata": "oracle.metadata",
    "verify_metadata": "oracle.metadata",
    "verify_metadata_file": "oracle.metadata",
    "observe": "oracle.frames.observer",
    "schema": "oracle.schema",
    "schema_names": "oracle.schema",
    "trace": "oracle.frames.trace",
    "vectors": "oracle.vectors.kit",
    "RunResult": "runtime.run",
    "run": "runtime.run",
    "validate": "verify.programs",
    "obligations": "verify.runner",
    "prove": "verify.runner:verify",
}

if TYPE_CHECKING:
    from refjit.compiler.settings import EAGER as EAGER
    from refjit.compiler.settings import Settings as Settings
    from refjit.differential.campaign.fuzz import fuzz as fuzz
    from refjit.differential.campaign.reduction import reduce_finding as reduce_finding
    from refjit.differential.check import check as check
    from refjit.differential.reducer.command import reduce_with_command as _reduce_with_command
    from refjit.differential.report import CheckReport as CheckReport
    from refjit.explain.explanation import explain_finding as explain_finding
    from refjit.explain.explanation import explain_program as explain_program
    from refjit.explain.page import as_html as as_html
    from refjit.explain.refutation import explain_refutation as explain_refutation
    from refjit.explain.text import as_text as as_text
    from refjit.model.errors import BadInput as BadInput
    from refjit.model.errors import LimitReached as LimitReached
    from refjit.model.errors import RefjitError as RefjitError
    from refjit.model.errors import Unsupported as Unsupported
    from refjit.model.syntax import read_source as read_source
    from refjit.oracle.ask import ask as ask
    from refjit.oracle.diff import diff as diff
    from refjit.oracle.frames.compare import compare as compare
    from refjit.oracle.frames.observer import observe as observe
    from refjit.oracle.frames.trace import trace as trace
    from refjit.oracle.metadata import export_metadata as export_metadata
    from refjit.oracle.metadata import verify_metadata as verify_metadata
    from refjit.oracle.metadata import verify_metadata_file as verify_metadata_file
    from refjit.oracle.schema import schema as schema
    from refjit.oracle.schema import schema_names as schema_names
    from refjit.oracle.vectors.kit import vectors as vectors
    from refjit.runtime.run import RunResult as RunResult
    from refjit.runtime.run import run as run
    from refjit.verify.programs import validate as validate
    from refjit.verify.runner import obligations as obligations
    from refjit.verify.runner import verify as _verify

    prove = _verify
    reduce = _reduce_with_command
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, _, original = _HOMES[name].partition(":")
        return getattr(import_module(f"{__name__}.{module}"), original or name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
