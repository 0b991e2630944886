"""What a difference between the machine and the reference looks like."""

import traceback
from typing import Self

from attrs import Factory, define

from refjit.model.bytecode import Function
from refjit.model.errors import RefjitError
from refjit.model.objects.values import ABSENT, RArray, RModule, RObject, RString, RVector
from refjit.runtime.cpu.interface import MachineFault

Step = str | RObject | tuple[RObject, int]  # a name, an object to start from, or a place in an object's vector
Trail = tuple[Step, "Trail"] | None  # how something was reached, last step first


@define
class Mismatch(Exception):
    """`kind` is free of positions and values, so that it tells whether two programs fail in the same way."""

    kind: str
    interpreter: str = ""
    machine: str = ""
    path: list[str] = Factory(list)  # from the frame or root down to what differs
    depth: int | None = None  # of that frame
    slot: int | None = None

    def at(self, trail: Trail) -> Self:
        while trail is not None:
            step, trail = trail
            self.path.insert(0, _place_name(*step) if isinstance(step, tuple) else brief(step))
        return self


def _place_name(holder: RObject, index: int) -> str:
    return f"[{index}]" if isinstance(holder, RVector) else list(holder.cls.ivar_indices)[index]


def differ(kind: str, interpreter: object, machine: object) -> Mismatch:
    return Mismatch(kind, brief(interpreter), brief(machine))


def internal_error(error: Exception) -> Mismatch:
    """The machine has failed where the reference has not."""
    if isinstance(error, MachineFault | RefjitError):
        return Mismatch("fault" if isinstance(error, MachineFault) else "stopped", "goes on", str(error))
    if isinstance(error, RecursionError):  # where it is raised varies from run to run, so `kind` omits that
        return Mismatch("RecursionError", "goes on", "recurses past Python's limit")
    origin = traceback.extract_tb(error.__traceback__)[-1]
    return Mismatch(f"{type(error).__name__} in {origin.name}", "goes on", f"{error!r} at line {origin.lineno}")


def brief(value: object) -> str:
    """Describes a value without running any guest code."""
    match value:
        case None | True | False:
            return {None: "nil", True: "true", False: "false"}[value]
        case int() if value.bit_length() > 256:
            return f"an Integer of {value.bit_length()} bits"
        case RString():
            return repr(value.text[:40])
        case RModule():
            return repr(value)
        case RArray():
            return f"an Array of {len(value.items)}"
        case RObject():
            return f"#<{value.cls.real}>"
        case Function():
            return f"{value.name} of line {value.position.line}"
        case str():
            return value
    return "no value" if value is ABSENT else repr(value)
