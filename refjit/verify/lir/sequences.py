"""Goals about emitted LIR sequences: run one from an arbitrary state, and check a postcondition on each of its paths.

Invariant: a sequence with no path, or with no check on any path, is vacuous and not proved.

Limit: addresses with different symbolic bases are assumed not to alias. See `Regions`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import z3
from attrs import evolve, field, frozen

from refjit.codegen.lir import Imm, IntOp, Label, Mem
from refjit.verify.integers import WideInteger, bits_of
from refjit.verify.lir.semantics import (
    FALSE,
    REGISTERS,
    TRUE,
    Destination,
    Formula,
    Outcome,
    Register,
    State,
    Word,
    computed,
    word,
)
from refjit.verify.obligation import Covered, Goal, NotReproduced
from refjit.verify.terms import all_of, by_identity

_MAX_STEPS_SHOWN = 40  # steps


class Address(NamedTuple):
    region: int  # the id of the term that it is an offset from
    offset: int

    def __str__(self) -> str:
        return " ".join(f"[{_bases[self.region]} + {self.offset}]".split())


_bases: dict[int, Word] = {}  # by region; holding a term keeps its id from being reused


def address_of(pointer: Word, offset: int = 0) -> Address:
    region, displacement = _split(pointer)
    return Address(region, displacement + offset)


@by_identity
def _split(pointer: Word) -> tuple[int, int]:
    """Its region, and its offset in that."""
    if pointer.get_id() in _bases:
        return pointer.get_id(), 0
    base, displacement = z3.simplify(pointer), 0
    if z3.is_app_of(base, z3.Z3_OP_BADD) and base.num_args() == 2 and z3.is_bv_value(base.arg(0)):
        base, displacement = base.arg(1), base.arg(0).as_signed_long()
    _bases.setdefault(base.get_id(), base)
    return base.get_id(), displacement


def pointer_to(address: Address) -> Word:
    base = _bases[address.region]
    return plus(base, address.offset) if address.offset else base


def plus(pointer: Word, offset: int) -> Word:
    return computed(IntOp.ADD, pointer, word(offset))


_select = by_identity(z3.Select)


@frozen(eq=False)
class Regions(State):
    """A state whose memory is in regions that do not overlap: the stack, the spill area, the shared words, each cell.

    An address is a constant offset from the term that stands for its region, so no load needs the solver.
    """

    words: Mapping[Address, Word] = field(factory=dict)
    history: tuple[tuple[Register | Address, Word], ...] = ()

    @staticmethod
    def arbitrary(prefix: str = "") -> "Regions":
        state = State.arbitrary(prefix)
        return Regions(state.registers, state.memory)

    def __getitem__(self, operand: Register | Imm | Mem | Address) -> Word:
        if isinstance(operand, Mem):
            operand = self.locate(operand)
        if isinstance(operand, Address):
            return self.words[operand] if operand in self.words else _select(self.memory, pointer_to(operand))
        if isinstance(operand, Imm):
            return bits_of(operand.value) if isinstance(operand.value, WideInteger) else word(operand.value)
        return self.registers[operand]

    def locate(self, memory: Mem) -> Address:
        return address_of(self.registers[memory.base], memory.offset)

    def address(self, memory: Mem) -> Word:
        return pointer_to(self.locate(memory))

    def set(self, place: Register | Mem | Address, value: Word) -> "Regions":
        place = self.locate(place) if isinstance(place, Mem) else place
        history = (*self.history, (place, value))
        if isinstance(place, Address):
            return evolve(self, words={**self.words, place: value}, history=history)
        return evolve(self, registers={**self.registers, place: value}, history=history)

    def given(self, values: Mapping[Register | Mem | Address, Word]) -> "Regions":
        """A state to start from, in which these places hold these values."""
        state = self
        for place, value in values.items():
            state = state.set(place, value)
        return evolve(state, history=())

    def written(self) -> frozenset[Address]:
        return frozenset(place for place, _ in self.history if isinstance(place, Address))


class Check(NamedTuple):
    holds: Formula | bool
    message: str
    values: tuple[Word, ...] = ()  # for the message's braces


def same(what: str, found: Word, wanted: Word | int) -> Check:
    wanted = word(wanted)
    is_trivial = found is wanted or found.eq(wanted) or _split(found) == _split(wanted)
    return Check(is_trivial or found == wanted, f"{what} is {{}}, not {{}}", (found, wanted))


def ends_at(outcome: Outcome, wanted: Destination) -> Check:
    found = outcome.destination
    if z3.is_bv(found) and z3.is_bv(wanted):
        return same("the address jumped to", found, wanted)
    is_trivial = isinstance(found, int) and isinstance(wanted, int)
    return Check(found is wanted or (is_trivial and found == wanted), f"it goes to {_name(found)}, not {_name(wanted)}")


def changes_only(before: Regions, after: State, allowed: Collection[Register | Mem | Address]) -> Iterator[Check]:
    assert isinstance(after, Regions)
    words = {before.locate(place) if isinstance(place, Mem) else place for place in allowed}
    for register in REGISTERS:
        if after[register] is not before[register] and register not in words:
            yield same(repr(register), after[register], before[register])
    for address in sorted(after.written() - words):
        yield Check(False, f"{address} is written")


def sequence_goal(
    about: str,
    outcomes: Iterable[Outcome],
    checks: Callable[[Outcome], Iterable[Check]],
    *,
    given: Formula = TRUE,
    shown: Mapping[str, Word] | None = None,
) -> Goal | Covered:
    """On every path, every check holds. `shown` names the inputs for a counterexample."""
    made = [(outcome, check) for outcome in outcomes for check in checks(outcome)]
    if not made:
        return Goal(TRUE, FALSE, about)  # vacuous: there is no path, or nothing is asked of any
    pending = [(outcome, check) for outcome, check in made if check.holds is not True]
    if not pending and given is TRUE:
        return Covered(1)

    def explain(model: z3.ModelRef) -> str:
        def holds(formula: Formula | bool) -> bool:
            return formula if isinstance(formula, bool) else z3.is_true(model.eval(formula, model_completion=True))

        def value(term: Word) -> str:
            return _number(model.eval(term, model_completion=True))

        failed = next((pair for pair in pending if holds(pair[0].condition) and not holds(pair[1].holds)), None)
        if failed is None or not holds(given):
            raise NotReproduced("every check holds on those values")
        outcome, check = failed
        history = outcome.state.history if isinstance(outcome.state, Regions) else ()
        rows = [("given", f"{name} = {value(term)}") for name, term in (shown or {}).items()]
        rows += [("step", f"{_name(place)} = {value(term)}") for place, term in history[-_MAX_STEPS_SHOWN:]]
        rows.append(("wrong", check.message.format(*(value(term) + _origin(term) for term in check.values))))
        return "\n".join(f"{label:<5}  {text}" for label, text in rows)

    holds = all_of([z3.Implies(outcome.condition, check.holds) for outcome, check in pending])
    return Goal(holds, given, about, explain)


def together(goals: Iterable[Goal | Covered]) -> Goal:
    """Goals without premises as one query, so that the solver bit-blasts their shared terms only once."""
    parts = [goal for goal in goals if isinstance(goal, Goal)]
    assert all(goal.given is TRUE for goal in parts)

    def explain(model: z3.ModelRef) -> str:
        failed = next(goal for goal in parts if not z3.is_true(model.eval(goal.holds, model_completion=True)))
        return f"{failed.about}\n{failed.explain(model)}"

    return Goal(all_of([goal.holds for goal in parts]), explain=explain)


def _number(value: Word) -> str:
    if not z3.is_bv_value(value):
        return "undefined"
    return str(value.as_signed_long()) if abs(value.as_signed_long()) < 1 << 16 else f"{value.as_long():#x}"


def _origin(term: Word) -> str:
    """The symbolic form of a value, if it is short."""
    plain = z3.simplify(term)
    text = " ".join(str(plain).split())
    return "" if z3.is_bv_value(plain) or len(text) > 40 else f" ({text})"


def _name(thing: object) -> str:
    if isinstance(thing, Address):
        return str(thing)
    if isinstance(thing, Label):
        return thing.name or "an unnamed label"
    return f"{thing:#x}" if type(thing) is int else repr(thing)
