"""Parameter lists, and the argument lists that fit them."""

from attrs import evolve, frozen

from refjit.differential.generator.grammar import Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.objects import value_of
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.shapes import USUAL_CONTAINERS
from refjit.differential.generator.text import commas


@frozen
class Parameter:
    name: str
    kind: Kind
    default: str | None = None


@frozen
class Signature:
    takes_round: bool = True  # as its first parameter, `n`; other methods read `$n`
    recursive: bool = False  # then its second is `depth`
    required: tuple[Parameter, ...] = ()
    optional: tuple[Parameter, ...] = ()
    rest: bool = False
    post: tuple[Parameter, ...] = ()
    keywords: tuple[Parameter, ...] = ()
    keyword_rest: bool = False
    takes_block: bool = False
    names_block: bool = False  # as `&block`

    def __str__(self) -> str:
        return commas(
            ["n"] * self.takes_round
            + ["depth"] * self.recursive
            + [parameter.name for parameter in self.required]
            + [f"{parameter.name} = {parameter.default}" for parameter in self.optional]
            + ["*rest"] * self.rest
            + [parameter.name for parameter in self.post]
            + [f"{parameter.name}: {parameter.default or ''}".rstrip() for parameter in self.keywords]
            + ["**options"] * self.keyword_rest
            + ["&block"] * self.names_block
        )

    def declare_in(self, scope: Scope) -> None:
        for parameter in self.required + self.optional + self.post + self.keywords:
            scope.declare(parameter.kind, parameter.name)
        if self.rest:
            scope.declare(Kind.INTEGER, "rest.size", writable=False)
            scope.declare(Kind.FLOAT, "(rest[0] || 0.5)", writable=False)
        if self.keyword_rest:
            scope.declare(Kind.FLOAT, "(options[:extra] || 1.5)", writable=False)

    def arguments(self, scope: Scope, depth: str = "0") -> list[str]:
        choose = scope.choose
        optional = self.optional[: choose.between(0, len(self.optional))]
        positional = [value_of(scope, parameter.kind) for parameter in self.required + optional]
        if self.rest and optional == self.optional:
            positional += [scope.atom(Kind.FLOAT) for _ in range(choose.below(3))]
        positional += [scope.number(parameter.kind) for parameter in self.post]
        given = [parameter for parameter in self.keywords if parameter.default is None or choose.chance(50)]
        keywords = [f"{keyword.name}: {scope.number(keyword.kind)}" for keyword in choose.sample(given, len(given))]
        if self.keyword_rest and choose.chance(60):
            keywords.append(f"extra: {scope.atom(Kind.FLOAT)}")
        if positional and scope.has(Feature.PARAMETERS, 30):
            start = choose.below(len(positional))
            positional[start:] = [_splat(scope, positional[start:])]
        if keywords and choose.chance(20):
            keywords = [f"**{{ {commas(keywords)} }}"]
        return [scope.round] * self.takes_round + [depth] * self.recursive + positional + keywords


def _splat(scope: Scope, values: list[str]) -> str:
    """Its length may change late."""
    array = f"[{commas(values)}]"
    if scope.choose.chance(40):
        late = commas(values[:-1] if scope.choose.chance(50) else [*values, scope.literal(Kind.FLOAT)])
        return f"*({scope.in_one_round()} ? [{late}] : {array})"
    return f"*{array}"


def draw_signature(caller: Scope, *, takes_block: bool, recursive: bool) -> Signature:
    choose = caller.choose
    inside = Scope(caller.program, may_call=False, height=1)  # a default sees the parameters before it

    def parameters(most: int, *, defaults: int = 0) -> tuple[Parameter, ...]:
        drawn = []
        for _ in range(choose.between(0, most)):
            kind = caller.any_kind()
            value = inside.operand if inside.untraced else inside.literal
            default = value(kind) if choose.chance(defaults) else None
            drawn.append(Parameter(inside.declare(kind, writable=False), kind, default))
        return tuple(drawn)

    shared = [choose.pick(USUAL_CONTAINERS)] * choose.between(1, 2) if caller.has(Feature.OBJECTS, 60) else []
    signature = Signature(
        required=parameters(2) + tuple(Parameter(caller.new_name(kind), kind) for kind in shared),
        recursive=recursive,
        takes_block=takes_block,
        names_block=takes_block and choose.chance(60 if caller.has(Feature.PROCS) else 10),
    )
    if not caller.has(Feature.PARAMETERS, 75):
        return signature
    optional, rest = parameters(2, defaults=100), choose.chance(40)
    return evolve(
        signature,
        optional=optional,
        rest=rest,
        post=parameters(1) if rest else (),
        keywords=parameters(2, defaults=70),
        keyword_rest=choose.chance(20),
    )
