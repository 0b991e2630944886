"""Mutation testing of the checkers: faults that nobody chose, so that they show what a checker was not written for."""
