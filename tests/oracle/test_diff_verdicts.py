"""`oracle diff` accuses no correct engine, clears no faulty one, and loses no finding."""

import errno
import os
import shlex
from pathlib import Path

import pytest

from refjit.model.errors import BadInput
from refjit.oracle.diff import diff

INPUTS = Path(__file__).parent / "inputs"
HOT = "def f(x) = x\n100.times { f(1) }\n"
QUICK = {"reduction_seconds": 0}


@pytest.fixture
def wrapper(ruby, tmp_path, monkeypatch):
    """An engine that is a shell script, in which $RUBY is CRuby."""
    monkeypatch.setenv("RUBY", ruby)

    def engine(script):
        (tmp_path / "engine.sh").write_text(script)
        return shlex.join(["sh", str(tmp_path / "engine.sh")])

    return engine


@pytest.fixture
def faulty_engine(wrapper):
    return wrapper((INPUTS / "faulty_engine").read_text())


@pytest.mark.parametrize("jit", ["--yjit", "--zjit"])
def test_what_a_program_does_to_ruby_neither_shows_the_counter_nor_stops_it(run, plain, jit):
    sources = [(INPUTS / f"accused_for_{name}.rb").read_text() for name in ("redefining_not", "tracing")]
    meddling = (
        "class Integer; def to_s = raise; end; class Hash; def [](key) = raise; end",
        "class Proc; undef call; end; class Method; undef call; end; Object.freeze",
        "Object.send(:remove_const, :STDERR)",
        "at_exit { p 1 }; warn 'refjit-compiled 0'",
        "def at_exit = p(1)\nraise 'stop'",
        "x = <<A\n__END__\nA\np x\n__END__\n",
    )
    findings, summary = run(f"{plain} {jit}", *sources, *(HOT + each for each in meddling), **QUICK)
    assert (findings, summary.skipped, summary.status) == ([], [], 0)
    assert summary.programs_compiled == len(sources) + len(meddling)


def test_a_redefinition_that_breaks_crubys_own_gems_accuses_nobody(run, ruby):
    sources = "class Class; def ===; end; end\n1.compact!", "class String; def +(other) = p(1); end\n[].frist"
    findings, summary = run(shlex.quote(ruby), *sources, **QUICK)
    assert (findings, summary.status) == ([], 4)
    assert ["did_you_mean" in each.reason for each in summary.skipped] == [True, True]


@pytest.mark.parametrize("options", ["--yjit", "--zjit", "--yjit --yjit-call-threshold=2", "--yjit --yjit-disable"])
def test_nothing_hides_an_idle_jit(run, plain, options):
    _, summary = run(f"{plain} {options}", paths=[INPUTS / "cleared_though_idle.rb"])
    assert (summary.programs, summary.compiled, summary.status) == (1, 0, 4)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ((INPUTS / "accused_for_depth.rb").read_text(), "the depth of the stack"),
        ("def d(n) = n == 0 ? 0 : 1 + d(n - 1)\nbegin; p d(15_000); rescue Exception; p 0; end", "stack"),
        ("def d(n) = n == 0 ? 0 : 1 + d(n - 1)\nbegin; p d(15_000); rescue Object; p 0; end", "stack"),
        ("def d(n) = n == 0 ? 0 : 1 + d(n - 1)\nbegin; p d(15_000); ensure; exit 0; end", "stack"),
        ("raise 'a'.hash.to_s", "a hash value"),
        ("def d = ($n += 1; d)\n$n = 0\nbegin; d; rescue SystemStackError; p $n; end", "stack"),
        ("Object.new.object_id\np :a.object_id, Object.new.object_id", "object_id"),
        ("class A; end\n9.times { Class.new(A) }\nGC.start\np A.subclasses.size", "garbage"),
        ("p 'a'.hash", "a hash value"),
        ("p((1..40).map { [it].hash.even? })", "a hash value"),
        ("puts (1..40).sort_by(&:hash)", "a hash value"),
        ("puts Object.new.inspect.upcase", "an address"),
    ],
)
def test_a_result_that_ruby_leaves_open_has_no_verdict(run, plain, source, cause):
    findings, summary = run(plain, source, **QUICK)
    assert (findings, summary.status) == ([], 4)
    assert cause in summary.skipped[0].reason


def test_a_set_that_cruby_names_by_its_singleton_class_is_refused(run, plain):
    findings, summary = run(plain, "p Set[1]", "p Set[1].extend(Comparable)", **QUICK)
    assert (findings, summary.programs, summary.status) == ([], 1, 3)


def test_an_object_id_is_no_wrong_answer(run, ruby):
    findings, summary = run(shlex.join([ruby, "--yjit"]), paths=[INPUTS / "accused_for_object_id.rb"])
    assert (findings, summary.status) == ([], 4)


@pytest.mark.parametrize("options", ["--yjit", "--yjit --yjit-stats", "-w"])
def test_what_the_engine_adds_to_standard_error_is_no_difference(run, plain, options):
    tracing = "TracePoint.new(:call) { warn it.method_id.to_s }.enable\nf(1)"
    _, summary = run(f"{plain} {options}", HOT + "X = 1; X = 2; y = 3; warn 'a'; $stderr.print 'b'", HOT + tracing)
    assert (summary.programs, summary.status) == (2, 0)


def test_a_timing_on_standard_error_is_no_difference(run, plain):
    _, summary = run(plain, "start = Time.now\np 1\nwarn Time.now - start", "warn 'a'.hash")
    assert (summary.programs, summary.status) == (2, 0)


def test_agreement_counts_whatever_was_used(run, plain):
    _, summary = run(plain, "a, b = Object.new, Object.new\np a.object_id < b.object_id, a.hash == a.hash, a")
    assert (summary.programs, summary.status) == (1, 0)


@pytest.mark.parametrize(
    "start",
    [
        "p({Struct.new(:a).new(1) => 2}.size)",
        "class K; def hash = [1].hash; def eql?(_) = true; end; p [K.new, K.new].uniq.size",
        "TracePoint.new(:call) { it.method_id }.enable { [1].each { } }",
        "p Object.new, Object.new.object_id, 1.hash",
        "def d(n) = n == 0 ? 0 : 1 + d(n - 1)\np d(1000)",
    ],
)
def test_what_cannot_reach_a_wrong_line_does_not_excuse_it(run, faulty, start):
    (finding,), _ = run(faulty("self"), f"{start}\np 3.pred\n", **QUICK)
    assert finding.failure.report.endswith("differs\nexpected  2\ngot       3")


def test_a_crash_is_a_finding_whatever_was_used(run, faulty):
    (finding,), _ = run(faulty("Process.kill(:KILL, $$); sleep"), "p 1.hash\n3.pred\n", **QUICK)
    assert finding.failure.kind == "crash"


@pytest.mark.parametrize(
    ("source", "report"),
    [
        ((INPUTS / "cleared_with_wrong_checksum.rb").read_text(), "expected  checksum 0x"),
        ('printf("%s:0x%016x\\n", Object.new, 1 * 31 - 23)', "expected  #<Object:0x...>:0x0000000000000008"),
        (
            (INPUTS / "cleared_with_other_exception.rb").read_text(),
            "ZeroDivisionError\ngot       NoMethodError",
        ),
        ("raise [IndexError, KeyError][1 * 31 / 32]", "expected  IndexError\ngot       KeyError"),
        ("1 * 31 == 31 ? raise('x') : exit(1)", "expected  RuntimeError\ngot       (none)"),
        ("begin; 1 / 0; rescue; 1 * 31 == 31 ? raise : nil.x; end", "got       NoMethodError, caused by ZeroDiv"),
        ('raise "sum #{1 * 31}"', "sum 31 (RuntimeError)\ngot       line 8: sum 33 (RuntimeError)"),
        ("raise 'x' if 1 * 31 == 31\nraise 'x'", "expected  line 8: x (RuntimeError)\ngot       line 9: x"),
        ('raise Class.new(KeyError), "sum #{1 * 31}"', "sum 31 (an anonymous class)\ngot       line 8: sum 33"),
        ("raise [Class.new(KeyError), KeyError][1 * 31 / 32], 'x'", "an anonymous class\ngot       KeyError"),
        ('raise KeyError, "sum #{1 * 31}", ["some place"]', "expected  some place: sum 31"),
        ("warn 1 * 31", "standard error lacks a line\nexpected  31\n33"),
        ("warn 'wrong sum' unless 1 * 31 == 31", "a line too many\ngot       wrong sum"),
        ("$stderr.print 1 * 31", "standard error lacks a line\nexpected  31 (no line feed)"),
        ("abort (1 * 31).to_s", "standard error lacks a line\nexpected  31\n33"),
        ("a = Object.new\np a, 1 * 31 == 31 ? a : a.dup", "line 2 of the output differs"),
        ("puts '-' * 300 + (1 * 31).to_s", "-31\ngot       ...-"),
    ],
)
def test_a_faulty_engine_is_not_cleared(run, wrapper, source, report):
    in_place = """sed 's/\\* 31/* 33/; s|10 / (|nil / (|' "$1" > "$1.new"; mv "$1.new" "$1"\n"""
    (finding,), _ = run(wrapper(in_place + 'exec "$RUBY" --disable-gems "$1"'), source, **QUICK)
    assert finding.failure.kind == "wrong answer"
    assert report in finding.failure.report


def test_a_faulty_engine_that_reads_standard_input_is_not_cleared(run, faulty_engine):
    paths = [INPUTS / f"cleared_with_{name}.rb" for name in ("wrong_checksum", "other_exception")]
    findings, _ = run(faulty_engine, paths=paths, **QUICK)
    assert [finding.failure.kind for finding in findings] == ["wrong answer"] * 2


def test_a_difference_that_comes_only_with_the_counter_does_not_clear_the_engine(run, wrapper):
    script = 'grep -q marked "$1" && grep -q BEGIN "$1" && echo wrong; exec "$RUBY" --disable-gems --yjit "$1"'
    findings, summary = run(wrapper(script), HOT + "p :marked", **QUICK)
    assert (findings, summary.status) == ([], 4)
    assert "count its compilations" in summary.skipped[0].reason


def test_the_same_exception_is_no_difference_however_it_is_reported(run, ruby):
    sources = (
        "raise IndexError, ''",
        "raise ''",
        'raise KeyError, "two (Lines)\\nof text (Too)"',
        "raise Class.new(StandardError)",
        "begin; raise Class.new(KeyError), 'a'; rescue; raise Class.new(KeyError), \"b\\nc\"; end",
        "module A; class B < KeyError; end; end\nbegin; 1 / 0; rescue; raise A::B; end",
        "X = 1\nfoo a: (X)",
        "raise IndexError, 'x', ['some place']",
        "at_exit { warn 'a: b (KeyError)' }\nraise IndexError",
        "abort 'failed: input (Bad)'",
        "class E < KeyError; def message = raise; end\nraise E",
        "begin; abort 'first'; rescue SystemExit; warn 'second'; end",
        "$stderr.print 'a'; X = 1; X = 2; warn 'b'; $stderr.print 'c'; raise Object.new.inspect",
        "a = Object.new; p a; warn a.inspect; GC.verify_compaction_references(expand_heap: true, toward: :empty); p a",
    )
    findings, summary = run(shlex.quote(ruby), *sources, **QUICK)
    assert (findings, [each.reason for each in summary.skipped]) == ([], [])


def test_a_host_without_the_locale_is_not_blamed(run, wrapper):
    _, summary = run(wrapper('LC_ALL=no_SUCH.UTF-8 exec "$RUBY" --disable-gems "$@"'), "p 'é'")
    assert (summary.programs, summary.status) == (1, 0)


@pytest.mark.parametrize(
    ("script", "source", "cause"),
    [
        ('LC_ALL=C "$RUBY" --disable-all "$@"', "p 'é'", "default encoding"),
        ('"$RUBY" --disable-gems - < "$1"', "p __FILE__", "path"),
        ('"$RUBY" --disable-gems "$@" 2>/dev/null', "raise 'x'", "reports none"),
        ('"$RUBY" --disable-gems "$@" 2>&1', "warn 'x'", "hides"),
        ('"$RUBY" --disable-gems -W0 "$@"', "warn 'x'", "hides"),
        ('"$RUBY" --disable-gems -w "$@"', "p $VERBOSE", "$VERBOSE"),
        ('"$RUBY" --disable-gems - < "$1"', "raise __FILE__", "path"),
        ('"$RUBY" --disable-gems - < "$1"', "p File.basename($0)", "path"),
        (f'grep -q big "$1" && echo {os.strerror(errno.ENOSPC)} >&2 || "$RUBY" --disable-gems "$@"', "p :big", "write"),
    ],
)
def test_an_engines_surroundings_are_not_blamed_on_it(run, wrapper, script, source, cause):
    findings, summary = run(wrapper(script), source, **QUICK)
    assert (findings, summary.status) == ([], 4)
    assert cause in summary.skipped[0].reason


def test_the_engines_output_and_frames_need_no_disk(run, wrapper):
    _, summary = run(wrapper('ulimit -f 0; exec "$RUBY" "$@"'), "x = 'y' * 200_000\nputs x\n", at=["2"])
    assert (summary.programs, summary.observed, summary.status) == (1, 1, 0)


def test_a_full_temporary_folder_is_no_verdict(run, plain, monkeypatch):
    write = Path.write_bytes

    def full(path, data):
        if path.name == "program.rb" and b"big" in data:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", full)
    _, summary = run(plain, "p :big", "p 1")
    assert (summary.programs, summary.status) == (1, 4)
    assert "temporary folder" in summary.skipped[0].reason


def test_output_past_the_limit_is_no_hang(run, plain, monkeypatch):
    monkeypatch.setattr("refjit.oracle.engines.process.MAX_OUTPUT_BYTES", 1000)
    findings, summary = run(plain, "puts 'y' * 200_000")
    assert (findings, summary.status) == ([], 4)


@pytest.mark.thorough
def test_two_faults_of_zjit_are_two_findings(run, plain, cruby):
    options = "--zjit", "--zjit-call-threshold=2"
    for source in map(Path.read_text, (INPUTS / "two_faults").iterdir()):
        if cruby(source, *options).stdout == cruby(source).stdout:
            pytest.skip("this CRuby's ZJIT compiles the program correctly")
    findings, _ = run(shlex.join([*shlex.split(plain), *options]), paths=[INPUTS / "two_faults"])
    assert [Path(finding.origin).stem for finding in findings] == ["quotient", "swap"]
    assert all(finding.program in finding.reduced.read_text() for finding in findings)


def test_a_later_campaign_leaves_an_earlier_ones_files(run, faulty, tmp_path):
    sources = "p 1.pred\n", "p 2.pred\n"
    run(faulty("self"), *sources, **QUICK)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    run(faulty("self"), *reversed(sources), **QUICK)
    after = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert (len(before), len(after)) == (2, 4)
    assert before.items() <= after.items()


def test_the_replay_line_has_what_bears_on_the_result(run, faulty):
    engine = faulty("self")
    (finding,), _ = run(engine, "p ARGV.size.pred\n", argv=["a b"], timeout=7.5, max_steps=10**9, **QUICK)
    options = ["--timeout", "7.5", "--max-steps", "1000000000", "--engine", engine]
    assert shlex.split(finding.replay)[3:] == [*options, str(finding.reduced), "--", "a b"]
    assert finding.failure.report.endswith("expected  0\ngot       1")


def test_a_bad_file_costs_only_its_own_result(run, plain, tmp_path):
    (tmp_path / "utf16.rb").write_text("p 1\n", encoding="utf-16")
    (tmp_path / "good.rb").write_text("p 1\n")
    _, summary = run(plain, paths=[tmp_path / name for name in ("utf16.rb", "missing.rb", "good.rb")])
    assert (summary.programs, len(summary.skipped), summary.status) == (1, 2, 2)


def test_ctrl_c_gives_the_seed_and_the_summary_so_far(plain, tmp_path):
    def interrupt(done):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        list(diff(plain, seed=5, programs=9, out=tmp_path, progress=interrupt))
    assert caught.value.__notes__[-1].startswith("stopped early: seed 5: 1 program compared")


def test_an_engines_control_characters_are_escaped(run, faulty, wrapper):
    engine = faulty(r'print "\e[2J\r\xff"; warn "[BUG] \e]0;x\a"; $stdout.flush; exit 9')
    (finding,), summary = run(engine, "p 1.pred\n", **QUICK)
    assert r"got       \x1b[2J\r\xff" in str(finding)
    with pytest.raises(BadInput) as caught:
        run(wrapper(r"printf '\033[2J' | tee /dev/stderr"), "p 1")
    for text in (finding, summary, caught.value, finding.reduced.read_text()):
        assert str(text).replace("\n", "").isprintable()


def test_a_local_that_holds_an_object_id_is_no_wrong_frame(run, ruby):
    findings, summary = run(shlex.quote(ruby), "id = 'a'.hash\np 1\n", at=["2"])
    assert (findings, summary.status) == ([], 4)


def test_what_the_engine_is_and_what_the_clock_says_have_no_verdict(run, plain):
    sources = "puts RUBY_DESCRIPTION", "p RubyVM::YJIT.enabled?", "p rand", "p Process.clock_gettime(1)"
    findings, summary = run(f"{plain} --yjit", *sources, **QUICK)
    assert (findings, [skipped.status for skipped in summary.skipped]) == ([], [4] * 4)


@pytest.mark.parametrize("judge", ["refjit", "ruby"])
def test_a_constant_of_the_engine_has_no_verdict_however_it_is_named(run, plain, judge):
    source, reference = 'p Object.const_get("RUBY_" + "DESCRIPTION").size', plain if judge == "ruby" else None
    findings, summary = run(f"{plain} --yjit", source, reference=reference, **QUICK)
    assert (findings, summary.status) == ([], 4)
    assert "RUBY_DESCRIPTION" in summary.skipped[0].reason


def test_a_wrong_line_before_the_clock_is_read_is_a_finding(run, faulty):
    (finding,), _ = run(faulty("self"), "p 3.pred\np Process.clock_gettime(1)\n", **QUICK)
    assert finding.failure.report == "line 1 of the output differs\nexpected  2\ngot       3"


@pytest.mark.parametrize("call", ["[1].each { }", "[1].collect { }", "[1].filter { }", "2.downto(1) { }"])
def test_a_traced_core_method_that_yjit_has_in_ruby_has_no_verdict(run, plain, call):
    findings, summary = run(f"{plain} --yjit", f"TracePoint.new(:call) {{ p it.method_id }}.enable {{ {call} }}")
    assert (findings, summary.status) == ([], 4)
    assert "TracePoint" in summary.skipped[0].reason


def test_a_long_sleep_is_no_hang(run, wrapper):
    engine = wrapper('grep -q sleep "$1" && exec yes; exec "$RUBY" --disable-gems "$@"')  # stopped, without the wait
    findings, summary = run(engine, "sleep 60", **QUICK)
    assert (findings, summary.status) == ([], 4)


def test_bytes_are_compared_as_bytes(run, plain, faulty):
    source = "# caf\udce9\n" + HOT + 'print "\\xc3", "\\xa9", [255, 0].pack("C*")\n__END__\n\udcff\0'
    assert run(f"{plain} --yjit", source)[1].status == 0
    (finding,), _ = run(faulty("self"), "# encoding: binary\nputs '\udce9' + 255.pred.chr\n", **QUICK)
    (again,), _ = run(faulty("self"), paths=[finding.reduced], **QUICK)
    assert finding.failure.report == again.failure.report
    assert again.failure.report.endswith("expected  \\xe9\\xfe\ngot       \\xe9\\xff")


@pytest.mark.parametrize("source", ["i = 0\ni += 1 while i < 100_000\n", "GC.stress = true\n"])
def test_a_slow_engine_is_no_hang(run, wrapper, source):
    engine = wrapper('grep -q marked "$1" && sleep 60; exec "$RUBY" --disable-gems "$1"')
    findings, summary = run(engine, source + "p :marked", timeout=1, **QUICK)
    assert (findings, summary.status) == ([], 4)
    assert "longer --timeout" in summary.skipped[0].reason
