"""Code that passes its version guard has only true assumptions, whatever has been defined, salvaged or evicted.

The proof is by induction: `invariant` holds of a unit when it is admitted, and every event keeps it.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product

import z3
from attrs import evolve

from refjit.abi.layout import StateField, Trap
from refjit.codegen.code import Code, shared
from refjit.codegen.lir import Mem, Reg
from refjit.compiler.assumptions import check_constants, check_methods
from refjit.compiler.builder import Builder
from refjit.lattice.claims import ANY_VALUE
from refjit.lattice.state import AbstractFrame, AbstractState
from refjit.runtime.invalidation import MAX_DEFERRALS
from refjit.verify.integers import any_unsigned
from refjit.verify.judgement import Judgement
from refjit.verify.lir.paths import Program
from refjit.verify.lir.semantics import WORD, Outcome
from refjit.verify.lir.sequences import Check, Regions, changes_only, ends_at, same, sequence_goal
from refjit.verify.obligation import Goals, obligation
from refjit.verify.theorem import Case, cases, theorem

from ._stubs import DONE, linked, return_label
from ._units import unit_of
from ._worlds import CONSTANTS, METHODS, OPERATORS, Answer, Scene, Snapshot


def invariant(state: Snapshot) -> bool:
    version, own = state.constant_version, state.unit_constant_version
    return (
        # Operators have no guard: while the unit can run, they hold, and it is watched.
        ((state.discarded and not state.running) or (state.watched and state.holds(*OPERATORS)))
        # Its class version is never ahead, and is behind unless its methods hold.
        and state.unit_class_version <= state.class_version
        and (state.holds(*METHODS) or state.unit_class_version < state.class_version)
        # A constant that does not hold has an epoch after the unit's version, and no epoch is ahead.
        and own <= version
        and all(epoch <= version for epoch in state.epochs.values())
        and all(state.holds(name) or any(state.epochs.get(key, 0) > own for key in (name, None)) for name in CONSTANTS)
    )


def _keeps(before: Snapshot, event: str, after: Snapshot) -> Judgement:
    law = Judgement(before=before, event=event, after=after)
    return law.require(invariant(after), "the invariant is broken")


def _changes(*names: str) -> list[dict[str, Answer]]:
    return [dict(zip(names, answers, strict=True)) for answers in product(Answer, repeat=len(names))]


_VERSIONS = [any_unsigned(name, 62) for name in ("classes", "unit_classes", "constants", "unit_constants")]
_EPOCHS: dict[str | None, int] = {key: any_unsigned(f"epoch_{key}", 62) for key in (*CONSTANTS, None)}
_STALE: list[dict[str, Answer]] = [
    {},
    *({name: answer} for name in (*METHODS, *CONSTANTS) for answer in (Answer.ANOTHER, Answer.NOTHING)),
    {"m": Answer.ANOTHER, "A": Answer.ANOTHER, "B": Answer.NOTHING},
]
_BOUNDS = "all versions below 2**62; a unit with 2 methods, 1 operator and 2 constants"


def _snapshot(changed: dict[str, Answer], epochs: Iterable[str | None] = _EPOCHS) -> Snapshot:
    classes, unit_classes, constants, unit_constants = _VERSIONS
    return Snapshot(changed, classes, unit_classes, constants, unit_constants, {key: _EPOCHS[key] for key in epochs})


@cases(f"{_BOUNDS}, at each stage of its life")
def lives() -> Iterable[Case]:
    for changed, flags in product([{}, _STALE[-1], {"+": Answer.ANOTHER}], product((False, True), repeat=3)):
        yield (evolve(_snapshot(changed, [None]), watched=flags[0], discarded=flags[1], running=flags[2]),)


@cases(f"{_BOUNDS}, up to 3 of them stale")
def staleness() -> Iterable[Case]:
    for changed, epochs, deferrals in product(_STALE, [(), ("A",), ("B", None), _EPOCHS], (0, MAX_DEFERRALS)):
        yield (evolve(_snapshot(changed, epochs), deferrals=deferrals),)


@theorem("invalidation", lives + staleness)
def a_passing_guard_means_true_assumptions(state: Snapshot) -> Iterator[Judgement]:
    """Under the invariant, a unit whose version word is current has only true assumptions. A new unit has both."""
    if invariant(state):
        law = Judgement(state=state)
        law.require(state.unit_class_version != state.class_version or state.holds(*METHODS), "a method is wrong")
        yield law.require(
            state.unit_constant_version != state.constant_version or state.holds(*CONSTANTS), "a constant is wrong"
        )
    if all(epoch <= state.constant_version for epoch in state.epochs.values()) and not state.changed:
        scene = Scene(evolve(state, watched=False, discarded=False))
        scene.events.admit(scene.unit)
        yield _keeps(state, "admit", scene.snapshot())


@theorem("invalidation", lives)
def definitions_keep_the_invariant(before: Snapshot) -> Iterator[Judgement]:
    """Defining methods keeps it: a changed operator discards the unit and converts its frames, as tracing does."""
    if invariant(before):
        for answers in _changes(*METHODS, *OPERATORS):
            scene = Scene(before)
            scene.redefine(answers)
            scene.events.methods_changed()
            yield _keeps(before, "define methods", scene.snapshot())
        scene = Scene(before)
        scene.events.tracing_started()
        after = scene.snapshot()
        yield _keeps(before, "trace", after).require(after.discarded and not after.running, "compiled code runs on")


@theorem("invalidation", staleness)
def constant_changes_keep_the_invariant(before: Snapshot) -> Iterator[Judgement]:
    """Setting or removing a constant keeps it, and so does an event that may change every constant."""
    if not before.deferrals and invariant(before):
        for name, changed in (("A", ["A"]), ("B", ["B"]), (None, CONSTANTS)):
            for answers in _changes(*changed):
                scene = Scene(before)
                scene.redefine(answers)
                scene.events.constant_changed(name)
                yield _keeps(before, f"change {name or 'any constant'}", scene.snapshot())


@theorem("invalidation", lives + staleness)
def salvage_is_exact(before: Snapshot) -> Iterator[Judgement]:
    """Salvage keeps the invariant, and succeeds just when the assumptions hold. The unit's guard then passes."""
    if invariant(before):
        for kind, names in (("methods", METHODS), ("constants", CONSTANTS)):
            scene = Scene(before)
            salvage = getattr(scene.events, f"salvage_{kind}")
            salvage(scene.bystander)
            salvaged, after = salvage(scene.unit), scene.snapshot()
            passes = {
                "methods": after.unit_class_version == after.class_version,
                "constants": after.unit_constant_version == after.constant_version,
            }[kind]
            law = _keeps(before, f"salvage {kind}", after).require(passes or not salvaged, "the guard still fails")
            yield law.require(salvaged == before.holds(*names), "salvage answers {}", str(salvaged))


def _guards(
    b: Builder, program: Program, current: StateField, own: Mem, trap: Trap, outcome: Outcome
) -> Iterator[Check]:
    before, answer = Regions.arbitrary(), z3.BitVec("salvaged", WORD)
    is_current = before[shared(current)] == before[own]
    assert isinstance(outcome.state, Regions)
    yield from changes_only(before, outcome.state, [Reg.A, Reg.B, Reg.LINK, shared(StateField.TRAP)])
    if outcome.destination is DONE:
        yield Check(is_current, "it passes, though the versions differ")
        return
    yield Check(z3.Not(is_current), "it misses, though the versions agree")
    yield ends_at(outcome, b.stubs.service)
    yield same("the request", outcome.state[shared(StateField.TRAP)], trap)
    served = outcome.state.given({Reg.A: answer})
    for answered in program.paths(served, start=return_label(program, outcome.state)):
        passed = answered.destination is DONE
        yield from changes_only(served, answered.state, [Reg.A, Reg.B])
        yield ends_at(answered, DONE if passed else b.points[-1].exit)
        yield Check(z3.Implies(answered.condition, (answer != 0) == passed), "it does not do as salvage answered")


@obligation(family="invalidation", bounds="all versions")
def version_guards_read_the_units_word() -> Goals:
    """A version guard passes if the unit's word is current, or if salvage succeeds, and otherwise exits."""
    with unit_of(1) as b:
        for check, current, own, trap in [
            (check_methods, StateField.CLASS_VERSION, b.assumptions.class_version, Trap.SALVAGE_METHODS),
            (check_constants, StateField.CONSTANT_VERSION, b.assumptions.constant_version, Trap.SALVAGE_CONSTANTS),
        ]:
            b.code, b.state = Code(), AbstractState((AbstractFrame((ANY_VALUE,) * 4, linked=True),))
            check(b)
            program = linked(b.code, Code())
            checks = partial(_guards, b, program, current, own, trap)
            yield sequence_goal(check.__name__, program.paths(Regions.arbitrary()), checks)
