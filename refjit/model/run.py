"""Running a program in the interpreter alone."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from refjit.model.boot import new_world, start
from refjit.model.errors import LimitReached
from refjit.model.interpreter.instructions import run_until
from refjit.model.interpreter.unwinding import Finished
from refjit.model.memory import HeapWatch
from refjit.model.objects.unspecified import Unspecified
from refjit.model.objects.world import World
from refjit.model.output import KeptOutput
from refjit.model.program import Program
from refjit.model.syntax import compile_program


class Outcome(NamedTuple):
    output: str
    status: int
    error: str  # the report of an uncaught exception


class ReferenceRun(NamedTuple):
    world: World
    end: Finished
    output: str  # empty if it went to `write`


def interpret(source: str, file: str = "-", *, argv: Sequence[str] = ()) -> Outcome:
    """Bad input, a refusal or a limit raises its `RefjitError`."""
    _, end, output = run_reference(compile_program(source, file, argv))
    return Outcome(output, end.status, end.error)


def run_reference(
    program: Program,
    max_steps: int | None = None,
    write: Callable[[str], object] | None = None,
    write_error: Callable[[str], object] | None = None,
    unspecified: Unspecified | None = None,
    prepare: Callable[[World], None] | None = None,
) -> ReferenceRun:
    output = KeptOutput()
    world = new_world(write or output.write)
    world.write_error = write_error
    world.unspecified = unspecified or world.unspecified
    if prepare:
        prepare(world)
    start(world, program)
    watch, last = HeapWatch(world), sys.maxsize if max_steps is None else max_steps
    try:
        while world.clock < last:
            run_until(world, min(world.clock + watch.steps, last))
            watch.poll()
    except Finished as finished:
        # Its traceback would keep the caller's variables alive.
        return ReferenceRun(world, finished.with_traceback(None), output.text)
    raise out_of_steps(world.clock)


def out_of_steps(limit: int) -> LimitReached:
    return LimitReached(f"the program ran past the limit of {limit:,} steps (--max-steps)")
