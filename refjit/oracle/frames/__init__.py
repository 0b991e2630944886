"""Frame chains in terms of the source: `oracle trace`, `observe` and `compare`."""
