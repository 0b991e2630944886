"""A generated method's parameter list."""

from attrs import frozen

from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.text import commas

FORWARDERS = ("...", "*, **, &", "*all, **named, &block")  # each takes any arguments, and passes them on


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
