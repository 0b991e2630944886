"""Families of corner cases, each tried exhaustively: refjit agrees with CRuby, or refuses."""

import re
from itertools import product

import pytest

from refjit.model.errors import BadInput, LimitReached, Unsupported
from refjit.model.objects.core_names import core_names
from refjit.model.run import interpret
from tests.corpus import PROGRAMS, read_bundle
from tests.model.scalars.judging import cases
from tests.model.test_core_names import answer, disagreements


def shown(expression):
    return f"begin; p(({expression})); rescue => error; p error.class, error.message; end"


def check(cruby, sources, answered):
    """`answered` is the least share that is not refused."""
    sources = list(sources)
    assert not disagreements(cruby, sources)
    sample = sources[::7]
    assert sum(answer(source) is not None for source in sample) >= answered * len(sample)


@pytest.mark.parametrize(
    "program", list(read_bundle(PROGRAMS / "regression/edges.txt")), ids=lambda program: program.name
)
def test_the_recorded_edges_are_answered(program):
    assert interpret(program.source).output == program.expected


def test_huge_and_odd_counts(cruby):
    calls = cases("""
        [].min(N) ¦ [3, 1].max(N) ¦ [3, 1].min_by(N) { it } ¦ (1..3).max(N) ¦ (1..3).first(N) ¦ (1..3).last(N)
        [1].first(N) ¦ [1].pop(N) ¦ [1, 2].rotate(N) ¦ [1] * N ¦ [1].fill(0, N, 1) ¦ [1][0..N] ¦ [1].insert(N, 1)
        [1].values_at(N..N) ¦ a = [1]; a[N, 0] = [1, 2] ¦ [1].combination(N).size ¦ [].repeated_permutation(N).to_a
        Enumerator.new { it << 1 }.each_slice(N).to_a ¦ Enumerator.new { it << 1 }.each_cons(N).to_a ¦ Set[1].first(N)
        1.step(3).first(N) ¦ 1.step(3).last(N) ¦ Hash.new(capacity: N) ¦ Enumerator.new(N) {}.size
        proc {}.curry(N).class ¦ 1.upto(N).size
    """)
    counts = ["2**60", "2**62", "2**63 - 1", "2**64", "-1", "4e18", "1.9", "0.0 / 0"]
    check(cruby, (shown(re.sub(r"\bN\b", f"({n})", call)) for call, n in product(calls, counts)), answered=0.7)


def test_defaults_of_block_parameters(cruby):
    defaults = cases("""
        ~1 ¦ -x ¦ -1 ¦ +1 ¦ - 1 ¦ !x ¦ +x ¦ 1 + 2 ¦ 1 ** 2 ¦ -1.abs ¦ x ? 1 : 2 ¦ 1..2 ¦ y = 1 ¦ x += 1 ¦ defined?(x)
        defined? x ¦ not(x) ¦ x.abs ¦ x&.abs ¦ x[0] ¦ x && 2 ¦ (~x)
    """)
    for sign, default in product((" =", ":"), defaults):
        source = f"x = 3; p proc {{ |a{sign} {default}| a }}.call"
        if expected := cruby(source).stdout:
            assert interpret(source).output == expected, source
        else:
            with pytest.raises(BadInput):
                interpret(source)


def test_keywords_are_not_taken_for_another_argument(cruby):
    calls = ['"a".encode(k: 1)', "1.to_enum(k: 1)", "1.to_enum(:times, k: 1)", "KeyError.new.full_message(k: 1)"]
    assert not disagreements(cruby, list(map(shown, calls)))


def test_an_encoding_keeps_its_name_in_an_ivar(cruby):
    source = "e = Encoding::BINARY; p e.instance_variables, e.instance_variable_get(:@name).equal?(e.name)"
    assert interpret(source).output == cruby(source).stdout


def target_lists(depth):
    yield from ("(X, X)", "(*X)", "(X,)")
    for inner in target_lists(depth - 1) if depth else ():
        yield from (f"({inner})", f"({inner}, X)", f"(X, {inner})", f"({inner},)")


def test_parentheses_around_targets(cruby):
    def program(form, targets):
        names = iter("abcd")
        targets = re.sub("X", lambda _: next(names), targets)
        show = f"p([{', '.join(re.findall('[a-d]', targets))}])"
        return form.format(targets=targets, show=show, value="[[[[1, 2], 3], [4, 5]], [[6, 7], 8]]")

    forms = ["{targets} = {value}; {show}", "{targets}, = {value}; {show}", "for {targets} in [{value}] do {show} end"]
    blocks = [each for each in target_lists(2) if ",)" not in each]
    sources = [program(form, targets) for form, targets in product(forms, target_lists(2))]
    check(cruby, [*sources, *(program("proc {{ |{targets}| {show} }}.call({value})", each) for each in blocks)], 0.9)


def test_jumps_through_bodies(cruby):
    bodies = cases("""
        class K; JUMP; end ¦ module K; [1].each { JUMP }; end ¦ class << self; JUMP; end ¦ Class.new { JUMP }
        eval("class K; JUMP; end") ¦ eval("JUMP") ¦ class K; -> { JUMP }.call; end
    """)
    jumps = ["$leave.call", "$scope.eval(%q(return 1))", "proc { return }.call", "throw :out"]
    places = ["{}", "catch(:out) {{ {} }}", "def m; {}; :m; end; p m", "p -> {{ {}; :l }}.call"]
    attempt = (
        "$leave = proc { return 1 }; $scope = binding; begin; BODY; p :after; rescue; p $!.class; ensure; p 0; end"
    )
    sources = (
        place.format(attempt.replace("BODY", body.replace("JUMP", jump))) + "; p :end"
        for body, jump, place in product(bodies, jumps, places)
        if "def" not in place or not body.startswith(("class K", "module"))
    )
    check(cruby, sources, answered=0.8)


def test_blocks_through_procs_and_methods(cruby):
    preamble = "def m(a, b = 0, &given) = [a, b, given&.call]; l = ->(a, b = 0, &given) { [a, b, given&.call] }"
    callables = ["l", "proc { |a, &given| [a, given&.call] }", "method(:m)", "method(:m).to_proc", ":then.to_proc"]
    forms = ["{}", "{}.curry", "{}.curry(1).curry", "({} >> l)", "({} << l)", "({} >> l).curry(1)"]
    calls = (f"{form.format(each)}.call(1) {{ 7 }}" for each, form in product(callables, forms))
    check(cruby, (f"{preamble}; {shown(call)}" for call in calls), answered=0.9)


def test_the_order_of_set_results(cruby):
    sets = ["Set[1, 2, 3]", "Set[3, 2, 1]", "Set[2, 9, 1]", "Set[2, 1]", "Set[4, 3, 2, 1]"]
    operands = product(sets, [*sets, "[3, 9, 1, 3]", "(0..2)"])
    check(cruby, (f"a, b = {a}, {b}; p a & b, a | b, a - b, a ^ b, a.intersect?(b)" for a, b in operands), answered=1)


def test_special_globals(cruby):
    names = [name for name in (*core_names()["globals"], "$1") if name != "$VERBOSE"]
    forms = ["p defined?({} )", "p {} .frozen?", '"a".sub("a", "b"); p defined?({} )']
    check(cruby, (form.format(name) for form, name in product(forms, names)), answered=0.5)


@pytest.mark.parametrize(
    "source",
    [
        "[1].lazy.map { caller }.to_a",
        "o = Object.new; def o.hash = caller.size; {}[o] = 1",
        "begin; (1.0..2.0).to_a; rescue TypeError; $!.backtrace; end",
    ],
)
def test_an_inexact_backtrace_is_refused(source):
    with pytest.raises(Unsupported, match="a backtrace through this core method"):
        interpret(source)


def test_an_inexact_backtrace_still_reports_an_uncaught_exception():
    assert "can't iterate from Float (TypeError)" in interpret("(1.0..2.0).to_a").error


def test_a_recursion_that_fits_in_cruby_does_not_overflow(cruby):
    source = "def down(n) = n == 0 ? 0 : { a: 1 }.each { return down(n - 1) + 1 }; p down(3500)"
    assert interpret(source).output == cruby(source).stdout == "3500\n"


@pytest.mark.thorough
def test_an_overflow_that_cruby_might_not_have_is_a_limit():
    with pytest.raises(LimitReached, match="40,000 frames"):
        interpret(
            "def down = (proc { down } >> proc {}).curry(1).curry(1)[1]; begin; down; rescue SystemStackError; end"
        )


@pytest.mark.parametrize(
    "source", ["(-10**19).truncate(-1)", "o = Object.new; def o.to_ary = [1]; [1].each.zip(1..2, o)"]
)
def test_a_quirk_of_cruby_is_refused(source):
    with pytest.raises(Unsupported):
        interpret(source)
