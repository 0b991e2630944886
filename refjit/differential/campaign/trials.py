"""One trial of the fuzzer: a generated program, checked under settings that were drawn with it."""

import traceback
from collections import Counter
from collections.abc import Sequence

from attrs import Factory, evolve, frozen

from refjit.compiler.settings import Settings
from refjit.differential.check import check
from refjit.differential.checker.lockstep import MachineLimitReached
from refjit.differential.checker.options import MAX_STEPS as CHECK_MAX_STEPS
from refjit.differential.checker.options import settings_options
from refjit.differential.checker.resume import Resuming
from refjit.differential.coverage import Case
from refjit.differential.findings import Failure
from refjit.differential.generator import BATCH_EXTRA, CHECK_REPETITIONS, Choices, Options, Program, generate
from refjit.differential.report import Finding
from refjit.model.errors import RefjitError
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program
from refjit.runtime.partial import run_for_code

MAX_STEPS = 200_000  # generated programs take about a hundredth of this; the reducer's candidates may never end
FORKS = 3


@frozen
class Configuration:
    settings: Settings
    resume_every: int | None
    resume_runs: int | None = 0
    max_steps: int = MAX_STEPS
    visits: int | None = None
    must_end: bool = False  # a program that does not is refused at once, whatever it shows on the way

    verify: bool = False  # the units are proved, and then checked

    def options(self) -> list[str]:
        """The options that replay it with `refjit check`. A limit is left out if the default is as high."""
        options = list(settings_options(self.settings))
        options += ["--resume-every", str(self.resume_every)] if self.resume_every else []
        options += ["--visits", str(self.visits)] if self.visits else []
        return options + (["--max-steps", str(self.max_steps)] if self.max_steps > CHECK_MAX_STEPS else [])


@frozen
class Trial:
    program: Program
    configuration: Configuration


def draw_settings(choose: Choices) -> Settings:
    return Settings(
        call_threshold=choose.pick((2, 2, 2, 1, 3)),
        loop_threshold=choose.weighted((10, 16, 6, 3, 1), (12, 3, 2, 2, 1)),  # from 10 up, the rounds' loop stays cold
        miss_threshold=choose.weighted((10, 2, 1), (5, 2, 1)),
        pool_size=choose.pick((14, 14, 2, 3, 4)),
        specialize_depth=choose.pick((5, 5, 5, 0, 0, 1, 2)),
        cold_paths=choose.chance(35),
        gc_stress=choose.chance(8),
    )


def draw_configuration(choose: Choices) -> Configuration:
    settings = draw_settings(choose)
    forks = FORKS * choose.chance(4)  # they are dearer than resuming in the run itself, but leave that undisturbed
    return Configuration(settings, None if forks else choose.between(11, 101), forks)


def draw_trial(choose: Choices, *, silent: bool = True) -> Trial:
    """A silent program suits `check`, but not a judge that sees only the output."""
    configuration = draw_configuration(choose)
    repetitions = max(CHECK_REPETITIONS, configuration.settings.call_threshold + 1)
    program, settings = generate(choose, repetitions, Options(silent=silent)), configuration.settings
    if program.cases:
        calls, loops = settings.call_threshold + BATCH_EXTRA, settings.loop_threshold * BATCH_EXTRA
        settings = evolve(settings, call_threshold=calls, loop_threshold=loops)
    return Trial(program, evolve(configuration, settings=settings))


@frozen
class Result:
    """Counts are sums over the ISAs."""

    failure: Failure | None = None
    failing_isa: str | None = None
    refusal: str | None = None  # why there is no verdict
    counts: Counter[str] = Factory(Counter)
    exercised: Counter[Case] = Factory(Counter)
    signals: frozenset[str] = frozenset()  # for a corpus, if there is one
    met_limit: bool = False  # the failure is that the machine ran out of something


def run_trial(
    source: str,
    file: str,
    configuration: Configuration,
    isas: Sequence[str],
    argv: Sequence[str] = (),
    checker: type[Resuming] = Resuming,
) -> Result:
    try:
        if configuration.must_end:
            run_reference(compile_program(source, file, argv), configuration.max_steps)
        proof = _prove(source, file, configuration, isas[0], argv) if configuration.verify else Result()
        if proof.failure:
            return proof
        reports = check(
            source,
            file,
            argv=argv,
            isas=isas,
            settings=configuration.settings,
            max_steps=configuration.max_steps,
            visits=configuration.visits,
            resume_every=configuration.resume_every,
            resume_runs=configuration.resume_runs,
            coverage=True,
            checker=checker,
        )
    except MachineLimitReached as error:  # a program this short reaches no limit unless the JIT is wrong
        return Result(Failure(error.message, "the interpreter runs it within its limits"), met_limit=True)
    except RefjitError as error:
        return Result(refusal=error.message.partition("\n")[0])
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1].name
        return Result(Failure(f"{type(error).__name__} in {where}", traceback.format_exc(limit=-3)))
    counts = proof.counts
    exercised: Counter[Case] = Counter()
    for report in reports:
        exercised.update(report.exercised)
        counts.update(
            checked=report.checked,
            resumed=report.resumed,
            compilations=report.statistics.compilations,
            compiled_bytecodes=report.statistics.compiled_bytecodes,
            interpreted_bytecodes=report.statistics.interpreted_bytecodes,
        )
    finding = next((report.finding for report in reports if report.finding), None)
    if finding is None:
        return Result(counts=counts, exercised=exercised)
    return Result(failure_of(finding), finding.isa, None, counts, exercised)


def _prove(source: str, file: str, configuration: Configuration, isa: str, argv: Sequence[str]) -> Result:
    """The instructions of every unit. A run that meets a limit or is refused is left for `check` to report."""
    from refjit.verify.instructions.proof import InstructionProof  # a plain campaign needs no solver

    program, proof = compile_program(source, file, argv), InstructionProof()
    with run_for_code(program, isa, configuration.settings, configuration.max_steps, None, proof.admits):
        found = proof.counterexample
    if found is None:
        return Result(counts=Counter(proved=proof.validator.cut_points))
    kind = f"{'refuted' if found.is_confirmed else 'unproved'} {found.kind}"
    return Result(Failure(kind, str(found), is_from_proof=True), isa)


def failure_of(finding: Finding) -> Failure:
    without_replay = str(finding).rpartition("\n")[0]
    return Failure(finding.kind, without_replay)
