"""Statements that move numbers between places."""

from attrs import evolve

from refjit.differential.generator.environment import COMPOUND, SIMPLE, Build, Environment
from refjit.differential.generator.expressions import COMPARISONS, close_operands, shared, surprise
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import LAST_STEPS, LOOKALIKES, NUMERIC, Kind
from refjit.differential.generator.text import commas, lines, operand

_OPERATORS = ("*", "+", "-", "<=>", *COMPARISONS)


def declarations(env: Environment, count: int) -> str:
    """New locals, some of them constant-valued."""
    kinds = [env.any_kind() for _ in range(count)]
    values = [_initial(env, kind) for kind in kinds]
    return f"{commas(env.declare(kind) for kind in kinds)} = {commas(values)}" if count else ""


def _initial(env: Environment, kind: Kind) -> str:
    if env.choose.chance(15):  # as in `sum = 0`, which a Float is then added to
        return env.atom(Kind.INTEGER)
    return env.choose.pick((env.literal, env.number, env.computed))(kind)


@SIMPLE.rule(weight=8)
def update(env: Environment) -> str:
    kind = env.any_kind()
    return env.store(env.number(kind), kind)


@SIMPLE.rule(weight=4, when=Environment.targets)
def update_on_some_paths(env: Environment) -> str:
    target = env.target()
    value = env.literal(target.kind) if env.choose.chance(50) else env.number(target.kind)
    return f"{target.text} = {value} {env.choose.pick(('if', 'if', 'unless'))} {env.condition()}"


@SIMPLE.rule(Feature.TYPE_CHANGES, weight=6, when=Environment.targets)
def change_type(env: Environment) -> str:
    target = env.target()
    return f"{target.text} = {surprise(env, target.kind)} if {env.rarely()}"


@SIMPLE.rule(Feature.MERGES, weight=5)
def merge_constants(env: Environment) -> str:
    kind = env.any_kind()
    first, second = env.choose.sample(env.choose.pick(LOOKALIKES[kind]), 2)
    condition = env.condition()
    name = env.declare(kind)
    return lines(f"{name} = {first}", f"{name} = {second} if {condition}")


@SIMPLE.rule(Feature.MERGES, weight=3)
def merge_with_nil(env: Environment) -> str:
    kind = env.any_kind()
    value, condition, fallback = env.number(kind), env.condition(), env.atom(kind)
    name = env.declare(kind)
    return lines(f"{name} = nil", f"{name} = {value} if {condition}", f"{name} ||= {fallback}")


@SIMPLE.rule(Feature.MERGES, weight=4)
def seldom_assigned(env: Environment) -> str:
    """A local that is nil only because nothing has written it, in a slot that an earlier frame may have used."""
    value, condition = env.number(Kind.FLOAT), env.choose.pick(("false", env.rarely(), env.condition()))
    name = env.program.name("unset")
    read = env.declare(Kind.FLOAT, f"({name} || 0.25)", writable=False)
    return lines(f"{name} = {value} if {condition}", env.store(read))


@SIMPLE.rule(Feature.MERGES, weight=8)
def merge_numbers(env: Environment) -> str:
    """A local that has been computed with gets, on some paths, a number that may be of the other kind."""
    first = env.computed(env.choose.pick(NUMERIC))
    name = env.declare(Kind.FLOAT)
    meanwhile = env.show() if env.choose.chance(50) else ""  # a call takes it out of its register
    use = env.store(f"{name} {env.choose.pick('+-')} {env.operand(env.any_kind())}")
    change = f"{name} = {env.computed(env.any_kind())} if {env.condition()}"
    return lines(f"{name} = {first}", meanwhile, use, change)


@SIMPLE.rule(Feature.SHUFFLES, weight=10, when=lambda env: len(env.targets(Kind.FLOAT)) > 1)
def shuffle(env: Environment) -> str:
    """A rotation, in which a value may be replaced by a copy or a constant."""
    names = [target.text for target in env.choose.sample(env.targets(Kind.FLOAT), env.choose.between(2, 4))]
    values = [env.atom(Kind.FLOAT) if env.choose.chance(20) else name for name in names[1:] + names[:1]]
    guard = f" if {env.condition()}" if env.choose.chance(50) else ""
    return f"{commas(names)} = {commas(values)}{guard}"


@SIMPLE.rule(Feature.SHUFFLES, weight=8)
def rotate_on_some_paths(env: Environment) -> str:
    """Floats that are unboxed on both edges of a merge, in each other's places."""
    seed, condition = env.computed(Kind.FLOAT), env.choose.pick((env.condition(), f"{env.round} & 1 == 1"))
    first, *rest = names = [env.declare(Kind.FLOAT) for _ in range(env.choose.between(2, 3))]
    others = (f"{name} = {first} * {index}.5" for index, name in enumerate(rest))
    rotation = f"{commas(names)} = {commas([*rest, first])} if {condition}"
    return lines(f"{first} = {seed}", *others, rotation, env.store(" - ".join(names)))


@SIMPLE.rule(Feature.SHUFFLES, weight=8, when=lambda env: env.counter and len(env.locals()) > 1)
def pass_along(env: Environment) -> str:
    """Each turn of the loop takes a value one local further, so that the types settle slowly."""
    targets = env.choose.sample(env.locals(), env.choose.between(2, 4))
    names = [target.text for target in sorted(targets, key=lambda target: target.kind is Kind.INTEGER)]
    kind = Kind.INTEGER if any(target.kind is Kind.INTEGER for target in targets) else Kind.FLOAT
    return f"{commas(names)} = {commas([*names[1:], env.number(kind)])}"


@COMPOUND.rule(Feature.SHUFFLES, weight=4, when=lambda env: env.counter is None and len(env.variables) < 6)
def equal_locals(env: Environment) -> str:
    value = env.atom(env.any_kind())
    return lines(" = ".join([*(env.declare(Kind.FLOAT) for _ in range(3)), value]), env.statement(env.size + 1))


@SIMPLE.rule(Feature.SHUFFLES, weight=8)
def copy(env: Environment) -> str:
    """Two places get one value, and may then differ on some paths."""
    value, other = env.choose.pick((env.computed, env.computed, env.number))(Kind.FLOAT), env.atom(Kind.FLOAT)
    names = [target.text for target in env.choose.sample(env.targets(Kind.FLOAT), env.choose.between(0, 1))]
    names += [env.declare(Kind.FLOAT) for _ in range(2 - len(names))]
    divergence = f"{env.choose.pick(names)} = {other} if {env.condition()}" if env.choose.chance(60) else ""
    return lines(" = ".join([*names, value]), divergence)


@SIMPLE.rule(Feature.EDGES, weight=3)
def step_past_a_bound(env: Environment) -> str:
    """The operand is a fixnum that was just computed, and in a late round the result is not one."""
    start, operation = env.choose.pick(LAST_STEPS)
    name = env.declare(Kind.INTEGER)
    lag = f"({env.round} - {env.program.late_round()})"
    return lines(f"{name} = {start} {'+' if start > 0 else '-'} {lag}", env.store(operation.format(name), Kind.INTEGER))


@SIMPLE.rule(Feature.GLOBALS)
def update_global(env: Environment) -> str:
    env = evolve(env, wanted=env.any_kind())
    return f"{shared(env, '$g').text} {env.choose.pick(('=', '+='))} {env.number()}"


@SIMPLE.rule(Feature.EDGES)
def show_operation(env: Environment) -> str:
    left, right = (operand(env.atom(env.any_kind())) for _ in range(2))
    return f"p({left} {env.choose.pick(_OPERATORS)} {right})"


@SIMPLE.rule(Feature.EDGES, weight=6)
def show_close_operations(env: Environment) -> str:
    left, right = env.new_name(Kind.FLOAT), env.new_name(Kind.FLOAT)
    operations = (f"{left} {operator} {right}" for operator in env.choose.sample(_OPERATORS, 3))
    return lines(f"{left}, {right} = {commas(close_operands(env))}", f"p({commas(operations)})")


def _has_few_locals(env: Environment) -> bool:
    return env.repeats < 3 and len(env.variables) < 9


def _live_across(env: Environment, middle: Build) -> str:
    """Floats that are all live across a statement. Their counts lie on both sides of each register pool's size."""
    seed = env.choose.pick((env.atom, env.computed, env.computed, env.computed))(Kind.FLOAT)
    first, *rest = [env.declare(Kind.FLOAT) for _ in range(env.choose.pick((3, 4, 6, 9, 10, 12, 14, 16)))]
    env.program.work += env.repeats * len(rest) * 2
    others = (f"{name} = {first} + {index}.5" for index, name in enumerate(rest))
    return lines(f"{first} = {seed}", *others, middle(env), env.store(" - ".join([first, *rest])))


@COMPOUND.rule(Feature.MANY_FLOATS, weight=3, when=_has_few_locals)
def many_floats(env: Environment) -> str:
    return _live_across(env, lambda env: env.statement(env.size))


@SIMPLE.rule(Feature.MANY_FLOATS, weight=5, when=_has_few_locals)
def floats_across_a_call(env: Environment) -> str:
    return _live_across(env, Environment.show)


@COMPOUND.rule(Feature.WIDE_FRAMES, weight=1, when=lambda env: env.repeats == 1 and len(env.variables) < 9)
def wide_frame(env: Environment) -> str:
    """More locals than a JIT tracks, or than a short offset reaches. The later statements see only the last few."""
    kinds = [env.any_kind() for _ in range(env.choose.between(33, 44))]
    values = [env.round if env.choose.chance(15) else env.literal(kind) for kind in kinds]
    names = [env.new_name(kind) for kind in kinds[:-4]] + [env.declare(kind) for kind in kinds[-4:]]
    env.program.work += len(names)
    total = " - ".join(env.choose.sample(names, 8))
    return lines(f"{commas(names)} = {commas(values)}", env.statement(env.size), env.store(total))
