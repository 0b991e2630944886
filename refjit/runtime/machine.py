"""The mixed-mode machine: an interpreter and a CPU that take turns on one stack.

Interpreted and compiled frames have the same layout, so changing tier copies nothing. The interpreter enters compiled
code at a call or, by OSR, at a loop head. Compiled code comes back by a trap (`abi.layout.Trap`), either for a service
such as a collection, after which it goes on, or to have the interpreter take over.

Invariants:

- No Python frame sits between two guest frames. A result for a compiled caller is passed back to `run`, which jumps
  to the callee's return address.
- Both tiers count the same steps. Compiled code subtracts them from FUEL, and stops at its next poll when that runs
  out. So the checker can run the reference interpreter to exactly the same place.
- The collector runs only at safepoints: polls, and the same places in the interpreter (entries and loop heads).

Limit: there is one guest thread, and a machine must be used by one Python thread at a time.
"""

from collections import defaultdict
from collections.abc import Callable

from refjit.abi.layout import WORD, StateField, Trap
from refjit.codegen.backends import backend
from refjit.codegen.lir import Reg
from refjit.compiler.settings import Settings
from refjit.model.boot import new_world, start
from refjit.model.bytecode import Instruction, LoopHead
from refjit.model.interpreter.instructions import run_until
from refjit.model.interpreter.unwinding import Finished, unwind
from refjit.model.objects.world import MAX_DEPTH
from refjit.model.program import Program
from refjit.model.run import out_of_steps
from refjit.runtime.cpu.selection import open_cpu
from refjit.runtime.deopt import Deoptimizer
from refjit.runtime.entry_table import EntryTable
from refjit.runtime.installed import CodeSpace, Installed, InstalledPoint
from refjit.runtime.invalidation import Invalidation
from refjit.runtime.memory.allocator import ALLOCATIONS
from refjit.runtime.memory.collector import Collection
from refjit.runtime.memory.heap import Heap
from refjit.runtime.memory.space import CODE_SIZE, DATA_SIZE, SPILL, Space, register_index, state_index
from refjit.runtime.memory.stack import CALLER, RETURN, SLOTS, MachineFrame, MachineStore
from refjit.runtime.monitor import NEVER, Monitor
from refjit.runtime.profiling import observe
from refjit.runtime.statistics import Statistics, busiest_sites
from refjit.runtime.tiering import Tiering

A, B, LINK, FRAME, FUEL = map(register_index, (Reg.A, Reg.B, Reg.LINK, Reg.FRAME, Reg.FUEL))
TRAP, BOXINGS = map(state_index, (StateField.TRAP, StateField.BOXINGS))
_STEP, _FORCE, _FIRST_SERVICE = map(int, (Trap.STEP, Trap.FORCE, Trap.POLL))  # reading an Enum's member is slow
_HEADER_SIZE = SLOTS * WORD

POLL_INTERVAL = 5_000_000  # bytecodes; Python can be interrupted only while the CPU is stopped


class Machine:
    def __init__(
        self,
        write: Callable[[str], object],
        isa: str,
        cpu: str = "unicorn",
        settings: Settings | None = None,
        monitor: Monitor | None = None,
        max_steps: int | None = None,
        write_error: Callable[[str], object] | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self.monitor = monitor or Monitor()
        self.max_steps = NEVER if max_steps is None else max_steps
        memory, self.cpu = open_cpu(cpu, isa, DATA_SIZE, CODE_SIZE, poison=self.monitor.forcing)
        self.space = Space(memory)
        self.words = self.space.words
        self._signed_words = memoryview(memory.buffer).cast("q")
        self.code = CodeSpace(memory, backend(isa))
        if self.monitor.watches_walk:
            self.code.watch_walk()
        self.stubs = self.code.stubs
        self.world = new_world(write)
        self.world.write_error = write_error
        self.heap = Heap(self.world, self.space)
        self.store = MachineStore(self.heap, self.stubs.continuation)
        self.counts = Statistics()
        self.deopt = Deoptimizer(self.heap, self.code, self.counts, self.monitor, self._run_stub)
        entries = EntryTable(self.words, self.code)
        self.invalidation = Invalidation(
            self.words, self.counts, self.heap.names.constant, entries.discard, self.deopt.convert_frames
        )
        self.tiering = Tiering(
            self.heap, self.code, entries, self.invalidation, self.settings, self.counts, self.monitor
        )
        self.world.store, self.world.events = self.store, self.invalidation  # in place of the plain interpreter's
        self.words[SPILL] = self.space.stack_end
        self._enter = self.stubs.enter
        self._deadline = 0  # the clock at which the fuel runs out
        self._next_tick = 0
        self._allocations_collected = 0
        self._just_stopped = False
        self._generic_steps: defaultdict[Instruction, int] = defaultdict(int)

    def close(self) -> None:
        self.words.release()  # or the memory would stay reserved for as long as any view of a frame lives
        self._signed_words.release()
        self.cpu.close()
        # Breaks the reference cycles, so that the compiled units are freed at once and not by Python's collector.
        del self.monitor, self.deopt, self.invalidation, self.tiering, self.world.write, self.world.events

    def statistics(self) -> Statistics:
        counts = self.counts
        counts.interpreted_bytecodes = self.world.clock - counts.compiled_bytecodes
        counts.float_boxings, counts.allocations = self.words[BOXINGS], self.words[ALLOCATIONS]
        counts.captured_frames = self.store.captures
        counts.generic_sites = busiest_sites(self._generic_steps)
        return counts

    def run(self, program: Program) -> Finished:
        start(self.world, program)
        store, memory, base = self.store, self.words, self.space.base
        store.fresh = None
        try:
            while True:
                if store.returning:
                    (frame, memory[A]), store.returning = store.returning, None
                    self._execute(memory[((frame - base) >> 3) + RETURN], frame, frame + _HEADER_SIZE)
                else:
                    self._interpret()
        except Finished as finished:
            return finished

    # The interpreter's side

    def _interpret(self) -> None:
        """Runs one instruction, or enters compiled code instead."""
        world, frame = self.world, self.world.frame
        assert isinstance(frame, MachineFrame)
        instruction = frame.code[frame.pc]
        if self._just_stopped:  # interpret one instruction first, or a failing guard would loop forever
            self._just_stopped = False
            self.monitor.interpreting()
        elif world.clock >= self._next_tick:
            self._tick(world.clock, interpreting=True)
            return
        elif frame is self.store.fresh or type(instruction) is LoopHead:
            if self._collection_is_due():
                self._collect(frame.address, None)
            if not world.tracing and self._enters_compiled_code(frame):
                return
        self.store.fresh = None
        if world.tracing:
            self.counts.count_paused("ruby2_keywords" if world.ruby2_keywords_functions else "TracePoint")
        if self.tiering.compiling:
            observe(self.tiering.profile, self.heap.names, frame, instruction)
        run_until(world, world.clock + 1)

    def _tick(self, clock: int, interpreting: bool) -> None:
        if clock >= self.max_steps:
            raise out_of_steps(self.max_steps)
        self._next_tick = max(clock + 1, min(self.max_steps, self.monitor.tick(clock, interpreting)))

    def _enters_compiled_code(self, frame: MachineFrame) -> bool:
        found: tuple[Installed | None, MachineFrame] | None
        if frame is self.store.fresh:
            found = self.tiering.code_for_call(frame), frame
        else:
            found = self.tiering.code_for_loop(frame)
        code, root = found or (None, frame)
        if code is None or not self._fits_on_stack(code, root):
            return False
        self.counts.loop_entries += code.unit.entry.at_loop
        self.store.fresh = None
        self._execute(code.assembly.address, root.address, frame.end)
        return True

    def _fits_on_stack(self, code: Installed, root: MachineFrame) -> bool:
        unit = code.unit
        fits = root.address + unit.stack_size + unit.spill_size <= self.words[SPILL]
        return fits and root.depth + unit.depth <= MAX_DEPTH

    # The CPU's side

    @property
    def clock(self) -> int:
        """While the CPU is stopped: the step count, as far as compiled code has flushed it to FUEL."""
        return self._deadline - self._signed_words[FUEL]

    def refuel(self, clock: int) -> None:
        """Sets the number of steps until the next poll traps."""
        fuel = self._next_tick - clock
        if self.heap.allocator.budget < 0 or self.settings.gc_stress or self.store.stress:
            fuel = -1
        elif fuel > POLL_INTERVAL:
            fuel = POLL_INTERVAL
        self._deadline, self._signed_words[FUEL] = clock + fuel, fuel

    def _execute(self, address: int, frame: int, above: int) -> None:
        """Runs compiled code, and acts on the trap that ends it. The stack from `above` upward is unused."""
        world, memory = self.world, self.words
        self.monitor.entering(above)
        memory[LINK], memory[FRAME] = address, frame
        self.refuel(world.clock)
        try:
            trap = self.run_cpu()
        finally:  # a monitor or a limit may end the run in compiled code
            clock = self.clock
            self.counts.compiled_bytecodes += clock - world.clock
            world.clock = clock
        if trap == _STEP:
            self.counts.generic_steps += 1
            world.frame = waiting = self.store.frame_at(memory[((memory[FRAME] - self.space.base) >> 3) + CALLER])
            self._generic_steps[waiting.code[waiting.pc]] += 1
            if self.tiering.site_caches.caches:  # most programs have none, and this path is hot
                self.tiering.site_caches.fill(waiting)
            run_until(world, clock + 1)
            return
        world.frame = self.store.frame_at(memory[FRAME], suspended=False)
        if trap == Trap.CALLED:
            self._initialize_frame(world.frame)
            return
        self._just_stopped = True
        if failed := self.deopt.finish_exit():
            self.tiering.guard_failed(failed)
        if trap == Trap.RETHROW:
            assert self.store.unwinding is not None
            unwind(world, self.store.unwinding)

    def _initialize_frame(self, frame: MachineFrame) -> None:
        """A direct call writes only the header and the arguments. The interpreter needs the other slots to be nil."""
        function = frame.context.function
        self.store.require_room(frame.end)  # a call through a site cache cannot know the size of the frame
        for slot in range(1 + function.parameters.count, function.slot_count):
            frame.slots[slot] = None
        frame.pc = 0
        self.store.fresh = frame

    def _run_stub(self, address: int, frame: int) -> None:
        self.words[LINK], self.words[FRAME] = address, frame
        self.refuel(self.world.clock)
        self.run_cpu()

    def run_cpu(self) -> int:
        """Runs from LINK, serving requests, until a trap hands over to the interpreter. Returns that trap."""
        memory = self.words
        while True:
            self.cpu.call(self._enter, self.space.base)
            trap = memory[TRAP]
            if trap == _FORCE:
                point = self.code.forced[memory[LINK]]
                if self.monitor.at_point(point):
                    memory[LINK] = self.deopt.force(point)
            elif trap >= _FIRST_SERVICE:
                self._serve(trap)
            else:
                return trap

    def _serve(self, trap: int) -> None:
        memory = self.words
        match trap:
            case Trap.POLL:
                if self.clock >= self._next_tick:
                    self._tick(self.clock, interpreting=False)
                if self._collection_is_due():
                    self._collect(memory[FRAME], self.code.safepoints[memory[LINK]])
            case Trap.REFILL:
                self.heap.allocator.refill(memory[B])
            case Trap.GROW:
                self.heap.reserve(memory[A], memory[B])
            case Trap.MAKE_HASH:
                self.heap.make_hash(memory[A])
                return  # without refuelling: the exit may be a checker's probe, which must not move the clock
            case Trap.WALKING:
                self.deopt.report_next_replay(memory[FRAME])
                return
            case Trap.SALVAGE_METHODS:
                memory[A] = self.invalidation.salvage_methods(self.code.containing(memory[LINK]))
            case Trap.SALVAGE_CONSTANTS:
                memory[A] = self.invalidation.salvage_constants(self.code.containing(memory[LINK]))
        self.refuel(self.clock)

    # Collection

    def _collection_is_due(self) -> bool:
        stressed = self.settings.gc_stress or self.store.stress
        return self.heap.allocator.budget < 0 or (stressed and self.words[ALLOCATIONS] != self._allocations_collected)

    def _collect(self, frame: int, safepoint: InstalledPoint | None) -> None:
        collection = Collection(self.store, self.code)
        collection.mark_stack(frame, safepoint, self.words[SPILL])
        collection.finish()
        self._allocations_collected = self.words[ALLOCATIONS]
        self.counts.collections += 1
        self.monitor.collected(collection)
