"""Deopt metadata: its records, and the verifier that judges them."""
