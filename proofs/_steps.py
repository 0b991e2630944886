"""The `chain` family's link between the lattice and the LIR: a step's code does what the step means."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import z3

from refjit.abi import words
from refjit.abi.layout import WORD, CellField, slot_offset
from refjit.codegen.code import Code
from refjit.codegen.lir import FA, FB, FLOAT_POOL_SIZE, FLOAT_REGISTERS, FReg, Jump, Label, Mem, Reg
from refjit.codegen.stubs import Stubs
from refjit.compiler.storage import emit_steps
from refjit.lattice import bridge
from refjit.lattice.claims import Constant, Home, Kind, Location, Register
from refjit.lattice.notation import show
from refjit.lattice.types import FIXNUM
from refjit.verify.judgement import Machine
from refjit.verify.lir_semantics import TRUE, Outcome, Word, word
from refjit.verify.meaning import Place, Value
from refjit.verify.obligation import Goals, obligation
from refjit.verify.sequences import Check, Regions, address_of, changes_only, ends_at, same, sequence_goal
from refjit.verify.symbolic_integers import any_unsigned, applied, bits_of
from refjit.verify.units import BOXED, Allocating, UnitCode

from ._stubs import DONE

MISS = Label("miss")
STUBS = Stubs(box=0x1000, allocate=0x2000, service=0x3000)
LOCATIONS: list[Location] = [Register(0), Register(1), Register(FLOAT_POOL_SIZE - 1), Home(0), Home(3)]
SCRATCH: list[Reg | FReg] = [Reg.A, Reg.B, Reg.C, Reg.LINK, FA, FB]
SLOT, CONSTANT = 2, Constant(Kind.OBJECT, 1)
CONSTANT_WORD, BITS = any_unsigned("constant", 64), any_unsigned("bits", 64)


def _where(place: Place) -> Reg | FReg | Mem:
    match place:
        case Register(index):
            return FLOAT_REGISTERS[index]
        case Home(index):
            return Mem(Reg.SPILL, index * WORD)
        case str():
            return Reg[place.upper()]
    return Mem(Reg.FRAME, slot_offset(place))


def _meaning(step: bridge.Step, before: Regions) -> dict[Reg | FReg | Mem, Word]:
    """What the lattice's proofs take the step to write, in words. A slot that is unboxed holds the Float BITS."""
    machine = Machine(()).after([step])
    started_as = {term.expr.get_id(): before[_where(place)] for place, term in machine.before.items()}

    def in_words(term: z3.ExprRef) -> Word:
        if z3.is_bv_value(term):
            return term
        if term.decl().eq(Value.float):
            return BOXED(in_words(term.arg(0)))
        if term.decl().eq(Value.bits):
            return bits_of(BITS)
        return bits_of(CONSTANT_WORD) if term.decl().eq(Value.object) else started_as[term.get_id()]

    return {_where(place): in_words(term.expr) for place, term in machine.trace[0][1].items()}


def _does(step: bridge.Step, before: Regions, outcome: Outcome) -> Iterator[Check]:
    if isinstance(step, bridge.Guard):
        passed = outcome.destination is DONE
        yield Check((before[_where(SLOT)] & words.FIXNUM_TAG != 0) == passed, "it tests something else")
        yield ends_at(outcome, DONE if passed else MISS)
        written = {}
    else:
        yield ends_at(outcome, DONE)
        written = _meaning(step, before)
    yield from (same(repr(place), outcome.state[place], wanted) for place, wanted in written.items())
    yield from changes_only(before, outcome.state, [*SCRATCH, *written])


def _cases() -> Iterator[tuple[bridge.Step, Regions, z3.BoolRef]]:
    anything, cell = Allocating.arbitrary(), z3.BitVec("cell", 64)
    steps: list[bridge.Step] = [bridge.StoreLiteral(SLOT, CONSTANT), bridge.Guard(SLOT, FIXNUM)]
    steps += [bridge.StoreCached(SLOT, register) for register in range(4)]
    steps += [kind(*pair) for kind in (bridge.MoveFloat, bridge.SwapFloats) for pair in product(LOCATIONS, repeat=2)]
    steps += [step for at in LOCATIONS for step in (bridge.Box(SLOT, at), bridge.LoadLiteral(at, 1 << 63 | 5))]
    yield from ((step, anything, TRUE) for step in steps)
    in_cell = anything.given({address_of(cell, CellField.FLOAT_BITS): bits_of(BITS)})
    for at, (exists, boxed) in product(LOCATIONS, [applied(words.encode_flonum, BITS), (cell & 7 == word(0), cell)]):
        yield bridge.Unbox(at, SLOT), in_cell.given({_where(SLOT): boxed}), exists


@obligation(family="chain", bounds=f"all values; every kind of step over {len(LOCATIONS)} registers and homes")
def steps_are_lowered_faithfully() -> Goals:
    """The LIR of a bridge's step writes what the step means, and otherwise only scratch registers."""
    for step, before, given in _cases():
        code = Code()
        emit_steps(code, STUBS, [step], lambda slot: Mem(Reg.FRAME, slot_offset(slot)), lambda _: CONSTANT_WORD, MISS)
        code.emit(Jump(DONE))
        outcomes = UnitCode(code.finish(), STUBS).paths(before, None)
        yield sequence_goal(show(step), outcomes, partial(_does, step, before), given=given)
