"""The mutation harness gives each kind of mutant its verdict. It needs a process that has not imported the compiler."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = r"""
from pathlib import Path

from benchmarks.mutants import running
from benchmarks.mutants.judges import objection_to

PATH = Path("refjit/compiler/intrinsics/arrays.py").absolute()
SOURCE = PATH.read_text()
CHANGES = {
    "found": ("site.receiver, 0)", "site.receiver, 1)"),
    "crashed": ("site.receiver, 0)", "site.receiver, None)"),
    "hung": ("site.receiver, 0)", "site.receiver, max(iter(int, 1)))"),
    "survived": ("return _finish_item(b, site.receiver, 0)", "return False"),
    "same code": ("site.receiver, 0)", "site.receiver, 1 - 1)"),
    "unreached": ("not items)", "items)"),
}


class Judge:
    grace = 1
    cases = ["p 1", "def head(a) = a.first\n9.times { p head([1, 2].dup) }"]

    def try_case(self, source):
        from refjit.differential.check import check

        (report,) = check(source, isas=["x86_64"], resume_runs=0)
        return report.finding and objection_to(report.finding.kind)


running.SLOWDOWN = 3
lines = {old: (PATH, SOURCE[: SOURCE.index(old)].count("\n") + 1) for old, _ in CHANGES.values()}
baselines = running.record(Judge(), set(lines.values()))
assert [len(baseline.lines) for baseline in baselines] == [0, 1]
for expected, (old, new) in CHANGES.items():
    verdict, detail = running.try_mutant(Judge(), baselines, lines[old], SOURCE.replace(old, new, 1))
    assert verdict.value == expected, (expected, verdict, detail)
"""


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.thorough
def test_each_verdict_is_given():
    python("-c", SCRIPT)


@pytest.mark.thorough
def test_a_seed_gives_the_same_sample():
    operators = pytest.importorskip("benchmarks.mutants.operators", reason="needs refjit[dev]")
    files = [ROOT / "refjit/compiler/vectors.py"]
    first, again, other = ([*operators.sample(files, 5, seed)[0].values()] for seed in (1, 1, 2))
    assert first == again != other
    assert len({*first, files[0].read_text()}) == 6
