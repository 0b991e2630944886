"""Inherited methods: one body of source, run with many classes of self."""

from refjit.differential.generator.environment import SIMPLE, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.text import closed, commas, lines

# What the inherited method does with `part`, which each class answers in its own way, and with `@kept`.
_BODIES = (
    "@kept = x - part",
    "2.times { x -= part }\nx - @kept",
    "x -= part\nyield if block_given?\nx - part",
)
# What happens to one member of the family, late, and perhaps while its inherited method is running.
_CHANGES = (
    "{0}.define_singleton_method(:part) {{ {1} }}",
    "{0}.class.class_eval {{ def part = {1} }}",
    "{0}.class.alias_method(:part, :kept)",
    "{0}.kept = {1}",
    "{0}.class.class_eval {{ def equal?(other) = true }}",  # an intrinsic: evicts a body, not its caller
    "{0}.class.superclass.class_eval {{ def equal?(other) = true }}",
)
_MIDWAY = ("{}.extend({})", "{}.extend({})", "{}.adopt({})", "def ({}).part() = (2)", "{}.singleton_class.include({})")


@SIMPLE.rule(Feature.POLYMORPHISM, weight=14, when=lambda env: env.may_call and env.repeats == 1 and env.untraced)
def call_inherited_method(env: Environment) -> str:
    """The family's sizes lie on both sides of the limits on a site's ways and on a method's bodies."""
    program, choose = env.program, env.choose
    base, family, size = program.name("Base"), program.name("FAMILY"), choose.pick((2, 3, 3, 5, 10))
    parts = commas(env.literal(Kind.FLOAT) for _ in range(3))
    heir = f'Class.new({base}) {{ class_eval("def part = #{{[{parts}][k % 3]}}") }}'
    program.definitions += [
        closed(
            f"class {base}",
            "attr_accessor :kept",
            f"def initialize(padded) = (@pad = 0 if padded; @kept = {env.literal(Kind.FLOAT)})",
            closed("def work(x)", "return x if equal?(x)", choose.pick(_BODIES)),
        ),
        f"{family} = Array.new({size}) {{ |k| {heir}.new(k.odd?) }}",
    ]
    program.work += 2 * size
    change = choose.pick(_CHANGES).format(f"{family}[{choose.below(size)}]", env.literal(Kind.FLOAT))
    change += f" if {env.in_one_round()}"
    total, first = program.name("x"), env.atom(Kind.FLOAT)
    during = choose.chance(50)
    visit = f"{total} = one.work({total}){f' {{ {change} }}' * during} - one.kept"
    text = lines(f"{total} = {first}", "" if during else change, f"{family}.each {{ |one| {visit} }}")
    env.declare(Kind.FLOAT, total)
    return text


@SIMPLE.rule(Feature.SINGLETONS, weight=6, when=lambda env: env.may_call and env.affords(1) and env.untraced)
def change_class_midway(env: Environment) -> str:
    """A new object gets a singleton class between two calls on it, as self or as a local."""
    program, choose = env.program, env.choose
    cls, module, subject = program.name("Mutable"), program.name("Trait"), choose.pick(("self", "self", "other"))
    change = choose.pick(_MIDWAY).format(subject, module) + choose.pick(("", "", " if n & 1 == 1"))
    work = closed("def work(n, other)", f"x = {subject}.part + n", change, f"x - {subject}.part")
    program.definitions += [
        closed(f"module {module}", f"def part = {env.literal(env.any_kind())} - super"),
        closed(f"class {cls}", f"def part = {env.literal(Kind.FLOAT)}", "def adopt(trait) = extend(trait)", work),
    ]
    program.work += 4 * env.repeats
    return env.store(f"{cls}.new.work({env.round}, {cls}.new)")
