"""Python's own collector. A compilation makes many small objects, which by default it scans again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_python_collections() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 3, 3)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
