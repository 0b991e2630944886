"""Reading the frames, chains and steps of one question for `oracle ask`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from attrs import frozen

from refjit.lattice.bridge import Guard, Step
from refjit.lattice.claims import Claim, Claims, Home, location_of, type_of
from refjit.lattice.join import RegisterPool
from refjit.lattice.notation import Notation
from refjit.lattice.types import FIXNUM, FLOAT, Declared
from refjit.model.errors import BadInput
from refjit.oracle.strict_json import unknown_key

MAX_SLOTS = 1024
MAX_STEPS = 4096
MAX_GUARDS = 256  # each must leave every slot recoverable, which costs guards times slots

Answer: TypeAlias = dict[str, Any]
T = TypeVar("T")

_nameless_claim = lru_cache(maxsize=4096)(Notation().claim)


@frozen
class CalleePath:
    """From the call to one return, for the slots that the callee does not assign on the way. The others are `V`."""

    parked: Claims
    steps: list[Step]
    returned: Claims


@frozen
class ReturnEdge:
    name: str
    claims: Claims
    path: CalleePath | None  # if the question has `parked`


class Question:
    """Each method reads the field of that name. A nested one is named by its path, such as `returns[0].chain`."""

    def __init__(self, fields: Mapping[str, object], declared: Notation | None = None) -> None:
        """`declared` is a notation with another JIT's types."""
        self.fields = dict(fields)
        self.notation = declared or Notation()
        self._has_declarations = declared is not None
        self.has_proposal = fields.get("proposed") is not None
        self.slots: int | None = None
        self.shape: list[int] | None = None  # the length of each frame of a chain

    def has(self, name: str) -> bool:
        return self.fields.get(name) is not None

    def _sequence(self, name: str, what: str, limit: int) -> list[object] | tuple[object, ...]:
        items = self.fields.get(name)
        if items is None:
            raise BadInput(f'"{name}" is missing')
        if not isinstance(items, (list, tuple)):
            raise BadInput(f'"{name}" must be a list of {what}')
        if len(items) > limit:
            raise BadInput(f'"{name}" is past the limit of {limit} {what}')
        return items

    def texts(self, name: str, what: str, limit: int) -> list[str]:
        items = self._sequence(name, what, limit)
        texts = [item for item in items if isinstance(item, str)]
        if len(texts) < len(items):
            raise BadInput(f'"{name}" must be a list of {what}, each a string')
        return texts

    def _list(self, name: str, what: str, limit: int, parse: Callable[[str], T]) -> list[T]:
        return list(map(parse, self.texts(name, what, limit)))

    def items(self, name: str, what: str, limit: int) -> list[str]:
        """The names of a list's items."""
        named = {f"{name}[{index}]": item for index, item in enumerate(self._sequence(name, what, limit))}
        self.fields |= named
        return list(named)

    def open(self, name: str, keys: Collection[str]) -> None:
        """Makes the fields of a nested object readable."""
        inner = self.fields[name]
        if not isinstance(inner, Mapping):
            raise BadInput(f'"{name}" must be an object, with keys among {", ".join(sorted(keys))}')
        if complaint := unknown_key(inner, keys):
            raise BadInput(f'in "{name}": {complaint}')
        self.fields |= {f"{name}.{key}": value for key, value in inner.items()}

    def _claim(self, text: str) -> Claim:
        if not (self._has_declarations or ":" in text or "Class" in text):
            return _nameless_claim(text)
        claim = self.notation.claim(text)
        if not self.has_proposal and isinstance(type_of(claim), Declared):
            raise BadInput(f'refjit has no rules of its own for {text!r:.80}: give your answer as "proposed"')
        return claim

    def frame(self, name: str) -> Claims:
        claims = tuple(self._list(name, "claims", MAX_SLOTS, self._claim))
        if self.slots not in (None, len(claims)):
            raise BadInput(f'the frames differ in length: "{name}" has {len(claims)} slots, not {self.slots}')
        self.slots = len(claims)
        return claims

    def chain(self, name: str) -> Claims:
        """A list of frames, as one long frame: its slots are numbered on from the outermost."""
        frames = [self._list(each, "claims", MAX_SLOTS, self._claim) for each in self.items(name, "frames", MAX_SLOTS)]
        shape = list(map(len, frames))
        if sum(shape) > MAX_SLOTS:
            raise BadInput(f'"{name}" is past the limit of {MAX_SLOTS} claims')
        if self.shape not in (None, shape):
            raise BadInput(f'the chains differ in shape: "{name}" has frames of {shape} slots, not {self.shape}')
        self.shape, self.slots = shape, sum(shape)
        return tuple(claim for frame in frames for claim in frame)

    def given(self, name: str) -> Claims:
        return _premise(name, self.frame(name))

    def given_chain(self, name: str) -> Claims:
        return _premise(name, self.chain(name))

    def slot_numbers(self, name: str) -> set[int]:
        known = {f"s{slot}": slot for slot in range(self.slots or 0)}
        names = self.texts(name, "slots such as s0", MAX_SLOTS)
        if unknown := [each for each in names if each not in known]:
            raise BadInput(f'"{name}" has {unknown[0]!r:.40}, which is not one of the {len(known)} slots s0, s1, ...')
        return {known[each] for each in names}

    def steps(self, name: str) -> list[Step]:
        steps = self._list(name, "steps", MAX_STEPS, self.notation.step)
        if sum(isinstance(step, Guard) for step in steps) > MAX_GUARDS:
            raise BadInput(f'"{name}" is past the limit of {MAX_GUARDS} guards')
        for step in steps:
            if getattr(step, "slot", -1) >= (self.slots or 0):
                raise BadInput(f"`{self.notation.show(step)}` names a slot that the frames do not have")
        return steps

    def writes(self, name: str) -> list[Step]:
        """Steps that must always complete."""
        steps = self.steps(name)
        if any(isinstance(step, Guard) for step in steps):
            raise BadInput(f'"{name}" has a guard, but there is nowhere to go from here if it fails')
        return steps

    def shown(self, items: Iterable[Claim | Step]) -> list[str]:
        return list(map(self.notation.show, items))

    def shown_chain(self, claims: Claims) -> list[list[str]]:
        texts = iter(self.shown(claims))
        return [list(islice(texts, length)) for length in self.shape or ()]


def _premise(name: str, claims: Claims) -> Claims:
    """Anything would follow from claims that describe nothing."""
    if mixes_kinds(claims):
        raise BadInput(f'"{name}" describes no machine: an Integer and a Float share a location')
    return claims


def mixes_kinds(claims: Claims, guards: Iterable[Guard] = ()) -> bool:
    typed = [(location, type_of(claim)) for claim in claims if (location := location_of(claim))]
    typed += [(location, guard.type) for guard in guards if (location := location_of(claims[guard.slot]))]
    integers = {location for location, type in typed if type is FIXNUM}
    return bool(integers) and any(type is FLOAT and location in integers for location, type in typed)


def pool_beside(claims: Iterable[Claim], registers: int) -> RegisterPool:
    """Each slot's home is one that none of these claims uses."""
    homes = [location.index for location in map(location_of, claims) if isinstance(location, Home)]
    first_unused = max(homes, default=-1) + 1
    return RegisterPool(registers, lambda slot: Home(first_unused + slot))
