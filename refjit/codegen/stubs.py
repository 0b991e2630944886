"""The routines that all compiled code shares, in LIR: the way in and out, the chain walk, and the continuation.

A stub that returns does so through LINK, and may change A, B and C but no other register.
"""

from attrs import field, fields, frozen

from refjit.abi import words
from refjit.abi.layout import CELL, WORD, CellField, ClassId, FrameField, StateField, Trap
from refjit.codegen.code import Code, add, at, shared
from refjit.codegen.lir import (
    FLOAT_REGISTERS,
    Branch,
    Compute,
    Condition,
    Enter,
    FloatLoad,
    FloatStore,
    Imm,
    IntOp,
    Jump,
    JumpTo,
    Label,
    Leave,
    Load,
    LoadAddress,
    Mem,
    Move,
    Reg,
    Store,
    Target,
)

A, B, C, LINK, FRAME = Reg.A, Reg.B, Reg.C, Reg.LINK, Reg.FRAME
KEPT_BY_EVERY_TRAP = (Reg.FRAME, Reg.SPILL, Reg.FUEL)
KEPT_BY_SERVICES = tuple(reg for reg in Reg if reg is not Reg.STATE and reg not in KEPT_BY_EVERY_TRAP)


@frozen
class Stubs:
    """Where each stub is: labels until they are installed, and addresses from then on."""

    enter: Target = field(factory=Label)  # from the host: loads every register and jumps to LINK
    service: Target = field(factory=Label)  # traps with every register kept
    force: Target = field(factory=Label)
    resume: Target = field(factory=Label)  # these five hand over to the interpreter, as `Trap` describes
    called: Target = field(factory=Label)
    rethrow: Target = field(factory=Label)
    step: Target = field(factory=Label)
    walked: Target = field(factory=Label)
    walk: Target = field(factory=Label)
    lazy_deopt: Target = field(factory=Label)
    continuation: Target = field(factory=Label)
    allocate: Target = field(factory=Label)
    box: Target = field(factory=Label)

    def installed(self, addresses: dict[Label, int]) -> "Stubs":
        return Stubs(*(addresses[getattr(self, stub.name)] for stub in fields(Stubs)))


def saved(register: Reg) -> int:
    """Where the state keeps a register while the CPU is stopped."""
    return StateField.REGISTERS + register * WORD


def request(code: Code, stubs: Stubs, service: Trap) -> Label:
    code.emit(Store(shared(StateField.TRAP), Imm(int(service))))
    return code.call(stubs.service)


def write_stubs(jump_size: int) -> tuple[Code, Stubs]:
    code, stubs = Code(), Stubs()
    _host_boundary(code, stubs)
    _walk(code, stubs, jump_size)
    _lazy_deopt(code, stubs)
    _continuation(code, stubs)
    _allocate(code, stubs)
    _box(code, stubs)
    return code, stubs


def _label(stub: Target) -> Label:
    assert isinstance(stub, Label)
    return stub


def _host_boundary(code: Code, stubs: Stubs) -> None:
    floats = [(reg, shared(StateField.FLOAT_REGISTERS + reg.index * WORD)) for reg in FLOAT_REGISTERS]
    code.emit(_label(stubs.enter), Enter(), *(FloatLoad(reg, word) for reg, word in floats))
    code.emit(*(Load(reg, shared(saved(reg))) for reg in KEPT_BY_SERVICES + KEPT_BY_EVERY_TRAP), JumpTo(LINK))

    forcing, leave = Label(), Label()
    code.emit(_label(stubs.force), Store(shared(saved(C)), C), Load(C, shared(StateField.FORCING)))
    code.emit(Branch(Condition.NOT_EQUAL, C, Imm(0), forcing), Load(C, shared(saved(C))), JumpTo(LINK))
    code.emit(forcing, Load(C, shared(saved(C))), Store(shared(StateField.TRAP), Imm(int(Trap.FORCE))))
    code.emit(_label(stubs.service), *(FloatStore(word, reg) for reg, word in floats))
    code.emit(*(Store(shared(saved(reg)), reg) for reg in KEPT_BY_SERVICES))
    code.emit(leave, *(Store(shared(saved(reg)), reg) for reg in KEPT_BY_EVERY_TRAP), Leave())

    for trap in (Trap.RESUME, Trap.CALLED, Trap.RETHROW, Trap.STEP, Trap.WALKED):
        code.emit(
            _label(getattr(stubs, trap.name.lower())), Store(shared(StateField.TRAP), Imm(int(trap))), Jump(leave)
        )


def _walk(code: Code, stubs: Stubs, jump_size: int) -> None:
    """Converts every compiled frame below FRAME.

    A return address that is not the continuation stub has, just before it, a jump to its site's replay stub. That
    stub converts the whole unit and comes back here, with FRAME at the unit's root. A frame that is already the
    interpreter's is skipped: replaying it again would put back floats that have since changed.
    """
    walk, converted, done = _label(stubs.walk), Label(), Label()
    code.emit(
        walk,
        Load(A, at(FRAME, FrameField.CALLER)),
        Branch(Condition.EQUAL, A, Imm(0), done),
        Load(B, at(FRAME, FrameField.RETURN)),
        LoadAddress(C, _label(stubs.continuation)),
        Branch(Condition.EQUAL, B, C, converted),
        add(B, B, -jump_size),
        JumpTo(B),
        converted,
        Move(FRAME, A),
        Jump(walk),
        done,
        Load(FRAME, shared(StateField.INNERMOST)),
        Load(B, shared(StateField.AFTER_WALK)),
        JumpTo(B),
    )


def _lazy_deopt(code: Code, stubs: Stubs) -> None:
    """FRAME is returning A to compiled code: converts the chain, then returns again."""
    again = Label()
    code.emit(
        _label(stubs.lazy_deopt),
        Store(shared(StateField.RESULT), A),
        Store(shared(StateField.INNERMOST), FRAME),
        LoadAddress(A, again),
        Store(shared(StateField.AFTER_WALK), A),
        Jump(stubs.walk),
        again,
        Load(A, shared(StateField.RESULT)),
        Load(B, at(FRAME, FrameField.RETURN)),
        JumpTo(B),
    )


def _continuation(code: Code, stubs: Stubs) -> None:
    """FRAME is returning A to an interpreted caller. One stub serves every site, by the continuation word."""
    advance, unwinding = Label(), Label()
    code.emit(
        _label(stubs.continuation),
        Load(B, at(FRAME, FrameField.CONTINUATION)),
        Load(FRAME, at(FRAME, FrameField.CALLER)),
        Branch(Condition.EQUAL, A, Imm(words.ABSENT), unwinding),
        Compute(IntOp.SHIFT_RIGHT, C, B, Imm(32)),
        Branch(Condition.EQUAL, C, Imm(0), advance),
        Compute(IntOp.ADD, C, C, FRAME),
        Store(Mem(C), A),
        advance,
        Compute(IntOp.AND, B, B, Imm(0xFFFFFFFF)),
        Load(C, at(FRAME, FrameField.PC)),
        Compute(IntOp.ADD, C, C, B),
        Store(at(FRAME, FrameField.PC), C),
        Jump(stubs.resume),
        unwinding,  # the pc stays on the call, so that the handlers around it are found
        Jump(stubs.rethrow),
    )


def _allocate(code: Code, stubs: Stubs) -> None:
    """A = B zeroed bytes. It keeps C, and never collects, so it is safe halfway through a write-back."""
    retry, full = _label(stubs.allocate), Label()
    code.emit(
        retry,
        Store(shared(StateField.ALLOCATE_LINK), LINK),
        Load(A, shared(StateField.BUMP_LIMIT)),
        Compute(IntOp.SUB, LINK, A, B),
        Load(A, shared(StateField.BUMP)),
        Branch(Condition.LESS, LINK, A, full),
        Compute(IntOp.ADD, B, A, B),
        Store(shared(StateField.BUMP), B),
    )
    code.count(StateField.ALLOCATIONS, B)
    code.emit(Load(LINK, shared(StateField.ALLOCATE_LINK)), JumpTo(LINK), full)
    request(code, stubs, Trap.REFILL)
    code.emit(Load(LINK, shared(StateField.ALLOCATE_LINK)), Jump(retry))


def encode_flonum(code: Code) -> None:
    """A = the flonum for the bits in A, which are in range."""
    code.emit(
        Compute(IntOp.ROTATE_RIGHT, A, A, Imm(61)),
        Compute(IntOp.AND, A, A, Imm(~words.FLONUM_TAG_MASK)),
        Compute(IntOp.OR, A, A, Imm(words.FLONUM_TAG)),
    )


def _box(code: Code, stubs: Stubs) -> None:
    """A = the Float with the bits in A. Zero is tested by its bits, so -0.0 goes to the heap."""
    zero, heap = Label(), Label()
    code.emit(_label(stubs.box))
    code.count(StateField.BOXINGS, B)
    code.emit(
        Branch(Condition.EQUAL, A, Imm(0), zero),
        Branch(Condition.EQUAL, A, Imm(words.FLONUM_EXCLUDED), heap),
        Compute(IntOp.SHIFT_RIGHT, B, A, Imm(60)),
        add(B, B, -3),
        Branch(Condition.ANY_BITS, B, Imm(0b110), heap),
    )
    encode_flonum(code)
    code.emit(JumpTo(LINK), zero, Move(A, Imm(words.FLONUM_ZERO)), JumpTo(LINK))
    code.emit(heap, Store(shared(StateField.BOX_LINK), LINK), Move(C, A), Move(B, Imm(CELL)))
    code.call(stubs.allocate)
    code.emit(
        Store(at(A, CellField.CLASS), Imm(int(ClassId.FLOAT))),
        Store(at(A, CellField.FLOAT_BITS), C),
        Load(LINK, shared(StateField.BOX_LINK)),
        JumpTo(LINK),
    )
