"""`refjit explain`: run a program as `check` does, and keep what was compiled and how it was left."""

import math
from collections import Counter
from collections.abc import Sequence

from attrs import evolve, field, frozen

from refjit.codegen.backends import ISAS
from refjit.compiler.settings import EAGER, Settings
from refjit.differential.check import check_once, require_isas
from refjit.differential.checker.options import MAX_STEPS, Options, options_of
from refjit.differential.report import CheckReport, Finding
from refjit.explain.deopts import Deopt
from refjit.explain.ending import steps_before_report
from refjit.explain.recorder import Plan, Recorder
from refjit.explain.sampling import sample
from refjit.explain.stages import Stages
from refjit.explain.units import Listing, UnitView, listing_of, unit_view
from refjit.model.errors import BadInput, LimitReached, RefjitError
from refjit.model.program import Program
from refjit.model.syntax import compile_program
from refjit.runtime.machine import Machine
from refjit.runtime.statistics import Statistics

SHOWN_REAL_DEOPTS = 40


@frozen
class Refutation:
    """An instruction whose code `verify` has shown to be wrong."""

    unit: int
    scope: int  # its id
    pc: int
    rows: list[tuple[str, str]]  # the counterexample, each part with its label


@frozen
class Explanation:
    file: str
    source: str
    loaded: dict[str, str]  # the text of each file that the program loaded, by name
    settings: Settings
    isa: str  # on which the deopts were taken
    statistics: Statistics
    units: list[UnitView]
    deopts: list[Deopt]  # in the order in which they came
    finding: Finding | None
    focus: Deopt | None  # the one that was asked for, or that led to the finding
    complete: bool  # the program ran to its end
    stopped_by: RefjitError | None  # a refusal or a limit
    uncaught: str | None  # the report of the exception that ended the program
    _machines: dict[str, Machine] = field(repr=False)  # by ISA
    refutation: Refutation | None = None

    def remarks(self) -> list[str]:
        """Why there is no more to show."""
        counts, remarks = self.statistics, []
        if self.refutation:
            remarks.append(f"the run was stopped before unit {self.refutation.unit} could run")
        elif not self.complete and not self.finding:
            steps = counts.compiled_bytecodes + counts.interpreted_bytecodes
            remarks.append(f"stopped after {steps:,} steps: {self.stopped_by or 'the time was up'}")
        return remarks + (counts.pauses() if self.units else [counts.why_nothing_was_compiled(self.complete)])

    def ending(self) -> str:
        """What the program died of, in one line, or nothing."""
        heading = (self.uncaught or "").partition("\n")[0]
        return heading and f"the program ended with an uncaught exception: {heading}"

    def hottest(self, method: str | None = None) -> list[UnitView]:
        """The units that are or inline the method, hottest first. A unit's number names just that unit."""
        ranked = sorted(self.units, key=lambda unit: -unit.heat)
        if method is None:
            return ranked
        found = [unit for unit in ranked if method == str(unit.number) or any(_is(method, m) for m in unit.methods)]
        if not found:
            known = ", ".join(sorted({name for unit in self.units for name in unit.methods})) or "nothing"
            raise BadInput(f"no unit or compiled method is called {method!r}. Compiled: {known}")
        return found

    def subject(self, method: str | None = None) -> UnitView | None:
        """The unit to show first."""
        if method is None and (about := self.refutation or self.focus) and about.unit:
            return self.units[about.unit - 1]
        return next(iter(self.hottest(method)), None)

    def listing(self, unit: UnitView) -> Listing:
        return listing_of(self._machines, self.isa, unit.number)

    def stages(self) -> Stages:
        return Stages(self._machines[self.isa])


def explain_program(
    source: str,
    file: str = "-",
    *,
    argv: Sequence[str] = (),
    isas: Sequence[str] = ISAS,
    settings: Settings = EAGER,
    max_steps: int | None = None,
    seconds: float | None = None,
    at: int | None = None,
    visits: int | None = None,
    resume_runs: int | None = None,
    resume_every: int | None = None,
) -> Explanation:
    """Has the real deopts on the first ISA, and a sample of forced ones.

    With `at`, `visits` or `resume_runs` it forces deopts as `check` does instead.
    Its runs take about `seconds` in all. A refusal or a limit raises its `RefjitError`, whose `partial` is the
    explanation so far.
    """
    require_isas(isas)
    sampled = at is None and visits is None and resume_runs is None
    share = seconds and seconds / (1 + len(isas))
    options = options_of(
        settings, max_steps, share, () if sampled else at, visits, 0 if sampled else resume_runs, resume_every
    )
    explanation = _explain(source, compile_program(source, file, argv), isas, options, sampled)
    if explanation.finding:
        return explanation
    if explanation.stopped_by:
        raise explanation.stopped_by.after(explanation)
    if at and not explanation.focus:
        raise LimitReached(f"{file} has no deopt {at:,} to force: the run passes fewer points than that")
    return explanation


def explain_finding(
    source: str,
    finding: Finding,
    *,
    argv: Sequence[str] = (),
    settings: Settings = EAGER,
    max_steps: int | None = None,
    visits: int | None = None,
    resume_runs: int | None = None,
    resume_every: int | None = None,
    at: int | None = None,
) -> Explanation:
    """Replays a mismatch. The options are those of the `check` that found it."""
    max_steps, at = finding.steps_to_repeat(max_steps or MAX_STEPS), finding.number or at
    options = options_of(settings, max_steps, None, at, None if at else visits, resume_runs, resume_every)
    isas = sorted(ISAS, key=finding.isa.__ne__)
    return _explain(source, compile_program(source, finding.program, argv), isas, options)


def _explain(
    source: str, program: Program, isas: Sequence[str], options: Options, sampled: bool = False
) -> Explanation:
    """A first run surveys the deopts, a second reads the stack at the chosen ones, and each other ISA has one more."""
    isa, *other_isas = isas
    first, survey = _record(program, isa, options, Plan())
    options = evolve(options, deadline=math.inf, max_steps=first.steps if survey.stopping else options.max_steps)
    # Printing an error makes core methods hot. That is not the program's doing, so the other runs stop before it.
    skips_report = bool(sampled and first.error)
    if skips_report:
        options = evolve(options, max_steps=steps_before_report(program))
        survey = _record(program, isa, options, Plan())[1]
    moments = {*list(survey.real.values())[:SHOWN_REAL_DEOPTS], survey.last_probe}
    if first.finding:
        moments.add(survey.last_deopt)
    else:
        options = evolve(options, resume_runs=0)
        if sampled:
            untaken = {point: visit for point, visit in survey.last_visits.items() if point not in survey.real}
            visits = sample(untaken)
            moments |= {visit.moment for visit in visits}
            options = evolve(options, only={visit.number for visit in visits})
    report, shown = _record(program, isa, options, Plan(moments, survey.wrong_depth))
    for_code = evolve(options, only=(), max_steps=report.steps + 1)
    runs = {isa: shown} | {other: _record(program, other, for_code, Plan())[1] for other in other_isas}
    deopts = shown.deopts()
    if report.finding:
        notable = [deopt for deopt in deopts[-1:] if deopt.verdict != "same"]
    else:
        notable = [deopt for deopt in deopts if deopt.kind == "forced" and not sampled]
    focus = notable[-1] if notable else None
    return Explanation(
        program.file,
        source,
        loaded_texts(program),
        options.settings,
        isa,
        report.statistics,
        _unit_views(shown),
        deopts,
        report.finding,
        focus,
        report.complete or skips_report,
        first.stopped_by,
        first.error,
        {name: run.machine for name, run in runs.items()},
    )


def loaded_texts(program: Program) -> dict[str, str]:
    return {name: each.text for name, each in program.files.loaded.items() if name != program.file}


def _record(program: Program, isa: str, options: Options, plan: Plan) -> tuple[CheckReport, Recorder]:
    recorder = Recorder(isa, options, plan)
    return check_once(program, recorder), recorder


def _unit_views(run: Recorder) -> list[UnitView]:
    exits = Counter(point.code for point in run.real_exits.elements())
    return [
        unit_view(run.machine, number, run.heat[code], exits[code])
        for number, code in enumerate(run.machine.code.units, 1)
    ]


def _is(wanted: str, name: str) -> bool:
    """`times` will do for `Integer#times`, and a method's name finds its blocks."""
    return name == wanted or name.endswith((f"#{wanted}", f".{wanted}", f" in {wanted}"))
