"""Judges another JIT's answer by what it means, exactly as the proofs judge refjit's own."""

from attrs import asdict

from refjit.abi.words import bits_float
from refjit.lattice.bridge import Guard, LoadLiteral, Step
from refjit.lattice.claims import DEAD, Cached, Claim, Claims, Stack, Virtual, type_of
from refjit.lattice.notation import Notation
from refjit.lattice.types import Declared
from refjit.model.errors import BadInput
from refjit.oracle.ask_question import Answer, ReturnEdge
from refjit.verify.counterexample import counterexample, describes_something
from refjit.verify.judgement import Judgement, Simulation
from refjit.verify.meaning import rounds
from refjit.verify.terms import both


def judge_join(left: Claims, right: Claims, proposed: Claims, notation: Notation) -> Answer:
    """An edge with an empty type is never taken, as at the start of a type inference."""
    edges = {"left": left, "right": right}
    taken = [name for name, edge in edges.items() if not _has_empty_type(edge)] or list(edges)
    judgements = [
        Judgement(edges[name], left=left, right=right, proposed=proposed, edge=name).admitted_by(proposed)
        for name in taken
    ]
    return _verdict(judgements, notation, f"the {taken[0]} edge; the other has an empty type" * (len(taken) == 1))


def _has_empty_type(claims: Claims) -> bool:
    return any(isinstance(type, Declared) and type.is_empty for type in map(type_of, claims))


def judge_bridge(source: Claims, proposed: list[Step], target: Claims, notation: Notation) -> Answer:
    return _verdict(
        [Simulation(source, **{"from": source, "to": target}).after(proposed).described_by(target)], notation
    )


def admits_all(wide: Claim, narrow: Claim) -> bool:
    return counterexample(Judgement((narrow,)).admitted_by((wide,))) is None


def judge_overlay(parked: Claims, joined: Claims, proposed: Claims, notation: Notation) -> Answer:
    judgement = Simulation(joined, parked=parked, joined=joined, proposed=proposed).described_by(proposed)
    covers = 'only that "proposed" follows from "joined", which is taken on trust; ask "resume" to check the returns'
    return _verdict([judgement], notation, covers)


def judge_resume(edges: list[ReturnEdge], writes: list[list[Step]], resumed: Claims, notation: Notation) -> Answer:
    paths = _paths(edges)
    if not (verdict := _verdict(paths, notation))["sound"]:
        return verdict
    judgements: list[Judgement] = [
        _at_return(edge, resumed).after(steps).described_by(resumed) for edge, steps in zip(edges, writes, strict=True)
    ]
    trusted = "its claims on the slots that it assigns" if paths else 'its own claims, since there is no "parked"'
    return _verdict(judgements, notation, f"each return given, through its writes; taken on trust are {trusted}")


def _at_return(edge: ReturnEdge, resumed: Claims) -> Simulation:
    """A slot that was not assigned has its parked value, but only in the places that the edge claims."""
    machine = Simulation(edge.claims, edge=edge.name, returned=edge.claims, proposed=resumed)
    if edge.path:
        machine.assume(edge.path.parked)
        for guard in (step for step in edge.path.steps if isinstance(step, Guard)):
            machine.assume(tuple(Stack(guard.type) if slot == guard.slot else DEAD for slot in range(len(resumed))))
        if not describes_something(machine):
            raise BadInput(f'"{edge.name}" describes no machine: an assigned slot shares a place that it cannot equal')
    return machine


def require_paths(edges: list[ReturnEdge], notation: Notation) -> None:
    """refjit's own answer would be wrong too, from a return edge that is false."""
    if found := _verdict(_paths(edges), notation).get("counterexample"):
        raise BadInput(f'"{found["claims"]["edge"]}" does not follow from "parked": {found["problem"]}')


def _paths(edges: list[ReturnEdge]) -> list[Judgement]:
    return [
        Simulation(path.parked, edge=edge.name, parked=path.parked, returned=path.returned)
        .after(path.steps)
        .described_by(path.returned)
        for edge in edges
        if (path := edge.path)
    ]


def judge_write_back(frame: Claims, proposed: list[Step], notation: Notation) -> Answer:
    virtual = any(isinstance(claim, Virtual) for claim in frame)
    covers = "every slot but those of virtual objects, which no step can allocate" if virtual else "every slot"
    return _verdict([Simulation(frame, frame=frame).after(proposed).written_back()], notation, covers)


def _assume_conversions(judgement: Judgement) -> None:
    """A declared type may hold a single Integer, whose f64 a step can then load as a literal."""
    loaded = [bits_float(step.bits) for step, _ in judgement.trace if isinstance(step, LoadLiteral)]
    if any(isinstance(type_of(claim), Declared) for claim in judgement.source):
        for number in filter(float.is_integer, loaded):
            judgement.premises[0] = both(judgement.premises[0], rounds(int(number)))


def _verdict(judgements: list[Judgement], notation: Notation, covers: str = "") -> Answer:
    """A counterexample stands by itself. `covers` says how far the lack of one goes."""
    for judgement in judgements:
        if _has_empty_type(judgement.source):
            raise BadInput("a frame describes no machine: it has an empty type")
        if any(isinstance(claim, Cached) for claim in judgement.source) and not describes_something(judgement):
            raise BadInput("a frame describes no machine: slots that share a register have no value in common")
    for judgement in judgements:
        _assume_conversions(judgement)
        if found := counterexample(judgement, notation):
            return {"sound": False, "counterexample": asdict(found) | {"text": str(found)}}
    return {"sound": True, "covers": covers} if covers else {"sound": True}
