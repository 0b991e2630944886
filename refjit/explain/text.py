"""An explanation for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap

from refjit.explain.deopts import Deopt, FrameChange, SlotChange
from refjit.explain.explanation import Explanation
from refjit.explain.naming import short_names
from refjit.explain.slots import SlotView
from refjit.explain.source import source_lines
from refjit.explain.stack import FrameView
from refjit.explain.steps import BridgeView, StateView, StepView
from refjit.explain.units import Listing, UnitView
from refjit.wording import printable

SHOWN_UNITS = 12
SOURCE_WIDTH = 36
MAX_COLUMN = 44  # a longer cell pushes its own row aside, and not the whole table


def as_text(explanation: Explanation, method: str | None = None, *, exits: bool = False) -> str:
    """An overview, then the hottest unit, or the hottest that has `method`, and its deopts.

    `exits` adds the out-of-line code. A mismatch, or the deopt that was asked for, decides the unit by default.
    """
    unit = explanation.subject(method)
    names = short_names(explanation.file, explanation.loaded)
    sections = [_overview(explanation, explanation.hottest(method), names)]
    if unit:
        listing = explanation.listing(unit)
        texts = {explanation.file: explanation.source, **explanation.loaded}
        sources = {file: source_lines(text) for file, text in texts.items()}
        sections += [_bytecode(unit, listing, sources, names), _code(unit, listing, exits, names)]
    sections += [_deopt(deopt, explanation.isa, names) for deopt in _deopts_to_show(explanation, unit)]
    if explanation.finding:
        sections.append(iter(str(explanation.finding).split("\n")))
    if explanation.refutation:
        sections.append(_table([["Refuted"], *explanation.refutation.rows]))
    return "\n\n".join("\n".join(printable(line).rstrip() for line in section) for section in sections)


def _table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """A row of one cell is a heading, and sets no width."""
    rows = [[printable(cell) for cell in row] for row in rows]
    columns = zip_longest(*(row for row in rows if len(row) > 1), fillvalue="")
    widths = [min(MAX_COLUMN, max(map(len, column))) for column in columns] or [0]
    return ("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)) for row in rows)


def _at(view: UnitView | StepView | Deopt, names: dict[str, str]) -> str:
    """`names` has those of the loaded files."""
    file = f" of {names[view.file]}" if view.file in names else ""
    return f", line {view.line}{file}" if view.line else ""


def _overview(explanation: Explanation, units: list[UnitView], names: dict[str, str]) -> Iterator[str]:
    counts = explanation.statistics
    yield (
        f"{explanation.file}: units {len(explanation.units):,}, real deopts {counts.deopts:,}, "
        f"bytecodes run {counts.compiled_bytecodes:,} in compiled code and {counts.interpreted_bytecodes:,} interpreted"
    )
    yield from [f"  {explanation.ending()}"] * bool(explanation.uncaught)
    rows = [["unit", "entry", "points passed", "deopts", "inlines"]] * bool(units)
    for unit in units[:SHOWN_UNITS]:
        name = unit.name + _at(unit, names) + unit.for_class + " (discarded)" * unit.discarded
        rows.append([str(unit.number), name, f"{unit.heat:,}", f"{unit.deopts:,}", ", ".join(unit.methods[1:])])
    yield from _table(rows)
    if len(units) > SHOWN_UNITS:
        yield f"  and {len(units) - SHOWN_UNITS:,} cooler units: --method chooses one by name or number"
    yield from (f"  {printable(remark)}" for remark in explanation.remarks())
    yield from (f"  declined {name}: {reason}" for name, reason in counts.declined.items())


def _bytecode(unit: UnitView, listing: Listing, sources: dict[str, list[str]], names: dict[str, str]) -> Iterator[str]:
    yield f'Unit {unit.number}, {unit.name}: source, bytecode, and the state before it (" is a frame as above)'
    rows: list[list[str]] = []
    scope = line = previous = None
    unshown: list[str] = []  # of the source line, which is wrapped down the rows
    for step in listing.steps:
        indent, beside = " " * listing.scopes[step.scope].depth, []
        if step.scope != scope:
            where = f" ({names[step.file]})" if step.file in names else ""
            beside.append([f"{indent}{listing.scopes[step.scope].name}{where}:"])
        beside += [["", text] for bridge in step.arrivals for text in _bridge(bridge)]
        instruction = f"{indent}{step.pc:3} {step.text}"
        for state in step.states:
            beside.append([instruction, _state(listing, state, previous)])
            previous = state
        beside += [[instruction, "not compiled"]] * (not step.states)
        beside += [["", text] for bridge in step.departures for text in _bridge(bridge)]
        if step.line and step.file and (step.file, step.line) != line:
            source = sources[step.file]
            rows += [[rest, ""] for rest in unshown]
            text = source[step.line - 1].strip() if step.line <= len(source) else ""
            unshown = wrap(text, SOURCE_WIDTH, initial_indent=f"{step.line:3} ", subsequent_indent=" " * 6, max_lines=4)
        rows += [[unshown.pop(0) if unshown else "", *cells] for cells in beside]
        scope, line = step.scope, (step.file, step.line)
    yield from _table(rows + [[rest, ""] for rest in unshown])


def _state(listing: Listing, state: StateView, previous: StateView | None) -> str:
    """Outer frames that are as in the line above are left out."""
    pairs = zip_longest(state.frames[:-1], previous.frames[: len(state.frames) - 1] if previous else ())
    outer = ['"' if mine == above else listing.frames[mine].text for mine, above in pairs]
    chain = " | ".join([*outer, listing.frames[state.frames[-1]].text])
    changed = previous is None or state.facts != previous.facts
    return f"{chain}; {state.facts or 'no facts'}" if changed and (state.facts or previous) else chain


def _bridge(bridge: BridgeView) -> list[str]:
    return [
        f"{bridge.kind} of {bridge.owner}: {'; '.join(bridge.steps) or 'no code'}",
        f"  from [{', '.join(slot.source for slot in bridge.slots)}]",
        f"  to   [{', '.join(slot.target for slot in bridge.slots)}]",
    ]


def _code(unit: UnitView, listing: Listing, exits: bool, names: dict[str, str]) -> Iterator[str]:
    yield f"Unit {unit.number}, {unit.name}: LIR and machine code"
    rows = [["LIR", *listing.isas]]
    current: int | str | None = None
    for block in listing.blocks:
        if block.out_of_line and not exits:
            continue
        if block.step is None and block.role != current:
            rows.append([f"; {block.role}"])
        elif block.step != current and block.step is not None:
            step = listing.steps[block.step]
            rows.append([f"; {listing.scopes[step.scope].name}{_at(step, names)}, pc {step.pc}: {step.text}"])
        current = block.role if block.step is None else block.step
        for row in block.rows:
            lir = row.lir if row.kind == "label" else f"  {row.lir}"
            rows += map(list, zip_longest([lir], *(code.split("\n") for code in row.code), fillvalue=""))
    yield from _table(rows)
    if not exits:
        hidden = sum(len(block.rows) for block in listing.blocks if block.out_of_line)
        yield f"  and {hidden:,} lines of exits and slow paths: --exits shows them"


def _deopts_to_show(explanation: Explanation, unit: UnitView | None) -> list[Deopt]:
    """The real deopts that left the unit, and its most telling forced one."""
    own = [d for d in explanation.deopts if unit and any(f.before and f.before.unit == unit.number for f in d.frames)]
    forced = max((d for d in own if d.kind == "forced"), key=Deopt.interest, default=None)
    return [d for d in explanation.deopts if d in (forced, explanation.focus) or (d.kind != "forced" and d in own)]


def _deopt(deopt: Deopt, isa: str, names: dict[str, str]) -> Iterator[str]:
    yield f"{deopt.title}{_at(deopt, names)}, on {isa}: {deopt.outcome}"
    rows, depth = [["", "before", "", "", "after", ""]], 0
    for frame in deopt.frames:
        rows += [[f"({frame.depth - depth:,} more frames)"]] * (frame.depth > depth)
        rows += [_frame_row(frame), *_return_rows(frame), *_slot_rows(frame.slots)]
        depth = frame.depth + 1
    yield from _table(rows)


def _frame_row(frame: FrameChange) -> list[str]:
    def cells(view: FrameView | None) -> list[str]:
        return [view.kind + (f" in unit {view.unit}" if view.unit else ""), f"pc {view.pc}"] if view else ["", ""]

    (before, pc_before), (after, pc_after) = cells(frame.before), cells(frame.after)
    return [frame.name, before, pc_before, frame.action, after, pc_after + "  <- wrong" * frame.wrong]


def _return_rows(frame: FrameChange) -> list[list[str]]:
    before, after = (view.returns_to if view else "" for view in (frame.before, frame.after))
    return [["  returns to", before, "", "redirected" * frame.redirected, after]] * (before != after)


def _slot_rows(slots: list[SlotChange], indent: str = "  ") -> Iterator[list[str]]:
    for slot in slots:
        yield [indent + slot.name, *_slot_cells(slot)]
        yield from _slot_rows(slot.fields, indent + "  ")


def _slot_cells(slot: SlotChange) -> list[str]:
    def place(view: SlotView | None) -> str:
        return "" if view is None or view.storage in ("slot", "field") else view.where

    before, after = (view.value if view else "" for view in (slot.before, slot.after))
    claim = slot.before.claim.text if slot.before and slot.before.claim else ""
    source = f"{claim} {place(slot.before)}".strip()
    return [before, source, slot.action, after, place(slot.after) + "  <- wrong" * slot.wrong]
