"""Objects that do not escape are not allocated, and are built once when a deopt or a rare branch needs them."""

import pytest

from refjit.compiler.profile import Reason
from refjit.lattice.claims import Stack, Unboxed, Virtual
from refjit.lattice.types import FIXNUM, VALUE, NilOr
from tests.compiler.scopes_support import Probed, Watched, frameless, interpreted, passes_check

VECTOR = """\
class Vec
  attr_reader :x, :y
  def initialize(x, y) = (@x = x; @y = y)
  def add(other) = Vec.new(x + other.x, y + other.y)
  def scale(k) = Vec.new(x * k, y * k)
  def length = Math.sqrt(x * x + y * y)
end
"""
LOOPS = {
    "blocks": """
        a, b, sum = Vec.new(1.0, 2.0), Vec.new(0.5, -1.5), 0.0
        COUNT.times { |k| sum += a.add(b).scale(k).length }
        p sum
    """,
    "while and locals": """
        def total(a, b)
          k, sum = 0, 0.0
          while k < COUNT
            both = a.add(b)
            scaled = both.scale(k)
            sum += scaled.length
            k += 1
          end
          sum
        end
        p total(Vec.new(1.0, 2.0), Vec.new(0.5, -1.5))
    """,
    "carried by a while loop": """
        at, step, k = Vec.new(0.0, 0.0), Vec.new(0.5, -1.5), 0
        while k < COUNT
          at = at.add(step).scale(0.75)
          k += 1
        end
        p at.length
    """,
    "carried by a block": """
        at, speed = Vec.new(1.0, 0.0), Vec.new(0.0, 1.0)
        COUNT.times do
          speed = speed.add(at.scale(-0.125))
          at = at.add(speed.scale(0.125))
        end
        p at.length
    """,
}


def loop(name, count):
    return VECTOR + LOOPS[name].replace("COUNT", str(count))


@pytest.mark.parametrize("name", LOOPS)
def test_a_vector_loop_allocates_and_boxes_nothing_per_iteration(name):
    short, long = (Watched(loop(name, count)).statistics for count in (20, 2020))
    assert (long.allocations, long.float_boxings) == (short.allocations, short.float_boxings)
    assert long.interpreted_bytecodes == short.interpreted_bytecodes
    assert long.compiled_bytecodes > short.compiled_bytecodes + 2000 * 40


@pytest.mark.parametrize("name", LOOPS)
def test_a_vector_loop_passes_check_inside_its_inlined_scopes(name):
    source = loop(name, 9)
    visits = Probed(source).visits
    inside = {scope for point in visits if point.state.objects for scope in frameless(point)}
    assert inside >= {"add", "scale", "new", "initialize"}
    for report in passes_check(source, resume_runs=1):
        assert report.checked == len(visits)


NODE = """\
class Node
  attr_accessor :value, :link
  def initialize(value) = (@value = value; @link = nil)
end
def bump(node, by) = node.value += by
"""
# `work` is compiled for an Integer, and its last call brings a Float: the guard fails in `bump`, which is frameless.
CALLS = "3.times { work(1) }\np work(0.5)\n"
SHAPES = {
    "shared by caller and callee": (1, "a = Node.new(1); bump(a, by); a.value"),
    "in two locals": (1, "a = b = Node.new(1); bump(a, by); [a.equal?(b), b.value]"),
    "in two fields": (
        3,
        "a = Node.new(1); b = Node.new(a); c = [a, b]; bump(a, by); [b.value.equal?(c[0]), c[1].value.value]",
    ),
    "its own link": (1, "a = Node.new(1); a.link = a; bump(a.link, by); [a.link.equal?(a), a.value]"),
    "a ring": (
        2,
        "a = Node.new(1); b = Node.new(-0.0); a.link = b; b.link = a; bump(a, by); [a.link.link.equal?(a), b.value]",
    ),
    "a ring through an Array and a Hash": (
        3,
        "a = Node.new(1); a.link = [{ back: a }, 1e300]; bump(a, by); [a.link[0][:back].equal?(a), a.link[1]]",
    ),
    "an Array that holds itself": (2, "a = [Node.new(1)]; a << a; bump(a[0], by); [a[1].equal?(a), a[0].value]"),
    "only on the operand stack": (2, "[Node.new(2.5), bump(Node.new(1), by)].then { |a, b| [a.value, b] }"),
    "a Range in a field": (3, "a = Node.new(1); a.link = [(a.value..3)]; bump(a, by); a.link"),
    "half initialized": (1, "a = Node.allocate; a.value = 1; bump(a, by); a.instance_variables"),
}


def shape(name):
    return f"{NODE}def work(by) = ({SHAPES[name][1]})\nNode.new(0)\n{CALLS}"


@pytest.mark.parametrize("name", SHAPES)
def test_a_deopt_builds_each_object_once(name):
    watched = Watched(shape(name))
    assert watched.output == interpreted(shape(name))
    taken = watched.exits[0]
    assert (frameless(taken), len(taken.state.objects)) == (["bump"], SHAPES[name][0])
    passes_check(shape(name), resume_runs=1)


# The object is changed after it has been let out, so a copy would show.
ESCAPES = {
    "in the same scope": "$kept = node if i % PERIOD == 0",
    "in a callee, which returns on both paths": "sometimes_keep(node, i)",
    "in a callee, from its caller's Array": "[node, node].then { |pair| sometimes_keep(pair[1], i) }",
    "on a branch that leaves": "next ($kept = node; sum += bump(node, 1)) if i % PERIOD == 0",
}


def rarely_escaping(name, count, period):
    return f"""{NODE}
        def sometimes_keep(node, i)
          return unless i % PERIOD == 0
          $kept = node
        end
        sum = 0
        {count}.times do |i|
          node = Node.new(i)
          node.link = node
          {ESCAPES[name]}
          sum += bump(node, 2) + $kept.link.value
        end
        p sum
    """.replace("PERIOD", str(period))


@pytest.mark.parametrize("name", ESCAPES)
def test_an_object_is_allocated_only_on_the_branch_where_it_escapes(name):
    short, long = (Watched(rarely_escaping(name, count, 10)).statistics for count in (100, 1100))
    assert long.allocations - short.allocations == 1000 // 10
    assert long.deopts == short.deopts
    passes_check(rarely_escaping(name, 12, 3), isas=["x86_64"], resume_runs=1)


CARRIED_AFTER_ESCAPING = f"""{NODE}
    node, i = Node.new(0.5), 0
    while i < 14
      node = Node.new(node.value) if i % 4 == 0
      $kept = node if i % 3 == 0
      bump(node, 1.0)
      p $kept.value
      i += 1
    end
"""


def test_an_object_that_escaped_in_one_iteration_is_the_same_object_in_the_next():
    watched = Watched(CARRIED_AFTER_ESCAPING)
    assert watched.output == interpreted(CARRIED_AFTER_ESCAPING)
    assert {bool(point.state.objects) for point in watched.points if frameless(point) == ["bump"]} == {True, False}
    passes_check(CARRIED_AFTER_ESCAPING, isas=["aarch64"], resume_runs=1)


JOINS = {
    "two Floats": ("1.5", "i * 0.5", Unboxed),
    "the two zeros": ("0.0", "-0.0", Unboxed),
    "two fixnums": ("1", "2", Stack(FIXNUM)),
    "a fixnum and nil": ("i", "nil", Stack(NilOr(FIXNUM))),
    "a fixnum and a Float": ("1", "1.0", Stack(VALUE)),
    "two more objects": ("Node.new(1)", "Node.new(2)", Virtual),
}


def joining(name):
    left, right, _ = JOINS[name]
    return f"""{NODE}
        def last(node, by) = (by + 1; node)
        def work(i, by) = last(i.even? ? Node.new({left}) : Node.new({right}), by).value
        4.times {{ |i| work(i, 1) }}
        2.times {{ |i| p work(i, 0.5).then {{ Node === _1 ? _1.value : _1 }} }}
    """


@pytest.mark.parametrize("name", JOINS)
def test_fields_join_by_the_lattice_and_the_object_stays_virtual(name):
    watched, expected = Watched(joining(name)), JOINS[name][2]
    assert watched.output == interpreted(joining(name))
    taken = next(point for point in watched.exits if point.reason is Reason.TYPE and frameless(point) == ["last"])
    value = taken.state.claims(taken.state.frames[-1].claims[1])[0]
    assert value == expected or type(value) is expected
    passes_check(joining(name), isas=["aarch64"], resume_runs=0)


IVARS_OF_LITERALS = """\
[Hash, Array].each { |owner| owner.attr_accessor :first_mark, :second_mark }
def mark(literal) = [literal.first_mark, literal.first_mark = 1, literal.second_mark = 2, literal]
6.times { |i| p mark({ key: i }), mark({}), mark([i]) }
"""


def test_the_contents_of_a_virtual_hash_or_array_are_not_its_ivars():
    watched = Watched(IVARS_OF_LITERALS)
    assert watched.output == interpreted(IVARS_OF_LITERALS)
    assert any(held.keys for point in watched.points for held in point.state.objects.values() if frameless(point))


def test_cruby_gives_the_same_answers(cruby):
    programs = [loop(name, 50) for name in LOOPS] + [*map(shape, SHAPES), *map(joining, JOINS)]
    programs += [rarely_escaping(name, 50, 3) for name in ESCAPES]
    for source in [*programs, CARRIED_AFTER_ESCAPING, IVARS_OF_LITERALS]:
        assert Watched(source).output == cruby(source).stdout
