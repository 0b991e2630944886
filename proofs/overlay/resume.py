"""Resuming a caller: from the callee's return edges, through their join and bridges, to the caller's next instruction.

A return edge here is a chain of three frames: an outer frame, the caller, and the result.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import product

from attrs import evolve

from refjit.abi.layout import ClassId
from refjit.compiler.storage import CACHE_REGISTERS
from refjit.lattice.claims import DEAD, NIL, Cached, Claim, Constant, Home, Unboxed, Virtual, location_of, type_of
from refjit.lattice.resume import result_claim, resume
from refjit.lattice.state import AbstractFrame, AbstractState, VirtualObject, join_states
from refjit.verify.chains import bridge_each_owner, first_slot, flattened
from refjit.verify.judgement import Judgement, Simulation
from refjit.verify.shapes import EVERY_SHAPE, MERGED_SHAPES, frames, numbered
from refjit.verify.theorem import Case, cases, theorem

from ..support.merges import POOL, edge_reaches, flagged, implies_flags, pools

DST = 1  # the caller's temporary that takes the result
RESULT = 3  # the result's slot in the flattened chain

OUTER = ("S(Value)", "C(float)", "F")
CALLER = ("S(Float)", "C(float)", "Sf(Float)")
RESULTS = ("R(Float)", "F")
SEVERAL = ("S(Float)", "C(float)", "C(nil)", "F", "Sf(Float)", "Sf(Fixnum)")
REAL = tuple(shape for shape in MERGED_SHAPES if not shape.startswith("O("))
VALUES = tuple(shape for shape in EVERY_SHAPE if shape != "V" and not shape.startswith("O("))
HELD = tuple(shape for shape in VALUES if shape[0] in "RCF")  # what a return leaves its result as
PLAIN = ("C(nil)",)


def _returns(side: str, outer: Sequence[str], caller: Sequence[str], results: Sequence[str]) -> list[AbstractState]:
    """Only the result can be in a register."""
    slots = [frames(shapes, 1, (), homes=True, side=side, base=base) for base, shapes in enumerate((outer, caller))]
    returned = frames(results, 1, numbered(POOL), homes=True, side=side, base=RESULT)
    return [
        AbstractState((AbstractFrame(first), AbstractFrame((*second, DEAD)), AbstractFrame(result)))
        for first, second, result in product(*slots, returned)
    ]


def _with_object(state: AbstractState, field: Claim) -> AbstractState:
    """The outer frame and the result are one virtual object."""
    virtual = Virtual(0)
    state = state.with_claims(0, (virtual,)).with_claims(2, (virtual,))
    return state.with_objects({virtual: VirtualObject(ClassId.ARRAY, (field,))})


def _with_objects(side: str) -> list[AbstractState]:
    fields = frames(OUTER, 1, (), homes=True, side=side, base=RESULT + 1)
    return [_with_object(state, field) for state in _returns(side, PLAIN, CALLER, PLAIN) for (field,) in fields]


@cases("2 to 4 frames; every claim in the caller, or as the result; any flags; a virtual object")
def joins() -> Iterable[Case]:
    states = [*_returns("a", OUTER, REAL, RESULTS), *_returns("a", OUTER, CALLER, VALUES), *_with_objects("a")]
    for flags in flagged("a"):
        chain = [evolve(frame, claims=(NIL, DEAD)[: 1 + depth]) for depth, frame in enumerate(flags.frames)]
        states.append(flags.with_frames((*chain, AbstractFrame((NIL,)))))
    for state in _returns("a", PLAIN, CALLER, RESULTS):
        states += [state.with_frames(state.frames[1:]), state.with_frames((state.frames[0], *state.frames))]
    return product(states, (DST, None))


def _outlives_its_frame(result: Claim) -> bool:
    if isinstance(result, Cached):
        return result.register in range(len(CACHE_REGISTERS))
    return isinstance(result, (Constant, Virtual)) or result in [Unboxed(each) for each in numbered(POOL)]


def _resumes(machine: Simulation, joined: AbstractState, dst: int | None) -> Judgement:
    """`machine` is at the join. The result's one load is modelled here: `refjit check` tests the code for it."""
    resumed = resume(joined, dst)
    machine.shown["resumed"] = resumed
    *callers, returned = joined.frames
    if [len(frame.claims) for frame in resumed.frames] != [len(frame.claims) for frame in callers]:
        return machine.require(False, "these are not the callers' frames")

    (claim,), slot = returned.claims, first_slot(joined, len(callers))
    held = result_claim(claim)
    if isinstance(held, Unboxed):
        machine.load(held.location, location_of(claim) or slot)
    elif isinstance(held, Cached) and not isinstance(claim, Cached):
        machine.load(f"r{held.register}", slot)

    # To compare slot by slot, the result is taken back out of `dst`. That is exact unless its claim names a slot.
    caller = list(resumed.frames[-1].claims)
    result: Claim = DEAD
    if dst is not None:
        result, caller[dst] = caller[dst], DEAD
        machine.require(_outlives_its_frame(result), "the result is left behind")
        machine.require(type_of(result) == type_of(claim), "the result loses its type")
    aligned = resumed.with_claims(len(callers) - 1, tuple(caller))
    aligned = aligned.with_frames((*aligned.frames, evolve(returned, claims=(result,))))
    for before, after in zip(callers, resumed.frames, strict=True):
        machine.require(after.linked == before.linked, "a header is claimed or forgotten with no code run")
    return implies_flags(machine.described_by(flattened(aligned)), joined, aligned)


@theorem("overlay", joins)
def resuming_describes_the_return(joined: AbstractState, dst: int | None) -> Iterator[Judgement]:
    """Resuming from the joined claims is sound: a machine that they describe is described by the resumed state, in
    every frame, once the result is in its register. Nothing about the parked frame is assumed.
    """
    yield _resumes(Simulation(flattened(joined), joined=joined), joined, dst)


def _edges(sides: str, *shapes: Sequence[str]) -> Iterable[Case]:
    """A return leaves its result where it will outlive the frame."""

    def edges(side: str) -> list[AbstractState]:
        states = _returns(side, *shapes)
        return [state for state in states if not isinstance(location_of(state.claims(2)[0]), Home)]

    return product(*map(edges, sides))


@cases(f"2 returns of 3 frames: {' '.join(OUTER)} outside, {' '.join(CALLER)} in the caller, {' '.join(RESULTS)} last")
def whole_chains() -> Iterable[Case]:
    return _edges("ab", OUTER, CALLER, RESULTS)


@cases("2 returns with every claim in the caller, or as the result, or with a virtual object")
def single_slots() -> Iterable[Case]:
    yield from _edges("ab", PLAIN, REAL, PLAIN)
    yield from _edges("ab", PLAIN, PLAIN, HELD)
    yield from product(_with_objects("a"), _with_objects("b"))


@cases(f"3 returns from {' '.join(SEVERAL)} in the caller")
def three_returns() -> Iterable[Case]:
    return _edges("abc", PLAIN, SEVERAL, PLAIN)


@theorem("overlay", whole_chains + single_slots + three_returns)
def every_return_reaches_the_resumed_caller(*returns: AbstractState) -> Iterator[Judgement]:
    """Whichever return is taken, its bridge to the join of them all has no guard, and the resumed state then describes
    the machine in every frame. So a constant is either kept by every return or stored by each that had it.
    """
    joined = reduce(partial(join_states, pool=pools(returns[0])), returns)
    for edge in returns:
        steps = bridge_each_owner(edge, joined)
        machine = edge_reaches(flattened(edge), steps, flattened(joined), returns=list(returns), edge=edge, join=joined)
        yield _resumes(machine, joined, DST)
