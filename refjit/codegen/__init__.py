"""A small ISA-neutral LIR, the stubs written in it, and one backend per ISA."""
