"""Running the machine beside the reference interpreter, and comparing the two at each deopt. See docs/checking.md.

What is compared:

- `spec.py`: the comparison in plain form. It is the trusted core, and the place to start.
- `incremental.py` and `incremental_heap.py`: the same, skipping what cannot have changed.
- `fresh_lookups.py`: why the reference cannot share a stale lookup with the machine.
- `mismatch.py`: how a difference is reported.

When it is compared. Each class extends the one before:

- `lockstep.py`: `Lockstep` keeps the two at the same step, and compares after each real deopt and at the end.
- `probe.py`: `Probing` also forces a deopt at each point, compares, and undoes it. `points.py` describes the points.
- `resume.py`: `Resuming` also takes each distinct deopt for real, in a child process (`forking.py`).
"""
