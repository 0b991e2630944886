"""The page's words, marks and colours, each in plain words. They are its legend, and its tooltips."""

from refjit.compiler.profile import Reason
from refjit.compiler.unit import BridgeKind
from refjit.explain.stack import CONTINUATION

# Each completes "Compiled code cannot go on: ...".
REASONS = {
    Reason.TYPE.value: "a value has a type that the code was not compiled for",
    Reason.GUESS.value: "a value lacks the type that the compiler guessed without a profile",
    Reason.OVERFLOW.value: "arithmetic overflows, divides by zero, or is outside what the machine operation covers",
    Reason.BOUNDS.value: "an index is outside the Array",
    Reason.FROZEN.value: "the object to be changed is frozen",
    Reason.IVAR_ORDER.value: "instance variables are assigned in another order than the code expects",
    Reason.UNREACHED.value: "the program comes to code that had never run, and so was not compiled",
    Reason.LOOP_ENTRY.value: "a variable enters a loop with a type that the loop was not compiled for",
    Reason.CAPTURED.value: "a call has captured the frame's locals, for a Proc or a binding",
    Reason.METHODS.value: "a method that the code depends on has changed",
    Reason.CONSTANTS.value: "a constant that the code depends on has changed",
    Reason.ERROR.value: "a call ends by an exception or a jump, and only the interpreter runs handlers",
    Reason.POLL.value: "a loop starts an iteration",
    Reason.RETURN.value: "a method or block is about to return",
    Reason.CALL.value: "a real call comes back to its suspended caller",
    "operator": "a built-in operator that the code has inlined is redefined",
    "binding": "the program needs real frames, as for binding or eval",
    "tracing": "a TracePoint is enabled, and only the interpreter reports events",
}

# By heading, then by group, which the page's script and styles know, and then by term.
LEGEND: dict[str, dict[str, dict[str, str]]] = {
    "The idea": {
        "word": {
            "unit": "One compilation: a method, block or loop, with all that it inlines.",
            "deopt": "Leaving compiled code for the interpreter. Every compiled frame on the stack is converted.",
            "slot": "A word of a frame: self, a local, or a temporary such as s3. ^x is a local one scope out.",
            "claim": "What the compiler knows of a slot's value, and where that value is.",
            "stale": "The slot does not hold its value now, so a deopt has to put it there.",
            "home": "A word of the unit's spill area that holds an unboxed Float, such as h0.",
            "bridge": "Code on an edge into a merge, which moves values to where the code after it expects them.",
            "pc": "The position of a bytecode instruction in its method or block.",
            "points passed": "How often the unit came to a place where it can be left. It measures how hot it is.",
            "LIR": "The compiler's low-level instructions, which are lowered to each ISA's machine code.",
            "Before": "The stack as compiled code had it, when the deopt began.",
            "After": "The stack as the deopt left it for the interpreter.",
            "--at": "The checker's number for this forced deopt. Give it to check or explain to force just this one.",
            "Array@2": "The second object in this picture. Two slots with the same number hold the same object.",
        },
    },
    "Claims": {
        "claim": {
            "slot": "S(type): the value is in its stack slot. Value is any type, and Fixnum a small Integer.",
            "unboxed": "F(f0) or F(h0): a Float as a raw f64, in a register or a home. The slot is stale.",
            "mirrored": "Sf(f0,type): a number in its slot, with an unboxed copy for arithmetic.",
            "register": "R(r0,type): the value is only in an integer register.",
            "constant": "C(value): the compiler knows the value, and may never store it. Array#1 is one Array.",
            "virtual": "O(0): an object that is not allocated. Each of its fields has a claim.",
            "dead": "V: nothing will read this slot.",
        },
        "flag": {
            "linked": "The frame's header is written. An inlined frame has none until a real call or a deopt.",
            "capturable": "A block outside the unit may reach this frame, so its locals may have moved to the heap.",
            "room": "The table of self's instance variables is known to have this capacity.",
            "methods_checked": "No method can have changed since this path checked the class version.",
            "constants_checked": "No constant can have changed since this path checked the constant version.",
        },
    },
    "Bridges": {
        "bridge": {
            BridgeKind.MERGE.value: "Paths meet here, and this one is brought to the claims that hold for them all.",
            BridgeKind.ADOPTION.value: "Checks and unboxes variables once, before a loop.",
            BridgeKind.LOOP_ENTRY.value: "Brings the path into a loop to the claims that hold in every iteration.",
            BridgeKind.BACK_EDGE.value: "Brings the end of an iteration back to the claims at the loop's head.",
            BridgeKind.PARK.value: "Frees the caller's registers for an inlined callee.",
            BridgeKind.RETURN.value: "Brings one return of an inlined callee to the claims that hold for them all.",
        },
        "change": {"changed": "The bridge gives this variable another claim."},
    },
    "Machine code": {
        "role": {
            "instruction": "The usual path of a bytecode instruction.",
            "bridge": "The code of a bridge.",
            "slow path": "A rare case of an instruction, kept out of the way of the usual path.",
            "exit": "Where a failed guard jumps to. It starts a deopt.",
            "replay stub": "Writes this unit back if a deopt comes while it is suspended at this call.",
            "write-back": "Stores stale slots and builds headers. Exits and replay stubs share it, so it has no line.",
            "prologue": "The way into the unit: it checks self and the stack, and reserves the spill area.",
            "epilogue": "The way out of the unit, which all its returns share.",
            "unreachable": "A jump that nothing leads to, since branches now go straight to its target.",
        },
        "row": {"point": "A deopt point: a guard or a safepoint, where the checker can force a deopt."},
    },
    "Deopts": {
        "deopt": {
            "eager": "The program itself led here: a guard failed, or a call unwound.",
            "lazy": "The runtime needed real frames, and converted the chain from outside.",
            "forced": "The checker took this exit, compared, and then put the machine back.",
            "resumed": "The checker took this exit, and the program went on from it.",
            "mismatch": "No deopt came just before: this is the stack at the comparison that failed.",
        },
        "verdict": {
            "same": "After the deopt, every frame and the heap were equal to those of a plain interpreter.",
            "differs": "After the deopt, a value differed from a plain interpreter's. That is a bug in the JIT.",
            "not compared": "The checker made no comparison at just this step.",
        },
    },
    "Why a deopt point is there": {"reason": {name: f"{why[0].upper()}{why[1:]}." for name, why in REASONS.items()}},
    "Frames, and where a value is": {
        "frame": {
            "interpreted": "The interpreter runs this frame, and every value is in its slot.",
            "compiled": "Compiled code runs this frame, and its claims say where the values are.",
            "frameless": "An inlined call. It has a place on the stack, but no header yet.",
        },
        "return": {
            "no header yet": "An inlined call has no return address until its header is built.",
            CONTINUATION: "Shared code that takes a call's result, and goes on with the caller in the interpreter.",
        },
        "storage": {
            "unboxed": "A raw f64 in a float register or a home, where the interpreter would not find it.",
            "register": "In an integer register only.",
            "constant": "Nowhere: the compiler knew the value.",
            "virtual": "The object does not exist yet. Only its fields do.",
            "spill": "A field of a virtual object, kept in the unit's spill area.",
            "heap": "The frame's locals have moved to the heap, for a Proc or a binding.",
        },
    },
    "What a deopt does": {
        "action": {
            "boxed": "A raw f64 was made into a Ruby Float, and stored.",
            "materialized": "A virtual object was allocated, and filled from the claims of its fields.",
            "stored": "A constant, or a word from a register or the spill area, was put in its place.",
            "built": "The header of an inlined call was written, so it is now a real frame.",
            "converted": "A compiled frame became an interpreter frame, in place.",
            "redirected": "The return address led into compiled code, and now leads to the continuation stub.",
        },
    },
    "Colours": {
        "mark": {
            "chosen": "What is selected, and what corresponds to it in the other panes.",
            "lit": "The rest of the selected line's code, or the lines that a deopt's frames are at.",
            "this unit": "The unit that is shown has code for this line.",
            "other unit": "Another unit has code for this line.",
            "not compiled": "No compiled path reaches this instruction.",
            "refuted": "For some inputs, the code of this instruction does not do what the interpreter does.",
            "wrong": "This differs from the interpreter's.",
        },
    },
}
