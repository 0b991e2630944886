"""Arguments and rendering: every command is a thin call of the Python API."""
