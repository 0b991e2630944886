"""Answers questions about the lattice's rules, each a JSON object. z3 is loaded only to judge."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from refjit.codegen.lir import FLOAT_POOL_SIZE
from refjit.lattice.bridge import Guard, NoBridge, bridge
from refjit.lattice.claims import DEAD, Claim, Stack, type_of
from refjit.lattice.join import join
from refjit.lattice.overlay import can_overlay, overlay
from refjit.lattice.types import MAYBE_ABSENT, Declared
from refjit.lattice.writeback import write_back
from refjit.model.errors import BadInput, RefjitError
from refjit.oracle.ask_question import Answer, Question, mixes_kinds, pool_beside
from refjit.oracle.ask_resume import resume_answer
from refjit.oracle.json_lines import read_values
from refjit.oracle.strict_json import unknown_key

if TYPE_CHECKING:
    from refjit.oracle.lattices.declarations import Declarations

VERSION = 1

OPERANDS = {
    "join": ("left", "right"),
    "bridge": ("from", "to"),
    "overlay": ("parked", "joined"),
    "resume": ("parked", "returns"),
    "write_back": ("frame",),
}
# A case of the conformance kit is a question too, with its `version` and `expect`.
_COMMON_KEYS = frozenset({"op", "id", "version", "types", "classes"})
_KEYS = {op: _COMMON_KEYS | {*frames, "proposed", "expect"} for op, frames in OPERANDS.items()}
_KEYS["lattice"] = _COMMON_KEYS | {"claims", "join", "laws", "splits_registers", "examples"}
_EXPECT_KEYS = frozenset({"result", "writes", "steps", "reason", "sound"})


def ask(lines: Iterable[str | bytes], types: object = None) -> Iterator[Answer]:
    """Answers each question as it arrives. One that cannot be answered gets an `error`.

    `types` is a JSON object whose `types` and `classes` hold for every question.
    """
    shared = None if types is None else _shared_declarations(types)
    for question in read_values(lines):
        yield {"error": str(question)} if isinstance(question, BadInput) else answer(question, shared)


def _shared_declarations(document: object) -> Declarations:
    from refjit.oracle.lattices.declarations import Declarations

    try:
        if not isinstance(document, Mapping) or not document.keys() & {"types", "classes"}:
            raise BadInput('they must be an object such as {"types": {"Bool": "true | false"}}')
        _require_known_keys(document, _KEYS["lattice"])
        return Declarations(document)
    except BadInput as error:
        raise BadInput(f"in the declared types: {error}") from None


def _read(question: Mapping[str, object], shared: Declarations | None) -> Question:
    if shared is None and question["op"] != "lattice" and not question.keys() & {"types", "classes"}:
        return Question(question)
    from refjit.oracle.lattices.declarations import Declarations, DeclaredNotation

    return Question(question, DeclaredNotation(shared.overridden(question) if shared else Declarations(question)))


def answer(question: object, shared: Declarations | None = None) -> Answer:
    """refjit's own answer, or its verdict on the question's `proposed`. An `id` is echoed."""
    if not isinstance(question, Mapping):
        return {"error": "a question is a JSON object; give several one after another, and not in an array"}
    echo = {"id": question["id"]} if "id" in question else {}
    try:
        op = question.get("op")
        if not isinstance(op, str) or op not in _RULES:
            misspelt = None if "op" in question else unknown_key(question, frozenset().union(*_KEYS.values()))
            raise BadInput(misspelt or f'"op" must be one of {", ".join(_RULES)}')
        _require_known_keys(question, _KEYS[op])
        return echo | _RULES[op](_read(question, shared))
    except RefjitError as error:
        return echo | {"error": str(error)}


def _require_known_keys(question: Mapping[str, object], known: frozenset[str]) -> None:
    if complaint := unknown_key(question, known):
        raise BadInput(complaint)
    if question.get("version", VERSION) != VERSION:
        raise BadInput(f'"version" must be {VERSION}')
    expected = question.get("expect")
    if isinstance(expected, dict) and (complaint := unknown_key(expected, _EXPECT_KEYS)):
        raise BadInput(f'in "expect": {complaint}')


def _join(question: Question) -> Answer:
    left, right = question.given("left"), question.given("right")
    if question.has_proposal:
        from refjit.oracle.ask_verdicts import judge_join

        return judge_join(left, right, question.frame("proposed"), question.notation)
    return {"result": question.shown(join(left, right, pool_beside(left + right, FLOAT_POOL_SIZE)))}


def _bridge(question: Question) -> Answer:
    source, target = question.given("from"), question.frame("to")
    if question.has_proposal:
        from refjit.oracle.ask_verdicts import judge_bridge

        return judge_bridge(source, question.steps("proposed"), target, question.notation)
    try:
        steps = bridge(source, target)
    except NoBridge as refusal:
        old, new = question.shown((source[refusal.slot], target[refusal.slot]))
        return {"steps": None, "reason": f"{refusal} ({old} to {new})"}
    guards = [step for step in steps if isinstance(step, Guard)]
    if guards and mixes_kinds(source, guards):
        return {"steps": None, "reason": "slots that are equal cannot become an Integer and a Float"}
    return {"steps": question.shown(steps)}


def _keeps(parked: Claim, joined: Claim) -> bool:
    """The overlay's premise. refjit's own subtyping says nothing of declared types, so their values decide."""
    is_declared = any(isinstance(type_of(claim), Declared) for claim in (parked, joined))
    if not (is_declared and isinstance(parked, Stack)) or joined == DEAD:
        return can_overlay(parked, joined)
    from refjit.oracle.ask_verdicts import admits_all

    return can_overlay(Stack(MAYBE_ABSENT), joined) and admits_all(parked, joined)


def _overlay(question: Question) -> Answer:
    parked, joined = question.given("parked"), question.given("joined")
    for slot, (before, after) in enumerate(zip(parked, joined, strict=True)):
        if not _keeps(before, after):
            claims = "s{}: {} does not keep the parked {}".format(slot, *question.shown((after, before)))
            raise BadInput(
                f"the overlay's premise is broken at {claims}. A parked claim that the callee gave up must already "
                "have been widened, and a callee can leave a value unwritten only in a home, not in a register"
            )
    if question.has_proposal:
        from refjit.oracle.ask_verdicts import judge_overlay

        return judge_overlay(parked, joined, question.frame("proposed"), question.notation)
    return {"result": question.shown(overlay(parked, joined))}


def _write_back(question: Question) -> Answer:
    frame = question.given("frame")
    if question.has_proposal:
        from refjit.oracle.ask_verdicts import judge_write_back

        return judge_write_back(frame, question.writes("proposed"), question.notation)
    return {"steps": question.shown(write_back(frame))}


def _lattice(question: Question) -> Answer:
    from refjit.oracle.lattices.report import lattice_answer

    return lattice_answer(question)


_RULES: dict[str, Callable[[Question], Answer]] = {
    "join": _join,
    "bridge": _bridge,
    "overlay": _overlay,
    "resume": resume_answer,
    "write_back": _write_back,
    "lattice": _lattice,
}
