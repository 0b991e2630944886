import json
import os
import signal

import pytest
from attrs import evolve

from refjit.compiler.settings import EAGER
from refjit.differential import findings
from refjit.differential.campaign import attempts, reduction, trials
from refjit.differential.campaign.fuzz import fuzz
from refjit.differential.campaign.trials import Configuration, Result, run_trial
from refjit.differential.findings import Failure
from refjit.differential.generator import Choices
from refjit.model.errors import BadInput
from tests.faults.registry import Patch, faults, patched


@pytest.fixture
def run(tmp_path):
    def run(**options):
        *found, summary = fuzz(**{"seed": 0, "out": tmp_path, **options})
        assert summary.findings == len(found)
        return found, summary

    return run


@pytest.fixture
def checker(monkeypatch):
    """Puts a function of the source in place of the real check. Workers are forked, so they have it too."""

    def install(judge):
        for module in (attempts, reduction):
            monkeypatch.setattr(module, "run_trial", lambda source, *_, **__: judge(source))

    return install


def fails_on_while(source):
    return Result(Failure("local", "a report") if "while" in source else None)


def test_a_campaign_reports_what_it_exercised(run):
    found, summary = run(programs=3)
    assert (found, summary.programs, summary.status) == ([], 3, 0)
    report = json.loads(json.dumps(summary.as_json()))
    assert report["checked"] > 100
    assert 0 < report["compiled_share"] < 1
    assert {"join", "bridge", "LIR operation", "exit reason", "write-back", "chain depth"} <= report["exercised"].keys()
    assert report["never_reached"]["grammar rule"][0] in str(summary)


def test_a_planted_fault_is_found_and_saved(tmp_path):
    with faults()["restore_from_parked"].planted():
        finding = next(fuzz(programs=40, seed=0, isas=["x86_64"], out=tmp_path, reduction_seconds=0))
        saved = finding.reduced.read_text()
        drawn = trials.draw_trial(Choices.seeded(0, int(finding.origin.split()[-1]))).configuration
        assert run_trial(saved, str(finding.reduced), drawn, ["x86_64"]).failure == finding.failure
    assert run_trial(saved, "-", drawn, ["x86_64"]).failure is None
    assert saved.startswith("# refjit finding, format 1\n")
    assert "# replay: refjit check --isa x86_64" in saved


def test_a_seed_gives_the_same_programs_at_any_number_of_jobs(run, checker):
    checker(lambda source: Result(refusal=source))
    one, three = (run(programs=12, jobs=jobs)[1].refused for jobs in (1, 3))
    assert one == three
    assert len(one) == 12
    assert one.keys().isdisjoint(run(programs=12, seed=1)[1].refused)


def test_one_kind_is_reported_once_and_every_program_is_kept(run, checker, tmp_path):
    checker(fails_on_while)
    (finding,), summary = run(programs=20)
    assert summary.failures["local"] > 1
    assert summary.status == 1
    assert finding.program.count("\n") <= 2
    duplicates = set(tmp_path.iterdir()) - {finding.reduced}
    assert len(duplicates) == summary.failures["local"] - 1
    for path in duplicates:
        assert path.name.startswith(f"{finding.reduced.stem}-duplicate-")
        assert f"{path}\n" in path.read_text()  # in its own replay line
        assert "while" in path.read_text()


def test_a_finding_is_whole_after_an_interrupt(run, checker, monkeypatch, tmp_path):
    def interrupted(source, predicate, seconds):
        assert predicate("1 while false\n")
        raise KeyboardInterrupt

    checker(fails_on_while)
    monkeypatch.setattr(findings, "reduce", interrupted)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        run(programs=20)
    (saved,) = tmp_path.iterdir()
    where, summary = interrupt.value.__notes__
    assert "replay  refjit check" in where
    assert str(saved) in where
    assert "1 finding in" in summary
    assert saved.read_text().startswith("# refjit finding, format 1\n")
    assert saved.read_text().endswith(f"{saved}\n1 while false\n\n# a report\n")


def test_a_finding_that_does_not_replay_says_so(run, checker):
    checker(lambda source: Result(None if source.startswith("# refjit") else Failure("local", "a report")))
    (finding,), _ = run(programs=1)
    assert "did not fail this way when it was run again" in finding.reduced.read_text()


def test_a_machine_that_runs_out_of_memory_is_a_finding(run):
    leak = "self.counts.generic_steps += 1"
    with patched(Patch("refjit.runtime.machine:Machine._execute", leak, "self.heap.allocator.allocate(1 << 30)")):
        (finding,), summary = run(programs=1, isas=["x86_64"], reduction_seconds=0)
    assert "the guest heap is past its limit" in finding.failure.kind
    assert summary.status == 1


def test_a_program_that_kills_its_worker_is_a_finding(run, checker):
    checker(lambda source: os.kill(os.getpid(), signal.SIGKILL) if "while" in source else Result())
    (finding,), summary = run(programs=20, reduction_seconds=0)
    assert "signal 9" in finding.failure.kind
    assert "while" in finding.program
    assert summary.programs + len(summary.lost) == 20


def test_a_worker_that_dies_by_chance_costs_one_program(run, checker, tmp_path_factory):
    doomed = tmp_path_factory.mktemp("worker") / "doomed"
    doomed.touch()

    def dies_once(source):
        if doomed.exists():
            doomed.unlink()
            os._exit(1)
        return Result()

    checker(dies_once)
    found, summary = run(programs=5)
    assert (found, summary.programs) == ([], 4)
    assert summary.lost == ["seed 0, program 0: the worker exited with status 1"]


def test_an_internal_error_is_a_finding(run, monkeypatch):
    def broken(*_, **__):
        raise KeyError("slot")

    monkeypatch.setattr(trials, "check", broken)
    (finding,), _ = run(programs=2, reduction_seconds=0)
    assert finding.failure.kind == "KeyError in broken"


def test_a_campaign_that_compiles_nothing_fails(run, monkeypatch):
    never = Configuration(evolve(EAGER, call_threshold=10**9, loop_threshold=10**9), None)
    monkeypatch.setattr(attempts, "run_trial", lambda source, file, _, isas: run_trial(source, file, never, isas))
    _, summary = run(programs=2)
    assert (summary.programs, summary.problem, summary.status) == (2, "nothing was compiled", 4)


@pytest.mark.parametrize(
    "options",
    [{"programs": 0}, {"seconds": -1}, {"seconds": float("nan")}, {"jobs": 0}, {"isas": ["mips"]}, {"cluster": ""}],
)
def test_bad_options_are_refused(run, options):
    with pytest.raises(BadInput):
        run(**options)
