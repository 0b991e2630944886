"""The chain walk, which converts every suspended compiled frame, and the continuation stub that they then resume in.

An exit writes back only its own unit. The units that called it still keep values outside their stack slots, where the
interpreter would not find them. The walk converts them all before any bytecode is interpreted, so every deopt leaves a
stack with no compiled frame. docs/chain-deopt.md follows an example. It shows why the frames of one unit must be
converted together, and that converting every unit at once is a choice.

The walk goes from the innermost frame outward. It needs no table, since a return address tells what the caller is:

- The continuation stub: the caller is interpreted, or was converted earlier. It is skipped, as a second replay would
  overwrite its locals with stale values.
- Anything else: the caller is compiled, and the instruction before that address jumps to the call site's replay stub
  (compiler/deopt/replay_stubs.py). That writes the caller's whole unit back, redirects the return address to the
  continuation stub, and comes back to the walk with FRAME at the unit's root.

Invariant: the walk stores nothing, and a replay stub changes only its own unit's frames and its callee's return
address and continuation word. The whole chain then follows by induction (the `chain` proofs). No code is patched.

Limit: the walk always goes on to the main frame, so a deopt takes time in proportion to the depth of the stack.
"""

from refjit.abi import words
from refjit.abi.layout import FrameField, StateField
from refjit.codegen.code import Code, add, at, shared
from refjit.codegen.lir import (
    Branch,
    Compute,
    Condition,
    Imm,
    IntOp,
    Jump,
    JumpTo,
    Label,
    Load,
    LoadAddress,
    Mem,
    Move,
    Store,
)
from refjit.codegen.stubs import FRAME, A, B, C, StubLabels


def walk_stub(code: Code, stubs: StubLabels, jump_size: int) -> None:
    """Converts the callers of FRAME. Then jumps to the state word AFTER_WALK, with FRAME set from INNERMOST."""
    walk, converted, done = stubs.walk, Label(), Label()
    code.emit(
        walk,
        Load(A, at(FRAME, FrameField.CALLER)),
        Branch(Condition.EQUAL, A, Imm(0), done),  # the main frame
        Load(B, at(FRAME, FrameField.RETURN)),
        LoadAddress(C, stubs.continuation),
        Branch(Condition.EQUAL, B, C, converted),
        add(B, B, -jump_size),  # the call site's jump to its replay stub
        JumpTo(B),
        converted,
        Move(FRAME, A),
        Jump(walk),
        done,
        Load(FRAME, shared(StateField.INNERMOST)),
        Load(B, shared(StateField.AFTER_WALK)),
        JumpTo(B),
    )


def lazy_deopt_stub(code: Code, stubs: StubLabels) -> None:
    """FRAME is returning A to compiled code: converts the chain, then returns again.

    A checker enters here to force a lazy deopt at a call site. The runtime's own lazy deopts enter the walk directly.
    """
    again = Label()
    code.emit(
        stubs.lazy_deopt,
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


def continuation_stub(code: Code, stubs: StubLabels) -> None:
    """FRAME is returning A to an interpreted caller. One stub serves every site, by the continuation word.

    It stores A in the caller's result slot, moves the caller's pc past the call, and has the interpreter go on.
    A is ABSENT if the callee ended by an exception or a jump.
    """
    advance, unwinding = Label(), Label()
    code.emit(
        stubs.continuation,
        Load(B, at(FRAME, FrameField.CONTINUATION)),
        Load(FRAME, at(FRAME, FrameField.CALLER)),
        Branch(Condition.EQUAL, A, Imm(words.ABSENT), unwinding),
        Compute(IntOp.SHIFT_RIGHT, C, B, Imm(32)),  # the offset of the result's slot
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
