"""Watching a running command, and stopping it."""

import os
import re
import signal

import pytest

psutil = pytest.importorskip("psutil", reason="needs the test extra: pip install -e '.[test]'")


def work(process, seconds):
    """Waits until it and its workers have computed for so long, and gives the workers."""
    parent = psutil.Process(process.pid)

    def spent():
        return sum(parent.cpu_times()[:4]) + sum(map(_seconds, parent.children()))

    enough = spent() + seconds
    while spent() < enough:
        with pytest.raises(psutil.TimeoutExpired):
            parent.wait(0.02)
    return parent.children(recursive=True)


def _seconds(worker):
    try:
        return sum(worker.cpu_times()[:2])
    except psutil.NoSuchProcess:
        return 0


def stop(process, workers=(), send=os.killpg, ending=signal.SIGINT, last_words=""):
    send(process.pid, ending)
    assert process.wait(20) == -ending
    assert not [worker for worker in workers if worker.is_running()]
    assert re.fullmatch(last_words, process.stderr.read())
    return process.stdout.read()
