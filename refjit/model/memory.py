"""The heap limit. The machine's collector enforces it as it collects; the reference, which has none, takes a census."""

import gc
import resource
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeGuard

from refjit.model.errors import LimitReached
from refjit.model.objects.frames import Block, Frame
from refjit.model.objects.values import RHash, RObject, RString, RVector
from refjit.model.objects.world import World

HEAP_LIMIT = 256 << 20  # bytes
ENTRY_SIZE = 128  # about what Python takes for one entry of a Hash
_OBJECT_SIZE, _SLOT_SIZE = 64, 8  # as in the machine
_HOLDERS = (RObject, Frame, Block, list, dict, tuple)
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_POLL_SECONDS = 0.005
_POLL_STEPS = 32
_CHUNK = 1 << 16  # references


def heap_exhausted() -> LimitReached:
    return LimitReached(f"the guest heap is past its limit of {HEAP_LIMIT >> 20} MiB")


def payload_size(things: Iterable[object]) -> int:
    """The bytes in Strings, Hashes and Integers, which lie in Python's memory. Copies that share a text count once."""
    sizes: dict[int, int] = {}
    for thing in things:
        if isinstance(thing, RString):
            sizes[id(thing.buffer)] = thing.weight
        elif isinstance(thing, RHash):
            sizes[id(thing)] = len(thing.entries) * ENTRY_SIZE
        elif _is_bignum(thing):
            sizes[id(thing)] = thing.bit_length() // 8
    return sum(sizes.values())


def _is_past_limit(world: World) -> bool:
    """Takes a census of all that a program in the reference can reach, and stops as soon as that is too much."""
    found: dict[int, object] = {}
    level: list[object] = [[world.frame, *world.roots()]]
    size = 0
    while level:
        fresh = {key: thing for key, thing in _sizable_referents(level) if key not in found}
        found |= fresh
        objects = [thing for thing in fresh.values() if isinstance(thing, RObject)]
        slots = sum(len(each.items if isinstance(each, RVector) else each.ivars) for each in objects)
        size += len(objects) * _OBJECT_SIZE + slots * _SLOT_SIZE
        if size > HEAP_LIMIT:
            return True
        level = [thing for thing in fresh.values() if isinstance(thing, _HOLDERS)]
    return size + payload_size(found.values()) > HEAP_LIMIT


def _sizable_referents(holders: list[object]) -> Iterator[tuple[int, object]]:
    """Each with its id. They are read a chunk at a time, or a census would double the memory that it measures."""
    referents = chain.from_iterable(each if type(each) is list else gc.get_referents(each) for each in holders)
    while chunk := list(islice(referents, _CHUNK)):
        distinct = dict(zip(map(id, chunk), chunk, strict=True))  # quicker than a loop, over a long Array of one item
        yield from (item for item in distinct.items() if isinstance(item[1], _HOLDERS) or _is_bignum(item[1]))


def _is_bignum(thing: object) -> TypeGuard[int]:
    return type(thing) is int and thing.bit_length() > 64


class HeapWatch:
    """A census is slow, so the process's peak memory says when to take one. Only the census gives the verdict."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._polled = time.monotonic()
        self._peak = _peak_memory()  # at the last census
        self._clock = 1 << 9
        self._seen = self._peak  # at the last poll
        self.steps = _POLL_STEPS  # until the next poll

    def poll(self) -> None:
        if (now := time.monotonic()) < self._polled + _POLL_SECONDS:
            return
        self._polled, peak = now, _peak_memory()
        # A single step can allocate 64 MiB, so while memory grows fast, each step is watched.
        self.steps = 1 if peak - self._seen > HEAP_LIMIT // 32 else _POLL_STEPS
        self._seen = peak
        # Below a peak that an earlier run has set, growth does not show, so there the clock decides.
        if peak > HEAP_LIMIT and (peak > 1.25 * self._peak or self._world.clock > 2 * self._clock):
            if _is_past_limit(self._world):
                raise heap_exhausted()
            self._peak, self._clock = _peak_memory(), max(self._clock, self._world.clock)


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
