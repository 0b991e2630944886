"""Declared types and join tables. Their verdicts are also compared with enumeration, in the next file."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from refjit.cli import main
from refjit.model.errors import BadInput
from refjit.oracle.ask import answer, ask
from refjit.oracle.schema import schema

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
YJIT = json.loads((EXAMPLES / "yjit_types.json").read_text())
REGISTERS = json.loads((EXAMPLES / "registers.json").read_text())
BOOL = {"types": {"Bool": "true | false"}}
KEEPS_LEFT = {"op": "lattice", "claims": ["Value", "(Value | nil)"], "join": [["Value", "Value"], ["V", "V"]]}


def join(left, right, proposed, **keys):
    return {"op": "join", "left": [left], "right": [right], "proposed": proposed and [proposed], **keys}


@pytest.mark.parametrize(
    ("question", "sound"),
    [
        (join("C(true)", "C(false)", "S(Bool)", **BOOL), True),
        (join("C(nil)", "S(Class(Bool))", "S(NilOr(Class(Bool)))", **BOOL), True),
        (join("C(nil)", "S(Class(Bool))", "S(Class(Bool))", **BOOL), False),
        (join("S(Class(Point))", "C(nil)", "S(NilOr(Class(Point)))", **BOOL), True),
        (join("S(CString)", "S(THash)", "S(UnknownHeap)", **YJIT), True),
        (join("S(CString)", "S(TString)", "S(CString)", **YJIT), False),
        (join("S(BlockParamProxy)", "S(CHash)", "S(KindOf(Object))", **YJIT), False),
        (join("C(:a)", "S(Flonum)", "S(UnknownImm)", **YJIT), False),
        (join("S(Empty)", "C(1)", "C(1)", types={"Empty": "nothing"}), True),
        (join("S(Empty)", "C(1)", "S(Empty)", types={"Empty": "nothing"}), False),
        ({"op": "bridge", "from": ["S(3..3)"], "to": ["Sf(f0,Fixnum)"], "proposed": ["f0 = 3.0"], **BOOL}, True),
        ({"op": "bridge", "from": ["S(3..4)"], "to": ["Sf(f0,Fixnum)"], "proposed": ["f0 = 3.0"], **BOOL}, False),
        ({"op": "bridge", "from": ["S(Flonum)"], "to": ["F(f0)"], "proposed": ["f0 = unbox s0"], **YJIT}, True),
        ({"op": "bridge", "from": ["S(UnknownImm)"], "to": ["F(f0)"], "proposed": ["f0 = unbox s0"], **YJIT}, False),
        ({"op": "write_back", "frame": ["R(r0,Bool)"], "proposed": ["s0 = r0"], **BOOL}, True),
        ({"op": "write_back", "frame": ["R(r0,Bool)"], "proposed": ["s0 = true"], **BOOL}, False),
        ({"op": "overlay", "parked": ["S(Value)"], "joined": ["S(Bool)"], "proposed": ["S(Bool)"], **BOOL}, True),
        ({"op": "overlay", "parked": ["S(Bool)"], "joined": ["C(true)"], "proposed": ["C(true)"], **BOOL}, True),
        ({"op": "overlay", "parked": ["S(Unknown)"], "joined": ["S(Nil)"], "proposed": ["S(True)"], **YJIT}, False),
    ],
)
def test_declared_types_are_judged_by_their_values(question, sound):
    assert answer(question).get("sound") is sound, answer(question)


@pytest.mark.parametrize(("returned", "sound"), [("S(UnknownImm)", True), ("S(Fixnum)", False)])
def test_a_resume_with_declared_types(returned, sound):
    returns, proposed = [{"chain": [[returned]], "assigned": []}], {"result": [[returned]], "writes": [[]]}
    question = {"op": "resume", "parked": [["S(Flonum)"]], "returns": returns, "proposed": proposed}
    assert answer(question | YJIT)["sound"] is sound


def test_refjit_answers_only_for_its_own_types():
    assert answer(join("C(1)", "C(nil)", None, **BOOL)) == {"result": ["S(NilOr(Fixnum))"]}
    assert "no rules of its own for 'S(Bool)'" in answer(join("S(Bool)", "C(nil)", None, **BOOL))["error"]


def test_a_question_adds_to_the_shared_types():
    questions = [join("C(true)", "C(1)", "S(T)", types={"T": "Bool | 1"}), join("C(true)", "C(1)", "S(T)")]
    first, second = ask(map(json.dumps, questions), BOOL)
    assert first == {"sound": True}
    assert "found 'T'" in second["error"]
    with pytest.raises(BadInput, match="in the declared types: unknown key 'clases'"):
        next(ask([], BOOL | {"clases": {}}))


def test_refjits_own_table_is_sound_only_because_it_splits_registers():
    claims = [
        "C(1)",
        "C(1.5)",
        "C(nil)",
        "F(f0)",
        "F(f1)",
        "Sf(f0,Float)",
        "Sf(f1,Fixnum)",
        "S(Float)",
        "S(Value)",
        "V",
    ]
    rows = [[answer(join(left, right, None))["result"][0] for right in claims] for left in claims]
    question = {"op": "lattice", "claims": claims, "join": rows, "examples": 10_000}
    assert answer(question)["sound"] is False
    found = answer(question | {"splits_registers": True})
    assert found["sound"] and found["lawful"]
    cases = found["checks"]["shared_registers"]["examples"]
    assert f"you split the register in {len(cases)} cases" in found["covers"]
    for case in cases[::20]:
        assert answer(case | {"proposed": answer(case | {"proposed": None})["result"]}) == {"sound": True}


def test_a_verdict_says_which_laws_it_leaves_out():
    assert answer(KEEPS_LEFT)["checks"]["commutative"]["examples"][0]["sides"] == ["S(Value)", "V"]
    assert "associativity is not checked for 6 triples" in answer(KEEPS_LEFT)["covers"]
    found = answer(KEEPS_LEFT | {"laws": []})
    assert found["lawful"]
    assert "laws not checked: idempotent, commutative, associative" in found["covers"]


def declaring(**types):
    return join("V", "V", "V", types=types)


def table(claims, **keys):
    return {"op": "lattice", "claims": claims, "join": [claims] * len(claims), **keys}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (declaring(A="Fixnm"), "a type such as Fixnum, found 'Fixnm'"),
        (declaring(A="B", B="A | nil"), "defined by itself: A -> B -> A"),
        (declaring(A="fixnum & flonum"), "holds no value"),
        (declaring(A="5..1"), "holds no value"),
        (declaring(A="0...5"), "a range that includes its ends"),
        (declaring(A="nil | fixnum except 0"), "parentheses between '|' and another operator"),
        (declaring(A="Class(Nil)"), "the class 'Nil' is not built in"),
        (declaring(A=""), "found nothing more"),
        (declaring(A=["nil"]), "must be an object of strings"),
        (declaring(nil="false"), "nil is built in"),
        (declaring(**{"my type": "nil"}), "is not a name"),
        (declaring(A="(" * 2000 + "nil" + ")" * 2000), "nested past the limit"),
        (declaring(A="nil | " * 5000 + "nil"), "past the limit of 10,000 characters"),
        (declaring(**{f"T{i}": f"T{i + 1}" for i in range(400)}), "nested past the limit"),
        (declaring(T0="nil", **{f"T{i + 1}": f"T{i} | T{i}" for i in range(400)}), "nested past the limit"),
        (join("S(Class(Name))", "C(nil)", "S(UnknownHeap)", **YJIT), "give its superclass"),
        (join("S(Class(Name))", "C(nil)", "S(KindOf(String))", **BOOL), "give its superclass"),
        (join("S(nothing)", "S(nothing)", "C(1)", **BOOL), "describes no machine"),
        ({"op": "overlay", "parked": ["S(Bool)"], "joined": ["C(1)"], "proposed": ["V"], **BOOL}, "premise is broken"),
        (join("V", "V", "V", classes={"A": "B", "B": "A"}), "inherits from itself"),
        (join("V", "V", "V", classes={"A": "Struct"}), "is not among"),
        (join("V", "V", "V", classes={"A": "Integer"}), "can have no instances"),
        (join("V", "V", "V", classes={"String": "Array"}), "is built in"),
        (table([]), "nothing to check"),
        (table(["nil", "nil"]), "has 'nil' twice"),
        (table(["O(1)"]), "virtual object"),
        (table(["nil"], join=[]), '"join" must have an item for each of the "claims": 1, not 0'),
        (table(["nil"], join=[["nil", "nil"]]), '"join[0]" must have an item for each'),
        (table(["nil"], laws=["monotone"]), "some of idempotent"),
        (table(["nil"], examples=0), "from 1 to"),
        (table(["nil"], splits_registers="false"), "true or false"),
        (table(["nil"], proposed=["nil"]), "unknown key 'proposed'"),
        (table(list(map(str, range(257)))), "past the limit of 256"),
        (table([f"F(f{i})" for i in range(50)]), "cells that keep a register"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_named(question, message):
    assert message in answer(question)["error"]


@pytest.mark.parametrize(
    ("questions", "status"),
    [
        ([join("C(true)", "C(false)", "S(Bool)")], 0),
        ([join("C(true)", "C(nil)", "S(Bool)"), {}, join("V", "V", "V")], 1),
        ([KEEPS_LEFT], 1),
        ([join("V", "V", "V"), {}], 2),
        ([join("V", "V", None)], 4),
        ([], 4),
    ],
)
def test_strict(questions, status, tmp_path):
    (tmp_path / "types.json").write_text(json.dumps(BOOL, indent=2), "utf-16", newline="\r\n")
    (tmp_path / "questions").write_text("\n".join(map(json.dumps, questions)))
    command = ["oracle", "ask", str(tmp_path / "questions"), "--types", str(tmp_path / "types.json")]
    assert main([*command, "--strict"]) == status
    assert main(command) == (2 if {} in questions else 0)


@pytest.mark.parametrize("question", [REGISTERS, KEEPS_LEFT, join("C(true)", "C(false)", "S(True)", **YJIT)])
def test_the_schemas(question):
    Draft202012Validator(schema("ask-question")).validate(question)
    Draft202012Validator(schema("ask-answer")).validate(answer(question))
