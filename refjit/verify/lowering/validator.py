"""Translation validation of machine code against its LIR, for single operations and for whole assemblies.

The bytes are decoded by capstone, which is independent of refjit's encoders, and run symbolically. Operations whose
code differs only in its registers or labels have one shape, and share one query. So do those that differ in
their numbers, if their general form can be proved (`shapes.py`).

Invariant: a shape is recorded as proved only after its goal has been. An instruction with no semantics gives no
verdict, and a counterexample counts only if unicorn reproduces it.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import TypeAlias

import z3

from refjit.codegen import lir
from refjit.codegen.assembler import Assembly, assemble
from refjit.codegen.backends import AssemblyError, Backend, Instruction
from refjit.verify.isa.emulation import Emulation
from refjit.verify.isa.machine import CpuState, InstructionSet, Path, Unmodelled, run
from refjit.verify.lir.semantics import FALSE, TRUE, Formula, all_of
from refjit.verify.lowering.checks import Check, Emitted, Run, function, operation
from refjit.verify.lowering.counterexamples import counterexample, with_readable_addresses
from refjit.verify.lowering.shapes import Shape, general_form, registers_are_interchangeable, shape_of, with_unknowns
from refjit.verify.obligation import Covered, Goal, Goals, NotReproduced, Unsatisfiable
from refjit.verify.solvers import prepared

Statement: TypeAlias = Callable[[CpuState, Run], Iterable[Check]]

_ELSEWHERE = 0x1004  # code moved by this is in another page, and at another place in it


def instruction_set(name: str) -> InstructionSet:
    isa: InstructionSet = import_module(f"refjit.verify.isa.{name}").instruction_set()
    return isa


class Validator:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.isa = instruction_set(backend.name)
        self._before = self.isa.arbitrary()
        self._proved: set[Shape] = set()
        self._general: dict[Shape, bool] = {}  # whether each general form that was tried is proved
        self._right_anywhere: set[tuple[lir.Op | None, bytes]] = set()

    def sequence(self, ops: Sequence[lir.Op], address: int) -> Goals:
        """`ops` assemble, into code that does what they say."""
        try:
            assembly = assemble(self.backend, ops, address)
        except AssemblyError as error:
            return [_failure(f"{self.backend.name} code cannot be assembled", str(error))]
        return self.assembly(ops, assembly)

    def assembly(self, ops: Sequence[lir.Op], assembly: Assembly) -> Goals:
        """The operations tile the code, each label is where it is bound, and each operation is right in its place."""
        bounds = [*assembly.offsets, len(assembly.code)]
        if len(assembly.offsets) != len(ops) or bounds[0] != 0 or bounds != sorted(bounds):
            return [_failure("the layout is wrong", "the operations do not tile the code")]
        labels = [
            (op, assembly.address + offset)
            for op, offset in zip(ops, assembly.offsets, strict=True)
            if isinstance(op, lir.Label)
        ]
        addresses = dict(labels)
        if len(addresses) != len(labels) or addresses != assembly.addresses:
            return [_failure("the layout is wrong", "a label is bound twice, or is not where it is said to be")]
        placed = []
        for op, (start, end) in zip(ops, pairwise(bounds), strict=True):
            target = lir.target_of(op) or 0
            if isinstance(target, lir.Label) and target not in addresses:
                return [_failure(lir.show(op), f"the label {target.name!r} is used but never bound")]
            address = addresses[target] if isinstance(target, lir.Label) else target
            placed.append(Emitted(op, assembly.code[start:end], assembly.address + start, address))
        return self.operations(placed)

    def operations(self, cases: Iterable[Emitted]) -> Goals:
        if not registers_are_interchangeable(self.isa):
            yield _failure("the LIR's registers must map to distinct machine registers", str(self.isa.register_map))
        covered = 0
        for emitted in cases:
            op, has_target = emitted.op, lir.target_of(emitted.op) is not None
            exact = None if isinstance(op, lir.Label) else op, emitted.code
            if not has_target and exact in self._right_anywhere:
                covered += 1
                continue
            try:
                instructions = self._decode(emitted)
            except AssemblyError as error:
                yield _failure(lir.show(op), str(error))
                continue
            is_general = yield from self._holds_in_general(emitted, instructions)
            if is_general or (shape := shape_of(self.isa, emitted, instructions)) in self._proved:
                covered += 1
            else:
                yield self._goal(emitted)
                self._proved.add(shape)  # reached only if it was proved: a failure ends the stream
            if not has_target and self._is_position_independent(emitted, instructions):
                self._right_anywhere.add(exact)
        yield Covered(covered)

    def _is_position_independent(self, emitted: Emitted, instructions: list[Instruction]) -> bool:
        moved = self.backend.disassemble(emitted.code, emitted.address + _ELSEWHERE)
        here, there = ([self.isa.absolute(each).operands for each in code] for code in (instructions, moved))
        return here == there

    def _holds_in_general(
        self, emitted: Emitted, instructions: list[Instruction]
    ) -> Generator[Unsatisfiable, None, bool]:
        """If not, the code may still be right for the numbers that it has."""
        if (form := general_form(self.isa, emitted, instructions)) is None:
            return False
        if (shape := shape_of(self.isa, *form)) not in self._general:
            general, code = with_unknowns(form[0]), form[1]
            try:
                checks = operation(
                    self.isa, general, self._before, lambda _, cpu: run(self.isa, code, emitted.address, cpu)
                )
                fails = z3.Not(_all_hold(checks))
            except Unmodelled:
                fails = TRUE
            self._general[shape] = prepared(z3.SimpleSolver(), fails).check() == z3.unsat
            if self._general[shape]:
                yield Unsatisfiable([fails])
        return self._general[shape]

    def _decode(self, emitted: Emitted) -> list[Instruction]:
        return self.backend.disassemble(emitted.code, emitted.address)

    def _goal(self, emitted: Emitted) -> Goal:
        about = f"{self.backend.name}: {lir.show(emitted.op)}"
        if isinstance(emitted.op, lir.Jump) and len(emitted.code) != self.backend.jump_size:
            return _failure(about, f"it takes {len(emitted.code)} bytes, not {self.backend.jump_size}")
        statement: Statement = partial(operation, self.isa, emitted)
        if isinstance(emitted.op, lir.Enter | lir.Leave):
            # These have a meaning only as a pair, so all of their uses must be the same pair.
            enter, leave = (
                Emitted(op, assemble(self.backend, [op], emitted.address).code, emitted.address)
                for op in (lir.Enter(), lir.Leave())
            )
            if emitted.code != (enter if isinstance(emitted.op, lir.Enter) else leave).code:
                return _failure(about, "its code is not the same everywhere")
            statement = partial(function, self.isa, enter, leave)
        try:
            holds = _all_hold(statement(self._before, self._run_symbolically))
        except Unmodelled as error:
            return Goal(FALSE, about=about, explain=partial(_no_verdict, f"`{error}` has no meaning in z3"))
        return Goal(holds, about=about, explain=partial(self._explain, emitted, statement, holds))

    def _run_symbolically(self, emitted: Emitted, machine: CpuState) -> list[Path]:
        return run(self.isa, self._decode(emitted), emitted.address, machine)

    def _explain(self, emitted: Emitted, statement: Statement, holds: Formula, model: z3.ModelRef) -> str:
        readable = with_readable_addresses(self.isa, emitted, self._before, holds)
        emulation = Emulation(self.isa, model if readable is None else readable)
        checks = statement(self._before, lambda code, machine: emulation.run(self._decode(code), code.address, machine))
        failed = [check for check in checks if not emulation.holds(check.formula)]
        if not failed:
            raise NotReproduced("in unicorn, the code does what the operation says")
        return counterexample(emitted, self._decode(emitted), self._before, emulation, failed)


def _all_hold(checks: Iterable[Check]) -> Formula:
    return all_of(
        [each.formula for each in checks if each.expected is not each.actual and not each.expected.eq(each.actual)]
    )


def _failure(about: str, reason: str) -> Goal:
    """A goal that fails whatever the values are."""
    return Goal(FALSE, about=about, explain=lambda model: f"  {reason}")


def _no_verdict(reason: str, model: z3.ModelRef) -> str:
    raise NotReproduced(reason)
