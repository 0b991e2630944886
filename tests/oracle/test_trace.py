import json

import pytest

from refjit.model.errors import BadInput, LimitReached, Unsupported
from refjit.oracle.frames.format import pretty
from refjit.oracle.frames.trace import trace

NESTED = """\
def sum(n)
  total = 0.0
  n.times do |i|
    total += i + 0.5
  end
  total
end
sum(3)
"""


def one(source, at):
    (dump,) = trace(source, "t.rb", [at])
    return dump


def innermost(source, at):
    return one(source, at)["frames"][0]["locals"]


def integer(number):
    return {"integer": str(number)}


def test_the_chain_has_the_programs_frames_just_before_the_statement():
    dump = one(NESTED, "4:3")
    total = {"float": "2.0", "bits": "0x4000000000000000"}
    outer = {"n": integer(3), "total": total}
    assert [(each["name"], each["line"], each["locals"], each["captured"]) for each in dump["frames"]] == [
        ("block in sum", 4, {"i": integer(2)}, outer),
        ("sum", 3, outer, {}),
        ("<main>", 8, {}, {}),
    ]
    assert (dump["version"], dump["line"], dump["visit"]) == (1, 4, 3)
    assert json.loads(pretty(dump)) == dump


def test_a_line_is_its_first_statement_and_a_column_picks_another():
    source = "i = 0\nwhile i < 3 do i += 1 end\n"
    assert innermost(source, "2") == {"i": integer(0)}
    assert innermost(source, "2.16:3") == {"i": integer(2)}
    with pytest.raises(BadInput, match=r"t\.rb:2: there is no visit 2: the program visits this line 1 time$"):
        one(source, "2:2")


def test_a_statement_that_compiles_to_nothing_or_to_several_copies_is_still_visited_once_a_run():
    source = "def f(x)\n  x\n  return if x == 1\n  raise if x == 2\nensure\n  nil\nend\nf(0); f(1); f(2) rescue 0\n"
    assert [innermost(source, f"{line}:{x + 1}")["x"] for line in (2, 6) for x in range(3)] == [
        *map(integer, (0, 1, 2, 0, 1, 2))
    ]


def test_a_star_is_every_line_that_gets_the_visit():
    assert [dump["line"] for dump in trace(NESTED, "t.rb", ["*"])] == [1, 8, 2, 3, 4, 6]
    assert [dump["line"] for dump in trace(NESTED, "t.rb", ["*:2"])] == [4]


def test_numbers_are_exact():
    found = innermost("a = -0.0; b = 0.0 / 0; c = -b; d = 2**64 + 1; e = 10**5000\nnil\n", "2")
    assert found["a"] == {"float": "-0.0", "bits": "0x8000000000000000"}
    assert found["b"] == found["c"] == {"float": "NaN", "bits": "0x7ff8000000000000"}
    assert (found["d"], found["e"]) == (integer(18446744073709551617), {"integer": "1" + "0" * 5000})


def test_aliases_and_cycles_share_a_number_and_equal_objects_do_not():
    dump = one("a = []; b = a; c = []; a << a\nnil\n", "2")
    a, b, c = dump["frames"][0]["locals"].values()
    assert a == b != c
    assert dump["objects"][a["object"]]["items"] == [a]


def test_a_long_list_needs_no_deep_recursion():
    assert len(one("a = nil\n5000.times { a = [a] }\nnil\n", "3")["objects"]) == 5001


def test_no_guest_code_runs_and_the_run_stops_at_the_visit():
    source = "class A\n  def inspect = loop {}\n  alias to_s inspect\nend\na = A.new\nloop {}\n"
    assert one(source, "6")["objects"]["1"]["class"] == "Object"


def test_a_bom_and_crlf_change_nothing():
    assert one("\ufeff" + NESTED.replace("\n", "\r\n"), " 4:2") == one(NESTED, "4:2")


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("5", r"t\.rb:5: no statement starts on this line; try line 4 or 6"),
        ("99", r"t\.rb:99: no statement starts on this line"),
        ("4.9", r"t\.rb:4:9: no statement starts here; try 4\.5"),
        ("4:4", "visits this line 3 times"),
        ("*:9", r"no line of t\.rb gets that visit"),
        *[(text, "is not LINE") for text in ("0", "4:0", "-4", "four", "4:", "", "4:1:1", "9" * 5000)],
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_point_is_named(at, message):
    with pytest.raises(BadInput, match=message):
        one(NESTED, at)


def test_a_visit_past_the_step_limit_has_no_verdict():
    with pytest.raises(LimitReached, match="line 2, visit 1 was not reached within the limit of 500 steps"):
        trace("loop {}\nnil\n", "t.rb", ["2"], max_steps=500)


@pytest.mark.parametrize("method", ["def f(x = 1)\n  x\nend", "def f; 1\n  2\nend"])
def test_a_line_that_hangs_on_crubys_bytecode_is_refused(method):
    source = f"{method}\nTracePoint.new(:call) do\n  nil\nend.enable\nf\n"
    with pytest.raises(Unsupported, match=r"t\.rb:5:3: unsupported: the frames under a TracePoint's handler"):
        one(source, "5")
    assert [dump["line"] for dump in trace(source, "t.rb", ["*"])] == [1, 4, 7, 2]
