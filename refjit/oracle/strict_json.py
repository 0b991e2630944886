"""Reading JSON that is to be judged."""

import difflib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from refjit.files import open_input
from refjit.model.errors import BadInput, Position
from refjit.wording import printable


def json_text(content: str | bytes, file: str) -> str:
    """The text, without a byte-order mark."""
    try:
        data = content.encode() if isinstance(content, str) else content
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise BadInput(f"{file} is not UTF-8 text") from None


@contextmanager
def reading(file: str, line: int | None = None) -> Iterator[None]:
    """Turns what is wrong with a document into `BadInput`. `line` is where it starts, if the file holds several."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise BadInput(f"not JSON: {error.msg}", Position(file, error.lineno, error.colno)) from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(printable(f"{file}:{line}: {error}" if line else f"{file}: {error}")) from None


def read_document(path: str) -> dict[str, Any]:
    with open_input(path) as stream, reading(path):
        document = json.loads(json_text(stream.read(), path), object_pairs_hook=without_repeats)
        if not isinstance(document, dict):
            raise ValueError("it must hold a JSON object")
        return document


def require_version(document: object, format: str, known: int) -> None:
    """Comes first, since another version may differ in any field. The format refuses a malformed one."""
    version = document.get("version", known) if isinstance(document, dict) else known
    if isinstance(version, int) and version != known:
        raise ValueError(f"this is version {version!r:.20} of the {format} format, and refjit reads {known}")


def unknown_key(keys: Iterable[str], known: Collection[str]) -> str | None:
    """A complaint about the first key that is not known. To ignore a misspelt one would change the question."""
    for key in keys:
        if key not in known:
            meant = closest(str(key), known)
            hint = f"did you mean {meant!r}?" if meant else f"the keys are {', '.join(sorted(known))}"
            return f"unknown key {key!r:.80}; {hint}"
    return None


def closest(key: str, known: Collection[str]) -> str | None:
    """The known key that this may be a misspelling of."""
    return next(iter(difflib.get_close_matches(key.lower(), known, 1)), None)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. Keeping only the last of two values for a key would leave the first unchecked."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is repeated in the object with the keys {list(fields)!r:.200}")
    return fields
