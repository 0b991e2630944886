"""What claims say about the machine's words. A proof assumes this at one cut point, and shows it at the next.

`verify/meaning.py` says the same of abstract values, for the lattice's rules.
"""

from collections.abc import Callable
from typing import TypeAlias

from refjit.abi.layout import WORD, FrameField, slot_offset
from refjit.codegen.lir import FLOAT_REGISTERS, FReg, Reg
from refjit.compiler.scopes import Scope
from refjit.compiler.storage import field_address
from refjit.lattice.claims import Cached, Claim, Location, Mirrored, Number, Register, Stack, Unboxed, Virtual
from refjit.lattice.types import Type
from refjit.verify.instructions.paths import Unstated
from refjit.verify.instructions.terms import Term, apply, choice, either, literal, plus, variable
from refjit.verify.instructions.units import Subject
from refjit.verify.instructions.words import TO_FLOAT, boxed, float_bits, has_type, is_fixnum, is_float, untag
from refjit.verify.lir.headers import header_words

# The unit's root frame, its spill area and the shared state. A place in one of these is a base and an offset.
FRAME, SPILL, STATE = map(variable, ("frame", "spill", "state"))
FUEL, DEPTH, RETURN = map(variable, ("fuel", "depth", "return"))  # the last two are in the root's header

Place: TypeAlias = Reg | FReg | tuple[Term, int]


def slot_place(scope: Scope, slot: int) -> tuple[Term, int]:
    return FRAME, scope.offset + slot_offset(slot)


def field_place(subject: Subject, virtual: Virtual, index: int) -> tuple[Term, int]:
    return SPILL, field_address(subject.unit.ledger, virtual, index).offset


def float_place(location: Location) -> Place:
    return FLOAT_REGISTERS[location.index] if isinstance(location, Register) else (SPILL, location.index * WORD)


def held_word(claim: Claim, own: Callable[[], Term], read: Callable[[Place], Term]) -> Term:
    """The value of a slot that is neither constant, virtual nor dead. `own` reads the slot's own word."""
    if isinstance(claim, Stack | Mirrored):
        return own()
    if isinstance(claim, Cached):
        return read(Reg(claim.register))
    if isinstance(claim, Unboxed):
        return boxed(read(float_place(claim.location)))
    raise Unstated(f"the claim {claim} has no meaning")


def admits(claim: Stack | Cached | Mirrored, value: Term) -> Term:
    if isinstance(claim, Stack | Cached):
        return of_type(value, claim.type)
    if not isinstance(claim, Mirrored):
        raise Unstated(f"the claim {claim} has no meaning")
    kinds = {Number.FIXNUM: [is_fixnum], Number.FLOAT: [is_float], Number.EITHER: [is_fixnum, is_float]}[claim.kind]
    return either(*[is_kind(value) for is_kind in kinds])


def of_type(value: Term, type: Type) -> Term:
    try:
        return has_type(value, type)
    except KeyError:
        raise Unstated(f"the type {type} has no meaning") from None


def image(claim: Mirrored, value: Term) -> Term:
    """The f64 that a mirror holds."""
    if claim.kind is Number.FLOAT:
        return float_bits(value)
    converted = apply(TO_FLOAT, untag(value))
    return converted if claim.kind is Number.FIXNUM else choice(is_fixnum(value), converted, float_bits(value))


def address(scope: Scope) -> Term:
    return plus(FRAME, scope.offset)


def header(subject: Subject, scope: Scope) -> dict[int, Term]:
    """What a frame's header holds once it is written, by offset from the root."""
    words = header_words(scope, subject.names, subject.stubs, address, plus(DEPTH, scope.depth))
    found = {
        offset + field: literal(word) if isinstance(word, int) else word for (offset, field), word in words.items()
    }
    return found if scope.caller else {int(FrameField.RETURN): RETURN} | found
