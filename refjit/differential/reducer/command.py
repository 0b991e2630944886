"""`refjit reduce`: the reducer, with a command as its predicate."""

import math
import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from attrs import asdict, define, evolve, frozen

from refjit.differential.reducer.search import reduce
from refjit.executors.watchdog import child_process, scratch_folder, split_command
from refjit.executors.worker import describe_exit
from refjit.model.errors import BadInput, LimitReached
from refjit.model.objects.encodings import to_bytes, to_text
from refjit.wording import count, printable

VERSION = 1
_RERUNS = 2
_EXCERPT_BYTES = 600


@frozen
class Reduction:
    program: str  # the smallest that the test has accepted
    original_lines: int
    tests: int = 1  # runs of the command
    timeouts: int = 0
    complete: bool = False  # it ended because nothing more could be removed
    flaky: bool = False  # the test did not accept the result again

    @property
    def status(self) -> int:
        return LimitReached.status if self.flaky else 0

    def __str__(self) -> str:
        timeouts = f", of which {self.timeouts:,} timed out" * bool(self.timeouts)
        summary = f"{count(self.original_lines, 'line')} reduced to {_lines(self.program):,}"
        return (
            f"{summary} in {count(self.tests, 'test')}{timeouts}"
            + "; stopped early, so it may shrink further" * (not self.complete)
            + "; the test is flaky: it did not accept the result again" * self.flaky
        )

    def as_json(self) -> dict[str, object]:
        return {"version": VERSION, "lines": _lines(self.program), **asdict(self)}


def reduce_with_command(
    source: str,
    test: str,
    file: str = "-",
    *,
    timeout: float | None = None,
    seconds: float = math.inf,
    progress: Callable[[Reduction], None] = lambda _: None,
) -> Reduction:
    """Shrinks the source while `TEST candidate.rb` has status 0. `progress` gets the result so far after each test."""
    words, deadline = _split(test), time.monotonic() + seconds
    with scratch_folder() as folder:
        command = _Test(words, _stand_in(file, folder.resolve()), timeout or math.inf)
        started = time.monotonic()
        command.require_accepts(source, file)
        command.timeout = timeout or 2 + 10 * (time.monotonic() - started)
        if command.run("") == 0:
            raise BadInput(
                f"the test accepts an empty program too. It is run as `{command} FILE`, and must read that FILE"
            )
        best = Reduction(source, _lines(source), command.runs)

        def accepts(candidate: str) -> bool:
            nonlocal best
            accepted = command.run(candidate) == 0
            program = candidate if accepted else best.program
            progress(best := evolve(best, program=program, tests=command.runs, timeouts=command.timeouts))
            return accepted

        progress(best)
        reduce(source, accepts, seconds=deadline - time.monotonic())
        complete = time.monotonic() < deadline
        flaky = not all(accepts(best.program) for _ in range(_RERUNS))
    return evolve(best, complete=complete, flaky=flaky)


def _lines(program: str) -> int:
    return len(to_bytes(program).splitlines())


def _split(test: str) -> list[str]:
    words = split_command(test, "the test")
    if operators := {"|", "||", "&&", ";", ">", "2>&1"}.intersection(words):
        example = """sh -c 'ruby "$0" 2>&1 | grep -q BUG'"""
        raise BadInput(f"the test has a {min(operators)}, but is not given to a shell; write it as {example}")
    return words


def _stand_in(file: str, folder: Path) -> Path:
    """Where candidates go: the file's own path under the folder, among links to its neighbours and its folders'.

    So a candidate loads what the file loads, and the file itself is never written.
    """
    if file == "-":
        return folder / "program.rb"
    original = Path(file).resolve()
    for step in reversed((original, *original.parents[:-1])):
        mirror = folder / step.parent.relative_to(original.anchor)
        mirror.mkdir(exist_ok=True)
        with suppress(PermissionError, FileNotFoundError):  # a folder that cannot be listed, or the name of a pipe
            for neighbour in step.parent.iterdir():
                if neighbour != step:
                    (mirror / neighbour.name).symlink_to(neighbour)
    return folder / original.relative_to(original.anchor)


@define
class _Test:
    words: list[str]
    path: Path
    timeout: float
    runs: int = 0
    timeouts: int = 0

    def __str__(self) -> str:
        return printable(shlex.join(self.words))

    def run(self, source: str, output: IO[bytes] | int = subprocess.DEVNULL) -> int | None:
        """The command's status, or None if it timed out."""
        self.path.unlink(missing_ok=True)  # the last run may have left a link there
        self.path.write_bytes(to_bytes(source))
        self.runs += 1
        try:
            with child_process([*self.words, self.path], stdin=subprocess.DEVNULL, stdout=output, stderr=output) as run:
                return run.wait(self.timeout)
        except subprocess.TimeoutExpired:
            self.timeouts += 1
            return None
        except OSError as error:
            raise BadInput(f"cannot run the test {printable(self.words[0])}: {error.strerror}") from None

    def require_accepts(self, source: str, file: str) -> None:
        with TemporaryFile() as output:
            status = self.run(source, output)
            output.seek(0)
            excerpt = to_text(output.read(_EXCERPT_BYTES)).splitlines()
        if status != 0:
            ending = f"did not end within {self.timeout:g} s" if status is None else describe_exit(status)
            problem = f"the test must have status 0 on the program as it is, but `{self} {printable(file)}` {ending}"
            raise BadInput("\n  ".join([problem, *map(printable, excerpt)]))
