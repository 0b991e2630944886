"""`oracle diff` with another judge, with an engine that lacks part of Ruby, and with a profile of the user's."""

import shlex

import pytest

from refjit.model.errors import BadInput
from refjit.oracle.engines.dialect import ENDLESS_DEF, adapted, lacking, probe
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.profile import profile_for, read_profile
from refjit.oracle.engines.server import Servers

QUICK = {"reduction_seconds": 0}
OUTSIDE = "require 'strscan'\nx = 5\np StringScanner.new('a b').scan(/\\w/)\np x.pred\n"


@pytest.mark.thorough
def test_another_ruby_judges_and_reduces_what_refjit_cannot_run(run, plain, faulty):
    assert run(faulty("self"), OUTSIDE)[1].programs == 0
    (finding,), summary = run(faulty("self"), OUTSIDE, reference=plain)
    assert (finding.program, summary.status) == ("p 1.pred\n", 1)
    assert f"# passes: {plain} {finding.reduced.name}\n" in finding.reduced.read_text()
    assert shlex.split(finding.replay)[3:5] == ["--reference", plain]


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("p Object.new\nraise Class.new(KeyError)", 0),
        ("p 'a'.hash", 4),
        ("p RubyVM::YJIT.enabled?", 4),
        ("def", 2),
        ("require_relative 'missing'", 2),
    ],
)
@pytest.mark.thorough(one_in=5)
def test_another_ruby_accuses_no_correct_engine_and_clears_none_for_nothing(run, plain, source, status):
    findings, summary = run(f"{plain} --yjit", f"40.times {{ }}\n{source}", reference=plain, **QUICK)
    assert (findings, summary.status) == ([], status)


@pytest.mark.thorough
def test_a_finding_of_a_jit_replays_against_another_ruby(run, plain, faulty_jit):
    engine = faulty_jit("class Integer; def pred = self; end")
    (finding,), _ = run(engine, "40.times { }\np 1.pred\n", reference=plain)
    assert finding.program == "p 1.pred\n"
    assert len(run(engine, paths=[finding.reduced], reference=plain, **QUICK)[0]) == 1


@pytest.mark.thorough
def test_another_ruby_gets_the_files_that_a_program_requires(run, plain, faulty, tmp_path):
    (tmp_path / "part.rb").write_text("p 'ab'[/b/].size.pred\n")
    (finding,), _ = run(faulty("self"), "require_relative 'part'\n", reference=plain, **QUICK)
    assert (finding.reduced.parent / "part.rb").exists()


def test_cruby_lacks_only_rubygems_and_what_depends_on_the_system(plain):
    run = Engine(tuple(shlex.split(plain)), 60).run_source(probe())
    assert run.status == 0
    lacks = {name for name in lacking(run) if not name.startswith("File.")}
    assert lacks == {"Kernel#gem", "Kernel#gem_original_require"}


def test_what_an_engine_lacks_is_probed_and_not_held_against_it(run, plain, tmp_path):
    older = "Object.send(:remove_const, :RUBY_VERSION); RUBY_VERSION = '2.6.0'; Integer.undef_method(:pred)"
    (tmp_path / "older.rb").write_text(older)
    findings, summary = run(f"{plain} -r {tmp_path}/older.rb", "p 1.pred", "p 1.succ", **QUICK)
    assert (findings, summary.programs) == ([], 1)
    assert summary.skipped[0].reason.endswith("what it lacks: Integer#pred")


@pytest.mark.parametrize(
    ("lacks", "source", "result"),
    [
        (ENDLESS_DEF, "def f(x) = x\ndef self.g = f(1)\n", "def f(x); x; end\ndef self.g; f(1); end\n"),
        ("`it`", "[1].map { it }", None),
        ("Data", "Data.define(:a)", None),
        ("Set#size", "[].size", "[].size"),
        ("Set#size", "Set[].size", None),
    ],
)
def test_a_program_is_rewritten_or_left_out(lacks, source, result):
    assert adapted(source, frozenset({lacks})) == result


@pytest.mark.parametrize(
    ("description", "name"),
    [
        ("ruby 4.0.6 +YJIT +PRISM [x86_64-linux]", "YJIT"),
        ("ruby 4.0.6 +ZJIT stats +PRISM [x86_64-linux]", "ZJIT"),
        ("ruby 4.0.6 +PRISM [x86_64-linux]", "CRuby"),
        ("jruby 10.1.2.0 (4.0.0) OpenJDK 64-Bit Server VM +indy +jit [x86_64-linux]", "JRuby"),
        ("monoruby 0.3", "unknown"),
    ],
)
def test_a_description_selects_a_profile(description, name):
    assert profile_for(description).name == name


@pytest.mark.thorough
def test_a_users_profile_gives_the_control_the_counter_and_the_sweep(run, plain, tmp_path):
    (tmp_path / "jit.rb").write_text("def p(*) = puts(:wrong)")
    profile = tmp_path / "own.toml"
    profile.write_text(
        f"""version = 1
        server = "fork"
        jit_options = "-r"
        statistics = "(calls = 0; ->(_) {{ calls += 1 }})"
        sweep = [["-r{tmp_path}/jit.rb"]]"""
    )
    (finding,), summary = run(f"{plain} -renc/utf_16le", programs=17, seed=1, profile=profile, **QUICK)
    assert (finding.origin, finding.failure.kind, summary.control) == ("seed 1, program 16", "wrong answer", plain)
    assert summary.compiled > 0 and f"--profile {profile}" in finding.replay


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version =", "is not TOML"),
        ("version = 2", "needs `version = 1`"),
        ("version = 1\nswep = []", "unknown key 'swep'"),
        ("version = 1\nsweep = ['-a']", "sweep must be a list of lists"),
        ("version = 1\njit_options = '('", "must be a regular expression"),
        ("version = 1\nserver = 'missing.rb'", "cannot read"),
    ],
)
def test_a_bad_profile_is_named(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(BadInput, match=message):
        read_profile(tmp_path / "own.toml")


def test_a_server_outlives_whatever_its_programs_do(plain):
    engine = Engine.tested(f"{plain} --yjit", 60)
    with Servers() as servers:

        def served(source, timeout=60, share=False):
            run = servers.run(engine, source, timeout, share=share).run
            return run.output, run.status

        assert served("A = 1; def f = 2; $kept = 3", share=True) == ("", 0)
        assert served("p defined?(A), defined?(f), $kept") == ("nil\nnil\n3\n", 0)
        assert served("at_exit { print $kept.inspect }; exit 3") == ("nil", 3)
        assert served("Process.kill(:KILL, $$); sleep") == ("", -9)
        assert served("loop { }", timeout=0.05) == ("", None)
        assert served("loop { puts 'y' * 1000 }")[1] is None
        assert served("print 'y' * 200_000") == ("y" * 200_000, 0)
        hot = "def f = 1\nn = 0\nf while (n += 1) < 40"
        assert [servers.run(engine, source, 60, share=True).compiled for source in (hot, "1", hot)] == [1, 0, 1]
