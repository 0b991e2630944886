"""Probes: forcing a deopt, comparing, and undoing it, so that one run checks every point that it passes.

A probe saves the stack and the registers, takes the point's real exit and the real walk, compares with the reference,
and puts everything back. The exit allocates from an arena, which is emptied afterwards.

Invariant: a probe leaves no trace, so the run compiles and computes the same whichever points are probed.

Limit: it cannot show that execution would go on correctly from the converted frames. That is for `resume`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from time import monotonic

from refjit.abi.layout import StateField, Trap
from refjit.differential.checker.lockstep import POISON, Lockstep, Stopped
from refjit.differential.checker.mismatch import Mismatch
from refjit.differential.checker.options import Options
from refjit.differential.checker.points import PointFacts, Points, Route
from refjit.differential.checker.spec import Comparison
from refjit.model.errors import LimitReached
from refjit.model.objects.frames import Frame
from refjit.model.run import out_of_steps
from refjit.runtime.deopt import AFTER_WALK, INNERMOST
from refjit.runtime.installed import InstalledPoint
from refjit.runtime.machine import FRAME, LINK
from refjit.runtime.memory.allocator import BUMP, BUMP_LIMIT
from refjit.runtime.memory.space import SPILL, STATE_SIZE
from refjit.runtime.memory.stack import PC, machine_frame

POISONED_PROBES = 4  # a point's first probes poison its stale words; more would run the same code
FREE_DEPTH = 64  # a probe costs time for each frame, so those past this many count as steps
TICK = 250  # steps between two tests of the limits
MAX_GAP = 50_000  # the most steps between comparisons, since only they empty the logs of writes and output

_SHARED_STATE = slice(int(StateField.UNIT_WORDS))
_RESUME = int(Trap.RESUME)


class Probing(Lockstep):
    def __init__(self, isa: str, options: Options) -> None:
        super().__init__(isa, options.settings)
        self.options = options
        self.points = Points(self.machine)
        self.number = 0  # of points passed
        self.probing = False  # in a probe: a mismatch now is reproduced with `--at`
        self.stopping = False  # in the last comparison: a mismatch now is reproduced with `--max-steps`
        self.depths: dict[int, int] = defaultdict(int)  # probes, by the length of their chain
        self.with_unboxed_outer = self.replayed = self.replayed_with_unboxed = 0
        self.probed: set[Route] = set()
        self.real_exits: Counter[InstalledPoint] = Counter()
        self.deep_frames = 0
        self._selective = bool(options.visits) or options.only is not None  # or else every visit is probed
        self._due = False  # an extra comparison is wanted, at the next point

    def deoptimized(self, reason: str, point: InstalledPoint | None, frame: Frame) -> None:
        self.real_exits.update([point] if point else [])
        super().deoptimized(reason, point, frame)

    def at_point(self, point: InstalledPoint) -> bool:
        self.number += 1
        facts = self.points[point]
        if self._due:
            self.compare_now(facts)
        return not (self._selective and self._skips(facts)) and self.probe(point, facts)

    def _skips(self, facts: PointFacts) -> bool:
        only, visits = self.options.only, self.options.visits
        facts.visits += 1
        if facts.visits < facts.next_probe or (only is not None and self.number not in only):
            return True
        if visits:
            facts.next_probe = facts.visits + (1 << (facts.probes + 1) // visits)
        return False

    def probe(self, point: InstalledPoint, facts: PointFacts) -> bool:
        """Probes the point. Returns whether its deopt is then to be taken for real."""
        root = self.words[FRAME] - facts.root_offset - self.space.base
        stubs, hold_float = self.points.suspended_under(root)
        facts.probes = probes = facts.probes + 1
        self.blamed, self.probing = point, True
        if not facts.studied:
            self.points.study(point)
        stale = facts.stale if probes <= POISONED_PROBES else ()
        depth = self._try_deopt(facts.exit_address, root, root + facts.extent, stale)
        self.blamed, self.probing = None, False

        self.depths[depth] += 1
        if hold_float or facts.holds_outer_float:
            self.with_unboxed_outer += 1
        if stubs or facts.is_call:
            self.replayed += 1
            self.replayed_with_unboxed += hold_float or (facts.is_call and facts.holds_outer_float)
        if depth > FREE_DEPTH:
            self.deep_frames += depth - FREE_DEPTH
            self._due = self.deep_frames > self.options.max_steps
        if monotonic() >= self.options.deadline or self.options.interrupt.is_set():
            self._due = True
        if facts.exit in self.probed and stubs <= self.probed:
            return False
        self.probed |= {facts.exit, *stubs}
        return self.first_probed(point)

    def first_probed(self, point: InstalledPoint) -> bool:
        """The probe has run an exit or a replay stub that none had run before. True takes the point for real."""
        return False

    def _try_deopt(self, address: int, root: int, end: int, stale: Sequence[int], running_pc: int | None = None) -> int:
        """Runs deopt code that changes the stack up to the offset `end`, compares, and undoes it. Returns the depth."""
        machine, memory, space = self.machine, self.words, self.space
        saved = space.bytes
        state_before, stack_before = saved[_SHARED_STATE], saved[STATE_SIZE:end]
        for word in stale:
            memory[(root >> 3) + word] = POISON
        memory[LINK], memory[BUMP], memory[BUMP_LIMIT] = address, space.arena, space.heap

        if machine.run_cpu() != _RESUME or memory[SPILL] != space.stack_end:
            self.catch_up(machine.clock)
            raise Mismatch("unconverted", "resumes with every frame converted", "does not")
        innermost = memory[FRAME]
        pc = memory[((innermost - space.base) >> 3) + PC] if running_pc is None else running_pc
        depth = self.compare(machine.clock, innermost, pc)

        if memory[BUMP] != space.arena:
            machine.heap.empty_arena(memory[BUMP])
        saved[_SHARED_STATE], saved[STATE_SIZE:end] = state_before, stack_before
        return depth

    # Extra comparisons, which are not counted: at a limit, and in a long stretch without a probe

    def tick(self, clock: int, interpreting: bool) -> int:
        if self.wants_comparison(clock):
            if interpreting:
                self.compare_now(None)
            else:
                self._due = True
        return int(min(clock + TICK, self.options.max_steps))

    def wants_comparison(self, clock: int) -> bool:
        return clock - self.compared_at >= MAX_GAP or self._limit(clock) is not None

    def _limit(self, clock: int) -> Stopped | None:
        options = self.options
        if clock >= options.max_steps:
            return Stopped(out_of_steps(int(options.max_steps)))
        if self.deep_frames > options.max_steps:
            return Stopped(
                LimitReached(f"comparing chains this deep takes over {options.max_steps:,} steps (--max-steps)")
            )
        return Stopped() if self.is_out_of_time() else None

    def is_out_of_time(self) -> bool:
        return monotonic() >= self.options.deadline or self.options.interrupt.is_set()

    def compare_now(self, facts: PointFacts | None) -> None:
        """Compares at this point, or in the interpreter if there is none. At a limit it uses `spec`, and stops."""
        limit = self._limit(self.machine.clock if facts else self.machine.world.clock)
        self.stopping = limit is not None
        if limit and not self.options.interrupt.is_set():
            self.comparison = Comparison(self.reference, self.machine)
        self.convert_and_compare(facts)
        if limit:
            raise limit

    def convert_and_compare(self, facts: PointFacts | None) -> None:
        machine, memory, base = self.machine, self.words, self.space.base
        self._due = False
        if facts:
            root = memory[FRAME] - facts.root_offset - base
            self._try_deopt(facts.exit_address, root, root + facts.extent, ())
        else:  # a lazy deopt of whatever is suspended under the interpreter
            frame = machine_frame(machine.world.frame)
            memory[FRAME] = memory[INNERMOST] = frame.address
            memory[AFTER_WALK] = machine.stubs.resume
            machine.refuel(machine.world.clock)
            self._try_deopt(machine.stubs.walk, 0, frame.end - base, (), frame.pc)
