"""A failure of the theorem, with concrete inputs that the real code has been run on."""

from typing import NamedTuple

import z3
from attrs import frozen

from refjit.abi import words as abi
from refjit.abi.layout import ClassId
from refjit.codegen.lir import Label, Reg
from refjit.compiler.scopes import Scope
from refjit.compiler.unit import DeoptPoint, Note
from refjit.lattice.claims import Constant, Stack
from refjit.lattice.notation import Notation
from refjit.model.objects.values import RModule
from refjit.runtime.machine import Machine as Runtime
from refjit.runtime.notation import notation_for
from refjit.runtime.tracing import slot_name
from refjit.verify.instructions import memory, words
from refjit.verify.instructions.claims import RETURN
from refjit.verify.instructions.execution import Outcome
from refjit.verify.instructions.facts import has_items
from refjit.verify.instructions.paths import Violation
from refjit.verify.instructions.premises import ENTRY, Start
from refjit.verify.instructions.replay import placement, replay
from refjit.verify.instructions.solving import solve_exactly
from refjit.verify.instructions.terms import Term, apply
from refjit.verify.instructions.units import Point
from refjit.verify.instructions.validator import Fault


class Row(NamedTuple):
    label: str
    text: str


@frozen
class Counterexample:
    point: Point  # where the wrong code starts
    rows: list[Row]
    is_confirmed: bool  # if not, the path could not be judged, or the real code did not take it

    @property
    def kind(self) -> str:
        """Of the instruction, which is free of positions and values."""
        return type(self.point.scope.function.code[self.point.pc]).__name__

    def __str__(self) -> str:
        return "\n".join(f"{label:<12} {text}" for label, text in self.rows)


def counterexample(fault: Fault, runtime: Runtime) -> Counterexample:
    """The replay overwrites the runtime's stack, so the program cannot go on afterwards."""
    start, outcome, failure = fault.start, fault.outcome, fault.failure
    inputs = _inputs(start) if outcome else {}
    shown = [*inputs.values(), *failure.values, *fault.interpreter.values]
    conditions = [
        *fault.path.conditions,
        *start.premises.all(),
        *(placement(outcome.machine, runtime) if outcome else ()),
    ]
    result, solver = solve_exactly(conditions, [*shown, *(outcome.machine.loads.values() if outcome else ())])
    model = solver.model() if result == z3.sat else None
    describe, notation = _Values(start, model).describe, notation_for(runtime.heap.names)
    rows = [Row("at", _place(start.point)), Row("claims", notation.show(start.state))]
    if model is not None and inputs:
        rows.append(Row("inputs", ", ".join(f"{name} = {describe(word)}" for name, word in inputs.items())))
    if outcome and not isinstance(outcome.destination, Exception):
        rows.append(Row("code", _ending(start, outcome, notation)))
    if fault.interpreter.message:
        rows.append(Row("interpreter", _fill(fault.interpreter.message, map(describe, fault.interpreter.values))))
    is_wrong = isinstance(failure, Violation)
    rows.append(Row("wrong" if is_wrong else "not judged", _fill(failure.message, map(describe, failure.values))))
    if not (is_wrong and outcome):
        return Counterexample(start.point, rows, is_wrong)
    problem = "the solver found no inputs for it" if model is None else replay(outcome, model, runtime)
    rows.append(Row("replay", problem or "on these inputs the machine code takes this path, and computes these words"))
    return Counterexample(start.point, rows, problem is None)


def _fill(message: str, values: "map[str]") -> str:
    """Not `format`, since a name in the message may have braces."""
    for value in values:
        message = message.replace("{}", value, 1)
    return message


def _place(point: Point) -> str:
    where = f"{point.scope.function.code[point.pc].position}, pc {point.pc} of {point.scope.function.name}"
    if isinstance(point, Note):
        return f"{where}, on entry" if point.label is ENTRY else where
    return f"{where}, at its {point.reason.value} point"


def _ending(start: Start, outcome: Outcome, notation: Notation) -> str:
    subject, destination = start.subject, outcome.destination
    if isinstance(destination, Label):
        point = subject.stops[destination]
        verb = "exits" if isinstance(point, DeoptPoint) and destination is point.exit else "goes on"
        return f"{verb} at {_place(point)}, with {notation.show(point.state)}"
    if destination is RETURN:
        return "returns"
    return "takes the generic path" if destination == subject.stubs.step else "makes a call"


def _inputs(start: Start) -> dict[str, Term]:
    """The instruction's operands, and every other slot that either side has read."""
    found = {"the call's result": start.read(Reg.A)} if start.is_return else {}
    was_read = set(start.words)
    for scope, frame in zip(start.scopes, start.state.frames, strict=True):
        for slot, claim in enumerate(frame.claims):
            is_operand = scope is start.point.scope and slot in start.instruction.reads()
            is_input = is_operand or (isinstance(claim, Stack) and start.slot(scope, slot) in was_read)
            if is_input and not isinstance(claim, Constant) and (word := start.operand(scope, slot)):
                found[_name(scope, slot, scope is start.point.scope)] = word
    return found


def _name(scope: Scope, slot: int, is_innermost: bool) -> str:
    name = slot_name(scope.function, slot)
    return name if is_innermost else f"{name} in {scope.function.name}"


class _Values:
    def __init__(self, start: Start, model: z3.ModelRef | None) -> None:
        self.start = start
        self.names = start.subject.names
        self.model = model

    def _number(self, term: Term) -> int:
        assert self.model is not None
        value = self.model.eval(term.exact, model_completion=True)
        return int(value.as_long() if z3.is_bv_value(value) else z3.is_true(value))

    def describe(self, term: Term) -> str:
        if self.model is None:
            return "?"
        word = self._number(term)
        if term.function is words.BOXED or self._number(words.is_float(term)):
            return repr(abi.bits_float(self._number(words.float_bits(term))))
        if word & abi.FIXNUM_TAG:
            return str(abi.decode_fixnum(word))
        if word in _SPECIALS:
            return _SPECIALS[word]
        if word & abi.SYMBOL_TAG_MASK == abi.SYMBOL_TAG:
            symbols = self.names.symbols.things
            return repr(symbols[index]) if (index := abi.decode_symbol(word)) < len(symbols) else "a Symbol"
        return self._object(term) if self._number(words.is_cell(term)) else f"the word {word:#x}"

    def _object(self, cell: Term) -> str:
        if (constant := self.start.constants.get(cell)) and isinstance(value := self.names.value(constant), RModule):
            return self.start.subject.world.name_of(value)
        class_id, classes = self._number(apply(words.CELL_CLASS, cell)), self.names.classes.things
        if class_id == ClassId.BIGNUM:
            return "a big Integer"
        frozen = ["frozen"] * bool(self._number(apply(memory.FROZEN, cell)))
        if class_id >= len(classes):
            return f"#<{' '.join([*frozen, 'object of another class'])}>"
        cls = classes[class_id]
        size = [f"of length {self._number(apply(words.CELL_BITS, cell))}"] * has_items(cls)
        name = self.start.subject.world.name_of(cls)
        return f"#<{' '.join([*frozen, f'instance of {name}' if cls.attached else name, *size])}>"


_SPECIALS = {abi.NIL: "nil", abi.TRUE: "true", abi.FALSE: "false", abi.ABSENT: "no value"}
