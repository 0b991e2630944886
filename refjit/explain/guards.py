"""The guard of a deopt point: its operations, and what a type guard tests.

A unit has no record of its guards, so they are found in its LIR.
"""

from collections import defaultdict
from collections.abc import Iterable

from refjit.abi.layout import ClassId, FrameField, slot_at
from refjit.codegen.boxing import guard_type
from refjit.codegen.code import Code
from refjit.codegen.lir import Branch, Compute, Imm, Jump, JumpTo, Label, Load, Op, Reg, target_of
from refjit.compiler.profile import Reason
from refjit.compiler.storage import CACHE_REGISTERS
from refjit.compiler.unit import BridgeKind, DeoptPoint, Unit
from refjit.lattice.bridge import Guard
from refjit.lattice.claims import Cached
from refjit.lattice.types import FIXNUM, FLOAT, Instance, Type
from refjit.runtime.tracing import slot_name

_UNGUARDED = Reason.POLL, Reason.RETURN, Reason.CALL, Reason.ERROR


class Guards:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.labels = {op: at for at, op in enumerate(unit.ops) if isinstance(op, Label)}
        self._sources: dict[object, list[int]] = defaultdict(list)  # by target
        for at, op in enumerate(unit.ops):
            self._sources[target_of(op)].append(at)

    def indices(self, point: DeoptPoint) -> list[int]:
        """Of the operations on the paths from the point's forcing branch to its exit."""
        if point.forced is None or point.reason in _UNGUARDED:
            return []
        ops, start = self.unit.ops, self.labels[point.forced]
        found, waiting = set(), list(self._sources[point.exit])
        while waiting:
            if (at := waiting.pop()) <= start or at in found:
                continue
            found.add(at)
            if not isinstance(ops[at - 1], Jump | JumpTo):
                waiting.append(at - 1)
            elif isinstance(ops[at], Label):
                waiting += self._sources[ops[at]]
        return sorted(found)

    def tested_types(self, point: DeoptPoint) -> list[tuple[str | None, Type]]:
        """Each with the name of its variable, if the value is in one."""
        if point.reason is Reason.LOOP_ENTRY:
            return self._before_loop(point)
        if point.reason not in (Reason.TYPE, Reason.GUESS):
            return []
        guard = [self.unit.ops[at] for at in self.indices(point)]
        type = _tested_type(guard)
        return [(_tested_variable(point, guard[0]), type)] if type else []

    def _before_loop(self, point: DeoptPoint) -> list[tuple[str | None, Type]]:
        guard = set(self.indices(point))
        return [
            (slot_name(bridge.scope.chain()[bridge.owner].function, step.slot), step.type)
            for bridge in self.unit.bridges
            if bridge.kind is BridgeKind.ADOPTION and isinstance(bridge.owner, int)
            for step, mark in zip(bridge.steps, bridge.marks, strict=False)
            if isinstance(step, Guard) and self.labels[mark] in guard
        ]


def _tests(ops: Iterable[Op]) -> list[tuple[object, object]]:
    return [(op.condition, op.right) for op in ops if isinstance(op, Branch)]


def _tested_type(guard: list[Op]) -> Type | None:
    """The type for which the compiler emits just these tests."""
    tests = _tests(guard)
    classes = [*map(int, ClassId), *(right.value for _, right in tests if isinstance(right, Imm))]
    types: list[Type] = [FIXNUM, FLOAT, *(Instance(each) for each in classes if each != ClassId.FLOAT)]
    for type in types:
        code = Code()
        guard_type(code, Reg.A, type, Label())
        if _tests(op for section in code.sections for op in section) == tests:
            return type
    return None


def _tested_variable(point: DeoptPoint, first: Op) -> str | None:
    """A guard starts by loading a slot, or with the register that caches one."""
    match first:
        case Load(src=word) if word.base is Reg.FRAME:
            for scope in point.scope.chain():
                if scope.offset + FrameField.SLOTS <= word.offset < scope.end:
                    return slot_name(scope.function, slot_at(word.offset - scope.offset))
        case Branch(left=register) | Compute(left=register):
            for slot in point.instruction.reads():
                claim = point.state.frames[-1].claims[slot]
                if isinstance(claim, Cached) and CACHE_REGISTERS[claim.register] is register:
                    return slot_name(point.scope.function, slot)
    return None
