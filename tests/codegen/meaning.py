"""The LIR's docstrings in plain Python: the judge of the real processors and of the meaning in z3."""

import math
import operator

from refjit.codegen import lir
from refjit.codegen.lir import Condition, FloatCondition, FloatOp, Imm, IntOp
from tests.codegen.strategies import MASK, bits, number, signed

ANYTHING, ANY_NAN = "anything", "any NaN"


class Undefined(Exception):
    """The operation may trap."""


def quotient(left, right):
    if right == 0 or (left, right) == (-(2**63), -1):
        raise Undefined
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def divide_floats(left, right):
    if right != 0:
        return left / right
    return math.nan if left == 0 or math.isnan(left) else math.copysign(math.inf, left) * math.copysign(1, right)


EXACT = {
    IntOp.ADD: operator.add,
    IntOp.SUB: operator.sub,
    IntOp.MUL: operator.mul,
    IntOp.AND: operator.and_,
    IntOp.OR: operator.or_,
    IntOp.XOR: operator.xor,
    IntOp.SHIFT_LEFT: lambda left, count: left << count % 64,
    IntOp.SHIFT_RIGHT: lambda left, count: (left & MASK) >> count % 64,
    IntOp.SHIFT_RIGHT_SIGNED: lambda left, count: left >> count % 64,
    IntOp.ROTATE_RIGHT: lambda left, count: (left << 64 | left & MASK) >> count % 64,
    IntOp.DIVIDE: quotient,
    IntOp.REMAINDER: lambda left, right: left - quotient(left, right) * right,
    Condition.EQUAL: operator.eq,
    Condition.NOT_EQUAL: operator.ne,
    Condition.LESS: operator.lt,
    Condition.LESS_EQUAL: operator.le,
    Condition.GREATER: operator.gt,
    Condition.GREATER_EQUAL: operator.ge,
    Condition.BELOW: lambda left, right: left & MASK < right & MASK,
    Condition.ABOVE_EQUAL: lambda left, right: left & MASK >= right & MASK,
    Condition.NO_BITS: lambda left, right: not left & right,
    Condition.ANY_BITS: lambda left, right: bool(left & right),
    FloatOp.ADD: operator.add,
    FloatOp.SUB: operator.sub,
    FloatOp.MUL: operator.mul,
    FloatOp.DIVIDE: divide_floats,
    FloatCondition.EQUAL: operator.eq,
    FloatCondition.LESS: operator.lt,
    FloatCondition.LESS_EQUAL: operator.le,
}


def meaning(op, values, target):
    """The word that `op.dst` gets, if any, and whether `op` jumps. `values` has the registers and the `Mem` in use."""

    def integer(operand):
        return signed(operand.value if isinstance(operand, Imm) else values[operand])

    def computed(result):
        return ANY_NAN if math.isnan(result) else bits(result), False

    match op:
        case lir.LoadAddress():
            return target, False
        case lir.Compute():
            return EXACT[op.op](integer(op.left), integer(op.right)) & MASK, False
        case lir.ComputeChecked():
            exact = EXACT[op.op](integer(op.left), integer(op.right))
            return (exact & MASK, False) if exact == signed(exact) else (ANYTHING, True)
        case lir.Branch():
            return None, EXACT[op.condition](integer(op.left), integer(op.right))
        case lir.Jump() | lir.JumpTo():
            return None, True
        case lir.FloatFromInt():
            return computed(float(integer(op.src)))
        case lir.FloatToInt():
            source = number(values[op.src])
            return int(source) & MASK if -(2**63) <= source < 2**63 else ANYTHING, False
        case lir.FloatCompute():
            return computed(EXACT[op.op](number(values[op.left]), number(values[op.right])))
        case lir.FloatSqrt():
            source = number(values[op.src])
            return computed(math.sqrt(source) if source >= 0 else math.nan)
        case lir.FloatBranch():
            return None, EXACT[op.condition](number(values[op.left]), number(values[op.right])) == op.when
    return integer(op.src) & MASK, False


def agrees(actual, expected):
    return expected is ANYTHING or (math.isnan(number(actual)) if expected is ANY_NAN else actual == expected)
