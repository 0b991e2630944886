"""The kit's metadata cases: one sound unit, and changes to it that are judged by the verifier."""

import json
from functools import reduce
from operator import getitem
from typing import Any

from refjit.abi.metadata.records import VERSION
from refjit.oracle.metadata import verify_metadata

_WORD = {"kind": "memory", "type": "reference", "area": "stack", "offset": 0}
_DOUBLE = {"kind": "register", "type": "double", "number": 1}
_VIRTUAL = {"kind": "virtual", "id": 0}
_CALLER = {"scope": 0, "pc": 4, "semantics": "resume", "locals": [_WORD, _VIRTUAL]}
_CALLEE = {"scope": 1, "pc": 2, "semantics": "re-execute", "locals": [_VIRTUAL, _DOUBLE]}
_GUARD = {
    "offset": 16,
    "reason": "guard",
    "scope": 1,
    "pc": 2,
    "frames": [_CALLER | {"monitors": [{"object": _VIRTUAL, "relock": True}]}, _CALLEE],
    "objects": [{"id": 0, "layout": "Pair", "fields": [_DOUBLE, _WORD]}],
}
_CALL = {
    "offset": 40,
    "reason": "call",
    "scope": 0,
    "pc": 8,
    "frames": [_CALLER | {"pc": 8, "locals": [_WORD, _WORD | {"type": "double", "offset": 8}]}],
    "gc_map": {"references": [_WORD]},
}
_UNIT = {
    "name": "outer",
    "code_size": 64,
    "areas": {"stack": {"start": 0, "end": 16}},
    "methods": {
        "outer": {"code_length": 12, "locals": 2, "max_stack": 1, "calls": [4, 8]},
        "inner": {"code_length": 6, "locals": 2, "max_stack": 1},
    },
    "scopes": [{"method": "outer"}, {"method": "inner", "caller": {"scope": 0, "pc": 4}}],
    "layouts": {"Pair": {"min_fields": 2, "max_fields": 2}},
    "points": [_GUARD, _CALL],
}

# What each case changes: a path below the unit's points, and the value to put there.
_CHANGES: dict[str, tuple[tuple[str | int, ...], object]] = {
    "a guard in an inlined call, and a call": ((0, "offset"), 16),
    "a constant for a register": ((0, "frames", 1, "locals", 1), {"kind": "constant", "type": "int", "bits": 7}),
    "a virtual object that refers to itself": ((0, "objects", 0, "fields", 1), _VIRTUAL),
    "points out of order": ((1, "offset"), 8),
    "a chain without its root": ((0, "frames"), [_CALLEE]),
    "a caller that is not at its call": ((0, "frames", 0, "pc"), 8),
    "a local too few": ((0, "frames", 1, "locals"), [_VIRTUAL]),
    "a point past the end of the code": ((1, "offset"), 80),
    "a caller that would make its call again": ((0, "frames", 0, "semantics"), "re-execute"),
    "a live slot with no value": ((0, "frames", 1, "locals", 1), {"kind": "undefined"}),
    "a word outside its area": ((1, "frames", 0, "locals", 1, "offset"), 16),
    "a register that the call destroys": ((1, "frames", 0, "locals", 1), _DOUBLE),
    "a reference that the collector is not told of": ((1, "gc_map", "references"), []),
    "a virtual object that is not defined": ((0, "frames", 1, "locals", 0), _VIRTUAL | {"id": 1}),
    "a virtual object with a field too few": ((0, "objects", 0, "fields"), [_DOUBLE]),
    "a lock on a number": ((0, "frames", 0, "monitors", 0, "object"), _DOUBLE),
}


def metadata_cases() -> list[dict[str, Any]]:
    cases = []
    for number, (description, (path, value)) in enumerate(_CHANGES.items(), 1):
        document = json.loads(json.dumps({"version": VERSION, "target": {}, "units": [_UNIT]}))  # shares no part
        reduce(getitem, path[:-1], document["units"][0]["points"])[path[-1]] = value
        report = verify_metadata(json.dumps(document))
        expected = {"ok": report.ok, "violations": report.as_json()["violations"]}
        cases.append({"id": f"metadata-{number}", "description": description, "metadata": document, "expect": expected})
    return cases
