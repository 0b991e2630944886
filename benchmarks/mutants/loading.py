"""Importing a module from other source than its file's. It is for a child process, since it cannot be undone."""

import ast
import builtins
import sys
from collections.abc import Collection, Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path

Line = tuple[Path, int]


def substitute(sources: Mapping[Path, str | ast.Module]) -> None:
    if loaded := {Path(getattr(module, "__file__", None) or "") for module in sys.modules.values()} & sources.keys():
        raise ImportError(f"{loaded.pop()} was imported before it could be changed")
    usual = SourceFileLoader.get_code

    def get_code(loader, name):
        source = sources.get(Path(loader.path))
        return usual(loader, name) if source is None else compile(source, loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code


def watch(lines: Collection[Line]) -> tuple[set[Line], set[Line]]:
    """Returns a set that each of these lines joins whenever its statement runs, and the lines that cannot be watched.

    Those run at import or fill a cache, so they can matter to a program that does not run them.
    """
    reached: set[Line] = set()
    unwatched: set[Line] = set()
    builtins.__reach__ = lambda path, number: reached.add((Path(path), number))
    trees = {path: ast.parse(path.read_text(encoding="utf-8")) for path, _ in lines}
    places = {line: _enclosing(trees[line[0]], line[1]) for line in lines}
    for (path, number), statements in places.items():
        functions = [statement for _, statement in statements[:-1] if isinstance(statement, ast.FunctionDef)]
        if not functions or any("cache" in ast.unparse(each) for outer in functions for each in outer.decorator_list):
            unwatched.add((path, number))
            continue
        body, statement = statements[-1]
        (probe,) = ast.parse(f"__reach__({str(path)!r}, {number})").body
        body.insert(body.index(statement), ast.increment_lineno(probe, statement.lineno - 1))
    substitute(trees)
    return reached, unwatched


def _enclosing(node: ast.AST, line: int) -> list[tuple[list[ast.stmt], ast.stmt]]:
    """The statements that the line is in, outermost first, each with the list that holds it."""
    for _, body in ast.iter_fields(node):
        for child in body if isinstance(body, list) else ():
            if isinstance(child, ast.stmt) and child.lineno <= line <= child.end_lineno:
                return [(body, child), *_enclosing(child, line)]
            if isinstance(child, ast.match_case | ast.ExceptHandler) and (inner := _enclosing(child, line)):
                return inner
    return []
