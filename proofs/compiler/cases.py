"""The cases of a site, and their proof."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product

from refjit.codegen.lir import Label
from refjit.verify.instructions.execution import outcomes
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.premises import Start
from refjit.verify.instructions.proof import InstructionProof
from refjit.verify.instructions.terms import Term
from refjit.verify.instructions.units import Subject
from refjit.verify.lir.semantics import FALSE, TRUE
from refjit.verify.obligation import Goal, Goals

from .operands import Samples, samples
from .units import Case, Site, Variant, compile_case, may_hold

BOUNDS = (
    "each operand in turn under every kind of claim, with speculation allowed and withdrawn; operands in their slots"
    " also as locals, in a shared frame, with no free register and with the result unread; constants are samples"
)


def cases_of(samples: Samples, site: Site, with_guards: bool = True) -> Iterator[Case]:
    """One operand varies at a time. Each new meeting of two types would cost queries, but a new location costs none.

    Without `with_guards`, it leaves out the claims that a guard would have to narrow to one of the others.
    """
    usual = {slot: samples.usual(source, is_exact=not site.others) for slot, source in site.values.items()}
    for slot in site.values if site.varied is None else site.varied:
        for operand, variant in product(samples.operands(site.values[slot]), (Variant.PLAIN, Variant.WITHDRAWN)):
            if may_hold(slot, operand) and (with_guards or operand.is_exact):
                yield Case(site, usual | {slot: operand}, variant)
    in_slots = {slot: samples.in_slot(source, is_exact=not site.others) for slot, source in site.values.items()}
    for variant in Variant:
        yield Case(site, in_slots if variant is Variant.SHARED else usual, variant)


def is_in_line(subject: Subject) -> bool:
    """Whether some input gets past the first instruction with no exit and no generic step."""
    note = subject.unit.notes[0]
    paths = outcomes(Machine(Start(subject, note, {})), subject.positions[note.label] + 1)
    return any(isinstance(end, Term) or (isinstance(end, Label) and end not in subject.exits) for _, end, _ in paths)


def prove(cases: Callable[[Samples], Mapping[str, Iterable[Case]]]) -> Goals:
    """The cases are by the name of what they are about. It is vacuous unless each of those is compiled in line."""
    proof = InstructionProof()
    with samples() as runtime:
        for name, group in cases(runtime).items():
            in_line = False
            for case in group:
                subject = Subject(compile_case(runtime, case), runtime.machine.tiering)
                if not proof.admits_from_claims(runtime.machine, subject):
                    yield from proof.goals(about=f"{name}, {case.variant.name.lower()}")
                    return
                in_line = in_line or is_in_line(subject)
            if not in_line:
                yield Goal(TRUE, FALSE, about=f"no case has {name} compiled in line")
    yield from proof.goals()
