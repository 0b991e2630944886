"""The shapes of an argument list, and of the block that goes with it."""

from refjit.differential.generator.features import Feature
from refjit.differential.generator.sites.site import ARGUMENTS, BLOCK, Operand, Site
from refjit.differential.generator.sites.values import ARRAY, INTEGER, PROC
from refjit.differential.generator.text import commas

_FLAGGED = "Hash.ruby2_keywords_hash({ k: 1 })"
_NO_ITEMS = Operand("[]", ("[1]", "[1, 2]", "[{}]", "[{ k: 1 }]", "[].freeze", "List0[]", "ToA0.new"), ("nil", "2"))
_NO_KEYWORDS = Operand("{}", ("{ k: 1 }", '{ "k" => 1 }', "{}.freeze", "ToHash0.new"), ("nil", "2"))
_NO_BLOCK = Operand("nil", ("proc { 1 }", "lambda { |x| x }", ":to_s", "ToProc0.new"), ("2",))


def _positional(site: Site, operands: list[Operand] | None = None) -> list[str]:
    return [site.bind(operand) for operand in (site.arguments if operands is None else operands)]


def _keywords(site: Site) -> list[str]:
    return [f"{name}: {site.bind(operand, literals=50)}" for name, operand in site.keywords.items()]


def _pass(site: Site, *passed: str) -> str:
    site.passed += passed
    return ""


def _collection(site: Site, brackets: str, items: list[str], others: list[list[str]], edges: tuple[str, ...]) -> str:
    """An operand that is an Array or a Hash. It gets hot on the items, or on one of the other lists."""
    usual, *rest = (brackets.format(commas(each)) for each in (items, *others))
    if site.choose.chance(15):
        usual, rest[0] = rest[0], usual
    return site.bind(Operand(usual, (*rest, f"{usual}.freeze", *edges), ("nil", "2")), literals=15)


def _splat(site: Site, operands: list[Operand]) -> str:
    items = [operand.usual for operand in operands]
    if site.choose.chance(30):  # built at the site, so its length is known
        return f"*[{commas(_positional(site, operands))}]"
    others = [items[:-1], [*items, "1"], [], [*items, "{}"], [*items, "{ k: 1 }"], [*items, *"123456789"]]
    if site.has(Feature.KEYWORDS) and site.choose.chance(30):
        others.append([*items, _FLAGGED])
    for index, operand in enumerate(operands):
        for edge in site.choose.sample(site.allowed(operand.edges or operand.strangers), 3):
            others.append([*items[:index], edge, *items[index + 1 :]])
    return "*" + _collection(site, "[{}]", items, others, (f"List0[{commas(items)}]", "ToA0.new"))


def _double_splat(site: Site, keywords: dict[str, Operand]) -> str:
    pairs = [f"{name}: {operand.usual}" for name, operand in keywords.items()]
    others = [pairs[1:], [], pairs[::-1], [*pairs, "other: 1"], [*pairs, '"k" => 1']]
    return "**" + _collection(site, "{{ {} }}", pairs, others, ("ToHash0.new",))


@ARGUMENTS.rule(weight=26)
def plain_arguments(site: Site) -> str:
    return _pass(site, *_positional(site), *_keywords(site))


@ARGUMENTS.rule(Feature.SPLATS, weight=6)
def splatted(site: Site) -> str:
    start, end = sorted(site.choose.between(0, len(site.arguments)) for _ in range(2))
    start, end = start * site.choose.chance(50), end if site.choose.chance(25) else len(site.arguments)
    before, within, after = site.arguments[:start], site.arguments[start:end], site.arguments[end:]
    return _pass(site, *_positional(site, before), _splat(site, within), *_positional(site, after), *_keywords(site))


@ARGUMENTS.rule(Feature.SPLATS, weight=1)
def empty_splat(site: Site) -> str:
    passed = _positional(site)
    passed.insert(site.choose.between(0, len(passed)), "*" + site.bind(_NO_ITEMS))
    return _pass(site, *passed, *_keywords(site))


@ARGUMENTS.rule(Feature.KEYWORDS, weight=4)
def double_splatted(site: Site) -> str:
    """Often after a splat, and often empty."""
    splats = site.has(Feature.SPLATS) and site.choose.chance(40)
    passed = [_splat(site, site.arguments)] if splats else _positional(site)
    if site.keywords and site.choose.chance(70):
        return _pass(site, *passed, _double_splat(site, site.keywords))
    return _pass(site, *passed, *_keywords(site), "**" + ("nil" if site.choose.chance(30) else site.bind(_NO_KEYWORDS)))


@ARGUMENTS.rule(Feature.KEYWORDS, weight=3)
def keywords_for_a_positional(site: Site) -> str:
    """They take the last argument's place, as a Hash, or are one too many."""
    passed = _positional(site, site.arguments[: -1 if site.choose.chance(75) else None])
    site.keywords = site.keywords or {"k": site.anything()}
    return _pass(site, *passed, *([_double_splat(site, site.keywords)] if site.choose.chance(50) else _keywords(site)))


@ARGUMENTS.rule(Feature.KEYWORDS, weight=2, when=lambda site: site.keywords)
def positional_for_keywords(site: Site) -> str:
    return _pass(site, *_positional(site), f"{{ {commas(_keywords(site))} }}")


@ARGUMENTS.rule(weight=1)
def wrong_count(site: Site) -> str:
    fewer = bool(site.arguments) and site.choose.chance(50)
    return _pass(site, *_positional(site, site.arguments[:-1] if fewer else [*site.arguments, site.operand(INTEGER)]))


@ARGUMENTS.rule(weight=2, when=lambda site: len(site.arguments) > 1 and not site.is_core)
def gathered(site: Site) -> str:
    """One Array in the place of all of them, which a block may spread."""
    return _pass(site, site.bind(Operand(f"[{commas(each.usual for each in site.arguments)}]", ARRAY.edges)))


@ARGUMENTS.rule(weight=2, when=lambda site: site.is_core and site.arguments and site.target in site.operands)
def receiver_as_argument(site: Site) -> str:
    return _pass(site, *_positional(site, site.arguments[:-1]), site.target)


@BLOCK.rule(weight=30, when=lambda site: not site.takes_block)
def no_block(site: Site) -> str:
    return ""


@BLOCK.rule(weight=1, when=lambda site: not site.takes_block)
def needless_block(site: Site) -> str:
    return " { 1 }"


@BLOCK.rule(Feature.PROCS, weight=2)
def nil_block(site: Site) -> str:
    return _pass(site, "&" + site.bind(_NO_BLOCK))


@BLOCK.rule(weight=14, when=lambda site: site.takes_block)
def literal_block(site: Site) -> str:
    if site.choose.chance(50):
        return site.choose.pick((" { |x| x }", " { |x, y| [y, x] }", " { |*all| all.size }", " { |x, y| x <=> y }"))
    value = site.bind(site.choose.pick((site.operand(INTEGER), site.anything())), literals=0)
    return site.choose.pick((" {{ {} }}", " {{ |x| x == {} }}", " {{ |x| [x, {}] }}")).format(value)


@BLOCK.rule(Feature.JUMPS, weight=4, when=lambda site: site.takes_block)
def breaking_block(site: Site) -> str:
    return f" {{ |x| break [x] if {site.variable(Operand(site.choose.pick(('true', 'false')), ('true', 'nil'), ()))} }}"


@BLOCK.rule(weight=4, when=lambda site: site.takes_block and site.shows_receiver and site.target in site.operands)
def mutating_block(site: Site) -> str:
    """It shrinks or freezes the receiver that is being walked."""
    change = site.choose.pick(site.allowed((".shift", ".clear", ".pop", ".freeze")))
    return f" {{ |x| {site.target}{change} if {site.variable(Operand('false', ('true',) * 3, ()))}; x }}"


@BLOCK.rule(Feature.PROCS, weight=6, when=lambda site: site.takes_block)
def block_argument(site: Site) -> str:
    usual = site.choose.pick((*PROC.usual, ":to_s", "2.method(:==)"))
    return _pass(site, "&" + site.bind(Operand(usual, (*PROC.usual, *PROC.edges, ":nil?"), ("nil", "2"))))
