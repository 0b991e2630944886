"""Whether the claims at the end of a path are true of the machine, and describe the interpreter's frames and writes.

A slot that neither side has touched, and whose claim is the same, is skipped.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from refjit.abi.layout import WORD, FrameField, frame_size, slot_at
from refjit.compiler.scopes import IN_HEADER, LiteralBlock, Scope
from refjit.lattice.claims import Claim, Constant, Dead, Mirrored, Stack
from refjit.lattice.notation import show
from refjit.lattice.state import AbstractFrame
from refjit.model.bytecode import SELF
from refjit.model.objects.frames import Block, Frame
from refjit.model.objects.values import RObject
from refjit.runtime.tracing import slot_name
from refjit.verify.instructions import memory
from refjit.verify.instructions.claims import (
    FRAME,
    address,
    header,
    slot_place,
)
from refjit.verify.instructions.facts import has_items
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.matching import ValueMatching
from refjit.verify.instructions.paths import Violation
from refjit.verify.instructions.premises import versions
from refjit.verify.instructions.store import ClaimedSlots, HeaderBlock, OutsideFrame, Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import Term, both, either, equal, literal, negation
from refjit.verify.instructions.units import Point
from refjit.verify.instructions.words import at_least, is_fixnum

_ONLY_IN_SLOTS = (Stack, Constant, Dead)  # claims that no write to a register or a home can make false


class Matching(ValueMatching):
    def __init__(self, world: SymbolicWorld, machine: Machine) -> None:
        super().__init__(world, machine)
        self.stack_stores = [offset for base, offset in machine.stores if base is FRAME]

    def state(self, point: Point, innermost: Frame) -> None:
        """The point's claims describe the machine, and the interpreter's frames from `innermost` outward."""
        scopes, frames = point.scope.chain(), self.chain(innermost)
        pcs = [scope.call_pc for scope in scopes[1:]] + [point.pc]
        if [(frame.context, frame.pc) for frame in frames] != [
            (s.context, pc) for s, pc in zip(scopes, pcs, strict=True)
        ]:
            raise Violation(
                f"it is at {_places(zip(scopes, pcs, strict=True))}, where the interpreter is at {_at(frames)}"
            )
        for scope, claims, frame in zip(scopes, point.state.frames, frames, strict=True):
            before = self.start.state.frames[scope.depth] if self._is_old(scope, frame) else None
            if before is None or scope is not self.start.scopes[scope.depth]:
                self._placement(scope)
                self.links(scope, frame, frames)
            self._header(scope, claims, before)
            self._slots(point, scope, claims, before, frame)
            if claims.ivar_capacity > (before.ivar_capacity if before else 0):
                self._ivar_capacity(claims.ivar_capacity, frame.slots[SELF])
        for is_checked, unit_word, field in versions(self.subject, point.state):
            if is_checked:
                is_current = self.machine.is_current(unit_word, field)
                self.path.demand(is_current, f"it claims to have checked {field.name}, but that may have moved")

    def chain(self, innermost: Frame) -> list[Frame]:
        frames: list[Frame] = []
        frame: Frame | None = innermost
        while frame is not self.world.caller and frame is not None:
            frames.append(frame)
            frame = frame.caller
        return frames[::-1]

    def _placement(self, scope: Scope) -> None:
        unit, offset = self.subject.unit, scope.caller.end if scope.caller else 0
        if (scope.offset, scope.end) != (offset, offset + frame_size(scope.function.slot_count)):
            raise Violation(f"the frame of {scope.function.name} is not where the interpreter would put it")
        if scope.end + frame_size(0) > unit.stack_size or scope.depth > unit.depth:
            raise Violation(f"the frame of {scope.function.name} is past the stack that the entry has checked for")

    def links(self, scope: Scope, frame: Frame, frames: list[Frame]) -> None:
        """The scope has the frame's lexical link and block."""
        name, read = scope.function.name, self.machine.read
        if scope.outer is IN_HEADER and isinstance(frame.outer, OutsideFrame):
            found = read((FRAME, scope.offset + FrameField.OUTER))
            self.path.demand(equal(found, frame.outer.address), f"the lexical link of {name} is wrong")
        elif scope.outer is IN_HEADER or frame.outer is not (scope.outer and frames[scope.outer.depth]):
            raise Violation(f"the lexical link of {name} is wrong")
        block: Any = frame.block
        literal_block = scope.block if isinstance(scope.block, LiteralBlock) else None
        if literal_block or isinstance(block, Block):
            claimed = literal_block and (literal_block.context, frames[literal_block.outer.depth])
            if not isinstance(block, Block) or (block.context, block.outer) != claimed:
                raise Violation(f"the block of {name} is wrong")
            return
        wanted = block or HeaderBlock(literal(0), literal(0))
        word = literal(0) if scope.block is None else read((FRAME, scope.offset + FrameField.BLOCK))
        same_outer = equal(read((FRAME, scope.offset + FrameField.BLOCK_OUTER)), wanted.outer)
        is_proc = wanted.outer.value == 0
        is_right = both(equal(word, wanted.word), *[] if is_proc else [either(same_outer, negation(is_fixnum(word)))])
        self.path.demand(is_right, f"the block of {name} is wrong")

    def _header(self, scope: Scope, claims: AbstractFrame, before: AbstractFrame | None) -> None:
        name, read = scope.function.name, self.machine.read
        if not claims.linked and (scope.caller is None or not claims.no_capture):
            raise Violation(f"{name} is claimed to have no header, but needs one")
        pc = scope.caller and scope.caller.offset + FrameField.PC
        stored = [
            offset
            for offset in self.stack_stores
            if offset == pc
            or (0 <= offset - scope.offset < FrameField.SLOTS and offset - scope.offset != FrameField.PC)
        ]
        if before and any(read((FRAME, offset)) is not self.start.read((FRAME, offset)) for offset in stored):
            self._keeps_links(scope, stored)
        was_shared = before is not None and not before.no_capture
        if was_shared and claims.no_capture:
            found = read((FRAME, scope.offset + FrameField.LOCALS))
            self.path.demand(equal(found, address(scope)), f"{name} is claimed not to be captured, but may be")
        if claims.linked and (stored or not (before and before.linked)):
            self.words(name, header(self.subject, scope), skip=scope.offset + FrameField.LOCALS if was_shared else None)

    def _keeps_links(self, scope: Scope, stored: list[int]) -> None:
        """A word of a header that no claim could restore is never written."""
        is_shared = not self.start.state.frames[scope.depth].no_capture
        fields = [FrameField.OUTER] * (scope.outer is IN_HEADER) + [FrameField.LOCALS] * is_shared
        fields += [FrameField.BLOCK, FrameField.BLOCK_OUTER] * (scope.block is IN_HEADER)
        if scope.caller is None or any(scope.offset + field in stored for field in fields):
            raise Violation(f"it overwrites the header of {scope.function.name}")

    def words(self, name: str, wanted: dict[int, Term], skip: int | None = None) -> None:
        for offset, word in wanted.items():
            if offset != skip and (found := self.machine.read((FRAME, offset))) is not word:
                self.path.demand(equal(found, word), f"the header of {name} is wrong, at offset {offset} of the unit")

    def _slots(
        self, point: Point, scope: Scope, now: AbstractFrame, before: AbstractFrame | None, frame: Frame
    ) -> None:
        function, claims = scope.function, now.claims
        if len(claims) != function.slot_count:
            raise Violation(f"{function.name} has {function.slot_count} slots, but {len(claims)} claims")
        slots: Iterable[int] = range(len(claims))
        if before and before.no_capture == now.no_capture:
            assert isinstance(frame.slots, ClaimedSlots)
            pairs = enumerate(zip(claims, before.claims, strict=True))
            changed = [slot for slot, (new, old) in pairs if new is not old or type(new) not in _ONLY_IN_SLOTS]
            slots = sorted({*changed, *frame.slots.written, *self._stored_slots(self.start.scopes[scope.depth])})
        for slot in slots:
            claim = claims[slot]
            is_shared = not now.no_capture and slot < function.local_count
            if type(claim) is Dead and not is_shared:
                continue
            what = f"{slot_name(function, slot)} in {function.name}"
            if is_shared and type(claim) not in (Stack, Mirrored):
                raise Violation(f"{what} may be captured, but is claimed as {show(claim)}")
            self.claim(what, point, claim, partial(self.own_word, scope, frame, slot), frame.slots[slot])
        if not now.no_capture:
            self._aliases(scope, claims)

    def own_word(self, scope: Scope, frame: Frame, slot: int) -> Term:
        if self._is_old(scope, frame):
            return self.machine.slot(self.start.scopes[scope.depth], slot)
        return self.machine.read(slot_place(scope, slot))

    def _is_old(self, scope: Scope, frame: Frame) -> bool:
        """Whether it was there at the start."""
        return scope.depth < len(self.world.frames) and frame is self.world.frames[scope.depth]

    def _stored_slots(self, scope: Scope) -> list[int]:
        first = scope.offset + FrameField.SLOTS
        offsets = [offset - first for offset in self.stack_stores if first <= offset < scope.end]
        if base := self.start.locals.get(scope):
            offsets += [offset - FrameField.SLOTS for stored, offset in self.machine.stores if stored is base]
        return [offset // WORD for offset in offsets]

    def _aliases(self, scope: Scope, claims: Sequence[Claim]) -> None:
        """A frame outside the unit may be the heap copy of this one."""
        for write in self.machine.writes:
            if write.kind is memory.LOCAL and write.offset.value is not None:
                slot = slot_at(write.offset.value)
                if SELF < slot < scope.function.local_count:
                    assert isinstance(write.value, Term)
                    what = f"{scope.function.local_names[slot]} in {scope.function.name}, which it may have assigned,"
                    if not isinstance(claim := claims[slot], Stack):
                        raise Violation(f"{what} is still claimed as {show(claim)}")
                    self.admitted(what, claim, write.value)

    def _ivar_capacity(self, claimed: int, holder: Symbolic) -> None:
        if has_items(self.world.class_of(holder)):
            raise Violation("it claims a capacity for the vector of an Array, which may shrink")
        cell = self.counterparts.get(holder) if isinstance(holder, RObject) else self.world.word(holder)
        if not isinstance(cell, Term):
            raise Violation("it claims a capacity for the ivars of a virtual object")
        capacity = self.machine.capacity(cell)
        self.path.demand(at_least(capacity, literal(claimed)), f"it claims room for {claimed} ivars in {{}}", cell)

    def effects(self) -> None:
        """Both sides have made the same writes: to the heap, and to frames that may outlive the unit."""
        made, wanted = (
            sorted(log, key=lambda write: write.kind.name) for log in (self.machine.writes, self.world.writes)
        )
        if [write.kind for write in made] != [write.kind for write in wanted]:
            raise Violation(f"it writes {_kinds(made)}, where the interpreter writes {_kinds(wanted)}")
        for mine, theirs in zip(made, wanted, strict=True):
            assert isinstance(mine.value, Term)
            what = f"the {mine.kind.name} that it writes"
            is_same_place = both(equal(mine.owner, theirs.owner), equal(mine.offset, theirs.offset))
            self.path.demand(is_same_place, f"{what} is not the one that the interpreter writes")
            if mine.kind is memory.LENGTH:
                assert isinstance(theirs.value, Term)
                self.path.demand(equal(mine.value, theirs.value), f"{what} is wrong")
            else:
                self.value(what, mine.value, theirs.value)
        for scope, base in self.start.locals.items():
            slots = self.world.frames[scope.depth].slots
            assert isinstance(slots, ClaimedSlots)
            touched = [
                each for each in {*slots.written, *self._stored_slots(scope)} if each < scope.function.local_count
            ]
            if touched and not self.path.entails(equal(base, address(scope))):
                for slot in touched:
                    what = f"{scope.function.local_names[slot]} in {scope.function.name}"
                    self.value(what, self.machine.slot(scope, slot), slots[slot])


def _kinds(writes: list[memory.Write]) -> str:
    return " and ".join(f"a {write.kind.name}".replace("a i", "an i") for write in writes) or "nothing"


def _places(places: Iterable[tuple[Scope, int]]) -> str:
    return " | ".join(f"{scope.function.name} pc {pc}" for scope, pc in places)


def _at(frames: list[Frame]) -> str:
    return " | ".join(f"{frame.context.function.name} pc {frame.pc}" for frame in frames) or "the unit's caller"
