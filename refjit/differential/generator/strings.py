"""Strings that are built, shared, changed in place and measured."""

from refjit.differential.generator.environment import CONDITION, SIMPLE, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.text import lines

_MEASURES = ("{}.size", "{}.bytesize", "({}.getbyte(0) || 0)")
# Of a String `s` and another `t`. None can make one grow faster than by a piece at a time.
_CHANGES = (
    '{s} << "é"',
    "{s} << 65",
    '{s} << "#{{{number}}}"',
    '{s} += "b"',
    "{s} = {t}",
    "{s}.replace({t})",
    "{s}.setbyte(-1, 98) if {s}.ascii_only? && !{s}.empty?",
    "{s}.chop!",
    "{s}.clear",
)


def _strings(env: Environment) -> list[str]:
    return [variable.text for variable in env.visible(Kind.STRING)]


@SIMPLE.rule(Feature.STRINGS, weight=6, when=lambda env: env.untraced)
def change_string(env: Environment) -> str:
    opening = ""
    if not _strings(env) or env.choose.chance(25):
        value = env.choose.pick(('+"ab"', '+""', f'"é#{{{env.atom(env.any_kind())}}}"'))
        opening = f"{env.declare(Kind.STRING)} = {value}"
        env.declare(Kind.INTEGER, env.choose.pick(_MEASURES).format(_strings(env)[-1]), writable=False)
    text, other = env.choose.pick(_strings(env)), env.choose.pick(_strings(env))
    change = env.choose.pick(_CHANGES).format(s=text, t=other, number=env.atom(env.any_kind()))
    freezing = f"{text}.freeze if {env.in_one_round()}" if env.has(Feature.FREEZING, 50) else ""
    guard = f" if {env.condition()}" if env.choose.chance(40) else ""
    return lines(opening, freezing, f"({change}){guard}", f"p({other})")


@CONDITION.rule(weight=4, when=_strings)
def test_string(env: Environment) -> str:
    test = env.choose.pick(("{0}.empty?", "{0} == {1}", "{0}.equal?({1})", '{0} != "ab"', "{0}.frozen?"))
    return test.format(env.choose.pick(_strings(env)), env.choose.pick(_strings(env)))
