import shlex

from tests.cli.processes import eventually, has_ended, psutil, stop

# Ruby in all but one thing: it prints 7 as 8.
LIAR = "def p(*values) = values == [7] ? super(8) : super\n"


def test_fuzz_ends_with_a_summary(refjit):
    finished = refjit("fuzz", "--programs", 2, "--seed", 1, "--isa", "x86_64", "--jobs", 1, "--json")
    (summary,) = finished.records
    assert (finished.returncode, finished.stderr) == (0, "")
    assert (summary["seed"], summary["programs"], summary["findings"]) == (1, 2, 0)
    assert summary["checked"] > 0


def test_fuzz_shows_progress_on_a_terminal(refjit):
    written = refjit.on_terminal("fuzz", "--programs", 1, "--seed", 1, "--isa", "x86_64", "--jobs", 1)
    assert written.index("1/1 programs") < written.index("seed 1: ")


def test_a_finding_of_fuzz_is_saved_and_replays(refjit):
    fault = "faults()['two_unit_continuation'].planted()"
    limits = "--programs", 3, "--seed", 1, "--reduction-seconds", 0.01, "--jobs", 1
    finished = refjit("fuzz", *limits, "--out", "my findings", "--json", within=fault)
    finding, *_, summary = finished.records
    assert (finished.returncode, summary["findings"]) == (1, len(finished.records) - 1)
    assert finding["reduced"].startswith("my findings/")
    assert refjit(*shlex.split(finding["replay"])[1:], within=fault).returncode == 1


def test_diff_reports_a_wrong_answer_and_what_it_skipped(refjit, ruby):
    engine = shlex.join([ruby, "--disable-gems", "-r", str(refjit.folder / refjit.file("a liar.rb", LIAR))])
    refjit.file("programs/seven.rb", "p 1\np 7\n")
    refjit.file("programs/refused.rb", "p(/a/)\n")
    finished = refjit("oracle", "diff", "--engine", engine, "programs", "--jobs", 1)
    assert finished.returncode == 1
    assert finished.stdout.startswith("FAIL  findings/")
    assert "1 program compared, 1 finding" in finished.stdout
    assert "skipped    programs/refused.rb" in finished.stdout
    (saved,) = (refjit.folder / "findings").iterdir()
    assert "\np 7\n" in saved.read_text()


def test_ctrl_c_during_a_reduction_keeps_the_finding_and_ends_the_engine(refjit, ruby):
    stalls = 'if Dir["findings/*.rb", base: __dir__].any? then File.write("#{__dir__}/pid", $$); sleep end\n'
    engine = shlex.join([ruby, "--disable-gems", "-r", str(refjit.folder / refjit.file("liar.rb", LIAR + stalls))])
    process = refjit.start("oracle", "diff", "--engine", engine, refjit.file("seven.rb", "p 7\n"))
    parent, pid = psutil.Process(process.pid), refjit.folder / "pid"
    while not pid.exists():
        assert not psutil.wait_procs([parent], 0.02)[0]
    started = parent.children(recursive=True)
    stop(process, last_words=r"(?s)found, but not .*\nstopped early: 1 program .*")
    eventually(lambda: all(map(has_ended, started)))
    (saved,) = (refjit.folder / "findings").iterdir()
    assert "p 7" in saved.read_text()
