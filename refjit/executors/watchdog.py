"""Cleaning up after a process that is killed, and so runs no `finally`.

A watchdog is a shell, in a session of its own, that reads a pipe. However its owner dies, the kernel closes the pipe,
and the shell does the clean-up. An owner that lives cleans up for itself, and then kills the watchdog.
"""

import os
import secrets
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from refjit.model.errors import BadInput
from refjit.signal_mask import signals_blocked


@contextmanager
def watchdog(script: str, *arguments: object) -> Iterator[int]:
    """Runs the script if this process dies within the block. Yields a pipe, which the script reads as `$sent`."""
    with ExitStack() as stack:
        with signals_blocked():
            shell = subprocess.Popen(
                ["/bin/sh", "-c", f"read sent; read end; {script}", "watchdog", *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                close_fds=False,  # it keeps a worker's connection open, so that the parent waits for the clean-up
                start_new_session=True,
            )
            stack.enter_context(shell)
            stack.callback(shell.kill)
        yield cast(IO[bytes], shell.stdin).fileno()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.gettempdir(), f"refjit-{secrets.token_hex(8)}")
    with watchdog('command -p rm -rf -- "$1"', folder):  # first, so that the folder is never unwatched
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def split_command(command: str, what: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"cannot split {what} into words: {error}") from None
    if not words:
        raise BadInput(f"{what} is empty")
    return words


@contextmanager
def child_process(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A `Popen` that is killed at the end of the block, with every process that it started."""
    with watchdog('kill -s KILL -- "-$sent"') as pipe, ExitStack() as stack:
        with signals_blocked() as mask:

            def before_exec() -> None:
                os.write(pipe, b"%d\n" % os.getpid())  # by the child itself, so that it is never unwatched
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

            process = subprocess.Popen(command, start_new_session=True, preexec_fn=before_exec, **options)
            stack.callback(_kill_group, process)
        yield process


def _kill_group(leader: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, signal.SIGKILL)
    leader.wait()
