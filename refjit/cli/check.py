"""`refjit check`."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing

from attrs import asdict, frozen

import refjit
from refjit.cli import batch, console, options, status
from refjit.cli.console import count
from refjit.cli.inputs import read_programs
from refjit.cli.progress import with_progress
from refjit.compiler.settings import EAGER
from refjit.model.errors import RefjitError

_COUNTS = "checked", "resumed", "not_resumed", "deepest_chain", "with_unboxed_outer", "seconds"
_FILES_PER_JOB = 4  # with fewer, a file's ISAs are spread too, though each then has its own reference run


def add_to(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "check",
        check,
        "force a deopt at every point, and compare with the interpreter",
        "refjit check program.rb",
        "refjit check programs/ --jobs 4 --json",
        "refjit check program.rb --isa aarch64 --pool-size 2 --at 412",
    )
    options.add_files(parser, "+")
    options.add_isa(parser)
    options.add_jobs(parser)
    options.add_json(parser)
    options.add_max_steps(parser)
    options.add_forcing(parser)
    options.add_settings(parser, EAGER)


@frozen
class _Piece:
    file: str
    source: str | RefjitError
    isas: tuple[str, ...]


def check(arguments: Namespace) -> int:
    """Forces a chain deopt at every deopt point that a program passes, on each ISA, and
    compares every frame, the heap and the output with the interpreter's.
    """
    started = time.perf_counter()
    files = read_programs(arguments.files)
    pieces = list(_pieces(files, options.isas(arguments), arguments.jobs))
    keywords = options.given_with_settings(arguments, "max_steps", *options.FORCING)
    check_source = refjit.check  # imported once, and not in each worker

    def check_piece(piece: _Piece) -> list[refjit.CheckReport]:
        if isinstance(piece.source, RefjitError):
            raise piece.source
        return check_source(piece.source, piece.file, isas=piece.isas, **keywords)

    reports: list[refjit.CheckReport] = []
    errors: dict[str, int] = {}
    with closing(batch.in_order(check_piece, pieces, arguments.jobs)) as outcomes:
        for outcome, piece in zip(with_progress(outcomes, len(pieces), "checks"), pieces, strict=True):
            if isinstance(outcome, RefjitError):
                if piece.file not in errors:
                    errors[piece.file] = console.complain(outcome, piece.file)
                for isa in piece.isas if arguments.json else ():
                    console.emit(_error_record(piece.file, isa, outcome))
                continue
            reports += outcome
            for report in outcome:
                _show(report, arguments)
    if len(files) > 1 and not arguments.json:
        console.say(_summary(len(files), reports, len(errors), time.perf_counter() - started))
    return status.most_serious([*errors.values(), *(_status(report, arguments.at) for report in reports)])


def _pieces(files: dict[str, str | RefjitError], isas: tuple[str, ...], jobs: int) -> Iterator[_Piece]:
    spread = jobs > 1 and len(files) < _FILES_PER_JOB * jobs
    for file, source in files.items():
        yield from (_Piece(file, source, some) for some in ([(isa,) for isa in isas] if spread else [isas]))


def _status(report: refjit.CheckReport, at: int | None) -> int:
    if not report.ok:
        return status.FINDING
    return status.NO_VERDICT if at and not report.checked else status.OK  # a replay that missed must not look cured


def _show(report: refjit.CheckReport, arguments: Namespace) -> None:
    if arguments.json:
        console.emit(_record(report, arguments.at))
        if report.ok and not report.checked:
            console.note(f"{report.file} ({report.isa}): no deopt was compared: {_why_none(report, arguments.at)}")
        return
    subject = f"{report.file} ({report.isa})"
    if report.finding:
        console.say(f"{console.paint('FAIL', 'red')}  {report.finding}")
    elif not report.checked:
        why = _why_none(report, arguments.at)
        console.say(f"{console.paint('none', 'yellow')}  {subject}: no deopt was compared: {why}")
    else:
        missed = f" ({report.not_resumed:,} not)" if report.not_resumed else ""
        console.say(
            f"{console.paint('ok', 'green')}    {subject}: {count(report.checked, 'deopt')} checked, "
            f"{report.resumed:,} resumed{missed} in {report.seconds:.1f} s\n"
            f"      chains of up to {count(report.deepest_chain, 'frame')}, "
            f"{report.with_unboxed_outer:,} with an unboxed Float in a suspended frame"
        )
    for name, reason in report.statistics.declined.items():
        console.say(f"      declined {name}: {reason}")


def _why_none(report: refjit.CheckReport, at: int | None) -> str:
    if not report.statistics.compilations:
        return "nothing was compiled" if report.statistics.declined else "nothing ran often enough to be compiled"
    return f"the run has fewer than {at:,} deopts" if at else "compiled code passed no deopt point"


def _summary(files: int, reports: list[refjit.CheckReport], errors: int, seconds: float) -> str:
    failed = {report.file for report in reports if not report.ok}
    idle = {report.file for report in reports} - failed - {report.file for report in reports if report.checked}
    parts = [f"{count(sum(report.checked for report in reports), 'deopt')} checked in {seconds:.1f} s"]
    parts.append(f"{len(failed)} with a mismatch" if failed else "no mismatch")
    parts += [f"{len(idle)} with no deopt to compare"] * bool(idle) + [f"{errors} not checked"] * bool(errors)
    return f"\n{count(files, 'file')}: {', '.join(parts)}"


def _record(report: refjit.CheckReport, at: int | None) -> dict[str, object]:
    return {
        "file": report.file,
        "isa": report.isa,
        "ok": _status(report, at) == status.OK,
        "status": _status(report, at),
        **{name: getattr(report, name) for name in _COUNTS},
        "finding": report.finding and asdict(report.finding),
        "statistics": asdict(report.statistics),
    }


def _error_record(file: str, isa: str, error: RefjitError) -> dict[str, object]:
    counts = dict.fromkeys(_COUNTS, 0)
    return {"file": file, "isa": isa, "ok": False, "status": error.status, **counts, "error": str(error)}
