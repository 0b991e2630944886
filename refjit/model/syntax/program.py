"""From source text to a Function."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from refjit.model.bytecode import Function, FunctionKind
from refjit.model.syntax import control, defined, exceptions, patterns
from refjit.model.syntax.functions import FunctionCompiler
from refjit.model.syntax.mending import parse
from refjit.model.syntax.scopes import Scope, outer_scope
from refjit.model.syntax.source import Source

RULES = control, defined, exceptions, patterns  # importing them registers their rules

_FRAMES_PER_BYTE = 20


def compile_program(source: str, file: str) -> Function:
    return _compile(Source(source, file), lambda: Scope(FunctionKind.MAIN), "<main>")


def compile_eval(
    source: str, file: str, line: int, outer_scopes: Sequence[Sequence[str]], name: str = "<main>"
) -> Function:
    """`outer_scopes` holds the `local_names` of each frame that the code can see, innermost first."""
    return _compile(Source(source, file, line), lambda: Scope(FunctionKind.EVAL, outer_scope(outer_scopes)), name)


def compile_prelude_method(source: Source, name: str, visible: bool) -> Function:
    (method,) = parse(source, lambda: Scope(FunctionKind.BODY)).children
    return FunctionCompiler(method, name, in_prelude=True).build(name, visible)


def _compile(source: Source, new_scope: Callable[[], Scope], name: str) -> Function:
    with room_to_recurse(source):
        return FunctionCompiler(parse(source, new_scope), name, in_prelude=False).build(name, visible=True)


@contextmanager
def room_to_recurse(source: Source) -> Iterator[None]:
    """A chain such as `a + b + ...` is as deep as it is long. Python keeps those frames on the heap."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _FRAMES_PER_BYTE * len(source.data))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
