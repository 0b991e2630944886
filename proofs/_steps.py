"""The `chain` family's link between the lattice and the LIR: a step's code does what the step means."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import z3

from refjit.abi.layout import WORD, slot_offset
from refjit.codegen.code import Code
from refjit.codegen.lir import FA, FB, FLOAT_POOL_SIZE, FLOAT_REGISTERS, FReg, Jump, Label, Mem, Reg
from refjit.codegen.stubs import Stubs
from refjit.compiler.storage import CACHE_REGISTERS, emit_steps
from refjit.lattice import bridge
from refjit.lattice.claims import Constant, Home, Kind, Location, Register
from refjit.lattice.notation import show
from refjit.verify import meaning
from refjit.verify.integers import any_unsigned, bits_of
from refjit.verify.judgement import Machine
from refjit.verify.lir.semantics import Formula, Outcome, Word
from refjit.verify.lir.sequences import Check, Regions, changes_only, ends_at, same, sequence_goal
from refjit.verify.lir.units import BOXED, Allocating, UnitCode
from refjit.verify.meaning import Place, Value
from refjit.verify.obligation import Goals, obligation

from ._stubs import DONE
from ._values import BITS, CLASS_OF_TYPE, every_float, every_value

MISS = Label("miss")
STUBS = Stubs(box=0x1000, allocate=0x2000, service=0x3000)
LOCATIONS: list[Location] = [Register(0), Register(1), Register(FLOAT_POOL_SIZE - 1), Home(0), Home(3)]
SCRATCH: list[Reg | FReg] = [Reg.A, Reg.B, Reg.C, Reg.LINK, FA, FB]
SLOT, CONSTANT = 2, Constant(Kind.OBJECT, 1)
CONSTANT_WORD = any_unsigned("constant", 64)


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
    """What the lattice's proofs take the step to write, in words. A literal, or a slot to unbox, has the bits BITS."""
    machine = Machine(()).after([step])
    started_as = {term.expr.get_id(): before[_where(place)] for place, term in machine.before.items()}

    def in_words(term: z3.ExprRef) -> Word:
        if term.decl().eq(Value.float):
            return BOXED(in_words(term.arg(0)))
        if term.decl().eq(Value.bits) or term.eq(meaning.bits(BITS).expr):
            return bits_of(BITS)
        return bits_of(CONSTANT_WORD) if term.decl().eq(Value.object) else started_as[term.get_id()]

    return {_where(place): in_words(term.expr) for place, term in machine.trace[0][1].items()}


def _does(step: bridge.Step, before: Regions, outcome: Outcome) -> Iterator[Check]:
    written = _meaning(step, before)
    yield ends_at(outcome, DONE)
    yield from (same(repr(place), outcome.state[place], wanted) for place, wanted in written.items())
    yield from changes_only(before, outcome.state, [*SCRATCH, *written])


def _tests(has_type: Formula, before: Regions, outcome: Outcome) -> Iterator[Check]:
    passed = outcome.destination is DONE
    yield Check(has_type == passed, "it passes" if passed else "it misses")
    yield ends_at(outcome, DONE if passed else MISS)
    yield from changes_only(before, outcome.state, SCRATCH)


def _paths(step: bridge.Step, before: Regions) -> Iterator[Outcome]:
    code = Code()
    emit_steps(code, STUBS, [step], lambda slot: Mem(Reg.FRAME, slot_offset(slot)), lambda _: CONSTANT_WORD, MISS)
    code.emit(Jump(DONE))
    return UnitCode(code.finish(), STUBS).paths(before, None)


@obligation(
    family="chain",
    bounds=f"all values; every kind of step; 1 slot, {len(LOCATIONS)} registers and homes, {len(CLASS_OF_TYPE)} types",
)
def steps_are_lowered_faithfully() -> Goals:
    """The LIR of a bridge's step writes what the step means, and otherwise only scratch registers."""
    anything = Allocating.arbitrary()
    steps: list[bridge.Step] = [bridge.StoreLiteral(SLOT, CONSTANT)]
    steps += [bridge.StoreCached(SLOT, register) for register in range(len(CACHE_REGISTERS))]
    steps += [kind(*pair) for kind in (bridge.MoveFloat, bridge.SwapFloats) for pair in product(LOCATIONS, repeat=2)]
    steps += [step for at in LOCATIONS for step in (bridge.Box(SLOT, at), bridge.LoadLiteral(at, BITS))]
    for step in steps:
        about = "a literal" if isinstance(step, bridge.LoadLiteral) else show(step)
        yield sequence_goal(about, _paths(step, anything), partial(_does, step, anything))
    for at, (exists, value, state) in product(LOCATIONS, every_float(anything)):
        step, before = bridge.Unbox(at, SLOT), state.given({_where(SLOT): value})
        yield sequence_goal(show(step), _paths(step, before), partial(_does, step, before), given=exists)
    for (type, wanted), (kind, exists, value, class_id) in product(CLASS_OF_TYPE.items(), every_value(anything)):
        step, before = bridge.Guard(SLOT, type), anything.given({_where(SLOT): value})
        checks = partial(_tests, class_id == wanted, before)
        yield sequence_goal(f"{show(step)} on {kind}", _paths(step, before), checks, given=exists)
