"""Findings: failing programs, kept as `.rb` files that say how to replay them.

Each file belongs to the one campaign that created it, so campaigns can share a folder, at once or in turn.
"""

import hashlib
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from attrs import evolve, field, frozen

from refjit.differential.layout import Layout
from refjit.differential.reducer import reduce
from refjit.files import write_atomically
from refjit.model.errors import BadInput
from refjit.model.objects.encodings import UTF_8, to_bytes
from refjit.model.syntax.source import Source
from refjit.wording import printable

FORMAT_VERSION = 1
REDUCTION_SECONDS = 120.0
_HEADER = re.compile(r"# refjit finding, format (?P<version>\d{1,9}).*\n(?P<fields>(?:#.*\n)*?# replay: .*)?")


@frozen
class Failure:
    kind: str  # free of positions and values: two programs fail the same way when their kinds are equal
    report: str
    is_from_proof: bool = field(default=False, kw_only=True)


@frozen
class Finding:
    failure: Failure
    origin: str  # a file, or a seed and an index
    program: str
    reduced: Path  # the file
    command: tuple[str, ...]  # replays the file, given its path
    found_after: float | None = None  # seconds into the campaign, before its reduction
    argv: tuple[str, ...] = ()  # the program's arguments
    layout: Layout | None = None  # the other files that it loads, which are saved with it

    @property
    def argument(self) -> str:
        """Its path, in a form that no command takes for an option."""
        return os.path.join(".", self.reduced) if str(self.reduced).startswith("-") else str(self.reduced)

    @property
    def replay(self) -> str:
        return shlex.join([*self.command, self.argument, *(("--", *self.argv) if self.argv else ())])

    @property
    def fields(self) -> list[str]:
        return self._fields_around([])

    def _fields_around(self, notes: list[str]) -> list[str]:
        return [f"kind: {self.failure.kind}", f"origin: {self.origin}", *notes, f"replay: {self.replay}"]

    @property
    def header(self) -> str:
        # A magic comment gives the encoding only on the first line, where the program's own no longer is.
        encoding = Source(self.program, self.origin).encoding
        declared = f", encoding: {encoding.value[0]}" if encoding and encoding is not UTF_8 else ""
        return _comments([f"refjit finding, format {FORMAT_VERSION}{declared}", "", *self.fields])

    def __str__(self) -> str:
        heading = f"{self.reduced}: {self.failure.kind}, from {self.origin}"
        return "\n  ".join(map(printable, [heading, *self.failure.report.splitlines(), f"replay  {self.replay}"]))

    def as_json(self) -> dict[str, object]:
        return {
            "version": FORMAT_VERSION,
            "kind": self.failure.kind,
            "report": self.failure.report,
            "origin": self.origin,
            "reduced": str(self.reduced),
            "lines": len(self.program.splitlines()),
            "replay": self.replay,
        }

    def save(self) -> None:
        """The file appears whole or not at all. The report comes last, so that its line numbers are the file's."""
        text = f"{self.header}{self.program.rstrip()}\n\n{_comments(self.failure.report.splitlines())}"
        write_atomically(self.reduced, to_bytes(text))

    @property
    def entry(self) -> Path:
        """What it has in the folder of findings: its file, or a folder if the program has several."""
        return self.reduced.parents[len(self.layout.main.parts) - 1] if self.layout else self.reduced

    def saved_as(self, wanted: Path) -> Self:
        """Saves it under a new name: `wanted`, with a number after it if that is taken."""
        try:
            entry = _create(wanted.with_suffix(""), Path.mkdir) if self.layout else _create(wanted, _new_file)
            with ExitStack() as on_error:
                on_error.callback(_remove, entry)
                finding = evolve(self, reduced=self.layout.write(entry) if self.layout else entry)
                finding.save()
                on_error.pop_all()
        except OSError as error:
            raise BadInput(f"cannot write {wanted}: {error.strerror}") from None
        return finding

    def saved_as_new(self) -> Self:
        return self.saved_as(self.reduced)

    def saved_beside(self, first: "Finding", ending: str = "") -> Self:
        """Saves a supposed duplicate so that it is listed next to the first of its group."""
        return self.saved_as(first.entry.with_name(f"{first.entry.stem}-duplicate{ending}.rb"))

    def moved_to(self, wanted: Path) -> Self:
        moved = self.saved_as(wanted)
        _remove(self.entry)
        return moved


def _create(wanted: Path, create: Callable[[Path], None]) -> Path:
    path, number = wanted, 1
    while True:
        with suppress(FileExistsError):
            create(path)
            return path
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")


def _new_file(path: Path) -> None:
    path.touch(exist_ok=False)


def _remove(entry: Path) -> None:
    if entry.is_dir():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)


def _comments(lines: Sequence[str]) -> str:
    return "".join(f"# {printable(line)}".rstrip() + "\n" for line in lines)


def read_fields(source: str, path: Path) -> dict[str, str]:
    """The header of a stored finding. Any other program has no fields."""
    header = _HEADER.match(source)
    if header and int(header["version"]) != FORMAT_VERSION:
        raise BadInput(f"{path} is a finding of format {header['version']}, and this refjit reads {FORMAT_VERSION}")
    return dict(re.findall(r"^# ([a-z ]+): (.*?)\r?$", header["fields"] or "", re.MULTILINE)) if header else {}


def prepare_directory(directory: Path, what: str = "findings") -> None:
    """Fails now, rather than when there is a finding to lose."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise BadInput(f"cannot write {what} to {directory}: {error.strerror}") from None


def path_for(directory: Path, failure: Failure, program: str, command: Sequence[str]) -> Path:
    """Named by what was found. `Finding.saved_as_new` deals with a name that is taken."""
    words = re.findall("[a-z]+", failure.kind.lower())[:3]
    digest = hashlib.sha256(repr((program, tuple(command))).encode()).hexdigest()
    return directory / f"{'-'.join([*words, digest[:8]])}.rb"


@contextmanager
def if_interrupted(note: Callable[[], str]) -> Iterator[None]:
    """Tells whoever pressed Ctrl-C what there is to show for the work so far."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(note())
        raise


def shrink(finding: Finding, judge: Callable[[str], Failure | None], seconds: float) -> Finding:
    """Saves the finding, and again after each step of its reduction, so that an interruption loses nothing."""
    best = finding
    best.save()

    def fails_the_same_way(program: str) -> bool:
        nonlocal best
        failure = judge(evolve(finding, program=program).header + program)
        if failure is None or failure.kind != finding.failure.kind:
            return False
        best = evolve(best, program=program, failure=failure)
        best.save()
        return True

    with if_interrupted(lambda: f"found, but not fully reduced: {best}"):
        reduce(finding.program, fails_the_same_way, seconds=seconds)
    return best
