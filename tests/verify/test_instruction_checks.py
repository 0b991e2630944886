"""The instruction validator rejects code with no stated meaning, premises that cannot hold, and parts of cells."""

from refjit import validate
from refjit.compiler.calls.sends import INTRINSICS
from tests.faults.registry import Patch, patched

SEND_TO = "refjit.compiler.calls.sends:_send_to"


def instructions_of(body, *patches):
    with patched(*patches):
        result = next(validate(f"def f(x) = {body}\nf(1); f(1); f(1); f(1)", isas=["x86_64"]))
    assert result.name == "-:instructions"
    return result


def test_a_primitive_that_is_compiled_with_its_block_is_unknown(monkeypatch):
    monkeypatch.setitem(INTRINSICS, ("Kernel#proc", 0), INTRINSICS["Kernel#itself", 0])
    result = instructions_of("proc { x }", Patch(SEND_TO, "INTRINSICS and send.block is None", "INTRINSICS"))
    assert result.status == "unknown", result.detail
    assert "it performs Kernel#proc with keywords or a block" in result.detail


def test_a_primitive_that_is_compiled_with_keywords_is_unknown():
    result = instructions_of("(x.itself(key: x) rescue 0)", Patch(SEND_TO, "not arguments.keywords and ", ""))
    assert result.status == "unknown", result.detail
    assert "it performs Kernel#itself with keywords or a block" in result.detail


def test_claims_that_no_state_has_prove_nothing():
    contradiction = Patch(
        "refjit.verify.instructions.premises:Start._described",
        "admits(claim, word)",
        "both(admits(claim, word), negation(admits(claim, word)))",
    )
    assert instructions_of("x").status == "proved"
    result = instructions_of("x", contradiction)
    assert result.status == "unknown", result.detail
    assert "no state has these claims, so the proof is vacuous" in result.detail


def test_an_allocation_of_part_of_a_cell_is_refuted():
    assert instructions_of("[x]").status == "proved"
    result = instructions_of("[x]", Patch("refjit.compiler.deopt.materialization:build", "Imm(size)", "Imm(size + 8)"))
    assert result.status == "refuted", result.detail
    assert "bytes, which is no whole number of cells" in result.detail
