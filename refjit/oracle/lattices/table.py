"""A one-slot join table, as a `lattice` question gives it."""

from collections.abc import Hashable
from functools import cached_property

from refjit.lattice.claims import Cached, Claim, Virtual, location_of
from refjit.model.errors import BadInput
from refjit.oracle.ask_question import Question
from refjit.oracle.lattices.declarations import DeclaredNotation
from refjit.oracle.lattices.value_sets import admitted_by, masks

MAX_CLAIMS = 256
MAX_ENTRIES = 4096  # different ones


class Table:
    """Claims go by number. The first `size` have a row and a column, and the others are only results."""

    def __init__(self, question: Question, notation: DeclaredNotation) -> None:
        self.notation = notation
        listed, rows = _read(question)
        texts = list(dict.fromkeys([*listed, *(text for row in rows for text in row)]))
        if len(texts) > MAX_ENTRIES:
            raise BadInput(f'"join" is past the limit of {MAX_ENTRIES:,} different entries')
        self.size = len(listed)
        self.claims = list(map(notation.entry, texts))
        if any(isinstance(claim, Virtual) for claim in self.claims):
            raise BadInput("a table cannot have a virtual object, whose join depends on its fields")
        self.places = list(map(_place, self.claims))
        numbers = {text: number for number, text in enumerate(texts)}
        self.results = [[numbers[text] for text in row] for row in rows]

    @cached_property
    def masks(self) -> list[int]:
        return masks(list(map(admitted_by, self.claims)))

    @cached_property
    def meanings(self) -> list[int]:
        """Equal for claims of one form that admit the same values, whichever registers they name."""
        first: dict[Hashable, int] = {}
        forms = zip(map(type, self.claims), self.masks, strict=True)
        return [first.setdefault(form, number) for number, form in enumerate(forms)]

    @cached_property
    def rows(self) -> list[int | None]:
        """For each claim, its own row or that of another spelling of it."""
        keys = list(zip(self.meanings, self.places, strict=True))
        listed = {keys[number]: number for number in reversed(range(self.size))}
        return [number if number < self.size else listed.get(key) for number, key in enumerate(keys)]

    def shown(self, number: int) -> str:
        return self.notation.show(self.claims[number])


def _read(question: Question) -> tuple[list[str], list[list[str]]]:
    listed = question.texts("claims", "claims", MAX_CLAIMS)
    if not listed:
        raise BadInput('"claims" is empty, so there is nothing to check')
    if repeated := next((text for number, text in enumerate(listed) if text in listed[:number]), None):
        raise BadInput(f'"claims" has {repeated!r:.80} twice')
    names = question.items("join", "rows", MAX_CLAIMS)
    rows = [question.texts(name, "claims", MAX_CLAIMS) for name in names]
    for name, length in ("join", len(rows)), *zip(names, map(len, rows), strict=True):
        if length != len(listed):
            raise BadInput(f'"{name}" must have an item for each of the "claims": {len(listed)}, not {length}')
    return listed, rows


def _place(claim: Claim) -> Hashable:
    """The register or home that holds its value, or None."""
    return f"r{claim.register}" if isinstance(claim, Cached) else location_of(claim)
