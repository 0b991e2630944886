"""What the checker knows of each deopt point, and which replay stubs a deopt there would run."""

from collections.abc import Sequence
from typing import NamedTuple, NewType

from attrs import define

from refjit.abi.layout import WORD
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER
from refjit.compiler.unit import FrameState
from refjit.lattice.claims import Unboxed, is_current
from refjit.runtime.installed import InstalledPoint
from refjit.runtime.machine import Machine
from refjit.runtime.memory.space import STATE_SIZE
from refjit.runtime.memory.stack import BLOCK, BLOCK_OUTER, CALLER, OUTER, RETURN, SLOTS

# A piece of deopt code: a point's number for its exit, and the negated number for its replay stub.
Route = NewType("Route", int)

_LINKAGE = (CALLER + 1) * WORD  # the part of a header that says who called


@define
class PointFacts:
    exit: Route
    stub: Route
    exit_address: int
    root_offset: int  # of the unit's root frame below FRAME, when it stops here
    extent: int  # of the stack that its exit may change, from the root frame
    is_call: bool  # a call site has no exit: its replay stub takes the deopt
    studied: bool = False  # the next two are known. A resume passes many points, and needs neither
    holds_outer_float: bool = False  # unboxed, in a suspended frame
    stale: Sequence[int] = ()  # words, from the root frame, that its exit must not rely on
    visits: int = 0
    probes: int = 0
    next_probe: int = 1  # the visit at which it is next probed


class Suspended(NamedTuple):
    """The units that are suspended further out than the running one."""

    stubs: frozenset[Route] = frozenset()
    hold_float: bool = False


_NONE_SUSPENDED = Suspended()


class Points(dict[InstalledPoint, PointFacts]):
    __slots__ = ("_last_stack", "_last_suspended", "machine", "space")

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.space = machine.space
        self._last_stack, self._last_suspended = b"", _NONE_SUSPENDED

    def __missing__(self, installed: InstalledPoint) -> PointFacts:
        point = installed.point
        is_call = point.reason is Reason.CALL
        facts = self[installed] = PointFacts(
            Route(installed.number),
            Route(-installed.number),
            self.machine.deopt.exit_address(installed),
            point.scope.end if is_call else 0,
            point.scope.end + SLOTS * WORD,
            is_call,
        )
        return facts

    def study(self, installed: InstalledPoint) -> None:
        facts, chain = self[installed], installed.point.chain()
        suspended = chain if facts.is_call else chain[:-1]
        facts.holds_outer_float = any(isinstance(claim, Unboxed) for state in suspended for claim in state.frame.claims)
        facts.stale, facts.studied = _stale_words(chain), True

    def suspended_under(self, root: int) -> Suspended:
        """`root` is the offset in memory of the running unit's root frame."""
        if root == STATE_SIZE:
            return _NONE_SUSPENDED
        stack = self.space.bytes[STATE_SIZE : root + _LINKAGE]
        if stack != self._last_stack:
            self._last_stack, self._last_suspended = stack, self._walk(root >> 3)
        return self._last_suspended

    def _walk(self, index: int) -> Suspended:
        memory, base, safepoints = self.space.words, self.space.base, self.machine.code.safepoints
        stubs, hold_float = set(), False
        while caller := memory[index + CALLER]:
            if site := safepoints.get(memory[index + RETURN]):
                facts = self[site]
                if not facts.studied:
                    self.study(site)
                stubs.add(facts.stub)
                hold_float |= facts.holds_outer_float
                index -= facts.root_offset >> 3
            else:
                index = (caller - base) >> 3
        return Suspended(frozenset(stubs), hold_float)


def _stale_words(chain: list[FrameState]) -> list[int]:
    stale: list[int] = []
    for state in chain:
        scope, frame = state.scope, state.frame
        start = scope.offset // WORD
        stale += [start + SLOTS + slot for slot, claim in enumerate(frame.claims) if not is_current(claim)]
        if not frame.linked:
            written = [OUTER] * (scope.outer is IN_HEADER) + [BLOCK, BLOCK_OUTER] * (scope.block is IN_HEADER)
            stale += [start + field for field in range(SLOTS) if field not in written]
    return stale
