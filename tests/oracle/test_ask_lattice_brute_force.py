"""Verdicts on random lattices, against plain sets of concrete values. Nothing here is shared with the oracle.

The universe has two values of every kind that the generated types can tell apart, so enumeration is exact.
"""

import math
from collections import Counter
from itertools import combinations, combinations_with_replacement, product
from random import Random
from typing import NamedTuple

import pytest

from refjit.oracle.ask import answer

BIG = 2**62
BOUNDS = [-BIG - 1, -BIG, -1, 0, 1, 255, BIG - 1, BIG]
INTEGERS = sorted({bound + step for bound in BOUNDS for step in range(-2, 3)})
FLONUMS = [0.0, 1.5, 2.5, -3.5, math.nextafter(2.0**-255, 1), -(2.0**-255), math.nextafter(2.0**257, 1)]
HEAP_FLOATS = [-0.0, 2.0**-255, 2.0**257, math.inf, 1e-300, -1e300]
CLASSES = {"Name": "String", "Shape": "Object", "Circle": "Shape", "Proxy": "BasicObject", "Money": "Numeric"}
OPEN = {**CLASSES, "String": "Object", "Numeric": "Object", "Object": "BasicObject", "BasicObject": None}
PARENTS = {**OPEN, **{f"under {name}": name for name in OPEN}, "Integer": "Numeric", "Float": "Numeric"}
PARENTS |= dict.fromkeys(["Symbol", "NilClass", "TrueClass", "FalseClass"], "Object")


def values(class_name, items):
    return frozenset((class_name, repr(item)) for item in items)


ATOMS = {
    "fixnum": values("Integer", (each for each in INTEGERS if -BIG <= each < BIG)),
    "bignum": values("Integer", (each for each in INTEGERS if not -BIG <= each < BIG)),
    "flonum": values("Float", FLONUMS),
    "heap_float": values("Float", HEAP_FLOATS),
    "static_symbol": values("Symbol", "ab"),
    "dynamic_symbol": values("Symbol", "cd"),
    "nil": values("NilClass", [0]),
    "true": values("TrueClass", [0]),
    "false": values("FalseClass", [0]),
}
RUBY = frozenset().union(*ATOMS.values(), *(values(each, "xy") for name in OPEN for each in (name, f"under {name}")))
FLOATS = ATOMS["flonum"] | ATOMS["heap_float"]
ATOMS |= {"undef": values(None, ["undef"]), "Value": RUBY, "Float": FLOATS}
ANYTHING = RUBY | ATOMS["undef"] | values(None, ["garbage"])
NUMBERS = {repr(each): values("Integer", [each]) for each in BOUNDS}
NUMBERS |= {repr(each): values("Float", [each]) for each in (0.0, 1.5, *FLONUMS[4:], *HEAP_FLOATS[:3])}


def inherits(name, ancestor):
    return name is not None and (name == ancestor or inherits(PARENTS[name], ancestor))


def random_set(random, named, depth=2):
    """Its text and its values, which are never empty."""
    match random.randrange(8 if depth else 5):
        case 0 | 1:
            return random.choice([*ATOMS.items(), *named.items()])
        case 2:
            return random.choice(list(NUMBERS.items()))
        case 3:
            low, high = sorted(random.choices(BOUNDS, k=2))
            low, high = random.choice([(low, high), (low, None), (None, high)])
            inside = [each for each in INTEGERS if (low is None or low <= each) and (high is None or each <= high)]
            return f"{low}..{high}".replace("None", ""), values("Integer", inside)
        case 4:
            name = random.choice([*OPEN, "Float", "Symbol", "Integer"])
            if name != "Integer" and random.random() < 0.4:
                return f"Class({name})", frozenset(each for each in RUBY if each[0] == name)
            return f"KindOf({name})", frozenset(each for each in RUBY if inherits(each[0], name))
    (first, left), (second, right) = (random_set(random, named, depth - 1) for _ in range(2))
    options = [("|", left | right), ("&", left & right), ("except", left - right)]
    operator, held = random.choice([option for option in options if option[1]])
    return f"({first} {operator} {second})", held


class Claim(NamedTuple):
    text: str
    held: frozenset
    place: str | None = None

    @property
    def meaning(self):
        return self.text.partition("(")[0], self.held


def random_lattice(random):
    types, named = {}, {}
    for name in "ABCD":
        types[name], named[name] = random_set(random, named)
    pool = [Claim(f"S({name})", held) for name, held in named.items()]
    pool += [Claim(f"C({text})", NUMBERS[text]) for text in ("1", "1.5", "-0.0")]
    pool += [Claim(f"R({place},{name})", named[name], place) for place in ("r0", "r1") for name in "AB"]
    pool += [Claim(f"F({place})", FLOATS, place) for place in ("f0", "f1", "h0")]
    pool += [
        Claim("Sf(f0,Fixnum)", ATOMS["fixnum"], "f0"),
        Claim("Sf(f0,FixnumOrFloat)", ATOMS["fixnum"] | FLOATS, "f0"),
    ]
    pool += [Claim("S(1.5)", NUMBERS["1.5"]), Claim("S(nothing)", frozenset()), Claim("S(Value)", RUBY)]
    top = Claim("V", ANYTHING)
    claims = [*random.sample(pool, random.randint(1, 6)), top]
    results, errs = random.choice([claims, [*pool, top]]), random.choice([0, 0, 0.02, 0.3])

    def join(left, right):
        if random.random() < errs:
            return random.choice(results)
        return min((each for each in results if each.held >= left.held | right.held), key=lambda each: len(each.held))

    table = {(left, right): join(left, right) for left, right in product(claims, claims)}
    shuffled = dict(random.sample(sorted(types.items()), len(types)))
    return {"types": shuffled, "classes": CLASSES}, claims, table, pool


def machines(frame):
    """The pairs of values that a frame of two slots describes."""
    shares = frame[0].place and frame[0].place == frame[1].place
    return (each for each in product(*(claim.held for claim in frame)) if not shares or each[0] == each[1])


def is_impossible(frame):
    return all(claim.held for claim in frame) and not any(machines(frame))


def expected_checks(claims, table):
    """Whether each case holds, or None if it is not covered."""

    def row(claim):
        same = [each for each in claims if (each.meaning, each.place) == (claim.meaning, claim.place)]
        return claim if claim in claims else next(iter(same), None)

    def associates(a, b, c):
        left, right = row(table[a, b]), row(table[b, c])
        return table[left, c].meaning == table[a, right].meaning if left and right else None

    keeping = [cell for cell, result in table.items() if result.place and result.place in [each.place for each in cell]]
    pairs = [pair for pair in combinations_with_replacement(keeping, 2) if table[pair[0]].place == table[pair[1]].place]
    edges = [list(zip(*pair, strict=True)) for pair in pairs]
    return {
        "one_slot": [left.held | right.held <= result.held for (left, right), result in table.items()],
        "shared_registers": [
            all(one == other for frame in frames for one, other in machines(frame))
            for frames in edges
            if not any(map(is_impossible, frames))
        ],
        "idempotent": [table[each, each].meaning == each.meaning for each in claims],
        "commutative": [table[a, b].meaning == table[b, a].meaning for a, b in combinations(claims, 2)],
        "associative": [associates(*triple) for triple in product(claims, repeat=3)],
    }


def check_table(random, seen):
    declared, claims, table, _ = random_lattice(random)
    rows = [[table[left, right].text for right in claims] for left in claims]
    found = answer({"op": "lattice", **declared, "claims": [each.text for each in claims], "join": rows})
    expected = {name: Counter(outcomes) for name, outcomes in expected_checks(claims, table).items()}
    for name, counts in expected.items():
        report = found["checks"][name]
        wanted = counts[True] + counts[False], counts[False], counts[None]
        assert (report["cases"], report["failed"], report.get("not_covered", 0)) == wanted, (name, declared, rows)
        seen[name, not counts[False]] += bool(report["cases"])
    broken = {name for name, counts in expected.items() if counts[False]}
    assert found["sound"] == ("counterexample" not in found) == broken.isdisjoint({"one_slot", "shared_registers"})
    assert found["lawful"] == (broken <= {"one_slot", "shared_registers"})
    for name in "one_slot", "shared_registers":
        for example in found["checks"][name].get("examples", ())[:1]:
            assert answer(example | declared)["sound"] is False


def check_frames(random, seen):
    declared, _, _, pool = random_lattice(random)
    live = [each for each in pool if each.held]
    left, right = (random.choices(live, k=2) for _ in range(2))
    covering = [[each for each in live if each.held >= a.held | b.held] for a, b in zip(left, right, strict=True)]
    proposed = [random.choice(options if options and random.random() < 0.85 else live) for options in covering]
    frames = {"left": left, "right": right, "proposed": proposed}
    found = answer({"op": "join", **declared, **{name: [each.text for each in frames[name]] for name in frames}})
    if is_impossible(left) or is_impossible(right):
        assert "describes no machine" in found["error"]
    else:
        assert found["sound"] == ({*machines(left), *machines(right)} <= set(machines(proposed))), (declared, frames)
        seen["join", found["sound"]] += 1

    (source, given), (guard, passing), (target, wanted) = (random_set(random, {}, 1) for _ in range(3))
    if random.random() < 0.5:
        guard, passing = f"({guard} | {target})", passing | wanted
        source, given = f"({source} | {target})", given | wanted
    question = {"from": [f"S({source})"], "to": [f"S({target})"], "proposed": [f"guard s0 {guard}"]}
    found = answer({"op": "bridge", "classes": CLASSES, **question})
    assert found["sound"] == bool(given & passing and given & passing <= wanted), question
    seen["guard", found["sound"]] += 1


@pytest.mark.parametrize("lattices", [20, pytest.param(200, marks=pytest.mark.thorough)])
def test_verdicts_agree_with_enumeration(lattices):
    random, seen = Random(lattices), Counter()
    for _ in range(lattices):
        check_table(random, seen)
        check_frames(random, seen)
    assert len(+seen) == 14, f"each check must be seen to hold and to fail: {seen}"


def test_every_inclusion_between_the_simplest_sets():
    """A join that gives its left operand fails exactly where that does not include the right one."""
    random = Random(0)
    sets = dict(random_set(random, {}, depth=0) for _ in range(1000))
    sets = {text: held for text, held in sets.items() if ".." not in text or text.startswith("0..")}
    del sets["Class(Float)"]  # which is printed as Float
    question = {"op": "lattice", "classes": CLASSES, "claims": list(sets), "laws": [], "examples": 10_000}
    failures = answer(question | {"join": [[left] * len(sets) for left in sets]})["checks"]["one_slot"]["examples"]
    expected = {(f"S({left})", f"S({right})") for left, right in product(sets, sets) if not sets[right] <= sets[left]}
    assert {(*each["left"], *each["right"]) for each in failures} == expected
    assert ("S(Class(Circle))", "S(KindOf(Circle))") in expected
