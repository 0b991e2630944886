"""Standard output and standard error. Everything is flushed as it is written, so that an interruption loses nothing."""

import io
import json
import sys
from collections.abc import Mapping
from typing import Literal, Protocol

from refjit.model.errors import RefjitError

Colour = Literal["green", "red", "yellow"]


class Report(Protocol):
    """Its `str` is for people."""

    def as_json(self) -> Mapping[str, object]: ...


def use_utf8() -> None:
    for stream, errors in (sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)


def write(text: str) -> None:
    print(text, end="", flush=True)


def say(line: object = "") -> None:
    write(f"{line}\n")


def emit(record: Mapping[str, object]) -> None:
    """One of the JSON Lines."""
    say(json_line(record))


def show(report: Report, as_json: bool) -> None:
    say(json_line(report.as_json()) if as_json else report)


def json_line(record: Mapping[str, object]) -> str:
    return json.dumps(record)


def note(line: object) -> None:
    print(line, file=sys.stderr, flush=True)


def complain(error: RefjitError, file: str | None = None) -> int:
    """Gives the error's exit status. `file` is the one, among many, that it is about."""
    text = str(error).removeprefix("refjit: ")
    if not error.position:
        text = f"refjit: {text}" if file is None or file in text.replace(":", " ").split() else f"{file}: {text}"
    note(text)
    return error.status


def paint(text: str, colour: Colour) -> str:
    """For standard output: plain unless that is a terminal, and under NO_COLOR."""
    from termcolor import colored

    return colored(text, colour)
