"""What `--stats` and `--trace-deopt` say of salvages, compilations and deopts."""

import pytest

from refjit.compiler.settings import EAGER
from refjit.runtime.run import run
from tests.jit import jit
from tests.runtime.test_invariants import REDEFINES_AN_OPERATOR

READS = "RATE = 2\ndef base = 1\ndef rate = base + RATE\n" + "rate\n" * 4
FAILURES = {
    "def other = 0": {},
    "def base = 3": {"method changed": 1},
    "RATE = 3": {"constant changed": 1},
    "Object.send(:remove_const, :RATE)": {"deferred": 3, "constant missing": 1},
}


@pytest.mark.parametrize("event", FAILURES)
def test_salvage_failures_are_counted_by_cause(event):
    counts = run(READS + event + "\n(rate rescue nil)" * 4, settings=EAGER).statistics
    assert counts.salvage_failures == FAILURES[event]


def test_compilations_and_deopts_are_counted_by_method():
    source = "def f(x) = x + 1\n" + "f(1)\n" * 3 + "f(0.5)\n" * 8 + "i = 0\ni += 1 while i < 9"
    counts = jit(source).counts
    f, main = counts.methods.values()
    assert list(counts.methods) == ["f at -:1", "<main> at -:1"]
    assert (f.compilations, f.deopts) == ({"hot calls": 1, "recompiled": 1}, {"type": 2})
    assert main.compilations == {"hot loop": 1}


def test_the_busiest_generic_sites_are_named():
    source = "i = 0\nwhile (i += 1) < 40\n  s = i.to_s\n  'x'.size if i.even?\nend"
    counts = run(source, settings=EAGER).statistics
    assert list(counts.generic_sites)[:3] == ["to_s at -:3:9", "NewString at -:4:3", "size at -:4:7"]
    assert sum(counts.generic_sites.values()) == counts.generic_steps


def test_a_short_array_is_filled_without_the_generic_path():
    counts = run("kept = nil\n40.times { |i| kept = Array.new(1 + i % 16, 0.5) }", settings=EAGER).statistics
    assert counts.compiled_bytecodes > 0
    assert [site for site in counts.generic_sites if not site.startswith("Return")] == []


def test_the_counts_by_method_add_up():
    counts = jit(REDEFINES_AN_OPERATOR, cold_paths=True, loop_threshold=100).counts
    assert counts.lazy_deopts
    assert sum(sum(each.deopts.values()) for each in counts.methods.values()) == counts.deopts
    assert sum(sum(each.compilations.values()) for each in counts.methods.values()) == counts.compilations


@pytest.mark.parametrize("isa", ["x86_64", "aarch64"])
def test_the_trace_says_what_each_unit_of_the_chain_rebuilt(isa):
    source = """
        def leaf(x) = x + 1
        def inner(x) = (pair = [x, x]; leaf(x); pair)
        def outer(x, y) = (half = y * 0.5; inner(x); half)
    """
    trace = jit(source + "\n        outer(1, 1)" * 4 + "\n        outer(0.5, 1)", isa=isa, specialize_depth=0).trace
    assert trace[1:] == [
        "  pc 1; replay stubs 2; headers built 0; boxed half in outer; objects built 1; materialized pair in inner"
    ]
