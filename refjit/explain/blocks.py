"""A unit's LIR, cut into blocks, each of which is credited to the instruction that it was emitted for."""

from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from attrs import frozen

from refjit.codegen.lir import Jump, JumpTo, Label, LoadAddress, Target, target_of
from refjit.compiler.profile import Reason
from refjit.compiler.unit import Unit
from refjit.explain.rows import Row, RowWriter
from refjit.explain.steps import Site

Role: TypeAlias = Literal[
    "instruction", "bridge", "slow path", "exit", "replay stub", "unreachable", "write-back", "prologue", "epilogue"
]


@frozen
class BlockView:
    role: Role
    step: int | None  # None for code that instructions share
    bridge: int | None  # its number in the unit
    out_of_line: bool
    rows: list[Row]


class _Origin(NamedTuple):
    role: Role
    site: Site | None = None
    bridge: int | None = None


def blocks(unit: Unit, sites: list[Site], writers: list[RowWriter]) -> list[BlockView]:
    """`writers` has one for each ISA."""
    steps = {site: index for index, site in enumerate(sites)}
    in_line = unit.ops.index(unit.out_of_line)
    return [
        BlockView(origin.role, origin.site and steps[origin.site], origin.bridge, span.start >= in_line, rows)
        for span, origin in _cut(unit).items()
        if (rows := writers[0].rows(span, writers[1:]))
    ]


def _cut(unit: Unit) -> dict[range, _Origin]:
    """A block starts where the compiler has left a record, and wherever control cannot fall in."""
    ops, recorded = unit.ops, _recorded(unit)
    guards = {point.forced: (point.scope, point.pc) for point in unit.points if point.forced}
    returned_to = {op.label for op in ops if isinstance(op, LoadAddress)}
    origins: dict[int, _Origin | None] = {0: _Origin("prologue")}
    start = 0
    for at, op in enumerate(ops):
        if not isinstance(op, Label):
            continue
        current = origins[start]
        if op in recorded:
            only_labels = current is None and all(isinstance(each, Label) for each in ops[start:at])
            start = start if only_labels else at
            origins[start] = recorded[op]
        elif op in guards and current and current[:2] != ("instruction", guards[op]):  # as in the checks before a loop
            origins[start := at] = _Origin("instruction", guards[op])
        elif op is unit.out_of_line or (isinstance(ops[at - 1], Jump | JumpTo) and op not in returned_to):
            origins[start := at] = _Origin("epilogue") if op.name == "epilogue" else None
    spans = [range(*pair) for pair in pairwise([*origins, len(ops)])]
    return _completed(unit, {span: origins[span.start] for span in spans})


def _recorded(unit: Unit) -> dict[Label, _Origin]:
    origins = {note.label: _Origin("instruction", (note.scope, note.pc)) for note in unit.notes}
    for number, bridge in enumerate(unit.bridges):
        origins[bridge.marks[0]] = _Origin("bridge", (bridge.scope, bridge.pc), number)
    for point in unit.points:
        origins[point.exit] = _Origin("replay stub" if point.reason is Reason.CALL else "exit", (point.scope, point.pc))
    return origins | {label: _Origin("instruction", site) for label, site in _loop_heads(unit).items()}


def _loop_heads(unit: Unit) -> dict[Label, Site]:
    """The label of each loop, with the site of the poll that comes next."""
    polls = {point.safepoint: (point.scope, point.pc) for point in unit.points if point.reason is Reason.POLL}
    labels = [op for op in unit.ops if isinstance(op, Label)]
    # A poll branches out of line, to a request that returns to its safepoint.
    requests: dict[Target | None, Site] = {start: polls[end] for start, end in pairwise(labels) if end in polls}
    heads, head = {}, None
    for op in unit.ops:
        if isinstance(op, Label) and op.name == "loop":
            head = op
        elif head and target_of(op) in requests:
            heads[head], head = requests[target_of(op)], None
    return heads


def _completed(unit: Unit, origins: dict[range, _Origin | None]) -> dict[range, _Origin]:
    """A block without a record belongs to what leads there. If nothing does, it goes with what it leads to."""
    ops, in_line = unit.ops, unit.ops.index(unit.out_of_line)
    holders: dict[object, range] = {ops[at]: span for span in origins for at in span if isinstance(ops[at], Label)}
    successors = {span: [holders[to] for at in span if (to := target_of(ops[at])) in holders] for span in origins}
    known = {span: origin for span, origin in origins.items() if origin}
    waiting = list(known)
    for span in waiting:
        for successor in successors[span]:
            if successor not in known:
                known[successor] = _led_to_from(known[span], successor.start >= in_line)
                waiting.append(successor)

    def unreachable(span: range) -> _Origin:
        return _Origin("unreachable", next((known[to].site for to in successors[span] if to in known), None))

    return {span: known.get(span) or unreachable(span) for span in origins}


def _led_to_from(origin: _Origin, out_of_line: bool) -> _Origin:
    if origin.role in ("exit", "replay stub"):
        return _Origin("write-back")
    return _Origin("slow path" if out_of_line else "instruction", origin.site) if origin.site else origin
