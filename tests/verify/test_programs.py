"""Validation of real compilations. `refjit verify tests/programs/deopt/*.rb` runs it on every sample."""

from pathlib import Path

import pytest

from refjit.verify.obligation import Status
from refjit.verify.programs import validate
from tests.faults.registry import Patch, faults, patched

PROGRAMS = Path(__file__).parent.parent / "programs" / "deopt"


def validated(name, isas=("x86_64",)):
    source = (PROGRAMS / f"{name}.rb").read_text(encoding="utf-8")
    return {result.name.partition(":")[2]: result for result in validate(source, name, isas=isas)}


@pytest.mark.parametrize(
    "name", ["float_two_blocks_deep", "twenty_floats_across_call", "object_escapes_on_rare_branch"]
)
def test_real_compilations_are_right(name):
    results = validated(name, isas=("aarch64", "x86_64"))
    assert list(results) == ["bridges", "write_backs", "aarch64", "x86_64"]
    assert all(result.status is Status.PROVED and result.cases > 10 for result in results.values()), results


def test_a_program_that_compiles_nothing_says_so():
    assert [result.status for result in validate("x = 1")] == [Status.VACUOUS] * 2


def test_a_wrong_bridge_is_found_with_its_line():
    with faults()["clobbering_bridge"].planted():
        result = validated("floats_rotate_in_loop")["bridges"]
    assert result.status is Status.REFUTED
    assert "floats_rotate_in_loop:" in result.detail


def test_a_fault_past_the_bounds_of_the_theorems_is_found():
    with patched(Patch("refjit.lattice.writeback:write_back", "enumerate(claims)", "enumerate(claims[:12])")):
        result = validated("twenty_floats_across_call")["write_backs"]
    assert result.status is Status.REFUTED
    assert "s12 of" in result.detail
