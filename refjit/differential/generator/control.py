"""Branches, loops, blocks and non-local exits.

Every loop has a literal bound and a counter that nothing else writes, so every program ends.
"""

from attrs import evolve

from refjit.differential.generator.environment import COMPOUND, SIMPLE, Build, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.objects import value_of
from refjit.differential.generator.text import clause, closed, commas, lines

_ITERATOR_WORK = 6  # of one turn of `times`, which is written in Ruby
_RAISE = "raise ArgumentError, {}.inspect"


def _split_in_two(env: Environment) -> tuple[Environment, Environment]:
    """Most of the statements for the first, and at least one for each."""
    second = env.choose.between(1, max(1, env.size // 3))
    return env.nested(max(1, env.size - second)), env.nested(second)


@COMPOUND.rule()
def sequence(env: Environment) -> str:
    return lines(env.statement(1), env.body())


@COMPOUND.rule()
def branch(env: Environment) -> str:
    first, second = _split_in_two(env)
    if env.choose.chance(50):
        return closed(f"unless {env.rarely()}" if env.size > 2 else f"if {env.condition()}", first.body())
    return lines(clause(f"if {env.condition()}", second.body()), closed("else", first.body()))


@COMPOUND.rule(Feature.MERGES, when=lambda env: env.size < 5)
def case(env: Environment) -> str:
    arms = (clause(header, env.nested(1).body()) for header in ("when 0", "when 1, 3", "else"))
    return lines(f"case {env.counter or env.round} % {env.choose.between(2, 5)}", *arms, "end")


@COMPOUND.rule(Feature.PATTERNS, weight=4, when=lambda env: env.size < 5)
def case_in(env: Environment) -> str:
    matched, otherwise = _split_in_two(env)
    values = env.number(Kind.FLOAT), env.atom(env.any_kind())
    subject, pattern = env.choose.pick(
        (("[{1}, {0}]", "[Float, {}]"), ("{{ a: {0}, b: {1} }}", "{{ a: {}, b: Float }}"), ("{0}", "Float => {}"))
    )
    arm = clause(f"in {pattern.format(matched.declare(Kind.FLOAT))}", matched.body())
    return lines(f"case ({subject.format(*values)})", arm, closed("else", otherwise.body()))


def _iterations(env: Environment) -> int:
    return env.choose.pick([count for count in (2, 2, 2, 3, 2, 4) if count == 2 or env.affords(count)])


def _counting(env: Environment) -> Environment:
    return evolve(env, counter=env.declare(Kind.INTEGER, env.program.name("i"), writable=False))


@COMPOUND.rule(Feature.WHILE, weight=8, when=lambda env: env.affords(2))
def while_loop(env: Environment) -> str:
    count = _iterations(env)
    counts_first = env.choose.chance(40)  # only then can `next` not skip the count
    inner = _counting(env.block(count, ("next", "break") if counts_first else ("break",)))
    counter = str(inner.counter)
    step = f"{counter} = {env.program.successor(counter)}"
    body = (step, inner.body()) if counts_first else (inner.body(), step)
    test = env.choose.pick((f"while {counter} < {count}", f"until {counter} == {count}"))
    return lines(f"{counter} = 0", f"{closed('begin', *body)} {test}" if env.choose.chance(15) else closed(test, *body))


@COMPOUND.rule(Feature.WHILE, weight=9, when=lambda env: env.affords(4) and env.size <= 2)
def two_loops(env: Environment) -> str:
    """One inside the other, or one after the other. Even a small program then has both."""
    if env.choose.chance(40):
        return lines(while_loop(evolve(env, size=1)), while_loop(evolve(env, size=1)))
    inner = _counting(env.block(2, ("break",)))
    counter = str(inner.counter)
    step = f"{counter} = {env.program.successor(counter)}"
    return lines(f"{counter} = 0", closed(f"while {counter} < 2", while_loop(inner), step))


@COMPOUND.rule(Feature.BLOCKS, weight=10, when=lambda env: env.affords(2))
def counting_block(env: Environment) -> str:
    count = _iterations(env)
    inner = _counting(env.block(count))
    iterators = f"{count}.times", f"{count}.times", f"1.upto({count})", f"(0...{count}).each", f"{count}.downto(1)"
    varying = f"(0...({count} - ({env.round} & 1))).each"
    env.program.work += inner.repeats * _ITERATOR_WORK
    if env.choose.chance(10):  # its locals are those of the frame around it
        return closed(f"for {inner.counter} in 0...{count}", inner.body())
    return block_body(f"{env.choose.pick((*iterators, varying))} do |{inner.counter}|", inner)


@COMPOUND.rule(Feature.BLOCKS, weight=2, when=lambda env: env.affords(2))
def spreading_block(env: Environment) -> str:
    rows = f"[{commas(value_of(env, Kind.ARRAY) for _ in range(2))}]"
    inner = env.block(2)
    env.program.work += inner.repeats * 2 * _ITERATOR_WORK
    parameters = env.choose.pick(("{}, {}", "{}, {}", "({}, {})", "{}, {} = 0.5, *_"))
    return block_body(
        f"{rows}.each do |{parameters.format(inner.declare(Kind.FLOAT), inner.declare(Kind.FLOAT))}|", inner
    )


@COMPOUND.rule(Feature.BLOCKS, weight=4, when=lambda env: env.affords(2))
def array_block(env: Environment) -> str:
    count, kind = _iterations(env), env.any_kind()
    array = f"[{commas(env.number(kind) for _ in range(count))}]"
    inner = env.block(count)
    env.program.work += inner.repeats * 2 * _ITERATOR_WORK
    item = inner.declare(kind)
    match env.choose.below(4):
        case 0:
            return block_body(f"{array}.each do |{item}|", inner)
        case 1:
            inner = _counting(inner)
            return block_body(f"{array}.each_with_index do |{item}, {inner.counter}|", inner)
        case 2:
            total = inner.declare(Kind.FLOAT)
            return env.store(block_body(f"{array}.inject(0.5) do |{total}, {item}|", inner, Kind.FLOAT))
    name = env.program.name("row")
    return lines(block_body(f"{name} = {array}.map do |{item}|", inner, kind), f"p({name}) if {env.rarely()}")


@COMPOUND.rule(Feature.JUMPS, when=lambda env: env.affords(2))
def endless_loop(env: Environment) -> str:
    count = _iterations(env)
    inner = _counting(env.block(count))
    counter = str(inner.counter)
    leave = f"break {inner.operand(Kind.FLOAT)} if {counter} == {count}"
    loop = closed("loop do", leave, f"{counter} = {env.program.successor(counter)}", inner.body())
    return lines(f"{counter} = 0", env.store(loop))


def block_body(header: str, env: Environment, result: Kind | None = None, ending: Build | None = None) -> str:
    """The body of a block or a method, up to its `end`. Some have a rescue or an ensure clause of their own."""
    ensuring = env.nested() if env.has(Feature.EXCEPTIONS, 45 if env.yielder else 8) else None
    rescuing = env.nested() if env.has(Feature.EXCEPTIONS, 30) else None
    if rescuing:
        env = evolve(env, handled=(*env.handled, _RAISE))
    main = clause(header, env.body(), ending(env) if ending else "", env.number(result) if result else "")
    rescue = clause("rescue", rescuing.show(), rescuing.atom(result)) if rescuing else ""
    return lines(main, rescue, clause("ensure", ensuring.show() or "p(0)") if ensuring else "", "end")


@SIMPLE.rule(Feature.JUMPS, weight=8, when=lambda env: env.jumps)
def jump(env: Environment) -> str:
    return f"{env.choose.pick(env.jumps)} {env.operand(Kind.FLOAT)} if {env.condition()}"


@SIMPLE.rule(weight=24, when=lambda env: env.handled)
def leave_for_handler(env: Environment) -> str:
    return f"{env.choose.pick(env.handled).format(env.operand(Kind.FLOAT))} if {env.condition()}"


@SIMPLE.rule(Feature.EXCEPTIONS)
def late_raise(env: Environment) -> str:
    return f"raise IndexError if {env.in_one_round()}"


@COMPOUND.rule(Feature.EXCEPTIONS, weight=4)
def begin_rescue(env: Environment) -> str:
    protected, handler = _split_in_two(env)
    rescue = env.choose.pick(("rescue", "rescue ArgumentError, TypeError", "rescue StandardError"))
    return lines(
        clause("begin", evolve(protected, handled=(*env.handled, _RAISE)).body()),
        clause(rescue, handler.body(), handler.show()),
        clause("else", env.nested(1).body()) if env.choose.chance(20) else "",
        "end",
    )


@COMPOUND.rule(Feature.EXCEPTIONS, weight=3)
def begin_ensure(env: Environment) -> str:
    protected, cleanup = _split_in_two(env)
    return lines(clause("begin", protected.body()), closed("ensure", cleanup.body(), cleanup.show()))


@COMPOUND.rule(Feature.EXCEPTIONS, when=lambda env: env.affords(2))
def begin_retry(env: Environment) -> str:
    inner = _counting(evolve(env.nested(), repeats=env.repeats * 2, handled=(*env.handled, _RAISE)))
    tries = str(inner.counter)
    attempt = clause("begin", f"{tries} = {env.program.successor(tries)}", inner.body())
    return lines(f"{tries} = 0", attempt, closed("rescue", f"retry if {tries} < 2"))


@COMPOUND.rule(Feature.THROW, weight=4)
def catch(env: Environment) -> str:
    tag = env.program.name(":tag")
    inner = evolve(env.block(1), handled=(*env.handled, f"throw {tag}, {{}}"))
    return env.store(block_body(f"catch({tag}) do", inner, Kind.FLOAT))
