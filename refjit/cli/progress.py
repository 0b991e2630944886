"""A progress bar on standard error, if that is a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def with_progress(results: Iterable[T], total: int, unit: str) -> Iterator[T]:
    """The bar shows while a result is awaited, and is cleared while the caller prints it."""
    if not sys.stderr.isatty():
        yield from results
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, since workers are forked
    shape = "{bar:30} {n}/{total} {unit}, {elapsed}"
    with tqdm(total=total, unit=unit, bar_format=shape, leave=False) as bar:
        for result in results:
            bar.clear()
            yield result
            bar.n += 1
            bar.refresh()
