"""Every fault marked D is caught by `check`, or says why it cannot be committed."""

import pytest
from attrs import evolve

from refjit.compiler.settings import EAGER
from refjit.differential.check import check
from tests.corpus import sample_programs
from tests.faults.registry import faults
from tests.runtime.test_invariants import REDEFINES_AN_OPERATOR, TRACES_MID_LOOP

SAMPLES = {program.name.removeprefix("deopt/"): program.source for program in sample_programs("deopt")}
REAL_CALLS = {"specialize_depth": 0, "cold_paths": True}

FLOAT_IN_A_HIGH_REGISTER = """
def keep(x)
  dropped = x * 1.5
  kept = x * 2.5
  dropped = nil
  x.to_s
  kept
end
9.times { |i| p keep(i) }
"""
MERGES = """
def pick(flag, x)
  zero = flag ? 0.0 : -0.0
  big = flag ? 1 : 1 << 70
  a = b = x * 1.5
  b = 2.5 if flag
  n = 7
  x.times { n = 0.5 if flag }
  c = flag ? x : x * 0.5
  c = x if x * 0.25 > 99
  [zero, big + 1, a, b, n, c]
end
12.times { |i| p pick(i.odd?, i % 3) }
"""
MIRRORS = """
def pick(flag, n)
  x = n + 1
  1.times { }
  half = x * 0.5
  x = half if flag
  x
end
12.times { |i| p pick(i.odd?, i) }
"""
EDGE_NUMBERS = """
def mix(n, x) = [n == x, n < x, x * 1.0, n + n]
12.times { |i| p mix(i < 8 ? i : 2**53 + 1, i < 8 ? 0.5 : 2.0**53), mix(i < 10 ? 1 : 2**61, 2.0**-255) }
"""

# The program and the settings that show each fault. benchmarks/faults.py has the fuzzer find them unaided.
WITNESSES = {
    "lazy_write_back": (SAMPLES["recursion_with_live_floats"], {}),
    "return_to_exit_handler": (SAMPLES["recursion_with_live_floats"], {}),
    "two_unit_continuation": (SAMPLES["ensure_ends_at_operator"], REAL_CALLS),
    "second_replay": (SAMPLES["second_deopt_after_outer_write"], REAL_CALLS),
    "restore_from_parked": (SAMPLES["float_two_blocks_deep"], {}),
    "error_exit_stays_local": (SAMPLES["block_rescue_changes_result"], {}),
    "unregistered_yield": (SAMPLES["float_two_blocks_deep"], REAL_CALLS),
    "write_back_after_store": (SAMPLES["non_float_stored_late"], {}),
    "save_area_by_number": (FLOAT_IN_A_HIGH_REGISTER, {}),
    "rest_before_literals": (SAMPLES["forward_all_arguments"], {}),
    "constants_equal_by_value": (MERGES, {}),
    "shared_register_differs": (MERGES, {}),
    "clobbering_bridge": (SAMPLES["floats_rotate_in_loop"], {}),
    "fixnum_mirror_unboxed": (MIRRORS, {}),
    "bignum_as_fixnum": (MERGES, {}),
    "no_surrender_write": (MERGES, {}),
    "parked_not_widened": (SAMPLES["break_and_next_in_nested_blocks"], {}),
    "home_reissued": (SAMPLES["special_floats_survive"], {}),
    "fixpoint_innermost_only": (SAMPLES["non_float_stored_late"], {}),
    "negative_zero_boxed_as_zero": (SAMPLES["special_floats_survive"], {}),
    "excluded_flonum": (EDGE_NUMBERS, {}),
    "compare_through_f64": (EDGE_NUMBERS, {}),
    "nan_branch": (SAMPLES["nan_comparisons"], {}),
    "overflow_missed": (EDGE_NUMBERS, {}),
    "overflow_destroys_operand": (SAMPLES["overflow_keeps_operands"], {}),
    "unbound_miss_label": (SAMPLES["overflow_keeps_operands"], {}),
    "salvage_changed_method": (SAMPLES["callee_without_normal_return"], {}),
    "salvage_changed_constant": (SAMPLES["constant_folded_through_callee"], {}),
    "eviction_leaves_frames": (REDEFINES_AN_OPERATOR, {"cold_paths": True, "loop_threshold": 100}),
    "captured_ancestor_on_stack": (SAMPLES["proc_captures_mid_loop"], {}),
    "raw_float_in_slot": (SAMPLES["callee_without_normal_return"], {"gc_stress": True}),
    "constant_not_a_root": ("def big(n) = [n, 1e300]\n12.times { |i| big(i).size.to_s }", {"gc_stress": True}),
    "ivar_past_table": (SAMPLES["ivar_added_late"], {}),
    "silent_under_tracepoint": (TRACES_MID_LOOP, {}),
}
SEEN_IN_COUNTERS = {"version_immediate", "no_capture_not_reproved"}  # by tests/runtime and tests/compiler


def test_every_fault_is_accounted_for():
    elsewhere = {name for name, fault in faults("D").items() if fault.why_inexpressible or fault.area == "scopes"}
    assert {*WITNESSES, *SEEN_IN_COUNTERS, *elsewhere} == set(faults("D"))


def findings(name):
    source, settings = WITNESSES[name]
    for isa in ("x86_64", "aarch64"):
        (report,) = check(source, "witness.rb", isas=[isa], settings=evolve(EAGER, **settings), resume_runs=0)
        if report.finding:
            yield report.finding


@pytest.mark.parametrize("name", WITNESSES)
def test_a_planted_fault_is_caught(name):
    with faults()[name].planted():
        finding = next(findings(name), None)
    assert finding
    assert not finding.kind.startswith(("NameError", "TypeError", "AttributeError")), "the patch broke the code"


def test_the_witnesses_pass_without_their_faults():
    for name, (source, _) in WITNESSES.items():
        if source not in SAMPLES.values():
            assert not list(findings(name)), name


def test_a_finding_names_the_place_and_both_values_and_can_be_replayed():
    with faults()["restore_from_parked"].planted():
        finding = next(findings("restore_from_parked"))
        (again,) = check(SAMPLES["float_two_blocks_deep"], "witness.rb", isas=[finding.isa], at=finding.number)
    assert again.finding == finding
    assert (finding.frame, finding.local) == ("coverage", "covered")
    assert float(finding.interpreter) != float(finding.machine)
    assert str(finding).startswith(f"witness.rb:{finding.line}: ")
    assert f"refjit check witness.rb --isa x86_64 --at {finding.number}" in str(finding)
