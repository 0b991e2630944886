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


@pytest.mark.thorough(one_in=3)
@pytest.mark.parametrize(
    "name", ["float_two_blocks_deep", "twenty_floats_across_call", "object_escapes_on_rare_branch"]
)
def test_real_compilations_are_right(name):
    results = validated(name, isas=("aarch64", "x86_64"))
    assert list(results) == ["instructions", "tables", "bridges", "write_backs", "aarch64", "x86_64"]
    assert all(result.status is Status.PROVED and result.cases > 10 for result in results.values()), results


def test_a_new_object_is_recognized_when_a_computed_index_reads_it():
    result = next(iter(validate("def pick(i) = [1, []][i]\n9.times { |i| pick(i) }", isas=["x86_64"])))
    assert (result.name, result.status) == ("-:instructions", Status.PROVED), result.detail


def test_a_program_that_compiles_nothing_says_so():
    assert [result.status for result in validate("x = 1")] == [Status.VACUOUS] * 2


def test_a_wrong_bridge_is_found_with_its_line():
    with faults()["clobbering_bridge"].planted():
        result = validated("floats_rotate_in_loop")["bridges"]
    assert result.status is Status.REFUTED
    assert "floats_rotate_in_loop:" in result.detail


@pytest.mark.parametrize(
    ("function", "old", "new"),
    [
        ("flow.merging:bridge_owner", "[step], miss", "[step] * ('Swap' not in repr(step)), miss"),
        ("builder:Builder.run_steps", "Place(owner, slot)", "Place(owner, slot + (miss is not None))"),
    ],
)
def test_right_steps_that_are_emitted_wrongly_are_found(function, old, new):
    with patched(Patch(f"refjit.compiler.{function}", old, new)):
        results = validate("a = 1.5; b = 2.5; i = 0\nwhile i < 50\n  a, b = b, a; i += 1\nend", isas=["x86_64"])
        result = next(result for result in results if result.name.endswith("bridges"))
    assert result.status is Status.REFUTED
    assert result.detail.startswith("-:2")


def test_a_fault_past_the_bounds_of_the_theorems_is_found():
    with patched(Patch("refjit.lattice.writeback:write_back", "enumerate(claims)", "enumerate(claims[:12])")):
        result = validated("twenty_floats_across_call")["write_backs"]
    assert result.status is Status.REFUTED
    assert "s12 of" in result.detail


def write_backs_of(body):
    results = validate(f"def f(i)\n{body}\nend\n20.times {{ |i| f(i) }}", isas=["x86_64"])
    return next(result for result in results if result.name.endswith("write_backs"))


@pytest.mark.parametrize("virtual", ["(0..i)", "{}"])
def test_a_virtual_range_and_an_empty_hash_are_built_right(virtual):
    result = write_backs_of(f"made = {virtual}; made if i + 1 > 1000")
    assert result.status is Status.PROVED, result.detail


def test_an_exit_may_not_read_a_register_that_the_callee_has_used():
    with patched(
        Patch(
            "refjit.compiler.calls.callout:call_out",
            "unwinding = Label()",
            "unwinding = Label(); b.path.assume(in_registers)",
        )
    ):
        result = write_backs_of("x = i * 0.5; i.to_s; x + 1.0")
    assert result.status is Status.REFUTED
    assert "clobbered" in result.detail


def test_a_hash_may_get_an_ivar_in_the_instruction_that_makes_it_real():
    source = "class Hash; attr_writer :mark; end\ndef f = ({a: 1}.mark = 2)\nf; f; f; f"
    assert next(validate(source, isas=["x86_64"])).status is Status.PROVED
