"""Spill homes: how they are issued, and how a frame frees its registers for a call."""

from collections.abc import Callable, Hashable, Iterable

from refjit.lattice.claims import Cached, Claim, Claims, Home, Mirrored, Register, Stack, Unboxed, location_of, type_of


class Ledger:
    """Issues a unit's homes. None is reused, since code on another path may still refer to it."""

    def __init__(self) -> None:
        self.issued: dict[Hashable, Home] = {}

    def home(self, owner: Hashable) -> Home:
        return self.issued.get(owner) or self.issued.setdefault(owner, Home(len(self.issued)))


def park(claims: Claims, home_of: Callable[[int], Home]) -> Claims:
    """The claims of a frame that is about to be suspended under an inlined callee. Floats stay unboxed."""
    return tuple(_parked(claim, slot, home_of) for slot, claim in enumerate(claims))


def _parked(claim: Claim, slot: int, home_of: Callable[[int], Home]) -> Claim:
    match claim:
        case Unboxed(Register()):
            return Unboxed(home_of(slot))
        case Mirrored(Register(), kind):
            return Mirrored(home_of(slot), kind)
        case Cached():
            return Stack(type_of(claim))
    return claim


def save_area(claims: Iterable[Claim]) -> dict[Register, int]:
    """The registers that a real call must save, each with its index in the save area."""
    live = {location for location in map(location_of, claims) if isinstance(location, Register)}
    return {register: rank for rank, register in enumerate(sorted(live, key=lambda register: register.index))}
