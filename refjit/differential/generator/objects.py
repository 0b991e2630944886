"""Small objects and Arrays that are shared, linked and seldom let out; instance variables."""

from refjit.differential.generator.grammar import ATOM, EVENT, NUMBER, SIMPLE, Feature
from refjit.differential.generator.numbers import NUMERIC, Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import closed, commas, lines, operand

_CELL = closed("class Cell", "attr_accessor :x, :y, :link", closed("def initialize(x, y)", "@x, @y = x, y"))


def _containers(scope: Scope) -> list[str]:
    return [variable.text for variable in scope.visible(Kind.CELL, Kind.ARRAY)]


def value_of(scope: Scope, kind: Kind) -> str:
    if kind in NUMERIC:
        return scope.number(kind)
    if scope.visible(kind) and not scope.choose.chance(15):
        return scope.choose.pick(scope.visible(kind)).text
    return _allocation(scope, kind)


def _allocation(scope: Scope, kind: Kind) -> str:
    fields = commas(scope.atom(Kind.FLOAT) for _ in range(2))
    return f"[{fields}]" if kind is Kind.ARRAY else f"{scope.program.once('Cell', lambda: _CELL)}.new({fields})"


@SIMPLE.rule(Feature.OBJECTS, weight=6)
def allocate(scope: Scope) -> str:
    kind = scope.choose.pick((Kind.ARRAY, Kind.CELL))
    value = value_of(scope, kind) if scope.choose.chance(30) else _allocation(scope, kind)
    return f"{scope.declare(kind)} = {value}"


@SIMPLE.rule(weight=3, when=_containers)
def link(scope: Scope) -> str:
    """Makes cycles too. Links are never read as numbers, nor printed."""
    holder = scope.choose.pick(scope.visible(Kind.CELL, Kind.ARRAY))
    return f"{holder.text}{'.link' if holder.kind is Kind.CELL else '[2]'} = {scope.choose.pick(_containers(scope))}"


@SIMPLE.rule(weight=6, when=_containers)
def escape(scope: Scope) -> str:
    escaping, kept = scope.choose.pick(scope.visible(Kind.CELL, Kind.ARRAY)), scope.program.name("$kept")
    field, linked = (f"{kept}.x", f"{kept}.link") if escaping.kind is Kind.CELL else (f"{kept}[0]", f"{kept}[2]")

    def use(user: Scope) -> str:
        other = user.choose.pick([linked, *_containers(user)])
        return f"p({field} += {user.literal(Kind.FLOAT)}, {kept}.equal?({other})) if {kept}"

    scope.program.escaped.append(use)
    return f"{kept} = {escaping.text} if {scope.rarely()}"


@SIMPLE.rule(weight=5, when=lambda scope: scope.program.escaped)
def use_escaped(scope: Scope) -> str:
    return scope.choose.pick(scope.program.escaped)(scope)


@SIMPLE.rule(weight=4, when=lambda scope: scope.visible(Kind.ARRAY))
def grow_array(scope: Scope) -> str:
    array = scope.choose.pick(scope.visible(Kind.ARRAY)).text
    shape = scope.choose.pick(("{} << {}", "{}[5] = {}", "{0}[{0}.size] = {1}"))
    return f"{shape.format(array, scope.operand(Kind.FLOAT))} if {scope.condition()}"


@ATOM.rule(when=lambda scope: scope.wanted is Kind.INTEGER and scope.visible(Kind.ARRAY))
def array_size(scope: Scope) -> str:
    return f"{scope.choose.pick(scope.visible(Kind.ARRAY)).text}.size"


@NUMBER.rule(Feature.OBJECTS)
def element_of_temporary(scope: Scope) -> str:
    index = scope.choose.pick(("0", "-1", f"{scope.round} % 2", f"{scope.in_one_round()} ? 2 : 1"))
    return f"[{scope.number()}, {scope.atom()}][{index}] || {operand(scope.literal())}"


@SIMPLE.rule(Feature.IVARS, weight=14)
def add_ivars_late(scope: Scope) -> str:
    names = [scope.program.name("@late") for _ in range(scope.choose.pick((1, 3, 6, 9)))]
    values = commas(scope.literal(Kind.FLOAT) for _ in names)
    read = scope.declare(Kind.FLOAT, f"({names[-1]} || 0.25)", writable=False)
    return lines(f"{commas(names)} = {values} if {scope.condition()}", scope.store(read))


@EVENT.rule(Feature.FREEZING, when=lambda scope: _containers(scope) or scope.owner)
def freeze(scope: Scope) -> str:
    return f"{scope.choose.pick(_containers(scope) + ['self'] * bool(scope.owner))}.freeze"
