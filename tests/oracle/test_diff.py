import shlex
import subprocess
import time
from pathlib import Path

import pytest

from refjit.differential.findings import read_fields
from refjit.model.errors import BadInput
from refjit.oracle.diff.judge import judge
from refjit.oracle.engines.engine import Engine
from refjit.oracle.scratch import Case

ROOT = Path(__file__).parent.parent.parent
DEOPT = ROOT / "tests/programs/deopt"
PROGRAM = "a = 3\nb = 4\np a + b\n3.times { |i| p i }\np a.pred\np b * 2\n"


def test_plain_cruby_is_accused_of_nothing(run, plain):
    done = []
    findings, summary = run(plain, programs=10, seed=1, jobs=2, progress=done.append)
    assert done == list(range(1, 11))
    assert (findings, summary.programs, summary.compiled, summary.status) == ([], 10, None, 0)
    assert summary.engine.startswith("ruby 4.0.")


def test_what_is_unspecified_or_depends_on_the_file_is_no_difference(run, plain):
    sources = "p Object.new, __FILE__", "\ufeffp 'é'\r\n", "p 1\nraise 'stop'", "p 1\n__END__\ntext"
    findings, summary = run(f"{plain} --yjit", *sources)
    assert (findings, summary.programs) == ([], 4)


def test_a_wrong_answer_is_reduced_saved_and_replayable(run, faulty):
    engine = faulty("self")
    (finding,), summary = run(engine, PROGRAM)
    assert (finding.failure.kind, summary.status) == ("wrong answer", 1)
    assert finding.program == "p 1.pred\n"
    assert finding.failure.report == "line 1 of the output differs\nexpected  0\ngot       1"
    assert finding.reduced.read_text().startswith("# refjit finding, format 1\n")
    *_, replayed_engine, path = shlex.split(finding.replay)
    assert run(replayed_engine, paths=[path])[1].findings == 1


@pytest.mark.parametrize(
    ("body", "kind"),
    [("Process.kill(:KILL, $$); sleep", "crash"), ("p self - 1; exit 7", "wrong answer")],
)
def test_kinds_of_failure(run, faulty, body, kind):
    (finding,), _ = run(faulty(body), "p 5\np 3.pred\n")
    assert finding.failure.kind == kind
    assert "pred" in finding.program
    assert "5" not in finding.program


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip() != "" and "Z" not in state


def test_a_hang_is_stopped_with_its_children(run, faulty, tmp_path):
    pids = tmp_path / "pids"
    engine = faulty(f"File.write('{pids}', \"#{{fork {{ sleep 60 }}}}\\n\", mode: 'a'); sleep 60")
    (finding,), _ = run(engine, "3.pred\n", timeout=1, reduction_seconds=0)
    assert finding.failure.kind == "hang"
    children, deadline = pids.read_text().split(), time.monotonic() + 10
    assert children
    while any(map(is_running, children)):
        assert time.monotonic() < deadline


def test_endless_output_is_cut_off(plain, monkeypatch):
    monkeypatch.setattr("refjit.oracle.engines.process.MAX_OUTPUT_BYTES", 10_000)
    run = Engine.tested(plain, timeout=600).run_source("loop { puts 'y' * 100 }")
    assert (run.status, len(run.output)) == (None, 10_000)


def test_a_failure_that_does_not_repeat_is_flaky(run, faulty, tmp_path):
    seen = tmp_path / "seen"
    (finding,), _ = run(faulty(f"File.exist?('{seen}') ? self - 1 : File.write('{seen}', '')"), PROGRAM)
    assert (finding.failure.kind, finding.program) == ("flaky wrong answer", PROGRAM)


def test_one_fault_is_reported_once_and_two_are_reported_apart(run, faulty, tmp_path):
    engine = faulty("self end; def bit_length; 99")
    findings, summary = run(engine, PROGRAM, "def f(x) = x.pred\np f(9)\n", "p 8.bit_length\n")
    assert [Path(finding.origin).name for finding in findings] == ["my program 0.rb", "my program 2.rb"]
    assert summary.duplicates == {str(findings[0].reduced): [str(tmp_path / "my program 1.rb")]}
    duplicate = findings[0].reduced.with_stem(f"{findings[0].reduced.stem}-duplicate")
    assert summary.duplicate_files == {str(findings[0].reduced): [str(duplicate)]}
    assert set((tmp_path / "out").iterdir()) == {duplicate, *(finding.reduced for finding in findings)}
    assert f"{duplicate.name}\np 1.pred\n" in duplicate.read_text()


def test_a_difference_that_is_not_the_jits_is_marked(run, faulty):
    (finding,), _ = run(faulty("self") + " --yjit", "p 1.pred\n")
    assert finding.failure.kind == "wrong answer, also without the JIT"


@pytest.mark.parametrize("jit", ["--yjit", "--zjit"])
def test_an_idle_jit_does_not_look_correct(run, plain, jit):
    _, idle = run(f"{plain} {jit}", "p 1\n")
    assert (idle.compiled, idle.status, idle.problem) == (0, 4, "the engine's JIT compiled nothing")
    _, busy = run(f"{plain} {jit}", programs=3, seed=1, reduction_seconds=0)
    assert busy.programs_compiled == 3


def test_a_program_without_an_answer_is_skipped_and_named(run, plain):
    _, summary = run(plain, "p 1", "File.read('x')", "loop {}", "def", max_steps=1000)
    assert (summary.programs, [skipped.status for skipped in summary.skipped]) == (1, [3, 4, 2])
    assert "my program 1.rb:1:6: unsupported" in summary.skipped[0].reason
    assert summary.status == 2


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ("", "is empty"),
        ("ruby 'open", "cannot split"),
        ("no-such-engine", "cannot run the engine no-such-engine"),
        ("cat", "does not run Ruby"),
        ("true", "does not run Ruby"),
    ],
)
def test_a_command_that_does_not_run_ruby_is_refused(run, engine, message):
    with pytest.raises(BadInput, match=message):
        run(engine, PROGRAM)


def test_the_command_meets_no_shell(run, tmp_path):
    with pytest.raises(BadInput, match="does not run Ruby"):
        run(f"echo > {tmp_path}/redirected", PROGRAM)
    assert not (tmp_path / "redirected").exists()


def test_bad_input_is_named(run, plain, tmp_path):
    with pytest.raises(BadInput, match=r"no \.rb files"):
        run(plain, paths=[tmp_path])
    with pytest.raises(BadInput, match="cannot read"):
        run(plain, paths=[tmp_path / "missing.rb"])
    with pytest.raises(BadInput, match="not for files"):
        run(plain, PROGRAM, seed=1)
    (tmp_path / "out").write_text("a file")
    with pytest.raises(BadInput, match="cannot write findings"):
        run(plain, PROGRAM)


@pytest.mark.thorough(one_in=2)
@pytest.mark.parametrize(
    ("options", "name"),
    [("--zjit", "eval_writes_local.rb"), ("--zjit --zjit-call-threshold=2", "floats_rotate_in_loop.rb")],
)
def test_real_miscompilations_are_found_and_reduced(run, plain, cruby, options, name):
    source = (DEOPT / name).read_text()
    if cruby(source, *options.split()).stdout == cruby(source).stdout:
        pytest.skip("this CRuby's ZJIT compiles the program correctly")
    (finding,), _ = run(f"{plain} {options}", paths=[DEOPT / name])
    assert finding.failure.kind == "wrong answer"
    assert finding.program.count("\n") <= 20
    saved = finding.reduced.read_text()
    assert cruby(saved, *options.split()).stdout != cruby(saved).stdout


@pytest.mark.thorough(one_in=8)
@pytest.mark.parametrize("path", sorted((ROOT / "docs/findings").glob("*.rb")), ids=lambda path: path.stem)
def test_published_findings_replay(ruby, cruby, path):
    header = read_fields(path.read_text(), path)
    _, *options, name = shlex.split(header["fails"])
    assert name == path.name
    if cruby("print RUBY_DESCRIPTION", *options).stdout != header["engine"]:
        pytest.skip(f"it was found in {header['engine']}")
    engine = Engine.tested(shlex.join([ruby, *options]), timeout=2 if header["kind"] == "hang" else 60)
    other = Engine.tested(shlex.quote(ruby), timeout=60) if "reference" in header else None
    assert judge(engine, Case(name, path.read_text()), 10**6, other).failure.kind == header["kind"]
