"""What `refjit check` prints."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from attrs import asdict

from refjit.cli import console
from refjit.cli.status import FINDING, NO_VERDICT, OK, most_serious
from refjit.model.errors import RefjitError
from refjit.wording import count

if TYPE_CHECKING:
    from refjit import CheckReport

_COUNTS = "checked", "resumed", "not_resumed", "deepest_chain", "with_unboxed_outer", "seconds"


class Results:
    """Prints each as it is added. `at` is the one deopt that was asked for, if any."""

    def __init__(self, as_json: bool, at: int | None) -> None:
        self.as_json = as_json
        self.at = at
        self.reports: list[CheckReport] = []
        self.errors: dict[str, RefjitError] = {}
        self.started = time.perf_counter()

    @property
    def status(self) -> int:
        return most_serious([*(error.status for error in self.errors.values()), *map(self._status, self.reports)])

    def _status(self, report: CheckReport) -> int:
        if not report.ok:
            return FINDING
        return NO_VERDICT if self.at and not report.checked else OK  # a replay that missed must not look cured

    def add(self, reports: Iterable[CheckReport]) -> None:
        for report in reports:
            self.reports.append(report)
            if self.as_json:
                self._emit(report)
            else:
                self._show(report)

    def add_error(self, file: str, isas: Iterable[str], error: RefjitError) -> None:
        if file not in self.errors:
            self.errors[file] = error
            console.complain(error, file)
        for isa in isas if self.as_json else ():
            console.emit(_heading(file, isa, error.status) | dict.fromkeys(_COUNTS, 0) | {"error": str(error)})

    def _emit(self, report: CheckReport) -> None:
        counts = {name: getattr(report, name) for name in _COUNTS}
        details = {
            "finding": report.finding and asdict(report.finding),
            "uncaught": report.error,
            "statistics": asdict(report.statistics),
        }
        console.emit(_heading(report.file, report.isa, self._status(report)) | counts | details)
        if report.ok and not report.checked:
            console.note(self._nothing_compared(report))

    def _show(self, report: CheckReport) -> None:
        if report.finding:
            console.say(f"{console.paint('FAIL', 'red')}  {report.finding}")
        elif not report.checked:
            console.say(f"{console.paint('none', 'yellow')}  {self._nothing_compared(report)}")
        else:
            exits = report.resumed + report.not_resumed
            resumed = f"; {report.resumed:,} of {count(exits, 'distinct exit')} resumed" if exits else ""
            console.say(
                f"{console.paint('ok', 'green')}    {report.file} ({report.isa}): "
                f"{count(report.checked, 'deopt')} checked in {report.seconds:.1f} s{resumed}\n"
                f"      chains of up to {count(report.deepest_chain, 'frame')}, "
                f"{report.with_unboxed_outer:,} with an unboxed Float in a suspended frame"
            )
        if report.error:  # or a program that stopped at a typo would look checked
            heading = report.error.partition("\n")[0]
            console.say(f"      ended by an exception: {heading if heading.isprintable() else ascii(heading)}")
        for name, reason in report.statistics.declined.items():
            console.say(f"      declined {name}: {reason}")

    def _nothing_compared(self, report: CheckReport) -> str:
        if report.statistics.compilations:
            why = f"the run has fewer than {count(self.at, 'deopt')}" if self.at else "no deopt point was passed"
        else:
            why = "nothing was compiled" if report.statistics.declined else "nothing ran often enough to be compiled"
        return f"{report.file} ({report.isa}): no deopt was compared: {why}"

    def summarize(self, files: int) -> None:
        if self.as_json:
            return
        failed = {report.file for report in self.reports if not report.ok}
        idle = {report.file for report in self.reports if not report.checked} - failed
        checked, seconds = sum(report.checked for report in self.reports), time.perf_counter() - self.started
        parts = [f"{count(checked, 'deopt')} checked in {seconds:.1f} s"]
        parts.append(f"{len(failed)} with a mismatch" if failed else "no mismatch")
        parts += [f"{len(idle)} with no deopt to compare"] * bool(idle)
        parts += [f"{len(self.errors)} not checked"] * bool(self.errors)
        console.say(f"\n{count(files, 'file')}: {', '.join(parts)}")


def _heading(file: str, isa: str, status: int) -> dict[str, object]:
    return {"file": file, "isa": isa, "ok": status == OK, "status": status}
