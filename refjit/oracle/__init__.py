"""Answers for other JITs."""
