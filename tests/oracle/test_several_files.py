"""The oracle's commands on a program that loads other files and has arguments."""

import shlex
import subprocess

import pytest

from refjit.model.errors import Unsupported
from refjit.oracle.frames.compare import compare
from refjit.oracle.frames.observer import observe
from refjit.oracle.frames.trace import trace

MAIN = """\
require_relative "../lib/twice"
$LOAD_PATH.unshift File.join(__dir__, "..", "lib")
require "less"
twice do |i|
  p less(ARGV[i].to_i)
end if __FILE__ == $0
"""
FILES = {
    "bin/main.rb": MAIN,
    "lib/twice.rb": "def twice = [0, 1].each { yield it }\n",
    "lib/less.rb": "def less(x) = x.pred\n",
}
ARGV = "5", "7"


@pytest.fixture
def main(tmp_path):
    for name, text in FILES.items():
        (path := tmp_path / "my project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "my project/bin/main.rb"


def test_the_engine_finds_the_files_and_gets_the_arguments(run, ruby, main):
    main.write_text(MAIN + "puts __FILE__, $0, __dir__\n")
    _, summary = run(shlex.quote(ruby), paths=[main], argv=ARGV, at=["5:2"])
    assert (summary.programs, summary.observed, summary.status) == (1, 1, 0)


def test_a_finding_replays_without_the_original_files(run, faulty, main, tmp_path):
    (finding,), _ = run(faulty("self"), paths=[main], argv=ARGV, reduction_seconds=0)
    assert finding.failure.report.endswith("expected  4\ngot       5")
    (tmp_path / "my project").rename(tmp_path / "gone")
    (again,), summary = run(faulty("self"), paths=[finding.reduced] * 2, argv=ARGV, reduction_seconds=0)
    assert again.failure == finding.failure
    (duplicate,) = summary.duplicate_files[str(again.reduced)]
    assert duplicate.endswith("-duplicate/my project/bin/main.rb")
    assert len(list((tmp_path / "out").rglob("less.rb"))) == 3


def test_a_copy_that_would_only_raise_load_error_has_no_verdict(run, plain, main, tmp_path):
    library = main.parent.parent / "lib/twice.rb"
    library.symlink_to(library.rename(tmp_path / "elsewhere.rb"))
    _, summary = run(plain, paths=[main], argv=ARGV)
    assert (summary.programs, summary.status) == (0, 4)


def test_an_observed_program_finds_its_files_from_anywhere(ruby, main, tmp_path):
    (tmp_path / "observed.rb").write_text(observe(MAIN, str(main), ["5:2"]))
    done = subprocess.run([ruby, tmp_path / "observed.rb", *ARGV], capture_output=True, text=True, check=True)
    (comparison,) = compare(MAIN, str(main), done.stderr, argv=ARGV)
    assert (done.stdout, comparison.ok, comparison.chain) == (
        "4\n6\n",
        True,
        ("block in <main>", "block in twice", "twice", "<main>"),
    )


def test_a_frame_with_bytes_is_refused():
    with pytest.raises(Unsupported, match="bytes which are not text"):
        trace("x = 255.chr\np 1\n", "t.rb", ["2"])
