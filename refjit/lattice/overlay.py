"""Resuming a caller after a specialized call: its parked claims, overlaid with what the returns agree on."""

from refjit.lattice.claims import Claim, Claims, Constant, Home, Mirrored, Stack, Unboxed, Virtual
from refjit.lattice.types import MAYBE_ABSENT

GIVEN_UP = Stack(MAYBE_ABSENT)


def widen(parked: Claims, joined: Claims) -> Claims:
    """Drops each parked claim that the callee changed. The overlay never removes a claim, so this must come first."""
    return tuple(before if before == after else GIVEN_UP for before, after in zip(parked, joined, strict=True))


def overlay(parked: Claims, joined: Claims) -> Claims:
    """A suspended frame holds no registers, so `joined` has its floats in homes."""
    return tuple(_overlay_slot(*pair) for pair in zip(parked, joined, strict=True))


def _overlay_slot(parked: Claim, joined: Claim) -> Claim:
    match parked, joined:
        case Stack() | Mirrored(), Unboxed(Home()):  # the slot has gone stale
            return joined
        case Stack(), Constant() | Virtual() | Mirrored(Home()) | Stack():
            return joined
    return parked
