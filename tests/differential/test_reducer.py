import re
from pathlib import Path

import pytest

from refjit.differential.generator import Choices, generate
from refjit.differential.reducer import reduce
from refjit.differential.reducer.integers import lower
from refjit.differential.reducer.tree import lay_out, parse
from refjit.model.errors import RefjitError
from refjit.oracle.reference import Reference
from refjit.oracle.scratch import Case


def prints(wanted, asked=None):
    def predicate(source):
        if asked is not None:
            asked.append(source)
        try:
            return wanted in Reference(Case("-", source), Path("-"), 20_000).answer.output
        except RefjitError:
            return False

    return predicate


NESTED = """\
# A comment.
class Meter
  def initialize(unit)
    @unit = unit
  end

  def read(label, level, scale: 2)
    unused, kept = 1.5, level
    [1, 2].each do |pass|
      begin
        if pass > 1
          p(kept * 0.0)
        else
          puts "warming #{label} up"
        end
      ensure
        @unit = nil
      end
    end
  end
end

3.times { |round| Meter.new(:volt).read("mains", -7, scale: round) }
"""


def test_only_the_cause_is_left():
    asked = []
    reduced = reduce(NESTED, prints("-0.0", asked))
    assert prints("-0.0")(reduced)
    assert reduced.count("\n") <= 3
    assert "-1" in reduced
    assert not {"class", "def", "each", "ensure", "#"} & set(reduced.replace(".", " ").split())
    assert len(asked) == len(set(asked)) < 120


def test_a_long_program_takes_few_questions():
    source = "".join(f"p {number}\n" for number in range(1000, 1500))
    asked = []
    assert reduce(source, lambda text: asked.append(text) or "p 1234" in text) == "p 1234\n"
    assert len(asked) < 40


@pytest.mark.thorough
def test_generated_programs_shrink_to_a_few_lines():
    sources = (generate(Choices.seeded(0, index)).source for index in range(2000))
    failing = filter(prints("ZeroDivisionError"), sources)
    for source in (next(failing), next(failing)):
        reduced = reduce(source, prints("ZeroDivisionError"))
        assert prints("ZeroDivisionError")(reduced)
        assert reduced.count("\n") <= 12


def test_what_cannot_shrink_is_returned_as_it_is():
    assert reduce(NESTED, lambda source: source == NESTED) == NESTED


def test_no_question_is_asked_after_the_time_limit():
    asked = []
    reduce(NESTED, prints("-0.0", asked), seconds=0)
    assert asked == [lay_out(NESTED.encode()).decode()]


def test_a_failure_that_hangs_on_line_numbers_still_shrinks():
    source = "x = 1\n\n\np :noise\np __LINE__ + 100\n"
    assert reduce(source, prints("105")).split("\n")[4].endswith("100")
    assert "noise" not in reduce(source, prints("105"))


@pytest.mark.parametrize(
    "source", ["größe = 'é'\r\np 1\r\np größe\r\n", "x = 4\np 1\np(x /2 == 2 ? 'é' : 0)", "p 1\np 'é'\n__END__\n("]
)
def test_files_as_people_write_them(source):
    reduced = reduce(source, prints("é"))
    assert prints("é")(reduced)
    assert "p 1" not in reduced


@pytest.mark.parametrize(
    "source",
    [
        "def show(points)\n  points.each { |p| puts p.size }\nend\nshow([[1]])\np :hit\n",
        "class Log\n  def p(line) = nil\nend\nLog.new.p(2)\np :hit\n",
        "case [1, 2]\nin [String]\n  p 1\nin [a, b]\n  p :hit\nend\n",
    ],
    ids=["a parameter named as a core method", "a method named so", "a pattern"],
)
def test_nothing_is_left_around_the_cause(source):
    assert reduce(source, prints("hit")) == "p :hit\n"


def is_valid_with(*wanted):
    return lambda source: all(each in source for each in wanted) and not parse(source.encode()).has_error


@pytest.mark.parametrize("loop", ["{}.times {{ work }}", "(1..{}).each {{ work }}", "work while turn < {}"])
@pytest.mark.parametrize("threshold", [2, 30, 1001])
def test_a_warm_up_count_falls_to_the_threshold(loop, threshold):
    shape, asked = re.compile(re.escape(loop.format("N")).replace("N", r"([\d_]+)")), []

    def gets_hot(source):
        asked.append(source)
        return bool(found := shape.search(source)) and int(found[1]) >= threshold

    assert reduce(loop.format("2_000_000") + "\n", gets_hot) == loop.format(threshold) + "\n"
    assert len(asked) < 40


def test_a_number_that_must_be_exact_costs_two_questions():
    asked = []
    lower(123_456, lambda value: bool(asked.append(value)))
    assert asked == [1, 123_455]


@pytest.mark.parametrize(
    ("source", "wanted", "reduced"),
    [
        ("puts <<~A, 1\n  a\nA\nputs(<<B)\nb\nhit\nc\nB\n", ["<<B", "hit"], "<<B\nhit\nB\n"),
        ("# a\n# encoding: binary\n# b\np 1\n", ["encoding"], "# encoding: binary\n"),
        ("p 1\n__END__\na\nhit\nb\n", ["__END__\n", "hit"], "__END__\nhit\n"),
        ("module A\n  class B < C\n    def self.f = $~[/hit/]\n  end\nend\n", ["/hit/"], "/hit/\n"),
        ('p "a#{1}b#{hit}"\n', ["hit"], "hit\n"),
        ("def gone = 1\nhit(gone)\n", ["hit(gone)"], "hit(gone)\n"),
    ],
    ids=["heredocs", "a magic comment", "data", "definitions", "interpolation", "an undefined name"],
)
def test_any_ruby_shrinks(source, wanted, reduced):
    assert reduce(source, is_valid_with(*wanted)) == reduced


def test_variables_and_bare_calls_are_inlined():
    source = "def half\n  total = 5\n  total / 2.0\nend\nresult = half\np result + 40\n"
    assert reduce(source, prints("42.5")).count("\n") == 1


def test_a_program_that_does_not_parse_shrinks_by_lines_and_tokens():
    source = NESTED.replace("p(kept * 0.0)", "p(kept *** \udcff ]) )")
    assert reduce(source, lambda text: "***" in text and "\udcff" in text).split() == ["***", "\udcff"]


def test_unused_definitions_go_in_few_questions():
    methods = "".join(f"  def unused_{number}(a)\n    a + {number}\n  end\n" for number in range(300))
    source, asked = f"class Big\n{methods}  def used = :hit\nend\np Big.new.used\n", []
    assert reduce(source, prints("hit", asked)) == "p :hit\n"
    assert len(asked) < 25


def test_layout_indents_patterns():
    assert lay_out(b"case 1\n  in a\np a\nend") == b"case 1\nin a\n  p a\nend\n"


def test_layout_follows_nesting_and_spares_literals():
    flat = "def f(a)\n\n      if a  \np [\n1]\nelse\nputs 'x  \n   y', <<T\n z\n\nT\nend\nrescue\ng do\n1\nend\nend"
    assert lay_out(flat.encode()).decode() == (
        "def f(a)\n  if a\n    p [\n      1]\n  else\n    puts 'x  \n   y', <<T\n z\n\nT\n  end\n"
        "rescue\n  g do\n    1\n  end\nend\n"
    )
