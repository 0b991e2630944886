import os
import signal
import socket
from functools import partial

import pytest
from attrs import evolve

from refjit.differential.campaign import fuzz as campaign
from refjit.differential.campaign import reduction
from refjit.differential.campaign.attempts import prepare
from refjit.differential.campaign.fuzz import fuzz
from refjit.differential.campaign.trials import Result
from refjit.differential.findings import Failure
from refjit.executors.cluster import ClusterExecutor
from refjit.model.errors import BadInput

distributed = pytest.importorskip("distributed", reason="needs dask: pip install 'refjit[cluster]'")

PROGRAMS = 24


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    import dask

    # The scheduler may be fetching a result from the worker as it is killed, and by default retries for 30 s.
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
    ):
        yield cluster.scheduler_address


def test_a_killed_worker_loses_no_finding(address, tmp_path, monkeypatch):
    doomed = tmp_path / "doomed"
    doomed.touch()

    # Nested functions are sent to the workers by value. Each program fails in a way of its own.
    def fail(isas, signalling, recipe, verify):
        if recipe.index == 10 and doomed.exists():
            doomed.unlink()
            os.kill(os.getppid(), signal.SIGKILL)  # the dask worker, halfway through a batch
        return evolve(prepare(recipe), result=Result(Failure(f"fault {recipe.index}", "a report")))

    monkeypatch.setattr(campaign, "attempt", fail)
    monkeypatch.setattr(reduction, "run_trial", lambda *_, **__: Result())
    monkeypatch.setattr(campaign, "ClusterExecutor", partial(ClusterExecutor, batch_size=4))
    *found, summary = fuzz(programs=PROGRAMS, seed=0, cluster=address, out=tmp_path / "out", reduction_seconds=0)
    assert not doomed.exists()
    assert sorted(finding.failure.kind for finding in found) == sorted(f"fault {index}" for index in range(PROGRAMS))
    assert all(finding.reduced.exists() for finding in found)
    assert summary.programs == PROGRAMS
    assert len(summary.lost) == 1
    assert "left the cluster" in summary.lost[0]


def test_real_programs_are_checked_on_a_cluster(address, tmp_path):
    (summary,) = fuzz(programs=1, seed=0, isas=["x86_64"], cluster=address, out=tmp_path)
    assert (summary.programs, summary.status) == (1, 0)


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(BadInput, match=f"cannot reach a dask scheduler at {address}"):
            next(ClusterExecutor(address, patience=0.3).map(abs, [1], timeout=1))
