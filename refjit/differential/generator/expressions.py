"""Numbers and conditions.

Values stay bounded because a product of two variables is never stored as it is: it is first reduced, or made a Float.
"""

from attrs import evolve

from refjit.differential.generator.draft import Variable
from refjit.differential.generator.grammar import ATOM, CONDITION, NUMBER, SURPRISE, Feature
from refjit.differential.generator.numbers import GREATEST_FIXNUM, LEAST_FIXNUM, LOOKALIKES, NUMERIC, Edge, Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import closed, commas, operand

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")


def _wants_float(scope: Scope) -> bool:
    return scope.wanted is Kind.FLOAT


def _wants_integer(scope: Scope) -> bool:
    return scope.wanted is Kind.INTEGER


@ATOM.rule(weight=4)
def literal(scope: Scope) -> str:
    return scope.literal()


@ATOM.rule(weight=16, when=lambda scope: scope.visible(scope.wanted))
def variable(scope: Scope) -> str:
    return scope.mention(scope.visible(scope.wanted)).text


@ATOM.rule()
def round_number(scope: Scope) -> str:
    return f"{scope.round} * {scope.literal()}" if _wants_float(scope) else scope.round


@ATOM.rule(Feature.GLOBALS)
def global_variable(scope: Scope) -> str:
    return shared(scope, "$g").text


@ATOM.rule(Feature.CONSTANTS, weight=4)
def constant(scope: Scope) -> str:
    return shared(scope, "K").text


def shared(scope: Scope, stem: str) -> Variable:
    """A global or a constant of the wanted kind. A constant may hold its number in an Array."""
    program = scope.program
    known = [known for known in program.shared if known.text.startswith(stem) and known.kind is scope.wanted]
    if known and not scope.choose.chance(20):
        return scope.choose.pick(known)
    name, value = program.name(stem), initial_value(scope)
    in_array = stem == "K" and scope.choose.chance(30)
    program.definitions.append(f"{name} = [{value}]" if in_array else f"{name} = {value}")
    program.shared.append(Variable(f"{name}[0]" if in_array else name, scope.wanted))
    return program.shared[-1]


def initial_value(scope: Scope) -> str:
    on_heap = "1.0e-300" if _wants_float(scope) else str(1 << 65)
    return on_heap if scope.choose.chance(20) else scope.literal()


@ATOM.rule(Feature.EDGES)
def edge_literal(scope: Scope) -> str:
    return scope.choose.pick(scope.choose.pick(scope.program.edges).literals(scope.wanted))


@ATOM.rule(Feature.EDGES, weight=3)
def edge_of_the_round(scope: Scope) -> str:
    """Another edge each round, so that compiled code meets them as data."""
    return _cycling(scope, scope.choose.pick(scope.program.edges), scope.wanted)


def _cycling(scope: Scope, edge: Edge, kind: Kind) -> str:
    name, numbers = f"{kind.name}S{scope.program.edges.index(edge) + 1}", edge.literals(kind)
    scope.program.once(name, lambda: f"{name} = [{commas(scope.choose.sample(numbers, len(numbers)))}]")
    turn = f"({scope.round} ^ {scope.counter})" if scope.counter and scope.choose.chance(50) else scope.round
    return f"{name}[{turn} % {len(numbers)}]"


@ATOM.rule()
def scheduled_surprise(scope: Scope) -> str:
    """A surprise that comes as data. One behind a branch may meet only the interpreter, as the branch is cold."""
    usual = scope.literal()
    late = [surprise(scope, scope.wanted) if stage == 0 or scope.choose.chance(40) else usual for stage in range(3)]
    program, plan = scope.program, scope.program.name("PLAN")
    program.definitions.append(f"{plan} = [{usual}] * {program.late_round()} + [{commas(late)}] * {program.rounds}")
    return f"{plan}[{scope.round}]"


@NUMBER.rule(Feature.EDGES, weight=4, when=_wants_integer)
def creeping_past_a_bound(scope: Scope) -> str:
    bound, late = GREATEST_FIXNUM, scope.program.late_round()
    return scope.choose.pick((f"{scope.round} + {bound - late}", f"-{bound - late} - {scope.round}"))


@NUMBER.rule(weight=10)
def sum_or_difference(scope: Scope) -> str:
    kinds = [scope.wanted, scope.any_kind() if _wants_float(scope) else Kind.INTEGER]
    left, right = (scope.operand(kind) for kind in scope.choose.sample(kinds, 2))
    return f"{left} {scope.choose.pick('+-')} {right}"


@NUMBER.rule(weight=5)
def scaled(scope: Scope) -> str:
    operators = "**/" if _wants_float(scope) else "**/%&|^"
    return f"{scope.operand()} {scope.choose.pick(operators)} {scope.literal()}"


@NUMBER.rule()
def product(scope: Scope) -> str:
    bound = f"* {scope.literal()}" if _wants_float(scope) else "% 1009"
    factor = "** 2" if scope.choose.chance(25) else f"* {scope.operand()}"
    return f"{scope.operand()} {factor} {bound}"


@NUMBER.rule(weight=1)
def extreme(scope: Scope) -> str:
    """Of operands that are never NaN, for which CRuby has no one answer."""
    return f"[{round_number(scope)}, {scope.literal()}].{scope.choose.pick(('min', 'max'))}"


@NUMBER.rule(weight=2)
def quotient(scope: Scope) -> str:
    if _wants_integer(scope):  # the divisor is odd, and of either sign
        return f"{scope.operand()} {scope.choose.pick('/%')} (({scope.round} - 3) | 1)"
    return f"{scope.operand(scope.any_kind())} / {scope.operand()}"


@NUMBER.rule(weight=1, when=_wants_integer)
def shifted(scope: Scope) -> str:
    count = scope.choose.pick(("1", "2", "3", f"({scope.round} % 4)", f"({scope.in_one_round()} ? -1 : 1)"))
    return f"{scope.operand()} {scope.choose.pick(('>>', '<<'))} {count}"


@NUMBER.rule(when=lambda scope: scope.untraced)
def unary(scope: Scope) -> str:
    for_integers = ("~{}", "{}.pred") if _wants_integer(scope) else ()
    return scope.choose.pick(("-{}", "{}.abs", *for_integers)).format(scope.operand())


@NUMBER.rule(weight=1, when=lambda scope: _wants_integer(scope) and scope.untraced)
def length_of_text(scope: Scope) -> str:
    return f'"#{{{scope.atom(scope.any_kind())}}}".size'


@NUMBER.rule(weight=1, when=lambda scope: scope.untraced)
def converted(scope: Scope) -> str:
    if _wants_float(scope):
        return scope.choose.pick(("{}.to_f", "Math.sqrt({}.abs)")).format(scope.operand(scope.any_kind()))
    return f"{scope.operand(Kind.FLOAT)}.{scope.choose.pick(('to_i', 'floor', 'ceil'))}"


@NUMBER.rule()
def either(scope: Scope) -> str:
    return f"{scope.condition()} ? {scope.operand()} : {scope.operand()}"


@NUMBER.rule(Feature.MERGES, weight=6)
def either_constant(scope: Scope) -> str:
    first, second = scope.choose.sample(scope.choose.pick(LOOKALIKES[scope.wanted]), 2)
    return f"{scope.condition()} ? {first} : {second}"


@NUMBER.rule(weight=1, when=lambda scope: scope.targets(scope.wanted))
def assigned_in_passing(scope: Scope) -> str:
    return f"({scope.choose.pick(scope.targets(scope.wanted)).text} = {scope.number()})"


@NUMBER.rule()
def late_surprise(scope: Scope) -> str:
    return f"{scope.rarely()} ? {surprise(scope, scope.wanted)} : {scope.operand()}"


@NUMBER.rule(Feature.EXCEPTIONS, when=_wants_integer)
def late_division_by_zero(scope: Scope) -> str:
    return f"{scope.operand()} / ({scope.round} - {scope.program.late_round()})"


def surprise(scope: Scope, kind: Kind) -> str:
    return SURPRISE.expand(evolve(scope, wanted=kind))


@SURPRISE.rule(weight=6)
def other_kind_of_number(scope: Scope) -> str:
    return scope.literal(Kind.INTEGER if _wants_float(scope) else Kind.FLOAT)


@SURPRISE.rule(weight=4)
def great_integer(scope: Scope) -> str:
    return str(scope.choose.pick((GREATEST_FIXNUM, LEAST_FIXNUM, 1 << 64)))


@SURPRISE.rule(weight=8)
def edge_number(scope: Scope) -> str:
    return edge_literal(scope)


@SURPRISE.rule(Feature.TYPE_CHANGES, weight=3)
def not_a_number(scope: Scope) -> str:
    return scope.choose.pick(("nil", ":none", "false"))


@SURPRISE.rule(Feature.OPERATORS, weight=3)
def imitation_number(scope: Scope) -> str:
    operators = "%i[+ - * / < >].each { |name| define_method(name) { |other| other } }"
    return scope.program.once("Echo", lambda: closed("class Echo", operators, 'def inspect = "echo"')) + ".new"


@CONDITION.rule(weight=4)
def some_rounds(scope: Scope) -> str:
    return scope.choose.pick(("{} % 2 == 0", "{} % 3 == 1", "{}.odd?" if scope.untraced else "{} & 1 == 1")).format(
        scope.round
    )


@CONDITION.rule(weight=5, when=lambda scope: scope.counter)
def some_iterations(scope: Scope) -> str:
    return f"{scope.counter} {scope.choose.pick(('==', '<', '!='))} 1"


@CONDITION.rule(weight=5)
def comparison(scope: Scope) -> str:
    left, right = scope.operand(scope.any_kind()), scope.operand(scope.any_kind())
    return f"{left} {scope.choose.pick(COMPARISONS)} {right}"


@CONDITION.rule(Feature.EDGES, weight=8)
def close_comparison(scope: Scope) -> str:
    return f" {scope.choose.pick(COMPARISONS)} ".join(close_operands(scope))


def close_operands(scope: Scope) -> list[str]:
    """Two numbers at the same edge."""
    edge = scope.choose.pick(scope.program.edges)
    left, right = scope.choose.sample([Kind.FLOAT, *NUMERIC, *NUMERIC], 2)
    other = _cycling(scope, edge, right) if scope.choose.chance(60) else scope.choose.pick(edge.literals(right))
    return scope.choose.sample([_cycling(scope, edge, left), operand(other)], 2)


@CONDITION.rule(weight=1)
def compound_condition(scope: Scope) -> str:
    shape = scope.choose.pick(("!({0})", "({0} && {1})", "({0} || {1})"))
    return shape.format(comparison(scope), some_rounds(scope))


@CONDITION.rule(Feature.TYPE_CHANGES)
def type_test(scope: Scope) -> str:
    test = scope.choose.pick(("is_a?(Float)", "is_a?(Integer)", "nil?"))
    return f"{operand(scope.atom(scope.any_kind()))}.{test}"
