"""Small methods that run a block in a special way: under an `ensure`, or only if they are given one."""

from refjit.differential.generator.environment import CONDITION, SIMPLE, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.text import closed, lines

# Each has a place for how it runs its block.
_WRAPPERS = (
    "{}\nensure\n$left += 1",
    "x = begin\n{}\nensure\n$left += 1\nend\nx - 1",
    "{}\nrescue IndexError\n0.5",
    "{} - 1",
)


def _wrapper(env: Environment, run: str) -> str:
    name = env.program.name("wrap")
    env.program.once("$left", lambda: "$left = 0")
    env.program.definitions.append(closed(f"def {name}(x)", env.choose.pick(_WRAPPERS).format(run)))
    return name


@SIMPLE.rule(Feature.YIELD, weight=5, when=lambda env: env.may_call)
def leave_through_callees(env: Environment) -> str:
    """A block jumps out through one or two frames, which may have handlers."""
    name = _wrapper(env, "yield(x)")
    if env.choose.chance(30):
        name = _wrapper(env, f"{name}(x) {{ |y| yield(y) }}")
    inner = env.block(1)
    item, jump = inner.declare(Kind.FLOAT), env.choose.pick(("break", *inner.jumps))
    block = f"{jump} {inner.operand(Kind.FLOAT)} if {inner.condition()}; {item}"
    return lines(env.store(f"{name}({env.atom(Kind.FLOAT)}) {{ |{item}| {block} }}"), "p($left)")


@SIMPLE.rule(Feature.YIELD, weight=3, when=lambda env: env.may_call)
def optional_block(env: Environment) -> str:
    """One method is called with a block and without, from two sites or from one."""
    test = env.choose.pick(("block_given?", "block_given?", "defined?(yield)", "proc { block_given? }.call"))
    name, value = _wrapper(env, f"({test} ? yield(x) : x)"), env.atom(Kind.FLOAT)
    block, condition = f"{{ |x| x - {env.operand(Kind.FLOAT)} }}", env.condition()
    if env.has(Feature.PROCS, 60):
        return env.store(f"{name}({value}, &({condition} ? nil : proc {block}))")
    return env.store(f"({condition} ? {name}({value}) : {name}({value}) {block})")


@CONDITION.rule(weight=3, when=lambda env: env.yielder)
def block_is_given(env: Environment) -> str:
    return "block_given?"
