"""Where a campaign's programs come from."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from attrs import evolve, frozen

from refjit.differential.feedback.corpus import Specimen
from refjit.differential.feedback.supply import Recipe
from refjit.differential.generator import Choices, Feature, Program, generate_batch, generate_rounds, generate_sweep
from refjit.differential.generator import Options as GeneratorOptions
from refjit.files import ruby_files
from refjit.model.errors import RefjitError
from refjit.model.objects.core_names import core_names
from refjit.model.syntax import read_source
from refjit.oracle.diff.summary import Skipped
from refjit.oracle.engines.dialect import adapted
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.profile import Options, option_name
from refjit.oracle.scratch import Case

BATCH_SIZE = 16
_FORMS = {"case": 55, "sweep": 20, "rounds": 25}  # programs in rounds take longest to run and to reduce


@frozen
class Batch:
    """Programs for one worker."""

    programs: tuple[Case | Recipe, ...]
    options: Options = ()  # for the engine, beyond its command


def make(recipe: Recipe, options: GeneratorOptions, lacks: frozenset[str]) -> Specimen | None:
    """None if the program may use what the engine lacks."""
    if recipe.parent:
        specimen = recipe.make()
    else:
        choose = Choices.seeded(recipe.seed, recipe.index)
        specimen = Specimen(_generate(choose, recipe.repetitions, options).source, recipe.origin)
    source = adapted(specimen.source, lacks)
    return None if source is None else evolve(specimen, source=source)


def _generate(choose: Choices, repetitions: int, options: GeneratorOptions) -> Program:
    """One case to a program, so that two faults seldom meet in one."""
    form = choose.weighted([*_FORMS], [*_FORMS.values()])
    if form == "sweep" and Feature.INTRINSICS not in options.without:
        return generate_sweep(choose, repetitions, options, cases=1)
    if form == "case" and options.has_callees:
        return generate_batch(choose, repetitions, options, cases=1)
    return generate_rounds(choose, repetitions, options)


def batches(recipes: Iterator[Recipe], size: int, sweep: Sequence[Options]) -> Iterator[Batch]:
    """Half of the programs get the engine as it was given, and the rest go round the sweep."""
    while some := tuple(islice(recipes, size)):
        turn, is_swept = divmod(some[0].index // BATCH_SIZE, 2)
        yield Batch(some, sweep[turn % len(sweep)] if is_swept and sweep else ())


def sweep_of(engine: Engine) -> list[Options]:
    """An option that the user gave keeps its value."""
    given = set(map(option_name, engine.words))
    return [options for options in engine.profile.sweep if given.isdisjoint(map(option_name, options))]


def read_files(paths: Sequence[str | Path], argv: tuple[str, ...]) -> tuple[list[Case], list[Skipped]]:
    """A file that cannot be read costs only its own result."""
    cases, errors = [], []
    for path in paths:
        try:
            files = ruby_files(path)
        except RefjitError as error:
            errors.append((str(path), error))
            continue
        for file in files:
            try:
                cases.append(Case(file, read_source(file), argv))
            except RefjitError as error:
                errors.append((file, error))
    if len(errors) == 1 and not cases:
        raise errors[0][1]
    return cases, [Skipped.because(*failed) for failed in errors]


def leaves_traces(source: str) -> bool:
    """Whether a generated program may change the process for those that follow it, beyond its own definitions."""
    return _traces().search(source) is not None


@cache
def _traces() -> re.Pattern[str]:
    core = "|".join(core_names()["modules"])
    changes = r"include|prepend|extend|freeze|send|__send__|\w+_(?:eval|exec|method)|singleton_class|private|const_set"
    return re.compile(
        rf"\b(?:class|module|def|refine)[ (<:]+(?:{core})\b|\b(?:{core})\.(?:{changes})\b"
        r"|TracePoint|GC\b|at_exit|ObjectSpace|Ractor|\bsrand\b|^(?:include|extend|using|undef)\b",
        re.MULTILINE,
    )
