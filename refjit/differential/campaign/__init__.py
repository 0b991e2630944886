"""Fuzzing campaigns: which programs to try, how each is tried, and what came of it."""
