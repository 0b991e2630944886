"""Branches, loops, blocks and non-local exits.

Every loop has a literal bound and a counter that nothing else writes, so every program ends.
"""

from attrs import evolve

from refjit.differential.generator.grammar import COMPOUND, SIMPLE, Build, Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.objects import value_of
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import clause, closed, commas, lines

_ITERATOR_WORK = 6  # of one turn of `times`, which is written in Ruby
_RAISE = "raise ArgumentError, {}.inspect"


def _two_scopes(scope: Scope) -> tuple[Scope, Scope]:
    """Most of the statements for the first, and at least one for each."""
    second = scope.choose.between(1, max(1, scope.size // 3))
    return scope.nested(max(1, scope.size - second)), scope.nested(second)


@COMPOUND.rule()
def sequence(scope: Scope) -> str:
    return lines(scope.statement(1), scope.body())


@COMPOUND.rule()
def branch(scope: Scope) -> str:
    first, second = _two_scopes(scope)
    if scope.choose.chance(50):
        return closed(f"unless {scope.rarely()}" if scope.size > 2 else f"if {scope.condition()}", first.body())
    return lines(clause(f"if {scope.condition()}", second.body()), closed("else", first.body()))


@COMPOUND.rule(Feature.MERGES, when=lambda scope: scope.size < 5)
def case(scope: Scope) -> str:
    arms = (clause(header, scope.nested(1).body()) for header in ("when 0", "when 1, 3", "else"))
    return lines(f"case {scope.counter or scope.round} % {scope.choose.between(2, 5)}", *arms, "end")


@COMPOUND.rule(Feature.PATTERNS, weight=4, when=lambda scope: scope.size < 5)
def case_in(scope: Scope) -> str:
    matched, otherwise = _two_scopes(scope)
    values = scope.number(Kind.FLOAT), scope.atom(scope.any_kind())
    subject, pattern = scope.choose.pick(
        (("[{1}, {0}]", "[Float, {}]"), ("{{ a: {0}, b: {1} }}", "{{ a: {}, b: Float }}"), ("{0}", "Float => {}"))
    )
    arm = clause(f"in {pattern.format(matched.declare(Kind.FLOAT))}", matched.body())
    return lines(f"case ({subject.format(*values)})", arm, closed("else", otherwise.body()))


def _iterations(scope: Scope) -> int:
    return scope.choose.pick([count for count in (2, 2, 2, 3, 2, 4) if scope.affords(count)])


def _counting(scope: Scope) -> Scope:
    return evolve(scope, counter=scope.declare(Kind.INTEGER, scope.program.name("i"), writable=False))


@COMPOUND.rule(Feature.WHILE, weight=8, when=lambda scope: scope.affords(2))
def while_loop(scope: Scope) -> str:
    count = _iterations(scope)
    counts_first = scope.choose.chance(40)  # only then can `next` not skip the count
    inner = _counting(scope.block(count, ("next", "break") if counts_first else ("break",)))
    counter = str(inner.counter)
    step = f"{counter} = {scope.program.successor(counter)}"
    body = (step, inner.body()) if counts_first else (inner.body(), step)
    test = scope.choose.pick((f"while {counter} < {count}", f"until {counter} == {count}"))
    return lines(
        f"{counter} = 0", f"{closed('begin', *body)} {test}" if scope.choose.chance(15) else closed(test, *body)
    )


@COMPOUND.rule(Feature.BLOCKS, weight=10, when=lambda scope: scope.affords(2))
def counting_block(scope: Scope) -> str:
    count = _iterations(scope)
    inner = _counting(scope.block(count))
    iterators = f"{count}.times", f"{count}.times", f"1.upto({count})", f"(0...{count}).each", f"{count}.downto(1)"
    varying = f"(0...({count} - ({scope.round} & 1))).each"
    scope.program.work += inner.repeats * _ITERATOR_WORK
    if scope.choose.chance(10):  # its locals are those of the frame around it
        return closed(f"for {inner.counter} in 0...{count}", inner.body())
    return block_body(f"{scope.choose.pick((*iterators, varying))} do |{inner.counter}|", inner)


@COMPOUND.rule(Feature.BLOCKS, weight=2, when=lambda scope: scope.affords(2))
def spreading_block(scope: Scope) -> str:
    rows = f"[{commas(value_of(scope, Kind.ARRAY) for _ in range(2))}]"
    inner = scope.block(2)
    scope.program.work += inner.repeats * 2 * _ITERATOR_WORK
    parameters = scope.choose.pick(("{}, {}", "{}, {}", "({}, {})", "{}, {} = 0.5, *_"))
    return block_body(
        f"{rows}.each do |{parameters.format(inner.declare(Kind.FLOAT), inner.declare(Kind.FLOAT))}|", inner
    )


@COMPOUND.rule(Feature.BLOCKS, weight=4, when=lambda scope: scope.affords(2))
def array_block(scope: Scope) -> str:
    count, kind = _iterations(scope), scope.any_kind()
    array = f"[{commas(scope.number(kind) for _ in range(count))}]"
    inner = scope.block(count)
    scope.program.work += inner.repeats * 2 * _ITERATOR_WORK
    item = inner.declare(kind)
    match scope.choose.below(4):
        case 0:
            return block_body(f"{array}.each do |{item}|", inner)
        case 1:
            inner = _counting(inner)
            return block_body(f"{array}.each_with_index do |{item}, {inner.counter}|", inner)
        case 2:
            total = inner.declare(Kind.FLOAT)
            return scope.store(block_body(f"{array}.inject(0.5) do |{total}, {item}|", inner, Kind.FLOAT))
    name = scope.program.name("row")
    return lines(block_body(f"{name} = {array}.map do |{item}|", inner, kind), f"p({name}) if {scope.rarely()}")


@COMPOUND.rule(Feature.JUMPS, when=lambda scope: scope.affords(2))
def endless_loop(scope: Scope) -> str:
    count = _iterations(scope)
    inner = _counting(scope.block(count))
    counter = str(inner.counter)
    leave = f"break {inner.operand(Kind.FLOAT)} if {counter} == {count}"
    loop = closed("loop do", leave, f"{counter} = {scope.program.successor(counter)}", inner.body())
    return lines(f"{counter} = 0", scope.store(loop))


def block_body(header: str, scope: Scope, result: Kind | None = None, ending: Build | None = None) -> str:
    """The body of a block or a method, up to its `end`. Some have a rescue clause of their own."""
    rescuing = scope.nested() if scope.has(Feature.EXCEPTIONS, 30) else None
    if rescuing:
        scope = evolve(scope, handled=(*scope.handled, _RAISE))
    main = clause(header, scope.body(), ending(scope) if ending else "", scope.number(result) if result else "")
    if rescuing is None:
        return lines(main, "end")
    return lines(main, closed("rescue", rescuing.show(), rescuing.atom(result)))


@SIMPLE.rule(Feature.JUMPS, weight=8, when=lambda scope: scope.jumps)
def jump(scope: Scope) -> str:
    return f"{scope.choose.pick(scope.jumps)} {scope.operand(Kind.FLOAT)} if {scope.condition()}"


@SIMPLE.rule(weight=24, when=lambda scope: scope.handled)
def leave_for_handler(scope: Scope) -> str:
    return f"{scope.choose.pick(scope.handled).format(scope.operand(Kind.FLOAT))} if {scope.condition()}"


@SIMPLE.rule(Feature.EXCEPTIONS)
def late_raise(scope: Scope) -> str:
    return f"raise IndexError if {scope.in_one_round()}"


@COMPOUND.rule(Feature.EXCEPTIONS, weight=4)
def begin_rescue(scope: Scope) -> str:
    protected, handler = _two_scopes(scope)
    rescue = scope.choose.pick(("rescue", "rescue ArgumentError, TypeError", "rescue StandardError"))
    return lines(
        clause("begin", evolve(protected, handled=(*scope.handled, _RAISE)).body()),
        clause(rescue, handler.body(), handler.show()),
        clause("else", scope.nested(1).body()) if scope.choose.chance(20) else "",
        "end",
    )


@COMPOUND.rule(Feature.EXCEPTIONS, weight=3)
def begin_ensure(scope: Scope) -> str:
    protected, cleanup = _two_scopes(scope)
    return lines(clause("begin", protected.body()), closed("ensure", cleanup.body(), cleanup.show()))


@COMPOUND.rule(Feature.EXCEPTIONS, when=lambda scope: scope.affords(2))
def begin_retry(scope: Scope) -> str:
    inner = _counting(evolve(scope.nested(), repeats=scope.repeats * 2, handled=(*scope.handled, _RAISE)))
    tries = str(inner.counter)
    attempt = clause("begin", f"{tries} = {scope.program.successor(tries)}", inner.body())
    return lines(f"{tries} = 0", attempt, closed("rescue", f"retry if {tries} < 2"))


@COMPOUND.rule(Feature.THROW, weight=4)
def catch(scope: Scope) -> str:
    tag = scope.program.name(":tag")
    inner = evolve(scope.block(1), handled=(*scope.handled, f"throw {tag}, {{}}"))
    return scope.store(block_body(f"catch({tag}) do", inner, Kind.FLOAT))
