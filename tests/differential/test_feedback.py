"""The corpus, the signals that fill it, and the mutants that are made from it and from a user's files."""

import pytest

from refjit.compiler.flow.control import known_outcome
from refjit.compiler.settings import EAGER
from refjit.differential.campaign import attempts
from refjit.differential.campaign.fuzz import fuzz
from refjit.differential.campaign.trials import Configuration, Result
from refjit.differential.check import check
from refjit.differential.feedback import mutation
from refjit.differential.feedback.branches import Branches
from refjit.differential.feedback.corpus import Corpus, Specimen
from refjit.differential.feedback.rounds import in_rounds
from refjit.differential.feedback.signals import run_for_signals
from refjit.differential.feedback.sites import Sites, before, code
from refjit.differential.feedback.splicing import transplant
from refjit.differential.feedback.supply import Supply
from refjit.differential.findings import Failure
from refjit.differential.generator import Choices
from refjit.executors.worker import Worker
from refjit.lattice.claims import NIL
from refjit.model import bytecode
from refjit.model.errors import BadInput, LimitReached, Unsupported
from refjit.model.run import interpret
from tests.faults.registry import faults
from tests.faults.witnesses import WITNESSES

COLD = "def put(items, value)\n  items[0] = value\nend\nitems = [0]\nput(items, 1)\np items\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_corpus_keeps_only_what_is_new_and_goes_on_where_it_stopped(tmp_path):
    first, second = Specimen("p 1\n", "one", "a\udcff.rb"), Specimen("# é\r\np '\udcfe'", "two\nlines")
    corpus = Corpus(tmp_path)
    offers = (first, ["a", "b"]), (second, ["b"]), (second, ["b", "c"])
    assert [corpus.offer(*offer) for offer in offers] == [True, False, True]
    again = Corpus(tmp_path)
    assert set(again.specimens) == {first, second}
    assert not again.offer(Specimen("p 3", "three"), ["a", "c"])
    assert again.counts() == {"programs": 2, "added": 0, "signals": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p 1\n", "is not a corpus entry"),
        ("# refjit corpus entry, format 2\n# {}\n", "is in format 2"),
        ("# refjit corpus entry, format 1\n", "is damaged"),
        ('# refjit corpus entry, format 1\n# {"origin": "", "file": null, "signals": 1}\n', "is damaged"),
    ],
)
def test_a_file_that_is_no_entry_is_named_and_left(write, tmp_path, text, message):
    path = write("other.rb", text)
    with pytest.raises(BadInput, match=f"other.rb.*{message}"):
        Corpus(tmp_path)
    assert path.read_text() == text


def test_branches_and_signals_say_what_ran_and_a_planted_fault_stays():
    def observe(_):
        with faults()["sqrt_keeps_negative_zero"].planted():
            branches = Branches()
            known_outcome(NIL, bytecode.Test.NIL)
            taken = sorted(branch.outcome for branch in branches.taken())
            sources = (
                WITNESSES["sqrt_keeps_negative_zero"].source,
                "def f(x) = x + 1\n9.times { f(1) }\nf(nil) rescue 0",
            )
            return taken, [run_for_signals(source, "-", Configuration(EAGER, None), ["x86_64"]) for source in sources]

    with Worker(observe, 300) as worker:
        taken, (root, addition) = worker(None)
    assert taken == ["called", "false", "false"]
    assert root.failure.kind == "value"
    assert {"failed type guard of +", "compiled + Stack Constant"} <= addition.signals
    assert any("sqrt" in signal for signal in root.signals)
    assert not any("sqrt" in signal for signal in addition.signals)


def test_a_campaign_mutates_its_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(attempts, "run_for_signals", lambda source, *_: Result(signals=frozenset([source])))
    for seed in 1, 2:
        (summary,) = fuzz(corpus=tmp_path / "corpus", programs=6, seed=seed, out=tmp_path / "findings")
    counts, origins = summary.as_json()["corpus"], [kept.origin for kept in Corpus(tmp_path / "corpus").specimens]
    assert 0 < counts["added"] < counts["programs"] == len(origins)
    assert 0 < sum(origin.endswith("from the corpus") for origin in origins) < len(origins)


def test_rounds_repeat_all_but_the_definitions(cruby):
    source = (
        "# a comment\nTEXT = <<~END\n  a\nEND\nx = 1\nputs <<~END\n  b\nEND\ndef f(x) = 1 / (x - 1)\nf(x)\n__END__\n"
    )
    assert cruby(in_rounds(source, 2)).stdout == "b\nb\nZeroDivisionError\nZeroDivisionError\n"
    assert in_rounds("", 2) == ""


def test_a_splice_brings_its_definitions_and_takes_the_locals_at_hand():
    donor = Sites("RATE = 3\ndef unused = 0\ndef f(x) = x * RATE\ndef g(k1)\n  p f(k1)\nend\n")
    host = Sites("RATE = 5\ndef f(y, k2)\n  p RATE\nend\nf(1, 2)\n")
    piece, definitions = transplant(Choices.seeded(0), donor, donor.statements[0], host, host.statements[0])
    spliced = host.changed([before(host.statements[0], piece), *definitions])
    assert interpret(spliced).output == "6\n5\n"
    assert "unused" not in spliced


def test_only_locals_in_scope_are_offered():
    sites = Sites("top = 1\ndef f(a, b = 1)\n  c = 1\n  g { |d| e = 1 }\n  g { |h| here }\n  later = 1\nend\n")
    (here,) = [statement for statement in sites.statements if code(statement) == "here"]
    assert sites.locals_at(here) == ["a", "b", "c", "h"]


@pytest.mark.thorough
def test_every_event_and_wrapper_does_as_in_cruby(cruby):
    events = [event.format(local="x", method="g", constant="K", value="2.5") for event in mutation.EVENTS]
    for action in *events, *(wrapper.format("x << 3") for wrapper in mutation.WRAPPERS):
        source = (
            f"K = [1]\ndef g = 1\ndef f(x)\n{action}\np x, g, K[0], 5 - 2, 1.5 * 3\nrescue\np $!.class\nend\nf([4])"
        )
        output = interpret(source).output
        assert output == cruby(source).stdout, action
        assert ("Error" in output) == (action == "raise"), action


def test_a_seed_gives_the_same_mutants_and_each_runs(write):
    path = write("cold.rb", COLD)
    first, again, other = (
        [recipe.make().source for recipe in map(Supply(seed, 3, [path]).recipe, range(8))] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(set(first)) > 6
    assert interpret(first[0]).output == "[1]\n" * 8
    assert all(interpret(source).status == 0 for source in first)


@pytest.mark.thorough
def test_a_mutant_shows_a_fault_that_its_file_does_not(write, tmp_path):
    small = "def twice(x)\n  x + x\nend\np twice(1)\n"
    with faults()["overflow_missed"].planted():
        assert all(report.ok for report in check(in_rounds(small, 8), resume_runs=0))
        options = {"programs": 1000, "seed": 0, "isas": ["x86_64"], "out": tmp_path / "out", "reduction_seconds": 0}
        finding = next(fuzz([write("small.rb", small)], **options))
    assert finding.failure.kind in WITNESSES["overflow_missed"].kinds
    assert finding.origin.endswith("small.rb")


def test_a_finding_keeps_the_files_that_its_program_loads(write, tmp_path, monkeypatch):
    write("helper.rb", "def f = 7\n")
    monkeypatch.setattr(attempts, "run_trial", lambda *_: Result(Failure("value", "a report")))
    main = write("main.rb", "require_relative 'helper'\np f\n")
    finding = next(fuzz([main], programs=1, isas=["x86_64"], out=tmp_path / "out", reduction_seconds=0))
    assert interpret(finding.reduced.read_text(), str(finding.reduced)).output == "7\n" * 8


def test_a_file_that_cannot_be_run_is_reported(write, tmp_path):
    refused, options = write("refused.rb", "p(/a/)\n"), {"programs": 1, "isas": ["x86_64"], "out": tmp_path / "out"}
    (summary,) = fuzz([refused, write("cold.rb", COLD)], **options)
    assert (summary.programs, summary.status) == (1, Unsupported.status)
    assert f"skipped        {refused}" in str(summary)
    for path, error in (refused, Unsupported), (tmp_path / "missing.rb", BadInput):
        with pytest.raises(error, match=path.name):
            next(fuzz([path], **options))
    with pytest.raises(LimitReached, match="too long to mutate"):
        Supply(0, 1, [write("endless.rb", "loop { }")])


def test_a_file_that_exits_still_gets_hot(write):
    (specimen,) = Supply(1, 3, [write("exits.rb", f"{COLD}exit\n")]).files
    assert interpret(specimen.source).output.count("[1]") == 8


def test_a_file_that_stops_early_or_gets_no_turn_is_named(write, tmp_path):
    paths = [write("a.rb", COLD), write("early.rb", f"require_relative 'missing'\n{COLD}"), write("b.rb", COLD)]
    (summary,) = fuzz(paths, programs=1, out=tmp_path / "out")
    assert [(file, error.status) for file, error in summary.skipped] == [(str(paths[1]), 2), (str(paths[2]), 4)]
    assert "LoadError" in summary.skipped[0][1].message


def test_a_corpus_finds_its_files_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    Corpus("../corpus").offer(Specimen("p 1", "one", "a.rb"), ["a"])
    monkeypatch.chdir(tmp_path)
    assert [specimen.file for specimen in Corpus("corpus").specimens] == ["project/a.rb"]


def test_an_entry_with_no_way_from_the_corpus_keeps_its_file(write, tmp_path):
    write("old.rb", '# refjit corpus entry, format 1\n# {"origin": "one", "file": "a.rb", "signals": ["a"]}\np 1')
    assert Corpus(tmp_path).specimens == [Specimen("p 1", "one", "a.rb")]
