"""Types as sets of values: tests on one value, in the terms of `verify.meaning`, combined by three operators.

A frame is judged by z3, on a set's formula. A table has too many cells for a query each. So z3 splits all values into
the regions that no test tells apart, once, and each set becomes a bit mask of regions. Both ways are exact.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice
from operator import and_, or_
from typing import Any, TypeVar

import z3
from attrs import frozen

from refjit.abi.layout import ClassId
from refjit.abi.words import FLONUM_EXCLUDED
from refjit.lattice import claims
from refjit.lattice.claims import Cached, Claim, Stack
from refjit.lattice.types import FIXNUM, FLOAT, Declared, Instance, Type
from refjit.model.errors import BadInput
from refjit.verify.counterexample import satisfiable
from refjit.verify.meaning import INTEGER, Value, admits
from refjit.verify.solvers import prepared
from refjit.verify.terms import Term, memoized, variable

MAX_TESTS = 512
MAX_REGIONS = 1024

T = TypeVar("T", int, z3.BoolRef)

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {"|": or_, "&": and_, "except": lambda left, right: left & ~right}

_MEMBER = variable("member", Value)
_substituted = memoized(lambda values, value: z3.substitute(values.formula, (_MEMBER.expr, value)))


@frozen(eq=False, slots=False)
class ValueSet(Declared):
    """Either one test, or an operator over parts."""

    name: str
    test: z3.BoolRef | None = None
    operator: str = "|"
    parts: "tuple[ValueSet, ...]" = ()
    is_empty: bool = False

    def evaluate(self, of_test: Callable[[z3.BoolRef], T], known: "dict[ValueSet, T]") -> T:
        """As a formula or as a mask, which have the same operators."""
        if self not in known:
            parts = (part.evaluate(of_test, known) for part in self.parts)
            known[self] = reduce(OPERATORS[self.operator], parts) if self.test is None else of_test(self.test)
        return known[self]

    @cached_property
    def formula(self) -> z3.BoolRef:
        return self.evaluate(lambda test: test, {})

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)

    def contains(self, value: Term) -> Term:
        return _substituted(self, value)

    def is_singleton(self) -> bool:
        other = variable("another member", Value)
        two = self.formula, self.contains(other).expr, other.expr != _MEMBER.expr
        return not self.is_empty and not satisfiable(prepared(z3.SimpleSolver(), *two))


def admitted_by(claim: Claim, name: str = "") -> ValueSet:
    if isinstance(claim, Stack | Cached) and isinstance(claim.type, ValueSet):
        return claim.type
    return ValueSet(name, admits(claim, _MEMBER).expr)


def of_type(type: Type) -> ValueSet:
    return admitted_by(Stack(type))


def combined(name: str, operator: str, parts: Sequence[ValueSet]) -> ValueSet:
    """Anything would follow from a type that is empty by mistake, so only `nothing` may be."""
    values = ValueSet(name, None, operator, tuple(parts), all(part.is_empty for part in parts))
    if operator != "|" and not satisfiable(prepared(z3.SimpleSolver(), values.formula)):
        raise BadInput(f"{name!r:.80} holds no value; write `nothing` if that is meant")
    return values


def integers(name: str, least: int | None, most: int | None) -> ValueSet:
    if least is not None and most is not None and least > most:
        raise BadInput(f"{name!r:.80} holds no value: a range is written least..greatest")
    magnitude = Value.magnitude(_MEMBER.expr)
    bounds = [magnitude >= least] if least is not None else []
    bounds += [magnitude <= most] if most is not None else []
    return ValueSet(name, z3.And(Value.is_integer(_MEMBER.expr), *bounds))


def _primitives() -> Iterator[ValueSet]:
    bits = Value.bits(_MEMBER.expr)
    exponent = z3.Extract(62, 60, bits)
    fits = z3.Or(bits == 0, z3.And(bits != FLONUM_EXCLUDED, z3.Or(exponent == 3, exponent == 4)))
    # Whether a Symbol is an immediate depends on how it was first made, and not on its name.
    is_static = z3.Function("is_static", INTEGER, z3.BoolSort())(Value.name(_MEMBER.expr))
    floats, symbols = of_type(FLOAT).formula, of_type(Instance(ClassId.SYMBOL)).formula
    yield admitted_by(Stack(FIXNUM), "fixnum")
    yield admitted_by(Stack(Instance(ClassId.BIGNUM)), "bignum")
    yield ValueSet("flonum", floats & fits)
    yield ValueSet("heap_float", floats & ~fits)
    yield ValueSet("static_symbol", symbols & is_static)
    yield ValueSet("dynamic_symbol", symbols & ~is_static)
    yield admitted_by(claims.NIL, "nil")
    yield admitted_by(claims.TRUE, "true")
    yield admitted_by(claims.FALSE, "false")
    yield admitted_by(claims.ABSENT, "undef")
    yield ValueSet("nothing", z3.BoolVal(False), is_empty=True)


PRIMITIVES = {values.name: values for values in _primitives()}


def masks(sets: Sequence[ValueSet]) -> list[int]:
    """Each has a bit for every region of values that its set holds."""
    tests: dict[int, z3.BoolRef] = {}
    seen: dict[ValueSet, int] = {}
    for values in sets:  # only to collect the tests
        values.evaluate(lambda test: tests.setdefault(test.get_id(), test).get_id(), seen)
    if len(tests) > MAX_TESTS:
        raise BadInput(f"the table is past the limit of {MAX_TESTS} classes, ranges and constants")
    regions = list(islice(_regions(list(tests.values())), MAX_REGIONS + 1))
    if len(regions) > MAX_REGIONS:
        raise BadInput(f"the table is past the limit of {MAX_REGIONS:,} kinds of value that its types tell apart")
    of_test = {
        key: sum(1 << number for number, region in enumerate(regions) if region >> index & 1)
        for index, key in enumerate(reversed(tests))
    }
    known: dict[ValueSet, int] = {}
    return [values.evaluate(lambda test: of_test[test.get_id()], known) for values in sets]


def _regions(tests: Sequence[z3.BoolRef]) -> Iterator[int]:
    """Every combination of outcomes that some value has. The last test's is the lowest bit."""
    one, zero = z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)
    outcomes = z3.simplify(z3.Concat(zero, *(z3.If(test, one, zero) for test in tests)))
    solver = prepared(z3.SimpleSolver())
    for test in *tests, z3.BoolVal(True):  # one at a time, since it is slow to prove at once that none is left
        while satisfiable(solver, test):
            region = solver.model().eval(outcomes, model_completion=True)
            solver.add(outcomes != region)
            yield region.as_long()
        solver.add(z3.Not(test))
