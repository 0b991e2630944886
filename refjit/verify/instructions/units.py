"""A unit as the validator reads it: its cut points, the order of its blocks, and the words that its numbers name."""

from collections.abc import Iterator
from typing import TypeAlias

from refjit.abi import words
from refjit.codegen.lir import Jump, JumpTo, Label, LoadAddress, Op, target_of
from refjit.compiler.profile import Reason
from refjit.compiler.unit import DeoptPoint, Note, Unit
from refjit.lattice.claims import Constant, Kind
from refjit.runtime.tiering import Tiering
from refjit.verify.instructions.paths import Unstated
from refjit.verify.instructions.terms import Term, literal, variable
from refjit.verify.instructions.words import boxed

Point: TypeAlias = Note | DeoptPoint


class Subject:
    """`host` is the runtime, in the state in which it compiled the unit."""

    def __init__(self, unit: Unit, host: Tiering) -> None:
        self.unit = unit
        self.host = host
        self.world, self.names, self.stubs, self.ops = host.world, host.names, host.stubs, unit.ops
        self.positions = {op: index for index, op in enumerate(unit.ops) if type(op) is Label}
        self.notes = {note.label: note for note in unit.notes}
        self.safepoints = {point.safepoint: point for point in unit.points if point.safepoint}
        self.exits = {point.exit: point for point in unit.points if point.reason is not Reason.CALL}
        self.stops: dict[Label, Point] = {**self.notes, **self.safepoints, **self.exits}
        self.embedded = {word: constant for constant, word in host.names.embedded.items() if is_on_heap(constant)}
        self.returning_stubs = (self.stubs.box, self.stubs.allocate, self.stubs.service)
        self.joins: set[Label] = set()
        self.loops: set[Label] = set()  # of one block
        self._find_joins()
        self._ranks: dict[int, int | None] = {}

    def _find_joins(self) -> None:
        last = None
        for op in self.ops:
            if type(op) is Label:
                last = op
            elif type(op) is not LoadAddress and type(target := target_of(op)) is Label:
                (self.loops if target is last else self.joins).add(target)

    def rank(self, start: int) -> int:
        """The most joins that lie between this position and a cut point. Paths meet if the highest goes first."""
        if start not in self._ranks:
            self._ranks[start] = None
            self._ranks[start] = max((1 + self.rank(after) for after in self._successors(start)), default=0)
        if (rank := self._ranks[start]) is None:
            raise Unstated("it has a loop with no cut point")
        return rank

    def _successors(self, start: int) -> Iterator[int]:
        for index in range(start, len(self.ops)):
            op = self.ops[index]
            if type(op) is Label:
                if index > start and (op in self.stops or op in self.joins):
                    yield index
                if op in self.stops or (index > start and op in self.joins):
                    return
            elif type(op) is not LoadAddress and (target := target_of(op)) in self.joins:
                assert isinstance(target, Label)
                yield self.positions[target]
            if self.ends_block(op):
                return

    def ends_block(self, op: Op) -> bool:
        return type(op) is JumpTo or (type(op) is Jump and op.target not in self.returning_stubs)

    def address_of(self, label: Label) -> Term:
        return variable(("code", self.positions[label]))

    def label_at(self, address: Term) -> Label | None:
        match address.name:
            case ("code", int(position)):
                label = self.ops[position]
                return label if isinstance(label, Label) else None
        return None


_SPECIAL_WORDS = {Kind.NIL: words.NIL, Kind.TRUE: words.TRUE, Kind.FALSE: words.FALSE, Kind.ABSENT: words.ABSENT}


def is_on_heap(constant: Constant) -> bool:
    if constant.kind is Kind.FLOAT:
        return words.encode_flonum(constant.payload) is None
    return constant.kind is Kind.OBJECT or (constant.kind is Kind.INTEGER and not words.fits_fixnum(constant.payload))


def constant_word(constant: Constant) -> Term:
    """An address is a variable, so that code which differs only in the objects that it embeds has one shape."""
    if constant.kind is Kind.FLOAT:
        return boxed(literal(constant.payload))
    if is_on_heap(constant):
        return variable(constant)
    if constant.kind is Kind.INTEGER:
        return literal(words.encode_fixnum(constant.payload))
    return literal(
        words.encode_symbol(constant.payload) if constant.kind is Kind.SYMBOL else _SPECIAL_WORDS[constant.kind]
    )
