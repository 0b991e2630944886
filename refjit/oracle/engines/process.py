"""Running a command to its end, within limits of time and output."""

import os
import selectors
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from attrs import frozen

from refjit.executors.watchdog import child_process
from refjit.model.objects.encodings import to_text

MAX_OUTPUT_BYTES = 64 << 20
_POLL_SECONDS = 0.02


@frozen
class Run:
    output: str  # a byte that is not UTF-8 is a lone surrogate, as in refjit's own output
    errors: str
    status: int | None  # negative for a signal; None if it had to be stopped
    seconds: float
    too_long: bool  # it was stopped for the size of its output


def run_command(command: Sequence[str | Path], environment: Mapping[str, str], timeout: float) -> Run:
    """Output goes through pipes, which a full disk cannot cut short. Whatever the command started ends with it."""
    started, pipe = time.monotonic(), subprocess.PIPE
    with (
        child_process(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=environment) as process,
        cast(IO[bytes], process.stdout) as stdout,
        cast(IO[bytes], process.stderr) as stderr,
    ):
        received = {stdout.fileno(): bytearray(), stderr.fileno(): bytearray()}
        status = _collect(process, received, started + timeout)
    output, errors = (to_text(data[:MAX_OUTPUT_BYTES]) for data in received.values())
    return Run(output, errors, status, time.monotonic() - started, _too_long(received))


def _collect(process: subprocess.Popen[bytes], received: dict[int, bytearray], deadline: float) -> int | None:
    with selectors.DefaultSelector() as selector:
        for pipe in received:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            status = process.poll()  # its children may hold the pipes open after it has ended
            ready = selector.select(_POLL_SECONDS if status is None else 0)
            if _too_long(received):
                return None
            if time.monotonic() > deadline or (status is not None and not ready):
                return status
            for key, _ in ready:
                received[key.fd] += (data := os.read(key.fd, 1 << 20))
                if not data:
                    selector.unregister(key.fd)
    with suppress(subprocess.TimeoutExpired):
        process.wait(deadline - time.monotonic())
    return process.returncode


def _too_long(received: dict[int, bytearray]) -> bool:
    return any(len(data) > MAX_OUTPUT_BYTES for data in received.values())
