"""Queries as standard SMT-LIB, as they were posed and not as z3 rewrote them, for another solver to confirm."""

from collections.abc import Sequence

import z3

from refjit.verify.terms import all_of


def script(formulas: Sequence[z3.BoolRef], expected: str) -> str:
    """One self-contained query. A file is any number of these."""
    formula = all_of(formulas)
    text = _benchmark(formula, expected)
    if "fp.to_ieee_bv" in text:
        text = _benchmark(_without_bits_of_floats(formula), expected)
    return f"{text}(reset)\n"


def _benchmark(formula: z3.BoolRef, expected: str) -> str:
    none = (z3.Ast * 0)()
    return str(z3.Z3_benchmark_to_smtlib_string(formula.ctx_ref(), "", "ALL", expected, "", 0, none, formula.as_ast()))


def _without_bits_of_floats(formula: z3.BoolRef) -> z3.BoolRef:
    """The standard has no operator for a float's bits, so each use becomes some bits that stand for that float."""
    uses: list[tuple[z3.BitVecRef, z3.BitVecRef]] = []
    seen, pending = set(), [formula]
    while pending:
        term = pending.pop()
        if term.get_id() not in seen:
            seen.add(term.get_id())
            pending += term.children()
            if z3.is_app_of(term, z3.Z3_OP_FPA_TO_IEEE_BV):
                uses.append((term, z3.BitVec(f"bits_of_float{len(uses)}", term.size())))
    definitions = [z3.fpBVToFP(bits, use.arg(0).sort()) == use.arg(0) for use, bits in uses]
    return z3.substitute(z3.And(formula, *definitions), *uses)
