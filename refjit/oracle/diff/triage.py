"""What becomes of a program that fails: it is saved, sent to be reduced, and grouped. No file is ever dropped."""

from collections import deque
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from refjit.differential.findings import Failure, path_for, prepare_directory
from refjit.oracle.diff.comparison import Comparison
from refjit.oracle.diff.finding import EngineFinding
from refjit.oracle.diff.groups import Signature
from refjit.oracle.diff.judge import WITHOUT_JIT, Verdict
from refjit.oracle.diff.known import UNCONFIRMED, Stored, signature_if_open
from refjit.oracle.diff.reduction import Reduce, Reduced
from refjit.oracle.diff.summary import DiffSummary, Skipped
from refjit.oracle.engines.engine import Engine
from refjit.oracle.engines.server import Servers
from refjit.oracle.scratch import Case


@frozen
class Group:
    signature: Signature  # of its first
    first: Path  # its file
    name: str  # of that file, or of its folder if it loads others


@define
class Triage:
    comparison: Comparison
    summary: DiffSummary
    out: Path
    groups: list[Group] = Factory(list)
    members: dict[Signature, Group] = Factory(dict)  # every signature that has been put in a group
    unreduced: dict[Path, EngineFinding] = Factory(dict)
    _waiting: deque[tuple[EngineFinding, Verdict]] = Factory(deque)

    def add_known(self, known: list[Stored]) -> None:
        with Servers() as servers:
            for stored in known:
                if not stored.is_for(self.comparison.engine):
                    self.summary.other_engines.append(str(stored.path))
                elif signature := signature_if_open(self.comparison, servers, stored):
                    self._add_group(Group(signature, stored.path, stored.path.stem))
                    self.summary.known.append(str(stored.path))
                else:
                    self.summary.fixed.append(str(stored.path))

    def take(self, engine: Engine, case: Case, failure: Failure, verdict: Verdict) -> None:
        engine = engine.as_given() if failure.kind.endswith(WITHOUT_JIT) else engine
        finding = self._saved(engine, case, failure, self.out)
        signature = Signature.of(failure.kind, case.source)
        if group := next((group for group in self.groups if signature.has_site_of(group.signature)), None):
            self._add_duplicate(group, finding)
        else:
            self.unreduced[finding.reduced] = finding
            self._waiting.append((finding, verdict))

    def keep(self, engine: Engine, case: Case, skipped: Skipped) -> Skipped:
        """Saves a program that may show a fault, and yet has no verdict."""
        prepare_directory(self.out / UNCONFIRMED)
        saved = self._saved(engine, case, Failure("no verdict", skipped.reason), self.out / UNCONFIRMED)
        return evolve(skipped, reason=f"{skipped.reason}; saved as {saved.reduced}")

    def next_task(self) -> Reduce | None:
        if not self._waiting:
            return None
        return Reduce(*self._waiting.popleft(), tuple(self.members))

    def finish(self, reduced: Reduced) -> EngineFinding | None:
        """The finding, unless it is supposed to be a duplicate."""
        finding, signature = reduced.finding, reduced.signature
        finding.save()
        del self.unreduced[finding.reduced]
        alike = (group for group in self.groups if signature.matches(group.signature))
        if group := self.members.get(signature) or next(alike, None):
            self.members[signature] = group
            self._add_duplicate(group, finding)
            return None
        self._add_group(Group(signature, finding.reduced, finding.entry.stem))
        self.summary.findings += 1
        return finding

    def _add_group(self, group: Group) -> None:
        self.groups.append(group)
        self.members[group.signature] = group

    def _saved(self, engine: Engine, case: Case, failure: Failure, folder: Path) -> EngineFinding:
        command, reference = self.comparison.replay_command(engine), self.comparison.reference
        path = path_for(folder, failure, case.source, command)
        finding = EngineFinding(failure, case.origin, case.source, path, command, engine=engine, reference=reference)
        return evolve(finding, argv=case.argv, layout=case.layout).saved_as_new()

    def _add_duplicate(self, group: Group, finding: EngineFinding) -> None:
        duplicate = finding.moved_to(self.out / f"{group.name}-duplicate.rb")
        self.summary.duplicates.setdefault(str(group.first), []).append(finding.origin)
        self.summary.duplicate_files.setdefault(str(group.first), []).append(str(duplicate.reduced))
