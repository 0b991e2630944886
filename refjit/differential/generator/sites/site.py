"""A call site while it is being drawn, and the nonterminals that draw it."""

from collections.abc import Iterable

from attrs import Factory, define, frozen

from refjit.differential.generator.choices import Choices
from refjit.differential.generator.features import Feature
from refjit.differential.generator.grammar import Grammar, Nonterminal
from refjit.differential.generator.sites.values import FEATURES, FLOAT, INTEGER, STRANGERS, Sort

_NAMES = "abcdefghjl"  # `i` and `k` are the grammar's


@frozen
class Operand:
    usual: str
    edges: tuple[str, ...] = ()
    strangers: tuple[str, ...] = STRANGERS


@define
class Site:
    grammar: Grammar
    definitions: list[str] = Factory(list)
    operands: dict[str, Operand] = Factory(dict)  # by the name of the local that holds each

    # A `CALLEE` rule sets these.
    receiver: Operand = Operand("self", (), ())
    owner: str = "Object"  # the receiver's class
    subclassed: str | None = None  # as in `Sort`
    name: str = ""
    arguments: list[Operand] = Factory(list)
    keywords: dict[str, Operand] = Factory(dict)
    takes_block: bool = False
    result: Sort | None = None
    shows_receiver: bool = False
    is_core: bool = False  # so the call may be refused or never end, and has to be rehearsed

    # The call itself, as far as it is written.
    target: str = ""  # the receiver
    passed: list[str] = Factory(list)
    block: str = ""  # a literal one

    @property
    def choose(self) -> Choices:
        return self.grammar.choose

    def has(self, feature: Feature | None) -> bool:
        return feature is None or feature in self.grammar.features

    def expand(self, nonterminal: "Nonterminal[Site]") -> str:
        return self.grammar.expand(nonterminal, self)

    def allowed(self, values: Iterable[str]) -> list[str]:
        banned = [mark for mark, feature in FEATURES.items() if not self.has(feature)]
        return [value for value in values if not any(mark in value for mark in banned)]

    def operand(self, sort: Sort) -> Operand:
        """Now and then the site gets hot on an edge, so that the ordinary value is the surprise."""
        edges = self.allowed(sort.edges)
        if edges and self.choose.chance(12):
            return Operand(self.choose.pick(edges), (*sort.usual, *edges))
        return Operand(self.choose.pick(sort.usual), (*sort.usual[1:], *edges))

    def anything(self) -> Operand:
        """For a place that only passes its value on."""
        return Operand(self.choose.pick(self.allowed((*INTEGER.usual, *FLOAT.usual, *STRANGERS))))

    def variable(self, operand: Operand) -> str:
        if len(self.operands) == len(_NAMES):
            return operand.usual
        name = f"{_NAMES[len(self.operands)]}0"
        self.operands[name] = operand
        return name

    def bind(self, operand: Operand, *, literals: int = 20, computed: int = 25) -> str:
        """An expression for the operand. A literal meets no surprise, but a compiler can fold it or keep it virtual."""
        if not (operand.edges or operand.strangers) or self.choose.chance(literals):
            return f"({operand.usual})" if operand.usual[0] in "-{" else operand.usual
        name = self.variable(operand)
        if (operand.usual in FLOAT.usual or operand.usual.isdigit()) and self.choose.chance(computed):
            return f"({name} - 0)"  # so it is in a register, and its type is known
        return name


CALLEE = Nonterminal[Site]()  # describes a method and its operands, and returns its name
ARGUMENTS = Nonterminal[Site]()  # fills `site.passed`
BLOCK = Nonterminal[Site]()  # a literal block, or else adds a block argument
DISPATCH = Nonterminal[Site]()  # the whole call
EXPRESSION = Nonterminal[Site]()  # a call, or syntax that calls core methods
CHANGE = Nonterminal[Site]()  # a statement that changes what the call finds

NONTERMINALS = (CALLEE, ARGUMENTS, BLOCK, DISPATCH, EXPRESSION, CHANGE)
