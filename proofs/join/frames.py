"""Joining the claims of one frame."""

from collections.abc import Iterable, Iterator
from itertools import product

from refjit.lattice.bridge import bridge
from refjit.lattice.claims import Claims, Unboxed
from refjit.lattice.join import join
from refjit.verify.chains import pool_from
from refjit.verify.judgement import Judgement
from refjit.verify.shapes import EVERY_SHAPE, TRICKY_CONSTANTS, frames, numbered
from refjit.verify.theorem import Case, cases, theorem

from ..support.merges import edge_reaches, floats_are_in_place

REAL = tuple(shape for shape in EVERY_SHAPE if not shape.startswith("O("))
MIXED = ("S(Value)", "S(Float)", "C(float)", "C(integer)", "F", "Sf(Float)", "Sf(Fixnum)")


def _edges(shapes: tuple[str, ...], slots: int, pools: Iterable[int], *, homes: bool) -> Iterator[Case]:
    for pool in pools:
        yield from product(*(frames(shapes, slots, numbered(pool), homes=homes, side=side) for side in "ab"), [pool])


@cases("1 slot, every claim but O, pools of 0 and 2 registers")
def one_slot() -> Iterable[Case]:
    return _edges(REAL, 1, (0, 2), homes=True)


@cases(f"2 slots from {' '.join(MIXED)}, pools of 0 to 2 registers")
def two_slots() -> Iterable[Case]:
    return _edges(MIXED, 2, (0, 1, 2), homes=True)


@cases("3 slots from S(Float) C(float) F, pools of 2 and 3 registers")
def three_slots() -> Iterable[Case]:
    return _edges(("S(Float)", "C(float)", "F"), 3, (2, 3), homes=False)


@cases(f"{len(TRICKY_CONSTANTS)} edge values, against each other and against a shared register")
def tricky_constants() -> Iterable[Case]:
    shared = Unboxed(numbered(1)[0])
    for first, second in product(TRICKY_CONSTANTS, repeat=2):
        yield from [((first,), (second,), 1), ((shared, shared), (first, second), 2)]


@theorem("join", tricky_constants + one_slot)
def join_admits_both_edges(left: Claims, right: Claims, pool: int) -> Iterator[Judgement]:
    """The join admits every tuple of values that either edge admits."""
    joined = join(left, right, pool_from(0, pool))
    for edge in (left, right):
        yield Judgement(edge, left=left, right=right, join=joined).admitted_by(joined)


def both_edges_reach_the_join(left: Claims, right: Claims, pool: int) -> Iterator[Judgement]:
    """Each edge has a bridge without guards, after which the join describes the machine. The join uses only
    the pool's registers, and gives no slot another's home.
    """
    registers = pool_from(0, pool)
    joined = join(left, right, registers)
    yield Judgement(left=left, right=right, join=joined).require(
        floats_are_in_place(joined, registers), "a float is out of place"
    )
    for edge in (left, right):
        yield edge_reaches(edge, bridge(edge, joined), joined, left=left, right=right, join=joined, edge=edge)


theorem("join", tricky_constants + one_slot + three_slots)(both_edges_reach_the_join)
theorem("join", two_slots, name="both_edges_reach_a_mixed_join")(both_edges_reach_the_join)
