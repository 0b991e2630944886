"""Reducing a Ruby program, on its syntax tree, to a few lines that still fail."""

from refjit.differential.reducer.search import reduce

__all__ = ["reduce"]
