"""Translation validation of a whole unit: its LIR does what the interpreter does, for all inputs.

The code is cut at its entry, at each instruction's note, at each poll and at each return address. The claims at a cut
point say which machine states stand for which interpreter states. From any such pair, each path to the next cut point
must simulate the interpreter, and leave the claims there true. The whole unit then follows by induction.

| To learn | Read |
|---|---|
| The theorem, by how a path ends | `validator.py` |
| What the claims let a path assume | `premises.py`, over `claims.py` |
| What they then demand of it | `frames.py`, `matching.py` and `safepoints.py` |
| The machine's side | `execution.py`, over `machine.py`, `memory.py` and `words.py` |
| The interpreter's side | `interpreter.py`, `lookups.py` and `primitives.py`, over `store.py` |
| What is taken for granted about the heap | `facts.py` |
| How a question reaches z3 | `terms.py`, `paths.py`, `solving.py` |
| How a counterexample is shown and confirmed | `counterexample.py`, `replay.py` |

Invariant: only data comes from the compiler: the LIR, the claims, the recorded assumptions and the stack maps.
"""
