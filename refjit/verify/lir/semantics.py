"""What each LIR operation means, in z3. Proofs about sequences build on it, and both backends are proved against it.

A float is its 64 bits, since z3's floats have only one NaN; a computed NaN is thus some NaN that nothing may depend
on. Memory maps an address to the word there, which is exact while accesses are aligned or do not overlap.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import TypeAlias

import z3
from attrs import evolve, frozen

from refjit.codegen import lir
from refjit.codegen.lir import Condition, FloatCondition, FloatOp, FReg, Imm, IntOp, Label, Mem, Reg
from refjit.verify.terms import MEMO_SIZE, by_identity

Word: TypeAlias = z3.BitVecRef
Formula: TypeAlias = z3.BoolRef
Register: TypeAlias = Reg | FReg

WORD = z3.BitVecSort(64)
DOUBLE = z3.Float64()
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
REGISTERS: tuple[Register, ...] = (*Reg, *lir.FLOAT_REGISTERS)
ARGUMENT = z3.BitVec("argument", WORD)  # of the C function that `Enter` starts


def word(value: int | Word) -> Word:
    return value if isinstance(value, z3.BitVecRef) else _numeral(value)


@lru_cache(MEMO_SIZE)
def _numeral(value: int) -> Word:
    return z3.BitVecVal(value, WORD)


def all_of(formulas: Iterable[Formula]) -> Formula:
    return z3.And(TRUE, TRUE, *formulas)  # in SMT-LIB, `and` takes two terms or more


def as_float(bits: Word) -> z3.FPRef:
    return z3.fpBVToFP(bits, DOUBLE)


@frozen(eq=False)
class State:
    """Everything that the LIR can name."""

    registers: Mapping[Register, Word]
    memory: z3.ArrayRef
    reads: tuple[Word, ...] = ()  # the addresses touched so far
    writes: tuple[Word, ...] = ()

    @staticmethod
    def arbitrary(prefix: str = "") -> "State":
        registers = {register: z3.BitVec(f"{prefix}{register!r}", WORD) for register in REGISTERS}
        return State(registers, z3.Array(f"{prefix}memory", WORD, WORD))

    def __getitem__(self, operand: Register | Imm | Mem) -> Word:
        if isinstance(operand, Imm):
            return word(operand.value)
        return self.memory[self.address(operand)] if isinstance(operand, Mem) else self.registers[operand]

    def address(self, memory: Mem) -> Word:
        return self.registers[memory.base] + memory.offset

    def set(self, place: Register | Mem, value: Word) -> "State":
        if isinstance(place, Mem):
            address = self.address(place)
            return evolve(self, memory=z3.Store(self.memory, address, value), writes=(*self.writes, address))
        return evolve(self, registers={**self.registers, place: value})


class Exit(Enum):
    NEXT = auto()  # on to the next operation, or off the end of a sequence
    LEAVE = auto()
    UNDEFINED = auto()  # anything may happen, a trap included
    CUT_OFF = auto()  # the executor gave up on a loop


Destination: TypeAlias = Exit | Label | int | Word  # a word is the address that `JumpTo` went to


@frozen(eq=False)
class Outcome:
    """One path. The conditions of an operation's outcomes, or a sequence's, are disjoint and exhaustive."""

    condition: Formula
    state: State
    destination: Destination = Exit.NEXT
    undefined: Reg | None = None  # left holding a fresh constant by the last operation


def truncated_remainder(left: Word, right: Word) -> Word:
    return left - left / right * right


def division_is_defined(left: Word, right: Word) -> Formula:
    return z3.And(right != 0, z3.Or(left != word(1 << 63), right != -1))


INTEGER: dict[IntOp, Callable[[Word, Word], Word]] = {
    IntOp.ADD: operator.add,
    IntOp.SUB: operator.sub,
    IntOp.MUL: operator.mul,
    IntOp.AND: operator.and_,
    IntOp.OR: operator.or_,
    IntOp.XOR: operator.xor,
    IntOp.SHIFT_LEFT: lambda left, count: left << (count & 63),
    IntOp.SHIFT_RIGHT: lambda left, count: z3.LShR(left, count & 63),
    IntOp.SHIFT_RIGHT_SIGNED: lambda left, count: left >> (count & 63),
    IntOp.ROTATE_RIGHT: lambda left, count: z3.LShR(left, count & 63) | left << (-count & 63),
    IntOp.DIVIDE: operator.truediv,
    IntOp.REMAINDER: truncated_remainder,
}
CONDITIONS: dict[Condition, Callable[[Word, Word], Formula]] = {
    Condition.EQUAL: operator.eq,
    Condition.NOT_EQUAL: operator.ne,
    Condition.LESS: operator.lt,
    Condition.LESS_EQUAL: operator.le,
    Condition.GREATER: operator.gt,
    Condition.GREATER_EQUAL: operator.ge,
    Condition.BELOW: z3.ULT,
    Condition.ABOVE_EQUAL: z3.UGE,
    Condition.NO_BITS: lambda left, right: left & right == 0,
    Condition.ANY_BITS: lambda left, right: left & right != 0,
}
FLOAT = {FloatOp.ADD: z3.fpAdd, FloatOp.SUB: z3.fpSub, FloatOp.MUL: z3.fpMul, FloatOp.DIVIDE: z3.fpDiv}
FLOAT_CONDITIONS = {FloatCondition.EQUAL: z3.fpEQ, FloatCondition.LESS: z3.fpLT, FloatCondition.LESS_EQUAL: z3.fpLEQ}


def computed(op: IntOp, left: Word, right: Word) -> Word:
    return _applied(INTEGER[op], left, right)


_applied = by_identity(operator.call)


def upper_product(left: Word, right: Word) -> Word:
    """The upper word of the exact signed product."""
    return z3.Extract(127, 64, z3.SignExt(64, left) * z3.SignExt(64, right))


def overflows(op: IntOp, left: Word, right: Word) -> Formula:
    """Whether the exact signed result needs more than 64 bits."""
    wrapped = INTEGER[op](left, right)
    if op is IntOp.MUL:
        return upper_product(left, right) != wrapped >> 63
    return INTEGER[op](z3.SignExt(1, left), z3.SignExt(1, right)) != z3.SignExt(1, wrapped)


def float_compute(op: FloatOp, left: Word, right: Word) -> Word:
    if op in (FloatOp.ADD, FloatOp.MUL) and left.get_id() > right.get_id():
        left, right = right, left  # IEEE has these commute, and z3 takes minutes to find that out
    return z3.fpToIEEEBV(FLOAT[op](z3.RNE(), as_float(left), as_float(right)))


def float_sqrt(bits: Word) -> Word:
    return z3.fpToIEEEBV(z3.fpSqrt(z3.RNE(), as_float(bits)))


def float_from_int(integer: Word) -> Word:
    return z3.fpToIEEEBV(z3.fpSignedToFP(z3.RNE(), integer, DOUBLE))


def float_fits_int(bits: Word) -> Formula:
    return z3.And(z3.fpGEQ(as_float(bits), z3.FPVal(-(2.0**63), DOUBLE)), as_float(bits) < z3.FPVal(2.0**63, DOUBLE))


def float_to_int(bits: Word) -> Word:
    """Has a meaning only where `float_fits_int`."""
    return z3.fpToSBV(z3.RTZ(), as_float(bits), WORD)


def step(op: lir.Op, state: State, address_of: Callable[[Label], Word]) -> list[Outcome]:
    def assign(place: Register | Mem, value: Word) -> list[Outcome]:
        return [Outcome(TRUE, state.set(place, value))]

    def branch(condition: Formula, target: Label) -> list[Outcome]:
        return [Outcome(condition, state, target), Outcome(z3.Not(condition), state)]

    def assign_if(defined: Formula, dst: Reg, value: Word, otherwise: Destination) -> list[Outcome]:
        clobbered = state.set(dst, z3.FreshConst(WORD, "undefined"))
        return [Outcome(defined, state.set(dst, value)), Outcome(z3.Not(defined), clobbered, otherwise, undefined=dst)]

    match op:
        case Label():
            return [Outcome(TRUE, state)]
        case lir.Move() | lir.FloatMove() | lir.FloatFromBits() | lir.FloatToBits() | lir.Store() | lir.FloatStore():
            return assign(op.dst, state[op.src])
        case lir.Load() | lir.FloatLoad():
            loaded = state.set(op.dst, state[op.src])
            return [Outcome(TRUE, evolve(loaded, reads=(*state.reads, state.address(op.src))))]
        case lir.LoadAddress(dst, label):
            return assign(dst, address_of(label))
        case lir.Compute(IntOp.DIVIDE | IntOp.REMAINDER as int_op, dst, left, right):
            operands = state[left], state[right]
            return assign_if(division_is_defined(*operands), dst, INTEGER[int_op](*operands), Exit.UNDEFINED)
        case lir.Compute(int_op, dst, left, right):
            return assign(dst, computed(int_op, state[left], state[right]))
        case lir.ComputeChecked(int_op, dst, left, right, overflow):
            operands = state[left], state[right]
            return assign_if(z3.Not(overflows(int_op, *operands)), dst, INTEGER[int_op](*operands), overflow)
        case lir.Branch(condition, left, right, target):
            return branch(CONDITIONS[condition](state[left], state[right]), target)
        case lir.Jump():
            return [Outcome(TRUE, state, op.target)]
        case lir.JumpTo(address):
            return [Outcome(TRUE, state, state[address])]
        case lir.FloatFromInt():
            return assign(op.dst, float_from_int(state[op.src]))
        case lir.FloatToInt():
            return assign_if(float_fits_int(state[op.src]), op.dst, float_to_int(state[op.src]), Exit.NEXT)
        case lir.FloatCompute():
            return assign(op.dst, float_compute(op.op, state[op.left], state[op.right]))
        case lir.FloatSqrt():
            return assign(op.dst, float_sqrt(state[op.src]))
        case lir.FloatBranch():
            holds = FLOAT_CONDITIONS[op.condition](as_float(state[op.left]), as_float(state[op.right]))
            return branch(holds if op.when else z3.Not(holds), op.target)
        case lir.Enter():
            return assign(Reg.STATE, ARGUMENT)
        case lir.Leave():
            return [Outcome(TRUE, state, Exit.LEAVE)]
