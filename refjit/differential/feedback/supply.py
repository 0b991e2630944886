"""Where each program of a campaign comes from: the generator, a user's file, or the corpus.

    supply = Supply(seed, repetitions, paths, corpus)
    recipe = supply.recipe(index)           # cheap, in the campaign's own process
    specimen = recipe.make()                # in a worker, since it runs the interpreter
    supply.corpus.offer(specimen, signals)

Invariant: without a corpus, a program depends only on the seed, its index and the files.
"""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from attrs import evolve, frozen

from refjit.differential.campaign.limits import origin
from refjit.differential.feedback.corpus import Corpus, Specimen
from refjit.differential.feedback.mutation import mutate
from refjit.differential.feedback.rounds import in_rounds
from refjit.differential.generator import Choices, generate
from refjit.executors import Lost
from refjit.executors.worker import Worker
from refjit.files import ruby_files
from refjit.model.errors import BadInput, LimitReached, RefjitError
from refjit.model.run import ReferenceRun, run_reference
from refjit.model.syntax import compile_program, read_source
from refjit.wording import printable

GENERATED_FILE = "program.rb"
STEPS_PER_REPETITION = 50_000  # the most that a program may take
_COLD_STEPS = 3000  # a file that takes more has loops of its own
_ATTEMPTS = 6
_FRESH_PERCENT = 40  # of the programs of a campaign that has a corpus and no files
_FILE_SECONDS = 120


@frozen
class Recipe:
    seed: int
    index: int
    repetitions: int
    parent: Specimen | None = None  # None for a generated program
    donor: Specimen | None = None  # None to run the parent as it is

    @property
    def origin(self) -> str:
        descent = f", from {self.parent.file or 'the corpus'}" if self.parent else ""
        return origin(self.seed, self.index) + descent

    def make(self) -> Specimen:
        """The interpreter runs a mutant to its end, and for not much less or more than its parent."""
        choose = Choices.seeded(self.seed, self.index)
        if self.parent is None:
            return Specimen(generate(choose, self.repetitions).source, self.origin)
        parent = evolve(self.parent, origin=self.origin)
        if self.donor is None:
            return parent
        most = STEPS_PER_REPETITION * self.repetitions
        usual = _steps_or_zero(parent, most)
        for _ in range(_ATTEMPTS):
            mutant = evolve(parent, source=mutate(choose, parent.source, self.donor.source, self.repetitions))
            try:
                steps = _steps_or_zero(mutant, min(most, 2 * usual + 500 * self.repetitions))
            except Exception:  # a fault of the interpreter, which the campaign is to meet and report
                return mutant
            if mutant != parent and steps > usual // 2:
                return mutant
        return parent


class Supply:
    """With `paths`, every program descends from one of those files, or from the corpus. Each file comes first as it is.

    A file that the interpreter cannot run is listed in `skipped`. If that leaves none, its error is raised.
    """

    def __init__(
        self, seed: int, repetitions: int, paths: Sequence[str | Path] = (), corpus: str | Path | None = None
    ) -> None:
        self.seed = seed
        self.repetitions = repetitions
        self.files: list[Specimen] = []
        self.skipped: list[tuple[str, RefjitError]] = []
        self._read(paths)
        if self.skipped and not self.files:
            raise self.skipped[0][1]
        self.corpus = None if corpus is None else Corpus(corpus)
        self._supplied = 0

    @property
    def unreached(self) -> list[tuple[str, RefjitError]]:
        """The files that have had no turn yet."""
        error = LimitReached("the campaign ended before its turn: give more --seconds or --programs")
        return [(file.origin, error) for file in self.files[self._supplied :]]

    def recipe(self, index: int) -> Recipe:
        recipe, kept = Recipe(self.seed, index, self.repetitions), self.corpus.specimens if self.corpus else []
        self._supplied = max(self._supplied, index + 1)
        if index < len(self.files):
            return evolve(recipe, parent=self.files[index])
        choose = Choices.seeded(self.seed, -1 - index)
        if not self.files and (not kept or choose.chance(_FRESH_PERCENT)):
            return recipe
        pools = [pool for pool in (self.files, kept) if pool]
        first, second, donor = (choose.pick(choose.pick(pools)) for _ in range(3))
        # Mutants grow, so the corpus would get slower with every generation.
        parent = min(first, second, key=lambda specimen: len(specimen.source)) if kept else first
        return evolve(recipe, parent=parent, donor=donor)

    def _read(self, paths: Sequence[str | Path]) -> None:
        with Worker(partial(_heated, self.repetitions), _FILE_SECONDS) as worker:
            for path in paths:
                for file in ruby_files(path):
                    try:
                        name = None if file == "-" else os.path.normpath(file)
                        outcome = worker(Specimen(read_source(file), file, name))
                        if isinstance(outcome, Lost):
                            raise LimitReached(f"{file}: {outcome.reason}")
                        self.files.append(outcome)
                    except RefjitError as error:
                        self.skipped.append((file, error))


def _heated(repetitions: int, specimen: Specimen) -> Specimen:
    """In rounds, unless it is hot already or that is refused. Raises a `RefjitError` if it cannot be run."""
    most = STEPS_PER_REPETITION * repetitions
    try:
        steps = _interpreted(specimen, most).world.clock
    except LimitReached:
        raise LimitReached(
            f"{specimen.origin} runs for more than {most:,} steps, which is too long to mutate"
        ) from None
    if steps > _COLD_STEPS:
        return specimen
    repeated = evolve(specimen, source=in_rounds(specimen.source, 2 * repetitions + 2))
    try:
        uncaught = _interpreted(repeated, most).end.uncaught
    except RefjitError:
        return specimen
    if uncaught:  # in a definition or a `require`, since the rounds rescue all else
        raise BadInput(
            f"{specimen.origin} stops before its end: {printable(uncaught.splitlines()[0].partition(': ')[2])}"
        )
    return repeated


def _interpreted(specimen: Specimen, limit: int) -> ReferenceRun:
    return run_reference(compile_program(specimen.source, specimen.file or GENERATED_FILE), limit)


def _steps_or_zero(specimen: Specimen, limit: int) -> int:
    try:
        return _interpreted(specimen, limit).world.clock
    except RefjitError:
        return 0
