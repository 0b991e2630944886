"""Where `--html OUT` goes."""

import os
from collections.abc import Iterable
from pathlib import Path

from refjit.cli import console
from refjit.model.errors import BadInput


class Page:
    def __init__(self, path: str, programs: Iterable[str]) -> None:
        """Fails now, rather than after the work."""
        self.path = path
        if path == "-" or path.endswith(".rb") or os.path.realpath(path) in map(os.path.realpath, programs):
            raise BadInput(f"--html takes the name of the page to write, and {path} would be a program")
        if Path(path).is_dir() or not Path(path).parent.is_dir():
            raise BadInput(f"cannot write {path}: {'it is a' if Path(path).is_dir() else 'there is no such'} folder")

    def write(self, html: str) -> None:
        try:
            Path(self.path).write_text(html, encoding="utf-8")
        except OSError as error:
            raise BadInput(f"cannot write {self.path}: {error.strerror}") from None
        console.note(f"wrote {self.path}")
