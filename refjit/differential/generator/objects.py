"""Small containers that are shared, linked, replaced and seldom let out; instance variables."""

from refjit.differential.generator.draft import Variable
from refjit.differential.generator.grammar import ATOM, CONDITION, EVENT, NUMBER, SIMPLE, Feature
from refjit.differential.generator.numbers import NUMERIC, Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.shapes import SHAPES, USUAL_CONTAINERS
from refjit.differential.generator.text import closed, commas, lines, operand

_NOTES = closed("class Object", "attr_accessor :note", "def mark = @mark", closed("def mark=(mark)", "@mark = mark"))


def containers(scope: Scope) -> list[Variable]:
    return scope.visible(*SHAPES)


def value_of(scope: Scope, kind: Kind) -> str:
    if kind in NUMERIC:
        return scope.number(kind)
    if scope.visible(kind) and not scope.choose.chance(15):
        return scope.choose.pick(scope.visible(kind)).text
    return allocation(scope, kind)


def allocation(scope: Scope, kind: Kind) -> str:
    shape = SHAPES[kind]
    if shape.definition:
        scope.program.once(shape.class_name, lambda: shape.definition)
    return shape.allocation.format(scope.atom(Kind.FLOAT), scope.atom(Kind.FLOAT))


@SIMPLE.rule(Feature.OBJECTS, weight=5)
def allocate(scope: Scope) -> str:
    kind = scope.choose.pick(USUAL_CONTAINERS)
    value = value_of(scope, kind) if scope.choose.chance(30) else allocation(scope, kind)
    return f"{scope.declare(kind)} = {value}"


@SIMPLE.rule(weight=8, when=containers)
def replace_container(scope: Scope) -> str:
    """Paths then meet with different objects in one place, or the same ones in different places."""
    kind = scope.choose.pick(containers(scope)).kind
    names = [variable.text for variable in scope.choose.sample(scope.visible(kind), 2)]
    values = [*names[1:], allocation(scope, kind) if len(names) == 1 or scope.choose.chance(40) else names[0]]
    guard = f" if {scope.condition()}" if scope.choose.chance(60) else ""
    return f"{commas(names)} = {commas(values)}{guard}"


@SIMPLE.rule(Feature.OBJECTS, weight=3)
def container_or_nil(scope: Scope) -> str:
    kind, name = scope.choose.pick(USUAL_CONTAINERS), scope.program.name("maybe")
    assignment = f"{name} = {scope.condition()} ? {value_of(scope, kind)} : nil"
    scope.declare(Kind.FLOAT, f"({name} ? {name}{SHAPES[kind].fields[0]} : 0.5)", writable=False)
    return assignment


@SIMPLE.rule(weight=3, when=containers)
def link(scope: Scope) -> str:
    """Makes cycles too. Links are never read as numbers, nor printed."""
    holder, linked = scope.choose.pick(containers(scope)), scope.choose.pick(containers(scope))
    return f"{holder.text}{SHAPES[holder.kind].link} = {linked.text}"


@SIMPLE.rule(weight=6, when=containers)
def escape(scope: Scope) -> str:
    escaping, kept = scope.choose.pick(containers(scope)), scope.program.name("$kept")
    shape = SHAPES[escaping.kind]

    def use(user: Scope) -> str:
        other = user.choose.pick([kept + shape.link, *(container.text for container in containers(user))])
        return f"p({kept}{shape.fields[0]} += {user.literal(Kind.FLOAT)}, {kept}.equal?({other})) if {kept}"

    scope.program.escaped.append(use)
    return f"{kept} = {escaping.text} if {scope.rarely()}"


@SIMPLE.rule(weight=5, when=lambda scope: scope.program.escaped)
def use_escaped(scope: Scope) -> str:
    return scope.choose.pick(scope.program.escaped)(scope)


@CONDITION.rule(weight=4, when=lambda scope: scope.untraced and containers(scope))
def test_container(scope: Scope) -> str:
    one, other = scope.choose.pick(containers(scope)), scope.choose.pick(containers(scope))
    test = scope.choose.pick(("{0}.equal?({1})", "{0}.equal?({1})", "{0}.class == {2}", "{2} === {0}", "{0}.frozen?"))
    return test.format(one.text, other.text, SHAPES[other.kind].class_name)


@SIMPLE.rule(weight=5, when=containers)
def annotate_container(scope: Scope) -> str:
    """Any object can have ivars, assigned in any order, and read before they are."""
    scope.program.once("Object#note", lambda: _NOTES)
    holder = scope.choose.pick(containers(scope)).text
    first, second = (f"{holder}.{name}" for name in scope.choose.sample(("note", "mark"), 2))
    sometimes = f"{first} = {scope.atom(Kind.FLOAT)} if {scope.condition()}"
    always = f"{second} = {scope.atom(Kind.FLOAT)}"
    return lines(sometimes, always, scope.store(scope.declare(Kind.FLOAT, f"({first} || 0.25)", writable=False)))


@SIMPLE.rule(weight=4, when=lambda scope: scope.visible(Kind.ARRAY))
def grow_array(scope: Scope) -> str:
    array = scope.choose.pick(scope.visible(Kind.ARRAY)).text
    shape = scope.choose.pick(("{} << {}", "{}[5] = {}", "{0}[{0}.size] = {1}"))
    return f"{shape.format(array, scope.operand(Kind.FLOAT))} if {scope.condition()}"


@SIMPLE.rule(Feature.OBJECTS, weight=3)
def destructure(scope: Scope) -> str:
    pair, first = value_of(scope, Kind.ARRAY), scope.atom(Kind.FLOAT)
    shape = scope.choose.pick(
        ("{0}, {1} = {2}", "{0}, {1}, *_ = {2}", "{0}, ({1}, _) = {3}, {2}", "{0}, {1} = {3}, *{2}")
    )
    return shape.format(scope.declare(Kind.FLOAT), scope.declare(Kind.FLOAT), pair, first)


@ATOM.rule(when=lambda scope: scope.wanted is Kind.INTEGER and scope.visible(Kind.ARRAY))
def array_size(scope: Scope) -> str:
    return f"{scope.choose.pick(scope.visible(Kind.ARRAY)).text}.size"


@NUMBER.rule(Feature.OBJECTS)
def element_of_temporary(scope: Scope) -> str:
    items = [scope.number(), *(scope.atom() for _ in range(scope.choose.pick((1, 1, 2, 9))))]
    indices = "0", "-1", "-3", "2", f"{scope.round} % 2", f"{scope.in_one_round()} ? 2 : 1"
    access = scope.choose.pick([*(f"[{index}]" for index in indices), *(".first", ".last") * scope.untraced])
    return f"[{commas(items)}]{access} || {operand(scope.literal())}"


@SIMPLE.rule(Feature.OBJECTS, weight=2)
def keep_range(scope: Scope) -> str:
    name = scope.program.name("span")
    ends = f"{scope.operand(Kind.INTEGER)}{scope.choose.pick(('..', '...'))}{scope.operand(Kind.INTEGER)}"
    for end in ("begin", "end"):
        scope.declare(Kind.INTEGER, f"{name}.{end}", writable=False)
    return f"{name} = ({ends})"


@SIMPLE.rule(Feature.IVARS, weight=14)
def add_ivars_late(scope: Scope) -> str:
    names = [scope.program.name("@late") for _ in range(scope.choose.pick((1, 3, 6, 9)))]
    values = commas(scope.literal(Kind.FLOAT) for _ in names)
    read = scope.declare(Kind.FLOAT, f"({names[-1]} || 0.25)", writable=False)
    return lines(f"{commas(names)} = {values} if {scope.condition()}", scope.store(read))


@EVENT.rule(Feature.FREEZING, when=lambda scope: containers(scope) or scope.owner)
def freeze(scope: Scope) -> str:
    return f"{scope.choose.pick([held.text for held in containers(scope)] + ['self'] * bool(scope.owner))}.freeze"
