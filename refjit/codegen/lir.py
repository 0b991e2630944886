"""The low-level IR: everything that compiled code and the stubs can do, on any ISA.

An operation changes its `dst` and nothing else that the LIR can name; no condition flags live between operations.
Integers are 64-bit and wrap, and an immediate is any Python int, taken modulo 2**64. Any operands may alias.

The hardware stack is used by `Enter` and `Leave` alone. A guest call stores its return address in the callee's frame
and jumps, so the guest stack is plain memory and both ISAs share every sequence.
"""

from enum import Enum, IntEnum, auto
from typing import TypeAlias

from attrs import astuple, field, frozen

FLOAT_POOL_SIZE = 14


class Reg(IntEnum):
    """Integer registers. Each ISA keeps a few more to itself, for lowering."""

    R0 = 0  # R0..R3 cache slots
    R1 = auto()
    R2 = auto()
    R3 = auto()
    A = auto()  # A, B and C are scratch; A carries results
    B = auto()
    C = auto()
    LINK = auto()  # where a stub returns to
    FRAME = auto()  # the root frame of the running unit
    SPILL = auto()  # that unit's spill homes
    FUEL = auto()  # bytecodes left until the next poll
    STATE = auto()  # the words shared with the runtime

    def __repr__(self) -> str:
        return self.name.lower()


@frozen(cache_hash=True)
class FReg:
    """A float register: the pool comes first, then two scratch registers."""

    index: int

    def __repr__(self) -> str:
        return f"f{self.index}"


FLOAT_REGISTERS = tuple(FReg(index) for index in range(FLOAT_POOL_SIZE + 2))
FA, FB = FLOAT_REGISTERS[FLOAT_POOL_SIZE:]


@frozen
class Imm:
    value: int


@frozen
class Mem:
    """The 8-byte word at `base + offset`. The offset is a multiple of 8 that fits in 32 signed bits."""

    base: Reg
    offset: int = 0


@frozen(eq=False)
class Label:
    """A position in the code. As an operation, it binds itself there."""

    name: str = field(default="")


Operand: TypeAlias = Reg | Imm
Target: TypeAlias = Label | int  # an int is the address of code already installed, within 64 MiB


class IntOp(Enum):
    ADD = auto()
    SUB = auto()
    MUL = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHIFT_LEFT = auto()  # shift and rotate counts are taken modulo 64
    SHIFT_RIGHT = auto()
    SHIFT_RIGHT_SIGNED = auto()
    ROTATE_RIGHT = auto()
    DIVIDE = auto()  # signed and truncating; undefined for a zero divisor and for -2**63 / -1
    REMAINDER = auto()


class Condition(Enum):
    EQUAL = auto()
    NOT_EQUAL = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    GREATER = auto()
    GREATER_EQUAL = auto()
    BELOW = auto()  # unsigned
    ABOVE_EQUAL = auto()
    NO_BITS = auto()  # left & right == 0
    ANY_BITS = auto()


class FloatOp(Enum):
    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIVIDE = auto()


class FloatCondition(Enum):
    """IEEE comparisons: each is false when either side is NaN."""

    EQUAL = auto()
    LESS = auto()
    LESS_EQUAL = auto()


@frozen
class Move:
    dst: Reg
    src: Operand


@frozen
class Load:
    dst: Reg
    src: Mem


@frozen
class Store:
    dst: Mem
    src: Operand


@frozen
class LoadAddress:
    dst: Reg
    label: Label


@frozen
class Compute:
    op: IntOp
    dst: Reg
    left: Reg
    right: Operand


@frozen
class ComputeChecked:
    """ADD, SUB or MUL that jumps on signed overflow, and then leaves `dst` undefined."""

    op: IntOp
    dst: Reg
    left: Reg
    right: Operand
    overflow: Label


@frozen
class Branch:
    condition: Condition
    left: Reg
    right: Operand
    target: Label


@frozen
class Jump:
    """Always `Backend.jump_size` bytes long: the chain walk finds a call site's replay stub by that."""

    target: Target


@frozen
class JumpTo:
    address: Reg


@frozen
class FloatMove:
    dst: FReg
    src: FReg


@frozen
class FloatLoad:
    dst: FReg
    src: Mem


@frozen
class FloatStore:
    dst: Mem
    src: FReg


@frozen
class FloatFromBits:
    dst: FReg
    src: Operand


@frozen
class FloatToBits:
    dst: Reg
    src: FReg


@frozen
class FloatFromInt:
    """Signed, rounding to nearest."""

    dst: FReg
    src: Reg


@frozen
class FloatToInt:
    """Truncating; undefined for NaN and outside the 64-bit range."""

    dst: Reg
    src: FReg


@frozen
class FloatCompute:
    """IEEE, rounding to nearest. The sign and payload of a NaN result are undefined, here and in `FloatSqrt`."""

    op: FloatOp
    dst: FReg
    left: FReg
    right: FReg


@frozen
class FloatSqrt:
    dst: FReg
    src: FReg


@frozen
class FloatBranch:
    """Jumps if the truth of the comparison equals `when`."""

    condition: FloatCondition
    when: bool
    left: FReg
    right: FReg
    target: Label


@frozen
class Enter:
    """Starts a C function `void (*)(void *state)`: saves what the host expects kept, and sets STATE."""


@frozen
class Leave:
    """Returns from the function that `Enter` started."""


Op: TypeAlias = (
    Label
    | Move
    | Load
    | Store
    | LoadAddress
    | Compute
    | ComputeChecked
    | Branch
    | Jump
    | JumpTo
    | FloatMove
    | FloatLoad
    | FloatStore
    | FloatFromBits
    | FloatToBits
    | FloatFromInt
    | FloatToInt
    | FloatCompute
    | FloatSqrt
    | FloatBranch
    | Enter
    | Leave
)

# The operations that refer to a position in the code, and the field by which they do.
TARGET_FIELDS: dict[type, str] = {
    LoadAddress: "label",
    ComputeChecked: "overflow",
    Branch: "target",
    Jump: "target",
    FloatBranch: "target",
}


def target_of(op: Op) -> Target | None:
    return getattr(op, TARGET_FIELDS[type(op)]) if type(op) in TARGET_FIELDS else None


def show(op: Op) -> str:
    """As in `ComputeChecked add, a, r0, 1, miss`."""
    if isinstance(op, Label):
        return f"{_show_operand(op)}:"
    return f"{type(op).__name__} {', '.join(map(_show_operand, astuple(op, recurse=False)))}".rstrip()


def _show_operand(operand: object) -> str:
    match operand:
        case Enum():
            return operand.name.lower()
        case Label(name):
            return name or "label"
        case Mem(base, offset):
            return f"[{base!r}{offset:+}]" if offset else f"[{base!r}]"
        case Imm(value) | int(value) if abs(value) >= 1 << 12:
            return hex(value)
        case Imm(value):
            return str(value)
    return repr(operand).lower()
