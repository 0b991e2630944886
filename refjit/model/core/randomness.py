"""`rand`, Random, `shuffle` and `sample`. With a seed they answer as CRuby does, and without one alike on every run."""

import math
from bisect import insort
from random import Random

from refjit.model.core.coercion import check_string_size, index_argument, integer_argument
from refjit.model.core.inspection import inspect_scalar
from refjit.model.core.twister import Twister
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.arguments import arity_error
from refjit.model.interpreter.calls import read_ivar
from refjit.model.objects.encodings import BINARY, to_text
from refjit.model.objects.frames import Block
from refjit.model.objects.lookup import is_original
from refjit.model.objects.unspecified import RANDOM
from refjit.model.objects.values import ABSENT, RArray, RHash, RModule, RObject, RRange, Value, symbol
from refjit.model.objects.world import World
from refjit.model.registry import primitive

_SMALL_SAMPLE = 10  # up to this many items, CRuby draws their indices without shuffling


@primitive("Random.new_seed")
def new_seed(world: World, self: Value = None) -> int:
    world.unspecified.add(RANDOM)
    count = integer_argument(world, read_ivar(world, world.globals, "%seeds") or 0)
    world.set_ivar(world.globals, "%seeds", count + 1)
    return Random(count).getrandbits(128)


def _seed(world: World, holder: RObject, seed: Value) -> Twister:
    twister = Twister(world.classes["Object"], new_seed(world) if seed is ABSENT else integer_argument(world, seed))
    world.annotate(holder, "%twister", twister)
    return twister


def _twister(world: World, owner: Value = ABSENT) -> Twister:
    """That of a Random, or else the default one. It is seeded on first use, and the caller may draw from it."""
    holder = world.globals
    if isinstance(owner, RObject) and world.classes["Random"] in owner.cls.ancestors:
        holder = owner
    elif owner is not ABSENT and owner is not world.classes["Random"]:
        raise Unsupported("a random number generator that is no Random")
    twister = world.get_ivar(holder, "%twister")
    twister = twister if isinstance(twister, Twister) else _seed(world, holder, ABSENT)
    world.log(twister)
    return twister


def _own(world: World, receiver: Value) -> Twister:
    """A subclass of Random has the same default generator."""
    return _twister(world, ABSENT if isinstance(receiver, RModule) else receiver)


@primitive("Kernel#srand", "Random.srand")
def srand(world: World, self: Value, seed: Value = ABSENT) -> Value:
    seed = seed if seed is ABSENT else integer_argument(world, seed)
    earlier = _twister(world).seed if world.result_is_used() else None  # which may be unspecified
    _seed(world, world.globals, seed)
    return earlier


@primitive("Random::Base#initialize")
def initialize(world: World, self: RObject, seed: Value = ABSENT) -> Value:
    world.modify(self)
    _seed(world, self, seed)
    return self


@primitive("Random#initialize_copy")
def initialize_copy(world: World, self: RObject, original: Value) -> Value:
    if original is not self:
        world.modify(self)
        if world.class_of(original).real is not self.cls.real:
            raise GuestError("TypeError", "initialize_copy should take same class object")
        assert isinstance(original, RObject)
        if isinstance(twister := world.get_ivar(original, "%twister"), Twister):
            world.set_ivar(self, "%twister", twister.duplicate())
    return self


@primitive("Random#==")
def equal(world: World, self: RObject, other: Value) -> Value:
    if not isinstance(other, RObject) or other.cls.real is not self.cls.real:
        return False
    mine, theirs = world.get_ivar(self, "%twister"), world.get_ivar(other, "%twister")
    if not (isinstance(mine, Twister) and isinstance(theirs, Twister)):
        raise Unsupported("== on a Random that has no seed yet")
    return mine.contents() == theirs.contents()


@primitive("Random::Base#seed", "Random.seed")
def seed_of(world: World, self: Value) -> Value:
    return _own(world, self).seed


@primitive("Random::Base#bytes", "Random.bytes")
def random_bytes(world: World, self: Value, size: Value) -> Value:
    count = index_argument(world, integer_argument(world, size))
    if count < 0:
        raise GuestError("ArgumentError", "negative string size (or size too big)")
    check_string_size(count)
    return world.string(to_text(_own(world, self).bytes(count), BINARY), BINARY)


@primitive("Kernel#rand")
def rand(world: World, self: Value, limit: Value = None) -> Value:
    if isinstance(limit, RRange):
        return _in_range(world, _twister(world), limit)
    bound = 0 if limit is None else abs(integer_argument(world, limit))
    return _twister(world).up_to(bound - 1) if bound else _twister(world).real()


@primitive("Random::Base#rand", "Random.rand")
def strict_rand(world: World, self: Value, limit: Value = ABSENT) -> Value:
    drawn = None if limit is None else _within(world, _own(world, self), limit)
    if drawn is None:
        ends = (limit.begin, limit.end) if isinstance(limit, RRange) else () if limit is None else (limit,)
        dots = "..." if isinstance(limit, RRange) and limit.exclusive else ".."
        raise GuestError("ArgumentError", f"invalid argument - {dots.join(str(inspect_scalar(end)) for end in ends)}")
    return drawn


@primitive("Random::Formatter#random_number", "Random::Formatter#rand")
def random_number(world: World, self: Value, limit: Value = None) -> Value:
    if not (limit is None or type(limit) in (int, float, RRange)):
        raise Unsupported("random_number with this limit")
    twister = _twister(world, self)
    drawn = None if limit is None else _within(world, twister, limit)
    return twister.real() if drawn is None else drawn


def _within(world: World, twister: Twister, limit: Value) -> Value:
    """Nil if no number is."""
    if isinstance(limit, RRange):
        return _in_range(world, twister, limit)
    if limit is ABSENT:
        return twister.real()
    if type(limit) is float:
        return None if _finite(limit) < 0 else twister.real() * (limit or 1.0)
    bound = integer_argument(world, limit)
    return twister.up_to(bound - 1) if bound > 0 else None


def _in_range(world: World, twister: Twister, limit: RRange) -> Value:
    low, high = limit.begin, limit.end
    if not (isinstance(low, int | float) and isinstance(high, int | float)) or not all(
        is_original(world.class_of(end), operator) for end in (low, high) for operator in "+-"
    ):
        raise Unsupported("a random number in a Range that is not of two plain numbers")
    if isinstance(low, int) and isinstance(high, int):
        last = high - low - limit.exclusive
        return low + twister.up_to(last) if last >= 0 else None
    if int in (type(low), type(high)) and not is_original(world.classes["Integer"], "to_f"):
        raise Unsupported("a random Float in a Range with an Integer end, while to_f is redefined")
    width = _finite(_finite(high) - _finite(low))
    if width > 0:
        return (twister.real() if limit.exclusive else twister.closed_real()) * width + low
    return 0.0 + low if width == 0 and not limit.exclusive else None


def _finite(number: float) -> float:
    if not abs(number) < 2.0**1023 or math.isnan(number):
        raise Unsupported("a random number with a limit that is not finite, or nearly so")
    return number


def _split_generator(world: World, arguments: tuple[Value, ...], keywords: bool, most: int) -> tuple[Value, Value]:
    """The one positional argument and the `random:` keyword, each ABSENT if it is left out."""
    options = arguments[-1].entries if keywords and isinstance(arguments[-1], RHash) else {}
    positional = arguments[: len(arguments) - keywords]
    if len(positional) > most:
        raise arity_error(len(positional), 0, most)
    if options.keys() - {symbol("random")}:
        raise Unsupported("a keyword other than random:")
    return positional[0] if positional else ABSENT, options[symbol("random")][1] if options else ABSENT


@primitive("Array#shuffle!")
def shuffle_in_place(world: World, self: RArray, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    generator = _split_generator(world, arguments, keywords, 0)[1]
    world.modify(self)
    items = self.items[:]
    if len(items) > 1:
        twister = _twister(world, generator)
        for last in reversed(range(1, len(items))):
            other = twister.up_to(last)
            items[last], items[other] = items[other], items[last]
        self.items[:] = items
    return self


@primitive("Array#shuffle")
def shuffle(world: World, self: RArray, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    return shuffle_in_place(world, world.array(self.items[:]), *arguments, keywords=keywords, block=block)


@primitive("Array#sample")
def sample(world: World, self: RArray, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    wanted, generator = _split_generator(world, arguments, keywords, 1)
    size = len(self.items)
    if wanted is ABSENT:
        return self.items[_twister(world, generator).up_to(size - 1) if size > 1 else 0] if size else None
    count = min(index_argument(world, wanted), size)
    if count < 0:
        raise GuestError("ArgumentError", "negative sample number")
    draws = [_twister(world, generator).up_to(size - 1 - turn) for turn in range(count)]
    indices = _skipping(draws) if count <= _SMALL_SAMPLE else _swapping(draws)
    return world.array(self.items[index] for index in indices)


def _skipping(draws: list[int]) -> list[int]:
    """Each draw counts among the indices that are left."""
    indices: list[int] = []
    taken: list[int] = []
    for index in draws:
        for earlier in taken:
            index += index >= earlier
        insort(taken, index)
        indices.append(index)
    return indices


def _swapping(draws: list[int]) -> list[int]:
    """The first steps of a Fisher-Yates shuffle."""
    indices: list[int] = []
    moved: dict[int, int] = {}
    for turn, offset in enumerate(draws):
        indices.append(moved.get(turn + offset, turn + offset))
        moved[turn + offset] = moved.get(turn, turn)
    return indices
