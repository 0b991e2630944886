"""Reading an engine's standard error, where the program's own lines are mixed with the engine's."""

import re
from collections import Counter

from attrs import frozen

from refjit.oracle.engines.compile_counter import without_count

ANONYMOUS = "an anonymous class"

_CLASS = r"[^\Wa-z\d_]\w*(?:::\w+)*"
# CRuby's report of an exception or its cause starts `PLACE: MESSAGE (CLASS)`, or `PLACE: CLASS` with no message.
# An anonymous class is left out.
_REPORT = re.compile(
    rf"^(?:(?P<file>[^\t\n].{{0,4096}}?):(?P<line>\d+):in [`'].{{1,200}}?': "
    rf"(?:(?P<message>.*) \((?P<named>{_CLASS})\)|(?P<alone>{_CLASS})|unhandled exception|(?P<bare>.*))"
    rf"|\S+: (?!warning: ).* \((?P<placeless>{_CLASS})\))$",
    re.MULTILINE,
)
_CRASH_CAUSE = re.compile(r"panicked at (.*?):?\n|\[BUG\] (.*?)(?: at 0x.*| \(.*\d\))?\n")
_WARNING = re.compile(r"(?:/[^\n:]{0,4096}|<internal:\w+>|\(eval at [^\n)]{0,4096}\)):\d+: warning: .*\n")


@frozen
class Report:
    """The first line of the report of an uncaught exception, or of its cause."""

    cls: str
    message: str
    file: str | None
    line: str | None

    def __str__(self) -> str:
        return f"line {self.line}: {self.message} ({self.cls})"


def reports(errors: str) -> list[Report]:
    return [
        Report(
            found["named"] or found["alone"] or found["placeless"] or _unnamed(found["bare"]),
            found["message"] or found["bare"] or "",
            found["file"],
            found["line"],
        )
        for found in _REPORT.finditer(errors)
    ]


def _unnamed(bare_message: str | None) -> str:
    return "RuntimeError" if bare_message is None else ANONYMOUS


def from_first_report(errors: str) -> str:
    found = _REPORT.search(errors)
    return errors[found.start() :] if found else ""


def crash_cause(errors: str) -> str | None:
    found = _CRASH_CAUSE.search(errors)
    return (found[1] or found[2]) if found else None


def without_warnings(errors: str) -> str:
    """A warning of the engine's can come in the middle of a line of the program's."""
    return _WARNING.sub("", without_count(errors))


def messages(errors: str) -> Counter[str]:
    """The lines that cannot be a warning of CRuby's."""
    return Counter(f"{line}\n" for line in without_warnings(errors).split("\n") if line and "warning: " not in line)
