"""Every construct of the language, against CRuby. The cases are in syntax_cases.txt, a blank line between two."""

from pathlib import Path

import pytest

from refjit.model import bytecode as op
from refjit.model.errors import BadInput, Unsupported
from refjit.model.run import interpret
from refjit.model.syntax import compile_eval, compile_program, prelude_methods
from tests.model.batches import SYNTAX_ERROR, assert_agree, compare, cruby_answers
from tests.model.test_control import assert_well_formed, functions

HERE = Path(__file__).parent
CASES = [case.strip("\n") for case in (HERE / "syntax_cases.txt").read_text(encoding="utf-8").split("\n\n")]
PREAMBLE = """
def show(value) = (print value.inspect, " "; value)
def all(*arguments, **keywords, &block) = [arguments, keywords, block&.call]
def attempt = (yield rescue "#{$!.class}: #{$!.message}")
"""

INVALID = [
    *("1 == 2 == 3", "1..2..3", "08", "0_8", "0x", "1__0", "01.5", "end", "p(1", "[1, 2", "'a", "<<A\nb", "1 +"),
    *("proc { |a = 1 + 1| }", "<<A\nA \n", "=begin\n1", "if 1", "def f; end end", "{a: 1", "class X < end"),
    *("def f(a, a) end", "def f(*a, b = 1) end", "def f(*a, *b) end", "def f(&b, a) end", "def f(k:, a) end"),
    *("def f=(v) = 1", "def f; X = 1; end", "def f; class X; end; end", "def f; break; end", "def f; redo; end"),
    *("def f; next; end", "retry", "yield", "class X; return; end", "class X; yield; end", "class x; end"),
    "class << self; return; end",
    *("begin; 1; else; 2; end", "begin; ensure; rescue; end", "self = 1", "nil = 1", "__FILE__ = 1"),
    *("x = return", "p(break)", "f(&b) { }", "f(a: 1, 2)", "f(&b, 1)", "f(1, g 2)", "[g 1]", "f(a and b)", "f 1 { }"),
    *("def f = g(*)", "def f = g(&)", "def f(*) = proc { |*| g(*) }", "def f(...) = g(*)", "def f(*) = g(...)"),
    *("proc { |a| _1 }", "proc { _1; proc { _1 } }", "proc { _1 + it }", "_1 = 0", "a&.b, c = 1", "*a, *b = 1"),
    *("a[k: 1] = 2", "def f = yield(&b)", '"\\u12"', '"\\u{110000}"', '"\\xg"', "1 + f -2", "[1\n, 2]", "a += 1, 2"),
    *("1 in a | 2", "1 in ^a", "1 in {a:, a:}", "case 1; end", "def f; X, y = 1; end", "def f; return a: 1; end"),
    *("1 in [a, a]", "def f(A) end", "def f(@a) end", "def 1.f; end", "x = 1; x.y ?", "@1", "{a?:}", "def _1; end"),
    *("$1 = 1", "$& ||= 1", "alias $a $1", "alias $a b", "1e3r", "08r", "def (/a/).b; end", "def (1).b; end"),
    *("def f = /#{break}/", "def f = `#{X = 1}`", "`\\xg`", "END { yield }"),
    *(":&.size", ":&&1", ":|||1", "defined?()", "defined?(;)"),
]

REFUSED = {
    "/a/": "regular expressions",
    "x = $1": "regular expressions",
    "`ls`": "shell commands",
    "1r": "Rational",
    "2i": "Complex",
    "BEGIN { }": "BEGIN",
    "END { }": "END",
    "1 if 1..2": "flip-flop",
    "f(&\nb)": "line break",
    "x = f 2 rescue f 1": "rescue modifier",
    "f 1 do 2 end.each { p it }": "do block",
    "f ?nil :x": "touches",
    "[% a ]": "percent literal",
    '<<""\na\n\n': "empty name",
    "<<A\nA \nA": "resembles its terminator",
    "while 1; class A; break; end; end": "break out of",
    "for a[0], b in c do end": "miscompiles",
    "DATA\n__END__\n": "DATA",
    '"\\M-a"': "meta",
    "alias $a $b": "global",
    "$! = 1": r"\$!",
    "__END__ = 1": "__END__",
    "x = 1..\n2": "later line",
}


def test_every_construct_agrees_with_cruby(cruby):
    results = compare(cruby, PREAMBLE, CASES)
    assert [case for case, expected, _ in results if expected == SYNTAX_ERROR] == []
    assert_agree(results)


def test_every_construct_keeps_the_conventions():
    for case in CASES:
        for function in functions(compile_program(f"-> do\n{case}\nend", "-").main):
            assert_well_formed(function)


@pytest.mark.parametrize("source", INVALID)
def test_invalid_source_is_bad_input(source):
    with pytest.raises(BadInput, match="syntax error"):
        compile_program(source, "-")


def test_cruby_rejects_the_same(cruby):
    checks = [f"RubyVM::InstructionSequence.compile(<<'SOURCE')\n{source}\nSOURCE" for source in INVALID]
    answers = cruby_answers(cruby, "", checks)
    assert [source for source, answer in zip(INVALID, answers, strict=True) if "SyntaxError" not in answer] == []


@pytest.mark.parametrize(("source", "construct"), REFUSED.items())
def test_what_is_left_out_is_refused_by_name(source, construct):
    with pytest.raises(Unsupported, match=rf"^file.rb:2:\d+: unsupported: .*{construct}"):
        interpret(f"\n{source}", "file.rb")


def test_only_what_rests_on_the_parsers_word_is_told_with_a_caveat():
    for source, doubtful in ("p(1", True), ("def f(a, a) end", False):
        with pytest.raises(BadInput) as raised:
            compile_program(source, "-")
        assert ("ruby -c" in str(raised.value)) == doubtful


def test_an_error_is_reported_on_the_line_of_its_operator_or_method(cruby):
    source = """
    def line = (yield rescue $!.backtrace[0].split(":")[1])
    p line { [1]
      .size
      .nope }, line { (1 +
      2) /
      0 }, line { [1,
      nope] }
    """
    assert interpret(source).output == cruby(source).stdout != ""


def test_a_raise_that_cruby_sends_to_a_handler_already_left_is_refused(cruby):
    source = "def f; begin; return; ensure; print 1; end; ensure; raise if $raises; end; (f rescue 0); 0"
    assert interpret(source).output == cruby(source).stdout == "1"
    assert cruby(f"$raises = true; {source}").stdout == "11"
    with pytest.raises(Unsupported, match="ensure clause"):
        interpret(f"$raises = true; {source}")


def method(source):
    return compile_program(source, "-").main.code[0].function


def kinds(function):
    return " ".join(type(instruction).__name__ for instruction in function.code if type(instruction) is not op.Padding)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(a, b, c) = a + b * c", "Operator Operator Return"),
        ("def f(x, i, y) x[i] = y - 1; x end", "Literal Operator Operator Return"),
        ("def f(a, b) = g(a, h(b))", "Send Send Return"),
        ("def f(a) = a + (a = -1)", "Move Literal Move Operator Return"),
        ("def f(a) = a + g { a = 1 }", "Move Send Operator Return"),
        ("def f(a) = a + g { a }", "Send Operator Return"),
        ("def f(...) = g(...)", "Send Return"),
        ("def f(&b) = g(&b)", "Send Return"),
        ("def f(a, b) a, b = b, a; a end", "Move Move Move Return"),
        ("def f(a, b) a += b while a < b && b; a end", "LoopHead Operator Branch Branch Operator Move Jump Return"),
        ("def f(a = 1) = a", "Branch Literal Move Return"),
    ],
)
def test_bytecode_is_tight(source, expected):
    assert kinds(method(source)) == expected


def test_eval_reaches_outer_locals():
    function = compile_eval("c = a -1; b = c", "-", 1, [("self", "%*", "a"), ("self", "b")])
    read, write = (each for each in function.code if isinstance(each, op.GetOuter | op.SetOuter))
    assert (read.levels, read.slot, write.levels, write.slot) == (1, 2, 2, 1)
    assert function.local_names == ("self", "c")


def test_the_whole_prelude_compiles():
    paths = list((HERE.parent.parent / "refjit/model/prelude").glob("*.rb"))
    assert paths
    for path in paths:
        source = path.read_text(encoding="utf-8")
        thunks = {entry.compile for entry in prelude_methods(source, path.name)}
        assert len(thunks) == source.count("\n  def ") + source.count("\n  private def ")
        for thunk in thunks:
            for function in functions(thunk()):
                assert_well_formed(function)


def test_the_prelude_binds_to_builtins():
    source = "class Integer\n  # hidden\n  def f(a) = a < __g && a.<(h) != !a\n  alias i f\n  def self.j = 1\nend\n"
    first, alias, singleton = prelude_methods(source, "-")
    assert (first.owner, alias.name, singleton.owner) == ("Integer#", "i", "Integer.")
    function = alias.compile()
    sends = [(each.name, each.lookup.name) for each in function.code if isinstance(each, op.Send)]
    assert sends == [("__g", "BUILTIN"), ("<", "BUILTIN"), ("h", "BARE"), ("<", "PUBLIC"), ("==", "BUILTIN")]
    assert (function.visible, function.position.line, singleton.compile().visible) == (False, 3, True)
