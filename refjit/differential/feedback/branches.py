"""Which branches of the compiler and the runtime are taken.

A tracing function would halve the speed. So each function is compiled again with a store to a table in every branch,
and given that code in place of its own.

A branch is one way on from an `if`, a `while`, a `for` or a `match`, in a function. That includes the ways that have no
text: a missing `else`, the end of a loop, and no case matching.
"""

import ast
import gc
import importlib
import mmap
import pkgutil
from collections import Counter
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

PACKAGES = "refjit.compiler", "refjit.runtime"
CALLED = "called"  # the outcome of a function's entry, which is watched too
_TABLE = "__taken__"


class Branch(NamedTuple):
    module: str
    line: int
    test: str  # with its function; it survives a change elsewhere in the file
    outcome: str

    def __str__(self) -> str:
        return f"{self.module.removeprefix('refjit.')}.{self.test}: {self.outcome}"


class Branches:
    """Watches this process and those that it forks, until another is made. The added code stays for good."""

    def __init__(self) -> None:
        self.all = _instrument()
        self._table = mmap.mmap(-1, len(self.all))
        for module in _modules():
            setattr(module, _TABLE, self._table)

    def taken(self) -> list[Branch]:
        return [branch for branch, is_taken in zip(self.all, self._table[:], strict=True) if is_taken]

    def forget(self) -> None:
        self._table[:] = bytes(len(self.all))


def _modules() -> Iterator[ModuleType]:
    for package in map(importlib.import_module, PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            yield importlib.import_module(found.name)


@cache
def _instrument() -> list[Branch]:
    branches: list[Branch] = []
    replacements: dict[tuple[str, CodeType], CodeType] = {}
    for module in _modules():
        path = str(module.__file__)
        with open(path, "rb") as file:
            tree = ast.parse(file.read())
        plain = _functions(compile(tree, path, "exec", dont_inherit=True))
        _Probes(module.__name__, branches).visit(tree)
        probed = _functions(compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True))
        replacements |= {(path, code): probed[place] for place, code in plain.items()}
        setattr(module, _TABLE, bytearray(len(branches)))
    for function in gc.get_objects():
        # By its code and not its name, so that a function that has been patched keeps its patch.
        if type(function) is FunctionType and _TABLE in function.__globals__:
            code = function.__code__
            function.__code__ = replacements.get((code.co_filename, code), code)
    return branches


def _functions(code: CodeType) -> dict[tuple[str, int], CodeType]:
    """Those that have statements, so no lambda."""
    found = {} if code.co_name.startswith("<") else {(code.co_qualname, code.co_firstlineno): code}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found |= _functions(constant)
    return found


class _Probes(ast.NodeVisitor):
    def __init__(self, module: str, branches: list[Branch]) -> None:
        self.module = module
        self.branches = branches
        self.functions: list[str] = []  # around the node being visited
        self.seen: Counter[tuple[str, str]] = Counter()

    def add(self, body: list[ast.stmt], node: ast.stmt | ast.pattern, test: str, outcome: str) -> None:
        if not self.functions:
            return
        test = f"{'.'.join(self.functions)} {test}".rstrip()
        self.seen[test, outcome] += 1
        test += f" ({self.seen[test, outcome]})" * (self.seen[test, outcome] > 1)
        probe = ast.parse(f"{_TABLE}[{len(self.branches)}] = 1").body[0]
        body.insert(0, ast.increment_lineno(probe, node.lineno - 1))
        self.branches.append(Branch(self.module, node.lineno, test, outcome))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.functions.append(node.name)
        self.generic_visit(node)
        self.add(node.body, node, "", CALLED)
        self.functions.pop()

    def visit_If(self, node: ast.If | ast.While) -> None:
        self.generic_visit(node)
        if not isinstance(node.test, ast.Constant):
            test = f"{type(node).__name__.lower()} {ast.unparse(node.test)}"
            self.add(node.body, node, test, "true")
            self.add(node.orelse, node, test, "false")

    def visit_While(self, node: ast.While) -> None:
        self.visit_If(node)

    def visit_For(self, node: ast.For) -> None:
        self.generic_visit(node)
        test = f"for {ast.unparse(node.target)} in {ast.unparse(node.iter)}"
        self.add(node.body, node, test, "entered")
        self.add(node.orelse, node, test, "exhausted")

    def visit_Match(self, node: ast.Match) -> None:
        self.generic_visit(node)
        test, last = f"match {ast.unparse(node.subject)}", node.cases[-1]
        for case in node.cases:
            self.add(case.body, case.pattern, test, ast.unparse(case.pattern))
        if self.functions and (last.guard or not isinstance(last.pattern, ast.MatchAs) or last.pattern.pattern):
            node.cases.append(ast.match_case(ast.MatchAs(), None, []))
            self.add(node.cases[-1].body, node, test, "no case")
