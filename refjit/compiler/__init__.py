"""Bytecode and profile to LIR, by abstract interpretation."""
