"""Running the real code on a counterexample, so that no verdict rests on the symbolic machine alone.

The unit's LIR is assembled once more, with a trap at each cut point. Every word that the path loads is put in the
runtime's memory, and the CPU must stop where the path ends, with the words that it predicts.

Limit: the interpreter's side is evaluated on those inputs by its symbolic meaning, and is not run again.
"""

from itertools import combinations

import z3

from refjit.abi.layout import WORD, StateField, Trap
from refjit.codegen import lir
from refjit.codegen.assembler import assemble
from refjit.codegen.code import Code
from refjit.codegen.lir import Condition, FReg, Label, Reg
from refjit.codegen.stubs import request, saved
from refjit.compiler.unit import Note
from refjit.runtime.cpu.interface import MachineFault
from refjit.runtime.machine import Machine as Runtime
from refjit.verify.instructions import memory, words
from refjit.verify.instructions.claims import FRAME, FUEL, SPILL, STATE
from refjit.verify.instructions.execution import Outcome
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.premises import ENTRY
from refjit.verify.instructions.terms import Term, both, either, equal, literal, negation, split
from refjit.verify.lir.semantics import REGISTERS

_UNPREDICTABLE = ("cell", "clobbered", "code")  # variables for what the runtime chooses


def placement(machine: Machine, runtime: Runtime) -> list[Term]:
    """Conditions under which the path's memory can be laid out in the runtime's."""
    space, start = runtime.space, machine.start
    spill = space.stack_end - start.subject.unit.spill_size
    conditions = [equal(FRAME, space.stack), equal(STATE, space.base), _within(SPILL, space.stack, spill + 1)]
    conditions += [equal(word, runtime.heap.names.word(constant)) for word, constant in start.constants.items()]
    loads = [(pointer, word) for pointer, word in machine.loads.items() if _is_predictable(pointer)]
    moved = [place for gave in machine.served for place in gave if isinstance(place, Term)]
    for pointer in filter(_is_predictable, [*machine.loads, *machine.stored, *moved]):
        inside = _within(pointer, space.base if STATE in pointer.variables else space.stack, space.heap_end)
        conditions.append(both(words.holds(Condition.NO_BITS, pointer, literal(WORD - 1)), inside))
    for (first, one), (second, other) in combinations(loads, 2):
        if _may_alias(first, second):
            conditions.append(either(negation(equal(first, second)), equal(one, other)))
    written = filter(_is_predictable, machine.stored)
    conditions += [negation(equal(store, load)) for store in written for load, _ in loads if _may_alias(store, load)]
    parts = {part for word in (*machine.loads, *machine.loads.values()) for part in word.opaque_parts}
    return conditions + [equal(part, part.arguments[0]) for part in parts if part.function is memory.ANCESTOR]


def _may_alias(first: Term, second: Term) -> bool:
    return split(first)[0] is not split(second)[0]


def _within(pointer: Term, low: int, high: int) -> Term:
    return both(negation(words.below(pointer, literal(low))), words.below(pointer, literal(high)))


def _is_predictable(term: Term) -> bool:
    chosen = any(isinstance(each.name, tuple) and each.name[0] in _UNPREDICTABLE for each in term.variables)
    return not (chosen or any(part.function is words.BOXED for part in term.opaque_parts))


def replay(outcome: Outcome, model: z3.ModelRef, runtime: Runtime) -> str | None:
    """Returns how the real code departs from the path, if it does."""
    machine, space = outcome.machine, runtime.space

    def number(term: Term) -> int:
        value = model.eval(term.exact, model_completion=True)
        return int(value.as_long()) if z3.is_bv_value(value) else 0

    entry, ends = _install(outcome, runtime)
    for pointer, word in machine.loads.items():
        if _is_predictable(pointer):
            space[number(pointer)] = number(word)
    for register in REGISTERS:
        space[space.base + _saved(register)] = number(machine.start.read(register))
    space[space.base + saved(Reg.LINK)] = entry
    served = [
        {
            space.base + saved(place) if isinstance(place, Reg) else number(place): number(word)
            for place, word in gave.items()
        }
        for gave in machine.served
    ]
    try:
        stopped = _run(runtime, ends, served)
    except MachineFault as fault:
        return f"the machine code faults: {fault}"
    if stopped != outcome.position:
        return "the machine code takes another path"
    predicted = {space.base + _saved(register): word for register, word in machine.registers.items()}
    predicted |= {
        number(base) + offset: word for (base, offset), word in machine.stores.items() if base in (FRAME, SPILL)
    }
    for address, word in predicted.items():
        is_compared = _is_predictable(word) and not (FUEL in word.variables or address == space.base + saved(Reg.LINK))
        if is_compared and space[address] != number(word) and not _is_statistic(word):
            return f"the machine code computes {space[address]:#x}, and not {number(word):#x}"
    return None


def _is_statistic(word: Term) -> bool:
    """The symbolic machine drops its stores."""
    return any(each.name == ("state", int(StateField.BOXINGS)) for each in word.variables)


def _saved(register: Reg | FReg) -> int:
    return saved(register) if isinstance(register, Reg) else StateField.FLOAT_REGISTERS + register.index * WORD


def _install(outcome: Outcome, runtime: Runtime) -> tuple[int, dict[int, int]]:
    """Returns the address to start at, and for each trap's return address its position in the unit."""
    start, code, entry = outcome.machine.start, Code(), Label()
    subject, point = start.subject, start.point
    first = point.label if isinstance(point, Note) else point.safepoint
    traps: dict[Label, int] = {}
    code.emit(*[entry] * (first is ENTRY))
    for position, op in enumerate(subject.ops):
        is_label = isinstance(op, Label)
        code.emit(*[op] * is_label)
        leaves = subject.ends_block(op) and not isinstance(lir.target_of(op), Label)
        if op in subject.stops or position == outcome.position or leaves:
            traps[request(code, subject.stubs, Trap.FORCE)] = position
        code.emit(*[entry] * (op is first), *[op] * (not is_label))
    space = runtime.code.memory
    assembly = assemble(runtime.code.backend, code.finish(), space.code_end + -space.code_end % 16)
    space.install(assembly.address, assembly.code)
    return assembly.addresses[entry], {assembly.addresses[label]: position for label, position in traps.items()}


def _run(runtime: Runtime, ends: dict[int, int], served: list[dict[int, int]]) -> int | None:
    """Returns the position at which the CPU stops. A salvage or a growth stores the words that the path has it give."""
    space = runtime.space
    a, b, link = (space.base + saved(register) for register in (Reg.A, Reg.B, Reg.LINK))
    while True:
        runtime.cpu.call(runtime.stubs.enter, space.base)
        match space[space.base + StateField.TRAP]:
            case Trap.REFILL:
                runtime.heap.allocator.refill(space[b])
            case Trap.GROW if served and not served[0]:  # of a new cell, which is a real one
                served.pop(0)
                runtime.heap.reserve(space[a], space[b])
            case Trap.GROW | Trap.SALVAGE_METHODS | Trap.SALVAGE_CONSTANTS if served:
                for address, word in served.pop(0).items():
                    space[address] = word
            case Trap.POLL | Trap.MAKE_HASH:
                pass
            case _:
                return ends.get(space[link])
