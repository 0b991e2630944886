"""What single random calls do not reach: chosen scenarios, long sorts and sums, refusals and limits."""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from refjit.model.errors import LimitReached, Unsupported
from refjit.model.run import interpret
from tests.model.batches import assert_agree
from tests.model.collections.running import answers


def assert_all_agree(cruby, cases):
    results = answers(cruby, cases)
    assert [case for case, _, _ in results] == cases
    assert_agree(results)


def test_scenarios(cruby):
    lines = Path(__file__).with_name("scenarios.rb").read_text().splitlines()
    assert_all_agree(cruby, [f"-> do {line} end.call" for line in lines if line and not line.startswith("#")])


@pytest.mark.parametrize(
    "use", ["a[%s]", "a[%s] = [8]", "a.slice!(%s)", "a.fill(9, %s)", "a.insert(%s)", "a.values_at(%s)"]
)
def test_places_around_the_ends(cruby, use):
    ends = ("0", "2", "3", "-2", "-3", "nil")
    places = [*ends, *(f"{first}{mark}{second}" for first in ends for second in ends for mark in (", ", "..", "..."))]
    assert_all_agree(cruby, ["\n".join(f"a = [1, 2]; p attempt {{ {use % place} }}, a" for place in places)])


@pytest.mark.parametrize(
    "table",
    [
        "large.keep_if { |_, value| value == 1 }",
        "large.select { |_, value| value == 1 }",
        "{ [2] => 2 }.replace(large.except(*2..9))",
        "{ [1] => 1 }.update(large).keep_if { |_, value| value == 1 }",
        "{ [2] => 2, **large.except(*3..9) }",
        "{ " + "[1] => 1, " * 9 + "}",
        "([[[1], 1]] * 9).to_h",
        "Hash.new(capacity: 9).update([1] => 1)",
    ],
)
def test_assoc_refuses_a_hash_that_may_have_been_large(table):
    with pytest.raises(Unsupported, match="Hash#assoc"):
        interpret(f"large = {{ [1] => 1 }}; (2..9).each {{ large[it] = it }}; ({table}).assoc([1])")


def test_assoc_gives_the_key_that_cruby_gives(cruby):
    grown = (f"h = {{ [1] => 1 }}; {count}.times {{ h[it] = 0 }}; h[[1]] = 2" for count in (0, 7, 8))
    cases = [f"{table}; key = [1]; p h.assoc(key)[0].equal?(key)" for table in grown]
    assert_all_agree(cruby, [*cases, "p({ 1 => 2, 1.0 => 3 }.assoc(1.0), { 0.0 => 1 }.assoc(-0.0))"])


@pytest.mark.parametrize("length", [3, 16, 17, 40, 150])
def test_ties_and_rounding_errors(cruby, length):
    random = Random(length)
    keys = [random.choice((int, int, float))(random.randrange(6)) for _ in range(length)]
    terms = [random.choice((1, 2**53 + 1, 0.1, -0.0, 1e16, -1e16, 1e308, random.random())) for _ in range(6)]
    count, start = random.randrange(1, 6), random.choice(("0", "0.0", "-0.0", "0.3", "2**70"))
    pairs = f"{keys}.each_with_index.to_a"
    sorts = ("sort_by(&:first)", "sort_by { it[0].to_i }", "sort_by { it[0].to_s }", "sort { |a, b| a[0] <=> b[0] }")
    cases = [f"p {pairs}.{call}" for call in (*sorts, f"min_by({count}, &:first)", f"max_by({count}, &:first)")]
    cases += [f"p {keys}.sort, {keys}.max({count}), {keys}.minmax"]
    cases += [f"p {terms[:size]}.sum({start}), {terms[:size]}.each.sum({start})" for size in (0, 1, 2, 3, 6)]
    assert_all_agree(cruby, cases)


@pytest.mark.parametrize(
    "source",
    [
        "class Integer; def +(_) = 0; def <(_) = false; def ==(_) = true; end\n"
        "p [1, 2].sum, [1, 2].inject(:+), (1..3).to_a, (1..3).map { it }, [1, 2].each_with_index.to_a, [1].include?(5)",
        "class Integer; def <=>(other) = other - self; end; a = [1, 3, 2]; p a.sort, a.max, a.sort_by { it }, a.minmax",
        "class Integer; def hash = 0; def eql?(_) = true; end; p({ 1 => 2 }[3])",
        "class Array; def each = yield(0); end; p [1, 2].map { it }, [1, 2].each_with_index.to_a, [1, 2].inject(5, :+)",
        "module Enumerable; def inject(*) = :mine; end; p [1, 2].inject(:+), [1, 2].reduce(:+), [1, 2].sum",
        "class Integer; def inspect = 'i'; def to_s = 's'; end; p [1], { 1 => 2 }, (1..2), [1].join",
        "[1].each_with_index { [1, 2].inject { [1].map { { a: 1 }.each { (1..1).each { puts caller(0) } } } } }",
    ],
)
def test_programs_that_change_or_watch_the_core(cruby, source):
    assert interpret(source).output == cruby(source).stdout


@pytest.mark.parametrize(
    "source",
    [
        "[Float::NAN] == [Float::NAN]",
        "[Float::NAN].include?(Float::NAN)",
        "[0.0, Float::NAN].max",
        "[1, :a].max",
        "[1].tally({ 1 => -1 })",
        "1.step(to: 5, by: 2).inspect",
        "{ Float::NAN => 1 }",
        "{ 1 => 2, 1.0 => 3 }.dup.assoc(1.0)",
        "{ 0.0 => 1 }.dup.assoc(-0.0)",
        "key = [1]; table = { key => 1 }; key << 2; table[[1]]",
        "a = []; a << a; { a => 1 }",
        "[1, 2, 3][(0..).step(2)]",
        "Enumerator.new { it << 1 }.next",
        "[1].freeze[-3] = 1",  # CRuby raises IndexError, but FrozenError through `send`
        "[1].freeze[2**62 - 1] = 1",
    ],
)
def test_refusals(source):
    with pytest.raises(Unsupported):
        interpret(source)


@pytest.mark.parametrize(
    "source",
    [
        "Array.new(10**10)",
        "Array.new(10**10) { 0 }",
        "[0] * 10**10",
        "[][10**10] = 1",
        "[].fill(0, 0, 10**10)",
        "[].insert(10**10, 1)",
        "[].values_at(0..10**10)",
        "(1..10**10).to_a",
        "[*1..10**10]",
        "(1..10**10).map { it }",
        "(1..Float::INFINITY).to_a",
        "a = [0] * 1000; a.product(a, a, a)",
        "a = [1]; 40.times { a = [a, a] }; a.flatten",
    ],
)
def test_huge_collections_reach_the_limit(source):
    with pytest.raises(LimitReached):
        interpret(source)


def test_hash_values_are_the_same_on_every_run():
    program = "from refjit.model.run import interpret; print(interpret('p [nil, :a, \"b\", 1.5, { a: 1 }, 1..2].hash'))"
    runs = [
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert runs[0] == runs[1]
    assert b"status=0" in runs[0]
