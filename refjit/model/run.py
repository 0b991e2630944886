"""Running a program in the interpreter alone."""

import sys
from typing import NamedTuple

from refjit.model.boot import new_world, start
from refjit.model.interpreter import run_until
from refjit.model.syntax import compile_program
from refjit.model.unwinding import Finished


class Outcome(NamedTuple):
    output: str
    status: int
    error: str  # the report of an uncaught exception


def interpret(source: str, file: str = "-") -> Outcome:
    """Bad input, a refusal or a limit raises its `RefjitError`."""
    main = compile_program(source, file)
    output: list[str] = []
    world = new_world(output.append)
    start(world, main)
    try:
        while True:
            run_until(world, sys.maxsize)
    except Finished as finished:
        return Outcome("".join(output), finished.status, finished.error)
