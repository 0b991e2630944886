"""Operations and values for tests, rich in aliasing and in the edges of immediate fields."""

import math
import struct

from hypothesis import strategies as st

from refjit.codegen import lir
from refjit.codegen.lir import FLOAT_REGISTERS, Imm, IntOp, Mem, Reg

MASK = (1 << 64) - 1
TARGET = lir.Label("target")


def bits(number):
    return struct.unpack("Q", struct.pack("d", number))[0]


def number(word):
    return struct.unpack("d", struct.pack("Q", word))[0]


def signed(word):
    return struct.unpack("q", struct.pack("Q", word & MASK))[0]


EDGES = sorted({sign * 2**power + nudge for power in range(65) for sign in (1, -1) for nudge in (-1, 0, 1)})
FLOAT_EDGES = [
    bits(sign * value)
    for value in (0.0, 1.0, 1.5, 0.1, 5e-324, 1.7e308, 2.0**53, 2.0**63, 2.0**63 - 1024, math.inf, math.nan)
    for sign in (1, -1)
] + [0x7FF0_0000_0000_0001]  # a signalling NaN, which moves must not quieten

halfwords = st.lists(st.sampled_from([0, 0xFFFF, 0x1234, 0x00FF, 0x8000]), min_size=4, max_size=4)
integers = st.one_of(
    st.sampled_from(EDGES),
    st.integers(-70, 70),
    st.integers(-4096, 4096).map(lambda pages: pages << 12),
    halfwords.map(lambda parts: sum(part << 16 * position for position, part in enumerate(parts))),
    st.integers(-(2**63), 2**64),
)
words = st.one_of(integers.map(lambda value: value & MASK), st.sampled_from(FLOAT_EDGES), st.floats().map(bits))
offsets = st.one_of(
    st.integers(-600, 600).map(lambda slots: 8 * slots),
    st.sampled_from([edge & -8 for edge in EDGES if -(2**31) <= edge < 2**31]),
)


def _operations(registers, floats):
    operands = registers | st.builds(Imm, integers)
    memory = st.builds(Mem, registers, offsets)
    target = st.just(TARGET)
    arguments = {
        lir.Move: (registers, operands),
        lir.Load: (registers, memory),
        lir.Store: (memory, operands),
        lir.LoadAddress: (registers, target),
        lir.Compute: (st.sampled_from(IntOp), registers, registers, operands),
        lir.ComputeChecked: (
            st.sampled_from([IntOp.ADD, IntOp.SUB, IntOp.MUL]),
            registers,
            registers,
            operands,
            target,
        ),
        lir.Branch: (st.sampled_from(lir.Condition), registers, operands, target),
        lir.Jump: (target,),
        lir.JumpTo: (registers,),
        lir.FloatMove: (floats, floats),
        lir.FloatLoad: (floats, memory),
        lir.FloatStore: (memory, floats),
        lir.FloatFromBits: (floats, operands),
        lir.FloatToBits: (registers, floats),
        lir.FloatFromInt: (floats, registers),
        lir.FloatToInt: (registers, floats),
        lir.FloatCompute: (st.sampled_from(lir.FloatOp), floats, floats, floats),
        lir.FloatSqrt: (floats, floats),
        lir.FloatBranch: (st.sampled_from(lir.FloatCondition), st.booleans(), floats, floats, target),
    }
    return {kind: st.builds(kind, *strategies) for kind, strategies in arguments.items()}


def _few(choices, key):
    """Mostly from two of the choices, the same two within an example, so that operands often alias."""
    pair = st.shared(st.tuples(st.sampled_from(choices), st.sampled_from(choices)), key=key)
    return st.builds(
        lambda two, any_one, which: (*two, any_one)[which], pair, st.sampled_from(choices), st.integers(0, 2)
    )


# By kind. Label, Enter and Leave have no operands, and frame every test.
OPERATIONS = _operations(_few(list(Reg), "registers"), _few(FLOAT_REGISTERS, "floats"))
