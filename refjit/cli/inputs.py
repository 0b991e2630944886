"""Files, folders and standard input."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, TypeAlias

import refjit
from refjit.cli.status import attempt
from refjit.model.errors import BadInput, RefjitError

Sources: TypeAlias = dict[str, str | RefjitError]  # the text of each file, or why there is none


def open_input(path: str) -> BinaryIO:
    try:
        return sys.stdin.buffer if path == "-" else open(path, "rb")
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def read_programs(paths: Iterable[str]) -> Sources:
    """A folder stands for the .rb files under it."""
    programs: Sources = {}
    for path in paths:
        files = [path]
        if path not in ("-", "") and Path(path).is_dir():
            files = sorted(str(file) for file in Path(path).rglob("*.rb") if not file.is_dir())
            if not files:
                programs[path] = BadInput(f"there are no .rb files in {path}")
        programs |= {file: attempt(refjit.read_source, file) for file in files if file not in programs}
    return programs


def text_of(source: str | RefjitError) -> str:
    if isinstance(source, RefjitError):
        raise source
    return source
