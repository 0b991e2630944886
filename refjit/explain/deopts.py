"""A deopt as it is shown: each frame before and after, and what the exit did to it."""

from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from refjit.compiler.profile import Reason
from refjit.differential.checker.mismatch import Mismatch
from refjit.explain.slots import SlotView
from refjit.explain.stack import CONTINUATION, FrameView

# A guard failed or a call unwound; the runtime needed the frames; a probe, since undone; a forced deopt that the run
# went on from; or no deopt, but a comparison that failed some time after one.
Kind: TypeAlias = Literal["eager", "lazy", "forced", "resumed", "mismatch"]

_OUTCOMES = {
    "same": "the same as the interpreter",
    "differs": "NOT the same as the interpreter",
    "not compared": "not compared at this step",
}
_ACTIONS = {"unboxed": "boxed", "virtual": "materialized"} | dict.fromkeys(("constant", "register", "spill"), "stored")


@frozen
class SlotChange:
    name: str
    before: SlotView | None
    after: SlotView | None
    action: str  # boxed, materialized, stored, or nothing
    wrong: bool
    fields: list["SlotChange"]  # of a materialized object


@frozen
class FrameChange:
    depth: int
    name: str
    before: FrameView | None
    after: FrameView | None
    action: str  # built, converted, or nothing
    redirected: bool  # its return address led into compiled code, and now leads to the continuation stub
    slots: list[SlotChange]
    wrong: bool

    @property
    def root(self) -> int | None:
        """The depth at which its unit's activation begins, if it was in compiled code."""
        return self.before.code.root if self.before and self.before.code else None


@frozen
class Deopt:
    kind: Kind
    reason: str
    number: int | None  # of a probe, for `--at`
    point: int | None  # the number of the deopt point that was taken; None for a lazy deopt
    unit: int | None
    times: int  # that this exit was really taken
    line: int | None
    file: str | None  # that `line` is in
    frames: list[FrameChange]  # outermost first; the depths skip where a long chain is cut short
    verdict: Literal["same", "differs", "not compared"]  # with the interpreter, in the state that is drawn

    @property
    def title(self) -> str:
        return self.numbered(self.number)

    def numbered(self, number: int | None) -> str:
        words = [self.kind.capitalize(), "deopt" * (self.kind != "mismatch"), str(number or "")]
        return f"{' '.join(filter(None, words))} ({self.reason})" + f", taken {self.times:,} times" * (self.times > 1)

    @property
    def outcome(self) -> str:
        return _OUTCOMES[self.verdict]

    @property
    def has_exit(self) -> bool:
        """Otherwise every unit was suspended at a call, and the walk did it all."""
        return self.point is not None and self.reason != Reason.CALL.value

    @property
    def inside(self) -> str | None:
        """The innermost method, if `line` is only that of a call which led to it."""
        before = [frame.before for frame in self.frames if frame.before]
        views = before or [frame.after for frame in self.frames if frame.after]
        return views[-1].name if views and not views[-1].line else None

    def variables(self, action: str) -> list[str]:
        """Temporaries are left out, unless there is nothing else."""
        return variables(self.frames, action, temporaries=False) or variables(self.frames, action, temporaries=True)

    def interest(self) -> tuple[int, ...]:
        """How much it teaches: the mechanisms that it shows, then whether it is real, and then how short it is."""
        units = [frame.root for frame in self.frames]
        boxing = [index for index, frame in enumerate(self.frames) if any(s.action == "boxed" for s in frame.slots)]
        lessons = (
            self.has_exit,
            bool(boxing),
            any(index < len(self.frames) - 1 for index in boxing),  # in a suspended frame
            any(units[index] != units[-1] for index in boxing),  # by a replay stub
            bool(self.variables("materialized")),
            any(frame.redirected for frame in self.frames),
            any(frame.action == "built" for frame in self.frames),
        )
        return sum(lessons), self.kind != "forced", -len(self.frames)


def variables(frames: list[FrameChange], action: str, *, temporaries: bool) -> list[str]:
    """The names of those that were boxed, say. A field goes by its path, such as `point.@x`."""
    slots = [slot for frame in frames for slot in frame.slots]
    wanted = [slot for slot in slots if temporaries or (slot.before and slot.name != f"s{slot.before.number}")]
    return list(dict.fromkeys(path for slot in wanted for path in _paths(slot, slot.name, action)))


def _paths(slot: SlotChange, path: str, action: str) -> Iterator[str]:
    if slot.action == action:
        yield path
    if action != "stored":  # filling a new object goes without saying
        for field in slot.fields:
            yield from _paths(field, path + "." * (field.name[0] != "[") + field.name.removesuffix(":"), action)


def changes(before: list[FrameView], after: list[FrameView], mismatch: Mismatch | None) -> list[FrameChange]:
    wrong_depth, wrong_slot = (mismatch.depth, mismatch.slot) if mismatch else (None, None)
    was, now = ({frame.depth: frame for frame in frames} for frames in (before, after))
    return [
        _frame_change(depth, was.get(depth), now.get(depth), depth == wrong_depth, wrong_slot)
        for depth in sorted({*was, *now})
    ]


def _frame_change(
    depth: int, before: FrameView | None, after: FrameView | None, wrong: bool, wrong_slot: int | None
) -> FrameChange:
    was, now = (frame.slots if frame else [] for frame in (before, after))
    slots = _slot_changes(was, now, wrong_slot if wrong else None)
    [name, *_] = (frame.name for frame in (before, after) if frame)
    if before is None or after is None:
        return FrameChange(depth, name, before, after, "", False, slots, wrong)
    action = {"frameless": "built", "compiled": "converted"}.get(before.kind, "") if after.kind == "interpreted" else ""
    redirected = before.returns_to not in ("", CONTINUATION) and after.returns_to == CONTINUATION
    return FrameChange(depth, name, before, after, action, redirected, slots, wrong)


def _slot_changes(before: Iterable[SlotView], after: Iterable[SlotView], wrong: int | None) -> list[SlotChange]:
    was, now = ({slot.number: slot for slot in slots} for slots in (before, after))
    changed = []
    for number, either in sorted((was | now).items()):
        old, new = was.get(number), now.get(number)
        action = _ACTIONS.get(old.storage, "") if old and new else ""
        fields = _slot_changes(old.fields if old else (), new.fields if new else (), None)
        old, new = (view and evolve(view, fields=()) for view in (old, new))
        changed.append(SlotChange(either.name, old, new, action, number == wrong, fields))
    return changed
