"""Where a program that dies of an exception ends, and the core library's code for printing the error begins."""

from refjit.model.boot import new_world, start
from refjit.model.interpreter.instructions import step
from refjit.model.program import Program


def steps_before_report(program: Program) -> int:
    """The program must be known to end in an uncaught exception. Its `at_exit` blocks count as its own."""
    world = new_world(len)
    world.write_error = len
    start(world, program)
    while not world.frame.context.function.ends_program:
        step(world)
    return world.clock
