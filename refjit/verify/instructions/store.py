"""The third store: the interpreter's frames and objects, as the claims at a cut point describe them.

A value is the model's own if the claims know it: a constant, or an object that is virtual or new. Any other is a term
for its word. So the model's argument binding and unwinding run unchanged, since they only move values.

Invariant: a model object in a slot is one that the heap does not have. An object on the heap is always a term.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, MutableSequence
from functools import partial
from typing import Any, NoReturn, TypeAlias

from attrs import frozen

from refjit.abi import words as abi
from refjit.abi.layout import ClassId, FrameField, slot_offset
from refjit.compiler.scopes import IN_HEADER, LiteralBlock, Scope
from refjit.lattice.claims import Claim, Constant, Dead, Kind, Virtual
from refjit.model.bytecode import SELF, Function, FunctionKind
from refjit.model.objects.frames import Block, Context, Frame, Nesting, Store
from refjit.model.objects.values import Method, RArray, RHash, RModule, RObject, RRange, Value
from refjit.model.objects.world import World
from refjit.runtime.memory.names import address_of
from refjit.verify.instructions import memory, words
from refjit.verify.instructions.claims import FRAME, Place, field_place, held_word
from refjit.verify.instructions.memory import Write
from refjit.verify.instructions.paths import Path, Unstated, Violation
from refjit.verify.instructions.premises import Start
from refjit.verify.instructions.terms import Term, apply, equal, literal

Symbolic: TypeAlias = Any  # a Value or a Term. The model's signatures know only the first


_COMMON = (words.FIXNUM_CLASS, ClassId.FLOAT, ClassId.ARRAY)


@frozen
class HeaderBlock:
    """A block that is known only as the two words of a header: 0, a Proc, or a context and its lexical link."""

    word: Term
    outer: Term


class InsideFrame(Frame):
    __slots__ = ()

    def home(self) -> Frame:
        return self.outer.home() if self.outer else self


class _Slots(MutableSequence[Symbolic]):
    def __len__(self) -> int:
        raise NotImplementedError

    def __delitem__(self, slot: Any) -> None:
        raise NotImplementedError

    def insert(self, index: int, value: Symbolic) -> None:
        raise NotImplementedError


class ClaimedSlots(_Slots):
    """Those of a frame that was there at the start."""

    def __init__(self, world: SymbolicWorld, scope: Scope) -> None:
        self.world = world
        self.scope = scope
        self.written: dict[int, Symbolic] = {}

    def __getitem__(self, slot: Any) -> Symbolic:
        if slot in self.written:
            return self.written[slot]
        start, scope = self.world.start, self.scope
        claim = start.state.frames[scope.depth].claims[slot]
        if isinstance(claim, Dead):
            raise Violation(f"s{slot} of {scope.function.name} is needed, but was claimed to be dead")
        return self.world.claimed(claim, partial(start.slot, scope, slot))

    def __setitem__(self, slot: Any, value: Symbolic) -> None:
        self.written[slot] = value


class _OutsideSlots(_Slots):
    def __init__(self, world: SymbolicWorld, frame: Term) -> None:
        self.world = world
        self.frame = frame

    def __getitem__(self, slot: Any) -> Symbolic:
        if slot == SELF:
            return memory.self_of(self.frame)
        return apply(memory.LOCAL, apply(memory.LOCALS, self.frame), literal(slot_offset(slot)))

    def __setitem__(self, slot: Any, value: Symbolic) -> None:
        self.world.writes.append(
            Write(memory.LOCAL, apply(memory.LOCALS, self.frame), literal(slot_offset(slot)), value)
        )


class OutsideFrame(Frame):
    """One that a link leads to. It may be any frame at all, so nothing is known of its code."""

    __slots__ = ("address", "world")

    def __init__(self, world: SymbolicWorld, address: Term) -> None:
        self.world = world
        self.address = address
        self.slots = _OutsideSlots(world, address)

    def __getattr__(self, name: str) -> Any:
        if name == "outer":
            return OutsideFrame(self.world, apply(memory.OUTER, self.address))
        if name == "block":
            return HeaderBlock(apply(memory.BLOCK, self.address), apply(memory.BLOCK_OUTER, self.address))
        raise Violation("what the interpreter does depends on a frame outside the unit, which the code has not tested")

    def home(self) -> Frame:
        return OutsideFrame(self.world, apply(memory.HOME, self.address))


class Caller(Frame):
    """Of the unit's root."""

    __slots__ = ("result",)

    def __init__(self) -> None:
        self.depth, self.caller = 0, None

    def __getattr__(self, name: str) -> NoReturn:
        raise Violation("the interpreter goes on in a frame outside the unit")

    def receive(self, result: Value) -> None:
        self.result = result


class _SymbolicStore(Store):
    def __init__(self, world: SymbolicWorld) -> None:
        self.world = world

    def push_frame(
        self, context: Context, slots: list[Value], caller: Frame | None, outer: Frame | None, block: Block | None
    ) -> Frame:
        if outer is not None and not isinstance(outer, InsideFrame | OutsideFrame):  # that of `define_method`
            outer = OutsideFrame(self.world, literal(address_of(outer)))
        return InsideFrame(context, slots, caller, outer, block)


class SymbolicWorld(World):
    """It has the classes of the real world, and only reads them."""

    tracing = False
    written = None
    ruby2_keywords_functions: set[Function] = set()  # noqa: RUF012

    def __init__(self, start: Start, path: Path) -> None:
        self.start = start
        self.path = path
        self.subject = start.subject
        self.names = start.subject.names
        self.real = start.subject.world
        self.classes, self.prelude_nesting = self.real.classes, self.real.prelude_nesting
        self.store = _SymbolicStore(self)
        self.outer_writes = 0
        self.writes: list[Write] = []
        self._objects: dict[Virtual, RObject] = {}
        self.caller = self.frame = Caller()
        self.frames: list[Frame] = []  # those at the start, from the root
        for scope in start.scopes:
            self._push(scope)
        self.frame.pc = start.point.pc

    def _push(self, scope: Scope) -> None:
        def in_header(field: FrameField) -> Term:
            return self.start.read((FRAME, scope.offset + field))

        outer: Frame | None = None
        if isinstance(scope.outer, Scope):
            outer = self.frames[scope.outer.depth]
        elif scope.outer is IN_HEADER:
            outer = OutsideFrame(self, in_header(FrameField.OUTER))
        block: Any = None
        if isinstance(scope.block, LiteralBlock):
            block = Block(scope.block.context, self.frames[scope.block.outer.depth])
        elif scope.block is IN_HEADER:
            block = HeaderBlock(in_header(FrameField.BLOCK), in_header(FrameField.BLOCK_OUTER))
        self.frame.pc = scope.call_pc
        self.frame = InsideFrame(scope.context, ClaimedSlots(self, scope), self.frame, outer, block)
        self.frames.append(self.frame)

    def context(self, function: Function, nesting: Nesting, method: Method | None, strict: bool) -> Context:
        return self.real.context(function, nesting, method, strict)

    def claimed(self, claim: Claim, own: Callable[[], Place]) -> Symbolic:
        if isinstance(claim, Constant):
            return self.start.constant(claim) if claim.kind is Kind.OBJECT else self.names.value(claim)
        if isinstance(claim, Virtual):
            return self._objects.get(claim) or self._reify(claim)
        return held_word(claim, lambda: self.start.read(own()), self.start.read)

    def _reify(self, virtual: Virtual) -> RObject:
        described = self.start.state.objects[virtual]
        cls = self.names.classes.things[described.class_id]
        kind, made = cls.instance_type, RObject(cls)
        if kind is RHash:
            made = RHash(cls, {})
        elif kind is RArray or kind is RRange:
            made = RArray(cls, []) if kind is RArray else RRange(cls, [])
        elif kind is not RObject:
            raise Violation(f"an instance of {cls} is virtual")
        made.frozen = kind is RRange
        self._objects[virtual] = made
        claims = enumerate(described.fields)
        fields = [self.claimed(claim, partial(field_place, self.subject, virtual, index)) for index, claim in claims]
        if isinstance(made, RHash):
            keys = [self.names.value(key) for key in described.keys if isinstance(key, Constant)]
            made.entries.update({key: (key, value) for key, value in zip(keys, fields, strict=True)})
        else:
            (made.items if isinstance(made, RArray | RRange) else made.ivars).extend(fields)
        return made

    def existing(self, value: Value) -> Symbolic:
        """For a value that comes from the real world."""
        return self.start.constant(self.names.constant(value)) if isinstance(value, RObject) else value

    def word(self, value: Symbolic) -> Term:
        """Of any value but an object that the heap does not have."""
        if isinstance(value, Term):
            return value
        assert not isinstance(value, RObject)
        return self.start.constant(self.names.constant(value))

    def class_of(self, value: Symbolic) -> RModule:
        """Forks on each class that the path allows."""
        if not isinstance(value, Term):
            return self.real.class_of(value)
        number = ClassId.FLOAT if value.function is words.BOXED else self.path.choose(words.class_id(value), _COMMON)
        if number >= len(self.names.classes.things):
            raise Violation("it goes on with {}, whose class it has not tested", value)
        return self.names.classes.things[number or ClassId.BIGNUM]

    def module(self, value: Symbolic) -> RModule:
        """Forks on each module that the code has named."""
        for word, constant in list(self.start.constants.items()):
            named = self.names.value(constant)
            if isinstance(value, Term) and isinstance(named, RModule) and self.path.decide(equal(value, word)):
                return named
        raise Violation(
            "it takes {} for one particular class or module, and has not tested that", self.shown_word(value)
        )

    def shown_word(self, value: Symbolic) -> Term:
        return literal(abi.ABSENT) if isinstance(value, RObject) else self.word(value)

    def among(self, value: Symbolic, candidates: Iterable[Value]) -> Symbolic:
        """Forks on whether it is each of these immediates, so that the model may test for them."""
        if isinstance(value, Term):
            for candidate in candidates:
                if self.path.decide(equal(value, self.word(candidate))):
                    return candidate
        return value

    def leaves_program(self) -> bool:
        return self.frame is self.caller and self.frames[0].context.function.kind is FunctionKind.MAIN

    def __getattr__(self, name: str) -> NoReturn:
        raise Unstated(f"the interpreter needs the world's {name}")
