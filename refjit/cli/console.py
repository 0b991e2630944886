"""Standard output and standard error. Everything is flushed as it is written, so that an interruption loses nothing."""

import io
import sys
from collections.abc import Mapping
from typing import Literal

from refjit.model.errors import RefjitError

Colour = Literal["green", "red", "yellow"]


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


def json_line(record: Mapping[str, object]) -> str:
    import json

    return json.dumps(record)


def note(line: object) -> None:
    print(line, file=sys.stderr, flush=True)


def complain(error: RefjitError, about: str = "refjit") -> int:
    """Gives the error's exit status."""
    text = str(error)
    note(text if error.position or text.startswith(about) else f"{about}: {text.removeprefix('refjit: ')}")
    return error.status


def paint(text: str, colour: Colour) -> str:
    """For standard output: plain unless that is a terminal, and under NO_COLOR."""
    from termcolor import colored

    return colored(text, colour)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
