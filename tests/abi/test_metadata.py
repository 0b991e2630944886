"""Each rule of the metadata verifier, broken alone in the documented example, is reported at its place."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refjit.abi.metadata.records import Metadata
from refjit.abi.metadata.verifier import verify
from refjit.abi.metadata.violations import Rule

EXAMPLE = (Path(__file__).parents[2] / "docs/examples/metadata.json").read_text(encoding="utf-8")
CALL, GUARD = "points[0]", "points[1]"
WAITING, CALLER, CALLEE = f"{CALL}.frames[0]", f"{GUARD}.frames[0]", f"{GUARD}.frames[1]"
OBJECT, LOCK, MAP = f"{GUARD}.objects[0]", f"{CALLER}.monitors[0]", f"{CALL}.gc_map.references"


def memory(type, offset, area="stack"):
    return {"kind": "memory", "type": type, "area": area, "offset": offset}


def register(type, number):
    return {"kind": "register", "type": type, "number": number}


def constant(type, bits):
    return {"kind": "constant", "type": type, "bits": bits}


def indirect(base):
    return {"kind": "indirect", "type": "reference", "base": base, "offset": 16}


UNDEFINED, UNSUPPORTED = {"kind": "undefined"}, {"kind": "unsupported", "why": "removed"}
POINT, THIS = {"kind": "virtual", "id": 0}, memory("reference", -8)


def found(edits):
    """Sets each path, or applies a function to what is there, and gives the rule and place of each violation."""
    document = json.loads(EXAMPLE)
    for path, new in edits.items():
        *steps, last = (
            int(step) if step.isdigit() else step for step in path.replace("]", "").replace("[", ".").split(".")
        )
        holder = document if steps[:1] == ["target"] else document["units"][0]
        for step in steps:
            holder = holder[step]
        holder[last] = new(holder[last]) if callable(new) else new
    metadata = msgspec.convert(document, Metadata)
    return sorted((violation.rule, violation.where) for violation in verify(metadata.target, metadata.units[0]))


# The rule, the path to set, its new value, and where that is reported if not at the path itself.
BROKEN = [
    (Rule.ORDER, f"{GUARD}.offset", 47),
    (Rule.ORDER, f"{GUARD}.offset", 48),
    (Rule.BOUNDS, f"{GUARD}.offset", 257),
    (Rule.BOUNDS, f"{CALL}.offset", -1),
    (Rule.BOUNDS, "scopes[1].method", "Point.missing"),
    (Rule.BOUNDS, f"{CALLEE}.locals", lambda values: [*values, THIS]),
    (Rule.BOUNDS, f"{CALLEE}.stack", lambda values: values * 3),
    (Rule.BOUNDS, f"{CALLEE}.stack[0]", constant("int", 1 << 32)),
    (Rule.BOUNDS, f"{CALLEE}.stack[0]", constant("long", -(1 << 63) - 1)),
    (Rule.CHAIN, "scopes[1].caller", None, CALLER, "scopes[1].caller"),
    (Rule.CHAIN, "scopes[1].caller.scope", 1, CALLER, "scopes[1].caller"),
    (Rule.CHAIN, "scopes[1].caller.scope", -2, CALLER, "scopes[1].caller"),
    (Rule.CHAIN, f"{GUARD}.scope", 0, CALLEE),
    (Rule.CHAIN, f"{GUARD}.pc", 7, CALLEE),
    (Rule.CHAIN, f"{CALLER}.pc", 4, CALLER),
    (Rule.CHAIN, f"{WAITING}.scope", -2, WAITING, f"{WAITING}.scope"),
    (Rule.CHAIN, f"{CALL}.frames", lambda frames: frames * 2, WAITING),
    (Rule.CHAIN, "target.max_chain", 1, f"{GUARD}.frames"),
    (Rule.SEMANTICS, f"{CALLER}.semantics", "re-execute"),
    (Rule.SEMANTICS, f"{CALLER}.semantics", "rethrow"),
    (Rule.SEMANTICS, f"{CALLEE}.semantics", "resume"),
    (Rule.SEMANTICS, f"{CALLEE}.semantics", "rethrow"),
    (Rule.SEMANTICS, f"{WAITING}.semantics", "re-execute"),
    (Rule.SEMANTICS, f"{GUARD}.reason", "exception", f"{CALLEE}.semantics"),
    (Rule.RESUMABLE, f"{GUARD}.frames", lambda frames: frames[1:]),
    (Rule.RESUMABLE, f"{GUARD}.frames", []),
    (Rule.RESUMABLE, f"{CALLER}.locals", []),
    (Rule.RESUMABLE, f"{CALLER}.locals[1]", UNSUPPORTED),
    (Rule.RESUMABLE, f"{CALLER}.locals[1]", UNDEFINED),
    (Rule.RESUMABLE, f"{CALLEE}.stack[0]", UNDEFINED),
    (Rule.RESUMABLE, f"{CALLER}.links", [UNDEFINED], f"{CALLER}.links[0]"),
    (Rule.RESUMABLE, f"{CALLER}.links", [UNSUPPORTED], f"{CALLER}.links[0]"),
    (Rule.RESUMABLE, f"{WAITING}.live", None, f"{WAITING}.locals[2]"),
    (Rule.RESUMABLE, f"{WAITING}.live", [0, 1, 3]),
    (Rule.RESUMABLE, f"{OBJECT}.fields[0]", UNSUPPORTED),
    (Rule.RESUMABLE, f"{OBJECT}.fields[1]", UNDEFINED),
    (Rule.RESUMABLE, f"{LOCK}.object", UNSUPPORTED),
    (Rule.LOCATION, f"{CALLER}.locals[1]", register("int", 16)),
    (Rule.LOCATION, f"{CALLER}.locals[1]", register("float", -1)),
    (Rule.LOCATION, f"{CALLER}.locals[1]", memory("int", 0)),
    (Rule.LOCATION, f"{CALLER}.locals[1]", memory("int", -72)),
    (Rule.LOCATION, f"{CALLER}.locals[1]", memory("int", -28)),
    (Rule.LOCATION, f"{CALLER}.locals[1]", memory("int", -24, "heap")),
    (Rule.LOCATION, f"{CALLER}.locals[1]", constant("reference", 0x7F00)),
    (Rule.LOCATION, f"{CALLER}.locals[1]", indirect(register("long", 4))),
    (Rule.LOCATION, f"{CALLER}.locals[1]", indirect(register("reference", 16)), f"{CALLER}.locals[1].base"),
    (Rule.LOCATION, f"{CALLER}.locals[1]", register("long", 3), f"{CALLER}.locals[1]", f"{CALLEE}.locals[1]"),
    (Rule.LOCATION, f"{CALLER}.locals[0]", memory("reference", -16), f"{CALLER}.locals[0]", f"{OBJECT}.fields[1]"),
    (Rule.LOCATION, f"{WAITING}.locals[1]", register("int", 4)),
    (Rule.LOCATION, f"{WAITING}.locals[1]", register("double", 3)),
    (Rule.LOCATION, MAP, [THIS, memory("reference", 8)], f"{MAP}[1]"),
    (Rule.GC_MAP, f"{CALL}.gc_map", None),
    (Rule.GC_MAP, f"{GUARD}.reason", "poll", f"{GUARD}.gc_map"),
    (Rule.GC_MAP, MAP, [], f"{WAITING}.locals[0]"),
    (Rule.GC_MAP, f"{WAITING}.locals[2]", register("reference", 12)),
    (Rule.GC_MAP, f"{WAITING}.locals[2]", indirect(memory("reference", -24)), f"{WAITING}.locals[2].base"),
    (Rule.GC_MAP, MAP, [THIS, register("reference", 3)], f"{MAP}[1]"),
    (Rule.GC_MAP, MAP, [THIS, memory("double", -16)], f"{MAP}[1]"),
    (Rule.GC_MAP, "target.gc_offset_bits", 3, f"{MAP}[0]"),
    (Rule.VIRTUAL, f"{GUARD}.objects", lambda objects: objects * 2, f"{GUARD}.objects[1]"),
    (Rule.VIRTUAL, f"{CALLER}.locals[2]", {"kind": "virtual", "id": 1}),
    (Rule.VIRTUAL, f"{OBJECT}.fields[0]", {"kind": "virtual", "id": 1}),
    (Rule.VIRTUAL, f"{WAITING}.locals[2]", POINT),
    (Rule.VIRTUAL, f"{OBJECT}.layout", "Line", OBJECT),
    (Rule.VIRTUAL, f"{OBJECT}.fields", lambda fields: fields[:1], OBJECT),
    (Rule.VIRTUAL, f"{OBJECT}.fields", lambda fields: [*fields, THIS], OBJECT),
    (Rule.MONITOR, f"{LOCK}.depth", 0, LOCK),
    (Rule.MONITOR, f"{LOCK}.relock", False, LOCK),
    (Rule.MONITOR, f"{LOCK}.object", constant("reference", 0), LOCK),
    (Rule.MONITOR, f"{LOCK}.object", register("int", 3), LOCK),
    (Rule.MONITOR, f"{LOCK}.object", UNDEFINED, LOCK),
    (Rule.MONITOR, f"{CALLER}.monitors", [{"object": THIS}] * 2, f"{CALLER}.monitors[1]"),
]


@pytest.mark.parametrize("row", BROKEN, ids=lambda row: f"{row[0]}:{row[1]}")
def test_a_broken_rule_is_reported_at_its_place(row):
    rule, path, new, *places = row
    assert found({path: new}) == sorted((rule, place) for place in places or [path])


def test_every_rule_can_fail():
    assert {row[0] for row in BROKEN} == set(Rule)


@pytest.mark.parametrize("pc", [-1, 24])
def test_a_pc_is_inside_its_method(pc):
    assert found({f"{GUARD}.pc": pc, f"{CALLEE}.pc": pc}) == [(Rule.BOUNDS, f"{CALLEE}.pc")]


def test_a_scope_is_entered_at_a_call():
    assert found({"scopes[1].caller.pc": 18, f"{CALLER}.pc": 18}) == [(Rule.BOUNDS, "scopes[1].caller")]


def test_a_virtual_field_is_a_root_too():
    edits = {f"{CALL}.objects": [{"id": 0, "layout": "Point", "fields": [THIS, memory("reference", -24)]}]}
    assert found(edits) == [(Rule.GC_MAP, f"{CALL}.objects[0].fields[1]")]


SOUND = {
    "the example": {},
    "a cycle": {f"{OBJECT}.fields[0]": POINT},
    "null, and a pooled reference": {f"{OBJECT}.fields": [constant("reference", 0), {"kind": "pooled", "name": "s"}]},
    "a word with another type at another point": {f"{WAITING}.locals[1]": memory("int", -16)},
    "a root that no frame needs": {MAP: [THIS, memory("reference", -16)]},
    "a conservative scan": {f"{CALL}.gc_map": {"references": [], "complete": False}},
    "a held lock and one to take again": {f"{CALLER}.monitors": [{"object": THIS}, {"object": THIS, "relock": True}]},
    "one lock in two frames": {f"{CALLEE}.monitors": [{"object": POINT, "relock": True}]},
    "a pending exception": {f"{GUARD}.reason": "exception", f"{CALLEE}.semantics": "rethrow"},
    "the limits themselves": {"target.max_chain": 2, "target.gc_offset_bits": 4, f"{GUARD}.offset": 256},
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_metadata_is_accepted(name):
    assert found(SOUND[name]) == []


# Rows whose edits cannot undo one another's violation.
INDEPENDENT = [
    (Rule.ORDER, f"{GUARD}.offset", 47),
    (Rule.CHAIN, f"{WAITING}.pc", 5, WAITING),
    (Rule.BOUNDS, "scopes[1].method", "Point.missing"),
    (Rule.SEMANTICS, f"{CALLER}.semantics", "re-execute"),
    (Rule.RESUMABLE, f"{CALLER}.locals[1]", UNSUPPORTED),
    (Rule.RESUMABLE, f"{CALLEE}.stack[0]", UNSUPPORTED),
    (Rule.LOCATION, f"{OBJECT}.fields[0]", register("double", 16)),
    (Rule.GC_MAP, MAP, [], f"{WAITING}.locals[0]"),
    (Rule.VIRTUAL, f"{OBJECT}.layout", "Line", OBJECT),
    (Rule.MONITOR, f"{LOCK}.depth", 0, LOCK),
]


@given(st.sets(st.integers(0, len(INDEPENDENT) - 1), min_size=2))
def test_no_violation_hides_another(chosen):
    rows = [INDEPENDENT[index] for index in chosen]
    expected = sorted((rule, places[0] if places else path) for rule, path, _, *places in rows)
    assert found({path: new for _, path, new, *_ in rows}) == expected


def test_a_shared_frame_is_reported_at_every_point_that_has_it():
    metadata = msgspec.json.decode(EXAMPLE, type=Metadata)
    (unit,), replace = metadata.units, msgspec.structs.replace
    call = unit.points[0]
    frames = (replace(call.frames[0], live=None),)
    unit = replace(unit, points=(replace(call, frames=frames), replace(call, frames=frames, offset=49)))
    assert [violation.where for violation in verify(metadata.target, unit)] == [
        f"points[{index}].frames[0].locals[2]" for index in (0, 1)
    ]
