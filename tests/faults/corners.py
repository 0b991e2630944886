"""Faults that show only on an unusual operand, or where two features meet. Two of them were once real."""

from tests.faults.registry import Patch, plant

plant(
    "frozen_array_written",
    Patch("refjit.compiler.intrinsics.arrays:_set", "            guard_unfrozen(b, cell)\n", ""),
)
plant("break_skips_ensure", Patch("refjit.compiler.flow.control:_unwind_to", "[target.depth :]", "[-1:]"))
plant(
    "self_class_stale_across_call",
    Patch("refjit.compiler.calls.callout:_forget_clobbered", "if isinstance(", "if slot != SELF and isinstance("),
)
plant("save_area_of_eight", Patch("refjit.lattice.homes:save_area", "register: rank for", "register: rank % 8 for"))
plant(
    "sqrt_keeps_negative_zero",
    Patch(
        "refjit.compiler.intrinsics.numeric:_sqrt", "FloatCompute(FloatOp.ADD, FB, FB, value)", "FloatMove(FB, value)"
    ),
)
plant(
    "singleton_taken_for_class",
    Patch("refjit.compiler.dispatch:known_module", "    other, expected =", "    return likely\n    other, expected ="),
)
plant(
    "splatted_operand_moves",
    Patch("refjit.compiler.calls.arguments:operands_stay_put", "return not holders or", "return True or"),
)
