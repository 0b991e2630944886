"""The prover: symbolic execution of the rules, and their meaning in z3."""
