"""Text and HTML views of a compilation and its deopts."""
