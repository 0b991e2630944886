"""How `diff` uses the observer.

Reduction moves lines, so a visit to observe is written into the program, as a statement that does nothing:
`:refjit_observe_40` asks for the frames at its own 40th visit. A finding then replays with no option.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from refjit.model.errors import BadInput
from refjit.oracle.engines.engine import Engine, excerpt
from refjit.oracle.engines.process import Run
from refjit.oracle.frames.compare import Comparison, compare_dumps
from refjit.oracle.frames.format import read_dumps
from refjit.oracle.frames.observer import with_observer
from refjit.oracle.frames.points import ParsedProgram, Point
from refjit.oracle.frames.trace import MAX_STEPS, visits_made
from refjit.oracle.scratch import Case, scratch_copy

_PREFIX = ":refjit_observe_"
_MARK = re.compile(_PREFIX + "([1-9][0-9]{0,17})")
_DUMP = re.compile(r'\{"version": \d+, "line": \d+, .*\}\}\n')
_SELF_TEST = f"x = 1.5\n{_PREFIX}1\n"


def mark(case: Case, at: Sequence[str], max_steps: int) -> Case:
    """The program with marks at those of the visits that it makes."""
    program = ParsedProgram(case.source, case.origin, case.argv)
    groups = program.by_statement(each.point for each in visits_made(program, at, max_steps)).items()
    marks = {statement: "; ".join(f"{_PREFIX}{point.visit}" for point in group) for statement, group in groups}
    return evolve(case, source=program.with_code(marks))


def has_marks(source: str) -> bool:
    return _MARK.search(source) is not None


class Observation:
    """One marked program, to be run from `path`. It dumps to standard error, which needs no disk."""

    def __init__(self, case: Case, path: Path) -> None:
        self._program = ParsedProgram(case.source, str(path), case.argv)
        self._points = {
            Point(node.position.line, int(found[1]), node.position.column): False
            for node in (statement.node for statement in self._program.statements)
            if node.kind == "simple_symbol" and (found := _MARK.fullmatch(node.text))
        }
        self.source = with_observer(self._program, self._points, None)

    def comparisons(self, run: Run, max_steps: int) -> list[Comparison]:
        """A visit that left no dump is a difference."""
        written = "".join(_DUMP.findall(run.errors)).encode(errors="replace")
        return compare_dumps(self._program, read_dumps(written, "the observer's dump"), self._points, max_steps)


def without_dumps(run: Run) -> Run:
    return evolve(run, errors=_DUMP.sub("", run.errors))


def require_observer(engine: Engine) -> None:
    """An engine that cannot run the observer has done nothing wrong."""
    case = Case("probe", _SELF_TEST)
    with scratch_copy(case) as path:
        observation = Observation(case, path)
        run = (engine.without_jit() or engine).run(observation.source, path)
        if run.status != 0 or not all(each.ok for each in observation.comparisons(run, MAX_STEPS)):
            raise BadInput(
                f"`{engine}` cannot run the frame observer, which needs CRuby 4.0 and its bundled Fiddle; "
                f"`oracle compare` judges any engine's own dumps\n{excerpt(run.errors)}".rstrip()
            )
