"""Small containers that are shared, linked and replaced, and seldom escape; instance variables."""

from refjit.differential.generator.draft import Variable
from refjit.differential.generator.environment import ATOM, CONDITION, EVENT, NUMBER, SIMPLE, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import NUMERIC, Kind
from refjit.differential.generator.shapes import SHAPES, USUAL_CONTAINERS
from refjit.differential.generator.text import closed, commas, lines, operand

_NOTES = closed("class Object", "attr_accessor :note", "def mark = @mark", closed("def mark=(mark)", "@mark = mark"))


def containers(env: Environment) -> list[Variable]:
    return env.visible(*SHAPES)


def value_of(env: Environment, kind: Kind) -> str:
    if kind in NUMERIC:
        return env.number(kind)
    if env.visible(kind) and not env.choose.chance(15):
        return env.choose.pick(env.visible(kind)).text
    return allocation(env, kind)


def allocation(env: Environment, kind: Kind) -> str:
    shape = SHAPES[kind]
    if shape.definition:
        env.program.once(shape.class_name, lambda: shape.definition)
    return shape.allocation.format(env.atom(Kind.FLOAT), env.atom(Kind.FLOAT))


@SIMPLE.rule(Feature.OBJECTS, weight=5)
def allocate(env: Environment) -> str:
    kind = env.choose.pick(USUAL_CONTAINERS)
    value = value_of(env, kind) if env.choose.chance(30) else allocation(env, kind)
    return f"{env.declare(kind)} = {value}"


@SIMPLE.rule(weight=8, when=containers)
def replace_container(env: Environment) -> str:
    """Paths then meet with different objects in one place, or the same ones in different places."""
    kind = env.choose.pick(containers(env)).kind
    names = [variable.text for variable in env.choose.sample(env.visible(kind), 2)]
    values = [*names[1:], allocation(env, kind) if len(names) == 1 or env.choose.chance(40) else names[0]]
    guard = f" if {env.condition()}" if env.choose.chance(60) else ""
    return f"{commas(names)} = {commas(values)}{guard}"


@SIMPLE.rule(Feature.OBJECTS, weight=3)
def container_or_nil(env: Environment) -> str:
    kind, name = env.choose.pick(USUAL_CONTAINERS), env.program.name("maybe")
    assignment = f"{name} = {env.condition()} ? {value_of(env, kind)} : nil"
    env.declare(Kind.FLOAT, f"({name} ? {name}{SHAPES[kind].fields[0]} : 0.5)", writable=False)
    return assignment


@SIMPLE.rule(weight=3, when=containers)
def link(env: Environment) -> str:
    """Makes cycles too. Links are never read as numbers, nor printed."""
    holder, linked = env.choose.pick(containers(env)), env.choose.pick(containers(env))
    return f"{holder.text}{SHAPES[holder.kind].link} = {linked.text}"


@SIMPLE.rule(weight=6, when=containers)
def escape(env: Environment) -> str:
    escaping, kept = env.choose.pick(containers(env)), env.program.name("$kept")
    shape = SHAPES[escaping.kind]

    def use(user: Environment) -> str:
        other = user.choose.pick([kept + shape.link, *(container.text for container in containers(user))])
        return f"p({kept}{shape.fields[0]} += {user.literal(Kind.FLOAT)}, {kept}.equal?({other})) if {kept}"

    env.program.escaped.append(use)
    return f"{kept} = {escaping.text} if {env.rarely()}"


@SIMPLE.rule(weight=5, when=lambda env: env.program.escaped)
def use_escaped(env: Environment) -> str:
    return env.choose.pick(env.program.escaped)(env)


@CONDITION.rule(weight=4, when=lambda env: env.untraced and containers(env))
def test_container(env: Environment) -> str:
    one, other = env.choose.pick(containers(env)), env.choose.pick(containers(env))
    test = env.choose.pick(("{0}.equal?({1})", "{0}.equal?({1})", "{0}.class == {2}", "{2} === {0}", "{0}.frozen?"))
    return test.format(one.text, other.text, SHAPES[other.kind].class_name)


@SIMPLE.rule(weight=5, when=containers)
def annotate_container(env: Environment) -> str:
    """Any object can have ivars, assigned in any order, and read before they are."""
    env.program.once("Object#note", lambda: _NOTES)
    holder = env.choose.pick(containers(env)).text
    first, second = (f"{holder}.{name}" for name in env.choose.sample(("note", "mark"), 2))
    sometimes = f"{first} = {env.atom(Kind.FLOAT)} if {env.condition()}"
    always = f"{second} = {env.atom(Kind.FLOAT)}"
    return lines(sometimes, always, env.store(env.declare(Kind.FLOAT, f"({first} || 0.25)", writable=False)))


@SIMPLE.rule(weight=4, when=lambda env: env.visible(Kind.ARRAY))
def grow_array(env: Environment) -> str:
    array = env.choose.pick(env.visible(Kind.ARRAY)).text
    shape = env.choose.pick(("{} << {}", "{}[5] = {}", "{0}[{0}.size] = {1}"))
    return f"{shape.format(array, env.operand(Kind.FLOAT))} if {env.condition()}"


@SIMPLE.rule(weight=6, when=lambda env: env.visible(Kind.ARRAY))
def shrink_array(env: Environment) -> str:
    """A link is never moved to where a number is read."""
    array = env.choose.pick(env.visible(Kind.ARRAY)).text
    shape = env.choose.pick(("{}.pop", "{}.clear", "({0}[2] ? {0}.pop : {0}.shift)", "{}.replace([0.5])"))
    return f"{shape.format(array)} if {env.rarely()}"


@SIMPLE.rule(Feature.OBJECTS, weight=3)
def destructure(env: Environment) -> str:
    pair, first = value_of(env, Kind.ARRAY), env.atom(Kind.FLOAT)
    shape = env.choose.pick(
        ("{0}, {1} = {2}", "{0}, {1}, *_ = {2}", "{0}, ({1}, _) = {3}, {2}", "{0}, {1} = {3}, *{2}")
    )
    return shape.format(env.declare(Kind.FLOAT), env.declare(Kind.FLOAT), pair, first)


@ATOM.rule(when=lambda env: env.wanted is Kind.INTEGER and env.visible(Kind.ARRAY))
def array_size(env: Environment) -> str:
    return f"{env.choose.pick(env.visible(Kind.ARRAY)).text}.size"


@NUMBER.rule(Feature.OBJECTS)
def element_of_temporary(env: Environment) -> str:
    items = [env.number(), *(env.atom() for _ in range(env.choose.pick((1, 1, 2, 9))))]
    indices = "0", "-1", "-3", "2", f"{env.round} % 2", f"{env.in_one_round()} ? 2 : 1"
    access = env.choose.pick([*(f"[{index}]" for index in indices), *(".first", ".last") * env.untraced])
    return f"[{commas(items)}]{access} || {operand(env.literal())}"


@SIMPLE.rule(Feature.OBJECTS, weight=2)
def keep_range(env: Environment) -> str:
    name = env.program.name("span")
    ends = f"{env.operand(Kind.INTEGER)}{env.choose.pick(('..', '...'))}{env.operand(Kind.INTEGER)}"
    for end in ("begin", "end"):
        env.declare(Kind.INTEGER, f"{name}.{end}", writable=False)
    return f"{name} = ({ends})"


@SIMPLE.rule(Feature.IVARS, weight=14)
def add_ivars_late(env: Environment) -> str:
    names = [env.program.name("@late") for _ in range(env.choose.pick((1, 3, 6, 9)))]
    values = commas(env.literal(Kind.FLOAT) for _ in names)
    read = env.declare(Kind.FLOAT, f"({names[-1]} || 0.25)", writable=False)
    return lines(f"{commas(names)} = {values} if {env.condition()}", env.store(read))


@EVENT.rule(Feature.FREEZING, when=lambda env: containers(env) or env.owner)
def freeze(env: Environment) -> str:
    return f"{env.choose.pick([held.text for held in containers(env)] + ['self'] * bool(env.owner))}.freeze"
