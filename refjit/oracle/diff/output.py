"""Comparing what an engine printed, and how it ended, with the reference.

A difference counts only where Ruby specifies the result. If none of them does, there is no verdict.
"""

import re
from collections.abc import Callable, Iterable
from itertools import zip_longest

from refjit.differential.findings import Failure
from refjit.executors.worker import describe_exit
from refjit.model.errors import LimitReached
from refjit.model.objects.encodings import to_bytes
from refjit.model.objects.unspecified import STACK_OVERFLOW, VARIED
from refjit.oracle.engines import process
from refjit.oracle.engines.dialect import lacked_by
from refjit.oracle.engines.engine import REFJIT_CONSTANTS, Engine, excerpt, is_same_release
from refjit.oracle.engines.process import Run
from refjit.oracle.engines.standard_error import ANONYMOUS, crash_cause, messages, reports, without_warnings
from refjit.oracle.expectation import Answer, Expectation
from refjit.oracle.scratch import require_disk_space
from refjit.wording import either, printable

WRONG_ANSWER = "wrong answer"
CRASH = "crash"
HANG = "hang"
FLAKY = "flaky "
RERUNS = 3

_ENDING, _REPORT, _ERRORS = -1, -2, -3  # among the indices of the lines that differ: see `_ENDINGS`
_SURVIVES_OVERFLOW = r"SystemStackError|Exception|ensure|rescue\b.*\b(?:Object|BasicObject|Kernel)"
_WRITES_ERRORS = r"warn|\$stderr|STDERR"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_SHELL_SIGNALS = range(129, 160)  # how a wrapper script reports that its child was killed
_WIDTH = 200


def crash_kind(run: Run) -> str:
    cause = crash_cause(run.errors)
    return f"{CRASH} ({printable(cause)[:_WIDTH]})" if cause else CRASH


def is_signal(status: int | None) -> bool:
    return status is not None and (status < 0 or status in _SHELL_SIGNALS)


def crashed(expected: Answer, run: Run) -> bool:
    return run.status != expected.status and is_signal(run.status)


def agrees(expected: Answer, run: Run) -> bool:
    return not _differences(expected, run)


def judge_run(reference: Expectation, engine: Engine, run: Run, rerun: Callable[[], Run]) -> Failure | None:
    """Raises `LimitReached` if there is no verdict."""
    expected = reference.answer
    differences = _differences(expected, run)
    if not differences:
        return _surplus_errors(reference, engine, run, rerun)
    require_disk_space(run.errors)
    if run.status is not None and crashed(expected, run):
        return Failure(crash_kind(run), f"the engine {describe_exit(run.status)}\n{excerpt(run.errors)}")
    _require_comparable(reference, engine, run)
    if differences == [_REPORT] and not is_same_release(engine.constants, reference.constants):
        raise depends_on(["how this release or engine words an exception"])
    counted, used = differences, expected.unspecified.used
    if used - VARIED:
        counted = [index for index in counted if 0 <= index < expected.certain_lines]
    if counted and (own := _own_constants(reference, engine)):  # the program may have computed a name
        counted = _unaffected(counted, expected, run, reference.answer_with(own))
        if not counted:
            raise depends_on(own)
    if counted and run.status is None:
        return Failure(HANG, "the program should end, but the engine had to be stopped")
    if counted and reference.may_vary:
        counted = _under_every_variation(counted, reference, run, rerun)
    if counted:
        return Failure(WRONG_ANSWER, _report(expected, run, counted))
    if differences == [_ERRORS]:
        return None  # programs put timings there just so that the rest can be compared
    raise depends_on(used - VARIED or used or ["what varies between runs of the reference"])


def _surplus_errors(reference: Expectation, engine: Engine, run: Run, rerun: Callable[[], Run]) -> Failure | None:
    """A program that checks itself may complain only on standard error."""
    expected = reference.answer
    if expected.uncaught or expected.unspecified.used or not (engine.is_quiet and reference.names(_WRITES_ERRORS)):
        return None
    ours = messages(expected.written)
    surplus = messages(run.errors) - ours
    if not surplus or not (confirmed := surplus & (messages(rerun().errors) - ours)):
        return None
    if not is_same_release(engine.constants, reference.constants):
        raise depends_on(["what this engine itself writes to standard error"])
    return Failure(WRONG_ANSWER, f"standard error has a line too many\ngot       {_shown(next(iter(confirmed)), 0)}")


def depends_on(unspecified: Iterable[str]) -> LimitReached:
    return LimitReached(f"the engine differs, but the result may depend on {either(unspecified)}")


def _differences(expected: Answer, run: Run | Answer) -> list[int]:
    differences = []
    if run.output != expected.output and run.status is not None:
        ours, theirs, paired = _lines(expected), _lines(run), dict[str, str]()
        both = range(min(len(ours), len(theirs)))
        differences = [index for index in both if not expected.matches(ours[index], theirs[index], paired)]
        differences += [len(both)] * (len(ours) != len(theirs))
    return differences + [part for part, rows_for in _ENDINGS.items() if rows_for(expected, run)]


def _lines(run: Run | Answer) -> list[str]:
    return _LINE.findall(run.output)


def _other_ending(expected: Answer, run: Run | Answer) -> list[str]:
    """The rows that report another exit status or another class of uncaught exception."""
    if run.status != expected.status:
        raised = [f"expected  {printable(str(report)[:_WIDTH])}" for report in reports(expected.uncaught)[:1]]
        return [f"exit status {run.status}, not {expected.status}", *raised, excerpt(run.errors)]
    if expected.status == 0:
        return []
    ours, theirs = ([report.cls for report in reports(each.errors)] for each in (expected, run))
    # An engine may word its report in its own way.
    if ours == theirs or (
        not theirs and re.search("#<Class:" if ours[0] == ANONYMOUS else rf"\b{ours[0]}\b", run.errors)
    ):
        return []
    our, their = (", caused by ".join(each) or "(none)" for each in (ours, theirs))
    return ["the uncaught exception differs", f"expected  {our}", f"got       {their}", excerpt(run.errors)]


def _other_report(expected: Answer, run: Run | Answer) -> list[str]:
    """The rows that report another message or line for an uncaught exception of the same class."""
    if not expected.uncaught or _other_ending(expected, run):
        return []
    if not reports(expected.uncaught):  # its backtrace is the program's own
        first = expected.uncaught.partition("\n")[0]
        if not any(expected.matches(first, line, {}) for line in run.errors.split("\n")):
            return ["the uncaught exception differs", f"expected  {printable(first[:_WIDTH])}", excerpt(run.errors)]
    for ours, theirs in zip(reports(expected.errors), reports(run.errors), strict=False):
        moved = ours.file == theirs.file and ours.line != theirs.line
        if moved or not expected.matches(ours.message, theirs.message, {}):
            our, their = (printable(text[:_WIDTH]) for text in (expected.masked(str(ours)), str(theirs)))
            return ["the uncaught exception differs", f"expected  {our}", f"got       {their}"]
    return []


def _missing_errors(expected: Answer, run: Run | Answer) -> list[str]:
    """The rows that report a line which the program writes to standard error. The engine may add lines of its own."""
    written = _LINE.findall(without_warnings(expected.written))
    theirs = iter(_LINE.findall(without_warnings(run.errors)) if written else ())
    for line in written:
        width = None if line.endswith("\n") else len(line)  # the engine's report may follow on the same line
        if not any(expected.matches(line, other[:width], {}) for other in theirs):
            return ["standard error lacks a line", f"expected  {_shown(expected.masked(line), 0)}", excerpt(run.errors)]
    return []


_ENDINGS = {_ENDING: _other_ending, _REPORT: _other_report, _ERRORS: _missing_errors}


def _require_comparable(reference: Expectation, engine: Engine, run: Run) -> None:
    """Rules out the differences that come from the engine's surroundings, and not from the engine."""
    expected = reference.answer
    overflowed = re.search("SystemStackError|StackOverflowError", run.errors)
    hidden = expected.unspecified.deep_stack and reference.names(_SURVIVES_OVERFLOW)
    if hidden or (overflowed and reference.may_go_deep):
        raise depends_on([STACK_OVERFLOW])
    if run.too_long and len(to_bytes(expected.output + expected.errors)) > process.MAX_OUTPUT_BYTES:
        raise LimitReached(f"the program prints too much to compare: the limit is {process.MAX_OUTPUT_BYTES >> 20} MiB")
    if run.status is None and expected.slept > engine.timeout / 2:
        raise LimitReached(f"the program sleeps for {expected.slept:g} s, and so needs a longer --timeout")
    if named := [name for name in _own_constants(reference, engine) if reference.names(re.escape(name))]:
        raise depends_on(named)
    if lacked := lacked_by(reference.texts, engine.lacks):
        raise LimitReached(f"the engine differs, but the program may use what it lacks: {either(lacked)}")
    if not engine.prints_utf8 and not (expected.output + expected.errors).isascii():
        raise depends_on(["the engine's default encoding, which is not UTF-8"])
    printed = [expected.output, expected.written, *(report.message for report in reports(expected.uncaught))]
    if not engine.keeps_path and any(str(reference.folder) in text or reference.path.name in text for text in printed):
        raise depends_on(["the program's path, which the engine's command changes"])
    if not engine.reports_exceptions and run.status == expected.status and reports(expected.uncaught):
        raise LimitReached("the program ends with an exception, and the engine reports none on standard error")
    if not engine.shows_warnings and _missing_errors(expected, run):
        raise LimitReached("the program writes to standard error, and the engine's command hides that")


def _own_constants(reference: Expectation, engine: Engine) -> dict[str, str]:
    theirs = {name: engine.constants.get(name, "") for name in REFJIT_CONSTANTS}
    return {name: value for name, value in theirs.items() if value != reference.constants.get(name, "")}


def _unaffected(differences: list[int], expected: Answer, run: Run, variation: Answer | None) -> list[int]:
    """The differences at which the variation has the expected result."""
    if variation is None:
        return []
    varying = set(_differences(expected, variation))
    is_aligned = len(_lines(expected)) == len(_lines(variation)) == len(_lines(run))
    if (lines := varying - _ENDINGS.keys()) and not is_aligned:
        first = min(lines)  # from here on, lines cannot be paired
        varying |= {index for index in differences if index >= first}
    if _ENDING in varying:
        varying.add(_REPORT)
    return [index for index in differences if index not in varying]


def _under_every_variation(
    differences: list[int], reference: Expectation, run: Run, rerun: Callable[[], Run]
) -> list[int]:
    """The differences at which every variation has one result, and the engine never has that result."""
    expected = reference.answer
    for variation in reference.variations():
        if not (differences := _unaffected(differences, expected, run, variation)):
            return []
    for _ in range(RERUNS):
        again = set(_differences(expected, rerun()))
        differences = [index for index in differences if index in again]
    return differences


def _report(expected: Answer, run: Run, differences: list[int]) -> str:
    rows = []
    if (index := differences[0]) not in _ENDINGS:
        ours, theirs = ("".join(_lines(each)[index : index + 1]) for each in (expected, run))
        same = next((column for column, (our, their) in enumerate(zip_longest(ours, theirs)) if our != their), 0)
        start = max(0, same - _WIDTH // 2)
        ours = expected.masked(ours[start:])
        rows += [f"line {index + 1} of the output differs", f"expected  {_shown(ours, start)}"]
        rows += [f"got       {_shown(theirs[start:], start)}"]
    if parts := [part for part in differences if part in _ENDINGS]:
        rows += _ENDINGS[parts[0]](expected, run)
    return "\n".join(filter(None, rows))


def _shown(rest: str, skipped: int) -> str:
    if not rest and not skipped:
        return "(no more output)"
    text = printable(rest[:_WIDTH].removesuffix("\n"))
    return "..." * bool(skipped) + text + ("" if rest.endswith("\n") else " (no line feed)")
