"""refjit's own signals: a branch taken, an instruction compiled with a kind of claim, and a guard that failed."""

from collections.abc import Iterator, Sequence
from functools import cache

from attrs import evolve

from refjit.compiler.calls.sends import INTRINSICS
from refjit.compiler.unit import Note
from refjit.differential.campaign.trials import Configuration, Result, run_trial
from refjit.differential.checker.resume import Resuming
from refjit.differential.feedback.branches import Branches
from refjit.model.bytecode import Instruction, Send

_INTRINSIC_NAMES = {label.partition("#")[2] or label.partition(".")[2] for label, _ in INTRINSICS}
_OPERANDS = 2  # more would multiply the signals, and nearly every program would be kept

_branches = cache(Branches)


def run_for_signals(source: str, file: str, configuration: Configuration, isas: Sequence[str]) -> Result:
    """As `run_trial`. It changes the compiler's code, so it belongs in a worker."""
    signals: set[str] = set()

    class Signalling(Resuming):
        def close(self) -> None:
            signals.update(_signals_of(self))
            super().close()

    _branches().forget()
    result = run_trial(source, file, configuration, isas, checker=Signalling)
    signals.update(f"branch {branch}" for branch in _branches().taken())
    signals.update(f"{area} {case}" for area, case in result.exercised)
    return evolve(result, signals=frozenset(signals))


def _signals_of(run: Resuming) -> Iterator[str]:
    for code in run.machine.code.units:
        yield from map(_compiled, code.unit.notes)
    for taken in run.real_exits:
        yield f"failed {taken.point.reason.value} guard of {_name(taken.point.instruction)}"


def _compiled(note: Note) -> str:
    instruction, claims = note.scope.function.code[note.pc], note.state.frames[-1].claims
    kinds = [type(claims[slot]).__name__ for slot in instruction.reads()]
    return " ".join(["compiled", _name(instruction), *kinds[:_OPERANDS]])


def _name(instruction: Instruction) -> str:
    """The program's own names say nothing."""
    if isinstance(instruction, Send) and instruction.name in _INTRINSIC_NAMES:
        return instruction.name
    return type(instruction).__name__
