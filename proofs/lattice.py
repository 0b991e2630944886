"""Types and claims are join-semilattices of finite height, so a loop's fixpoint exists and is reached.

For frames the laws hold up to `equiv`, which forgets where floats are. `a <= b` means `equiv(join(a, b), b)`.
"""

from collections.abc import Iterable, Iterator
from itertools import permutations, product

from attrs import evolve

from refjit.abi.layout import ClassId
from refjit.lattice.bridge import bridge
from refjit.lattice.claims import (
    ABSENT,
    ANY_VALUE,
    DEAD,
    FALSE,
    NIL,
    TRUE,
    Claim,
    Claims,
    Constant,
    Dead,
    Kind,
    Mirrored,
    Number,
    Stack,
    Unboxed,
    Virtual,
    type_of,
)
from refjit.lattice.join import equiv, join, join_claims
from refjit.lattice.state import AbstractFrame, AbstractState, Owner, VirtualObject, equiv_states, join_states
from refjit.lattice.types import MAYBE_ABSENT, VALUE, NilOr, Type, is_subtype, join_types
from refjit.verify.chains import room_from
from refjit.verify.judgement import Judgement
from refjit.verify.meaning import first_sharers
from refjit.verify.shapes import EVERY_SHAPE, MERGED_SHAPES, frames, numbered, types, unknown
from refjit.verify.theorem import Case, cases, theorem

from ._merges import arrives, chain_pairs, flag_pairs, flagged, rooms, state_arrives

SHARING = ("S(Float)", "C(float)", "F", "Sf(Float)")
ROOM = room_from(0, registers=3)
HEIGHT_PER_SLOT = 7


@cases("every type")
def type_triples() -> Iterable[Case]:
    return product(*(types(side).values() for side in "abc"))


@theorem("lattice", type_triples)
def types_form_a_semilattice(a: Type, b: Type, c: Type) -> Iterator[Judgement]:
    """`is_subtype` is a partial order that implies inclusion, and `join_types` is its least upper bound."""
    joined = join_types(a, b)
    law = Judgement((Stack(a),), a=a, b=b, c=c, join=joined).admitted_by((Stack(joined),))
    if is_subtype(a, b):
        law.admitted_by((Stack(b),))
        law.require(is_subtype(a, c) or not is_subtype(b, c), "the order is not transitive")
        law.require(a == b or not is_subtype(b, a), "the order is not antisymmetric")
    law.require(is_subtype(a, a), "the order is not reflexive")
    law.require(is_subtype(a, joined) and is_subtype(b, joined), "the join is no upper bound")
    yield law.require(is_subtype(joined, c) or not (is_subtype(a, c) and is_subtype(b, c)), "the join is not least")


@cases("each of them")
def named_claims() -> Iterable[Case]:
    constants = [(NIL, Kind.NIL), (TRUE, Kind.TRUE), (FALSE, Kind.FALSE), (ABSENT, Kind.ABSENT)]
    return [(ANY_VALUE, Stack(VALUE)), *((named, Constant(kind)) for named, kind in constants)]


@theorem("lattice", named_claims)
def named_claims_mean_their_names(named: Claim, meant: Claim) -> Iterator[Judgement]:
    """The claims that the compiler knows by name, such as `NIL`, admit just the values that their names say."""
    for source, target in permutations([(named,), (meant,)]):
        yield Judgement(source, named=named, meant=meant).admitted_by(target)


@cases("every claim")
def claim_triples() -> Iterable[Case]:
    return product(*([claim for (claim,) in frames(EVERY_SHAPE, 1, (), homes=True, side=side)] for side in "abc"))


@theorem("lattice", claim_triples)
def claims_associate(a: Claim, b: Claim, c: Claim) -> Iterator[Judgement]:
    """The join of one slot's claims is associative."""
    first, second = join_claims(join_claims(a, b), c), join_claims(a, join_claims(b, c))
    yield Judgement(a=a, b=b, c=c).require(first == second, "(a, b), c gives {}, but a, (b, c) gives {}", first, second)


@cases(f"2 slots from {' '.join(SHARING)}, 1 register")
def frame_triples() -> Iterable[Case]:
    return product(*(frames(SHARING, 2, numbered(1), homes=False, side=side) for side in "abc"))


@theorem("lattice", frame_triples)
def frames_associate(a: Claims, b: Claims, c: Claims) -> Iterator[Judgement]:
    """Given a register for each slot, the join of frames is associative and respects `equiv`, sharing included."""
    with_a, with_b = join(a, c, ROOM), join(b, c, ROOM)
    first, second = join(join(a, b, ROOM), c, ROOM), join(a, with_b, ROOM)
    law = Judgement(a=a, b=b, c=c)
    law.require(equiv(first, second), "(a, b), c gives {}, but a, (b, c) gives {}", first, second)
    yield law.require(not equiv(a, b) or equiv(with_a, with_b), "a and b are equivalent, but join c differently")


@cases(f"1 slot, every claim that a merge can make; 2 slots from {' '.join(SHARING)}, 2 registers and homes")
def frame_pairs() -> Iterable[Case]:
    for shapes, slots in ((MERGED_SHAPES, 1), (SHARING, 2)):
        yield from product(*(frames(shapes, slots, numbered(2), homes=True, side=side) for side in "ab"))


@theorem("lattice", frame_pairs)
def frames_form_a_semilattice(a: Claims, b: Claims) -> Iterator[Judgement]:
    """The join is idempotent and commutative, and so an upper bound in an antisymmetric order. Equivalent frames
    differ only by a bridge without guards.
    """
    joined = join(a, b, ROOM)
    law = Judgement(a=a, b=b, join=joined)
    law.require(join(a, a, ROOM) == a, "the join is not idempotent")
    law.require(equiv(joined, join(b, a, ROOM)), "the join is not commutative")
    yield law.require(equiv(join(a, joined, ROOM), joined), "the join is no upper bound")
    if equiv(a, b):
        yield arrives(a, bridge(a, b), b, a=a, b=b)


@cases("1 slot, every claim")
def claim_pairs() -> Iterable[Case]:
    return product(*(frames(EVERY_SHAPE, 1, numbered(1), homes=True, side=side) for side in "ab"))


@theorem("lattice", claim_pairs)
def equivalent_claims_admit_the_same(a: Claims, b: Claims) -> Iterator[Judgement]:
    """`equiv` forgets where a value is, and nothing about what it is."""
    if equiv(a, b):
        yield Judgement(a, a=a, b=b).admitted_by(b)


def _rank(claim: Claim) -> int:
    match claim:
        case Constant() | Virtual():
            return 0
        case Mirrored():
            return 2 if claim.kind is Number.EITHER else 1
        case Unboxed():
            return 3
        case Dead():
            return HEIGHT_PER_SLOT
    type = type_of(claim)
    return 6 if type is MAYBE_ABSENT else 5 if type is VALUE else 4 if isinstance(type, NilOr) else 2


def _height(claims: Claims) -> int:
    """Between 0 and HEIGHT_PER_SLOT for each slot. Sharing is knowledge too, so it lowers a frame."""
    return sum(map(_rank, claims)) - sum(first != slot for slot, first in enumerate(first_sharers(claims)))


@theorem("lattice", frame_pairs)
def height_is_finite(head: Claims, back_edge: Claims) -> Iterator[Judgement]:
    """A join that changes a loop's head raises it, and it can rise at most 7 times for each slot."""
    for pool in (0, 2):
        joined = join(head, back_edge, room_from(0, pool))
        rises = 0 <= _height(head) < _height(joined) <= HEIGHT_PER_SLOT * len(head)
        law = Judgement(head=head, back_edge=back_edge, join=joined)
        yield law.require(rises or equiv(joined, head), "the head changes without rising")


@theorem("lattice", chain_pairs + flag_pairs)
def fixpoint_has_a_bridge(head: AbstractState, back_edge: AbstractState) -> Iterator[Judgement]:
    """When the fixpoint test passes, the back edge reaches the head without a guard, in every frame of the chain.
    It does pass once the back edge has been joined in.
    """
    joined = join_states(head, back_edge, rooms(head))
    settled = equiv_states(join_states(joined, back_edge, rooms(head)), joined)
    yield Judgement(head=head, back_edge=back_edge).require(settled, "joining the same edge again changes the head")
    if equiv_states(joined, head):
        yield state_arrives(back_edge, head, head=head, back_edge=back_edge)


@cases("2 frames with any flags and ivar room, and a virtual object")
def owned() -> Iterable[Case]:
    objects = {Virtual(0): VirtualObject(unknown("class"), (ANY_VALUE,), (NIL,))}
    for state in flagged("a"):
        yield from product([evolve(state, objects=objects)], (0, 1, Virtual(0)))


@theorem("lattice", owned)
def states_change_only_where_asked(state: AbstractState, owner: Owner) -> Iterator[Judgement]:
    """Giving one frame or virtual object new claims changes no other claim, and no flag."""
    changed = state.with_claims(owner, (DEAD,))
    law = Judgement(state=state, changed=changed).require(changed.claims(owner) == (DEAD,), "the claims are not taken")
    for other in state.owners():
        law.require(other == owner or changed.claims(other) == state.claims(other), "{} changes too", other)
    yield law.require(_without_claims(changed) == _without_claims(state), "something else changes too")


def _without_claims(state: AbstractState) -> AbstractState:
    objects = {virtual: evolve(described, fields=()) for virtual, described in state.objects.items()}
    return evolve(state, frames=tuple(evolve(frame, claims=()) for frame in state.frames), objects=objects)


@cases("the defaults")
def fresh_states() -> Iterable[Case]:
    return [(AbstractState((AbstractFrame(()),), {Virtual(0): VirtualObject(ClassId.ARRAY, ())}),)]


@theorem("lattice", fresh_states)
def a_new_state_assumes_nothing(state: AbstractState) -> Iterator[Judgement]:
    """A new frame is on the stack with no header and no known ivar table, and no version has been checked."""
    (frame,), (described,) = state.frames, state.objects.values()
    assumed = frame.linked or frame.ivar_room or state.methods_checked or state.constants_checked
    yield Judgement(state=state).require(frame.no_capture and described.keys == () and not assumed, "it assumes more")
