"""The checkers that a mutant is put to.

A judge imports refjit only inside `try_case`, which runs in a child process, after the mutant is in place.
"""

import hashlib
import json
import re
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from attrs import frozen

PROGRAMS = Path(__file__).parents[2] / "tests" / "programs"
MAX_STEPS = 2_000_000


@frozen
class Objection:
    kind: str
    is_crash: bool  # refjit raised an exception of its own, so there was no wrong code to notice


class Judge(Protocol):
    grace: float  # CPU seconds that a mutant may take on a case, beyond several times what that takes with no mutant
    cases: Sequence[object]  # such as programs. Each is picklable, and named by its `str`

    def try_case(self, case) -> Objection | None: ...


class Check:
    """`check` on the first programs of a campaign. The ISAs take turns, which halves the time."""

    def __init__(self, options: Namespace) -> None:
        self.seed, self.grace = options.seed, 4
        self.cases = range(options.programs)

    def try_case(self, index: int) -> Objection | None:
        from refjit.codegen.backends import ISAS
        from refjit.differential.campaign.trials import draw_trial, run_trial
        from refjit.differential.generator import Choices

        trial = draw_trial(Choices.seeded(self.seed, index))
        isa = ISAS[index % len(ISAS)]
        failure = run_trial(trial.program.source, "program.rb", trial.configuration, [isa]).failure
        return failure and objection_to(failure.kind)


class Verify:
    """`verify` on the test programs, and then each obligation of the `compiler` family.

    Most mutants leave most units as they were, and a unit's verdict depends only on its code and its claims. So only
    the programs that changed are validated, at most `--programs` of them.
    """

    def __init__(self, options: Namespace) -> None:
        programs = [path for folder in ("corners", "world", "deopt") for path in (PROGRAMS / folder).glob("*.rb")]
        self.cases = sorted(programs, key=lambda path: path.stat().st_size)
        listing = [sys.executable, "-m", "refjit", "verify", "--list", "--json", "--only", "compiler"]
        self.cases += [json.loads(line)["name"] for line in subprocess.check_output(listing).splitlines()]
        self.grace = 60  # with no mutant, nothing is validated
        self.left = options.programs
        self.digests = TemporaryDirectory()  # of the units with no mutant

    def try_case(self, path: Path | str) -> Objection | None:
        from refjit import prove, read_source, validate

        try:
            if isinstance(path, str):
                return _objection_to_proof(*prove(f"compiler.{path}"))
            source = read_source(path)
            digest, known = (
                _digest_of_units(source, str(path)),
                Path(self.digests.name, f"{path.parent.name}-{path.name}"),
            )
            if not known.exists():
                known.write_bytes(digest)
            if digest == known.read_bytes() or not self.left:
                return None
            self.left -= 1
            for result in validate(source, str(path), isas=["x86_64"]):
                if result.status != "proved" or result.name.endswith("write_backs"):  # it has no part in the bytes
                    return _objection_to_proof(result)
        except Exception as error:
            return Objection(type(error).__name__, is_crash=True)
        return None


def _objection_to_proof(result) -> Objection | None:
    kind = f"{result.status}: {result.name.rpartition(':')[2]}"
    return None if result.status == "proved" else Objection(kind, is_crash=result.status != "refuted")


def _digest_of_units(source: str, file: str) -> bytes:
    """Of all that the validator reads. A unit that differs may not be safe to run, so a crash is a difference too."""
    from refjit import EAGER
    from refjit.compiler.deopt.stack_maps import spill_roots, stack_roots
    from refjit.lattice.notation import show
    from refjit.model.syntax import compile_program
    from refjit.runtime.partial import run_for_code

    digest = hashlib.sha256()

    def note(machine, code) -> bool:
        unit, assumed = code.unit, code.unit.assumptions
        claims = [(each.scope.offset, each.pc, each.ticks, show(each.state)) for each in (*unit.notes, *unit.points)]
        maps = [(stack_roots(each), spill_roots(each, unit.ledger)) for each in unit.points if each.safepoint]
        lookups = [
            [(each.send.name, each.send.lookup) for each in kind] for kind in (assumed.methods, assumed.operators)
        ]
        lookups.append([each.name for each in assumed.constants])
        digest.update(bytes(code.assembly.code) + repr((claims, maps, lookups, unit.stack_size, unit.depth)).encode())
        return True

    with (
        suppress(Exception),
        run_for_code(compile_program(source, file), "x86_64", EAGER, MAX_STEPS, None, note) as run,
    ):
        return digest.digest() + bytes([run.complete])
    return b""


def objection_to(kind: str) -> Objection:
    """For a kind of mismatch. That of an internal error starts with the class of its exception."""
    return Objection(kind, is_crash=bool(re.fullmatch(r"[A-Z]\w+( in \S+)?", kind)))


JUDGES: dict[str, Callable[[Namespace], Judge]] = {"check": Check, "verify": Verify}
