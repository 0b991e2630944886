"""Plants a fault by recompiling a real function with one piece of its source replaced."""

import __future__

import builtins
import contextlib
import dis
import inspect
import sys
import types
from pathlib import Path
from pkgutil import resolve_name

from attrs import frozen

from refjit.abi import layout
from refjit.codegen import code as emitting
from refjit.codegen import lir, stubs

# A replacement may use these names even where the patched module does not import them.
VOCABULARY = {**vars(layout), **vars(lir), **vars(emitting), **vars(stubs)}


@frozen
class Patch:
    """`function` is `package.module:name` or `package.module:Class.name`. `old` must occur in it exactly once."""

    function: str
    old: str
    new: str

    def compile(self):
        """The real function, and the code that it would have with the replacement made."""
        target = resolve_name(self.function)
        target = inspect.unwrap(getattr(target, "fget", getattr(target, "__func__", target)))
        code = target.__code__
        lines, first = inspect.getsourcelines(code)
        source = "".join(lines)
        if source.count(self.old) != 1:
            raise LookupError(f"{self.old!r} occurs {source.count(self.old)} times in {self.function}")
        module = Path(code.co_filename).read_text(encoding="utf-8").splitlines(keepends=True)
        module[first - 1 : first - 1 + len(lines)] = [source.replace(self.old, self.new)]
        flags = code.co_flags & __future__.annotations.compiler_flag
        compiled = compile("".join(module), code.co_filename, "exec", flags, dont_inherit=True)
        place = code.co_qualname, code.co_firstlineno
        return target, next(each for each in _nested(compiled) if (each.co_qualname, each.co_firstlineno) == place)


def _nested(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _missing_names(function, code):
    """Raises for a name that is nowhere, so that a patch cannot fail later with a `NameError` in its place."""
    used = {op.argval for each in _nested(code) for op in dis.get_instructions(each) if op.opname == "LOAD_GLOBAL"}
    missing = used - function.__globals__.keys() - vars(builtins).keys()
    if unknown := sorted(missing - VOCABULARY.keys()):
        raise LookupError(f"the patch of {function.__qualname__} uses {', '.join(unknown)}, which it cannot see")
    return missing


@contextlib.contextmanager
def patched(*patches):
    """Swapping `__code__` reaches every caller, however it imported the function. Patch a function only once."""
    compiled = [patch.compile() for patch in patches]
    originals = {function: function.__code__ for function, _ in compiled}
    assert len(originals) == len(patches), "two patches of one function: make them one"
    lent = [(function.__globals__, name) for function, code in compiled for name in _missing_names(function, code)]
    try:
        for namespace, name in lent:
            namespace[name] = VOCABULARY[name]
        for function, code in compiled:
            function.__code__ = code
        _forget_memoized_results()
        yield
    finally:
        for function, code in originals.items():
            function.__code__ = code
        for namespace, name in lent:
            namespace.pop(name, None)
        _forget_memoized_results()


def _forget_memoized_results():
    """What the code computed before a patch must not hide it, nor outlive it."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("refjit.lattice", "refjit.codegen", "refjit.compiler", "refjit.verify", "refjit.proofs")):
            for value in list(vars(module).values()):
                # The model's table of Symbols is a cache too, which some of these modules import.
                if hasattr(type(value), "cache_clear") and not value.__module__.startswith("refjit.model"):
                    value.cache_clear()
