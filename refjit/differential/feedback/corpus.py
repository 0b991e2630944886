"""The corpus: a folder of programs, each of which was the first to give some signal.

An entry is a Ruby file, whose first line gives the format and whose second is a comment in JSON. Entries are named by
their content and never changed, so campaigns can share a folder.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from attrs import frozen

from refjit.differential.findings import prepare_directory
from refjit.files import open_input, write_atomically
from refjit.model.errors import BadInput
from refjit.model.objects.encodings import to_bytes, to_text
from refjit.wording import count

FORMAT_VERSION = 1
_TITLE = "# refjit corpus entry, format "
_SUFFIX = ".rb"


@frozen
class Specimen:
    """A program that others can be made from."""

    source: str
    origin: str  # for a report
    file: str | None = None  # the user's file that it descends from; it runs under that name, to load the same files


class _Header(msgspec.Struct):
    origin: str
    file: str | None
    signals: list[str]  # those that it was the first to give
    from_corpus: str | None = None  # the way to `file` from the corpus, for a campaign that runs in another folder


class Corpus:
    def __init__(self, folder: str | Path) -> None:
        """Reads the folder, which is made if need be."""
        self.folder = Path(folder)
        self.specimens: list[Specimen] = []
        self.signals: set[str] = set()
        prepare_directory(self.folder, "a corpus")
        for path in sorted(self.folder.glob(f"*{_SUFFIX}")):
            self._read(path)
        self._inherited = len(self.specimens)

    def counts(self) -> dict[str, int]:
        added = len(self.specimens) - self._inherited
        return {"programs": len(self.specimens), "added": added, "signals": len(self.signals)}

    def __str__(self) -> str:
        programs, added, signals = self.counts().values()
        return f"{count(programs, 'program')} in {self.folder}, {added:,} of them new; {count(signals, 'signal')}"

    def offer(self, specimen: Specimen, signals: Iterable[str]) -> bool:
        """Keeps the program if one of its signals is new."""
        new = sorted(set(signals) - self.signals)
        if not new:
            return False
        header = _Header(
            specimen.origin, specimen.file, new, specimen.file and os.path.relpath(specimen.file, self.folder)
        )
        data = to_bytes(f"{_TITLE}{FORMAT_VERSION}\n# {json.dumps(msgspec.to_builtins(header))}\n{specimen.source}")
        write_atomically(self.folder / f"{hashlib.sha256(data).hexdigest()[:16]}{_SUFFIX}", data)
        self.specimens.append(specimen)
        self.signals.update(new)
        return True

    def _read(self, path: Path) -> None:
        with open_input(path) as stream:
            title, _, rest = to_text(stream.read()).partition("\n")
        comment, _, source = rest.partition("\n")
        if not title.startswith(_TITLE):
            raise BadInput(f"{path} is not a corpus entry. Give a program of your own as a FILE")
        if (version := title.removeprefix(_TITLE).strip()) != str(FORMAT_VERSION):
            raise BadInput(f"{path} is in format {version}, and this refjit reads only format {FORMAT_VERSION}")
        try:
            header = msgspec.convert(json.loads(comment.removeprefix("#")), _Header)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise BadInput(f"{path}:2: the corpus entry is damaged: {error}") from None
        file = os.path.relpath(self.folder / header.from_corpus) if header.from_corpus else header.file
        self.specimens.append(Specimen(source, header.origin, file))
        self.signals.update(header.signals)
