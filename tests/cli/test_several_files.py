"""Every command on a program that takes arguments and loads another file."""

import json
import shlex

import pytest

FAULT = "faults()['negative_zero_boxed_as_zero'].planted()"
MAIN = """\
name = "#{File.dirname(__FILE__)}/../lib/#{ARGV.fetch(0)}.rb"
require_relative "../lib/#{ARGV[0]}" if File.exist?(name)
require_relative "../lib/unused"
rounds(Integer(ARGV[1])) do |round|
  puts round
end
"""
LIBRARY = """\
def negate(x)
  y = x * -1.0
  2.times { y *= 2.0 }
  1
end

def rounds(count)
  count.times { |round| yield round + negate(0.0) }
end
"""
PROGRAM, ARGV = "bin/main.rb", ("--", "negate", "5")


@pytest.fixture(autouse=True)
def files(refjit):
    refjit.file(PROGRAM, MAIN)
    refjit.file("lib/negate.rb", LIBRARY)
    refjit.file("lib/unused.rb", "def unused = 1\n")


def test_run_takes_arguments_among_its_options(refjit):
    show = refjit.file("show.rb", "p ARGV")
    finished = refjit("run", show, "8", "--stats", "-5", "--tier", "interp", "é", "--", "--stats", "--")
    assert finished.stdout == '["8", "-5", "é", "--stats", "--"]\n'
    assert json.loads(finished.stderr)["interpreted_bytecodes"]


@pytest.mark.parametrize(
    "arguments", [("run", PROGRAM, "--size"), ("explain", PROGRAM, "8"), ("fuzz", "--", "8"), ("verify", "--", "8")]
)
def test_a_stray_argument_is_bad_usage(refjit, arguments):
    finished = refjit(*arguments)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "ARGV" in finished.stderr or "unrecognized arguments" in finished.stderr


def test_a_mismatch_names_its_file_and_is_saved_whole(refjit):
    finished = refjit("check", PROGRAM, "--isa", "x86_64", "--reduce", "small", *ARGV, within=FAULT)
    assert finished.returncode == 1
    assert "lib/negate.rb:" in finished.stdout and "-- negate 5\n" in finished.stdout
    saved = {path.name: path.read_text() for path in (refjit.folder / "small").rglob("*.rb")}
    assert saved["unused.rb"].strip() == ""
    assert 0 < len(saved["negate.rb"]) < len(LIBRARY)
    (refjit.folder / "lib").rename(refjit.folder / "gone")
    replay = shlex.split(finished.stderr.partition(": refjit ")[2])
    assert (refjit(*replay, within=FAULT).returncode, refjit(*replay).returncode) == (1, 0)


def test_explain_and_metadata_name_the_loaded_file(refjit):
    text = refjit("explain", PROGRAM, "--isa", "x86_64", "--method", "negate", *ARGV).stdout
    assert "negate, line 4 of ../lib/negate.rb" in text
    assert "  2 y = x * -1.0" in text
    units = json.loads(refjit("oracle", "metadata", "--export", PROGRAM, *ARGV).stdout)["units"]
    places = {name.split(" at ")[-1] for unit in units for name in unit["methods"] if name.startswith("negate #")}
    assert places == {f"{refjit.folder.resolve()}/lib/negate.rb:1"}


def test_a_trace_stops_in_a_loaded_file(refjit):
    traced = refjit("oracle", "trace", PROGRAM, "--at", "../lib/negate.rb:4:2", "--json", *ARGV)
    [dump] = traced.records
    assert (dump["file"], dump["line"], dump["visit"]) == ("../lib/negate.rb", 4, 2)
    places = [(frame.get("file"), frame["line"]) for frame in dump["frames"]]
    assert places == [*(("../lib/negate.rb", line) for line in (4, 8, 8)), (None, 4)]
    assert refjit("oracle", "compare", PROGRAM, "-", *ARGV, input=traced.stdout).returncode == 0
    dump["frames"][1]["file"] = "../lib/unused.rb"
    wrong = refjit("oracle", "compare", PROGRAM, "-", *ARGV, input=json.dumps(dump))
    assert wrong.returncode == 1 and "lib/negate.rb:4: visit 2 differs" in wrong.stdout
    for command, place in ("trace", "none.rb:1"), ("observe", "../lib/negate.rb:4"):
        assert refjit("oracle", command, PROGRAM, "--at", place).returncode == 2


def test_the_observer_sees_the_frames_of_loaded_files(refjit, ruby):
    finished = refjit("oracle", "diff", "--engine", ruby, PROGRAM, "--at", "5:3", "--json", *ARGV)
    assert (finished.returncode, finished.records[-1]["observed"]) == (0, 1)
