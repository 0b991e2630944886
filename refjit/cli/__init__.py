"""The command line: arguments and rendering only. Each command's module has an `add_to`, which declares it."""
