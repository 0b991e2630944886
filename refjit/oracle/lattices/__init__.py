"""Other JITs' lattices, for `oracle ask`: types declared as sets of values, and the checks on a join table."""
