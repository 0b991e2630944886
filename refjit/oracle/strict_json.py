"""Reading JSON that is to be judged."""

from collections import Counter
from typing import Any


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. Keeping only the last of two values for a key would leave the first unchecked."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is repeated in the object with the keys {list(fields)!r:.200}")
    return fields
