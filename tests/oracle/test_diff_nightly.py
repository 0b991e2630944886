"""`oracle diff` as a nightly job: screening, known findings, groups, and findings that are ready to file."""

import shlex
import shutil
import subprocess
from itertools import permutations
from pathlib import Path

import pytest
from attrs import evolve

from refjit.differential.feedback.corpus import Corpus, Specimen
from refjit.differential.findings import read_fields
from refjit.model.errors import BadInput, Unsupported
from refjit.oracle.diff import diff, examine
from refjit.oracle.diff.comparison import MAX_STEPS, Comparison
from refjit.oracle.diff.generalizations import generalizations
from refjit.oracle.diff.groups import Signature
from refjit.oracle.diff.known import read_known, signature_if_open
from refjit.oracle.diff.programs import leaves_traces
from refjit.oracle.diff.summary import DiffSummary, Skipped
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.server import Servers

FORMAT_1 = Path(__file__).parent / "inputs/finding_of_format_1.rb"
WRONG_PRED = "class Integer; def pred = self; end"
WRONG_BIT_LENGTH = "class Integer; def bit_length = 99; end"
WRONG_P = "def p(*) = puts(:wrong)"
HOT = "def hot = 1\n40.times { hot }\n"
FINDINGS = Path(__file__).parents[2] / "docs/findings"
QUICK = {"reduction_seconds": 0}


def test_generated_programs_are_screened_and_swept(run, faulty_jit, tmp_path):
    log = tmp_path / "starts"
    engine = faulty_jit(f"File.write('{log}', \"#{{File.basename($0)}}\\n\", mode: 'a')")
    _, summary = run(engine, programs=32, seed=1, without=["splats", "keywords"], **QUICK)
    assert (summary.programs, summary.skipped) == (32, [])
    assert summary.screened >= 28 and summary.programs_compiled >= 29
    assert log.read_text().count("server.rb") == 3  # the self-test, the command as given, and the first of the sweep


@pytest.mark.thorough
def test_a_fault_is_found_behind_the_screen_and_then_known(run, faulty_jit, tmp_path):
    findings, summary = run(faulty_jit(WRONG_P), programs=4, seed=1)
    assert (len(findings), summary.screened, summary.status) == (1, 0, 1)
    shutil.move(tmp_path / "out", tmp_path / "known")
    _, second = run(faulty_jit(WRONG_P), programs=4, seed=2, known=[tmp_path / "known"])
    assert (second.status, [len(origins) for origins in second.duplicates.values()]) == (0, [4])


@pytest.mark.thorough
def test_a_difference_in_a_server_alone_accuses_nobody_and_is_kept(run, faulty_jit, tmp_path):
    findings, summary = run(faulty_jit(f"{WRONG_P} if $0.end_with?('server.rb')"), programs=2, seed=1, **QUICK)
    (kept,) = (tmp_path / "out/unconfirmed").iterdir()
    assert (findings, summary.status) == ([], 4)
    assert summary.skipped[0].reason.endswith(f"not in a fresh process; saved as {kept}")


@pytest.mark.thorough
def test_a_crash_in_a_server_alone_is_never_one_of_the_few(run, faulty_jit):
    crash = "def p(*) = Process.kill(:KILL, $$)"
    findings, summary = run(faulty_jit(f"{crash} if $0.end_with?('server.rb')"), programs=2, seed=1, **QUICK)
    assert (findings, len(summary.skipped)) == ([], 1)
    assert evolve(summary, programs=1000).status == 4
    assert "crashed    in a server, on 1 skipped program" in str(summary)


@pytest.mark.thorough
def test_a_wrapper_is_not_bypassed_by_a_server(run, ruby, tmp_path):
    (tmp_path / "engine.sh").write_text(f'exec {shlex.quote(ruby)} --disable-gems "$@"')
    _, summary = run(f"sh {tmp_path}/engine.sh --yjit", programs=2, seed=1, **QUICK)
    assert (summary.programs, summary.control, summary.screened) == (2, None, 0)


@pytest.mark.thorough
def test_known_findings_leave_the_status_0_until_one_is_new(run, faulty_jit, tmp_path):
    both, known = faulty_jit(f"{WRONG_PRED}; {WRONG_BIT_LENGTH}"), tmp_path / "known"
    (first,), _ = run(both, "a = 2\np a.pred\n")
    shutil.move(tmp_path / "out", known)
    first, again = str(known / first.reduced.name), "def f(x) = x.pred\np f(9)\n"
    findings, summary = run(both, HOT + again, known=[known])
    assert (findings, summary.status, summary.known, list(summary.duplicates)) == ([], 0, [first], [first])
    assert again in Path(summary.duplicate_files[first][0]).read_text()
    (new,), summary = run(faulty_jit(WRONG_BIT_LENGTH), "p 8.bit_length\n", known=[known], **QUICK)
    assert (summary.status, summary.known, summary.fixed) == (1, [], [first])
    assert f"fixed      {first}" in str(summary) and "bit_length" in new.program


def test_a_finding_of_format_1_opens_and_is_not_fixed_by_another_engine(run, plain, cruby, tmp_path):
    (known := tmp_path / "known").mkdir()
    stored, source = shutil.copy(FORMAT_1, known), FORMAT_1.read_text()
    assert read_fields(source, FORMAT_1)["kind"] == "wrong answer"
    _, summary = run(f"{plain} --yjit", HOT, known=[known])
    still_fails = cruby(source, "--yjit").stdout != cruby(source).stdout
    assert (summary.known, summary.fixed) == (([stored], []) if still_fails else ([], [stored]))
    _, summary = run(f"{plain} --zjit", HOT, known=[known])
    assert (summary.known, summary.fixed, summary.other_engines) == ([], [], [stored])


def test_a_finding_replays_without_refjit_from_wherever_it_is_moved(run, faulty_jit, tmp_path):
    (finding,), _ = run(faulty_jit(WRONG_PRED), "p 7.pred\n")
    text = finding.reduced.read_text()
    fields = read_fields(text, finding.reduced)
    assert str(tmp_path / "out") not in text and "refjit-" not in text and "+YJIT" in fields["engine"]
    folder = shutil.move(tmp_path / "out", tmp_path / "moved")
    expected, got = (
        subprocess.check_output(shlex.split(fields[key]), cwd=folder, text=True) for key in ("passes", "fails")
    )
    assert text.endswith(f"# expected  {expected}# got       {got}") and expected != got


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("def f(a) = a / 2\n40.times { f(1) }", "def g(b) = b / 3\nn = 0\ng(5) while (n += 1) < 31", True),
        ("def f(a) = a / 2", "def f(a) = a % 2", False),
        ("def f(a) = a / 2", "def f(a) = (a while a)", False),
        ("def f = (x = 1; binding; x)", "def f(a) = (x = a[0] + 1; binding; x)", True),
        ("def f = binding", "def f = eval('1')", False),
        ("def f(n) = (binding if n.odd?)", "def f = (binding; raise)", True),
        ("Array.instance_method(:collect).bind_call([])", "[].collect", True),
        ("def f(n) = n.odd?", "def f(n) = n.succ", False),
        ("def g = 1\ndef f(a) = g(*a)", "def f(a) = a.class(*a)", False),
        ("def g = 1\ndef f(a) = g(*a)", "def g = 1\ndef f(a) = g(*(a == 1 ? nil : 2))", True),
        ("def g = 1\ndef f(a) = g(*a)", "def g = yield\ndef f(a) = g(*a) { 1 }", False),
        ("def f(a) = a.class(*a)", "def f(...) = 1.class(...)", True),
        ("def f(a) = a / 2 + 1", "def f(a) = a -= a / 2", True),
        ("def f(a) = a + 1", "def f(a) = a - 1", False),
        ("def f(a, *b) = (a, b = b, a)", "def f(a, b: 1) = (a, b = b, a if a || b)", True),
        ("def f(*a) = a", "def f(a:) = a", False),
        ("def f(a, b) = (a, b = b, a)", "def f(a, b) = (a, b = b, a while a)", False),
        ("def f(*a) = a", "class Array; def pack(*); end; end", False),
        ("def f = binding", "def f = (binding; [].filter; ''.byteslice)", False),
        ("def f(a) = a.to_proc.call", "def f = Data.define(:x).method(:new).to_proc.call", True),
        ("def f(*) = super", "def f(*a) = super(*a)", True),
        ("def f(*a) = super()", "def f(*a) = super(*a)", False),
    ],
)
def test_programs_are_grouped_by_what_their_compiled_code_needs(one, other, is_same):
    assert Signature.of("hang", one).matches(Signature.of("hang", other)) == is_same


def test_a_cure_tells_faults_apart_and_a_crash_site_joins_them():
    assert not Signature.of("hang", "p 1", ("--a",)).matches(Signature.of("hang", "p 1", ()))
    assert not Signature.of("hang", "p 1", ("--a",)).matches(Signature.of("hang", "p 1", ("--a", "--b")))
    assert Signature.of("crash (a.rs:1:2)", "1.abs").matches(Signature.of("crash (a.rs:1:2)", "[].size"))
    assert not Signature.of("crash (a.rs:1:2)", "1.abs").matches(Signature.of("crash (a.rs:9:2)", "1.abs"))
    assert not Signature.of("crash (Segmentation fault)", "1.abs").matches(
        Signature.of("crash (Segmentation fault)", "1")
    )


def test_a_flaky_finding_excuses_no_part_of_itself():
    part, whole = "def f = binding", "def f = (binding; [].filter)"
    assert Signature.of("hang", part).matches(Signature.of("hang", whole))
    assert not Signature.of("hang", part).matches(Signature.of("flaky hang", whole))
    assert Signature.of("flaky hang", whole).matches(Signature.of("hang", part))


@pytest.mark.thorough
@pytest.mark.parametrize("jit", ["yjit", "zjit"])
def test_no_published_finding_excuses_another(plain, jit):
    comparison = Comparison(Engine.tested(f"{plain} --{jit}", timeout=2), None, None, MAX_STEPS, (), 0)
    published = [each for each in read_known([FINDINGS]) if each.path.name.startswith(jit)]
    if published[0].fields["engine"] != comparison.engine.description:
        pytest.skip(f"they were found in {published[0].fields['engine']}")
    with Servers() as servers:
        signatures = {each.path.stem: signature_if_open(comparison, servers, each) for each in published}
    assert [pair for pair in permutations(signatures, 2) if signatures[pair[0]].matches(signatures[pair[1]])] == []


@pytest.mark.thorough
def test_a_known_finding_that_refjit_cannot_run_is_named_as_fixed(run, plain, faulty_jit, tmp_path):
    source = "40.times { }\np 'ab'[/b/].size.pred\n"
    run(faulty_jit(WRONG_PRED), source, reference=plain, **QUICK)
    known = (tmp_path / "out").rename(tmp_path / "known")
    _, summary = run(f"{plain} --yjit", "40.times { }", known=[known])
    assert (summary.known, len(summary.fixed)) == ([], 1)


@pytest.mark.parametrize("alias", ["alias other size", "alias_method :other, :size"])
def test_an_alias_is_tried_under_its_first_name(alias):
    assert f"{alias}\n[].size" in generalizations(f"{alias}\n[].other")
    assert not list(generalizations(f"{alias}\nalias size other\n[].other"))


@pytest.mark.parametrize(
    ("program", "plainer"),
    [
        ("f(*a, 2)", "f(a, 2)"),
        ("f(*[1, 2])", "f(1, 2)"),
        ("f(**{k: 1})", "f(k: 1)"),
        ("a.method(:f).call(1)", "a.f(1)"),
        ("define_method(:f) { |a, *b| a }", "def f(a, *b)\na\nend"),
        ("def f(a:, b: 2) = {a: 3}\nf(a: 1, b:)", "def f(a, b = 2) = {a: 3}\nf(1, b)"),
    ],
)
def test_a_call_and_a_definition_are_tried_in_plainer_forms(program, plainer):
    assert list(generalizations(program)) == [plainer]
    assert not list(generalizations(plainer))


@pytest.mark.parametrize(
    ("source", "leaves"),
    [
        ("class Integer; end", True),
        ("Array.class_eval { }", True),
        ("GC.start", True),
        ("class Box < Array; end", False),
    ],
)
def test_a_program_that_changes_the_core_ends_its_process(source, leaves):
    assert leaves_traces(source) == leaves


@pytest.mark.parametrize(("origin", "programs", "status"), [("seed 1", 100, 0), ("seed 1", 99, 4), ("a.rb", 100, 4)])
def test_only_a_few_generated_programs_may_lack_a_verdict(origin, programs, status):
    assert DiffSummary("ruby", 1, programs, skipped=[Skipped(f"{origin}, program 0", "", 4)]).status == status


@pytest.mark.thorough
def test_counters_feed_a_corpus_and_files_are_mutated(run, plain, tmp_path):
    options = {"programs": 12, "seed": 1, "corpus": tmp_path / "corpus", **QUICK}
    _, summary = run(f"{plain} --zjit", "def f(x) = x + 1\np f(2)\n", mutate=True, **options)
    corpus = Corpus(tmp_path / "corpus")
    assert summary.corpus["added"] == len(corpus.specimens) > 1
    assert any("exit" in signal for signal in corpus.signals)
    assert all(specimen.file.endswith("my program 0.rb") for specimen in corpus.specimens)
    corpus.offer(Specimen("1", "fuzz"), ["branch"])
    with pytest.raises(BadInput, match="a corpus of `fuzz`"):
        run(f"{plain} --zjit", **options)


@pytest.mark.thorough
def test_a_cluster_finds_and_reduces(run, faulty_jit):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        (finding,), summary = run(faulty_jit(WRONG_PRED), "a = 3\np a.pred\n", "p 1", cluster=cluster.scheduler_address)
    assert (finding.program, summary.programs) == ("p 1.pred\n", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"without": ["nothing"]}, "no feature is named 'nothing'"),
        ({"mutate": True}, "needs files"),
        ({"known": ["missing"]}, "must be in a folder"),
        ({"known": ["."]}, "finding of format 2"),
        ({"reference": "ruby", "at": ["1"]}, "only refjit can say"),
    ],
)
def test_bad_options_are_refused_before_any_engine_runs(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("later.rb").write_text("# refjit finding, format 2\n")
    with pytest.raises(BadInput, match=message):
        next(diff("no-such-engine", **options))


@pytest.mark.thorough
def test_a_fault_of_calls_is_known_whichever_method_shows_it(run, plain, cruby, tmp_path):
    known = FINDINGS / "yjit_builtin_ignores_splat.rb"
    other = known.read_text().replace("1.even?", "2.pred.abs")
    if cruby(other, "--yjit").stdout == cruby(other).stdout:
        pytest.skip("this CRuby's YJIT compiles the program correctly")
    (tmp_path / "known").mkdir()
    shutil.copy(known, tmp_path / "known")
    findings, summary = run(f"{plain} --yjit", other, known=[tmp_path / "known"])
    assert (findings, len(summary.duplicates), summary.status) == ([], 1, 0)


@pytest.mark.thorough
@pytest.mark.parametrize("is_refused", [False, True], ids=["left out", "refused"])
def test_a_draft_that_fails_is_reported_though_its_program_has_no_verdict(run, faulty_jit, monkeypatch, is_refused):
    def only_drafts(recipe, options, lacks):
        if options.rehearsed and is_refused:
            raise Unsupported("this program")
        return None if options.rehearsed else Specimen("p 1\n", recipe.origin)

    monkeypatch.setattr(examine, "make", only_drafts)
    findings, summary = run(faulty_jit(WRONG_P), programs=2, seed=1, **QUICK)
    assert (len(findings), summary.status) == (1, 1)
