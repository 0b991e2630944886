"""Laying out Ruby source."""

from collections.abc import Iterable
from textwrap import indent


def lines(*parts: str) -> str:
    return "\n".join(part for part in parts if part)


def commas(parts: Iterable[str]) -> str:
    return ", ".join(parts)


def clause(header: str, *body: str) -> str:
    return lines(header, indent(lines(*body), "  "))


def closed(header: str, *body: str) -> str:
    return lines(clause(header, *body), "end")


def one_line(header: str, body: str) -> str:
    """A method, in a syntax that every Ruby has."""
    return f"def {header}; {body}; end"


def operand(expression: str) -> str:
    """The expression, in parentheses unless it binds as tightly as a name."""
    if expression.startswith(("~", "!")):
        return f"({expression})"
    depth = 0
    for character in expression:
        depth += (character in "([{") - (character in ")]}")
        if depth == 0 and character in " -":
            return f"({expression})"
    return expression
