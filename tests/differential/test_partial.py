"""A check is never all or nothing: it says what it covered, however the run ends."""

import json
import shlex
from threading import Event

import pytest
from attrs import evolve

import refjit
from refjit.abi.layout import WORD
from refjit.cli.check_results import Results
from refjit.differential.checker import probe
from refjit.differential.checker.resume import Resuming
from refjit.runtime.memory.space import SPILL
from tests.faults.registry import Patch, faults, patched

HOT = "x = 0.5\n30.times { x += 1.0 }\n"
ENDLESS = "x = 0.5\nloop { 3.times { x += 1.0 } }\n"
REFUSED = HOT + "p(/a/)\n"
# A compiled caller waits, with an unboxed Float, while its callee stays in the interpreter.
UNDER_COMPILED_CODE = """
def callee(n) = (i = 0; i += 1 while i < n; i)
def caller(n) = (x = n * 0.5; callee(n); x)
9.times { caller(0) }
caller(10**9)
"""
NEVER_COMPILING_CALLEE = Patch(
    "refjit.runtime.tiering:Tiering._may_compile",
    "if not self.compiling",
    "if 'callee' in entry.name or not self.compiling",
)


def partial(function, error, *arguments, **options):
    with pytest.raises(error) as raised:
        function(*arguments, **options)
    return raised.value.partial


def test_the_step_limit_keeps_what_was_checked():
    for report in partial(refjit.check, refjit.LimitReached, ENDLESS, max_steps=3000):
        assert (report.ok, report.complete, report.status) == (True, False, 4)
        assert 3000 <= report.steps < 3020
        assert report.checked > 500
        assert report.not_resumed == 0


def test_a_refusal_keeps_what_was_checked():
    whole = refjit.check(HOT)
    for report, before in zip(partial(refjit.check, refjit.Unsupported, REFUSED), whole, strict=True):
        assert (report.ok, report.complete, report.status) == (True, False, 3)
        assert report.checked >= before.checked - 1
        assert (before.complete, before.status) == (True, 0)


def test_a_mismatch_before_a_refusal_is_the_result():
    with faults()["negative_zero_boxed_as_zero"].planted():
        reports = refjit.check("x = 0.0\n9.times { x *= -1.0 }\np(/a/)")
    assert [report.status for report in reports] == [1, 1]


@pytest.fixture
def slow_clock(monkeypatch):
    """A second passes at each look, so that a time limit is a number of looks."""
    seconds = iter(range(10**9))
    for module in "checker.probe", "checker.options", "check":
        monkeypatch.setattr(f"refjit.differential.{module}.monotonic", lambda: next(seconds))
    monkeypatch.setattr("refjit.runtime.partial.monotonic", lambda: next(seconds))


def test_the_time_is_shared_among_the_isas_and_lifts_the_step_limit(slow_clock, monkeypatch):
    monkeypatch.setattr("refjit.differential.checker.options.MAX_STEPS", 100)
    for report in refjit.check(ENDLESS, seconds=1000):
        assert (report.status, report.complete, report.not_resumed) == (0, False, 0)
        assert 400 < report.checked < 600


def test_an_isa_has_its_share_of_the_time_although_the_one_before_ran_over(slow_clock):
    class Slow(Resuming):
        def close(self):
            for _ in range(1000):
                probe.monotonic()
            super().close()

    assert all(report.checked > 50 for report in refjit.check(ENDLESS, seconds=200, resume_runs=0, checker=Slow))


def test_an_interrupt_ends_it_with_the_reports_so_far():
    interrupt = Event()

    class Interrupted(Resuming):
        def compare(self, *place):
            if self.number == 100:
                interrupt.set()
            return super().compare(*place)

    first, second = refjit.check(ENDLESS, interrupt=interrupt, resume_runs=0, checker=Interrupted)
    assert (first.checked, first.status, second.checked, second.status) == (100, 0, 0, 4)


def test_the_stack_is_compared_where_the_interpreter_is_stopped_above_compiled_frames():
    class WrongSaveArea(Resuming):
        def compare_now(self, facts):
            for address in range(self.words[SPILL], self.space.stack_end, WORD):
                self.space[address] ^= 1
            super().compare_now(facts)

    options = {
        "isas": ["x86_64"],
        "max_steps": 2000,
        "at": (),
        "settings": refjit.Settings(2, 10**6, specialize_depth=0),
    }
    with patched(NEVER_COMPILING_CALLEE):
        [report] = partial(refjit.check, refjit.LimitReached, UNDER_COMPILED_CODE, **options)
        assert (report.ok, report.steps) == (True, 2000)
        [report] = refjit.check(UNDER_COMPILED_CODE, checker=WrongSaveArea, **options)
    assert (report.finding.frame, report.finding.local) == ("caller", "x")
    assert "--max-steps 2000" in report.finding.replay


def test_a_long_stretch_without_a_probe_is_still_compared(monkeypatch):
    monkeypatch.setattr(probe, "MAX_GAP", 1000)
    logged = []

    class Watching(Resuming):
        def tick(self, *when):
            logged.append(len(self.reference.written) + len(self.outputs[0]))
            return super().tick(*when)

    source = "a = [0]\n2000.times { |i| a[0] = i; p i }"
    [report] = refjit.check(source, isas=["x86_64"], at=(), checker=Watching)
    assert report.complete
    assert 0 < max(logged) < 400


def test_standard_error_is_compared_as_it_comes_and_not_kept():
    class WrongStream(Resuming):
        def run(self, program):
            self.machine.world.write_error = self.outputs[1].append  # as if it had gone to standard output
            return super().run(program)

    source = "loop { warn 'x' }"
    [report] = refjit.check(source, isas=["x86_64"], max_steps=2000, checker=WrongStream)
    assert report.finding.kind == "output"


def test_an_isa_that_had_nothing_compared_leaves_no_verdict():
    first, second = refjit.check(HOT)
    results = Results(as_json=True, at=None)
    results.add([first, evolve(first, checked=0), evolve(second, checked=0)])
    assert results.status == 4
    results.add([second])
    assert results.status == 0


def test_visits_thin_out_but_reach_a_late_phase():
    source = "x = 0.0\n3000.times { |i| x += 1.0 }\ny = 0.0\n9.times { y *= -1.0 }\n"
    [every], [some] = (refjit.check(source, isas=["x86_64"], visits=visits) for visits in (None, 4))
    assert some.resumed == every.resumed
    assert every.checked / 100 < some.checked < every.checked / 20
    with faults()["negative_zero_boxed_as_zero"].planted():
        [report] = refjit.check(source, isas=["x86_64"], visits=4)
        assert report.finding.line == 4
        assert shlex.split(report.finding.replay)[-2:] == ["--at", str(report.finding.number)]
        assert refjit.check(source, isas=["x86_64"], at=report.finding.number)[0].finding == report.finding


def test_the_shares_add_up_and_tell_the_generic_path_apart():
    [plain], [generic] = (refjit.check(source, isas=["x86_64"]) for source in (HOT, "99.times { |i| i.to_s }"))
    assert plain.statistics.shares()["generic"] < 0.01 < 0.05 < generic.statistics.shares()["generic"]
    for report in plain, generic:
        assert sum(report.statistics.shares().values()) == pytest.approx(1)
        assert report.statistics.compiled_bytecodes + report.statistics.interpreted_bytecodes == report.steps


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("p 1", "nothing ran often enough to be compiled"),
        (f"def f(*a) = a\nObject.send(:ruby2_keywords, :f)\n{HOT}", "ruby2_keywords kept the JIT off"),
        (f"TracePoint.new(:call) {{}}.enable\n{HOT}", "TracePoint kept the JIT off"),
    ],
)
def test_the_reason_that_nothing_was_compiled_is_the_true_one(source, reason):
    settings = refjit.Settings(loop_threshold=10)
    [report] = refjit.check(source, isas=["x86_64"], settings=settings)
    assert report.status == 4
    assert report.statistics.why_nothing_was_compiled().startswith(reason)
    assert reason in refjit.as_text(refjit.explain_program(source, isas=["x86_64"], settings=settings))
    with pytest.raises(refjit.BadInput, match=reason):
        refjit.export_metadata(source, settings=settings)


@pytest.mark.parametrize(("source", "error"), [(ENDLESS, refjit.LimitReached), (REFUSED, refjit.Unsupported)])
def test_the_other_commands_use_what_was_compiled_so_far(source, error):
    explanation = partial(refjit.explain_program, error, source, max_steps=2000)
    assert explanation.listing(explanation.subject()).isas == ["x86_64", "aarch64"]
    assert "stopped after" in refjit.as_text(explanation)
    assert refjit.verify_metadata(partial(refjit.export_metadata, error, source, max_steps=2000)).points > 0
    results = []
    with pytest.raises(error):
        results.extend(refjit.validate(source, max_steps=2000))
    assert [result.status for result in results] == ["proved"] * 6
    assert all(" steps" in result.bounds for result in results)


def test_the_other_commands_take_a_time_limit(slow_clock):
    explanation = refjit.explain_program(ENDLESS, seconds=30)
    assert (explanation.complete, explanation.finding) == (False, None)
    assert any(deopt.verdict == "same" for deopt in explanation.deopts)
    assert json.loads(refjit.export_metadata(ENDLESS, seconds=5))["units"]
    assert {result.status for result in refjit.validate(ENDLESS, seconds=6)} == {"proved"}
