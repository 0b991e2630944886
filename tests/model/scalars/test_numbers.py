"""Integer, Float, Math and Comparable, judged by live CRuby."""

import math
import struct
from itertools import product

import pytest
from hypothesis import given

from refjit.model.errors import LimitReached, Unsupported
from refjit.model.run import interpret
from tests.model.batches import generators
from tests.model.scalars.judging import cases

INTEGERS = [0, 1, -1, 2, -7, 2**53 + 1, 2**62 - 1, -(2**62), 2**62, -(2**63), 2**64, 10**400]
FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, 5e-324, 2.0**53, 2.0**62, -1.7976931348623157e308, math.inf, -math.inf, math.nan]
OTHERS = ["nil", "true", ":a", '"1"', "[1]"]
OPERATORS = ["+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "<=>"]
BINARY = [*OPERATORS, "**", "===", "!=", "div", "divmod", "modulo", "remainder", "fdiv", "eql?", "coerce"]
INTEGER_BINARY = ["&", "|", "^", "<<", ">>", "[]", "gcd", "lcm", "pow", "ceildiv", "allbits?", "anybits?", "nobits?"]
ROUNDING = ["round", "floor", "ceil", "truncate"]
UNARY = [*ROUNDING, "-@", "+@", "abs", "to_f", "to_i", "to_s", "zero?", "nonzero?", "positive?", "negative?", "finite?"]
INTEGER_UNARY = ["~", "succ", "pred", "even?", "odd?", "bit_length", "size", "digits", "integer?", "infinite?"]
FLOAT_UNARY = ["nan?", "infinite?", "next_float", "prev_float", "integer?", "abs2"]
MATH = ["sqrt", "cbrt", "exp", "expm1", "log", "log2", "log10", "erf", "erfc", "frexp"]
MATH += [f"{arc}{name}{hyperbolic}" for arc in ("", "a") for name in ("sin", "cos", "tan") for hyperbolic in ("", "h")]


def literal(number):
    names = {"inf": "Float::INFINITY", "-inf": "-Float::INFINITY", "nan": "Float::NAN"}
    return f"({names.get(repr(number), number)})"


def any_integer(random):
    near = random.choice([0, 0, 2**31, 2**53, 2**62, 2**63, 2**64, 10 ** random.randrange(25), 5 * 10**3, 2**1024])
    number = near + random.randint(-3, 3) if random.random() < 0.6 else random.getrandbits(random.randint(1, 80))
    return random.choice([number, -number])


def any_float(random):
    match random.randrange(6):
        case 0:
            return random.choice(FLOATS)
        case 1:
            return struct.unpack("d", random.randbytes(8))[0]
        case 2:
            return float(any_integer(random) % 2**100) + random.choice([0, 0.5, -0.5])
        case 3:
            return random.uniform(-1, 1) * 10.0 ** random.randint(-20, 20)
    tie = float(f"{random.choice('+-')}{random.randrange(10 ** random.randint(0, 15))}5e-{random.randint(0, 17)}")
    return random.choice([tie, tie, math.nextafter(tie, 0), math.nextafter(tie, 2 * tie)])


def any_number(random):
    return literal(random.choice([any_integer, any_float])(random))


def operation(random):
    left, right, small = any_number(random), any_number(random), random.randint(-70, 70)
    whole = literal(any_integer(random))
    return random.choice(
        [
            f"{left}.{random.choice(BINARY)}({right})",
            f"{left} {random.choice(OPERATORS)} {right}",
            f"{left}.{random.choice(BINARY)}({small})",
            f"{left}.{random.choice(UNARY)}",
            f"{whole}.{random.choice(INTEGER_BINARY)}({random.choice([small, small, any_integer(random)])})",
            f"{whole}.{random.choice(INTEGER_UNARY)}",
            f"{whole}.to_s({random.randint(2, 36)})",
            f"{whole}.pow({abs(small)}, {right})",
            f"{whole}[{small}, {random.randint(1, 70)}]",
            f"Math.{random.choice(MATH)}({left})",
            f"Math.{random.choice(['atan2', 'hypot', 'log', 'ldexp'])}({left}, {right})",
        ]
    )


def test_rounding_at_the_edge_of_a_floats_precision(judge):
    numbers = ["-25838321774.66778", *(repr(math.pi * 10.0**power * 0.82) for power in range(2, 16))]
    pairs = product(numbers, range(1, 15))
    judge.check(f"%i[even up down].map {{ ({number}).round({digits}, half: it) }}" for number, digits in pairs)


def test_the_sign_of_a_rounded_zero(judge):
    numbers = product("+-", (4, 5, 6), (1, 2, 6, 14, 15))
    calls = (f"({sign}{last}e-{digits + 1}).round({digits}, half: it)" for sign, last, digits in numbers)
    judge.check(f"%i[even up down].map {{ {call} }}" for call in calls)


def rounding(random):
    number, digits = literal(any_float(random)), random.choice([0, random.randint(-4, 18), random.randint(-25, 330)])
    places = random.randint(1, 6)
    start, stop, unit = (round(random.uniform(-2, 2), random.randint(0, 2)) for _ in range(3))
    return random.choice(
        [
            f"{number}.{random.choice(ROUNDING)}({digits})",
            f"{number}.{random.choice(ROUNDING)}({random.randint(1, 16)})",
            f"{number}.round({digits}, half: :{random.choice(['up', 'even', 'down'])})",
            f"{any_number(random)}.{random.choice(ROUNDING)}({-digits})",
            f"{literal(any_integer(random))}.round({-digits}, half: :{random.choice(['up', 'even', 'down'])})",
            f"{number}.to_s",
            f"({random.randint(-9999, 9999) / 10**places}).{random.choice(ROUNDING)}({places})",
            f"seen = []; ({start}).step({stop}, {unit}) {{ |x| seen << x }}; [seen.size, seen[-1]]",
        ]
    )


@pytest.mark.thorough(one_in=2)
@pytest.mark.parametrize("name", [*OPERATORS, "**", "divmod"])
def test_operators_on_every_pair_of_edge_values(judge, name):
    edges = [literal(number) for number in INTEGERS + FLOATS]
    pairs = product(edges, edges + OTHERS)
    judge.check((f"{left}.{name}({right})" for left, right in pairs), answered=0.7 if name == "**" else 1)


def test_conversions_and_predicates_on_edge_values(judge):
    calls = [*product(INTEGERS, UNARY + INTEGER_UNARY), *product(FLOATS, UNARY + FLOAT_UNARY)]
    judge.check(f"{literal(number)}.{name}" for number, name in calls)


def test_math_on_edge_values(judge):
    judge.check((f"Math.{name}({literal(number)})" for name, number in product(MATH, [*FLOATS, -1, 10**400])), 0.98)


@given(generators)
def test_random_operations(judge, random):
    judge.check((operation(random) for _ in range(20)), answered=0.5)


@given(generators)
def test_random_rounding_and_printing(judge, random):
    judge.check((rounding(random) for _ in range(20)), answered=0.6)


def test_loops_and_errors(judge):
    loops = """
        3.times ¦ -1.times ¦ 1.upto(3) ¦ 1.upto(2.5) ¦ 3.downto(1) ¦ 3.downto(0.5) ¦ 1.upto("a") ¦ 1.downto(nil)
        (2**62 - 2).upto(2**62 + 1) ¦ 1.step(10, 3) ¦ 10.step(1, -4) ¦ 1.step(3) ¦ 1.step(2, 0.5) ¦ 1.0.step(2, 0.1)
        1.step(by: 2, to: 6) ¦ 1.step(6, by: 2) ¦ 1.step(by: -3) ¦ 1.step ¦ 0.5.step ¦ 1.step(3, 0) ¦ 1.step("a")
        1.step(3, to: 4) ¦ 1.step(3, 1, by: 2) ¦ 1.step(Float::INFINITY, 2) ¦ 1.step(2, Float::INFINITY)
        1.step(nil, 2) ¦ (2**64).step(Float::INFINITY) ¦ (2**64).step
    """
    judge.check(f"seen = []; [{loop} {{ |i| break if (seen << i).size > 12 }}, seen]" for loop in cases(loops))
    others = """
        1 & 1.5 ¦ 1 | nil ¦ 1 << 1.5 ¦ 1 << nil ¦ 1 >> 2**64 ¦ 0 << 2**64 ¦ 5[0..1] ¦ 5[1...3] ¦ -5[2**64] ¦ 5[-1]
        65.chr ¦ 256.chr ¦ -1.chr ¦ 5.to_s(1) ¦ 5.to_s(nil) ¦ 5.digits(1) ¦ 5.digits(-2) ¦ 255.digits(16) ¦ 5.gcd(1.0)
        5.pow(2, 0) ¦ 5.pow(-2, 3) ¦ 5.pow(2.0, 3) ¦ 5.pow(0, 1) ¦ Integer.sqrt(10**40) ¦ Integer.sqrt(-1)
        (7**9000).to_s.to_i == 7**9000 ¦ (7**9000).to_s ¦ 1.5.round(nil) ¦ 1.5.round(half: :x) ¦ 2.5.round(half: nil)
        2.5.round(half: "even") ¦ 25.round(half: :even) ¦ 1.5.round(1, 2) ¦ 1.5.floor(2**40) ¦ Math.sqrt(nil)
        Math.sqrt("4") ¦ Math.gamma(5) ¦ Math.log(8, 2) ¦ Math.log(1000, 10)
        [Math::PI, Math::E, Float::EPSILON, Float::MAX, Float::MIN]
        [Float::DIG, Float::MANT_DIG, Float::MAX_EXP, Float::MIN_EXP, Float::MAX_10_EXP, Float::MIN_10_EXP]
        5.clamp(1, 3) ¦ 0.clamp(1..) ¦ 5.clamp(..3) ¦ 2.clamp(1, 3.0) ¦ 1.clamp(3, 2) ¦ 1.clamp(1...2) ¦ 1.clamp(1)
        1.clamp(nil, nil) ¦ 2.between?(1, 3) ¦ 2.between?(1, nil) ¦ Float::NAN.clamp(0, 1) ¦ "b".clamp("c", "d")
        Integer(2.9) ¦ Integer(nil) ¦ Integer(:a) ¦ Integer(1, 2) ¦ Integer(Float::NAN) ¦ Integer("z", exception: false)
        Integer("11", nil) ¦ o = Object.new; def o.to_i = 3; def o.to_f = 0.5; [Integer(o), Float(o)]
        0.55.ceil(2) ¦ -0.55.floor(2) ¦ -0.55.truncate(2) ¦ 0.1.round(15) ¦ (2**60).fdiv(3)
        Float(1) ¦ Float(nil) ¦ Float(true) ¦ Float("z", exception: false) ¦ String(nil) ¦ String(:a) ¦ String(1.5)
        [nil & 1, nil | 1, nil ^ nil, true & nil, true | nil, true ^ 1, false & 1, false | 1, false ^ 1]
        [nil.to_a, nil.to_s, nil.to_i, nil.to_f, nil.inspect, true.to_s.frozen?, nil.to_s.equal?(nil.to_s)]
    """
    judge.check(cases(others))


COERCING = """
class Meters
  include Comparable
  attr_reader :n
  def initialize(n, pair = :pair) = (@n, @pair = n, pair)
  def coerce(other) = @pair == :pair ? [Meters.new(other), self] : @pair
  def +(other) = n + other.n
  def <=>(other) = Meters === other ? n <=> other.n : nil
end
[:pair, nil, [1], [6, 3], [6.0, "a"]].each do |pair|
  [7, 2.5, 2**70].each do |number|
    %i[+ - * / % ** div divmod fdiv < >= == <=>].each do |name|
      p number.send(name, Meters.new(7, pair))
    rescue => error
      p error.class, (error.message unless NoMethodError === error)
    end
  end
end
"""
NOTICING = """
$seen = []
class Integer
  %i[+ - < <= > >= succ].each do |name|
    alias_method "plain#{name}", name
    define_method(name) { |*others| $seen << name; send("plain#{name}", *others) }
  end
end
[[2, :times], [1, :upto, 2], [2, :downto, 1], [1, :step, 5, 2], [5, :step, 1, -2], [1, :upto, 2.5]].each do |n, *call|
  $seen = []
  n.send(*call) {}
  p $seen.dup
end
"""


@pytest.mark.parametrize("source", [COERCING, NOTICING], ids=["coerce", "redefinitions"])
def test_calls_back_into_the_program(cruby, source):
    assert interpret(source).output == cruby(source).stdout != ""


@pytest.mark.parametrize("source", ["2 ** -1", "(-8.0) ** 0.5", "1.quo(3)", "0.5.to_r"])
def test_refuses_what_needs_a_missing_class(source):
    with pytest.raises(Unsupported):
        interpret(source)


@pytest.mark.parametrize(
    "source", ["1 << 2**40", "7 ** 2**70", "x = 3; loop { x *= x }", '"a" * 2**40', '"".ljust(2**40)']
)
def test_stops_before_building_something_huge(source):
    with pytest.raises(LimitReached, match="memory limit"):
        interpret(source)
