"""Wherever a core method takes an Integer or a String, it takes an object with `to_int` or `to_str` as CRuby does."""

from itertools import product

import pytest

from refjit.model.objects.core_names import core_methods
from tests.model.scalars.judging import cases

RECEIVERS = {
    "String#": '+"a1b a"',
    "String.": "String",
    "Symbol#": ":a1b",
    "Array#": "[3, 1, 2]",
    "Array.": "Array",
    "Hash#": "{ 1 => 2, 3 => 4 }",
    "Integer#": "65",
    "Integer.": "Integer",
    "Float#": "12.345",
}
PLAIN = ["2", '"a"']
SETUP = """class Convertible; def initialize(log, place, value) = (@log, @place, @value = log, place, value);
def inspect = "convertible"; alias to_s inspect; def convert = (@log << @place; @value) end;
class LikeInteger < Convertible; alias to_int convert end; class LikeString < Convertible; alias to_str convert end"""
ARBITRARY = ("hash", "sample", "shuffle", "shuffle!", "cycle", "freeze")
# A run of bits and a remainder are worked out by sends to the argument, and not by converting it.
COUNTS = {
    "String#[]=": [2, 3],
    "Array#[]=": [2, 3],
    "Array#fill": [1, 2, 3],
    "Integer#[]": [1],
    "Integer#remainder": [],
}


def call(receiver, name, arguments):
    return f'log = []; r = {receiver}; [r.__send__(:"{name}", {", ".join(arguments)}), r, log]'


def disguised(arguments):
    """Each choice of arguments to convert, but none."""
    options = [
        (plain, f"Like{'Integer' if plain.isdigit() else 'String'}.new(log, {place}, {plain})")
        for place, plain in enumerate(arguments)
    ]
    return list(product(*options))[1:]


def calls(judge, owner):
    """Of those that work with plain arguments."""
    for method in core_methods(owner):
        if method.name in ARBITRARY:
            continue
        counts = COUNTS.get(owner + method.name, [method.arity] if method.arity >= 0 else [1, 2])
        for arguments in (each for count in counts for each in product(PLAIN, repeat=count) if each):
            plain = call(RECEIVERS[owner], method.name, arguments)
            if judge.theirs(f"answer {{ {plain} }}").startswith("[") and not judge.disagreements([plain])[1]:
                yield from (call(RECEIVERS[owner], method.name, each) for each in disguised(arguments))


@pytest.fixture
def converting(judge):
    judge.check([SETUP.replace("\n", " ")])
    return judge


@pytest.mark.parametrize("owner", RECEIVERS)
def test_arguments_are_converted_in_crubys_order(converting, owner):
    expressions = list(calls(converting, owner))
    assert expressions
    assert converting.disagreements(expressions) == ([], [])


def test_conversions_that_the_sweep_does_not_reach(converting):
    table = """
        format(S("%c%c %x"), I(65), S("b"), I(255)) ¦ S("%d").to_str % I(3)
        [1].pack(S("n")) ¦ "ab".unpack(S("n")) ¦ "ab".unpack1(S("C"), offset: 1) ¦ 233.chr(S("UTF-8"))
        "a".dup.force_encoding(S("BINARY")).encoding ¦ String.new(S("a"), capacity: 1) ¦ "a,b".split(S(","), I(1))
        "ab".sub(S("a")) { it.upcase } ¦ "ab".gsub(S("a"), "a" => 1) ¦ "a".upto(S("c")).to_a ¦ [1, 2].join(S("-"))
        "a".dup.setbyte(I("0"), 1) ¦ "a".center(I(3), S(1)) ¦ "a".dup.setbyte(0, I(300)) ¦ Array.new(I(2)) { it }
        [[1, [2, 3]], 4].join(S("-")) ¦ [].join(S("-")) ¦ [1].join(S(1))
    """
    table = table.replace("S(", "LikeString.new(log, 0, ").replace("I(", "LikeInteger.new(log, 1, ")
    converting.check(f"log = []; [({case}), log]" for case in cases(table))
