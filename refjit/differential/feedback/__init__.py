"""Programs made from other programs: from a user's files, and from those that have reached something new.

- `supply.py` decides where each program of a campaign comes from. It is the place to start.
- `corpus.py` keeps the programs that gave a new *signal*: any text that names something that a run reached.
- `mutation.py` makes the changes, with `splicing.py`, at the places that `sites.py` finds.
- `rounds.py` puts a user's file in loops.
- `signals.py` and `branches.py` give refjit's own signals. Another engine's campaign brings its own.
"""
