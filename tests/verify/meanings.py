"""Compares a meaning that the validator states with the real primitive.

The meaning is explored on operands that are variables, as in a proof, so no constant is folded. Each path is then
evaluated on the real words of concrete operands. Just one must be taken, and it must do what the primitive does.
"""

import math

import z3

from refjit.abi import words as abi
from refjit.abi.layout import WORD, CellField, FrameField
from refjit.lattice.claims import Stack, Virtual
from refjit.lattice.state import VirtualObject
from refjit.model import bytecode as op
from refjit.model.errors import GuestError, Unsupported
from refjit.model.objects.values import ABSENT, RArray, RModule, RObject, RVector, Symbol
from refjit.proofs.compiler.operands import BIG, PROC, Operand
from refjit.proofs.compiler.units import Case, Site, Variant, X, compile_case
from refjit.proofs.support.units import HERE
from refjit.verify.instructions import memory, numbers, words
from refjit.verify.instructions.claims import FRAME
from refjit.verify.instructions.lookups import Lookups
from refjit.verify.instructions.paths import Failure, Path, explore
from refjit.verify.instructions.premises import Start
from refjit.verify.instructions.store import SymbolicWorld
from refjit.verify.instructions.terms import Term
from refjit.verify.instructions.units import Subject
from refjit.verify.lir.semantics import WORD as SORT
from refjit.verify.lir.semantics import word

CELL_FIELDS = {
    words.CELL_CLASS: CellField.CLASS,
    words.CELL_BITS: CellField.FLOAT_BITS,
    memory.LENGTH: CellField.LENGTH,
    memory.FROZEN: CellField.FROZEN,
}
CELL, OFFSET = z3.Var(0, SORT), z3.Var(1, SORT)


class Virtually(list):
    """The items of an Array that the meaning is to see as virtual."""


class _AllRecorded(Lookups):
    def _require(self, *_):
        pass


def made(runtime, sample):
    """A string is Ruby source, a list a new Array, and a tuple a frozen one."""
    if isinstance(sample, list | tuple):
        array = runtime.world.array([made(runtime, item) for item in sample])
        if isinstance(sample, tuple):
            runtime.world.freeze(array)
        return array
    return runtime.value(sample) if isinstance(sample, str) else sample


class Comparison:
    """`stated` takes a symbolic world, its lookups and the operands. `real` takes a world and the operands."""

    def __init__(self, runtime, stated, real):
        self.runtime, self.stated, self.real = runtime, stated, real
        self.explored = {}

    def compare(self, samples, with_block=False):
        """Returns False if the meaning says nothing about these operands, so that a proof would fail on them."""
        runtime, world = self.runtime, self.runtime.world
        values = [made(runtime, sample) for sample in samples]
        operands = tuple(map(self._operand, samples, values))
        if operands not in self.explored:
            self.explored[operands] = self._explore(operands)
        start, given, paths = self.explored[operands]
        block = runtime.value(PROC).block if with_block else None
        world.frame = world.store.push_frame(start.scopes[0].context, [None] * 6, None, None, block)
        concrete = _Concrete(runtime, start, given, values)
        (taken,) = [outcome for conditions, outcome in paths if all(map(concrete.number, conditions))]
        if isinstance(taken, Failure):
            return False
        wanted = concrete.outcome(*taken, values[0])
        try:
            result = self.real(world, *values)
        except GuestError as error:
            assert isinstance(taken[0], GuestError), f"it raises {error.class_name}"
            assert error.class_name in taken[0].class_name.split(" or ")
            return True
        except Unsupported:
            assert isinstance(taken[0], Exception), "it is refused"
            return False
        assert wanted == (_described(result), _described(values[0], with_ivars=True)), samples
        return True

    def _operand(self, sample, value):
        names = self.runtime.names
        if isinstance(sample, Virtually):
            fields = tuple(Stack(names.type_of(item)) for item in value.items)
            return Operand(Virtual(0), (), VirtualObject(names.class_id(value.cls), fields))
        return Operand(names.constant(value) if isinstance(value, RModule | Symbol) else Stack(names.type_of(value)))

    def _explore(self, operands):
        slots = range(X, X + len(operands))
        case = Case(Site(op.Jump(1, position=HERE), {}), dict(zip(slots, operands, strict=True)), Variant.LOCALS)
        unit = compile_case(self.runtime, case)
        start = Start(Subject(unit, self.runtime.machine.tiering), unit.notes[0], {})

        def operands_in(world):
            return [world.frame.slots[slot] for slot in slots]

        def run(path):
            world = SymbolicWorld(start, path)
            given = operands_in(world)
            try:
                return self.stated(world, _AllRecorded(world, start.read), *given), given[0], world.writes
            except (GuestError, Unsupported) as error:
                return error, given[0], world.writes

        given = operands_in(SymbolicWorld(start, Path(start.premises)))
        return start, given, [(path.conditions, outcome) for path, outcome in explore(Path(start.premises), run)]


def _described(value, with_ivars=False):
    """So that equal means the same: of one class, with the same sign of zero, and NaN if it is NaN."""
    if isinstance(value, RVector):
        return value.cls, value.frozen, [_described(item) for item in value.items]
    if isinstance(value, RObject):
        return (value.cls, [_described(ivar) for ivar in value.ivars]) if with_ivars else _identity(value)
    if type(value) is int and not abi.fits_fixnum(value):
        return "a big Integer"
    return "NaN" if isinstance(value, float) and math.isnan(value) else (type(value), repr(value))


def _identity(value):
    """An object that has just been made has none to compare."""
    return value if isinstance(value, RModule) or len(value.ivars) else value.cls


class _Concrete:
    """Gives each variable its real word, and each function of memory what the real heap holds."""

    def __init__(self, runtime, start, given, values):
        self.runtime, self.names = runtime, runtime.names
        space = runtime.machine.space
        bound = {term: self.names.word(constant) for term, constant in start.constants.items()}
        bound[numbers._BIGNUM] = self._word(runtime.value(BIG))
        bound[start.read((FRAME, int(FrameField.BLOCK)))] = space[runtime.world.frame.address + FrameField.BLOCK]
        for symbolic, value in zip(given, values, strict=True):
            pairs = (
                zip(symbolic.items, value.items, strict=True) if isinstance(symbolic, RArray) else [(symbolic, value)]
            )
            bound |= {term: self._word(each) for term, each in pairs if isinstance(term, Term)}
        self.variables = [(term.exact, word(number)) for term, number in bound.items()]

        items = z3.BitVecVal(abi.ABSENT, SORT)
        cells = set(bound.values())
        for cell in [self._word(value) for value in values if isinstance(value, RObject)]:
            length, _, data = space.read(cell + CellField.LENGTH, 3)
            for index, item in enumerate(space.read(data, length) if length else ()):
                items = z3.If(z3.And(cell == CELL, index * WORD == OFFSET), word(item), items)
                cells.add(item)
        self.functions = [(memory.ITEM(CELL, OFFSET).decl(), items)]
        for function, field in CELL_FIELDS.items():
            body = word(0)
            for cell in (cell for cell in cells if cell and not cell & abi.IMMEDIATE_MASK):
                body = z3.If(cell == CELL, word(space[cell + field]), body)
            self.functions.append((function(CELL).decl(), body))

    def _word(self, value):
        return self.names.word(self.names.constant(value))

    def number(self, term):
        closed = z3.substitute_funs(z3.substitute(term.exact, *self.variables), *self.functions)
        result = z3.simplify(closed, hi_fp_unspecified=True)
        assert z3.is_true(result) or z3.is_false(result) or z3.is_bv_value(result), result
        return result.as_long() if z3.is_bv_value(result) else z3.is_true(result)

    def value(self, symbolic):
        if isinstance(symbolic, RVector):
            copied = type(symbolic)(symbolic.cls, [self.value(item) for item in symbolic.items])
            copied.frozen = symbolic.frozen
            return copied
        if not isinstance(symbolic, Term):
            return symbolic
        if symbolic.function is words.BOXED:
            return abi.bits_float(self.number(words.float_bits(symbolic)))
        return self.runtime.machine.heap.decode(self.number(symbolic))

    def outcome(self, result, receiver, writes, real_receiver):
        """The result and the receiver, as they would be after the writes."""
        if isinstance(result, Exception):
            return result
        after = self.value(receiver)
        if writes:
            parts = [*(real_receiver.items if isinstance(real_receiver, RVector) else real_receiver.ivars)]
            stored = dict(enumerate(parts))
            for write in writes:
                assert self.value(write.owner) is real_receiver
                if write.kind is memory.LENGTH:
                    parts = range(self.number(write.value))
                else:
                    stored[self.number(write.offset) // WORD] = self.value(write.value)
            parts = [stored.pop(index, ABSENT) for index in range(len(parts))]
            assert not stored, "it writes past the length"
            after = RArray(after.cls, parts) if isinstance(after, RArray) else RObject(after.cls)
            after.ivars = after.ivars if isinstance(after, RArray) else parts
        result = self.value(result)
        return _described(after if result is real_receiver else result), _described(after, with_ivars=True)
