"""`oracle diff`: finding the programs that another Ruby engine runs wrongly.

A generated program is first screened: the engine runs it with and without its JIT, in servers that start only once.
One that differs there, and every file, is judged in fresh processes against refjit's interpreter or another Ruby.
A failure is saved at once. It is then reduced, until it is either minimal or recognized as a fault already seen.

Invariant: only a fresh process accuses an engine. A server can clear a program, or suggest a smaller one.
"""

from refjit.oracle.diff.campaign import diff

__all__ = ["diff"]
