"""`format` and the methods that write to standard output, judged by live CRuby."""

from hypothesis import given

from tests.model.batches import generators
from tests.model.scalars.judging import cases
from tests.model.scalars.test_numbers import any_float, any_integer, any_number, literal


def directive(random):
    flags = "".join(random.sample("-+ 0#", random.choice([0, 0, 1, 1, 2, 3])))
    width = random.choice(["", "", random.randint(1, 24), "*"])
    precision = random.choice(["", "", ".", f".{random.randint(0, 20)}", ".*"])
    kind = random.choice("diuxXobBfffeEgGspc")
    fitting = literal(any_float(random) if kind in "feEgG" else random.choice([any_integer(random), -1, -256, 0, 65]))
    value = random.choice([*[fitting] * 6, any_number(random), random.choice(["nil", ":é", '"12"', '"héllo"', "[1]"])])
    stars = [str(random.randint(-12, 12)) for part in (width, precision) if "*" in str(part)]
    return f"format('<%{flags}{width}{precision}{kind}>', {', '.join([*stars, value])})"


@given(generators)
def test_random_directives(judge, random):
    judge.check((directive(random) for _ in range(20)), answered=0.6)


def test_choosing_arguments(judge):
    table = """
        format ¦ format(1) ¦ format("%d") ¦ format("%d%%", 1, 2) ¦ "%s and %p" % ["a", "b"] ¦ "%05.1f" % 2.25
        "%s" % nil ¦ format("%.2f %.2f %.2f %.0g %d", 2.675, 2.665, 78.31499999999998, 1.5e-10, -1.7)
        format("%2$s %1$s", 1, 2) ¦ format("%3$s", 1) ¦ format("%<a>5.1f %{b} %-4<b>s|%3{a}", a: 1, b: :c)
        n = 0; o = Object.new; o.define_singleton_method(:to_s) { (n += 1).to_s }; format("%s %d %3s", o, 7, o)
    """
    judge.check(cases(table))


def test_writing(judge):
    table = """
        puts ¦ puts [] ¦ puts nil ¦ puts "a\\n", "", :b, 1.0 ¦ puts [1, [nil, []], 2], 3 ¦ a = [1]; puts a << a
        print 1, nil, [2, "a"], :b ¦ p ¦ p nil ¦ p 1, "a", [:b] ¦ p(a: 1) ¦ pp [1, { a: "b" }] ¦ pp 1, 2 ¦ putc 65
        puts BasicObject.new ¦ p BasicObject.new
        printf ¦ printf("%d\\n", 1) ¦ o = Object.new; def o.to_s = "mine"; puts o; print o
        o = Object.new; def o.to_ary = [1, 2]; puts o ¦ o = Object.new; def o.inspect = 5; p(o, 1).size
    """
    judge.check(cases(table))
