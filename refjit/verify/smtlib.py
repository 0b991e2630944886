"""Queries as standard SMT-LIB, so that another solver can confirm them."""

from collections.abc import Sequence

import z3


def script(formulas: Sequence[z3.BoolRef], expected: str) -> str:
    """One self-contained query. A file is any number of these."""
    solver = z3.SimpleSolver()
    solver.add(*formulas)
    return f"(set-logic ALL)\n(set-info :status {expected})\n{solver.sexpr()}(check-sat)\n(reset)\n"
