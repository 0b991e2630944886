"""A program as `diff` runs it: a copy in a temporary folder, at the same path for refjit and for the engine."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve, frozen

from refjit.differential.layout import Layout
from refjit.executors.watchdog import scratch_folder
from refjit.model.errors import LimitReached
from refjit.model.objects.encodings import to_bytes
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program, read_source

_REACHES_FOR_FILES = re.compile(r"require|load|File")
_REQUIRED = re.compile(r"""\brequire_relative[ (]*["']([^"'\0\n]+)["']""")


@frozen
class Case:
    origin: str  # a file, or a seed and an index
    source: str
    argv: tuple[str, ...] = ()
    layout: Layout | None = None

    @property
    def texts(self) -> list[str]:
        return [self.source, *(self.layout.others.values() if self.layout else ())]


def with_loaded_files(case: Case, max_steps: int) -> Case:
    """Only a run, from the program's own place, can say which other files it needs."""
    if not _REACHES_FOR_FILES.search(case.source):
        return case
    program = compile_program(case.source, case.origin, case.argv)
    run_reference(program, max_steps)
    return evolve(case, layout=Layout.of(program))


def with_required_files(case: Case) -> Case:
    """For a program that refjit may not run: the files that `require_relative` names by a literal."""
    main = Path(case.origin).resolve()
    found, waiting = {main}, [(main, case.source)]
    for path, source in waiting:
        for name in _REQUIRED.findall(source):
            required = (path.parent / f"{name.removesuffix('.rb')}.rb").resolve()
            if required not in found and required.is_file():
                found.add(required)
                waiting.append((required, read_source(str(required))))
    return evolve(case, layout=Layout.around(main, found))


@contextmanager
def scratch_copy(case: Case) -> Iterator[Path]:
    """The path of the main file. It has no symbolic link in it, so `__dir__` and `__FILE__` agree."""
    try:
        with scratch_folder() as folder:
            path = case.layout.write(folder.resolve()) if case.layout else folder.resolve() / "program.rb"
            write_source(path, case.source)
            yield path
    except OSError as error:
        raise LimitReached(f"cannot use the temporary folder (TMPDIR): {error.strerror}") from None


def write_source(path: Path, source: str) -> None:
    path.write_bytes(to_bytes(source))


def require_disk_space(errors: str) -> None:
    """An engine may write temporary files of its own."""
    for reason in map(os.strerror, (errno.ENOSPC, errno.EDQUOT)):
        if reason in errors:
            raise LimitReached(f"the engine could not write a file: {reason}")
