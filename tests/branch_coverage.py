"""A pytest plugin: which branches of the compiler and the runtime the tests take.

A whole `deep` run fails if it takes too few. Any run with `--branches` lists those that it missed. Forked processes
count, but not programs that a test starts.
"""

import pytest

from refjit.compiler.calls.sends import INTRINSICS
from refjit.differential.feedback.branches import CALLED, Branches

REQUIRED = 0.98


class BranchCoverage:
    def __init__(self, enforced):
        self.enforced = enforced
        self.watched = Branches()
        self.taken = set()  # by name

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        self.taken.update(getattr(node, "workeroutput", {}).get("branches", ()))

    def pytest_sessionfinish(self, session):
        self.taken.update(map(str, self.watched.taken()))
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["branches"] = list(self.taken)
        elif self.enforced and self.shortfalls() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def missed(self):
        return sorted(branch for branch in self.watched.all if str(branch) not in self.taken)

    def count(self):
        """The branches that were taken, and all. The entry of a function is not one."""
        missed, total = (sum(each.outcome != CALLED for each in some) for some in (self.missed(), self.watched.all))
        return total - missed, total

    def shortfalls(self):
        taken, total = self.count()
        intrinsics = {(function.__module__, function.__name__) for function in INTRINSICS.values()}
        unused = [each for each in self.missed() if (each.module, each.test) in intrinsics]
        too_few = [f"less than {REQUIRED:.0%} of the branches were taken"] * (taken < REQUIRED * total)
        return too_few + [f"{each.module}.{each.test} was never compiled" for each in unused]

    def pytest_terminal_summary(self, terminalreporter):
        taken, total = self.count()
        terminalreporter.section(f"{taken} of {total} branches of the compiler and the runtime: {taken / total:.1%}")
        for branch in self.missed():
            terminalreporter.line(f"never, line {branch.line}: {branch}")
        for shortfall in self.shortfalls() if self.enforced else ():
            terminalreporter.line(f"FAILED {shortfall}", red=True)
