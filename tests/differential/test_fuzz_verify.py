"""`fuzz --verify` shows a fault without the input that would trigger it."""

import shlex

import pytest

from refjit import fuzz
from refjit.cli import main
from tests.faults.registry import faults

NEVER_FROZEN = "def put(a, v) = a[0] = v\na = [0]\n9.times { |i| put(a, i) }\n"


@pytest.mark.thorough
def test_generated_programs_are_proved(tmp_path):
    [summary] = fuzz(programs=1, seed=1, out=tmp_path, isas=["x86_64"], verify=True)
    assert (summary.status, summary.programs) == (0, 1)
    assert summary.counts["proved"] > 20


@pytest.mark.thorough
def test_a_fault_that_no_input_triggers_is_refuted_and_replays(tmp_path):
    (tmp_path / "put.rb").write_text(NEVER_FROZEN)
    options = {"programs": 1, "seed": 1, "out": tmp_path / "out", "isas": ["x86_64"], "reduction_seconds": 1}
    with faults()["frozen_array_written"].planted():
        assert len(list(fuzz([tmp_path / "put.rb"], **options))) == 1
        finding, *_ = fuzz([tmp_path / "put.rb"], verify=True, **options)
        replay = shlex.split(finding.replay)
        assert replay[1] == "verify"
        assert "raises FrozenError" in finding.failure.report
        assert main(replay[1:]) == 1
    assert main(replay[1:]) == 0
