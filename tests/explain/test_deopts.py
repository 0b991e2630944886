"""The stacks that are drawn hold the values that the Ruby source says they must."""

import re

import pytest

from refjit.abi.layout import StateField
from refjit.codegen.backends import ISAS
from refjit.codegen.lir import FLOAT_POOL_SIZE
from refjit.compiler.settings import EAGER
from refjit.differential.check import check
from refjit.differential.checker.resume import Resuming
from refjit.explain.explanation import explain_finding, explain_program
from refjit.explain.stack import CONTINUATION, SHOWN_FRAMES
from refjit.model.errors import LimitReached
from refjit.runtime.memory.space import state_index
from refjit.runtime.run import run
from tests.explain import programs
from tests.faults.registry import Patch, faults, patched


def explained(source, isa="x86_64", **options):
    explanation = explain_program(source, "a.rb", isas=[isa], **options)
    assert explanation.finding is None
    return explanation


def last(explanation, kind, reason):
    return [deopt for deopt in explanation.deopts if (deopt.kind, deopt.reason) == (kind, reason)][-1]


def frames(deopt, name):
    return [frame for frame in deopt.frames if frame.name == name]


def local(frame, name):
    [slot] = [slot for slot in frame.slots if slot.name == name]
    return slot


@pytest.mark.parametrize("isa", ISAS)
def test_an_outer_float_goes_from_its_home_to_its_slot(isa):
    deopt = last(explained(programs.OUTER_FLOAT, isa), "eager", "type")
    [total] = frames(deopt, "total")
    slot, innermost = local(total, "sum"), deopt.frames[-1]
    assert (deopt.line, deopt.verdict) == (5, "same")
    assert (slot.before.value, slot.before.where[:4]) == ("9.0", "home")
    assert (slot.action, slot.after.value, slot.after.where) == ("boxed", "9.0", "stack slot")
    assert (innermost.before.kind, innermost.action, innermost.after.returns_to) == ("frameless", "built", CONTINUATION)
    assert local(innermost, "column").after.value == "8"


def test_each_waiting_unit_has_its_own_homes_and_is_redirected():
    deopt = last(explained(programs.RECURSION), "eager", "type")
    levels = frames(deopt, "descend")
    halves = [str(n / 2) for n in reversed(range(SHOWN_FRAMES))]
    assert [local(frame, "half").before.value for frame in levels] == halves
    assert [local(frame, "half").after.value for frame in levels] == halves
    assert levels[-1].depth == 41
    redirected = [frame for frame in levels if frame.redirected]
    assert len(redirected) > 1
    assert all(frame.before.returns_to.startswith("unit ") for frame in redirected)
    assert {frame.after.returns_to for frame in levels} == {CONTINUATION}


def test_a_virtual_array_is_materialized_once():
    [frame] = frames(last(explained(programs.VIRTUAL), "eager", "type"), "sum")
    pair, same = local(frame, "pair"), local(frame, "same")
    assert (pair.before.value, pair.before.where, pair.action) == ("Array [8.0, 3]", "not allocated", "materialized")
    assert pair.after.value == same.after.value == "Array@2 [8.0, 3]"


@pytest.mark.parametrize(
    ("source", "kind", "reason", "method", "name", "value"),
    [
        pytest.param(programs.UNWINDING, "eager", "error", "divide", "scaled", "4.5", id="unwinding"),
        pytest.param(programs.REDEFINITION, "lazy", "operator", "scale", "y", "7.5", id="redefinition"),
    ],
)
def test_deopts_that_pass_no_forcing_branch(source, kind, reason, method, name, value):
    [frame] = frames(last(explained(source), kind, reason), method)
    slot = local(frame, name)
    assert (frame.before.kind, frame.after.kind) == ("compiled", "interpreted")
    assert (slot.before.value, slot.action, slot.after.value) == (value, "boxed", value)


@pytest.mark.parametrize(
    ("made", "fields"),
    [
        ("Pair.new(x * 2.0, 3)", [("@left", "8.0"), ("@right", "3")]),
        ("(n..9)", [("begin", "1"), ("end", "9"), ("exclusive", "false")]),
        ("{ width: x * 2.0, 'a b': 3 }", [("width:", "8.0"), ('"a b":', "3")]),
        ("Pair.new(nil, 3).tie", [("@left", "Pair"), ("@right", "3")]),
    ],
)
def test_the_fields_of_each_kind_of_virtual_object(made, fields):
    source = f"""
class Pair
  def initialize(left, right) = (@left = left; @right = right)
  def tie = (@left = self)
end
def hold(x, n, y)
  held = {made}
  y + 1
end
hold(1.0, 1, 1); hold(1.0, 1, 1); hold(1.0, 1, 1)
hold(4.0, 1, 0.5)
"""
    [frame] = frames(last(explained(source), "eager", "type"), "hold")
    shown = local(frame, "held").fields
    assert [(field.name, field.before.value) for field in shown] == fields
    assert [(field.after.name, field.after.value.partition("@")[0]) for field in shown] == fields


@pytest.mark.parametrize("source", [programs.OBJECTS, programs.REDEFINITION, programs.UNWINDING], ids=range(3))
def test_the_stages_are_the_stubs_that_the_walk_was_seen_to_run(source):
    trace, explanation = [], explained(source)
    run(source, isa="x86_64", settings=EAGER, trace_deopt=trace.append)
    real = [deopt for deopt in explanation.deopts if deopt.kind != "forced"][-1]
    kinds = [stage.kind for stage in explanation.stages().of(real)]
    assert kinds.count("exit") == trace[-2].startswith("eager")
    assert kinds.count("replay") == int(re.search(r"replay stubs (\d+)", trace[-1])[1])


@pytest.mark.parametrize(
    ("body", "usual", "expected"),
    [
        ("x * 2", "1", "x to be a small Integer"),
        ("x * 2", "1.5", "x to be a Float"),
        ("x.size", "[1]", "x to be an instance of Array"),
        ("x.size", ":a", "x to be an instance of Symbol"),
        ("x.to_s", "nil", "x to be nil"),
        ("y = [x][0]; y * 2", "1", "y to be a small Integer"),
        ("i = 0; i += 1 while i < x * 1; i", "2.0", "x to be a Float, and i to be a small Integer"),
    ],
)
def test_the_cause_names_the_guarded_variable_and_its_type(body, usual, expected):
    explanation = explained(f"def f(x) = ({body})\n" + f"f({usual})\n" * 4 + f"f({'2.5' if usual == '1' else 3})")
    stages = explanation.stages()
    cause, *_ = stages.of([deopt for deopt in explanation.deopts if deopt.kind == "eager"][-1])
    assert cause.text.endswith(f"The guard expects {expected}.")
    assert "exit" in stages.code[cause.code][0].rows[-1].lir


@pytest.mark.parametrize("ending", ["", "ensure\n"])
def test_an_implicit_return_belongs_to_the_last_statement(ending):
    [unit] = explained(f"def f(x)\n  sum = x + 1\n  sum\n{ending}end\nf(1); f(2); f(3)").units
    assert (unit.line, 3 in dict(unit.lines)) == (1, True)
    assert ending or sorted(dict(unit.lines)) == [2, 3]


def test_a_program_that_never_deopts_shows_forced_ones_that_at_repeats():
    source = "def half(x) = x * 0.5 + x\nhalf(1.0); half(2.0); half(3.0); half(4.0)\n"
    sampled = explained(source)
    assert sampled.statistics.deopts == 0
    assert {(deopt.kind, deopt.verdict) for deopt in sampled.deopts} == {("forced", "same")}
    assert explained(source, at=sampled.deopts[0].number).focus == sampled.deopts[0]


def test_at_counts_as_check_does():
    [report] = check(programs.VIRTUAL, isas=["x86_64"])
    assert explained(programs.VIRTUAL, at=report.checked).focus.number == report.checked
    with pytest.raises(LimitReached, match="no deopt"):
        explain_program(programs.VIRTUAL, at=report.checked + 1)


def test_a_mismatch_marks_the_wrong_frame_and_local():
    with faults()["restore_from_parked"].planted():
        [report] = check(programs.OVERWRITTEN, "a.rb", isas=["aarch64"])
        replayed = explain_finding(programs.OVERWRITTEN, report.finding)
        asked = explain_program(programs.OVERWRITTEN, "a.rb", isas=["aarch64"], at=report.finding.number)
    assert replayed.finding == asked.finding == report.finding
    assert replayed.focus == asked.focus
    assert (replayed.isa, replayed.focus.verdict) == ("aarch64", "differs")
    marked = [(f.name, s.name, s.after.value) for f in replayed.focus.frames if f.wrong for s in f.slots if s.wrong]
    assert marked == [("settle", "balance", report.finding.machine)]


@pytest.mark.parametrize(("resume_every", "kind"), [(None, "eager"), (5, "resumed")])
def test_a_mismatch_that_no_probe_found_opens_too(resume_every, kind):
    source, options = programs.OVERWRITTEN + "settle(1.5)\n", {"at": 10**9, "resume_every": resume_every}
    with faults()["restore_from_parked"].planted():
        [report] = check(source, "a.rb", isas=["x86_64"], **options)
        replayed = explain_finding(source, report.finding, **options)
    assert report.finding.number is None
    assert replayed.finding == report.finding
    assert (replayed.focus.kind, replayed.focus.verdict) == (kind, "differs")
    assert [frame.name for frame in replayed.focus.frames if frame.wrong] == [report.finding.frame]


def test_a_mismatch_that_only_a_resume_finds_opens_too(monkeypatch):
    at_point = Resuming.at_point

    def resume_with_a_wrong_float(monitor, point):
        taken = at_point(monitor, point)
        for register in range(FLOAT_POOL_SIZE):
            monitor.words[state_index(StateField.FLOAT_REGISTERS) + register] ^= taken
        return taken

    monkeypatch.setattr(Resuming, "at_point", resume_with_a_wrong_float)
    source = "def mean(x, y) = x * 0.5 + y * 0.5\n" + "mean(3.0, 1.0)\n" * 12
    [report] = check(source, "a.rb", isas=["x86_64"])
    replayed = explain_finding(source, report.finding)
    assert replayed.finding == report.finding
    assert (replayed.focus.kind, replayed.focus.verdict) == ("resumed", "differs")
    [slot] = [slot for frame in replayed.focus.frames for slot in frame.slots if slot.wrong]
    assert (slot.before.value, slot.after.value) == (report.finding.interpreter, report.finding.machine)


def test_a_return_address_that_the_walk_missed_is_shown_as_it_was_left():
    with patched(
        Patch("refjit.codegen.chain_walk:walk_stub", "Branch(Condition.EQUAL, B, C, converted)", "Jump(converted)")
    ):
        [report] = check(programs.RECURSION, "a.rb", isas=["x86_64"])
        explanation = explain_finding(programs.RECURSION, report.finding)
    deopt = explanation.focus
    assert deopt.verdict == "differs"
    assert any(frame.after.kind == "compiled" for frame in deopt.frames)
    assert "replay" not in [stage.kind for stage in explanation.stages().of(deopt)]
