"""Statements that move numbers between places."""

from attrs import evolve

from refjit.differential.generator.expressions import COMPARISONS, close_operands, shared, surprise
from refjit.differential.generator.grammar import COMPOUND, SIMPLE, Feature
from refjit.differential.generator.numbers import LAST_STEPS, LOOKALIKES, NUMERIC, Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import commas, lines, operand

_OPERATORS = ("*", "+", "-", "<=>", *COMPARISONS)


def declarations(scope: Scope, count: int) -> str:
    """New locals, some of them constant-valued."""
    kinds = [scope.any_kind() for _ in range(count)]
    values = [_initial(scope, kind) for kind in kinds]
    return f"{commas(scope.declare(kind) for kind in kinds)} = {commas(values)}" if count else ""


def _initial(scope: Scope, kind: Kind) -> str:
    if scope.choose.chance(15):  # as in `sum = 0`, which a Float is then added to
        return scope.atom(Kind.INTEGER)
    return scope.choose.pick((scope.literal, scope.number, scope.computed))(kind)


@SIMPLE.rule(weight=8)
def update(scope: Scope) -> str:
    kind = scope.any_kind()
    return scope.store(scope.number(kind), kind)


@SIMPLE.rule(weight=4, when=Scope.targets)
def update_on_some_paths(scope: Scope) -> str:
    target = scope.target()
    value = scope.literal(target.kind) if scope.choose.chance(50) else scope.number(target.kind)
    return f"{target.text} = {value} {scope.choose.pick(('if', 'if', 'unless'))} {scope.condition()}"


@SIMPLE.rule(Feature.TYPE_CHANGES, weight=6, when=Scope.targets)
def change_type(scope: Scope) -> str:
    target = scope.target()
    return f"{target.text} = {surprise(scope, target.kind)} if {scope.rarely()}"


@SIMPLE.rule(Feature.MERGES, weight=5)
def merge_constants(scope: Scope) -> str:
    kind = scope.any_kind()
    first, second = scope.choose.sample(scope.choose.pick(LOOKALIKES[kind]), 2)
    condition = scope.condition()
    name = scope.declare(kind)
    return lines(f"{name} = {first}", f"{name} = {second} if {condition}")


@SIMPLE.rule(Feature.MERGES, weight=3)
def merge_with_nil(scope: Scope) -> str:
    kind = scope.any_kind()
    value, condition, fallback = scope.number(kind), scope.condition(), scope.atom(kind)
    name = scope.declare(kind)
    return lines(f"{name} = nil", f"{name} = {value} if {condition}", f"{name} ||= {fallback}")


@SIMPLE.rule(Feature.MERGES, weight=8)
def merge_numbers(scope: Scope) -> str:
    """A local that has been computed with gets, on some paths, a number that may be of the other kind."""
    first = scope.computed(scope.choose.pick(NUMERIC))
    name = scope.declare(Kind.FLOAT)
    meanwhile = scope.show() if scope.choose.chance(50) else ""  # a call takes it out of its register
    use = scope.store(f"{name} {scope.choose.pick('+-')} {scope.operand(scope.any_kind())}")
    change = f"{name} = {scope.computed(scope.any_kind())} if {scope.condition()}"
    return lines(f"{name} = {first}", meanwhile, use, change)


@SIMPLE.rule(Feature.SHUFFLES, weight=10, when=lambda scope: len(scope.targets(Kind.FLOAT)) > 1)
def shuffle(scope: Scope) -> str:
    """A rotation, in which a value may give way to a copy or a constant."""
    names = [target.text for target in scope.choose.sample(scope.targets(Kind.FLOAT), scope.choose.between(2, 4))]
    values = [scope.atom(Kind.FLOAT) if scope.choose.chance(20) else name for name in names[1:] + names[:1]]
    guard = f" if {scope.condition()}" if scope.choose.chance(50) else ""
    return f"{commas(names)} = {commas(values)}{guard}"


@SIMPLE.rule(Feature.SHUFFLES, weight=8, when=lambda scope: scope.counter and len(scope.locals()) > 1)
def pass_along(scope: Scope) -> str:
    """Each turn of the loop takes a value one local further, so that the types settle slowly."""
    targets = scope.choose.sample(scope.locals(), scope.choose.between(2, 4))
    names = [target.text for target in sorted(targets, key=lambda target: target.kind is Kind.INTEGER)]
    kind = Kind.INTEGER if any(target.kind is Kind.INTEGER for target in targets) else Kind.FLOAT
    return f"{commas(names)} = {commas([*names[1:], scope.number(kind)])}"


@COMPOUND.rule(Feature.SHUFFLES, weight=4, when=lambda scope: scope.counter is None and len(scope.variables) < 6)
def equal_locals(scope: Scope) -> str:
    value = scope.atom(scope.any_kind())
    return lines(" = ".join([*(scope.declare(Kind.FLOAT) for _ in range(3)), value]), scope.statement(scope.size + 1))


@SIMPLE.rule(Feature.SHUFFLES, weight=8)
def copy(scope: Scope) -> str:
    """Two places get one value, and may then part on some paths."""
    value, other = scope.choose.pick((scope.computed, scope.computed, scope.number))(Kind.FLOAT), scope.atom(Kind.FLOAT)
    names = [target.text for target in scope.choose.sample(scope.targets(Kind.FLOAT), scope.choose.between(0, 1))]
    names += [scope.declare(Kind.FLOAT) for _ in range(2 - len(names))]
    parting = f"{scope.choose.pick(names)} = {other} if {scope.condition()}" if scope.choose.chance(60) else ""
    return lines(" = ".join([*names, value]), parting)


@SIMPLE.rule(Feature.EDGES, weight=3)
def step_past_a_bound(scope: Scope) -> str:
    """The operand is a fixnum that was just computed, and in a late round the result is not one."""
    start, operation = scope.choose.pick(LAST_STEPS)
    name = scope.declare(Kind.INTEGER)
    lag = f"({scope.round} - {scope.program.late_round()})"
    return lines(
        f"{name} = {start} {'+' if start > 0 else '-'} {lag}", scope.store(operation.format(name), Kind.INTEGER)
    )


@SIMPLE.rule(Feature.GLOBALS)
def update_global(scope: Scope) -> str:
    scope = evolve(scope, wanted=scope.any_kind())
    return f"{shared(scope, '$g').text} {scope.choose.pick(('=', '+='))} {scope.number()}"


@SIMPLE.rule(Feature.EDGES)
def show_operation(scope: Scope) -> str:
    left, right = (operand(scope.atom(scope.any_kind())) for _ in range(2))
    return f"p({left} {scope.choose.pick(_OPERATORS)} {right})"


@SIMPLE.rule(Feature.EDGES, weight=6)
def show_close_operations(scope: Scope) -> str:
    left, right = scope.new_name(Kind.FLOAT), scope.new_name(Kind.FLOAT)
    operations = (f"{left} {operator} {right}" for operator in scope.choose.sample(_OPERATORS, 3))
    return lines(f"{left}, {right} = {commas(close_operands(scope))}", f"p({commas(operations)})")


@COMPOUND.rule(Feature.MANY_FLOATS, weight=4, when=lambda scope: scope.repeats < 3 and len(scope.variables) < 9)
def many_floats(scope: Scope) -> str:
    """They are all live across the statement in the middle; the greatest count is past any register pool."""
    seed = operand(scope.atom(Kind.FLOAT))
    names = [scope.declare(Kind.FLOAT) for _ in range(scope.choose.pick((3, 4, 6, 9, 16)))]
    scope.program.work += scope.repeats * len(names) * 2
    values = (f"{seed} + {index}.5" for index in range(len(names)))
    return lines(f"{commas(names)} = {commas(values)}", scope.statement(scope.size), scope.store(" - ".join(names)))
