"""How `diff` uses the observer.

Reduction moves lines, so a visit to observe is written into the program, as a statement that does nothing:
`:refjit_observe_40` asks for the frames at its own 40th visit. A finding then replays with no option.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from refjit.model.errors import BadInput
from refjit.oracle.engine import Engine, scratch_file
from refjit.oracle.frames.compare import Comparison, compare_dumps
from refjit.oracle.frames.format import read_dumps
from refjit.oracle.frames.observer import with_observer
from refjit.oracle.frames.points import Point, Program
from refjit.oracle.frames.trace import MAX_STEPS, visits_made

_PREFIX = ":refjit_observe_"
_MARK = re.compile(_PREFIX + "([1-9][0-9]{0,17})")
_SELF_TEST = f"x = 1.5\n{_PREFIX}1\n"


def mark(source: str, file: str, at: Sequence[str], max_steps: int) -> str:
    """The program with marks at those of the visits that it makes."""
    program = Program(source, file)
    marks = program.by_statement(point for point, _ in visits_made(program, at, max_steps)).items()
    return program.with_code({each: "; ".join(f"{_PREFIX}{point.visit}" for point in group) for each, group in marks})


def has_marks(source: str) -> bool:
    return _MARK.search(source) is not None


class Observation:
    """One marked program, to be run from `path`."""

    def __init__(self, source: str, path: Path) -> None:
        self._program = Program(source, str(path))
        self._dump = path.with_suffix(".jsonl")
        self._points = {
            Point(node.position.line, int(found[1]), node.position.column): False
            for node in (statement.node for statement in self._program.statements)
            if node.kind == "simple_symbol" and (found := _MARK.fullmatch(node.text))
        }
        self.source = with_observer(self._program, self._points, str(self._dump))

    def verdicts(self, max_steps: int) -> list[Comparison]:
        """On the latest run. A visit that left no dump is a difference."""
        written = self._dump.read_bytes() if self._dump.exists() else b""
        dumps = read_dumps(written.decode(errors="replace"), "the observer's dump")
        return compare_dumps(self._program, dumps, self._points, max_steps)


def require_observer(engine: Engine) -> None:
    """An engine that cannot run the observer has done nothing wrong."""
    with scratch_file() as path:
        observation = Observation(_SELF_TEST, path)
        run = (engine.without_jit() or engine).run(observation.source, path)
        if run.status != 0 or not all(verdict.ok for verdict in observation.verdicts(MAX_STEPS)):
            raise BadInput(
                f"`{engine}` cannot run the frame observer, which needs CRuby 4.0 and its bundled Fiddle; "
                f"`oracle compare` judges any engine's own dumps\n{run.errors[:400]}".rstrip()
            )
