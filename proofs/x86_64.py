"""The x86-64 backend's bytes, decoded by capstone and given meaning in z3, do what the LIR says."""

from ._lowering import state_theorems

state_theorems("x86_64")
