"""Text and HTML views of a program's compilations and its deopts."""
