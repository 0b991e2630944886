"""Finding methods and constants. These functions change nothing, so the compiler may ask them too."""

from collections.abc import Iterable

from refjit.model.bytecode import Lookup, Operator, Send
from refjit.model.frames import Context
from refjit.model.modules import Method, Nesting, RModule
from refjit.model.values import ABSENT, Value

# The prelude's operators are the built-in ones on these classes only; on any other they are ordinary sends.
_BUILTIN_OPERANDS = ("Integer", "Float", "Array", "Hash", "String")


def find_method(cls: RModule, name: str) -> Method | None:
    if name not in cls.found:
        cls.found[name] = _search(cls.ancestors, name)
    return cls.found[name]


def _search(modules: Iterable[RModule], name: str) -> Method | None:
    for module in modules:
        if definition := module.methods.get(name):
            return Method(module, name, definition.body, definition.visibility) if definition.body else None
    return None


def find_builtin(cls: RModule, name: str) -> Method | None:
    """`__size` is the hidden helper of that name, or else the original `size`."""
    key = f" {name}"  # no method has this name, so the two kinds of answer can share a cache
    if key not in cls.found:
        cls.found[key] = _search_builtins(cls, name) or _search_builtins(cls, name.removeprefix("__"))
    return cls.found[key]


def _search_builtins(cls: RModule, name: str) -> Method | None:
    for module in cls.ancestors:
        if (definition := module.builtins.get(name)) and definition.body:
            return Method(module, name, definition.body, definition.visibility)
    return None


def resolve(cls: RModule, send: Send, context: Context) -> Method | None:
    """The method that a call site reaches on an instance of `cls`, before visibility is considered."""
    if send.lookup is Lookup.BUILTIN:
        method = find_builtin(cls, send.name)
        if not isinstance(send, Operator) or (method and method.owner.name in _BUILTIN_OPERANDS):
            return method
    elif send.lookup is Lookup.SUPER:
        current = context.method
        if current is None or current.owner not in cls.ancestors:
            return None
        return _search(cls.ancestors[cls.ancestors.index(current.owner) + 1 :], current.name)
    return find_method(cls, send.name)


def find_constant(nesting: Nesting, scope: RModule | None, name: str) -> Value:
    """`scope::name`, or a bare `name` if there is no scope. ABSENT when a plain read would not give a value."""
    modules = []
    if scope is None:
        scope = nesting.module
        while nesting.parent is not None:
            modules.append(nesting.module)
            nesting = nesting.parent
        modules += [*scope.ancestors, *nesting.module.ancestors]
    else:
        modules = scope.ancestors
    return next((module.constants[name] for module in modules if name in module.constants), ABSENT)
