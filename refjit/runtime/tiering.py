"""Tiering: when to compile, and what to do about code that keeps deoptimizing.

A method is compiled when it has been called often enough, and a loop, for OSR, when it has run often enough. Either
is compiled for one class of self, and `receivers.py` decides about the others. A deopt storm is damped in stages:

1. A guard that fails often enough discards its unit.
2. Each recompilation waits twice as long.
3. A speculation that has discarded enough units is withdrawn, at that one instruction.
4. In the end the entry stays interpreted.

Invariant: no unit is installed unless the metadata verifier accepts it.

Limit: compilation is synchronous, and there is one compiled tier.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from refjit.codegen.lir import Mem
from refjit.compiler.host import Declined
from refjit.compiler.lookups import Cacheable
from refjit.compiler.profile import Profile, Reason
from refjit.compiler.settings import Settings
from refjit.compiler.unit import Entry, EntryFrame
from refjit.lattice.types import Type
from refjit.model.bytecode import Instruction
from refjit.model.objects.frames import Context
from refjit.runtime import osr
from refjit.runtime.entry_table import EntryTable
from refjit.runtime.installed import CodeSpace, Installed, InstalledPoint
from refjit.runtime.invalidation import Invalidation
from refjit.runtime.memory.heap import Heap
from refjit.runtime.memory.stack import MachineFrame
from refjit.runtime.monitor import Monitor
from refjit.runtime.receivers import Sampler, receiver_of
from refjit.runtime.site_caches import SiteCaches
from refjit.runtime.statistics import Statistics
from refjit.runtime.tracing import method_name

if TYPE_CHECKING:
    from refjit.compiler.storage import Place

MAX_COMPILATIONS = 24  # of one entry
MAX_DOUBLINGS = 6
MAX_DECLINED = 4  # entries of one method or block, after which its other loops are not tried
# An OSR entry compiles the rest of its method, so a method of many loops would take quadratic time. Hence each
# waits one more iteration for every so many instructions that have been compiled for that method's loops.
INSTRUCTIONS_PER_ITERATION = 1000
# The compiler may waste this much work at once, and then one unit for every few bytecodes that the program runs.
# That bounds its time by the program's own, however many entries are hard to compile.
FREE_WASTE = 30_000
BYTECODES_PER_WASTE = 4


class Tiering:
    """It is also the compiler's `Host`."""

    def __init__(
        self,
        heap: Heap,
        code: CodeSpace,
        entries: EntryTable,
        invalidation: Invalidation,
        settings: Settings,
        statistics: Statistics,
        monitor: Monitor,
    ) -> None:
        self.world = heap.world
        self.names = heap.names
        self.code = code
        self.stubs = code.stubs
        self.entries = entries
        self.invalidation = invalidation
        self.settings = settings
        self.statistics = statistics
        self.monitor = monitor
        self.forcing = monitor.forcing
        self.compiling = True  # if not, the code that there is still runs
        self.profile = Profile()
        self.wasted_work = 0
        self.compilations: Counter[Entry] = Counter()
        self.iterations: Counter[Instruction] = Counter()  # by loop head
        self.heat: Counter[Entry] = Counter()  # calls, or iterations of a hot loop, since its last compilation
        self.loop_code: Counter[Context] = Counter()  # instructions compiled for OSR entries, by root frame
        self.declined: defaultdict[Context, set[Entry]] = defaultdict(set)  # by root frame
        self.samplers: dict[Entry, Sampler] = {}  # by shared entry
        self.site_caches = SiteCaches(heap, entries)
        self._call_entries: dict[tuple[Context, Type | None], Entry] = {}
        self._shared: dict[Entry, Entry] = {}

    def new_word(self) -> Mem:
        return self.code.new_word()

    def entry_word(self, context: Context) -> Mem:
        return self.entries.entry_word(context)

    def site_cache(self, instruction: Cacheable, context: Context) -> Mem | None:
        return self.site_caches.cache(instruction, context)

    def code_for_call(self, frame: MachineFrame) -> Installed | None:
        if frame.captured:  # an eval in a binding; compiled code expects a new frame's locals on the stack
            return None
        key = context, receiver = frame.context, receiver_of(self.names, frame)
        if (entry := self._call_entries.get(key)) is None:
            entry = self._call_entries[key] = Entry((EntryFrame(context, receiver=receiver),))
        return self.entries.compiled.get(entry) or self._tier_up(entry, self.settings.call_threshold, dict)

    def code_for_loop(self, frame: MachineFrame) -> tuple[Installed, MachineFrame] | None:
        """The code to enter by OSR, and the outermost frame that it takes over."""
        head = frame.code[frame.pc]
        self.iterations[head] += 1
        if self.iterations[head] <= self.settings.loop_threshold:
            return None
        chain = osr.frames_to_replace(frame)
        if any(osr.awaits_default(running) for running in chain):
            return None
        entry = osr.entry_for(chain)
        threshold = self.settings.loop_threshold // 2 + self.loop_code[chain[0].context] // INSTRUCTIONS_PER_ITERATION
        code = self.entries.compiled.get(entry) or self._tier_up(entry, threshold, partial(osr.likely_types, chain))
        return (code, chain[0]) if code else None

    def _tier_up(self, entry: Entry, threshold: int, types: Callable[[], Mapping["Place", Type]]) -> Installed | None:
        """The entry has no body for its classes of self. Returns the shared body, or a new one if that is due."""
        shared = self._shared.get(entry) or self._shared.setdefault(entry, entry.shared())
        sampler = self.samplers.get(shared)
        if sampler is None:  # until it is first compiled, all classes heat it together
            if not self._is_hot(shared, threshold):
                return None
            self.heat[shared], self.samplers[shared] = 0, Sampler(entry, threshold)
            return self._compile(entry, types(), "hot loop" if entry.at_loop else "hot calls")
        if sampler.megamorphic:
            entry = shared
            if code := self.entries.compiled.get(shared):
                return code
        elif entry not in sampler.admitted:
            if not (self._may_compile(entry) and sampler.admits(entry)):
                return None
            entry, why = (shared, "megamorphic") if sampler.megamorphic else (entry, "new receiver class")
            return self._compile(entry, types(), why)
        return self._compile(entry, types(), "recompiled") if self._is_hot(entry, threshold) else None

    def _is_hot(self, entry: Entry, threshold: int) -> bool:
        self.heat[entry] += self.compiling
        is_due = self.heat[entry] > threshold << min(self.compilations[entry], MAX_DOUBLINGS)
        return is_due and self._may_compile(entry)

    def _may_compile(self, entry: Entry) -> bool:
        declined = self.declined.get(entry.frames[0].context, ())
        if not self.compiling or entry in declined or len(declined) >= MAX_DECLINED:
            return False
        return self.wasted_work <= FREE_WASTE + self.world.clock // BYTECODES_PER_WASTE

    def _compile(self, entry: Entry, types: Mapping["Place", Type], why: str) -> Installed | None:
        from refjit.compiler.compile import compile_unit  # a short program never needs the compiler
        from refjit.compiler.deopt.metadata import require_verified

        self.heat[entry] = 0
        self.compilations[entry] += 1
        try:
            if self.compilations[entry] > MAX_COMPILATIONS:
                raise Declined(f"it has been compiled {MAX_COMPILATIONS} times")
            code = self.code.assemble(compile_unit(self, entry, types, len(self.code.points)))
        except Declined as declined:
            self.declined[entry.frames[0].context].add(entry)
            self.statistics.declined[entry.name] = str(declined)
            return None
        require_verified(code.unit, code.assembly, self.names)
        self.code.install(code)
        self.invalidation.admit(code)
        self.statistics.count_compilation(method_name(entry.frames[0].context), why)
        self.loop_code[entry.frames[0].context] += len(code.unit.notes) * entry.at_loop
        self.entries.add(code)
        self.monitor.compiled(code)
        return code

    def guard_failed(self, taken: InstalledPoint) -> None:
        """An exception is no failed speculation, and invalidation deals with the version guards."""
        point, code = taken.point, taken.code
        if point.reason in (Reason.ERROR, Reason.METHODS, Reason.CONSTANTS) or code.discarded:
            return
        code.misses[point] = code.misses.get(point, 0) + 1
        if code.misses[point] >= self.settings.miss_threshold:
            self.profile.count_trap(point.scope, point.pc, point.reason)
            self.entries.discard(code)
