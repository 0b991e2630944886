"""The prover: symbolic execution of the rules, and their meaning in z3."""

import z3

z3.set_param(ctrl_c=False)  # or z3 would take Ctrl-C for itself, answer `unknown` and go on
