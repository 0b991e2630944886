"""Room for Python to recurse. It keeps the frames of its own functions on the heap."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deeper_recursion(frames: int) -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
