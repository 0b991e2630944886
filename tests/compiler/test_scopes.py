"""Small callees run without frames, and nothing that a program can do shows it."""

import pytest
from attrs import evolve

from refjit.compiler.profile import Reason
from refjit.compiler.scopes import MAX_SCOPE_DEPTH
from refjit.compiler.settings import EAGER
from tests.compiler.scopes_support import Watched, frameless, interpreted, passes_check


def tower(height):
    """Each level has a Float pending while the next runs. The last call fails a guard at the very top."""
    levels = [f"def m{level}(x) = {level}.5 + m{level + 1}(x)\n" for level in range(height)]
    return "".join(levels) + f"def m{height}(x) = x * 2\n" + "3.times { p m0(1) }\np m0(0.25)\n"


@pytest.mark.parametrize("height", [1, 9, MAX_SCOPE_DEPTH])
def test_a_deopt_builds_every_frame_of_a_frameless_chain(height):
    watched = Watched(tower(height))
    assert watched.output == interpreted(tower(height))
    assert [frameless(point) for point in watched.exits] == [[f"m{level}" for level in range(1, height + 1)]]


def test_the_deepest_chain_passes_check():
    for report in passes_check(tower(MAX_SCOPE_DEPTH), resume_runs=1):
        assert report.deepest_chain > MAX_SCOPE_DEPTH
        assert report.resumed > 0


def test_inlining_stops_at_the_limit():
    source = tower(MAX_SCOPE_DEPTH + 2)
    watched = Watched(source)
    assert watched.output == interpreted(source)
    assert max(point.scope.depth for point in watched.points) == MAX_SCOPE_DEPTH
    assert any(point.reason is Reason.CALL and point.scope.depth == MAX_SCOPE_DEPTH for point in watched.points)


def test_one_method_inlined_twice_has_points_of_its_own_each_time():
    source = "def twice(x) = x * 2\ndef both(a, b) = twice(a) - twice(b)\n3.times { both(5, 1) }\np both(5, 0.5)\n"
    watched = Watched(source)
    (taken,) = watched.exits
    twins = [point for point in watched.points if point.instruction is taken.instruction and frameless(point)]
    assert len({point.scope for point in twins}) == 2
    assert taken.scope is twins[-1].scope
    assert watched.output == interpreted(source)


NESTED = """\
def inner(i, v)
  w = v * 2.0
  if i % 7 == 6
    OBSERVE
  end
  w
end
def middle(i, pair) = inner(i, pair[0]) + pair[1]
def outer(i)
  half = i * 0.5
  middle(i, [half, 1.0]) + half
end
i = 0
while i < 36
  begin
    p outer(i)
  rescue ZeroDivisionError, ArgumentError => e
    p e.backtrace
  end
  i += 1
end
"""
OBSERVERS = {
    "caller": "p caller(0)",
    "caller_locations": "p caller_locations(0).map { [_1.label, _1.lineno] }",
    "raise": "raise ArgumentError",
    "error in a primitive": "i / 0",
    "__method__": "p __method__",
    "binding reads": "p binding.local_variables.map { [_1, binding.local_variable_get(_1)] }",
    "binding writes": "binding.local_variable_set(:w, 7)",
    "binding outlives the scope": "p $kept&.local_variable_get(:w); $kept = binding",
    "eval": "eval('w += v')",
    "GC.start": "GC.start",
}
PROGRAMS = {name: NESTED.replace("OBSERVE", observer) for name, observer in OBSERVERS.items()}


@pytest.mark.parametrize("name", OBSERVERS)
def test_an_observer_finds_the_frames_of_frameless_scopes(name):
    """The first visits deoptimize. Later code has the rare branch, and builds the frames on that branch alone."""
    watched = Watched(PROGRAMS[name])
    assert watched.output == interpreted(PROGRAMS[name])
    assert any(frameless(point)[-2:] == ["middle", "inner"] for point in watched.exits)
    inside = [point for point in watched.points if point.scope.function.name == "inner" and point.scope.depth >= 2]
    assert any(point.reason is Reason.CALL and not frameless(point) for point in inside)


TRACED = """\
def leaf(x) = x + 1
def switch(i) = (TRACE.enable if i == 8; i)
def branch(i) = leaf(switch(i)) + leaf(i)
events = []
TRACE = TracePoint.new(:call, :return) { |tp| events << [tp.event, tp.method_id] }
i = 0
while i < 10
  branch(i)
  i += 1
end
TRACE.disable
p events.drop_while { |_, name| name != :switch }
"""
PROGRAMS["TracePoint"] = TRACED


def test_a_tracepoint_sees_the_returns_of_scopes_that_were_entered_frameless():
    watched = Watched(TRACED)
    assert watched.output == interpreted(TRACED)
    assert watched.output.startswith("[[:return, :switch], [:call, :leaf], [:return, :leaf]")
    assert any(frameless(point)[-1:] == ["switch"] for point in watched.exits)


COLLECTED = """\
class Box
  attr_reader :item
  def initialize(item) = @item = item
end
def churn(n)
  while n > 0
    $junk = [n, n]
    n -= 1
  end
end
def hold(text, box) = (churn(2); [text, box.item])
def pass(i) = hold(i.to_s, Box.new((i * 3).to_s))
8.times { |i| p pass(i) }
"""
PROGRAMS["collection"] = COLLECTED


def test_the_collector_finds_what_only_frameless_scopes_and_virtual_fields_hold():
    stress = evolve(EAGER, gc_stress=True)
    watched = Watched(COLLECTED, stress)
    assert watched.output == interpreted(COLLECTED)
    polls = [point for point in watched.points if point.reason is Reason.POLL and point.state.objects]
    assert any(frameless(point)[-2:] == ["hold", "churn"] for point in polls)
    assert watched.statistics.collections > 16
    passes_check(COLLECTED, settings=stress, isas=["aarch64"], resume_runs=0)


OVERFLOWING = """\
def third(n) = $third = n
def second(n) = ($second = n; third(n))
def down(n) = (second(n); down(n + 1))
begin
  down(0)
rescue SystemStackError => e
  p $second, $third, e.backtrace.size, e.backtrace.first(3)
end
"""


def test_the_stack_overflows_in_the_same_scope_in_both_tiers():
    watched = Watched(OVERFLOWING)
    assert watched.output == interpreted(OVERFLOWING)
    second, third = map(int, watched.output.split()[:2])
    assert second == third + 1  # so the call that overflowed is the one that compiled code makes without a frame
    down = next(unit for unit in watched.units if unit.entry.name == "down")
    assert [scope.function.name for scope in down.scopes][:3] == ["down", "second", "third"]
    assert watched.statistics.compiled_bytecodes > 100 * watched.statistics.interpreted_bytecodes


@pytest.mark.parametrize("name", PROGRAMS)
def test_cruby_sees_the_same(name, cruby):
    assert Watched(PROGRAMS[name]).output == cruby(PROGRAMS[name]).stdout
