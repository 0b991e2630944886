"""Every fault marked D is reported by `check` as the mismatch that it causes, or says why it cannot be committed."""

import pytest
from attrs import evolve

from refjit.abi.words import float_bits
from refjit.differential.campaign.trials import draw_trial, run_trial
from refjit.differential.generator import Choices
from tests.faults.registry import Patch, faults
from tests.faults.witnesses import SAMPLES, WITNESSES

SEEN_IN_COUNTERS = {"version_immediate", "no_capture_not_reproved"}  # by tests/runtime and tests/compiler
CORNERS = (
    *("frozen_array_written", "break_skips_ensure", "self_class_stale_across_call", "save_area_of_eight"),
    *("sqrt_keeps_negative_zero", "singleton_taken_for_class", "splatted_operand_moves"),
)


def test_every_fault_is_accounted_for():
    ruled_out = {name for name, fault in faults("D").items() if fault.why_inexpressible}
    assert {*WITNESSES, *SEEN_IN_COUNTERS, *ruled_out} == set(faults("D"))


@pytest.mark.parametrize("witness", WITNESSES.values(), ids=WITNESSES)
def test_a_planted_fault_is_caught(witness):
    with witness.planted():
        finding = witness.finding()
    assert witness.is_shown_by(finding), str(finding)


@pytest.mark.thorough
@pytest.mark.parametrize("name", CORNERS)
def test_the_fuzzer_finds_a_fault_in_a_corner_within_a_thousand_programs(name):
    witness = WITNESSES[name]

    def kind(index):
        trial = draw_trial(Choices.seeded(0, index))
        failure = run_trial(trial.program.source, "program.rb", trial.configuration, [witness.isa]).failure
        return failure and failure.kind

    with witness.planted():
        found = next((index for index in range(1000) if kind(index) in witness.kinds), None)
    assert found is not None
    assert kind(found) is None


def test_a_patch_that_only_raises_is_not_caught():
    witness = WITNESSES["clobbering_bridge"]
    crash = Patch("refjit.lattice.bridge:parallel_move", "    return steps", "    raise KeyError")
    with evolve(witness, fault=evolve(witness.fault, patches=(crash,))).planted():
        finding = witness.finding()
    assert finding.kind.startswith("KeyError")
    assert not witness.is_shown_by(finding)


def test_the_witnesses_pass_without_their_faults():
    distinct = {(each.source, each.settings): each for each in WITNESSES.values()}
    for witness in distinct.values():
        if witness.source not in SAMPLES.values():  # those are checked with the rest of the corpus
            assert witness.finding() is None, witness.fault.name


def test_the_collector_is_what_meets_a_raw_float():
    with WITNESSES["raw_float_in_slot"].planted():
        finding = WITNESSES["raw_float_in_slot"].finding()
    assert finding.machine == f"the word {float_bits(2.5):#x} is not a value"


def test_a_finding_names_the_place_and_both_values_and_can_be_replayed():
    witness = WITNESSES["restore_from_parked"]
    with witness.planted():
        finding = witness.finding()
        assert witness.finding(at=finding.number) == finding
    assert float(finding.interpreter) != float(finding.machine)
    assert str(finding).startswith(f"witness.rb:{finding.line}: ")
    assert f"refjit check witness.rb --isa x86_64 --at {finding.number}" in str(finding)
