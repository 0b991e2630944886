"""`refjit reduce`. What needs no signal runs in this process."""

import json
import shlex
import signal
from pathlib import Path

import pytest

from refjit.cli import main
from tests.cli.processes import eventually

PROGRAM = "require 'set'\nx = [1, 2].sum\nif x =~ /hit/\n  puts 'é'\nend\np x\n"


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my program.rb").write_text(PROGRAM, "utf-8")
    yield
    assert Path("my program.rb").read_text("utf-8") == PROGRAM


def shell(script):
    return shlex.join(["sh", "-c", script])


def reduce(test, *options):
    return main(["reduce", "my program.rb", "--test", test, *options])


def test_the_result_is_printed_or_saved(capsys):
    assert reduce("grep -q /hit/") == 0
    printed = capsys.readouterr()
    assert printed.out == "/hit/\n"
    assert printed.err.startswith("6 lines reduced to 1 in ")
    assert reduce("grep -q é", "--out", "small.rb", "--json") == 0
    record = json.loads(capsys.readouterr().out)
    assert record["program"] == Path("small.rb").read_text("utf-8") == "'é'\n"
    assert (record["version"], record["lines"], record["complete"], record["flaky"]) == (1, 1, True, False)


@pytest.mark.parametrize(
    ("test", "options", "message"),
    [
        ("", [], "the test is empty"),
        ("grep 'hit", [], "No closing quotation"),
        ("./missing.sh", [], "cannot run the test ./missing.sh: No such file"),
        ("ruby 2>&1 | grep hit", [], "is not given to a shell"),
        (shell(r"printf 'no\033[2J' >&2; exit 3"), [], "status 3\n  no\\x1b[2J"),
        (shell("grep -q hit 'my program.rb'"), [], "accepts an empty program too"),
        (shell("sleep 60"), ["--timeout", "0.05"], "did not end within 0.05 s"),
        ("grep -q hit", ["--out", "./my program.rb"], "other than the input"),
        ("grep -q hit", ["--out", "missing/small.rb"], "cannot write missing/small.rb"),
    ],
)
def test_a_test_that_cannot_work_is_refused(test, options, message, capsys):
    Path("kept.rb").write_text("kept")
    assert reduce(test, "--out", "kept.rb", *options) == 2
    assert message in capsys.readouterr().err
    assert Path("kept.rb").read_text() == "kept"


def test_a_flaky_test_has_no_verdict(capsys):
    once_for_each_text = 'grep -q hit "$0" && mkdir "seen $(cksum < "$0")"'
    assert reduce(shell(once_for_each_text)) == 4
    assert "the test is flaky" in capsys.readouterr().err


def test_the_time_limit_is_reported(capsys):
    assert reduce("grep -q hit", "--seconds", "1e-9") == 0
    printed = capsys.readouterr()
    assert printed.out == PROGRAM
    assert "stopped early" in printed.err


@pytest.mark.thorough
def test_a_candidate_that_hangs_is_refused(capsys):
    Path("short.rb").write_text("hit\nother\n")
    test = shell('grep -q hit "$0" || exit 1; grep -q other "$0" || sleep 60')
    assert main(["reduce", "short.rb", "--test", test, "--timeout", "1"]) == 0
    printed = capsys.readouterr()
    assert printed.out == "hit\nother\n"
    assert "timed out" in printed.err


def test_a_candidate_loads_the_files_around_the_program(ruby, capsys):
    for folder in "lib", "bin":
        Path(folder).mkdir()
    Path("lib/secret.rb").write_text("SECRET = 'hit'\n")
    Path("bin/main.rb").write_text("require_relative '../lib/secret'\np 1\nputs SECRET\n")
    test = shell(f'{shlex.quote(ruby)} --disable-gems "$0" | grep -q hit')
    assert main(["reduce", "bin/main.rb", "--test", test]) == 0
    assert capsys.readouterr().out == "require_relative '../lib/secret'\nputs SECRET\n"
    assert Path("lib/secret.rb").exists()


def test_ctrl_c_prints_the_result_so_far(refjit):
    stalls_after_a_success = 'test -e shrank && { touch stalled; sleep 60; }; grep -q hit "$0" || exit 1; '
    stalls_after_a_success += 'cmp -s "$0" "my program.rb" || touch shrank'
    process = refjit.start("reduce", "my program.rb", "--test", shell(stalls_after_a_success), "--timeout", "60")
    eventually(Path("stalled").exists)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT
    assert "hit" in output and len(output) < len(PROGRAM)
    assert "stopped early" in errors
