"""One run of the machine, with the reference keeping step beside it.

Compiled code counts the bytecodes that it stands for, so wherever the machine stops, its clock names one exact step of
the reference. The reference is run up to that step and the two are compared. It never runs ahead, so a program is
checked as far as it gets, and memory does not grow with the length of the run.

Limit: a stack can be compared only when all its frames are the interpreter's. Here that is after a real deopt, or when
compiled code has returned. `probe` makes it so at every deopt point.
"""

from array import array
from functools import partial

from refjit.abi.layout import WORD
from refjit.codegen.lir import Reg
from refjit.compiler.settings import Settings
from refjit.differential.checker.fresh_lookups import keep_lookups_fresh
from refjit.differential.checker.incremental import IncrementalComparison
from refjit.differential.checker.mismatch import Mismatch, brief, differ, internal_error
from refjit.differential.checker.spec import Comparison
from refjit.model.boot import new_world, start
from refjit.model.errors import LimitReached, RefjitError
from refjit.model.interpreter.instructions import run_until
from refjit.model.interpreter.unwinding import Finished
from refjit.model.objects.frames import Frame
from refjit.model.program import Program
from refjit.runtime.installed import Installed, InstalledPoint
from refjit.runtime.machine import Machine
from refjit.runtime.memory.collector import Collection
from refjit.runtime.memory.space import SPILL, register_index
from refjit.runtime.memory.stack import machine_frame
from refjit.runtime.monitor import Monitor
from refjit.verify.instructions.facts import LiveWorld

POISON = 0x00DE_AD00_DEAD_0000  # shaped like a pointer, but to nothing
_POISONED_STACK = POISON.to_bytes(WORD, "little") * 256
_SCRATCH = slice(register_index(Reg.R0), register_index(Reg.A)), slice(register_index(Reg.B), register_index(Reg.LINK))
_POISONED_REGISTERS = [(scratch, array("Q", [POISON] * (scratch.stop - scratch.start))) for scratch in _SCRATCH]


class MachineLimitReached(LimitReached):
    """A limit that the program met only on the machine."""


class Stopped(Exception):
    """The run ends before the program does, with no mismatch. It has no `cause` if the user asked for that."""

    def __init__(self, cause: Exception | None = None) -> None:
        super().__init__(cause)
        self.cause = cause


class Lockstep(Monitor):
    forcing = True
    comparison_type: type[Comparison] = IncrementalComparison

    def __init__(self, isa: str, settings: Settings) -> None:
        self.isa = isa
        self.outputs: tuple[list[str], list[str]] = [], []  # the reference's and the machine's, since they last matched
        self.reference = new_world(self.outputs[0].append)
        keep_lookups_fresh(self.reference)
        self.machine = Machine(self.outputs[1].append, isa, "unicorn", settings, self)
        for world, chunks in zip((self.reference, self.machine.world), self.outputs, strict=True):
            world.write_error = partial(_write_error, chunks)  # otherwise the world buffers all of it
        self.space, self.words = self.machine.space, self.machine.words
        self.comparison = self.comparison_type(self.reference, self.machine)
        self.live_world = LiveWorld(self.machine)
        self._changes = 0  # compilations and collections
        self.compared_at = 0  # the step of the last comparison
        self.occasion = "after a deopt"  # for the report of a mismatch: when it was found
        self.blamed: InstalledPoint | None = None  # and which deopt caused it

    def close(self) -> None:
        self.machine.close()

    def run(self, program: Program) -> Finished:
        """Raises a `Mismatch`, or `Stopped`."""
        start(self.reference, program)
        try:
            end = self.machine.run(program)
        except (Mismatch, Stopped):
            raise
        except Exception as error:
            self._run_reference(self.machine.world.clock)  # which stops too, if the program is the cause
            if isinstance(error, LimitReached):
                raise Stopped(MachineLimitReached(error.message, error.position)) from error
            raise internal_error(error) from error
        self._compare_end(end)
        return end.with_traceback(None)  # a traceback would keep the whole run alive

    # What the machine reports

    def entering(self, above: int) -> None:
        """Poisons the stack above the top and the scratch registers, so that no stale read is right by luck."""
        offset = above - self.space.base
        size = min(len(_POISONED_STACK), self.words[SPILL] - above)
        self.space.bytes[offset : offset + size] = _POISONED_STACK[:size]
        for registers, poison in _POISONED_REGISTERS:
            self.words[registers] = poison

    def collected(self, collection: Collection) -> None:
        self.comparison.collected(collection)
        self._count_change()

    def compiled(self, code: Installed) -> None:
        self._count_change()

    def _count_change(self) -> None:
        """The facts take a pass over the heap, so they are asserted ever more seldom, and again at the end."""
        self._changes += 1
        if self._changes.bit_count() == 1:
            self._assert_facts()

    def _assert_facts(self) -> None:
        if broken := self.live_world.broken_fact():
            fact, culprit = broken
            raise Mismatch("fact", fact.statement, f"has {brief(culprit)}, of which that is false")

    def deoptimized(self, reason: str, point: InstalledPoint | None, frame: Frame) -> None:
        self.blamed = point
        if self.machine.deopt.has_compiled_frames:
            self.catch_up(self.machine.world.clock - (point is None))  # a lazy deopt is inside its instruction
            raise Mismatch("unconverted", "goes on with every frame converted", "still has compiled frames")

    def interpreting(self) -> None:
        if not self.machine.deopt.has_compiled_frames:
            frame = machine_frame(self.machine.world.frame)
            self.compare(self.machine.world.clock, frame.address, frame.pc)

    # Comparing

    def compare(self, clock: int, innermost: int, pc: int) -> int:
        """Takes the machine's clock, and the address and pc of its innermost frame. Returns the number of frames."""
        if self.reference.clock != clock:
            self.catch_up(clock)
            if self.reference.clock != clock:
                raise Mismatch("clock", f"step {self.reference.clock}", f"step {clock}")
        depth = self.comparison.compare(innermost, pc)
        if self.outputs[0] or self.outputs[1]:
            self._compare_output()
        self.compared_at = clock
        return depth

    def catch_up(self, clock: int) -> None:
        """Runs the reference to this step. Call it before raising a mismatch, which takes its position from there."""
        if self._run_reference(clock):
            raise Mismatch("clock", "has finished", "goes on")

    def _run_reference(self, clock: int) -> Finished | None:
        try:
            run_until(self.reference, clock)
        except Finished as end:
            return end.with_traceback(None)
        except Exception as error:  # a refusal, a limit, or a fault of the model: none is the JIT's
            if isinstance(error, RefjitError) and self.reference.clock == self.machine.world.clock:
                self._compare_output()
            raise Stopped(error) from None
        return None

    def _compare_output(self) -> None:
        expected, actual = map("".join, self.outputs)
        if expected != actual:
            raise differ("output", repr(expected[-80:]), repr(actual[-80:]))
        for chunks in self.outputs:
            chunks.clear()

    def _compare_end(self, actual: Finished) -> None:
        self.occasion, clock = "at the end", self.machine.world.clock
        expected = self._run_reference(clock)
        if expected is None:
            raise Mismatch("clock", "goes on", "has finished")
        self._compare_output()
        for kind, left, right in (
            ("exit", (expected.status, expected.error), (actual.status, actual.error)),
            ("clock", self.reference.clock, clock),
        ):
            if left != right:
                raise differ(kind, repr(left)[-120:], repr(right)[-120:])
        Comparison(self.reference, self.machine).compare_heaps()
        self._assert_facts()


def _write_error(chunks: list[str], text: str) -> None:
    chunks.append(f"<standard error: {text}>")
