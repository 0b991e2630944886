"""Random changes to any Ruby program, of the kinds that break a JIT's speculations.

A change takes effect *late*: it counts its own visits, in a global, and waits until the code around it is hot. So it
needs to know nothing of how the program repeats itself.

Limit: a changed program may be invalid, endless or refused. `supply` tries it in the interpreter first.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from attrs import define
from tree_sitter import Node

from refjit.differential.feedback.sites import COUNTER, METHODS, Change, Sites, before, code, replacing
from refjit.differential.feedback.splicing import transplant
from refjit.differential.generator import Choices
from refjit.differential.generator.numbers import EDGES, NUMERIC, Kind
from refjit.differential.reducer.tree import field, is_definition
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN

T = TypeVar("T")

_NUMBERS = {"integer": Kind.INTEGER, "float": Kind.FLOAT}
_OTHER_VALUES = (
    *("nil", "true", "false", ":a", '""', '"12"', "1..2", "{}", "{ a: 1 }", "Integer", "->(*) { 1 }"),
    *("[]", "[1]", "[0.5, 2]", "[1, 2].freeze", "[[1, 2], 3]", "Class.new(Array).new(2, 1)"),
)
_OPERATORS = (
    ("+", "-", "*", "/", "%"),
    ("&", "|", "^", "<<", ">>"),
    ("<", "<=", ">", ">=", "==", "!=", "<=>", "==="),
    ("&&", "||"),
)
EVENTS = (
    "GC.start",
    "$kept = binding",
    "$kept = proc {{ {local} }}",
    "proc {{ {local} = {value} }}.call",
    "binding.local_variable_set(:{local}, {value})",
    "{local}.freeze",
    "{local}.singleton_class",
    "{local}.clear if {local}.respond_to?(:clear)",
    "extend(Module.new)",
    "define_singleton_method(:{method}) {{ |*| {value} }}",
    "instance_variable_set(:@late, {value})",
    "Object.define_method(:late) {{ }}",
    "Object.const_set(:Late, 1) unless defined?(Late)",
    "Object.const_set(:{constant}, [Object.send(:remove_const, :{constant})].first.dup)",
    "self.class.class_eval {{ old = instance_method(:{method}); "
    "define_method(:{method}) {{ |*list, **named, &block| old.bind(self).call(*list, **named, &block) }} }}",
    "Integer.class_eval {{ def -(other) = self + -other }}",
    "Float.class_eval {{ def *(other) = self + other }}",
    "Array.class_eval {{ def [](index) = at(index) }}",
    "TracePoint.new(:call) {{ }}.tap(&:enable).disable",
    "raise",
)
# Each runs a statement in other frames, or under a handler.
WRAPPERS = (
    "2.times {{ {} }}",
    "[0.5, 1].each {{ |_| {} }}",
    "loop {{ {}; break }}",
    "-> {{ {} }}.call",
    "catch {{ {} }}",
    "begin; {}; rescue; end",
    "begin; {}; ensure; $ensured = 1; end",
    "for _ in 0..1 do {} end",
)


class _NoSite(Exception):
    pass


@define
class _Mutator:
    choose: Choices
    sites: Sites
    donor_source: str
    repetitions: int

    @cached_property
    def donor(self) -> Sites:
        return Sites(self.donor_source)

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise _NoSite
        return self.choose.pick(options)

    def value(self, like: Node | None = None) -> str:
        """For a number, mostly one of its class, since only that passes the guard of the compiled operation."""
        if like and like.type in _NUMBERS and self.choose.chance(70):
            return self.number(_NUMBERS[like.type])
        return self.pick(_OTHER_VALUES) if self.choose.chance(40) else self.number(self.pick(NUMERIC))

    def number(self, kind: Kind) -> str:
        if kind is Kind.INTEGER and self.choose.chance(35):  # the only ones that overflow in a sum
            return str(self.pick((FIXNUM_MAX, FIXNUM_MIN)))
        return self.pick(self.pick(EDGES).literals(kind))

    @property
    def counter(self) -> str:
        return f"{COUNTER}{self.sites.source.count(COUNTER)}"

    def visits(self) -> str:
        """An expression that counts how often it has run, from 1."""
        return f"({self.counter} = ({self.counter} || 0).succ)"

    def late_visit(self) -> int:
        return self.repetitions * self.pick((1, 1, 1, 2, 4)) + self.choose.between(1, 2)

    def late_choice(self, usual: str, *surprises: str) -> str:
        """From a late visit on, they take turns. It has no branch, so a surprise reaches the code that uses it."""
        choices = ", ".join(f"({each})" for each in (usual, *surprises))
        return f"[{choices}][{self.visits()} / {self.late_visit()} * {self.counter} % {1 + len(surprises)}]"


def _surprise(m: _Mutator) -> list[Change]:
    node = m.pick(m.sites.values)
    others = m.choose.sample(m.sites.locals_at(node), 1) if m.choose.chance(25) else []
    values = [m.value(like=node) for _ in range(m.choose.between(1, 4))]
    return [replacing(node, m.late_choice(code(node), *others, *values))]


def _other_literal(m: _Mutator) -> list[Change]:
    node = m.pick(m.sites.of_type("integer", "float", "true", "false", "nil"))
    return [replacing(node, f"({m.value(like=node) if m.choose.chance(60) else m.choose.between(-2, 9)})")]


def _other_local(m: _Mutator) -> list[Change]:
    node = m.pick([node for node in m.sites.values if node.type == "identifier"])
    return [replacing(node, m.pick(m.sites.locals_at(node)))]


def _other_operator(m: _Mutator) -> list[Change]:
    operators = [operator for node in m.sites.of_type("binary") if (operator := field(node, "operator"))]
    node = m.pick(operators)
    return [replacing(node, m.pick([other for group in _OPERATORS if code(node) in group for other in group]))]


def _event(m: _Mutator) -> list[Change]:
    statement, nodes = m.pick(m.sites.statements), m.sites.nodes
    methods = [code(name) for node in nodes if node.type in METHODS and (name := field(node, "name"))]
    constants = [code(node) for node in nodes if node.type == "constant" and is_definition(node)]
    action = m.pick(EVENTS).format(
        local=m.pick(m.sites.locals_at(statement) or ["late"]),
        method=m.pick(methods or ["itself"]),
        constant=m.pick(constants or ["RUBY_VERSION"]),
        value=f"({m.value()})",
    )
    if m.choose.chance(50):
        return [before(statement, f"({action}) if {m.visits()} == {m.late_visit()}")]
    # A branch that has never run is an exit. Without one, the event finds this frame still compiled.
    return [before(statement, f"{m.late_choice('-> { }', f'-> {{ {action} }}')}.call")]


def _wrap(m: _Mutator) -> list[Change]:
    statement = m.pick(m.sites.statements)
    changes = [replacing(statement, m.pick(WRAPPERS).format(code(statement)))]
    target = field(statement, "left")
    if target and target.type == "identifier":  # or it would become a local of the block
        changes.append(before(statement, f"{code(target)} = {code(target)}"))
    return changes


def _delete(m: _Mutator) -> list[Change]:
    return [replacing(m.pick(m.sites.statements), "nil")]


def _copy(m: _Mutator) -> list[Change]:
    return [before(m.pick(m.sites.statements), code(m.pick(m.sites.statements)))]


def _splice_statement(m: _Mutator) -> list[Change]:
    place = m.pick(m.sites.statements)
    piece, definitions = transplant(m.choose, m.donor, m.pick(m.donor.statements), m.sites, place)
    return [before(place, piece), *definitions]


def _splice_value(m: _Mutator) -> list[Change]:
    place = m.pick(m.sites.values)
    piece, definitions = transplant(m.choose, m.donor, m.pick(m.donor.values), m.sites, place)
    return [replacing(place, m.late_choice(code(place), piece) if m.choose.chance(30) else piece), *definitions]


MUTATIONS: dict[Callable[[_Mutator], list[Change]], int] = {
    _surprise: 5,
    _event: 4,
    _splice_statement: 4,
    _splice_value: 3,
    _wrap: 3,
    _other_literal: 2,
    _other_operator: 2,
    _other_local: 1,
    _copy: 1,
    _delete: 1,
}


def mutate(choose: Choices, source: str, donor: str, repetitions: int) -> str:
    """Makes a few changes, some with code from the donor. Code is taken to be hot after `repetitions` runs."""
    for _ in range(choose.between(1, 4)):
        sites, mutation = Sites(source), choose.weighted([*MUTATIONS], [*MUTATIONS.values()])
        try:
            source = sites.changed(mutation(_Mutator(choose, sites, donor, repetitions)))
        except _NoSite:
            continue
    return source
