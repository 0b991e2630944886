"""Running many programs on an engine that is started once. It is only for screening: verdicts need a fresh process.

A server is a Ruby script. Its arguments are two pipes, for requests and replies; the program's path; the profile's
`statistics` and `compiled`; and `all` if every counter is wanted. A request is one byte:

    f   start a process       replies `started PID`, with 0 if that is the server itself
    s   run the program, and remove its constants and methods so that another can follow       replies `done`
    l   run the program as the last
    q   end the process

Whenever the process ends, the reply is `ended STATUS`. Before `done` or `ended` may come `compiled N` and
`counters NAME N NAME N ...`, which count from the start of the process.
"""

import os
import select
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Self, cast

from attrs import frozen

from refjit.executors.watchdog import child_process, scratch_folder
from refjit.model.errors import LimitReached
from refjit.model.objects.encodings import to_text
from refjit.oracle.engines.engine import Engine, environment
from refjit.oracle.engines.process import Run
from refjit.oracle.engines.standard_error import crash_cause
from refjit.oracle.scratch import write_source

MAX_OUTPUT_BYTES = 1 << 20
_POLL_SECONDS = 0.01
_GRACE_SECONDS = 0.2  # beyond a timeout that has to be measured by the clock
_COMPILED = ""  # among the counters


class ServerFailed(LimitReached):
    """It says nothing about the program."""


@frozen
class Served:
    run: Run
    compiled: int | None
    counters: Counter[str]  # those that rose, if they were asked for


class Server:
    def __init__(self, engine: Engine, program: Path, *, all_counters: bool = False) -> None:
        self._engine, self._program, self._all_counters = engine, program, all_counters
        self._resources = ExitStack()
        self._group: int | None = None
        self._child: int | None = None

    def close(self) -> None:
        self._group = self._child = None
        self._resources.close()

    def run(self, timeout: float, *, share: bool = False) -> Served:
        """Runs the program's file. With `share`, the next program runs in the same process.

        `timeout` is in CPU time where that can be read, so that it can be short on a busy machine too.
        """
        try:
            if self._group is None:
                self._start()
            return self._request(b"s" if share else b"l", timeout)
        except (OSError, ValueError, ServerFailed) as error:
            self.close()
            raise ServerFailed(f"the engine's server failed: {error}") from None

    def reset(self) -> None:
        """The next program gets a process to itself."""
        if self._child is not None:
            try:
                self._request(b"q", self._engine.timeout)
            except (OSError, ValueError, ServerFailed):
                self.close()

    def _start(self) -> None:
        enter, profile, pipe = self._resources.enter_context, self._engine.profile, subprocess.PIPE
        script = self._program.with_name("server.rb")
        write_source(script, profile.server or "")
        with ExitStack() as theirs:
            (requests, self._requests), (self._replies, replies) = os.pipe(), os.pipe()
            for stack, ends in (theirs, (requests, replies)), (self._resources, (self._requests, self._replies)):
                for end in ends:
                    stack.callback(os.close, end)
            counters = profile.statistics or "", profile.compiled, "all" if self._all_counters else "compiled"
            paths = map(str, (script, f"/dev/fd/{requests}", f"/dev/fd/{replies}", self._program))
            options = (profile.feedback or ()) if self._all_counters else ()
            streams = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, "pass_fds": (requests, replies)}
            command = [*self._engine.words, *profile.server_options, *options, *paths, *counters]
            process = enter(child_process(command, env=environment(), **streams))
        self._outputs = [enter(cast(IO[bytes], stream)).fileno() for stream in (process.stdout, process.stderr)]
        for output in self._outputs:
            os.set_blocking(output, False)
        self._group, self._baseline = process.pid, Counter[str]()
        if self._request(b"q", self._engine.timeout).run.status != 0:
            raise ServerFailed("it did not start")
        self._baseline = self._totals

    def _request(self, request: bytes, timeout: float) -> Served:
        started = time.monotonic()
        if self._child is None:
            request, self._totals = b"f" + request, self._baseline
        os.write(self._requests, request)
        before, received = self._totals, [bytearray() for _ in self._outputs]
        self._totals = Counter()
        status = self._await(received, timeout)
        too_long = _too_long(received)
        if status is None:
            status = -signal.SIGABRT if _is_crashing(received) else None
            self._stop_child()
        output, errors = map(to_text, map(bytes, received))
        counted, risen = _COMPILED in self._totals, self._totals - before
        compiled = risen.pop(_COMPILED, 0) if counted else None
        return Served(Run(output, errors, status, time.monotonic() - started, too_long), compiled, risen)

    def _await(self, received: list[bytearray], timeout: float) -> int | None:
        """The program's status. Its output is read only now and then: waking for each line would double the cost."""
        unread, started, first = b"", time.monotonic(), None
        while not _too_long(received):
            if not select.select([self._replies], [], [], _POLL_SECONDS)[0]:
                self._drain(received)
                waited, used = time.monotonic() - started, self._cpu_seconds()
                first = used if first is None else first
                spent = waited - _GRACE_SECONDS if used is None or first is None else used - first
                if _is_crashing(received) or spent > timeout or waited > self._engine.timeout:
                    break
                continue
            if not (data := os.read(self._replies, 1 << 16)):
                raise ServerFailed("it has ended")
            *lines, unread = (unread + data).split(b"\n")
            statuses = [status for line in lines if (status := self._take(*to_text(line).split())) is not None]
            if statuses:
                self._drain(received)
                return statuses[-1]
        return None

    def _cpu_seconds(self) -> float | None:
        """Only Linux tells."""
        with suppress(OSError, ValueError, IndexError):
            if self._has_own_child():
                return int(Path(f"/proc/{self._child}/schedstat").read_text().split()[0]) / 1e9
        return None

    def _has_own_child(self) -> bool:
        """A container has process ids of its own."""
        return bool(self._child) and os.getpgid(self._child or 0) == self._group

    def _take(self, *words: str) -> int | None:
        match words:
            case "started", child:
                self._child = int(child)
            case "compiled", number:
                self._totals[_COMPILED] = int(number)
            case "counters", *pairs:
                named = zip(pairs[::2], pairs[1::2], strict=False)
                self._totals.update({name: int(number) for name, number in named if number.isdecimal()})
            case "ended", status:
                self._child = None
                return int(status)
            case ("done",):
                return 0
        return None

    def _drain(self, received: list[bytearray]) -> None:
        for output, data in zip(self._outputs, received, strict=True):
            with suppress(BlockingIOError):
                data += os.read(output, MAX_OUTPUT_BYTES)

    def _stop_child(self) -> None:
        with suppress(ProcessLookupError):
            if self._child and self._has_own_child():
                os.kill(self._child, signal.SIGKILL)
                deadline = time.monotonic() + self._engine.timeout
                while self._child and time.monotonic() < deadline:  # what it wrote may cut a wait short
                    self._await([bytearray() for _ in self._outputs], self._engine.timeout)
                if self._child is None:
                    return
        self.close()


def _is_crashing(received: list[bytearray]) -> bool:
    """The rest of a crash report takes as long as twenty programs."""
    return crash_cause(to_text(bytes(received[1]))) is not None


def _too_long(received: list[bytearray]) -> bool:
    return any(len(data) > MAX_OUTPUT_BYTES for data in received)


class Servers:
    """A server for each command, started when it is first needed. All run the program at one path."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._servers: dict[tuple[tuple[str, ...], bool], Server] = {}
        self._path: Path | None = None
        self._source: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def run(
        self, engine: Engine, source: str, timeout: float, *, share: bool = False, all_counters: bool = False
    ) -> Served:
        path, key = self.write(source), (engine.words, all_counters)
        if key not in self._servers:
            self._servers[key] = Server(engine, path, all_counters=all_counters)
            self._resources.callback(self._servers[key].close)
        return self._servers[key].run(timeout, share=share)

    def reset(self) -> None:
        for server in self._servers.values():
            server.reset()

    def write(self, source: str) -> Path:
        try:
            if self._path is None:
                self._path = self._resources.enter_context(scratch_folder()).resolve() / "program.rb"
            if source != self._source:
                self._source = None
                self._path.unlink(missing_ok=True)  # some file systems flush a file that is overwritten
                write_source(self._path, source)
                self._source = source
        except OSError as error:
            raise ServerFailed(f"cannot use the temporary folder (TMPDIR): {error.strerror}") from None
        return self._path


def can_serve(engine: Engine) -> bool:
    """Whether the engine has a server, and that has been seen to run a program."""
    if not engine.has_server:
        return False
    with Servers() as servers, suppress(ServerFailed):
        run = servers.run(engine, "puts 6 * 7\n", engine.timeout).run
        return (run.output, run.status) == ("42\n", 0)
    return False
