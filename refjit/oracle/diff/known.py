"""`--known`: findings that are already reported. Each is run again, to tell those that are fixed."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from refjit.differential.findings import read_fields
from refjit.model.errors import BadInput, RefjitError
from refjit.model.syntax import read_source
from refjit.oracle.diff.comparison import Comparison
from refjit.oracle.diff.finding import EngineFinding, is_duplicate
from refjit.oracle.diff.groups import Signature
from refjit.oracle.diff.output import FLAKY, RERUNS
from refjit.oracle.diff.reduction import Reduce, Reduction
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.profile import profile_for
from refjit.oracle.engines.server import Servers
from refjit.oracle.scratch import Case

UNCONFIRMED = "unconfirmed"  # the folder, among the findings, of programs that have no verdict


@frozen
class Stored:
    path: Path
    source: str
    fields: dict[str, str]  # of its header, if it has one

    @property
    def replay(self) -> list[str]:
        return _words(self.fields.get("replay", ""))

    def is_for(self, engine: Engine) -> bool:
        """A fault of ZJIT is not fixed because YJIT passes, and a finding of `fuzz` is about refjit itself."""
        found_in = self.fields.get("engine")
        if found_in is None:
            return "replay" not in self.fields
        same_name = found_in.split()[:1] == engine.description.split()[:1]
        return same_name and profile_for(found_in) == profile_for(engine.description)


def read_known(folders: Sequence[str | Path]) -> list[Stored]:
    """At a folder's top, any program counts. Further down are also the files that findings load."""
    stored = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise BadInput(f"the known findings must be in a folder, and {folder} is none")
        for path in sorted(folder.rglob("*.rb")):
            parts = path.relative_to(folder).parts
            if path.is_file() and UNCONFIRMED not in parts and not any(map(is_duplicate, parts)):
                source = read_source(str(path))
                fields = read_fields(source, path)
                stored += [Stored(path, source, fields)] * (bool(fields) or path.parent == folder)
    return stored


def signature_if_open(comparison: Comparison, servers: Servers, stored: Stored) -> Signature | None:
    """None if it is fixed. One that has no verdict, or that was flaky, may not be."""
    engine, replay = _with_its_options(comparison.engine, stored), stored.replay
    argv = tuple(replay[replay.index("--") + 1 :]) if "--" in replay else ()
    kind = stored.fields.get("kind")
    if "reference" in stored.fields and comparison.reference is None:  # refjit may not be able to run it
        comparison = evolve(comparison, reference=engine.without_jit())
    try:
        case = comparison.with_files(Case(str(stored.path), stored.source, argv))
        verdicts = (comparison.judge(engine, case) for _ in range(1 + RERUNS))
        verdict = next((verdict for verdict in verdicts if verdict.failure), None)
    except RefjitError as error:
        if kind is None:
            raise BadInput(f"the known program {stored.path} has no verdict: {error}") from None
        return Signature.of(kind, stored.source)
    if verdict is None or verdict.failure is None:
        return Signature.of(kind, stored.source) if kind and kind.startswith(FLAKY) else None
    finding = EngineFinding(verdict.failure, case.origin, case.source, stored.path, (), engine=engine, reference=None)
    task = Reduce(evolve(finding, argv=argv, layout=case.layout), verdict, ())
    return Reduction(comparison, servers, task).signature()


def _with_its_options(engine: Engine, stored: Stored) -> Engine:
    """Today's command, and the JIT options that the finding needed."""
    replay, profile = stored.replay, engine.profile
    words = _words(replay[replay.index("--engine") + 1]) if "--engine" in replay[:-1] else []
    swept = {word for options in profile.sweep for word in options}
    needed = (word for word in words if profile.is_jit_option(word) or word in swept)
    return engine.with_options(tuple(word for word in needed if word not in engine.words))


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command)
    return []
