"""Arguments bind as they do in CRuby, over random parameter lists and call shapes."""

import re

from hypothesis import given

from tests.model.batches import SYNTAX_ERROR, assert_agree, batch, compare, generators

PREAMBLE = """
def relay(...) = target(...)
def relay_each(*, **, &) = target(*, **, &)
"""
VALUES = ["1", "2", "nil", "[]", "[3]", "[4, 5]", "[6, [7, 8], 9]", "[[1, 2]]", "{k: 1}", "{}", "[1, {k: 2}]"]
SPLATS = ["*[]", "*nil", "*[1]", "*[1, 2]", "*[[1, 2]]", "*[1, {k: 3}]", "*7"]
KEYWORDS = ["k: 1", "l: 2", "m: 3", "z: 4", "'s' => 5", "**{}", "**nil", "**{k: 6, l: 7}"]
FORMS = [
    "def target({parameters}) = {body}\ntarget({arguments})",
    "def target({parameters}) = {body}\nrelay({arguments})",
    "def target({parameters}) = {body}\nrelay_each({arguments})",
    "def target({parameters}) = {body}\nsend(:target, {arguments})",
    "singleton_class.define_method(:defined) {{ |{parameters}| {body} }}\ndefined({arguments})",
    "def give = yield({plain})\ngive {{ |{block_parameters}| {body} }}",
    "def give = yield({plain})\ngive {{ |{block_parameters}| {body} }}",
    "def give = yield({plain})\ngive(&->({parameters}) {{ {body} }})",
    "proc {{ |{block_parameters}| {body} }}.call({arguments})",
    "proc {{ |{block_parameters}| {body} }}.call({arguments})",
    "lambda {{ |{block_parameters}| {body} }}.call({arguments})",
    "->({parameters}) {{ {body} }}.({arguments})",
    "base = Class.new {{ def m(*all, **keys) = [all, keys, block_given?] }}\n"
    "Class.new(base) {{ def m({parameters}) = [{body}, super] }}.new.m({arguments})",
]


def parameter_list(random):
    """The parameters, and expressions for the values that they bind."""
    parameters, shown = [], []

    def name():
        shown.append(f"p{len(shown)}")
        return shown[-1]

    def mandatory():
        shape = random.choice(["{}"] * 6 + ["({}, {})", "({}, *{})", "(*{}, ({}, *))"])
        return shape.format(*[name() for _ in range(shape.count("{}"))])

    def default():
        return random.choice([":default", *(f"[{each}]" for each in parameters[-1:] if each.isalnum())])

    parameters += [mandatory() for _ in range(random.choice([0, 1, 1, 1, 2]))]
    for _ in range(random.choice([0, 0, 1, 2])):
        parameters.append(f"{name()} = {default()}")
    if random.random() < 0.35:
        parameters.append(f"*{name()}" if random.random() < 0.8 else "*")
    parameters += [mandatory() for _ in range(random.choice([0, 0, 0, 1, 2]))]
    keywords = random.sample("klm", random.choice([0, 0, 0, 1, 2]))
    parameters += [f"{key}: {random.choice(['', default(), default()])}" for key in keywords]
    shown += keywords
    if random.random() < 0.25:
        parameters.append(f"**{name()}" if keywords or random.random() < 0.7 else random.choice(["**", "**nil"]))
    if random.random() < 0.15:
        parameters.append("&block")
        shown.append("block&.call")
    return parameters, shown


def case(random):
    parameters, shown = parameter_list(random)
    given = [
        random.choice(SPLATS if random.random() < 0.2 else VALUES) for _ in range(random.choice([0, 1, 1, 1, 2, 3, 4]))
    ]
    given += random.sample(KEYWORDS, random.choice([0, 0, 0, 1, 1, 2]))
    trailing_comma = parameters and all(each.isalnum() for each in parameters) and random.random() < 0.3
    return random.choice(FORMS).format(
        parameters=", ".join(parameters),
        block_parameters=", ".join(parameters) + ("," if trailing_comma else ""),
        body=f"[{', '.join(shown)}]",
        plain=", ".join(given),
        arguments=", ".join(given + random.choice([[], [], ["&proc { :block }"]])),
    )


def comparable(text, answer):
    """Given too many arguments through a splat, CRuby can miscount them in its message."""
    return re.sub(r"given \d+", "given", answer) if any(splat in text for splat in SPLATS) else answer


@given(generators)
def test_arguments_bind_as_in_cruby(cruby, random):
    results = compare(cruby, PREAMBLE, batch(case, random, 20))
    assert all(expected != SYNTAX_ERROR for _, expected, _ in results)
    assert_agree([(text, comparable(text, expected), comparable(text, got)) for text, expected, got in results])
