"""The environment that a rule is expanded in (what is in scope, and what budget is left), and the nonterminals."""

from __future__ import annotations

from collections.abc import Callable

from attrs import Factory, evolve, frozen

from refjit.differential.generator.choices import Choices
from refjit.differential.generator.draft import Class, Draft, Method, Variable
from refjit.differential.generator.features import Feature
from refjit.differential.generator.grammar import Nonterminal, Rule
from refjit.differential.generator.numbers import NUMERIC, PLAIN, Kind
from refjit.differential.generator.shapes import SHAPES
from refjit.differential.generator.text import commas, lines, operand

MAX_REPEATS = 9  # of one statement in one round
MAX_WORK = 80  # past this, a program gets no more loops or repeated calls

_STEMS = {
    Kind.FLOAT: "x",
    Kind.INTEGER: "k",
    Kind.STRING: "text",
    **{kind: shape.stem for kind, shape in SHAPES.items()},
}


@frozen
class Environment:
    program: Draft[Environment]
    variables: list[Variable] = Factory(list)
    round: str = "n"  # an expression for the number of the round
    counter: str | None = None  # of the innermost loop
    owner: Class | None = None  # of self
    yielder: Method | None = None  # the enclosing method, if its block may be run from here
    jumps: tuple[str, ...] = ()  # those of `next`, `break` and `return` that are valid and cannot prolong a loop
    handled: tuple[str, ...] = ()  # templates of a `raise` or `throw` that an enclosing statement catches
    may_call: bool = True
    repeats: int = 1  # how often this place runs in a round
    size: int = 0  # statements to write
    wanted: Kind = Kind.FLOAT
    height: int = 2  # levels of expression left

    @property
    def choose(self) -> Choices:
        return self.program.choose

    def has(self, feature: Feature, percent: int = 100) -> bool:
        return feature in self.program.features and self.choose.chance(percent)

    @property
    def untraced(self) -> bool:
        """refjit refuses to trace the core methods that CRuby writes in Ruby, and calls in default arguments."""
        return Feature.TRACING not in self.program.features

    def affords(self, repeats: int) -> bool:
        limit = MAX_WORK if self.untraced else MAX_WORK // 2  # a traced call is slow
        return self.repeats * repeats <= MAX_REPEATS and self.program.work < limit

    def nested(self, size: int | None = None) -> Environment:
        """An environment whose declarations stay inside it, since it may not run."""
        return evolve(self, variables=list(self.variables), size=self.size if size is None else size)

    def block(self, runs: int, jumps: tuple[str, ...] = ("next", "break")) -> Environment:
        returns = ("return",) if "return" in self.jumps else ()
        return evolve(self.nested(), repeats=self.repeats * runs, jumps=jumps + returns)

    # Rules

    def rules(self, nonterminal: Nonterminal[Environment]) -> list[Rule[Environment]]:
        """The rules that are enabled in this program and apply here."""
        return self.program.applicable(nonterminal, self)

    def expand(self, nonterminal: Nonterminal[Environment]) -> str:
        text = self.program.expand(nonterminal, self)
        self.program.work += self.repeats
        return text

    # Variables

    def new_name(self, kind: Kind) -> str:
        return self.program.name(_STEMS[kind])

    def declare(self, kind: Kind, name: str | None = None, *, writable: bool = True) -> str:
        name = name or self.new_name(kind)
        self.variables.append(Variable(name, kind, writable))
        if kind in SHAPES:
            self.variables.extend(Variable(name + field, Kind.FLOAT) for field in SHAPES[kind].fields)
        return name

    def visible(self, *kinds: Kind) -> list[Variable]:
        return [variable for variable in self.variables if variable.kind in kinds]

    def targets(self, *kinds: Kind) -> list[Variable]:
        return [variable for variable in self.visible(*kinds or NUMERIC) if variable.writable]

    def target(self) -> Variable:
        return self.mention(self.targets())

    def mention(self, candidates: list[Variable]) -> Variable:
        """Often the one mentioned last, so that a value is written, read and written again in a short stretch."""
        again = [variable for variable in candidates if variable.text == self.program.last_mentioned]
        variable = self.choose.pick(again if again and self.choose.chance(40) else candidates)
        self.program.last_mentioned = variable.text
        return variable

    def locals(self) -> list[Variable]:
        return [variable for variable in self.targets() if variable.is_local]

    # Expressions

    def any_kind(self) -> Kind:
        return Kind.INTEGER if self.choose.chance(30) else Kind.FLOAT

    def literal(self, kind: Kind | None = None) -> str:
        return self.choose.pick(PLAIN[kind or self.wanted])

    def atom(self, kind: Kind | None = None) -> str:
        return evolve(self, wanted=kind or self.wanted, height=0).expand(ATOM)

    def number(self, kind: Kind | None = None) -> str:
        if self.height == 0 or self.choose.chance(25 if self.height > 1 else 70):
            return self.atom(kind)
        return evolve(self, wanted=kind or self.wanted, height=self.height - 1).expand(NUMBER)

    def computed(self, kind: Kind) -> str:
        """A number that no compiler can fold, and so keeps in a register."""
        return f"{self.round} - {operand(self.atom(kind))}"

    def operand(self, kind: Kind | None = None) -> str:
        return operand(self.number(kind))

    def condition(self) -> str:
        return self.rarely() if self.choose.chance(35) else evolve(self, height=min(self.height, 1)).expand(CONDITION)

    def rarely(self) -> str:
        """A condition that first holds when the code around it is hot."""
        return f"{self.round} >= {self.program.late_round()}" if self.choose.chance(30) else self.in_one_round()

    def in_one_round(self) -> str:
        late = f"{self.round} == {self.program.late_round()}"
        return f"{late} && {self.counter} == 1" if self.counter and self.choose.chance(50) else late

    # Statements

    def body(self) -> str:
        """About `size` statements."""
        parts = self.choose.pick((1, 1, 2, 2, 3, 4))
        if parts < self.size and self.choose.chance(70):  # one takes nearly all, which makes chains deep
            sizes = self.choose.sample([self.size - parts + 1] + [1] * (parts - 1), parts)
        else:
            sizes = self.choose.split(self.size, parts + 1)
        return lines(*(self.statement(size) for size in sizes))

    def statement(self, size: int) -> str:
        return evolve(self, size=size - 1).expand(COMPOUND if size > 1 else SIMPLE)

    def store(self, value: str, kind: Kind = Kind.FLOAT) -> str:
        """A statement that keeps a value; what is read before the value is computed stays live across it."""
        targets = self.targets(Kind.FLOAT) if kind is Kind.FLOAT else self.targets()
        if not targets or self.choose.chance(25):
            return f"{self.declare(kind)} = {value}"
        target = self.mention(targets)
        return f"{target.text} {self.choose.pick(('+=', '=', '-='))} {value}"

    def show(self) -> str:
        """Prints some variables. Another engine's frames can only be judged by what they print."""
        shown = self.choose.sample(self.targets(), 5)
        return f"p({commas(variable.text for variable in shown)})" if shown else ""


Build = Callable[[Environment], str]

ATOM = Nonterminal[Environment]()  # a number of the kind `env.wanted`, with no subexpression
NUMBER = Nonterminal[Environment]()  # any number of that kind
CONDITION = Nonterminal[Environment]()  # goes either way from the first rounds on
SURPRISE = Nonterminal[Environment]()  # a value that a place of the kind `env.wanted` has not held before
SIMPLE = Nonterminal[Environment]()  # a statement with no body
COMPOUND = Nonterminal[Environment]()  # a statement with `env.size` more inside it, or inside the methods that it calls
EVENT = Nonterminal[Environment]()  # invalidates compiled code; it may run many times in its one round

NONTERMINALS = (ATOM, NUMBER, CONDITION, SURPRISE, SIMPLE, COMPOUND, EVENT)
