"""Compiling the expressions of one function. Each kind of node has a rule, registered by `compiles`.

A rule leaves the node's value in the temporary `dst`, or drops it if `dst` is None.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import or_

from attrs import Factory, define, frozen

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, BlockSource, Function, FunctionKind, Handler, Lookup, Parameters
from refjit.model.syntax.builder import BytecodeBuilder, Label
from refjit.model.syntax.scopes import LocalTable, Variable
from refjit.model.syntax.tree import Effect, Node

Rule = Callable[["Compiler", Node, int | None], None]

_RULES: dict[str, Rule] = {}
_CONSTANT_TRUTH = {"true": True, "false": False, "nil": False}
# The constructs that keep no operand on CRuby's stack while they run a statement.
_WITHOUT_OPERANDS = frozenset(
    {"program", "parenthesized_statements", "block_body", "body_statement", "then", "else", "do", "begin", "ensure"}
    | {"if", "elsif", "unless", "conditional", "if_modifier", "unless_modifier", "case", "case_match"}
    | {"while", "until", "while_modifier", "until_modifier", "rescue_modifier", "return", "break", "next"}
)
_VARIABLES = ("identifier", "instance_variable", "global_variable", "class_variable")
_SHORT_CIRCUITS = ("&&", "||", "and", "or", "&&=", "||=")


def compiles(*kinds: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


@frozen
class Target:
    """Where jumps such as `break` end, by keyword. `dst` takes the value of a `break`."""

    labels: dict[str, Label]
    dst: int | None = None


@define
class Cleanup:
    """Code that must run on the way out. A jump leaves its value in `carried` and goes to its keyword's exit."""

    carried: int
    covers: range = range(0)  # the pcs of the code that it is for
    exits: dict[str, Label] = Factory(dict)
    must_complete: bool = False  # some jump comes to it that CRuby cannot abandon: see `abandoned_jumps`


@frozen
class StaleHandler:
    """A handler that CRuby 4.0 leaves in force after these jumps, while it runs the `ensure` clauses further out."""

    keywords: tuple[str, ...] = ("return", "break", "next", "redo")
    rescues: bool = False


class Operands:
    """An expression that may have operands waiting on CRuby's stack."""


Region = Target | Cleanup | StaleHandler | Operands


def _is_reordered(node: Node) -> bool:
    """Whether CRuby lays its parts out in another order than it compiles them in, which garbles an `ensure`'s range."""
    return node.kind in ("case", "case_match") or any(each.kind == "block_argument" for each in node.items("arguments"))


def _keeps_operands(node: Node) -> bool:
    if node.kind == "assignment" or (node.kind == "operator_assignment" and node.operator in _SHORT_CIRCUITS):
        return node["left"].kind not in _VARIABLES
    return node.kind not in _WITHOUT_OPERANDS and node.operator not in _SHORT_CIRCUITS


class Compiler(BytecodeBuilder, ABC):
    def __init__(self, node: Node, label: str, in_prelude: bool, home: Node | None = None) -> None:
        self.home = home or node  # the method or body that a block is written in
        self.scope: LocalTable = node.scope
        self.variables = self.scope.slots()
        super().__init__(node, len(self.variables))
        self.label = label  # of the enclosing method or body
        self.in_prelude = in_prelude
        self.operator_lookup = Lookup.BUILTIN if in_prelude else Lookup.PUBLIC
        self.regions: list[Region] = []  # innermost last
        self._blocks: dict[Node, Function] = {}  # an `ensure` clause is compiled more than once, its blocks only once
        self._root = node

    def function(self, name: str, parameters: Parameters, visible: bool) -> Function:
        return Function(
            name,
            self.scope.kind,
            self._root.position,
            parameters,
            tuple(variable.name for variable in self.variables),
            self.slot_count,
            self.finish(),
            tuple(self.handlers),
            self.in_prelude,
            visible,
            self._root.source.in_eval,
        )

    @abstractmethod
    def block(self, node: Node) -> Function:
        """The function of a block that is written in this one."""

    @contextmanager
    def inside(self, region: Region) -> Iterator[None]:
        self.regions.append(region)
        yield
        self.regions.pop()

    @contextmanager
    def guarded(self) -> Iterator[Cleanup]:
        """For code whose every way out is to be intercepted."""
        region, start = Cleanup(self.temporary()), self.pc
        with self.inside(region):
            yield region
        region.covers = range(start, self.pc)

    def start_handler(self, region: Cleanup) -> None:
        self.handlers.append(Handler(region.covers.start, region.covers.stop, self.pc, region.carried, ensures=True))

    def compile(self, node: Node | None, dst: int | None) -> None:
        """A missing node is nil."""
        if node is None:
            self.literal(None, dst)
            return
        rule = _RULES.get(node.kind)
        if rule is None:
            raise node.unsupported(f"{node.kind.replace('_', ' ')} here")
        outer, top, self.node = self.node, self.top, node
        depth = len(self.regions)
        if _is_reordered(node):
            self.regions.append(StaleHandler())
        if _keeps_operands(node):
            self.regions.append(Operands())
        rule(self, node, dst)
        del self.regions[depth:]
        self.node, self.top = outer, top

    def refuse(self, node: Node, construct: str, dst: int | None = None) -> None:
        """Emits code that refuses the construct, if it is ever reached."""
        with self.placed_at(node):
            self.helper(SELF, "__refuse", self.produce(op.NewString, construct), dst=dst)

    def sequence(self, nodes: Sequence[Node], dst: int | None) -> None:
        for node in nodes[:-1]:
            self.compile(node, None)
        self.compile(nodes[-1] if nodes else None, dst)

    def value(self, node: Node | None, later: int = 0) -> int:
        """A slot that holds the node's value, and still will after code with the effects `later` has run."""
        node = node and unwrap(node)
        if node and _is_sequence(node):
            self.sequence(node.children[:-1], None)
            return self.value(node.children[-1], later)
        if node and node.kind == "self":
            return SELF
        if node and node.kind == "identifier" and node.variable:
            return self.hold(self.read(node.variable), later)
        slot = self.temporary()
        self.compile(node, slot)
        return slot

    def values(self, nodes: Sequence[Node], later: int = 0) -> list[int]:
        return [self.value(node, after) for node, after in zip(nodes, effects_after(nodes, later), strict=True)]

    def hold(self, slot: int, later: int) -> int:
        if slot == SELF or slot >= self.local_count:
            return slot
        exposed = self.variables[slot].written_inside or self.scope.reflected or self.scope.kind is FunctionKind.EVAL
        changes = later & Effect.WRITES or (exposed and later & Effect.CALLS)
        return self.produce(op.Move, slot) if changes else slot

    def reuse(self, dst: int | None) -> None:
        """Frees `dst` for the operands of a rule that writes it only with its last instruction."""
        if dst == self.top - 1:
            self.top -= 1

    def read(self, variable: Variable, passing_on: bool = False) -> int:
        levels = self.scope.level - variable.scope.level
        slot = self.produce(op.GetOuter, levels, variable.slot) if levels else variable.slot
        if variable.scope.defers_block(variable):
            slot = slot if levels else self.produce(op.Move, slot)
            self.jump_if(slot, True, made := Label())
            self.own_block_as_proc(slot)
            if not passing_on:
                self.write(variable, slot)
            self.place(made)
        return slot

    def own_block_as_proc(self, dst: int) -> None:
        self.emit(op.Send, SELF, "__block_as_proc", Lookup.BUILTIN, block=BlockSource.OWN, dst=dst)

    def write(self, variable: Variable, src: int) -> None:
        if levels := self.scope.level - variable.scope.level:
            self.emit(op.SetOuter, src, levels, variable.slot)
        else:
            self.move(src, variable.slot)

    def branch(self, node: Node, when: bool, label: Label) -> None:
        """Jumps if the node's truth equals `when`."""
        node, top = unwrap(node), self.top
        if node.kind in _CONSTANT_TRUTH:
            if _CONSTANT_TRUTH[node.kind] == when:
                self.jump(label)
        elif (decisive := short_circuit(node)) is not None:
            skip = Label()
            self.branch(node["left"], decisive, label if decisive == when else skip)
            self.branch(node["right"], when, label)
            self.place(skip)
        elif self.in_prelude and (opposite := negated(node)):
            self.branch(opposite, not when, label)
        else:
            self.jump_if(self.value(node), when, label)
        self.top = top


def _is_sequence(node: Node) -> bool:
    """Whether it is just statements, at least one."""
    plain = node.kind in ("parenthesized_statements", "block_body", "body_statement") and bool(node.children)
    return plain and node.children[-1].kind not in ("rescue", "else", "ensure")


def unwrap(node: Node) -> Node:
    while len(node.children) == 1 and _is_sequence(node):
        node = node.children[0]
    return node


def short_circuit(node: Node) -> bool | None:
    """For `&&` and `||`, the truth of the left side that decides the whole."""
    return {"&&": False, "and": False, "||": True, "or": True}.get(node.operator) if node.kind == "binary" else None


def negated(node: Node) -> Node | None:
    """What `!x` or `a != b` is the opposite of. That holds in the prelude; a program can redefine either."""
    if node.kind == "binary" and node.operator == "!=":
        equality = node.derive("binary", node.children)
        equality.operator = "=="
        return equality
    return node["operand"] if node.kind == "unary" and node.operator in ("!", "not") else None


def total_effects(nodes: Iterable[Node]) -> int:
    return reduce(or_, (node.effects for node in nodes), 0)


def effects_after(nodes: Sequence[Node], later: int) -> list[int]:
    """For each node, the effects of all that follow it."""
    effects = []
    for node in reversed(nodes):
        effects.append(later)
        later |= node.effects
    return effects[::-1]
