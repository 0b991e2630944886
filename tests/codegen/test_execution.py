"""Every operation, run on every CPU, against its meaning in plain Python."""

import itertools
import random
import struct
from functools import cache
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from refjit.codegen import lir
from refjit.codegen.lir import FLOAT_REGISTERS, Condition, FloatCondition, FloatOp, Imm, IntOp, Mem, Reg
from tests.codegen.meaning import Undefined, agrees, meaning
from tests.codegen.strategies import FLOAT_EDGES, MASK, OPERATIONS, TARGET, words

# The state block holds each register, whether the jump was taken, and the word that a Mem names between two others.
PLACES = (*Reg, *FLOAT_REGISTERS, "jumped", "before", "cell", "after")
OFFSET = {place: 8 * index for index, place in enumerate(PLACES)}
BLOCK = struct.Struct(f"{len(PLACES)}Q")
_random = random.Random(0)
BYSTANDERS = {place: _random.getrandbits(64) for place in PLACES}


def slot(pivot, place):
    return Mem(pivot, OFFSET[place])


@cache
def harness(machine, pivot):
    """The addresses of code that loads every register from the block, and of code that stores them all again.

    `pivot` points at the block meanwhile, so its own place in the block is free to say where the operation is.
    """
    loads = [
        lir.Enter(),
        lir.Move(pivot, Reg.STATE),
        *(lir.FloatLoad(register, slot(pivot, register)) for register in FLOAT_REGISTERS),
        *(lir.Load(register, slot(pivot, register)) for register in Reg if register is not pivot),
        lir.Load(pivot, slot(pivot, pivot)),
        lir.JumpTo(pivot),
    ]
    stores = [
        *(lir.Store(slot(pivot, register), register) for register in Reg),
        *(lir.FloatStore(slot(pivot, register), register) for register in FLOAT_REGISTERS),
        lir.Leave(),
    ]
    return machine.install(loads).address, machine.install(stores).address


def check(machine, op, inputs):
    """Runs `op` once for each tuple of `inputs`, which go to its operands, last first."""
    operands = astuple(op)[::-1]
    memory = next((operand for operand in operands if isinstance(operand, Mem)), None)
    named = [operand for operand in operands if isinstance(operand, Reg | lir.FReg)]
    pivot = next(register for register in Reg if register not in named and not (memory and register is memory.base))
    base, (entry, save) = machine.memory.base, harness(machine, pivot)
    jumped_to = TARGET, lir.Store(slot(pivot, "jumped"), Imm(1)), lir.Jump(save)
    assembly = machine.install([lir.Move(pivot, Imm(base)), op, lir.Jump(save), *jumped_to])
    target = assembly.addresses[TARGET]
    for given_values in inputs:
        values = BYSTANDERS | dict(reversed(list(zip(named, given_values, strict=False)))) | {pivot: base, "jumped": 0}
        if memory:
            values[memory.base] = base + OFFSET["cell"] - memory.offset & MASK
        if isinstance(op, lir.JumpTo):
            values[op.address] = target
        try:
            result, jumped = meaning(op, values | {memory: values["cell"]}, target)
        except Undefined:
            continue
        expected = values | {"jumped": int(jumped)}
        if result is not None:
            expected["cell" if op.dst is memory else op.dst] = result
        BLOCK.pack_into(machine.memory.buffer, 0, *map((values | {pivot: assembly.address}).get, PLACES))
        machine.cpu.call(entry, base)
        actual = dict(zip(PLACES, BLOCK.unpack_from(machine.memory.buffer), strict=True))
        wrong = {
            place: (actual[place], expected[place]) for place in PLACES if not agrees(actual[place], expected[place])
        }
        assert not wrong, f"{machine.backend.name}: {lir.show(op)} on {given_values}"


def test_every_operation_has_a_strategy():
    assert {*OPERATIONS, lir.Label, lir.Enter, lir.Leave} == set(get_args(lir.Op))


@pytest.mark.parametrize("kind", OPERATIONS, ids=lambda kind: kind.__name__)
@given(data=st.data())
def test_an_operation_does_what_it_says_and_no_more(machines, kind, data):
    op, inputs = data.draw(OPERATIONS[kind]), data.draw(st.tuples(words, words))
    for machine in machines.values():
        check(machine, op, [inputs])


def aliasings(first, second, third):
    return [
        (first, second, third),
        (first, first, third),
        (first, second, first),
        (first, second, second),
        (first,) * 3,
    ]


INTEGERS = [value & MASK for value in (0, 1, -1, 7, -7, 64, 2**32, 2**62, -(2**62), 2**63 - 1, -(2**63))]
IMMEDIATES = [0, 1, -1, 63, 128, 255, 4095, 4096, -4097, 2**31 - 1, 2**31, -(2**31), 2**63, -8, 0x1234_5678_9ABC]


@pytest.mark.parametrize("int_op", IntOp, ids=lambda op: op.name)
def test_integer_arithmetic_at_the_edges(machine, int_op):
    shapes = aliasings(Reg.A, Reg.LINK, Reg.FRAME)
    shapes += [(Reg.C, left, Imm(value)) for left in (Reg.C, Reg.B) for value in IMMEDIATES]
    for shape in shapes:
        inputs = list(itertools.product(INTEGERS, repeat=1 if isinstance(shape[2], Imm) else 2))
        check(machine, lir.Compute(int_op, *shape), inputs)
        if int_op in (IntOp.ADD, IntOp.SUB, IntOp.MUL):
            check(machine, lir.ComputeChecked(int_op, *shape, TARGET), inputs)


@pytest.mark.parametrize("condition", Condition, ids=lambda condition: condition.name)
def test_branches_at_the_edges(machine, condition):
    check(machine, lir.Branch(condition, Reg.B, Reg.R1, TARGET), itertools.product(INTEGERS, repeat=2))
    for value in IMMEDIATES:
        neighbours = [value + step & MASK for step in (-1, 0, 1)]
        check(machine, lir.Branch(condition, Reg.B, Imm(value), TARGET), zip(INTEGERS + neighbours))


def test_floats_at_the_edges(machine):
    pairs = list(itertools.product(FLOAT_EDGES[::2] + FLOAT_EDGES[1:4:2], repeat=2))
    first, second, third = FLOAT_REGISTERS[::7]
    for float_op, shape in itertools.product(FloatOp, aliasings(first, second, third)):
        check(machine, lir.FloatCompute(float_op, *shape), pairs)
    for condition, when in itertools.product(FloatCondition, (True, False)):
        check(machine, lir.FloatBranch(condition, when, first, third, TARGET), pairs)
    for op in (lir.FloatSqrt(first, third), lir.FloatToInt(Reg.A, third), lir.FloatMove(first, third)):
        check(machine, op, zip(FLOAT_EDGES))
