"""A deopt as a sequence of stages, each with the frames that it acts on and the code that it runs.

The stack is read only before and after a deopt. The stages follow from the return addresses that were on it, as the
walk does, and from the invariant that an exit or a replay stub writes only its own unit (the `chain` proofs).
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from attrs import frozen

from refjit.compiler.profile import Reason
from refjit.explain.claims import ClaimWriter
from refjit.explain.deopt_code import DeoptCode, Paragraph
from refjit.explain.deopts import Deopt, FrameChange, variables
from refjit.explain.legend import REASONS
from refjit.runtime.machine import Machine
from refjit.wording import count

_WALK = (
    "The walk goes outward from frame to frame, and looks only at return addresses. One that leads into compiled code"
    " means that the caller is a suspended unit, so the walk runs the replay stub of that call."
)
_RETURN = (
    "No return address leads into compiled code any more. When such a call ends, the continuation stub stores its"
    " result in the caller's frame, moves the caller's pc past the call, and hands over to the interpreter."
)


@frozen
class Stage:
    kind: Literal["start", "exit", "walk", "replay", "return", "interpret"]
    title: str
    text: str
    depths: list[int]  # of the frames that it is about, outermost first. An exit or a replay stub converts them
    code: str | None = None  # a key of `Stages.code`; None if it is only about bytecode


class Stages:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.reader = DeoptCode(machine)
        self.claims = ClaimWriter(machine.heap.names)
        self.code: dict[str, list[Paragraph]] = {  # deopts share much of it
            "walk": self.reader.stub(machine.stubs.walk, "The walk, which all units share"),
            "continuation": self.reader.stub(
                machine.stubs.continuation, "The continuation stub, which all calls share"
            ),
        }

    def of(self, deopt: Deopt) -> list[Stage]:
        """A mismatch that is no deopt has none."""
        return list(self._stages(deopt)) if any(frame.before for frame in deopt.frames) else []

    def _stages(self, deopt: Deopt) -> Iterator[Stage]:
        innermost = next(frame for frame in reversed(deopt.frames) if frame.before)
        units = _units(deopt)
        yield self._start(deopt, innermost)
        if deopt.point and deopt.has_exit and units:
            yield self._exit(deopt.point, units.pop(0))
        replayed = [frames for frames in units if any(frame.action for frame in frames)]  # a faulty walk skips some
        further = deopt.frames[0].depth
        found = f" Here it finds {count(len(replayed), 'such unit') if replayed else 'none'}"
        found += f", and goes on through {count(further, 'frame')} more." if further else "."
        yield Stage("walk", "Walk", _WALK + found, [], "walk")
        yield from map(self._replay, replayed)
        if replayed:
            depths = [frame.depth for frame in deopt.frames if frame.redirected] or [innermost.depth]
            yield Stage("return", "Redirected return", _RETURN, depths, "continuation")
        if deopt.frames[-1].after:
            yield Stage("interpret", "Interpreter", _going_on(deopt), [deopt.frames[-1].depth])

    def _start(self, deopt: Deopt, frame: FrameChange) -> Stage:
        if not (deopt.point and (guard := self.reader.guard(deopt.point))):
            return Stage("start", "Cause", _cause(deopt), [frame.depth])
        self.code[key := f"guard-{deopt.point}"] = guard
        return Stage("start", "Cause", _cause(deopt) + self._expectation(deopt.point), [frame.depth], key)

    def _expectation(self, point: int) -> str:
        tested = self.reader.tested_types(point)
        wanted = [f"{name or 'the value'} to be {self.claims.describe_type(type)}" for name, type in tested]
        return f" The guard expects {', and '.join(wanted)}." if wanted else ""

    def _exit(self, point: int, frames: list[FrameChange]) -> Stage:
        text = f"The exit makes each slot of unit {_unit(frames)} hold what the interpreter expects. {_work(frames)}"
        return Stage("exit", "Exit", text, _depths(frames), self._code(point))

    def _replay(self, frames: list[FrameChange]) -> Stage:
        waiting = frames[-1].before
        assert waiting and waiting.code
        text = (
            f"Unit {_unit(frames)} is suspended at a call in {waiting.name}, so it cannot take an exit. The replay stub"
            f" of that call writes it back instead, and redirects the callee's return. {_work(frames)}"
        )
        title = f"Replay stub, unit {_unit(frames)}"
        return Stage("replay", title, text, _depths(frames), self._code(waiting.code.point))

    def _code(self, point: int) -> str:
        if (key := f"point-{point}") not in self.code:
            self.code[key] = self.reader.of_point(point)
        return key


def _units(deopt: Deopt) -> list[list[FrameChange]]:
    """The frames of each activation of a unit, innermost unit first."""
    activations = groupby(deopt.frames, lambda frame: frame.root)
    return [list(frames) for depth, frames in activations if depth is not None][::-1]


def _unit(frames: list[FrameChange]) -> int | None:
    return frames[0].before.unit if frames[0].before else None


def _depths(frames: list[FrameChange]) -> list[int]:
    return [frame.depth for frame in frames]


def _cause(deopt: Deopt) -> str:
    if deopt.kind in ("eager", "lazy"):
        return f"Compiled code cannot go on: {REASONS[deopt.reason]}."
    forced = "Nothing has failed: the checker forces a deopt here, to test it."
    if Reason(deopt.reason) in (Reason.POLL, Reason.RETURN, Reason.CALL):
        return f"{forced} The program is where {REASONS[deopt.reason]}."
    return f"{forced} The same code runs if {REASONS[deopt.reason]}."


def _work(frames: list[FrameChange]) -> str:
    def names(action: str) -> str:
        return ", ".join(variables(frames, action, temporaries=True))

    built = sum(frame.action == "built" for frame in frames)
    verbs = {"boxed": "boxes", "materialized": "materializes", "stored": "stores"}
    done = [f"{verb} {names(action)}" for action, verb in verbs.items() if names(action)]
    done += [f"builds {count(built, 'frame header')}"] * bool(built)
    return f"Here it {'; '.join(done)}." if done else "Here every live value is in its slot already."


def _going_on(deopt: Deopt) -> str:
    name = deopt.frames[-1].name
    if deopt.kind == "lazy":
        how = f"finishes the instruction of {name} that caused the deopt"
    elif deopt.reason == Reason.ERROR.value:
        how = f"goes on unwinding from this call in {name}, and looks for a handler"
    elif deopt.reason == Reason.CALL.value:
        how = f"goes on after the call in {name}"
    else:
        how = f"runs this instruction of {name} from its start"
    undone = " This deopt was only a probe: the checker compares, and puts the machine back." * (deopt.kind == "forced")
    return f"Every frame is now the interpreter's, which {how}.{undone}"
