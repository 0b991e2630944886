"""The format of a frame dump, which `schemas/trace.json` publishes: writing its numbers, and reading another JIT's."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from refjit.abi.words import bits_float, float_bits
from refjit.model.core.inspection import float_text, integer_text
from refjit.model.errors import BadInput

VERSION = 1

Dump: TypeAlias = dict[str, Any]
Written: TypeAlias = dict[str, Any] | bool | None  # a value in a dump

_QUIET_NAN = 0x7FF8 << 48
_INTEGER = re.compile("0|-?[1-9][0-9]*")
_FLOAT = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|Infinity)|NaN")
_BITS = re.compile("0x[0-9a-fA-F]{16}")
_SPACE = re.compile(r"\s*")


def write_integer(number: int) -> Written:
    """As text, since many JSON readers round a number."""
    return {"integer": integer_text(number)}


def write_float(number: float) -> Written:
    """NaNs are one class: the sign and payload of a computed one depend on the processor."""
    return {"float": float_text(number), "bits": f"{_QUIET_NAN if math.isnan(number) else float_bits(number):#018x}"}


def pretty(dump: Dump) -> str:
    """JSON with a line for each local and each object."""

    def lay_out(item: object, indent: str, levels: int) -> str:
        if not (levels and item and isinstance(item, dict | list)):
            return json.dumps(item, ensure_ascii=False)
        inner = indent + "  "
        if isinstance(item, list):
            return "[" + ", ".join(lay_out(each, indent, levels) for each in item) + "]"
        depths = {"frames": 2, "objects": 1, "locals": 1, "captured": 1} if levels > 1 else {}
        rows = (
            f"{inner}{lay_out(key, '', 0)}: {lay_out(held, inner, depths.get(key, 0))}" for key, held in item.items()
        )
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"

    return lay_out(dump, "", 2)


def read_dumps(content: str | bytes, name: str) -> list[Dump]:
    """JSON objects one after another, or in an array. Each Float comes back in the form that `write_float` gives."""
    try:
        text = (content.encode() if isinstance(content, str) else content).decode("utf-8-sig")
    except UnicodeError:
        raise BadInput(f"{name} is not UTF-8 text") from None
    return [
        _Reader(f"{name}:{line}").dump(item)
        for line, document in _documents(text, name)
        for item in (document if isinstance(document, list) else [document])
    ]


def _documents(text: str, name: str) -> Iterator[tuple[int, object]]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    start = end = 0
    line = 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadInput(f"{name}:{error.lineno}:{error.colno}: not JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{name}:{line}: {error}") from None
        yield line, document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON keeps the last of two values for one key, and the first would go unchecked."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} appears twice")
    return fields


def _is_count(item: object) -> bool:
    return type(item) is int and item > 0


_Kind: TypeAlias = tuple[str, Callable[[Any], object]]
_COUNT: _Kind = "a whole number from 1 up", _is_count
_TEXT: _Kind = "a string", lambda item: isinstance(item, str)
_NAME: _Kind = "a string or null", lambda item: item is None or isinstance(item, str)
_TRUTH: _Kind = "true or false", lambda item: isinstance(item, bool)
_LIST: _Kind = "an array", lambda item: isinstance(item, list)
_TABLE: _Kind = "an object", lambda item: isinstance(item, dict)
_PAIR: _Kind = "a key and a value", lambda item: isinstance(item, list) and len(item) == 2
_ANYTHING: _Kind = "a value", lambda item: True
_CONTENTS = {
    "text": _TEXT,
    "items": _LIST,
    "entries": _LIST,
    "begin": _ANYTHING,
    "end": _ANYTHING,
    "exclusive": _TRUTH,
    "name": _NAME,
}


class _Reader:
    """Checks the shape of one dump. Fields that the format does not have are dropped."""

    def __init__(self, place: str) -> None:
        self._place = place
        self._objects: dict[str, object] = {}

    def _error(self, path: str, problem: str) -> BadInput:
        return BadInput(f"{self._place}: {path.removeprefix('.') or 'a dump'} {problem}")

    def _expect(self, item: Any, path: str, kind: _Kind) -> Any:
        if not kind[1](item):
            raise self._error(path, f"must be {kind[0]}")
        return item

    def _fields(self, item: Any, path: str, optional: dict[str, _Kind], /, **required: _Kind) -> dict[str, Any]:
        self._expect(item, path, _TABLE)
        if missing := next((key for key in required if key not in item), None):
            raise self._error(path, f'has no "{missing}"')
        kinds = required | optional
        return {key: self._expect(item[key], f"{path}.{key}", kind) for key, kind in kinds.items() if key in item}

    def dump(self, item: Any) -> Dump:
        if (version := self._fields(item, "", {}, version=_COUNT)["version"]) != VERSION:
            raise self._error("", f"of version {version} cannot be read: this refjit reads version {VERSION}")
        dump = self._fields(item, "", {"column": _COUNT}, line=_COUNT, visit=_COUNT, frames=_LIST, objects=_TABLE)
        self._objects = dump["objects"]
        dump["frames"] = [self._frame(frame, f"frames[{index}]") for index, frame in enumerate(dump["frames"])]
        dump["objects"] = {key: self._object(each, f"objects.{key}") for key, each in self._objects.items()}
        return dump

    def _frame(self, item: Any, path: str) -> dict[str, Any]:
        frame = self._fields(item, path, {}, name=_TEXT, line=_COUNT, self=_ANYTHING, locals=_TABLE, captured=_TABLE)
        tables = {key: self._table(frame[key], f"{path}.{key}") for key in ("locals", "captured")}
        return frame | tables | {"self": self._value(frame["self"], f"{path}.self")}

    def _object(self, item: Any, path: str) -> dict[str, Any]:
        fields = self._fields(item, path, _CONTENTS, **{"class": _NAME}, frozen=_TRUTH, ivars=_TABLE)
        for key, held in fields.items():
            inner = f"{path}.{key}"
            if key == "ivars":
                fields[key] = self._table(held, inner)
            elif key == "items":
                fields[key] = self._values(held, inner)
            elif key == "entries":
                places = ((pair, f"{inner}[{index}]") for index, pair in enumerate(held))
                fields[key] = [self._values(self._expect(pair, place, _PAIR), place) for pair, place in places]
            elif key in ("begin", "end"):
                fields[key] = self._value(held, inner)
        return fields

    def _table(self, table: dict[str, Any], path: str) -> dict[str, Written]:
        return {key: self._value(held, f"{path}.{key}") for key, held in table.items()}

    def _values(self, items: list[Any], path: str) -> list[Written]:
        return [self._value(held, f"{path}[{index}]") for index, held in enumerate(items)]

    def _value(self, item: Any, path: str) -> Written:
        if item is None or isinstance(item, bool):
            return item
        match list(item.items()) if isinstance(item, dict) else []:
            case [("integer", str(text))] if _INTEGER.fullmatch(text):
                return {"integer": text}
            case [("symbol" | "string" as kind, str(text))]:
                return {kind: text}
            case [("proc", line)] if line is None or _is_count(line):
                return {"proc": line}
            case [("object", str(key))]:
                if key not in self._objects:
                    raise self._error(path, f'names the object {key!r}, which is not in "objects"')
                return {"object": key}
            case [_, *_] if item.keys() <= {"float", "bits"}:
                return self._float(item, path)
        raise self._error(path, 'must be a value such as null, {"integer": "3"}, {"float": "1.5"} or {"object": "1"}')

    def _float(self, item: dict[str, Any], path: str) -> Written:
        readings = []
        for key, text in item.items():
            if not (isinstance(text, str) and (_BITS if key == "bits" else _FLOAT).fullmatch(text)):
                example = "0x3ff8000000000000" if key == "bits" else "1.5"
                raise self._error(f"{path}.{key}", f'must be a string such as "{example}"')
            readings.append(write_float(bits_float(int(text, 16)) if key == "bits" else float(text)))
        if readings[0] != readings[-1]:
            raise self._error(path, 'has a "float" and "bits" that are different numbers')
        return readings[0]
