"""Numbers and conditions.

Values stay bounded because a product of two variables is never stored as it is: it is first reduced, or made a Float.
"""

from attrs import evolve

from refjit.differential.generator.draft import Variable
from refjit.differential.generator.environment import ATOM, CONDITION, NUMBER, SURPRISE, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import LOOKALIKES, NUMERIC, Edge, Kind
from refjit.differential.generator.sites.tables import numeric_functions
from refjit.differential.generator.text import closed, commas, operand
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")


def _wants_float(env: Environment) -> bool:
    return env.wanted is Kind.FLOAT


def _wants_integer(env: Environment) -> bool:
    return env.wanted is Kind.INTEGER


@ATOM.rule(weight=4)
def literal(env: Environment) -> str:
    return env.literal()


@ATOM.rule(weight=16, when=lambda env: env.visible(env.wanted))
def variable(env: Environment) -> str:
    return env.mention(env.visible(env.wanted)).text


@ATOM.rule()
def round_number(env: Environment) -> str:
    return f"{env.round} * {env.literal()}" if _wants_float(env) else env.round


@ATOM.rule(Feature.GLOBALS)
def global_variable(env: Environment) -> str:
    return shared(env, "$g").text


@ATOM.rule(Feature.CONSTANTS, weight=4)
def constant(env: Environment) -> str:
    return shared(env, "K").text


def shared(env: Environment, stem: str) -> Variable:
    """A global or a constant of the wanted kind. A constant may hold its number in an Array."""
    program = env.program
    known = [known for known in program.shared if known.text.startswith(stem) and known.kind is env.wanted]
    if known and not env.choose.chance(20):
        return env.choose.pick(known)
    name, value = program.name(stem), initial_value(env)
    in_array = stem == "K" and env.choose.chance(30)
    program.definitions.append(f"{name} = [{value}]" if in_array else f"{name} = {value}")
    program.shared.append(Variable(f"{name}[0]" if in_array else name, env.wanted))
    return program.shared[-1]


def initial_value(env: Environment) -> str:
    on_heap = "1.0e-300" if _wants_float(env) else str(1 << 65)
    return on_heap if env.choose.chance(20) else env.literal()


@ATOM.rule(Feature.EDGES)
def edge_literal(env: Environment) -> str:
    return env.choose.pick(env.choose.pick(env.program.edges).literals(env.wanted))


@ATOM.rule(Feature.EDGES, weight=3)
def edge_of_the_round(env: Environment) -> str:
    """A different boundary value each round, so that compiled code meets them as data."""
    return _cycling(env, env.choose.pick(env.program.edges), env.wanted)


def _cycling(env: Environment, edge: Edge, kind: Kind) -> str:
    name, numbers = f"{kind.name}S{env.program.edges.index(edge) + 1}", edge.literals(kind)
    env.program.once(name, lambda: f"{name} = [{commas(env.choose.sample(numbers, len(numbers)))}]")
    turn = f"({env.round} ^ {env.counter})" if env.counter and env.choose.chance(50) else env.round
    return f"{name}[{turn} % {len(numbers)}]"


@ATOM.rule()
def scheduled_surprise(env: Environment) -> str:
    """A surprise that comes as data. One behind a branch may meet only the interpreter, as the branch is cold."""
    usual = env.literal()
    late = [surprise(env, env.wanted) if stage == 0 or env.choose.chance(40) else usual for stage in range(3)]
    program, plan = env.program, env.program.name("PLAN")
    program.definitions.append(f"{plan} = [{usual}] * {program.late_round()} + [{commas(late)}] * {program.rounds}")
    return f"{plan}[{env.round}]"


@NUMBER.rule(Feature.EDGES, weight=4, when=_wants_integer)
def creeping_past_a_bound(env: Environment) -> str:
    bound, late = FIXNUM_MAX, env.program.late_round()
    return env.choose.pick((f"{env.round} + {bound - late}", f"-{bound - late} - {env.round}"))


@NUMBER.rule(weight=10)
def sum_or_difference(env: Environment) -> str:
    kinds = [env.wanted, env.any_kind() if _wants_float(env) else Kind.INTEGER]
    left, right = (env.operand(kind) for kind in env.choose.sample(kinds, 2))
    return f"{left} {env.choose.pick('+-')} {right}"


@NUMBER.rule(weight=5)
def scaled(env: Environment) -> str:
    operators = "**/" if _wants_float(env) else "**/%&|^"
    return f"{env.operand()} {env.choose.pick(operators)} {env.literal()}"


@NUMBER.rule()
def product(env: Environment) -> str:
    bound = f"* {env.literal()}" if _wants_float(env) else "% 1009"
    factor = "** 2" if env.choose.chance(25) else f"* {env.operand()}"
    return f"{env.operand()} {factor} {bound}"


@NUMBER.rule(weight=1)
def extreme(env: Environment) -> str:
    """Of operands that are never NaN, for which CRuby has no one answer."""
    return f"[{round_number(env)}, {env.literal()}].{env.choose.pick(('min', 'max'))}"


@NUMBER.rule(weight=2)
def quotient(env: Environment) -> str:
    if _wants_integer(env):  # the divisor is odd, and of either sign
        return f"{env.operand()} {env.choose.pick('/%')} (({env.round} - 3) | 1)"
    return f"{env.operand(env.any_kind())} / {env.operand()}"


@NUMBER.rule(weight=1, when=_wants_integer)
def shifted(env: Environment) -> str:
    count = env.choose.pick(("1", "2", "3", f"({env.round} % 4)", f"({env.in_one_round()} ? -1 : 1)"))
    return f"{env.operand()} {env.choose.pick(('>>', '<<'))} {count}"


@NUMBER.rule(when=lambda env: env.untraced)
def unary(env: Environment) -> str:
    for_integers = ("~{}", "{}.pred") if _wants_integer(env) else ()
    return env.choose.pick(("-{}", "{}.abs", *for_integers)).format(env.operand())


@NUMBER.rule(weight=1, when=lambda env: _wants_integer(env) and env.untraced)
def length_of_text(env: Environment) -> str:
    return f'"#{{{env.atom(env.any_kind())}}}".size'


@NUMBER.rule(weight=1, when=lambda env: env.untraced)
def converted(env: Environment) -> str:
    if _wants_float(env):
        return env.choose.pick(("{}.to_f", "Math.sqrt({}.abs)")).format(env.operand(env.any_kind()))
    return f"{env.operand(Kind.FLOAT)}.{env.choose.pick(('to_i', 'floor', 'ceil'))}"


@NUMBER.rule(Feature.EDGES, weight=3, when=lambda env: env.untraced)
def function_of_a_number(env: Environment) -> str:
    """Any intrinsic from one number to another, often on an edge."""
    template, given = env.choose.pick(env.choose.pick(numeric_functions(env.wanted.name.title())))
    kind = Kind[given.upper()]
    value = edge_of_the_round(evolve(env, wanted=kind)) if env.choose.chance(60) else env.operand(kind)
    return f"({template.format(value)} rescue {env.literal()})"


@NUMBER.rule()
def either(env: Environment) -> str:
    return f"{env.condition()} ? {env.operand()} : {env.operand()}"


@NUMBER.rule(Feature.MERGES, weight=6)
def either_constant(env: Environment) -> str:
    first, second = env.choose.sample(env.choose.pick(LOOKALIKES[env.wanted]), 2)
    return f"{env.condition()} ? {first} : {second}"


@NUMBER.rule(weight=1, when=lambda env: env.targets(env.wanted))
def assigned_in_passing(env: Environment) -> str:
    return f"({env.choose.pick(env.targets(env.wanted)).text} = {env.number()})"


@NUMBER.rule()
def late_surprise(env: Environment) -> str:
    return f"{env.rarely()} ? {surprise(env, env.wanted)} : {env.operand()}"


@NUMBER.rule(Feature.EXCEPTIONS, when=_wants_integer)
def late_division_by_zero(env: Environment) -> str:
    return f"{env.operand()} / ({env.round} - {env.program.late_round()})"


def surprise(env: Environment, kind: Kind) -> str:
    return evolve(env, wanted=kind).expand(SURPRISE)


@SURPRISE.rule(weight=6)
def other_kind_of_number(env: Environment) -> str:
    return env.literal(Kind.INTEGER if _wants_float(env) else Kind.FLOAT)


@SURPRISE.rule(weight=4)
def great_integer(env: Environment) -> str:
    return str(env.choose.pick((FIXNUM_MAX, FIXNUM_MIN, 1 << 64)))


@SURPRISE.rule(weight=8)
def edge_number(env: Environment) -> str:
    return edge_literal(env)


@SURPRISE.rule(Feature.TYPE_CHANGES, weight=3)
def not_a_number(env: Environment) -> str:
    return env.choose.pick(("nil", ":none", "false"))


@SURPRISE.rule(Feature.OPERATORS, weight=3)
def imitation_number(env: Environment) -> str:
    operators = "%i[+ - * / < >].each { |name| define_method(name) { |other| other } }"
    return env.program.once("Echo", lambda: closed("class Echo", operators, 'def inspect = "echo"')) + ".new"


@CONDITION.rule(weight=4)
def some_rounds(env: Environment) -> str:
    return env.choose.pick(("{} % 2 == 0", "{} % 3 == 1", "{}.odd?" if env.untraced else "{} & 1 == 1")).format(
        env.round
    )


@CONDITION.rule(weight=5, when=lambda env: env.counter)
def some_iterations(env: Environment) -> str:
    return f"{env.counter} {env.choose.pick(('==', '<', '!='))} 1"


@CONDITION.rule(weight=5)
def comparison(env: Environment) -> str:
    left, right = env.operand(env.any_kind()), env.operand(env.any_kind())
    return f"{left} {env.choose.pick(COMPARISONS)} {right}"


@CONDITION.rule(Feature.EDGES, weight=8)
def close_comparison(env: Environment) -> str:
    return f" {env.choose.pick(COMPARISONS)} ".join(close_operands(env))


def close_operands(env: Environment) -> list[str]:
    """Two numbers at the same edge."""
    edge = env.choose.pick(env.program.edges)
    left, right = env.choose.sample([Kind.FLOAT, *NUMERIC, *NUMERIC], 2)
    other = _cycling(env, edge, right) if env.choose.chance(60) else env.choose.pick(edge.literals(right))
    return env.choose.sample([_cycling(env, edge, left), operand(other)], 2)


@CONDITION.rule(weight=1)
def compound_condition(env: Environment) -> str:
    shape = env.choose.pick(("!({0})", "({0} && {1})", "({0} || {1})"))
    return shape.format(comparison(env), some_rounds(env))


@CONDITION.rule(Feature.TYPE_CHANGES)
def type_test(env: Environment) -> str:
    test = env.choose.pick(("is_a?(Float)", "is_a?(Integer)", "nil?"))
    return f"{operand(env.atom(env.any_kind()))}.{test}"
