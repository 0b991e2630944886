"""Local variables, and the lexical scopes that give them slots."""

from __future__ import annotations

from collections.abc import Sequence

from refjit.model.bytecode import FunctionKind


class Variable:
    def __init__(self, name: str, scope: LocalTable) -> None:
        self.name = name
        self.scope = scope
        self.slot = 0
        self.used = False  # other than by passing it on as `&block`
        self.passed_on = False
        self.assigned = False
        self.written_inside = False  # by a block


class LocalTable:
    """The locals of one method, block or body."""

    def __init__(self, kind: FunctionKind, parent: LocalTable | None = None) -> None:
        self.kind = kind
        self.parent = parent  # whose locals it sees
        self.level: int = parent.level + 1 if parent else 0
        self.home: LocalTable = parent.home if parent else self
        self.owner = self  # who gets its new locals: a `for` body leaves them to its parent
        self.lists_parameters = False  # even none, as in `||`
        self.forwards = False  # its parameters end with `...`
        self.names: dict[str, Variable] = {}
        self.parameters = [Variable("self", self)]
        self.listed: list[Variable] = []  # the rest of the parameter list: `&block`, then `(a, b)` and `; c`
        self.others: list[Variable] = []
        self.block: Variable | None = None
        self.has_blocks = False
        self.may_return = kind is not FunctionKind.BODY
        self.reflected = False  # `binding` or `eval` may reach its locals

    def find(self, name: str) -> Variable | None:
        scope: LocalTable | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope.names[name] if scope else None

    def declare(self, name: str, group: list[Variable]) -> Variable:
        variable = self.names[name] = Variable(name, self)
        group.append(variable)
        return variable

    def passes_block_on(self, variable: Variable | None) -> bool:
        """Whether this is a `&block` that need never become a Proc, and so has no slot."""
        if variable is None or variable is not self.block or self.kind is not FunctionKind.METHOD:
            return False
        return variable.name == "%&" or not (variable.used or self.reflected)

    def defers_block(self, variable: Variable | None) -> bool:
        """Whether this is a `&block` that becomes a Proc when first read. Until then, each callee makes its own."""
        if variable is None or variable is not self.block or self.kind is not FunctionKind.METHOD:
            return False
        return variable.passed_on and variable.used and not (variable.assigned or self.reflected)

    def slots(self) -> list[Variable]:
        """In the order of `local_variables`, but for keywords."""
        listed = sorted(self.listed, key=lambda variable: variable is not self.block)
        return self.parameters + [variable for variable in listed if not self.passes_block_on(variable)] + self.others


def outer_scope(local_names: Sequence[Sequence[str]]) -> LocalTable | None:
    """The scopes of running frames, given innermost first, as an `eval` sees them."""
    scope = None
    for names in reversed(local_names):
        scope = LocalTable(FunctionKind.EVAL, scope)
        for slot, name in enumerate(names):
            if not name.startswith("%"):
                scope.declare(name, scope.others).slot = slot
    return scope
