"""A whole program: definitions, and a loop that runs them round after round."""

from attrs import evolve, frozen

from refjit.differential.generator import (  # noqa: F401 (they add rules)
    captures,
    embedded_sites,
    environment,
    inheritance,
    library,
    outer_locals,
    strings,
    yielding,
)
from refjit.differential.generator.assignments import declarations
from refjit.differential.generator.calls import call
from refjit.differential.generator.choices import Choices
from refjit.differential.generator.draft import Draft
from refjit.differential.generator.environment import Environment
from refjit.differential.generator.events import STOP_TRACING, TRACE, UNSTABLE_OPERATORS, tracer
from refjit.differential.generator.features import CALLEES, Feature
from refjit.differential.generator.grammar import Grammar
from refjit.differential.generator.methods import define_method
from refjit.differential.generator.numbers import EDGES, Kind
from refjit.differential.generator.options import DEFAULTS, Options
from refjit.differential.generator.sites import site
from refjit.differential.generator.sites.cases import numbered
from refjit.differential.generator.sites.drawing import draw_case
from refjit.differential.generator.text import clause, closed, lines
from refjit.model.errors import BadInput
from refjit.wording import either

CHECK_REPETITIONS = 3  # enough for the thresholds of `check`
STOCK_REPETITIONS = 36  # enough for YJIT and ZJIT, which compile a method at its 30th call
# With thresholds that much higher, only its sites are compiled, and not the core methods that make their operands.
BATCH_EXTRA = 3

# These give a program its chains of frames and its merges, so they are on more often than the rest.
_STRUCTURAL = {
    Feature.BLOCKS: 70,
    Feature.YIELD: 50,
    Feature.WHILE: 45,
    Feature.TYPE_CHANGES: 45,
    Feature.EDGES: 50,
    Feature.MERGES: 45,
    Feature.SHUFFLES: 40,
    Feature.EXCEPTIONS: 35,
    Feature.OBJECTS: 35,
    Feature.MANY_FLOATS: 35,
}

# In statements, with their weights. Most faults need few, so large programs, which are slow, are rare.
_SIZES = {2: 42, 3: 46, 4: 24, 5: 10, 7: 3, 10: 1}

# A sweep is a batch of plain calls of intrinsics, which costs little to compile, with many rows.
_SWEPT = frozenset({Feature.INTRINSICS, Feature.STRINGS, Feature.CONVERSIONS, Feature.SINGLETONS, Feature.FREEZING})
_FORMS = {"rounds": 72, "batch": 12, "sweep": 16}


@frozen
class Program:
    source: str
    features: frozenset[Feature]
    rules: frozenset[str]  # the grammar's rules that went into it
    cases: tuple[str, ...] = ()  # of a batch, whose source is these in order. Each is also a program by itself.


def rule_names() -> set[str]:
    names = {rule.name for nonterminal in environment.NONTERMINALS for rule in nonterminal.rules}
    return names | {rule.name for nonterminal in site.NONTERMINALS for rule in nonterminal.rules}


def _require_repetitions(repetitions: int) -> None:
    if repetitions < 1:
        raise BadInput(f"a program needs at least 1 repetition, not {repetitions}")


def new_draft(choose: Choices, repetitions: int = CHECK_REPETITIONS, options: Options = DEFAULTS) -> Draft[Environment]:
    _require_repetitions(repetitions)
    density = choose.pick((12, 25, 40))
    features = frozenset(feature for feature in Feature if choose.chance(_STRUCTURAL.get(feature, density)))
    edges, operator = choose.sample(EDGES, 3), choose.pick(UNSTABLE_OPERATORS)
    return Draft(choose, features - options.without, repetitions, edges, operator, options=options)


def generate(choose: Choices, repetitions: int = CHECK_REPETITIONS, options: Options = DEFAULTS) -> Program:
    """A program of any form. A batch gets `BATCH_EXTRA` more repetitions."""
    _require_repetitions(repetitions)
    form = choose.weighted([*_FORMS], [*_FORMS.values()])
    if form == "sweep" and Feature.INTRINSICS not in options.without:
        return generate_sweep(choose, repetitions + BATCH_EXTRA, options)
    if form == "batch" and options.has_callees:
        return generate_batch(choose, repetitions + BATCH_EXTRA, options)
    return generate_rounds(choose, repetitions, options)


def generate_rounds(choose: Choices, repetitions: int = CHECK_REPETITIONS, options: Options = DEFAULTS) -> Program:
    """A program whose first `repetitions` rounds are alike, and whose later ones bring surprises."""
    draft = new_draft(choose, repetitions, options)
    driver = _driver(Environment(draft))
    definitions = lines(*map(str, draft.definitions), tracer(draft.methods) if TRACE in driver else "")
    return Program(lines(definitions, driver) + "\n", draft.features, frozenset(draft.rules_used))


def generate_batch(
    choose: Choices,
    repetitions: int = CHECK_REPETITIONS,
    options: Options = DEFAULTS,
    *,
    cases: int = 2,
    surprises: int = 10,
) -> Program:
    """Small independent cases. Each runs one call site `repetitions` times, and then with up to so many surprises."""
    if not options.has_callees:
        raise BadInput(f"a batch needs the feature {either(map(str, CALLEES))}")
    return _batch(Grammar(choose, frozenset(Feature) - options.without, options=options), repetitions, cases, surprises)


def generate_sweep(choose: Choices, repetitions: int, options: Options = DEFAULTS, *, cases: int = 4) -> Program:
    """A batch of plain calls of the methods that compilers have code of their own for."""
    return _batch(Grammar(choose, _SWEPT - options.without, options=options), repetitions, cases, surprises=14)


def _batch(grammar: Grammar, repetitions: int, cases: int, surprises: int) -> Program:
    _require_repetitions(repetitions)
    texts = []
    for number in range(1, cases + 1):  # an engine may never optimize a redefined core method again
        case = draw_case(grammar, surprises, redefines_core=number == cases)
        texts.append(numbered(case.text(repetitions, silent=grammar.options.silent), number) + "\n")
    return Program("".join(texts), grammar.features, frozenset(grammar.rules_used), tuple(texts))


def _driver(top: Environment) -> str:
    draft = top.program
    total = f"{top.declare(Kind.FLOAT)} = {top.literal(Kind.FLOAT)}"
    env = top.nested()
    method = define_method(evolve(env, size=top.choose.weighted([*_SIZES], [*_SIZES.values()])), Kind.FLOAT)
    locals_ = declarations(env, 1) if top.choose.chance(25) else ""
    work = f"p({env.store(call(env, method))})"
    publish = "$n = n" if any(not method.signature.takes_round for method in draft.methods) else ""
    body = lines(publish, *dict.fromkeys(draft.before_round), locals_, work, *(use(env) for use in draft.escaped))
    rescue = closed("rescue => error", STOP_TRACING if TRACE in body else "", "p(error.class)")
    if top.choose.chance(75):
        step = f"n = {draft.successor('n')}"
        return lines(total, "n = 0", closed(f"while n < {draft.rounds}", clause("begin", body), rescue, step))
    return lines(total, clause(f"{draft.rounds}.times do |n|", body), rescue)
