"""A join describes both of its edges, and each can be bridged to it without a guard.

A return state is the claim of a one-slot frame, so these are its theorems too. A bridge from `C` to `S` stores the
literal: on a return edge, that is the surrender write.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from attrs import evolve

from refjit.abi.layout import ClassId
from refjit.lattice.bridge import bridge
from refjit.lattice.claims import ANY_VALUE, DEAD, Claim, Claims, Constant, Home, Kind, Unboxed, Virtual
from refjit.lattice.join import join
from refjit.lattice.state import AbstractFrame, AbstractState, VirtualObject, escaping, join_states
from refjit.verify.chains import flattened, room_from
from refjit.verify.judgement import Judgement
from refjit.verify.shapes import EVERY_SHAPE, TRICKY_CONSTANTS, frames, numbered
from refjit.verify.theorem import Case, cases, theorem

from ._merges import arrives, chain_pairs, flag_pairs, keeps_to, rooms, state_arrives

REAL = tuple(shape for shape in EVERY_SHAPE if not shape.startswith("O"))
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
    joined = join(left, right, room_from(0, pool))
    for edge in (left, right):
        yield Judgement(edge, left=left, right=right, join=joined).admitted_by(joined)


def both_edges_reach_the_join(left: Claims, right: Claims, pool: int) -> Iterator[Judgement]:
    """Each edge has a bridge without guards, after which the join describes the machine. The join keeps to the pool
    and gives no slot another's home.
    """
    room = room_from(0, pool)
    joined = join(left, right, room)
    yield Judgement(left=left, right=right, join=joined).require(keeps_to(joined, room), "a float is out of place")
    for edge in (left, right):
        yield arrives(edge, bridge(edge, joined), joined, left=left, right=right, join=joined, edge=edge)


theorem("join", tricky_constants + one_slot + three_slots)(both_edges_reach_the_join)
theorem("join", two_slots, name="both_edges_reach_a_mixed_join")(both_edges_reach_the_join)


@theorem("join", chain_pairs + flag_pairs)
def both_chains_reach_the_join(left: AbstractState, right: AbstractState) -> Iterator[Judgement]:
    """The same for a chain: no frame's bridge disturbs another frame, and a flag is kept only if both edges have it."""
    joined = join_states(left, right, rooms(left))
    for edge in (left, right):
        yield state_arrives(edge, joined, left=left, right=right, join=joined, edge=edge)


def _with_objects() -> Iterator[AbstractState]:
    first, second, key = Virtual(0), Virtual(1), Constant(Kind.SYMBOL, 7)
    slots: list[Claim] = [first, second, ANY_VALUE, DEAD]
    fields: list[Claim] = [first, second, Unboxed(Home(2)), Constant(Kind.FLOAT, 0), Constant(Kind.FLOAT, 1 << 63)]
    firsts = [VirtualObject(ClassId.ARRAY, (field,)) for field in fields]
    firsts += [VirtualObject(ClassId.ARRAY, ()), VirtualObject(ClassId.HASH, (ANY_VALUE,), (key,))]
    firsts += [VirtualObject(ClassId.HASH, (ANY_VALUE,), (evolve(key, payload=8),)), VirtualObject(99, (ANY_VALUE,))]
    for outer, inner, described in product(slots, slots, firsts):
        objects = {first: described, second: VirtualObject(ClassId.ARRAY, (first,))}
        if described is firsts[0] or {outer, inner} & {first, second}:
            yield AbstractState((AbstractFrame((outer,)), AbstractFrame((inner,))), objects).pruned()


@cases("2 frames of 1 slot and 2 virtual objects of up to 1 field: shared, nested, cyclic, and of unlike shapes")
def object_pairs() -> Iterable[Case]:
    return product(list(_with_objects()), repeat=2)


def _materialized(state: AbstractState, virtuals: list[Virtual]) -> AbstractState:
    """What allocating some objects does to the claims. The code that allocates them is the `chain` family's."""
    for owner in state.owners():
        state = state.with_claims(owner, tuple(ANY_VALUE if each in virtuals else each for each in state.claims(owner)))
    return evolve(state, objects={virtual: kept for virtual, kept in state.objects.items() if virtual not in virtuals})


@theorem("join", object_pairs)
def objects_escape_or_join(left: AbstractState, right: AbstractState) -> Iterator[Judgement]:
    """An escaping object takes along all that it refers to. Once none is left, both states reach their join, in which
    every virtual object that is referred to is described.
    """
    while any(escapes := (escaping(left, right), escaping(right, left))):
        for edge, virtuals in zip((left, right), escapes, strict=True):
            inside = {claim for virtual in virtuals for claim in edge.claims(virtual) if isinstance(claim, Virtual)}
            yield Judgement(edge=edge).require(inside <= set(virtuals), "an allocated object refers to a virtual one")
            yield Judgement(edge=edge).require(len(set(virtuals)) == len(virtuals), "an object is built twice")
        left, right = _materialized(left, escapes[0]), _materialized(right, escapes[1])
    joined = join_states(left, right, rooms(left)).pruned()
    described = all(claim in joined.objects for claim in flattened(joined) if isinstance(claim, Virtual))
    for edge in (left, right):
        judgement = state_arrives(edge, joined, left=left, right=right, join=joined, edge=edge)
        yield judgement.require(described, "a virtual object has no description")
