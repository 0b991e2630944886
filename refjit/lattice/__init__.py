"""The abstract state and its pure rules."""
