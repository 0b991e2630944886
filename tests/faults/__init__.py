"""Faults planted over the real code, to check the checkers."""
