"""The machine at a cut point: any state that the claims there describe.

A word is a variable, made when it is first read. What the claims say about it becomes a premise then, so a wide frame
costs only the slots that an instruction uses. A word that no claim describes may hold anything.
"""

from refjit.abi import words
from refjit.abi.layout import (
    CACHE_ROW,
    CACHE_ROWS,
    WORD,
    CacheField,
    ClassId,
    FrameField,
    StateField,
    frame_size,
    slot_at,
)
from refjit.codegen.lir import IntOp, Label, Mem, Reg
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER, GivenBlock, LiteralBlock, Outer, Scope
from refjit.compiler.unit import DeoptPoint, Note
from refjit.lattice.claims import DEAD, NIL, Cached, Claim, Constant, Kind, Mirrored, Stack, Unboxed
from refjit.lattice.state import AbstractFrame, AbstractState
from refjit.lattice.types import MAYBE_ABSENT, VALUE
from refjit.model import bytecode as op
from refjit.model.liveness import liveness, successors
from refjit.model.objects.frames import Context
from refjit.model.objects.values import ABSENT, RModule
from refjit.verify.instructions import memory
from refjit.verify.instructions.claims import (
    FRAME,
    FUEL,
    SPILL,
    STATE,
    Place,
    address,
    admits,
    field_place,
    float_place,
    header,
    held_word,
    image,
    slot_place,
)
from refjit.verify.instructions.memory import has_vector
from refjit.verify.instructions.paths import Answer, Path, Premises
from refjit.verify.instructions.terms import Term, apply, both, choice, either, equal, literal, negation, plus, variable
from refjit.verify.instructions.units import Point, Subject, constant_word, is_on_heap
from refjit.verify.instructions.words import CELL_CLASS, at_least, is_cell, is_value, is_value_or_absent
from refjit.verify.lir.semantics import INTEGER

ENTRY = Label("entry")


class Start:
    def __init__(self, subject: Subject, point: Point, lemmas: dict[object, Answer]) -> None:
        self.subject = subject
        self.point = point
        self.state = point.state
        self.scopes = point.scope.chain()
        self.instruction = point.scope.function.code[point.pc]
        self.premises = Premises(lemmas)
        self.constants: dict[Term, Constant] = {}  # those on the heap that either side has named
        self.words: dict[Place, Term] = {Reg.FRAME: FRAME, Reg.SPILL: SPILL, Reg.STATE: STATE, Reg.FUEL: FUEL}
        # The frames that may have been captured, by the address of their locals.
        self.shared = {
            variable(("locals", scope.depth)): scope
            for scope, frame in zip(self.scopes, self.state.frames, strict=True)
            if not frame.no_capture
        }
        self.locals = {scope: base for base, scope in self.shared.items()}
        self._assume_registers_and_homes()
        self._assume_versions()
        if self.is_entry:
            self.words[Reg.SPILL] = plus(SPILL, subject.unit.spill_size)  # the unit has yet to take its spill area
        elif self.is_return:
            self._assume_return()
        elif isinstance(point, Note):
            self._assume_operands()

    @property
    def is_return(self) -> bool:
        """Whether the code starts at the return address of a real call."""
        return isinstance(self.point, DeoptPoint) and self.point.reason is Reason.CALL

    @property
    def is_entry(self) -> bool:
        return isinstance(self.point, Note) and self.point.label is ENTRY

    @property
    def is_poll(self) -> bool:
        return isinstance(self.point, DeoptPoint) and self.point.reason is Reason.POLL

    def read(self, place: Place) -> Term:
        if (word := self.words.get(place)) is None:
            if isinstance(place, tuple):
                word = self._in_stack(place[1]) if place[0] is FRAME else self._in_locals(*place)
            word = self.words[place] = word or _variable_for(place)
        return word

    def constant(self, constant: Constant) -> Term:
        word = constant_word(constant)
        if word.name is not None and word not in self.constants:
            assert is_on_heap(constant)
            self.constants[word] = constant
            names, class_id = self.subject.names, apply(CELL_CLASS, word)
            if constant.kind is Kind.INTEGER:
                known = equal(class_id, ClassId.BIGNUM)
            elif isinstance(value := names.value(constant), RModule):
                known = equal(class_id, names.class_id(value.cls))
            else:
                known = has_vector(word)
            self.premises.add(both(is_cell(word), known))
        return word

    def slot(self, scope: Scope, slot: int) -> tuple[Term, int]:
        """Where the slot's own word is. A frame's self never changes, so the one on the stack stays good."""
        if scope in self.locals and op.SELF < slot < scope.function.local_count:
            return self.locals[scope], slot_place(scope, slot)[1] - scope.offset
        return slot_place(scope, slot)

    def operand(self, scope: Scope, slot: int) -> Term | None:
        """The slot's value, if it is a word."""
        claim = self.state.frames[scope.depth].claims[slot]
        if isinstance(claim, Constant):
            return self.constant(claim)
        is_word = isinstance(claim, Stack | Cached | Mirrored | Unboxed)
        return held_word(claim, lambda: self.read(self.slot(scope, slot)), self.read) if is_word else None

    def assume_ivar_capacities(self) -> None:
        for scope, frame in zip(self.scopes, self.state.frames, strict=True):
            if frame.ivar_capacity and (holder := self.operand(scope, op.SELF)):
                self.premises.add(at_least(memory.capacity(holder), literal(frame.ivar_capacity)))

    def is_satisfiable(self) -> bool:
        """Whether the premises about each word that has been read can hold."""
        path = Path(self.premises)
        return all(path.has_example(premises[0]) for premises in list(self.premises.about.values()))

    def _described(self, place: Place, claim: Claim) -> Term:
        word = self.words.setdefault(place, _variable_for(place))
        if isinstance(claim, Stack | Cached | Mirrored):
            self.premises.add(admits(claim, word))
        return word

    def _in_locals(self, base: Term, offset: int) -> Term | None:
        if (scope := self.shared.get(base)) is None or not FrameField.SLOTS <= offset < frame_size(
            scope.function.local_count
        ):
            return None
        slot = slot_at(offset)
        if slot == op.SELF:
            return self.read(slot_place(scope, slot))
        return self._described((base, offset), self.state.frames[scope.depth].claims[slot])

    def _in_stack(self, offset: int) -> Term | None:
        scope = next((scope for scope in self.scopes if scope.offset <= offset < scope.end), None)
        if scope is None:
            return None
        field, frame = offset - scope.offset, self.state.frames[scope.depth]
        if field < FrameField.SLOTS:
            return self._in_header(scope, field)
        slot = slot_at(field)
        if (place := self.slot(scope, slot))[0] is not FRAME:  # stale, if the frame has been captured
            return choice(equal(place[0], address(scope)), self.read(place), _variable_for((FRAME, offset)))
        return self._described(place, frame.claims[slot]) if isinstance(frame.claims[slot], Stack | Mirrored) else None

    def _in_header(self, scope: Scope, field: int) -> Term | None:
        word = _variable_for((FRAME, scope.offset + field))
        if field == FrameField.LOCALS and scope in self.locals:
            return self.locals[scope]
        if field == FrameField.BLOCK and scope.block is IN_HEADER:
            self.premises.add(apply(is_value_or_absent, word))
            return word
        if (field, IN_HEADER) in ((FrameField.OUTER, scope.outer), (FrameField.BLOCK_OUTER, scope.block)):
            return apply(memory.LINK, word)
        depth = scope.depth + (field == FrameField.PC)
        if depth < len(self.scopes) and self.state.frames[depth].linked:
            return header(self.subject, self.scopes[depth]).get(scope.offset + field)
        return None

    def _assume_registers_and_homes(self) -> None:
        """These cannot wait for a read, since no address leads back to their claims."""
        for scope, frame in zip(self.scopes, self.state.frames, strict=True):
            for slot, claim in enumerate(frame.claims):
                if type(claim) is Cached:
                    self._described(Reg(claim.register), claim)
                elif type(claim) is Mirrored:
                    self._assume_mirror(claim, self.read(self.slot(scope, slot)))
        for virtual, described in self.state.objects.items():
            for index, claim in enumerate(described.fields):
                if isinstance(claim, Stack | Mirrored):
                    word = self._described(field_place(self.subject, virtual, index), claim)
                    if isinstance(claim, Mirrored):
                        self._assume_mirror(claim, word)

    def _assume_mirror(self, claim: Mirrored, word: Term) -> None:
        bits = image(claim, word)
        self.premises.add(equal(self.words.setdefault(float_place(claim.location), bits), bits))

    def _assume_versions(self) -> None:
        for is_checked, unit_word, field in versions(self.subject, self.state):
            if is_checked:
                self.words[STATE, unit_word.offset] = self.read((STATE, int(field)))

    def _assume_return(self) -> None:
        """FRAME is still at the callee. A holds its result, or ABSENT if it is unwinding, as `break` always is."""
        self.words[Reg.FRAME] = plus(FRAME, self.point.scope.end)
        if any(True for _ in successors(self.point.scope.function, self.point.pc)):
            self._described(Reg.A, Stack(MAYBE_ABSENT))
        else:
            self.words[Reg.A] = literal(words.ABSENT)

    def _assume_operands(self) -> None:
        """What the bytecode and the runtime promise of this instruction. See docs/invariants.md."""
        instruction, world, scope = self.instruction, self.subject.world, self.point.scope
        if isinstance(instruction, op.Element) and (array := self.operand(scope, instruction.src)):
            self.premises.add(both(is_cell(array), has_vector(array)))
        elif isinstance(instruction, op.GetGlobal | op.SetGlobal):
            if world.get_ivar(world.globals, instruction.name) is not ABSENT:
                table = self.constant(self.subject.names.constant(world.globals))
                item = apply(memory.ITEM, table, literal(WORD * world.globals.cls.ivar_indices[instruction.name]))
                self.premises.add(both(is_value(item), equal(apply(memory.FROZEN, table), 0)))
        elif (cache := self.subject.host.site_caches.caches.get((instruction, self.point.scope.context))) and (
            receiver := self.operand(scope, instruction.receiver if isinstance(instruction, op.Send) else op.SELF)
        ):
            row = CacheRow(self, cache, receiver)
            is_ivar = equal(row[CacheField.CONTEXT], 0)
            kinds = [both(is_ivar, has_vector(receiver)), *[negation(is_ivar)] * isinstance(instruction, op.Send)]
            self.premises.add(either(negation(row.is_hit), *kinds))


class CacheRow:
    """The row of a site cache for the class of a receiver."""

    def __init__(self, start: Start, cache: Mem, receiver: Term) -> None:
        class_id = apply(CELL_CLASS, receiver)
        number = apply(INTEGER[IntOp.AND], class_id, literal(CACHE_ROWS - 1))
        self._row = apply(INTEGER[IntOp.SHIFT_LEFT], number, literal(CACHE_ROW.bit_length() - 1))
        self._cache = cache
        is_current = equal(self[CacheField.VERSION], start.read((STATE, int(StateField.CLASS_VERSION))))
        self.is_hit = both(is_cell(receiver), equal(self[CacheField.CLASS], class_id), is_current)

    def __getitem__(self, field: CacheField) -> Term:
        return cached_word(self._cache.offset + field, self._row)


def cached_word(offset: int, row: Term) -> Term:
    return apply(memory.CACHED, variable(("cache", int(offset))), row)


def versions(subject: Subject, state: AbstractState) -> list[tuple[bool, Mem, StateField]]:
    """Each flag claims that one of the unit's version words equals the global one, and so that its lookups hold."""
    assumptions = subject.unit.assumptions
    return [
        (state.methods_checked, assumptions.class_version, StateField.CLASS_VERSION),
        (state.constants_checked, assumptions.constant_version, StateField.CONSTANT_VERSION),
    ]


def _variable_for(place: Place) -> Term:
    return variable((place[0].name, int(place[1])) if isinstance(place, tuple) else repr(place))


def entry_note(subject: Subject) -> Note:
    """What the runtime promises to the code at its entry, as claims."""
    entry = subject.unit.entry
    scopes: list[Scope] = []
    frames = []
    for depth, frame in enumerate(entry.frames):
        function, caller = frame.context.function, scopes[-1] if scopes else None
        outer = scopes[frame.outer] if frame.outer is not None else IN_HEADER if has_outer(function) else None
        block = LiteralBlock(frame.block[0], scopes[frame.block[1]]) if frame.block else IN_HEADER
        scopes.append(scope_under(caller, entry.frames[depth - 1].pc, frame.context, outer, block))
        if entry.at_loop:
            live = (liveness(function).before if frame is entry.frames[-1] else liveness(function).during)[frame.pc]
            claims: list[Claim] = [Stack(VALUE) if live >> slot & 1 else DEAD for slot in range(function.slot_count)]
        else:
            claims = argument_claims(function)
            claims += [NIL if slot < function.local_count else DEAD for slot in range(len(claims), function.slot_count)]
        frames.append(AbstractFrame(tuple(claims), no_capture=not frame.captured, linked=True))
    return Note(ENTRY, scopes[-1], entry.frames[-1].pc, AbstractState(tuple(frames)), 0)


def argument_claims(function: op.Function) -> list[Claim]:
    """The slots that a caller fills."""
    return [
        Stack(MAYBE_ABSENT if has_default else VALUE) for has_default in (False, *function.parameters.have_defaults)
    ]


def has_outer(function: op.Function) -> bool:
    return function.kind in (op.FunctionKind.BLOCK, op.FunctionKind.EVAL)


def scope_under(caller: Scope | None, pc: int, context: Context, outer: Outer, block: GivenBlock) -> Scope:
    """Where the interpreter puts the frame of a call."""
    depth, offset = (caller.depth + 1, caller.end) if caller else (0, 0)
    end = offset + frame_size(context.function.slot_count)
    return Scope(-1, context, caller, pc, outer, block, None, depth, offset, end, context.function)
