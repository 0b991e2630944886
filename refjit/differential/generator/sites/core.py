"""Core methods as callees, and the syntax that calls them without naming them."""

from refjit.differential.generator.features import Feature
from refjit.differential.generator.sites.site import CALLEE, EXPRESSION, Operand, Site
from refjit.differential.generator.sites.tables import ANY, SAME, CoreMethod, Signature, by_intrinsic, by_label
from refjit.differential.generator.sites.values import ARRAY, CLASS, FLOAT, HASH, INTEGER, OBJECT, SORTS, STRING, Sort
from refjit.differential.generator.text import commas

_INDEX = Operand("0", ("1", "-1", "2", "-3"))
_COMMON = (INTEGER, INTEGER, FLOAT, ARRAY, OBJECT, OBJECT, STRING)
_EVERYDAY = (*_COMMON, CLASS)
_COMMON_OWNERS = {"BasicObject", "Kernel", *(sort.name for sort in (*_COMMON, HASH))}
_TRIES = 20  # to draw a method that is not switched off

# Each with the sorts of its operands. These reach the intrinsics that have no name, or that need a literal.
_IDIOMS: tuple[tuple[str, *tuple[Sort, ...]], ...] = (
    ("({}..{})", INTEGER, INTEGER),
    ("({}...{}).end", INTEGER, INTEGER),
    *((f"[{{}}, {{}}].{name}", sort, sort) for name in ("min", "max") for sort in (INTEGER, FLOAT)),
    ("({} ** 2)", INTEGER),
    ("({} ** 2)", FLOAT),
    ("[{}, {}][{}]", FLOAT, INTEGER, INTEGER),
    ("[*{}]", ARRAY),
    ("(u0 = [{}, 2]; [*u0, (u0 << {}).size])", INTEGER, FLOAT),
    ("(u0, v0 = {}; [v0, u0])", ARRAY),
    ("{}.new({})", CLASS, FLOAT),
)
_CONSTRUCTS = (
    ("[{}, {}].max", FLOAT, INTEGER),
    ("[{}, 2].include?({})", INTEGER, INTEGER),
    ('[{}, 2].pack("C*")', INTEGER),
    ("[{}, *{}, 1]", INTEGER, ARRAY),
    ("(u0, *v0, w0 = {}; [w0, v0, u0])", ARRAY),
    ("(u0, (v0, w0) = 1, {}; [w0, v0, u0])", ARRAY),
    ("{{ **{}, k: {} }}", HASH, INTEGER),
    ("{{ {} => 1, {} => 2 }}", INTEGER, FLOAT),
    ("({}[{}] ||= 5)", ARRAY, INTEGER),
    ("({}[{}] += 1)", ARRAY, INTEGER),
    ("({}.x += {})", OBJECT, FLOAT),
    ('"#{{{}}}-#{{{}}}"', INTEGER, STRING),
    (':"#{{{}}}"', STRING),
    ("(case {} when 0, 2 then :a when -1, 2.5 then :b when nil, :x then :c else :d end)", INTEGER),
    ('(case {} when "b" then :a when "" then :b else :c end)', STRING),
    ("(case {} when {} then :a when Integer, Array then :b else :c end)", OBJECT, CLASS),
    ("(case {} when *{} then :a else :b end)", INTEGER, ARRAY),
    ("(case {} when 1..3 then :a when ..0 then :b end)", FLOAT),
    ("(case {}; in [u0, *v0] then [v0, u0]; in [] then :none; end)", ARRAY),
    ("(case {}; in {{ x: Integer => u0, **v0 }} then [v0, u0]; else :other; end)", HASH),
    ('[{}, [].freeze, {{}}.freeze, "b".freeze, -"b"]', STRING),
    ("defined?({}.x)", OBJECT),
    ("{}::A", CLASS),
)


def _is_on(site: Site, method: CoreMethod) -> bool:
    return method.label not in site.grammar.options.lacking and (
        not method.receiver or site.has(method.receiver.feature)
    )


def _argument_sort(site: Site, accepted: tuple[str, ...], receiver: Sort | None) -> Sort:
    """The table lists the likeliest sort first, except that it cannot tell where a Float is only truncated."""
    if FLOAT.name in accepted and site.result is FLOAT and site.choose.chance(60):
        return FLOAT
    name = accepted[0] if site.choose.chance(50) else site.choose.pick(accepted)
    if name == ANY and site.choose.chance(60):
        return site.choose.pick([sort for sort in (receiver or INTEGER,) * 4 + _COMMON if site.has(sort.feature)])
    if name == ANY:
        return site.choose.pick([sort for sort in SORTS.values() if site.has(sort.feature)])
    sort = (receiver or OBJECT) if name == SAME else SORTS[name]
    return sort if site.has(sort.feature) else INTEGER


def _describe(site: Site, method: CoreMethod, signature: Signature) -> str:
    site.is_core, site.takes_block = True, signature.takes_block
    if sort := method.receiver:
        site.receiver, site.owner = site.operand(sort), str(sort.owner)
        site.subclassed, site.shows_receiver = sort.subclassed, sort.mutable
    site.result = sort if signature.result == SAME else SORTS.get(signature.result)
    site.arguments = [site.operand(_argument_sort(site, accepted, sort)) for accepted in signature.parameters]
    return method.name


@CALLEE.rule(Feature.INTRINSICS, weight=14)
def intrinsic(site: Site) -> str:
    """One that takes arguments, or serves several methods, has more cases and is drawn more often."""
    weights = [
        4 * bool(group[0][1].parameters) + min(3, len({method.primitive for method, _ in group}))
        for group in by_intrinsic()
    ]
    for _ in range(_TRIES):
        group = site.choose.weighted(by_intrinsic(), weights)
        method, signature = site.choose.weighted(group, [4 if each.receiver in _EVERYDAY else 1 for each, _ in group])
        if _is_on(site, method):
            return _describe(site, method, signature)
    return "itself"


@CALLEE.rule(Feature.CORE_METHODS, weight=30)
def core_method(site: Site) -> str:
    """Mostly one of the everyday classes, and of those mostly one that takes no block: JITs compile these specially."""
    for _ in range(_TRIES):
        method = site.choose.pick(site.choose.pick(by_label()))
        signature = site.choose.pick(method.signatures)
        is_everyday = method.label.partition("#")[0] in _COMMON_OWNERS and not signature.takes_block
        if _is_on(site, method) and (is_everyday or site.choose.chance(50)):
            return _describe(site, method, signature)
    return "itself"


def _fill(site: Site, template: str, sorts: list[Sort]) -> str:
    site.is_core = True
    return template.format(*(site.bind(site.operand(sort), literals=10) for sort in sorts))


@EXPRESSION.rule(Feature.INTRINSICS, weight=3)
def idiom(site: Site) -> str:
    template, *sorts = site.choose.pick(_IDIOMS)
    return _fill(site, template, sorts)


@EXPRESSION.rule(Feature.CORE_METHODS, weight=2)
def construct(site: Site) -> str:
    usable = [each for each in _CONSTRUCTS if site.has(Feature.PATTERNS) or "; in " not in each[0]]
    template, *sorts = site.choose.pick([each for each in usable if all(site.has(sort.feature) for sort in each[1:])])
    return _fill(site, template, sorts)


@EXPRESSION.rule(Feature.INTRINSICS, weight=1)
def entangled(site: Site) -> str:
    """One Array, made at the site, is in several roles: the receiver, an item of it, an argument, or all of them."""
    calls = [call for group in by_intrinsic() for call in group if call[0].receiver is ARRAY and call[1].parameters]
    method, signature = site.choose.pick([call for call in calls if call[0].label.startswith("Array#")])
    site.is_core = True
    items = [
        site.bind(site.choose.pick((_INDEX, _INDEX, site.operand(INTEGER))), computed=70) for _ in signature.parameters
    ]
    receiver = site.choose.pick(("t0", "[t0, 2.5]", "[t0, 2.5]", "[1, [t0]]"))
    passed = ["*t0"] if site.grammar.allows(Feature.SPLATS) and site.choose.chance(75) else [*items[1:], "t0"]
    return f"(t0 = [{commas(items)}]; u0 = {receiver}; [u0.{method.name}({commas(passed)}), u0, t0])"
