from types import SimpleNamespace

import pytest

from refjit.executors.worker import Worker
from tests.branch_coverage import BranchCoverage


def status_without(left_out):
    """Of a whole `deep` run whose one worker has taken every branch but those whose name has this text."""
    plugin = BranchCoverage(enforced=True)
    taken = [name for name in map(str, plugin.watched.all) if left_out not in name]
    plugin.pytest_testnodedown(SimpleNamespace(workeroutput={"branches": taken}))
    session = SimpleNamespace(config=None, exitstatus=pytest.ExitCode.OK)
    plugin.pytest_sessionfinish(session)
    return int(session.exitstatus)


@pytest.mark.thorough
def test_deep_fails_for_too_few_branches_or_an_intrinsic_that_was_never_compiled():
    with Worker(status_without, 300) as worker:  # it changes the compiler's code
        assert [worker(left_out) for left_out in (".known_outcome ", "compiler.flow.", "._first:")] == [0, 1, 1]
