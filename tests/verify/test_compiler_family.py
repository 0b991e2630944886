"""The `compiler` family leaves nothing out, and can fail. `refjit verify` discharges the whole of it."""

from typing import get_args

import pytest
import z3

from refjit.abi import words as abi
from refjit.abi.layout import ClassId
from refjit.compiler.calls.sends import INTRINSICS
from refjit.compiler.flow.control import known_outcome
from refjit.compiler.intrinsics.registry import finish_bool
from refjit.lattice import types
from refjit.lattice.claims import Claim, Constant, Dead, Kind, Mirrored, Number, type_of
from refjit.lattice.types import Basic, Declared, Instance, Type, is_subtype
from refjit.model import bytecode as op
from refjit.model.objects.values import ABSENT, truthy
from refjit.proofs.compiler import bytecodes, intrinsics, operands
from refjit.proofs.compiler.cases import is_in_line, prove
from refjit.proofs.compiler.operands import LEFT_OUT, samples
from refjit.proofs.compiler.units import compile_case
from refjit.verify.instructions import interpreter, primitives, words
from refjit.verify.instructions.claims import admits
from refjit.verify.instructions.terms import variable
from refjit.verify.instructions.units import Subject
from refjit.verify.obligation import Obligation, Status
from refjit.verify.runner import verify
from tests.faults.registry import Patch, faults, patched


@pytest.fixture(scope="module")
def runtime():
    with samples() as made:
        yield made


def discharged(goals):
    return Obligation("part", "compiler", "", "", goals, z3.SimpleSolver).discharge()


def intrinsic_result(label, arity):
    return discharged(lambda: prove(lambda runtime: {label: intrinsics.intrinsic_cases(runtime, label, arity)}))


def branch_result():
    sites = [site for site in bytecodes.control() if type(site.instruction) is op.Branch]
    return discharged(lambda: bytecodes.goals_of(lambda _: iter(sites), [op.Branch]))


def test_every_intrinsic_has_a_stated_meaning():
    assert not INTRINSICS.keys() - primitives.MEANINGS.keys()


def test_every_compiled_bytecode_has_a_stated_meaning():
    assert set(bytecodes.COMPILED) == {*interpreter._AS_THEY_ARE, *interpreter._HANDLERS}


@pytest.mark.thorough
def test_every_intrinsic_has_a_case_that_is_compiled_in_line(runtime):
    for label, arity in INTRINSICS:
        units = (compile_case(runtime, case) for case in intrinsics.intrinsic_cases(runtime, label, arity))
        assert any(is_in_line(Subject(unit, runtime.machine.tiering)) for unit in units), label


def test_every_intrinsic_and_compiled_bytecode_has_a_case(runtime):
    assert not [key for key in INTRINSICS if not any(intrinsics.intrinsic_cases(runtime, *key))]
    sites = (*bytecodes.plain_sites(runtime), *bytecodes.call_sites(runtime))
    assert {site.kind for site in sites} == set(bytecodes.COMPILED)


def test_an_intrinsic_that_is_never_compiled_in_line_is_vacuous(monkeypatch):
    assert intrinsic_result("Integer#zero?", 0).status is Status.PROVED
    monkeypatch.setitem(INTRINSICS, ("Integer#zero?", 0), lambda b, site: False)
    result = intrinsic_result("Integer#zero?", 0)
    assert result.status is Status.VACUOUS
    assert "no case has Integer#zero? compiled in line" in result.detail


@pytest.mark.parametrize(("label", "name"), [("Math.sqrt", "to_f"), ("Array#__native_extreme", "<=>")])
def test_an_intrinsic_that_forgets_a_lookup_of_its_primitive_is_refuted(monkeypatch, label, name):
    monkeypatch.setattr("refjit.compiler.intrinsics.registry.assume_operator", lambda *arguments: None)
    result = intrinsic_result(label, 1)
    assert result.status is Status.REFUTED
    assert f"the lookup of {name} in" in result.detail


def test_an_intrinsic_with_no_stated_meaning_is_unknown(monkeypatch):
    monkeypatch.delitem(primitives.MEANINGS, ("Integer#zero?", 0))
    assert intrinsic_result("Integer#zero?", 0).status is Status.UNKNOWN


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("fault", "label", "arity"),
    [
        ("frozen_array_written", "Array#[]=", 2),
        ("singleton_taken_for_class", "Kernel#is_a?", 1),
    ],
)
def test_a_faulty_intrinsic_is_refuted_with_no_program(fault, label, arity):
    with faults()[fault].planted():
        result = intrinsic_result(label, arity)
    assert result.status is Status.REFUTED, result.detail


WORDS, TARGET = "refjit.verify.instructions.words", "refjit.compiler.lookups"
LAWS, ENCODERS, CACHES = (
    "the_laws_of_operations_hold",
    "words_mean_what_the_encoders_say",
    "site_caches_hold_the_interpreters_answer",
)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "function", "old", "new"),
    [
        (LAWS, f"{WORDS}:_signed_magnitude", "-_magnitude(bits)", "~_magnitude(bits)"),
        (ENCODERS, f"{WORDS}:_float_bits", "word(3)", "word(2)"),
        (ENCODERS, f"{WORDS}:_class_id", "word(ClassId.SYMBOL)", "word(ClassId.NIL)"),
        (CACHES, f"{TARGET}:callable_method", "is not Visibility.PUBLIC", "is Visibility.PROTECTED"),
        (CACHES, f"{TARGET}:cached_target", " or instruction.splats", ""),
        (CACHES, f"{TARGET}:cached_target", "plain_count", "required"),
        (CACHES, f"{TARGET}:ivar_indices", " and not issubclass(cls.instance_type or object, RVector)", ""),
    ],
)
def test_what_the_validator_assumes_can_be_refuted(name, function, old, new):
    with patched(Patch(function, old, new)):
        (result,) = verify(f"compiler.{name}")
    assert result.status is Status.REFUTED, result.detail


# A new kind of claim or type


def claims_of_samples(runtime):
    """Each claim that the family tries a branch on, with a value that it is true of."""
    for source in (*bytecodes.TESTED, LEFT_OUT):
        value = ABSENT if source is LEFT_OUT else runtime.value(source)
        yield from ((operand.claim, value) for operand in runtime.operands(source))


def test_every_kind_of_claim_and_type_is_tried_and_has_a_meaning(runtime):
    claims = [claim for claim, _ in claims_of_samples(runtime)]
    assert {type(claim) for claim in claims} == set(get_args(Claim)) - {Dead}
    assert {claim.kind for claim in claims if isinstance(claim, Constant | Mirrored)} == {*Kind, *Number}
    assert {type(type_of(claim)) for claim in claims} == set(get_args(Type)) - {Declared}
    assert set(Basic) <= set(map(type_of, claims))
    for claim in claims:
        if hasattr(claim, "type"):
            assert admits(claim, variable("word")).variables


def check_consumers(runtime):
    for claim, value in claims_of_samples(runtime):
        outcomes = {op.Test.ABSENT: value is ABSENT, op.Test.NIL: value is None, op.Test.TRUTHY: truthy(value)}
        for test in [op.Test.ABSENT] if value is ABSENT else op.Test:
            assert known_outcome(claim, test) in (None, outcomes[test]), f"known_outcome misjudges {claim}"
        assert value is ABSENT or is_subtype(runtime.names.type_of(value), type_of(claim)), claim


def test_the_consumers_of_claims_know_every_kind(runtime):
    check_consumers(runtime)


class Bool(Declared):
    """As a new member of `Basic` would be, which an Enum cannot be given."""

    name, is_empty = "Bool", False

    def contains(self, value):
        raise NotImplementedError


@pytest.fixture
def bool_type(monkeypatch):
    """The lattice has it, but `known_outcome` has not been told."""
    planted, join = Bool(), types.join_types
    members = {planted, Instance(ClassId.TRUE), Instance(ClassId.FALSE)}
    monkeypatch.setattr(types, "join_types", lambda a, b: planted if a != b and {a, b} <= members else join(a, b))
    monkeypatch.setattr(operands, "Basic", [*Basic, planted])
    return planted


def test_a_new_type_fails_the_test_of_the_consumers(runtime, bool_type):
    with pytest.raises(AssertionError, match="known_outcome misjudges"):
        check_consumers(runtime)


@pytest.mark.thorough
def test_a_new_type_that_is_taken_for_truthy_is_refuted(bool_type, monkeypatch):
    result = branch_result()
    assert result.status is Status.UNKNOWN
    assert "has no meaning" in result.detail
    monkeypatch.setitem(words._BASIC_TYPES, bool_type, lambda word: z3.Or(word == abi.TRUE, word == abi.FALSE))
    result = branch_result()
    assert result.status is Status.REFUTED, result.detail
    assert "S(Bool)" in result.detail
    assert "s1 = false" in result.detail


# Wrong code whose path an assumption could have hidden


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("function", "old", "new", "complaint"),
    [
        ("deopt.materialization:build", "Imm(described.class_id)", "Imm(ClassId.NIL)", "gives a new object the class"),
        ("vectors:reserve", "Move(B, capacity)", "Move(B, Imm(1 << 40))", "asks for a vector"),
    ],
)
def test_a_path_is_not_assumed_away(function, old, new, complaint):
    with patched(Patch(f"refjit.compiler.{function}", old, new)):
        result = intrinsic_result("Array#<<", 1)
    assert result.status is not Status.PROVED
    assert complaint in result.detail, result.detail


@pytest.mark.thorough
def test_a_number_is_not_taken_to_differ_from_nil(monkeypatch):
    """The interpreter asks nil, whose `==` the program may have redefined."""
    compare = INTRINSICS["Integer#==", 1]

    def hasty(b, site):
        is_nil = type_of(b.claim(site.arguments[0])) == types.NIL_TYPE
        return finish_bool(b, site, False) if is_nil else compare(b, site)

    monkeypatch.setitem(INTRINSICS, ("Integer#==", 1), hasty)
    monkeypatch.setitem(intrinsics.EXAMPLES, ("Integer#==", 1), [("7", "nil")])
    assert intrinsic_result("Integer#==", 1).status is Status.REFUTED
