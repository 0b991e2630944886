"""The core library's primitives, grouped by class."""
