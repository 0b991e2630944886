"""A counterexample is confirmed on the real code, wherever its path starts and whichever services it asks for."""

import pytest

from refjit import validate
from tests.faults.registry import Patch, patched

SHAPES = "OBJECTS = Array.new(6) { Class.new { def m(x) = x }.new }\n"

CASES = {
    "from a call's entry": (
        Patch("refjit.compiler.compile:_check_stack", "Imm(size)", "Imm(size - 8)"),
        "def f(x) = x\nf(1); f(1); f(1); f(1)",
        "it may overflow the stack",
    ),
    "from a loop's entry": (
        Patch("refjit.compiler.flow.osr:compile_osr_entry", "no_capture=not frame.captured", "no_capture=True"),
        "def f; x = 0; kept = proc { x }; x += 1 while x < 9; end\nf",
        "f is claimed not to be captured",
    ),
    "without a poll": (
        Patch("refjit.compiler.flow.loops:_pass_head", "b.force(poll(b))", "pass"),
        "i = 0; i += 1 while i < 9",
        "without polling",
    ),
    "through a growth": (
        Patch("refjit.compiler.variables:_store_ivar", "GREATER, C, Imm(index)", "GREATER, C, Imm(index + 2)"),
        "class A; def a = @a = 1; def b = @b = 2; end; O = A.new\n" + "O.a; O.b\n" * 4,
        "an order that only the interpreter records",
    ),
    "through a site cache": (
        Patch("refjit.compiler.lookups:cached_target", "instruction.splats or ", ""),
        SHAPES + "def f(o) = o.m(*[1])\n" + "OBJECTS.each { f(it) }\n" * 6,
        "its site cache would serve",
    ),
}


@pytest.mark.parametrize(("patch", "source", "message"), CASES.values(), ids=CASES)
def test_a_path_is_refuted_and_replayed(patch, source, message):
    with patched(patch):
        result = next(validate(source, isas=["x86_64"]))
    assert (result.name, result.status) == ("-:instructions", "refuted"), result.detail
    assert message in result.detail
    assert result.detail.endswith("the machine code takes this path, and computes these words")


def test_a_counterexample_that_the_real_code_does_not_follow_is_unknown():
    fault, source, _ = CASES["from a call's entry"]
    misread = Patch("refjit.verify.instructions.words:holds", "(right, left) if is_swapped else", "")
    with patched(fault, misread):
        result = next(validate(source, isas=["x86_64"]))
    assert result.status == "unknown"
    assert result.detail.endswith("the machine code takes another path")


def test_rejected_metadata_is_a_refutation():
    with patched(Patch("refjit.compiler.deopt.stack_maps:stack_roots", "if is_current(claim)]", "if slot]")):
        [result] = validate("def f(x) = x\nf(1); f(1); f(1); f(1)")
    assert (result.name, result.status) == ("-:metadata", "refuted")
