"""Core methods as callees, and the syntax that calls them without naming them."""

from refjit.differential.generator.features import Feature
from refjit.differential.generator.sites.site import CALLEE, EXPRESSION, Site
from refjit.differential.generator.sites.tables import ANY, SAME, CoreMethod, Signature, by_intrinsic, by_label
from refjit.differential.generator.sites.values import ARRAY, CLASS, FLOAT, HASH, INTEGER, OBJECT, SORTS, STRING, Sort

_COMMON = (INTEGER, INTEGER, FLOAT, ARRAY, OBJECT, OBJECT, STRING)
_COMMON_OWNERS = {"BasicObject", "Kernel", *(sort.name for sort in (*_COMMON, HASH))}
_TRIES = 20  # to draw a method that is not switched off

# Each with the sorts of its operands.
_CONSTRUCTS = (
    ("({}..{})", INTEGER, INTEGER),
    ("({}...{}).end", INTEGER, INTEGER),
    ("[{}, {}].max", INTEGER, INTEGER),
    ("[{}, {}].min", FLOAT, FLOAT),
    ("[{}, {}].max", FLOAT, INTEGER),
    ("[{}, 2].include?({})", INTEGER, INTEGER),
    ("[{}, {}][{}]", FLOAT, INTEGER, INTEGER),
    ("[*{}]", ARRAY),
    ("[{}, *{}, 1]", INTEGER, ARRAY),
    ("(u0, v0 = {}; [v0, u0])", ARRAY),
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
    ("defined?({}.x)", OBJECT),
    ("{}::A", CLASS),
    ("{}.new({})", CLASS, FLOAT),
)


def _is_on(site: Site, method: CoreMethod) -> bool:
    return method.label not in site.grammar.options.lacking and (
        not method.receiver or site.has(method.receiver.feature)
    )


def _argument_sort(site: Site, accepted: tuple[str, ...], receiver: Sort | None) -> Sort:
    """The table lists the likeliest sort first."""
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
    site.arguments = [site.operand(_argument_sort(site, accepted, sort)) for accepted in signature.parameters]
    site.result = sort if signature.result == SAME else SORTS.get(signature.result)
    return method.name


@CALLEE.rule(Feature.CORE_METHODS, weight=22)
def intrinsic(site: Site) -> str:
    for _ in range(_TRIES):
        method, signature = site.choose.pick(site.choose.pick(by_intrinsic()))
        if _is_on(site, method):
            return _describe(site, method, signature)
    return "itself"


@CALLEE.rule(Feature.CORE_METHODS, weight=22)
def core_method(site: Site) -> str:
    """Mostly one of the everyday classes, and of those mostly one that takes no block: JITs compile these specially."""
    for _ in range(_TRIES):
        method = site.choose.pick(site.choose.pick(by_label()))
        signature = site.choose.pick(method.signatures)
        is_everyday = method.label.partition("#")[0] in _COMMON_OWNERS and not signature.takes_block
        if _is_on(site, method) and (is_everyday or site.choose.chance(50)):
            return _describe(site, method, signature)
    return "itself"


@EXPRESSION.rule(Feature.CORE_METHODS, weight=2)
def construct(site: Site) -> str:
    site.is_core = True
    usable = [each for each in _CONSTRUCTS if site.has(Feature.PATTERNS) or "; in " not in each[0]]
    template, *sorts = site.choose.pick([each for each in usable if all(site.has(sort.feature) for sort in each[1:])])
    return template.format(*(site.bind(site.operand(sort), literals=10) for sort in sorts))
