"""Classes, methods, procs and exceptions behave as in CRuby, and tell a JIT what it must know."""

from pathlib import Path

import pytest

import refjit
from refjit.model.boot import new_world, start
from refjit.model.errors import LimitReached, Unsupported
from refjit.model.interpreter.instructions import run_until
from refjit.model.interpreter.unwinding import Finished
from refjit.model.objects.frames import Events
from refjit.model.run import interpret
from refjit.model.syntax import compile_program

DIRECTORY = Path(__file__).with_name("objects")
each_program = pytest.mark.parametrize("recorded", sorted(DIRECTORY.glob("*.out")), ids=lambda path: path.stem)


def source_of(recorded):
    return (DIRECTORY / "support.rb").read_text() + recorded.with_suffix(".rb").read_text()


@each_program
def test_a_program_prints_its_recorded_output(recorded):
    assert interpret(source_of(recorded)) == (recorded.read_text(), 0, "")


@each_program
def test_the_recorded_output_is_crubys(cruby, recorded):
    assert cruby(source_of(recorded)).stdout == recorded.read_text()


@pytest.mark.parametrize(
    "source",
    [
        "def f = [1].each { 1 / 0 }\nputs 1\nf",
        "raise",
        "raise ArgumentError, ''",
        'raise "two\\nlines"',
        "class Own < StandardError; def message = 'own'; end\nraise Own",
        "begin\n  raise 'first'\nrescue\n  raise 'second'\nend",
        "begin\n  Missing\nensure\n  puts 'ensured'\nend",
        "[1].freeze.push(2)",
        "throw :nowhere",
        "exit 3",
        "abort 'stopped'",
        "puts 1; return; puts 2",
        "at_exit { p caller(0), $!; at_exit { p 3 } }; at_exit { p 1 }; raise 'late'",
        "at_exit { p $!.status }; exit 4",
        "at_exit { p $! }; return",
        "t = TracePoint.new(:call, :return) { p [it.event, it.method_id] }; t.disable; t.enable; t.disable",
        "$VERBOSE = false; warn 'a', [1]; $stderr.print 2; STDERR.puts; $VERBOSE = nil; warn 'b'; raise 'c'",
    ],
)
def test_a_program_ends_as_in_cruby(cruby, source):
    expected = cruby(source)
    assert interpret(source) == (expected.stdout, expected.returncode, expected.stderr)


def test_recursion_through_new_goes_as_deep_as_in_cruby(cruby):
    source = "class Link; def initialize(n) = n > 0 && Link.new(n - 1); end; Link.new(7000); p 1"
    assert interpret(source).output == cruby(source).stdout == "1\n"


@pytest.mark.thorough
def test_endless_recursion_gets_a_short_report():
    error = interpret("def f = f\nf").error
    assert error.startswith("-:1:in 'Object#f': stack level too deep (SystemStackError)\n")
    assert "levels..." in error
    assert error.count("\n") < 20


REFINED = "class A; def f = 1; end; class B < A; end; module R; refine(A) { def f = 2 }; end"


TWICE = "module M; def f = super; end; class A; end; class B < A; include M; end; A.include(M)"


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("begin; ENV; rescue Exception; end", "ENV"),
        ("module Warning; end", "Warning"),
        ("$stdin", r"\$stdin"),
        ("$, = ' '", r"\$,"),
        ("x = 1e300; x.equal?(x)", "identity"),
        ("x = 2**64; x.equal?(x)", "identity"),
        ("class A; def a; end; def b; end; end; p A.instance_methods(false)", "order"),
        ("TracePoint.new(:line) { p it }", "TracePoint"),
        ("def STDOUT.write(*) = 0", "standard output"),
        ("String.dup", "copying"),
        ("eval 'def'", "syntax error"),
        ("begin; eval 'break'; rescue SyntaxError; $!.message; end", "message of this SyntaxError"),
        ("A = 1; class A; end", "message of this TypeError"),
        ("at_exit { raise }", "at_exit"),
        ("send('nope') rescue $!.name", "given as a String"),
        ("at_exit { proc { return }.call }", "at_exit"),
        ("o = Object.new; def o.to_int = 0; [1][o, o]", "to_int"),
        ("def f(a = eval('b'), b = 1) = a; f", "before it has its default"),
        (f"{REFINED}; 2.times {{ A.prepend(Module.new {{ def f = 3 }}) }}", "under a refinement"),
        (f"{REFINED}; module R; refine(B) {{ def f = super }}; end; using R; class B; def f = 3; end", "refinement"),
        (f"{REFINED}; A.send(:private, :f)", "visibility of a refined"),
        (f"{REFINED}; B.send(:private, :f)", "visibility of a refined"),
        ("module R; refine(Object) { def initialize = 1 }; end", "refining initialize"),
        ("module R; refine(Array) { def to_proc = 1 }; end; using R; p(&[])", "refined to_proc"),
        ("module M; end; module R; refine(M) {}; end; M.prepend(Module.new)", "has been refined"),
        ("module M; end; class A; include M, Comparable; prepend Math; end; M.include(Math)", "repeat an ancestor"),
        (
            "class A; def f; end; end; B = Class.new(A) { private :f }; A.undef_method(:f); B.method_defined?(:f)",
            "removed",
        ),
        ("method(:binding).call", "through a core method"),
        ("p(**Hash.new(1))", "plain Hash"),
        ("o = Object.new; def o.hash = 1.hash; { 1 => 2 }[o]", "hash of a built-in"),
        ("class Integer; def ==(other) = true; end; 1.eql?(2)", "redefined"),
        ("class Integer; def to_f = 0.5; end; Math.sqrt(1)", "to_f is redefined"),
        ("class Integer; def to_f = 0.5; end; Math.log(8.0, 2**70)", "to_f is redefined"),
        ("class Integer; def to_f = 0.5; end; rand(1..2.5)", "to_f is redefined"),
        ("1.__send__(1, **1)", "needs to_hash"),
        ("1.send(:send, 1, *[], **1)", "needs to_hash"),
        ("class E < RuntimeError; def backtrace = []; end; raise E", "redefines backtrace"),
        ("class S < Struct; def self.method_added(name) = 1; end; S.new(:a)", "hooks"),
        ("p <<A, <<B\nA\n#{<<C}\nC\nB", "heredoc inside"),
        ("[1].lazy.size", "lazy"),
        ("a = [1]; a.fill { a.freeze }", "freezing a collection"),
        ("a = [1, 2]; a.sort! { a.freeze; 1 }", "freezing a collection"),
        ("h = { a: 1 }; h.update({ a: 2 }) { h.freeze; 1 }", "freezing a collection"),
        ("h = { a: 1 }; h.update({ a: 2 }) { h.clear; 1 }", "removing a key"),
        ("h = { a: 1, b: 2 }; h.transform_values! { h.delete(:a) }", "removing a key"),
        ("h = { a: 1 }; h.transform_keys! { h.freeze; 1 }", "freezing a collection"),
        ("s = Set[1]; s.map! { s.freeze; 1 }", "freezing a collection"),
        ("s = Set[]; s.send(:initialize, [1]) { s.freeze; 1 }", "freezing a collection"),
        ("s = Set[]; s.merge(Enumerator.new { s.freeze; it << 1 })", "freezing a collection"),
        ("Enumerator.new { p it.yield(1) }.lazy.to_a", "into a lazy"),
        ("[1].each_with_index.lazy", "lazy over"),
        ("Enumerator.allocate.lazy", "lazy over"),
        ("[1].lazy.flat_map { [it].lazy }.to_a", "lazy flat_map"),
        ("e = Enumerator.produce(1) { raise }; e.next; e.next rescue 1", "leaving the block"),
        ("def f(*) = (yield; p(*)); a = [1]; f(*a) { a << 2 }", "splat that filled it"),
        ("def f(*) = (yield; [*]); def g(...) = f(...); a = [1]; g(*a) { a[0] = 1.0 }", "splat that filled it"),
        ("def f(...) = (yield; p(...)); h = { a: 1 }; f(**h) { h[:b] = 2 }", "splat that filled it"),
        ("def f(**) = (yield; { ** }); h = { a: 1 }; f(**h) { h[:a] = 2 }", "splat that filled it"),
        ("class A; def initialize(...) = ($a.pop; super); end; A.new(*$a = [1])", "splat that filled it"),
        ("[1, 2].each_slice(1).map { |slice = nil| slice }", "optional parameter"),
        ("class A; def self.to_s = 'T'; end; 1 + A.new", "redefines to_s"),
        ("class A; def self.to_s = 'T'; end; A.new.freeze.instance_variable_set(:@a, 1)", "redefines to_s"),
        ("Class.new { def self.inspect = 'I' }.new.f", "redefines inspect"),
        ("class A; def self.name = 'N'; end; A::B", "redefines name"),
        ("class Object; def respond_to?(*) = false; end; 1.f rescue $!.message", "message of this"),
        (f"{TWICE}; B.alias_method(:g, :f); B.new.g", "ancestor twice"),
        (f"{TWICE}; A.instance_method(:f).bind(B.new)", "ancestor twice"),
        (f"{TWICE}; B.new.method(:f).super_method", "ancestor twice"),
        ("class A; def f; end; end; Class.new(A) { alias g f }.new.method(:g).super_method", "super method of"),
        ("class NilClass; def ==(other) = true; end; case 1 when nil then 1 end", "over literals"),
        ("class NilClass; def ==(other) = true; end; case nil when 1 then 1 end", "over literals"),
        ("class NilClass; def to_str = 'a'; end; case nil when 'a' then 1 end", "over literals"),
        ("module Enumerable; def to_a = []; end; [*1..2]", "redefined Enumerable"),
        ("o = Object.new; def o.hash = [1].hash; { [1] => 2 }[o]", "hash of a built-in"),
        ("o = Object.new; def o.hash = 1.hash; h = { o => 0 }; 99.downto(1) { h[it] = 0 }; h[o]", "hash of a built-in"),
        ("class Hash; def dup = {}; end; class A; def f(a: 1, **k) = super; end; A.new.f", "redefines dup"),
        ("class A; def self.method_added(name) = 1; attr_reader :a, '1'; end", "invalid attribute"),
        ("[1][Struct.new(:begin, :end).new(0, 1)]", "act as a Range"),
        ("[].singleton_class[1]", "instance of a singleton class"),
    ],
)
def test_what_cannot_be_answered_is_refused(source, named):
    with pytest.raises(Unsupported, match=named):
        interpret(source)


@pytest.mark.parametrize(
    "call",
    [
        "f([], *a) { a << 2 if late }",
        "f(late ? a : [], *a) {}",
        "g(late, a, *a)",
        "send(:g, late, a, *a)",
        "A.new(late, a, *a)",
    ],
)
def test_compiled_code_notices_a_changed_splat_too(call):
    source = f"""
        def f(list, *) = (list << 2; yield; [*])
        def g(late, list, *) = (list << 2 if late; [*])
        class A; def initialize(late, list, *) = (list << 2 if late; [*]); end
        def run(late, *a) = {call}
        40.times {{ run(false, 1) }}
        puts :warm
        run(true, 1)
    """
    written = []
    with pytest.raises(Unsupported, match="splat that filled it"):
        refjit.run(source, settings=refjit.EAGER, write=written.append)
    assert "".join(written) == "warm\n"


@pytest.mark.thorough
def test_an_endless_chain_of_classes_meets_a_limit():
    with pytest.raises(LimitReached, match="ancestors"):
        interpret("c = Object; loop { c = Class.new(c) }")


def test_a_refusal_in_the_prelude_points_at_the_programs_line():
    with pytest.raises(Unsupported) as refusal:
        interpret("\n\nStruct.new('lower')", "user.rb")
    assert (refusal.value.position.file, refusal.value.position.line) == ("user.rb", 3)


def test_one_run_leaves_nothing_for_the_next():
    source = "p 1 + 1, Object.new, defined?(A), 1.is_a?(Enumerable); A = 1; Integer.include(Enumerable)\n"
    source += "class Integer; def +(other) = 0; end"
    assert interpret(source) == interpret(source)


class Recorder(Events):
    def __init__(self):
        self.heard = set()

    def methods_changed(self):
        self.heard.add("methods")

    def constant_changed(self, name):
        self.heard.add(name)

    def frames_needed(self):
        self.heard.add("frames")

    def tracing_started(self):
        self.heard.add("tracing")


@pytest.mark.parametrize(
    ("statement", "heard"),
    [
        ("A.new.a; A.class_eval { 1 }; proc { 1 }.call", set()),
        ("def b; end", {"methods"}),
        ("A.attr_reader :b", {"methods"}),
        ("A.define_method(:b) {}", {"methods"}),
        ("A.alias_method :b, :a", {"methods"}),
        ("A.remove_method :a", {"methods"}),
        ("A.undef_method :to_s", {"methods"}),
        ("A.send :private, :a", {"methods"}),
        ("A.send :private, :to_s", {"methods"}),
        ("A.include M", {"methods", "K"}),
        ("A.prepend M", {"methods", "K"}),
        ("A.new.extend M", {"methods", "K"}),
        ("using M", {"methods"}),
        ("L = 1", {"L"}),
        ("M.send :remove_const, :K", {"K"}),
        ("M.private_constant :K", {"K"}),
        ("binding", {"frames"}),
        ("eval '1'", {"frames"}),
        ("A.class_eval '1'", {"frames"}),
        ("local_variables", {"frames"}),
        ("proc { |*all| }.ruby2_keywords", {"tracing"}),
        ("TracePoint.new(:call) {}.enable", {"tracing"}),
    ],
)
def test_what_can_falsify_compiled_code_is_reported(statement, heard):
    recorder = Recorder()
    world = new_world(lambda text: recorder.heard.clear())
    world.events = recorder
    start(world, compile_program(f"class A; def a; end; end; module M; K = 1; end; puts\n{statement}", "-"))
    with pytest.raises(Finished) as finished:
        run_until(world, 10_000)
    assert (finished.value.status, recorder.heard) == (0, heard)
