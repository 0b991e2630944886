"""Handing out heap cells. Compiled code and the runtime bump the same pointer, and nothing here collects."""

from refjit.abi.layout import CELL, StateField
from refjit.model.errors import LimitReached
from refjit.runtime.space import HEAP_SIZE, Space, state_index

BUMP, BUMP_LIMIT = state_index(StateField.BUMP), state_index(StateField.BUMP_LIMIT)
ALLOCATIONS = state_index(StateField.ALLOCATIONS)
REGION_SIZE = 64 << 10
MIN_BUDGET = 2 << 20  # bytes to hand out between collections, or as many as are live if that is more


class Allocator:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.frontier = space.heap  # nothing above it has been used
        self.free: list[tuple[int, int]] = []  # zeroed regions below it
        self.budget = MIN_BUDGET  # a collection is due once this is negative

    def allocate(self, size: int) -> int:
        words = self.space.words
        size += -size % CELL
        if words[BUMP] + size > words[BUMP_LIMIT]:
            self.refill(size)
        address = words[BUMP]
        words[BUMP] = address + size
        words[ALLOCATIONS] += 1
        return address

    def refill(self, size: int) -> None:
        """Moves the bump pointer to a region of at least this size."""
        free = self.free
        found = next((index for index in reversed(range(len(free))) if free[index][1] - free[index][0] >= size), None)
        start, end = (self.frontier, self.space.heap_end) if found is None else free.pop(found)
        if end - start < size:
            raise LimitReached(f"the guest heap is past its limit of {HEAP_SIZE >> 20} MiB")
        limit = min(end, start + max(size, REGION_SIZE))
        if found is None:
            self.frontier = limit
        elif limit < end:
            free.append((limit, end))
        self.budget -= limit - start
        self.space.words[BUMP], self.space.words[BUMP_LIMIT] = start, limit

    def reclaim(self, regions: list[tuple[int, int]], live_size: int) -> None:
        """After a collection: these regions are all that is free."""
        for start, end in regions:
            self.space.clear(start, end)
        self.free = regions[::-1]
        self.budget = max(MIN_BUDGET, live_size)
        self.space.words[BUMP] = self.space.words[BUMP_LIMIT] = 0
