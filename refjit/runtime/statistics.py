"""What `--stats` reports."""

from collections import Counter
from collections.abc import Mapping

from attrs import Factory, define

from refjit.model.bytecode import Instruction, Send

_NAMED_SITES = 10


def busiest_sites(counts: Mapping[Instruction, int]) -> dict[str, int]:
    """Each is named by the method that it calls, or else by its kind, and by its position."""
    named: Counter[str] = Counter()
    for instruction, count in counts.items():
        name = instruction.name if isinstance(instruction, Send) else type(instruction).__name__
        named[f"{name} at {instruction.position}"] += count
    return dict(named.most_common(_NAMED_SITES))


def _count(counts: dict[str, int], key: str) -> None:
    counts[key] = counts.get(key, 0) + 1


@define
class MethodStatistics:
    compilations: dict[str, int] = Factory(dict)  # of the units that it is the root of, by why they were made
    deopts: dict[str, int] = Factory(dict)  # in its own code, inlined or not, by reason


@define
class Statistics:
    interpreted_bytecodes: int = 0  # generic paths of compiled code included
    compiled_bytecodes: int = 0
    compilations: int = 0
    deopts: int = 0  # eager and lazy
    float_boxings: int = 0  # by compiled code and its exits
    allocations: int = 0  # of heap cells and vectors
    salvages: int = 0
    lazy_deopts: int = 0
    loop_entries: int = 0  # by OSR
    generic_steps: int = 0
    evictions: int = 0
    constant_rechecks: int = 0
    deferrals: int = 0
    captured_frames: int = 0
    collections: int = 0
    generic_sites: dict[str, int] = Factory(dict)  # the generic steps of those that took most
    declined: dict[str, str] = Factory(dict)  # what is left to the interpreter, and why
    paused: dict[str, int] = Factory(dict)  # bytecodes interpreted while the JIT was off, by what had turned it off
    salvage_failures: dict[str, int] = Factory(dict)  # by cause
    methods: dict[str, MethodStatistics] = Factory(dict)  # by name and position

    def count_paused(self, cause: str) -> None:
        _count(self.paused, cause)

    def count_salvage_failure(self, cause: str) -> None:
        _count(self.salvage_failures, cause)

    def count_compilation(self, method: str, why: str) -> None:
        self.compilations += 1
        _count(self.methods.setdefault(method, MethodStatistics()).compilations, why)

    def count_deopt(self, method: str, reason: str) -> None:
        self.deopts += 1
        _count(self.methods.setdefault(method, MethodStatistics()).deopts, reason)

    def shares(self) -> dict[str, float]:
        """Of the bytecodes that ran: in machine code, handed back by its generic path, and interpreted."""
        total = max(1, self.compiled_bytecodes + self.interpreted_bytecodes)
        counts = self.compiled_bytecodes, self.generic_steps, self.interpreted_bytecodes - self.generic_steps
        return {name: count / total for name, count in zip(("compiled", "generic", "interpreted"), counts, strict=True)}

    def pauses(self) -> list[str]:
        return [f"{cause} kept the JIT off for {steps:,} bytecodes" for cause, steps in self.paused.items()]

    def why_nothing_was_compiled(self, complete: bool = True) -> str:
        """`complete` says that the program ran to its end."""
        if self.declined:
            return "the compiler declined all that was hot"
        if sum(self.paused.values()) * 2 > self.interpreted_bytecodes:
            return " and ".join(self.pauses()) + f", of {self.interpreted_bytecodes:,}"
        when = " while the JIT was on" if self.paused else "" if complete else " before the run was stopped"
        return f"nothing ran often enough to be compiled{when}"
