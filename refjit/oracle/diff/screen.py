"""Comparing an engine with its control in servers, which is quick and accuses nobody."""

import re
from itertools import zip_longest

from attrs import frozen

from refjit.oracle.diff.output import HANG, WRONG_ANSWER, crash_kind, is_signal
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.process import Run
from refjit.oracle.engines.server import Served, Servers

PATIENCE = 2.0
_SLOWDOWN = 20
_EXCEPTION = re.compile(r"\b[A-Z]\w*Error\b")
_ADDRESS = re.compile(r":0x[0-9a-f]{8,16}")


@frozen
class Screening:
    expected: Run
    served: Served | None  # None if the control's run was of no use

    @property
    def passed(self) -> bool:
        return self.served is not None and _seen(self.expected) == _seen(self.served.run)

    @property
    def symptom(self) -> tuple[object, ...]:
        """How both runs end, and any exception in the first line that the engine gets wrong.

        Of two, the last is the cause: the first may only be the NoMethodError of using it.
        """
        run = self.served.run if self.served else self.expected
        pairs = zip_longest(*(_seen(each, masked=True)[1].splitlines() for each in (self.expected, run)))
        line = next((ours for ours, theirs in pairs if ours != theirs), None) if run.status == 0 else None
        return self.expected.status, run.status == 0, _EXCEPTION.findall(line or "")[-1:]

    @property
    def kind(self) -> str | None:
        """How a fresh process would probably fail."""
        if self.served is None:
            return None
        run = self.served.run
        if is_signal(run.status):
            return crash_kind(run)
        if run.status is None:
            return HANG
        return None if _seen(self.expected, masked=True) == _seen(run, masked=True) else WRONG_ANSWER


def screen(
    servers: Servers,
    control: Engine,
    engine: Engine,
    source: str,
    timeout: float,
    *,
    patience: float = PATIENCE,
    share: bool = False,
    all_counters: bool = False,
) -> Screening:
    """`timeout` is the control's. The engine gets `patience`, and a multiple of what the control needed."""
    expected = servers.run(control, source, timeout, share=share).run
    if expected.status is None or is_signal(expected.status) or "(SyntaxError)" in expected.errors:
        return Screening(expected, None)
    timeout = min(engine.timeout, patience + _SLOWDOWN * expected.seconds)
    return Screening(expected, servers.run(engine, source, timeout, share=share, all_counters=all_counters))


def _seen(run: Run, *, masked: bool = False) -> tuple[int | None, str, str]:
    if masked:  # a backtrace's later lines name core methods, which a JIT may have in Ruby
        return run.status, _ADDRESS.sub("", run.output), _ADDRESS.sub("", re.sub(r"\tfrom .*\n", "", run.errors))
    return run.status, run.output, run.errors
