"""The code for each bytecode and each intrinsic does what the interpreter does, from every kind of claim.

There is no program. The real compiler compiles one instruction from a chosen state (`units.py`), and the validator of
`refjit verify FILE` proves the result. The other theorems here are about what that validator assumes.
"""
