"""Every kind of claim is among the provers' cases, and no consumer guesses at a kind that it does not know."""

from functools import partial
from typing import get_args

import pytest
from attrs import frozen

from refjit.codegen.lir import Imm, Store
from refjit.compiler.calls.sends import INTRINSICS
from refjit.compiler.operands import finish
from refjit.compiler.profile import Reason
from refjit.differential import coverage
from refjit.explain.claims import ClaimWriter
from refjit.lattice.claims import ANY_VALUE, Claim, is_current, type_of
from refjit.lattice.notation import Notation
from refjit.lattice.state import AbstractFrame, AbstractState
from refjit.proofs.compiler.cases import prove
from refjit.proofs.compiler.intrinsics import intrinsic_cases
from refjit.proofs.support.states import TICKS, unit_states
from refjit.proofs.support.units import unit_of, with_exits
from refjit.verify import meaning
from refjit.verify.instructions import safepoints
from refjit.verify.obligation import Status
from refjit.verify.shapes import EVERY_SHAPE, frames
from refjit.verify.terms import variable
from tests.faults.registry import Patch, patched
from tests.verify.test_compiler_family import discharged

KINDS = set(get_args(Claim))
SHAPES = [claim for (claim,) in frames(EVERY_SHAPE, 1, (), homes=True)]
VALUE = variable("value", meaning.Value)


@pytest.fixture(scope="module")
def chain_claims():
    with unit_of(1) as b:
        return {claim for state in unit_states(b) for claim in state.frames[0].claims}


def test_the_rules_are_proved_on_every_kind():
    assert set(map(type, SHAPES)) == KINDS, "give it a shape in verify/shapes.py"


def test_exits_and_replay_stubs_are_proved_on_every_kind(chain_claims):
    assert set(map(type, chain_claims)) == KINDS, "add it to `_claims` in proofs/support/states.py"


def test_a_slot_is_current_just_if_its_claim_says_that_it_holds_the_value():
    """Stack maps are made from `is_current`, and no proof of a rule notices if it says too little."""
    for claim in SHAPES:
        assert is_current(claim) == (0 in meaning.holdings(0, claim, VALUE)), claim


def test_every_kind_is_printed_and_parsed(chain_claims):
    notation = Notation()
    assert {notation.claim(notation.show(claim)) for claim in chain_claims} == chain_claims


def test_the_fuzzer_has_a_name_for_every_kind():
    assert coverage._MODES.keys() == KINDS


@frozen
class Unknown:
    """A new kind, of which no consumer has been told."""


@pytest.mark.parametrize(
    "consumer",
    [
        type_of,
        Notation().show,
        partial(meaning.admits, value=VALUE),
        partial(meaning.holdings, 0, value=VALUE),
        partial(ClaimWriter._describe, None),
        safepoints._survives,
    ],
    ids=["type_of", "show", "admits", "holdings", "explain", "across a call"],
)
def test_a_consumer_refuses_an_unknown_kind(consumer):
    with pytest.raises(AssertionError, match="Unknown"):
        consumer(Unknown())


@pytest.fixture
def printable(monkeypatch):
    """The provers print the claims of each case."""
    show = Notation.show
    monkeypatch.setattr(Notation, "show", lambda self, item: "U" if item == Unknown() else show(self, item))


def test_an_exit_that_ignores_an_unknown_kind_is_not_proved(printable):
    frame = AbstractFrame((ANY_VALUE, Unknown(), ANY_VALUE, ANY_VALUE), linked=True)
    with unit_of(1) as b:
        b.path.restore(AbstractState((frame,)), TICKS)
        point = b.point(Reason.CAPTURED)
        with pytest.raises(AssertionError, match="Unknown"):
            with_exits(b).goal(point)


def test_the_validator_does_not_take_an_unknown_kind_on_trust(printable, monkeypatch):
    """It has been told where the value is, and the value is right. What the claim says of it is still to be shown."""

    def claim_the_unknown(b, site):
        if b.instruction.dst is not None:
            b.code.emit(Store(b.address(b.place(b.instruction.dst)), Imm(b.names.word(b.names.constant(True)))))
        finish(b, Unknown())
        return True

    def first_case(runtime):
        return {"nil?": [next(intrinsic_cases(runtime, "NilClass#nil?", 0))]}

    monkeypatch.setitem(INTRINSICS, ("NilClass#nil?", 0), claim_the_unknown)
    in_its_slot = 'raise Unstated(f"the claim {claim} has no meaning")', "return own()"
    with patched(Patch("refjit.verify.instructions.claims:held_word", *in_its_slot)):
        result = discharged(lambda: prove(first_case))
    assert result.status is Status.UNKNOWN
    assert "has no meaning" in result.detail
