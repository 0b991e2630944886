"""What refjit's interpreter says that a program does, and how much of that Ruby specifies."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from attrs import evolve

from refjit.model.core.clocks import slept
from refjit.model.errors import RefjitError
from refjit.model.objects.unspecified import VARIATIONS, VARIED, Unspecified
from refjit.model.objects.world import World
from refjit.model.output import KeptOutput
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program
from refjit.oracle.engines.engine import REFJIT_CONSTANTS
from refjit.oracle.expectation import Answer, Expectation
from refjit.oracle.scratch import Case

_SLOW_STEPS_PER_SECOND = 200_000  # of a debug build, or of an engine that is itself interpreted


class Reference(Expectation):
    constants = REFJIT_CONSTANTS

    def __init__(self, case: Case, path: Path, max_steps: int) -> None:
        super().__init__(case, path)
        self._max_steps = max_steps
        try:
            self._program = compile_program(case.source, str(path), case.argv)
            self.answer = self._run(0, {})
        except RefjitError as error:
            if error.position:
                error.position = evolve(error.position, file=error.position.file.replace(str(path), case.origin))
            raise
        self._variations: dict[int, Answer | None] = {0: self.answer}

    @property
    def finds_its_files(self) -> bool:
        found, layout = self._program.files.found.keys() - {str(self.path)}, self._case.layout
        return layout is None or len(found) == len(layout.others)

    @property
    def may_vary(self) -> bool:
        return bool(self.answer.unspecified.used & VARIED)

    def variations(self) -> Iterator[Answer | None]:
        for number in VARIATIONS if self.may_vary else ():
            if number not in self._variations:
                self._variations[number] = self._attempt(number, {})
            yield self._variations[number]

    def answer_with(self, constants: Mapping[str, str]) -> Answer | None:
        return self._attempt(0, constants)

    def may_need_more_than(self, seconds: float) -> bool:
        return self.answer.steps > seconds * _SLOW_STEPS_PER_SECOND

    def _attempt(self, variation: int, constants: Mapping[str, str]) -> Answer | None:
        try:
            return self._run(variation, constants)
        except RefjitError:
            return None

    def _run(self, variation: int, constants: Mapping[str, str]) -> Answer:
        output = KeptOutput()
        unspecified, certain_lines = Unspecified(variation, scrambles_addresses=True), 0

        def write(text: str) -> None:
            nonlocal certain_lines
            output.write(text)
            if unspecified.used <= VARIED:
                certain_lines += text.count("\n")

        prepare = partial(_set_constants, constants)
        world, end, _ = run_reference(self._program, self._max_steps, write, unspecified=unspecified, prepare=prepare)
        seconds, compacts = slept(world) / 1e9, self.compacts
        return Answer(
            output.text, end.error, end.uncaught, end.status, world.clock, unspecified, certain_lines, seconds, compacts
        )


def _set_constants(constants: Mapping[str, str], world: World) -> None:
    for name, text in constants.items():
        if name == "$VERBOSE":
            world.set_ivar(world.globals, name, {"true": True, "false": False}.get(text))
        elif name == "RUBY_PATCHLEVEL" and text.removeprefix("-").isdecimal():
            world.classes["Object"].constants[name] = int(text)
        else:
            world.classes["Object"].constants[name] = string = world.string(text)
            string.frozen = True
