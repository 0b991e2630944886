"""Lockstep checking, the program generator and the reducer."""
