"""A worker's part of a campaign: making one program from its recipe, and checking it."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from attrs import Factory, evolve, frozen

from refjit.differential.campaign.reduction import worker_failure
from refjit.differential.campaign.summary import GRAMMAR_RULE
from refjit.differential.campaign.trials import (
    MAX_STEPS,
    Configuration,
    Result,
    draw_configuration,
    draw_trial,
    run_trial,
)
from refjit.differential.feedback.corpus import Specimen
from refjit.differential.feedback.signals import run_for_signals
from refjit.differential.feedback.supply import GENERATED_FILE, Recipe
from refjit.differential.generator import Choices
from refjit.differential.layout import Layout
from refjit.executors import Lost
from refjit.executors.worker import Worker
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program

_VISITS = 8  # a user's file may have long loops, whose every round need not be probed
_CHECKING_COST = 20  # times that of making a mutant, which includes running it in the interpreter


@frozen
class Attempt:
    index: int
    specimen: Specimen
    configuration: Configuration
    rules: frozenset[str] = frozenset()  # of the grammar
    layout: Layout | None = None
    result: Result = Factory(Result)


def prepare(recipe: Recipe) -> Attempt:
    """All that a finding needs, but for the result."""
    return _with_layout(_draw(recipe))


def _draw(recipe: Recipe) -> Attempt:
    if recipe.parent is None:
        trial = draw_trial(Choices.seeded(recipe.seed, recipe.index))
        return Attempt(
            recipe.index, Specimen(trial.program.source, recipe.origin), trial.configuration, trial.program.rules
        )
    configuration = draw_configuration(Choices.seeded(~recipe.seed, recipe.index))  # apart from the mutant's choices
    return Attempt(recipe.index, recipe.make(), evolve(configuration, visits=_VISITS))


def attempt(isas: Sequence[str], signalling: bool, recipe: Recipe, verify: bool = False) -> Attempt:
    tried, run = _draw(recipe), run_for_signals if signalling else run_trial
    tried = evolve(tried, configuration=evolve(tried.configuration, verify=verify))
    result = run(tried.specimen.source, tried.specimen.file or GENERATED_FILE, tried.configuration, isas)
    if result.failure and result.met_limit and recipe.parent:  # only a generated program is known to need little
        result = Result(refusal=result.failure.kind)
    result.exercised.update((GRAMMAR_RULE, rule) for rule in tried.rules)
    return evolve(_with_layout(tried) if result.failure else tried, result=result)


def attempt_again(run: Callable[[Recipe], Attempt], recipe: Recipe, timeout: float) -> Attempt | None:
    """After its worker died or hung. If that happens twice it is a failure, unless the program itself is that slow."""
    with Worker(prepare, timeout / _CHECKING_COST if recipe.parent else timeout) as worker:
        prepared = worker(recipe)
    if isinstance(prepared, Lost):
        return None
    with Worker(run, timeout) as worker:
        outcome = worker(recipe)
    return evolve(prepared, result=Result(worker_failure(outcome))) if isinstance(outcome, Lost) else outcome


def _with_layout(tried: Attempt) -> Attempt:
    """It takes a run to learn which files a program loads."""
    specimen = tried.specimen
    if specimen.file:
        with suppress(Exception):  # the check meets the same, and reports it
            program = compile_program(specimen.source, specimen.file)
            run_reference(program, MAX_STEPS)
            return evolve(tried, layout=Layout.of(program))
    return tried
