"""Exceptions and non-local exits: finding where each ends, and running the handlers on the way."""

from collections.abc import Iterable

from refjit.model.bytecode import Call
from refjit.model.errors import GuestError
from refjit.model.frames import Frame
from refjit.model.values import TRANSFERRED, RObject, Value
from refjit.model.world import World


class Unwinding(RObject):
    """An exception in flight, or else a return of `value` from the frame at `depth`."""

    __slots__ = ("depth", "value")

    def __init__(self, world: World, value: Value, depth: int | None = None) -> None:
        super().__init__(world.classes["Object"])
        self.value = value
        self.depth = depth

    def contents(self) -> Iterable[object]:
        return self.value, self.depth


class Finished(Exception):
    """The program is over. `error` is the report of an uncaught exception."""

    def __init__(self, status: int = 0, error: str = "") -> None:
        super().__init__(error)
        self.status = status
        self.error = error


def leave(world: World, result: Value) -> Value:
    """Pops the innermost frame and completes its caller's instruction."""
    caller = world.frame.caller
    if caller is None:
        raise Finished
    world.frame = caller
    caller.receive(result)
    return TRANSFERRED


def unwind(world: World, unwinding: Unwinding) -> Value:
    raising = unwinding.depth is None
    while not (frame := world.frame).intercepts(unwinding):
        for handler in frame.context.function.handlers:
            if handler.start <= frame.pc < handler.end and (raising or handler.ensures):
                frame.slots[handler.slot] = unwinding.value if raising else unwinding
                frame.pc = handler.target
                return TRANSFERRED
        if frame.depth == unwinding.depth:
            return leave(world, unwinding.value)
        if frame.caller is None:
            raise Finished(1, repr(unwinding.value))
        world.frame = frame.caller
    return TRANSFERRED


def raise_exception(world: World, exception: RObject) -> Value:
    world.set_ivar(world.globals, "$!", exception)
    return unwind(world, Unwinding(world, exception))


def raise_error(world: World, error: GuestError) -> Value:
    exception = RObject(world.classes[error.class_name])
    world.set_ivar(exception, "%message", world.string(error.message))
    return raise_exception(world, exception)


def break_out(world: World, frame: Frame, value: Value) -> Value:
    if frame.context.strict:
        return unwind(world, Unwinding(world, value, frame.depth))
    giver = _live(world, frame.ancestor(1))
    call = giver.code[giver.pc] if giver else None
    if giver is None or not isinstance(call, Call) or call.block is not frame.context.function:
        raise GuestError("LocalJumpError", "break from proc-closure")
    return unwind(world, Unwinding(world, value, giver.depth + 1))


def return_from_method(world: World, frame: Frame, value: Value) -> Value:
    while not frame.context.strict and frame.outer is not None:
        frame = frame.outer
    target = _live(world, frame)
    if target is None:
        raise GuestError("LocalJumpError", "unexpected return")
    return unwind(world, Unwinding(world, value, target.depth))


def _live(world: World, wanted: Frame) -> Frame | None:
    frame: Frame | None = world.frame
    while frame is not None and frame != wanted:
        frame = frame.caller
    return frame
