"""The postcondition of deoptimizing one unit, which both a side exit and a replay stub must meet.

From any state that the deopt point's claims describe: every slot holds its value, every inlined frame has a header,
each virtual object is materialized once, and control passes to the chain walk at the unit's root.

Invariant: nothing outside the unit is written, which is what extends the proof to a chain of any depth.

Limit: the claims at the point are assumed to be true. `refjit check` tests that.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import assert_never

import z3
from attrs import frozen

from refjit.abi import words
from refjit.abi.layout import WORD, CellField, ClassId, FrameField, StateField, slot_offset
from refjit.codegen.code import shared
from refjit.codegen.lir import FLOAT_REGISTERS, Mem, Reg, Target
from refjit.compiler.host import Names
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import Scope
from refjit.compiler.storage import field_address
from refjit.compiler.unit import DeoptPoint, FrameState, Semantics
from refjit.lattice.claims import (
    Cached,
    Claim,
    Constant,
    Dead,
    Mirrored,
    Register,
    Stack,
    Unboxed,
    Virtual,
    is_current,
)
from refjit.lattice.homes import Ledger
from refjit.lattice.notation import show
from refjit.lattice.state import VirtualObject
from refjit.verify.lir.headers import header_words, return_words
from refjit.verify.lir.semantics import Outcome, Word, word
from refjit.verify.lir.sequences import Address, Check, Regions, address_of, ends_at, plus, same, sequence_goal
from refjit.verify.lir.units import ANY_STATE, BOXED, AllocatingState, UnitCode, after_callee
from refjit.verify.obligation import Covered, Goal


@frozen
class Conversion:
    """`before` is a state that the claims describe, with FRAME at the unit's root."""

    code: UnitCode
    names: Names
    ledger: Ledger
    spill_size: int
    before: Regions = ANY_STATE

    def goal(self, point: DeoptPoint) -> Goal | Covered:
        """About the point's exit, or the replay stub that the walk would find from its return address."""
        about = f"{point.instruction.position}: {point.reason.value} in {show(point.state)}"
        state, start = self.before, point.exit
        if point.reason in (Reason.CALL, Reason.ERROR):
            state = after_callee(state)
        if point.reason is Reason.CALL:
            if point.safepoint is None or (found := self.code.replay_stub(point.safepoint)) is None:
                return Goal(z3.BoolVal(False), about=about, explain=lambda _: "the walk cannot find the replay stub")
            state, start = state.given({Reg.FRAME: plus(state[Reg.FRAME], point.scope.end)}), found
        checks = partial(self.checks, point.chain(), point.state.objects, point.ticks)
        return sequence_goal(about, self.code.paths(state, start), checks)

    def checks(
        self, chain: Sequence[FrameState], objects: Mapping[Virtual, VirtualObject], ticks: int, outcome: Outcome
    ) -> Iterator[Check]:
        before, after = self.before, outcome.state
        assert isinstance(after, AllocatingState)
        yield ends_at(outcome, self.code.stubs.walk)
        yield same("the frame that the walk continues from", after[Reg.FRAME], before[Reg.FRAME])
        yield same("the spill pointer", after[Reg.SPILL], plus(before[Reg.SPILL], self.spill_size))
        yield same("the fuel", after[Reg.FUEL], plus(before[Reg.FUEL], -ticks))
        yield same("the state pointer", after[Reg.STATE], before[Reg.STATE])
        values = _Values(self, after, objects)
        for frame in chain:
            yield from values.of_frame(frame)
        headers = self._headers(chain)
        for place, (what, wanted) in headers.items():
            yield same(what, after[before.locate(place)], wanted)
        yield from self._stays_inside(chain, list(headers), after)

    def _headers(self, chain: Sequence[FrameState]) -> dict[Mem, tuple[str, Word | int]]:
        """The words that the interpreter needs, and that are not yet written."""
        before, stubs, innermost = self.before, self.code.stubs, chain[-1]
        wanted: dict[Mem, tuple[str, Word | int]] = {}

        def expect(offset: int, field: FrameField, value: Word | Target) -> None:
            wanted[Mem(Reg.FRAME, offset + field)] = f"{field.name} of the frame at {offset}", value

        def frame_of(scope: Scope) -> Word:
            return plus(before[Reg.FRAME], scope.offset)

        root_depth = before[Mem(Reg.FRAME, int(FrameField.DEPTH))]
        for callee in chain[1:]:
            if not callee.frame.linked:
                depth = plus(root_depth, callee.scope.depth)
                for place, value in header_words(callee.scope, self.names, stubs, frame_of, depth).items():
                    expect(*place, value)
        if innermost.semantics is Semantics.RESUME:
            for place, value in return_words(innermost.scope, innermost.pc, stubs).items():
                expect(*place, value)
        else:
            expect(innermost.scope.offset, FrameField.PC, innermost.pc)
            resume_stub = stubs.rethrow if innermost.semantics is Semantics.RETHROW else stubs.resume
            wanted[shared(StateField.INNERMOST)] = "the frame to resume", frame_of(innermost.scope)
            wanted[shared(StateField.AFTER_WALK)] = "the stub that resumes it", resume_stub
        return wanted

    def _stays_inside(self, chain: Sequence[FrameState], headers: list[Mem], after: AllocatingState) -> Iterator[Check]:
        """Nothing of another unit is written, so units convert independently, to any depth.

        A replay stub runs in the middle of a walk, and must not change the shared words that the walk still needs.
        """
        before = self.before
        own = [*headers, shared(StateField.TRAP)]
        own += [] if chain[-1].semantics is Semantics.RESUME else [shared(StateField.EXIT)]
        own += [slot_of(frame.scope, slot) for frame in chain for slot in range(frame.scope.function.slot_count)]
        sizes = {address_of(cell).region: size.as_long() for cell, size in after.cells}
        spill = address_of(before[Reg.SPILL])
        for address in after.written() - set(map(before.locate, own)):
            if address.region == spill.region:
                inside = 0 <= address.offset - spill.offset < self.spill_size
            else:
                inside = 0 <= address.offset < sizes.get(address.region, 0)
            if not inside:  # formatting an address is slow, so only a failure is a `Check`
                yield Check(False, f"{address} is written, and is not this unit's to write")
            if address.offset % WORD:
                yield Check(False, f"{address} is written, and is not a whole word")


def slot_of(scope: Scope, slot: int) -> Mem:
    return Mem(Reg.FRAME, scope.offset + slot_offset(slot))


class _Values:
    """Checks each word that the interpreter will read against the claim that described it."""

    def __init__(
        self, conversion: Conversion, after: AllocatingState, objects: Mapping[Virtual, VirtualObject]
    ) -> None:
        self.conversion = conversion
        self.before = conversion.before
        self.after = after
        self.objects = objects
        self.cells: dict[Virtual, Word] = {}

    def of_frame(self, state: FrameState) -> Iterator[Check]:
        function, claims = state.scope.function, state.frame.claims
        yield Check(len(claims) == function.slot_count, f"{function.name} has {function.slot_count} slots")
        for slot, claim in enumerate(claims):
            what, place = f"s{slot} of {function.name}", slot_of(state.scope, slot)
            if slot < function.local_count:
                yield Check(not isinstance(claim, Dead), f"{what} is a local, but is dead")
                yield Check(state.frame.no_capture or is_current(claim), f"{what} may be on the heap, and is stale")
            yield from self._holds(what, self.after[self.before.locate(place)], claim, place)

    def _holds(self, what: str, found: Word, claim: Claim, slot: Mem | None) -> Iterator[Check]:
        match claim:
            case Virtual():
                yield from self._is_built(what, found, claim)
            case Unboxed(Register(index)):
                yield same(what, found, BOXED(self.before[FLOAT_REGISTERS[index]]))
            case Unboxed(home):
                yield same(what, found, BOXED(self.before[Mem(Reg.SPILL, home.index * WORD)]))
            case Constant():
                yield same(what, found, self.conversion.names.word(claim))
            case Cached(register):
                yield same(what, found, self.before[Reg(register)])
            case Dead():
                yield same(what, found, words.NIL)
            case Stack() | Mirrored():
                assert slot is not None
                yield same(what, found, self.before[slot])
            case _:
                assert_never(claim)

    def _is_built(self, what: str, found: Word, virtual: Virtual) -> Iterator[Check]:
        """Each object is one new cell, however many places hold it."""
        if virtual in self.cells:
            yield same(f"{what}, which is {show(virtual)} again,", found, self.cells[virtual])
            return
        size = next((size.as_long() for cell, size in self.after.cells if cell.eq(found)), None)
        is_own = size is not None and not any(found.eq(cell) for cell in self.cells.values())
        yield Check(is_own, f"{what} is {{}}, not a new cell for {show(virtual)} alone", (found,))
        if size is None:
            return
        self.cells[virtual] = found
        described, name = self.objects[virtual], show(virtual)
        items = described.fields + described.keys

        def field(offset: int) -> Word:
            address = address_of(found, offset)
            return self.after[address] if address in self.after.words else word(0)

        yield same(f"the class of {name}", field(CellField.CLASS), described.class_id)
        yield same(f"whether {name} is frozen", field(CellField.FROZEN), int(described.class_id == ClassId.RANGE))
        yield same(f"the length of {name}", field(CellField.LENGTH), len(items))
        yield same(f"the vector of {name}", field(CellField.DATA), found + CellField.INLINE.value)
        capacity = field(CellField.CAPACITY)
        fits = z3.is_bv_value(capacity) and len(items) <= capacity.as_long() <= (size - CellField.INLINE) // WORD
        yield Check(fits, f"{name} has a capacity of {{}} in {size} bytes", (capacity,))
        for index, claim in enumerate(items):
            slot = field_address(self.conversion.ledger, virtual, index) if is_current(claim) else None
            yield from self._holds(f"item {index} of {name}", field(CellField.INLINE + index * WORD), claim, slot)
        made = [time for cell, time in self.after.hashes if cell.eq(found)]
        later = {place.region for time in made for place, _ in self.after.history[time:] if isinstance(place, Address)}
        has_entries = described.class_id == ClassId.HASH and bool(items)  # an empty Hash needs no such step
        is_right = len(made) == has_entries and address_of(found).region not in later
        yield Check(is_right, f"{name} is not turned into a Hash exactly once, after it is filled")
