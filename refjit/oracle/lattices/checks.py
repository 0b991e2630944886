"""What a join table must satisfy: soundness in one slot, soundness where slots share a register, and the laws.

Two slots stand for any number, since a frame's slots are equal exactly if each pair of them is.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from enum import Enum, auto
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from typing import TypeAlias

from attrs import Factory, define

from refjit.model.errors import BadInput
from refjit.oracle.lattices.table import Table
from refjit.oracle.lattices.value_sets import admitted_by

MAX_KEEPING_CELLS = 2048

Cell: TypeAlias = tuple[int, int]  # a row and a column
Case: TypeAlias = tuple[int, ...]  # claims: the operands of a law, or the cells of a frame's slots in turn


@define
class Tally:
    wanted: int  # examples
    cases: int = 0
    failed: int = 0
    not_covered: int = 0
    examples: list[Case] = Factory(list)

    def count(self, holds: bool, case: Case) -> None:
        self.cases += 1
        if not holds:
            self.failed += 1
            if len(self.examples) < self.wanted:
                self.examples.append(case)


def _cells(table: Table) -> Iterator[Cell]:
    return product(range(table.size), range(table.size))


def one_slot(table: Table, tally: Tally) -> None:
    masks = table.masks
    for left, right in _cells(table):
        tally.count(not (masks[left] | masks[right]) & ~masks[table.results[left][right]], (left, right))


class _Pair(Enum):
    """What two slots of one edge hold."""

    IMPOSSIBLE = auto()  # they share a register, and no value fits both claims
    EQUAL = auto()
    MAY_DIFFER = auto()


def shared_registers(table: Table, tally: Tally) -> None:
    """Every two cells that keep one register, each from an edge. Their slots must then be equal on both edges."""
    keeping: dict[Hashable, list[Cell]] = defaultdict(list)
    for left, right in _cells(table):
        place = table.places[table.results[left][right]]
        if place is not None and place in (table.places[left], table.places[right]):
            keeping[place].append((left, right))
    if sum(map(len, keeping.values())) > MAX_KEEPING_CELLS:
        raise BadInput(f'"join" is past the limit of {MAX_KEEPING_CELLS:,} cells that keep a register')
    is_singleton = cache(lambda number: admitted_by(table.claims[number]).is_singleton())

    @cache
    def pair(first: int, second: int) -> _Pair:
        one, other = table.masks[first], table.masks[second]
        if not (one and other):  # the edge is never taken
            return _Pair.EQUAL
        if table.places[first] is not None and table.places[first] == table.places[second]:
            return _Pair.EQUAL if one & other else _Pair.IMPOSSIBLE
        return _Pair.EQUAL if one == other and is_singleton(first) else _Pair.MAY_DIFFER

    for cells in keeping.values():
        for first, second in combinations_with_replacement(cells, 2):
            edges = pair(first[0], second[0]), pair(first[1], second[1])
            if _Pair.IMPOSSIBLE not in edges:
                tally.count(_Pair.MAY_DIFFER not in edges, first + second)


def idempotent(table: Table, tally: Tally) -> None:
    for each in range(table.size):
        tally.count(table.meanings[table.results[each][each]] == table.meanings[each], (each,))


def commutative(table: Table, tally: Tally) -> None:
    meanings, results = table.meanings, table.results
    for left, right in combinations(range(table.size), 2):
        tally.count(meanings[results[left][right]] == meanings[results[right][left]], (left, right))


def associative(table: Table, tally: Tally) -> None:
    """A triple is not covered if one of its inner joins has no row."""
    joined = [[table.rows[result] for result in row] for row in table.results]
    meanings = [[table.meanings[result] for result in row] for row in table.results]
    for first, second in _cells(table):
        inner = joined[first][second]
        if inner is None:
            tally.not_covered += table.size
            continue
        leftward, outer = meanings[inner], meanings[first]
        rightward = [None if each is None else outer[each] for each in joined[second]]
        if leftward == rightward:  # a whole row at once
            tally.cases += table.size
            continue
        for third, meaning in enumerate(rightward):
            if meaning is None:
                tally.not_covered += 1
            else:
                tally.count(meaning == leftward[third], (first, second, third))


LAWS: dict[str, Callable[[Table, Tally], None]] = {law.__name__: law for law in (idempotent, commutative, associative)}
