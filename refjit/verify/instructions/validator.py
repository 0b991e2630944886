"""The theorem. Each path from a cut point must end in one of these ways, having made just the interpreter's writes.

| It ends at | Then |
|---|---|
| A note, a poll or an exit | The claims there describe the interpreter after as many steps as the fuel has counted. |
| A generic step | So do the call's claims, and the instruction's operands are in their slots. |
| A direct call | They describe the callers, and the callee's frame is the one that the interpreter has pushed. |
| A return | The interpreter has left the root, with the same result. |
| The next body, or the interpreter | It is the entry, and has changed nothing. |

A guard's exit comes after no steps, so it has made no effect. The claims at a call must hold whatever the callee does
(`safepoints.py`), and so they are the premises for the code at its return address.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from refjit.abi import words as abi
from refjit.abi.layout import CacheField, FrameField, frame_size
from refjit.codegen.lir import Condition, IntOp, Label, Reg
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER, LiteralBlock, Scope
from refjit.compiler.unit import DeoptPoint, Note, Unit
from refjit.lattice.claims import Claim, Stack
from refjit.lattice.types import VALUE
from refjit.model import bytecode as op
from refjit.model.objects.frames import Block, Frame
from refjit.model.objects.world import MAX_DEPTH
from refjit.model.recursion import deeper_recursion
from refjit.runtime.tiering import Tiering
from refjit.verify.instructions import memory, words
from refjit.verify.instructions.claims import (
    DEPTH,
    FRAME,
    FUEL,
    RETURN,
    SPILL,
    STATE,
    address,
    admits,
    header,
    slot_place,
)
from refjit.verify.instructions.execution import Outcome, outcomes
from refjit.verify.instructions.frames import Matching
from refjit.verify.instructions.interpreter import Event, Interpreter
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.paths import Answer, Failure, Path, Unstated, Violation, explore
from refjit.verify.instructions.premises import ENTRY, Start, argument_claims, entry_note, has_outer, scope_under
from refjit.verify.instructions.safepoints import check_point
from refjit.verify.instructions.store import InsideFrame, Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import Term, apply, equal, literal, negation, plus, split
from refjit.verify.instructions.units import Point, Subject
from refjit.verify.lir.semantics import INTEGER

# The interpreter would do these to the wrong frame, or could not hand their outcome back to the code.
_NEVER_GENERIC = (op.Jump, op.Branch, op.LoopHead, op.GetOuter, op.SetOuter)


class Fault(NamedTuple):
    """A path on which the theorem fails."""

    start: Start
    outcome: Outcome | None  # None if the claims are wrong whatever the code does
    path: Path
    failure: Failure
    interpreter: Event = Event("")


class Validator:
    def __init__(self) -> None:
        self.cut_points = 0
        self.lemmas: dict[object, Answer] = {}

    def fault_in(self, unit: Unit, host: Tiering) -> Fault | None:
        """A violation if there is one, or else a path that cannot be judged. The unit has only just been compiled."""
        subject = Subject(unit, host)
        return self.fault_at(subject, [entry_note(subject), *unit.notes, *unit.points])

    def fault_at(self, subject: Subject, points: list[Point]) -> Fault | None:
        unjudged = None
        with deeper_recursion(4 * len(subject.joins)):
            for point in points:
                for fault in self._faults(subject, point):
                    if isinstance(fault.failure, Violation):
                        return fault
                    unjudged = unjudged or fault
        return unjudged

    def _faults(self, subject: Subject, point: Point) -> Iterator[Fault]:
        if isinstance(point, DeoptPoint):
            try:
                check_point(subject, point)
            except Failure as wrong:
                start = Start(subject, point, self.lemmas)
                yield Fault(start, None, Path(start.premises), wrong)
        label = point.label if isinstance(point, Note) else point.safepoint
        if label is None:
            return
        self.cut_points += 1
        start, paths = Start(subject, point, self.lemmas), 0
        for outcome in outcomes(Machine(start), 0 if label is ENTRY else subject.positions[label] + 1):
            endings: list[_Ending] = []
            for path, failure in explore(outcome.machine.path, partial(_judge, outcome, endings)):
                paths += 1
                if failure:
                    yield Fault(start, outcome, path, failure, endings[-1].interpreter.last if endings else Event(""))
        if not (paths and start.is_satisfiable()):
            yield Fault(
                start, None, Path(start.premises), Unstated("no state has these claims, so the proof is vacuous")
            )


def _judge(outcome: Outcome, endings: list["_Ending"], path: Path) -> None:
    if isinstance(outcome.destination, Failure):
        raise outcome.destination
    endings.append(_Ending(outcome.machine, path))
    try:
        endings[-1].judge(outcome.destination)
    except (AssertionError, LookupError, ValueError) as error:  # claims that do not fit their frames, for one
        raise Unstated(f"its claims make no sense to the interpreter: {error!r}") from error


class _Ending:
    def __init__(self, machine: Machine, path: Path) -> None:
        self.machine = machine
        self.path = path
        self.start, self.subject = machine.start, machine.start.subject
        self.world = SymbolicWorld(self.start, path)
        self.interpreter = Interpreter(self.world, machine)
        self.matching = Matching(self.world, machine)

    def judge(self, destination: Label | int | Term) -> None:
        subject, machine = self.subject, self.machine
        link = subject.unit.link
        if isinstance(destination, Label):
            self._at_point(subject.stops[destination], destination)
        elif destination is RETURN:
            self._returned()
        elif destination == subject.stubs.called or (link and destination is machine.read((STATE, link.offset))):
            self._declined()
        else:
            self._called(destination)
        self.matching.effects()

    def _pointers(self, frame: int = 0, spill: int = 0) -> None:
        wanted = {Reg.FRAME: plus(FRAME, frame), Reg.SPILL: plus(SPILL, spill), Reg.STATE: STATE}
        for register, pointer in wanted.items():
            if split(self.machine.read(register)) != split(pointer):
                raise Violation(f"it leaves {register.name} at {self.machine.read(register)}, and not at {pointer}")

    def _interpret(self, ticks: int, is_unwinding: bool = False) -> int:
        """Takes as many steps as the code has counted, in the fuel and in the `ticks` that are yet to come off it."""
        fuel, change = split(self.machine.read(Reg.FUEL))
        steps = ticks - self.start.point.ticks - change
        if fuel is not FUEL or steps < 0:
            raise Violation("it loses count of its steps")
        if self.start.is_return:
            result: Symbolic = self.start.read(Reg.A)
            self.path.demand(
                equal(result, abi.ABSENT) if is_unwinding else _is_present(result), _UNWINDING[is_unwinding]
            )
            if not is_unwinding:
                self.world.frame.receive(result)
        elif is_unwinding:
            raise Violation("it takes the exit for an error, but nothing is unwinding")
        if self.start.is_entry:
            self._has_room()
        for _ in range(steps):
            self.interpreter.step()
        has_polled = self.start.is_poll or any(FUEL in each.variables for each in self.path.conditions)
        if self.interpreter.passed_loop_head and not has_polled:
            raise Violation("it passes the head of a loop without polling")
        return steps

    def _has_room(self) -> None:
        """The runtime checks this itself before OSR."""
        unit = self.subject.unit
        if not unit.entry.at_loop:
            room = apply(INTEGER[IntOp.SUB], plus(SPILL, unit.spill_size), FRAME)
            for holds in (
                words.holds(Condition.GREATER_EQUAL, room, literal(unit.stack_size + unit.spill_size)),
                words.holds(Condition.LESS_EQUAL, DEPTH, literal(MAX_DEPTH - unit.depth)),
            ):
                self.path.demand(holds, "it may overflow the stack")

    def _at_point(self, point: Point, label: Label) -> None:
        reason = point.reason if isinstance(point, DeoptPoint) else None
        is_poll = reason is Reason.POLL and label in self.subject.safepoints
        if reason in (Reason.CALL, Reason.POLL, Reason.RETURN) and not is_poll:
            raise Violation("it runs into a return address, or into an exit that has no code")
        self._pointers()
        steps = self._interpret(point.ticks, reason is Reason.ERROR)
        if steps == 0 and isinstance(point, Note) and isinstance(self.start.point, Note) and not self.start.is_entry:
            raise Violation("it goes on to an instruction without counting the last")
        if self.interpreter.cached_call:
            raise Violation("it goes on, where the interpreter calls the method in the site cache")
        self.matching.state(point, self.world.frame)

    def _declined(self) -> None:
        machine = self.machine
        self._pointers(spill=self.subject.unit.spill_size)
        if (
            not self.start.is_entry
            or self.subject.unit.entry.at_loop
            or machine.stores
            or machine.read(Reg.FUEL) is not FUEL
        ):
            raise Violation("it passes the call on after it has begun")

    def _returned(self) -> None:
        self._pointers(spill=self.subject.unit.spill_size)
        self._interpret(0)
        if self.world.frame is not self.world.caller or self.world.leaves_program():
            raise Violation("it returns, where the interpreter does not")
        if any(offset < FrameField.SLOTS and offset != FrameField.PC for offset in self.matching.stack_stores):
            raise Violation("it overwrites the header of its root")
        result = self.machine.read(Reg.A)
        self.matching.value("the result", result, self.world.caller.result)
        self.path.demand(_is_present(result), "it returns no value")

    # Real calls

    def _called(self, destination: int | Term) -> None:
        subject, machine, world = self.subject, self.machine, self.world
        base, offset = split(machine.read(Reg.FRAME))
        label = subject.label_at(machine.read((base, offset + FrameField.RETURN))) if base is FRAME else None
        point = subject.safepoints.get(label) if label else None
        if point is None or point.reason is not Reason.CALL or point.ticks:
            raise Violation("it leaves its code, and not by a call that has a return address and a stack map")
        self._pointers(frame=point.scope.end)
        self._interpret(0)
        is_generic = destination == subject.stubs.step
        caller = world.frame if is_generic or self.interpreter.cached_call else world.frame.caller
        if caller is None or caller is world.caller or (is_generic and self.interpreter.cached_call):
            raise Violation("it makes a call, where the interpreter does not")
        self.matching.state(point, caller)
        frames, scope = self.matching.chain(caller), point.scope
        links = {scope.offset + FrameField.PC: literal(point.pc), scope.end + FrameField.CALLER: address(scope)}
        self.matching.words("the callee", links)
        passed = self._generic(point, caller) if is_generic else self._direct(point, frames, destination)
        for frame in _reachable(passed):
            if point.state.frames[frames.index(frame)].no_capture:
                raise Violation(
                    f"the callee can reach the locals of {frame.context.function.name}, which is not shared"
                )

    def _generic(self, point: DeoptPoint, frame: Frame) -> list[Any]:
        """Returns the blocks that the instruction may call or capture."""
        instruction, scope = point.instruction, point.scope
        is_return = isinstance(instruction, op.Return) and scope.function.kind is not op.FunctionKind.MAIN
        if is_return or isinstance(instruction, _NEVER_GENERIC):
            raise Violation(f"it leaves {type(instruction).__name__} to the interpreter, which cannot run it alone")
        for slot in (op.SELF, *instruction.reads()):
            found = self.matching.own_word(scope, frame, slot)
            self.matching.value(f"the operand in s{slot}", found, frame.slots[slot])
        if not isinstance(instruction, op.Call):
            return []
        passed = frame.home().block if isinstance(instruction, op.Yield) else self.interpreter.block(frame, instruction)
        return [passed, frame.block if frame.outer else None]

    def _direct(self, point: DeoptPoint, frames: list[Frame], destination: int | Term) -> list[Any]:
        """Returns the callee's block and lexical link."""
        subject, cached = self.subject, self.interpreter.cached_call
        if cached:
            callee: Frame = InsideFrame(frames[-1].context, cached.slots, frames[-1], None, cached.block)
            context, entry = cached.row[CacheField.CONTEXT], apply(memory.ENTRY, cached.row[CacheField.TARGET])
            claims: list[Claim] = [Stack(VALUE)] * len(cached.slots)
        else:
            callee = self.world.frame
            context = literal(subject.names.context_word(callee.context))
            entry = self.machine.read((STATE, subject.host.entry_word(callee.context).offset))
            claims = argument_claims(callee.context.function)
            if callee in self.world.frames or callee.pc or has_outer(callee.context.function) != bool(callee.outer):
                raise Violation("it makes a call, where the interpreter does not")
        if not isinstance(destination, Term) or not self.path.entails(equal(destination, entry)):
            raise Violation("it jumps to the code of another method than the interpreter calls")
        scope = self._scope_of(callee, point, frames)
        if scope.offset + frame_size(len(claims)) > subject.unit.stack_size or scope.depth > subject.unit.depth:
            raise Violation("the callee's frame is past the stack that the entry has checked for")
        self.matching.links(scope, callee, frames)
        wanted = header(subject, scope) | {scope.offset + FrameField.CONTEXT: context}
        del wanted[scope.offset + FrameField.RETURN], wanted[scope.offset + FrameField.CONTINUATION]
        self.matching.words("the callee", wanted)
        for slot, claim in enumerate(claims):
            assert isinstance(claim, Stack)
            found = self.machine.read(slot_place(scope, slot))
            self.matching.value(f"s{slot} of the callee", found, callee.slots[slot])
            self.path.demand(admits(claim, found), f"s{slot} of the callee is {{}}, which is no value", found)
        return [callee.block, callee.outer]

    def _scope_of(self, callee: Frame, point: DeoptPoint, frames: list[Frame]) -> Scope:
        scopes = dict(zip(frames, point.scope.chain(), strict=True))
        outer = None if callee.outer is None else scopes.get(callee.outer) or IN_HEADER
        given: Any = callee.block
        block = LiteralBlock(given.context, scopes[given.outer]) if isinstance(given, Block) else given and IN_HEADER
        return scope_under(point.scope, point.pc, callee.context, outer, block)


_UNWINDING = {True: "it unwinds, though the call has returned", False: "it goes on, though the call is unwinding"}


def _is_present(word: Term) -> Term:
    return negation(equal(word, abi.ABSENT))


def _reachable(links: list[Any]) -> list[Frame]:
    """The unit's frames that a callee can capture through these blocks and frames."""
    found: list[Frame] = []
    for link in links:  # which grows meanwhile
        frame = link.outer if isinstance(link, Block) else link
        if isinstance(frame, InsideFrame) and frame not in found:
            found.append(frame)
            links += frame.outer, frame.block
    return found
