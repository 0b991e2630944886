"""Which generated programs a campaign runs."""

import itertools
import math
import secrets
import time
from collections.abc import Iterable, Iterator

from refjit.model.errors import BadInput

DEFAULT_SECONDS = 60.0


def fresh_seed() -> int:
    return secrets.randbelow(1 << 32)


def indices(programs: int | None, seconds: float | None) -> Iterator[int]:
    """0, 1, 2, ... until either limit is reached; with neither, for a minute."""
    if programs is not None and programs < 1:
        raise BadInput(f"the number of programs must be at least 1, not {programs}")
    if seconds is None:
        seconds = DEFAULT_SECONDS if programs is None else math.inf
    require_positive(seconds, "the time limit")
    return _for_seconds(seconds, itertools.count() if programs is None else range(programs))


def _for_seconds(seconds: float, numbers: Iterable[int]) -> Iterator[int]:
    """The time counts from the first one, so reading files and a corpus is not charged to it."""
    deadline = time.monotonic() + seconds
    yield from itertools.takewhile(lambda _: time.monotonic() < deadline, numbers)


def require_positive(seconds: float, what: str) -> None:
    if not seconds > 0:
        raise BadInput(f"{what} must be more than 0 seconds, not {seconds:g}")


def origin(seed: int, index: int) -> str:
    return f"seed {seed}, program {index}"
