"""Faults that show only on an unusual operand, or where two features meet. Two of them were once real."""

from tests.faults.registry import Patch, plant

plant(
    "frozen_array_written",
    Patch("refjit.compiler.intrinsics.arrays:_set", "            guard_unfrozen(b, cell)\n", ""),
    complaint="it goes on, where the interpreter raises FrozenError",
)
plant(
    "break_skips_ensure",
    Patch("refjit.compiler.flow.control:_unwind_to", "[target.depth :]", "[-1:]"),
    complaint=r"it is at .*leave pc \d+, where the interpreter is at .*guarded pc",
)
plant(
    "self_class_stale_across_call",
    Patch("refjit.compiler.calls.callout:_forget_clobbered", "if isinstance(", "if slot != SELF and isinstance("),
    complaint=r"s0 is claimed as S\(Class\(.*\)\) across a call",
)
plant(
    "save_area_of_eight",
    Patch("refjit.lattice.homes:save_area", "register: rank for", "register: rank % 8 for"),
    complaint=r"\w+ in keep is .*(but the mirror differs|where the interpreter has)",
)
plant(
    "sqrt_keeps_negative_zero",
    Patch(
        "refjit.compiler.intrinsics.numeric:_sqrt", "FloatCompute(FloatOp.ADD, FB, FB, value)", "FloatMove(FB, value)"
    ),
    complaint=r"s\d in root is -0.0, where the interpreter has 0.0",
)
plant(
    "singleton_taken_for_class",
    Patch("refjit.compiler.dispatch:known_module", "    other, expected =", "    return likely\n    other, expected ="),
    complaint="it takes .* for one particular class or module, and has not tested that",
)
plant(
    "splatted_operand_moves",
    Patch("refjit.compiler.calls.arguments:operands_stay_put", "return not holders or", "return True or"),
)
