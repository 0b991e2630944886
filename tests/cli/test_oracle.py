import json

QUESTIONS = """\
{"id": "é", "op": "join", "left": ["C(1)"], "right": ["C(1)"]}
{"op": "join", "left": ["C(1)"], "right": ["C(2)"], "proposed": ["C(1)"]}
"""


def test_an_unsound_proposal_is_an_answer(refjit):
    finished = refjit("oracle", "ask", input=QUESTIONS)
    own, verdict = finished.records
    assert (finished.returncode, own, verdict["sound"]) == (0, {"id": "é", "result": ["C(1)"]}, False)


def test_lines_after_a_malformed_one_are_answered(refjit):
    saved_on_windows = "\ufeff" + f"{QUESTIONS.splitlines()[0]}\r\n{{oops\r\n" * 2
    finished = refjit("oracle", "ask", refjit.file("questions.jsonl", saved_on_windows))
    assert finished.returncode == 2
    assert ["error" in record for record in finished.records] == [False, True, False, True]


def test_compare_accepts_a_trace_and_rejects_a_changed_one(refjit):
    dump = refjit("oracle", "trace", "hot.rb", "--at", "3:1").stdout
    assert refjit("oracle", "compare", "hot.rb", "-", input=dump).returncode == 0
    dump = refjit("oracle", "trace", "hot.rb", "--at", "4:2", "--json").stdout
    finished = refjit("oracle", "compare", "hot.rb", "-", "--json", input=dump.replace('"sum"', '"other"'))
    assert finished.returncode == 1
    assert "sum" in json.dumps(finished.records)
    assert refjit("oracle", "compare", "hot.rb", "-", input="").returncode == 2


def test_an_observed_program_dumps_what_compare_accepts(refjit, cruby):
    dump = refjit.folder / "it's #{a} dump.json"
    observed = refjit("oracle", "observe", "hot.rb", "--at", "4:2", "--dump", dump).stdout
    assert cruby(observed, "--enable-gems").stdout == "6.5\n" * 4
    assert refjit("oracle", "compare", "hot.rb", dump, "--at", "4:2").returncode == 0


def test_exported_metadata_verifies(refjit):
    exported = refjit("oracle", "metadata", "--export", "hot.rb").stdout
    finished = refjit("oracle", "metadata", "-", "--json", input=exported)
    (report,) = finished.records
    assert (finished.returncode, report["ok"]) == (0, True)
    assert report["points"] > 0
    assert refjit("oracle", "metadata", "-", input=exported[:-9]).returncode == 2


def test_schemas_are_listed_and_printed(refjit):
    assert "metadata" in refjit("oracle", "schema").stdout.split()
    assert "$schema" in json.loads(refjit("oracle", "schema", "metadata").stdout)
