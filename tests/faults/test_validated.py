"""Every fault marked V is refuted by `verify FILE` on its witness, with the complaint that it names."""

import re

import pytest

from refjit.verify.obligation import Status
from refjit.verify.programs import validate
from tests.faults.registry import faults
from tests.faults.witnesses import WITNESSES


def verdict_on(witness):
    """Of the instructions if they are not proved, and otherwise of the tables."""
    results = validate(witness.source, "witness.rb", isas=[witness.isa], settings=witness.settings)
    instructions = next(results)
    assert instructions.name == "witness.rb:instructions"
    if instructions.status is not Status.PROVED:
        return instructions
    tables = next(results)
    assert tables.name == "witness.rb:tables"
    return tables


@pytest.mark.thorough
@pytest.mark.parametrize("fault", faults("V").values(), ids=lambda fault: fault.name)
def test_a_planted_fault_is_refuted_and_its_witness_is_proved_without_it(fault):
    with fault.planted():
        result = verdict_on(WITNESSES[fault.name])
    assert result.status is Status.REFUTED, result.detail
    assert fault.complaint, result.detail
    assert re.search(f"^wrong +{fault.complaint}", result.detail, re.MULTILINE), result.detail
    assert verdict_on(WITNESSES[fault.name]).status is Status.PROVED
