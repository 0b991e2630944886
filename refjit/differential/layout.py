"""The files that a program loads, placed so that a copy of it finds them too."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from attrs import frozen

from refjit.model.objects.encodings import to_bytes
from refjit.model.program import Program
from refjit.model.syntax import read_source


@frozen
class Layout:
    """Paths are relative to one folder."""

    main: Path
    others: Mapping[Path, str]  # with their text

    @classmethod
    def of(cls, program: Program) -> "Layout | None":
        """After a run of the program. None if it reached for no other file."""
        return cls.around(Path(program.file).resolve(), map(Path, program.files.found))

    @classmethod
    def around(cls, main: Path, loaded: Iterable[Path]) -> "Layout | None":
        others = [path for path in loaded if path != main]
        if not others:
            return None
        root = Path(os.path.commonpath([main, *others])).parent  # a path may climb out of the top folder and back in
        return cls(main.relative_to(root), {path.relative_to(root): read_source(str(path)) for path in others})

    def write(self, folder: Path) -> Path:
        """Writes all but the main file, and gives the place for that."""
        for path in (self.main, *self.others):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        for path, text in self.others.items():
            (folder / path).write_bytes(to_bytes(text))
        return folder / self.main
