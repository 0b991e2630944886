"""Ctrl-C, and other requests to stop.

Python runs a signal handler only between its own bytecodes, so not in compiled code or in the solver, and an exception
raised in one of unicorn's hooks is swallowed. So a process that computes is simply ended by the signal; its output
is never buffered. Only one that waits for other processes unwinds first, to end them.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

_STOPS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


def end_at_once() -> None:
    _handle_stops(signal.SIG_DFL)


@contextmanager
def supervising() -> Iterator[None]:
    """Within this, a request to stop raises `Interrupted`."""
    before = {stop: signal.getsignal(stop) for stop in _STOPS}
    _handle_stops(_interrupt)
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def _interrupt(number: int, _: object) -> None:
    _handle_stops(lambda *_: None)  # a second Ctrl-C must not cut the clean-up short
    raise Interrupted(number)


def _start_worker() -> None:
    if any(signal.getsignal(stop) is _interrupt for stop in _STOPS):
        end_at_once()


os.register_at_fork(after_in_child=_start_worker)


def die_of(ending: signal.Signals) -> NoReturn:
    """By the signal itself, so that a shell script that ran refjit stops too."""
    signal.signal(ending, signal.SIG_DFL)
    signal.raise_signal(ending)
    os._exit(128 + ending)


def _handle_stops(handler: Callable[[int, object], None] | signal.Handlers) -> None:
    for stop in _STOPS:
        if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
            signal.signal(stop, handler)
