"""What a path on the command line stands for: a file, standard input or a folder of programs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from refjit.model.errors import BadInput


@contextmanager
def open_input(path: str | Path) -> Iterator[BinaryIO]:
    if path == "-":
        yield sys.stdin.buffer  # and leaves it open
        return
    try:
        stream = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    with stream:
        yield stream


def ruby_files(path: str | Path) -> list[str]:
    """A folder stands for the .rb files under it, and anything else for itself."""
    if path in ("-", "") or not Path(path).is_dir():
        return [str(path)]
    files = sorted(str(file) for file in Path(path).rglob("*.rb") if not file.is_dir())
    if not files:
        raise BadInput(f"there are no .rb files in {path}")
    return files
