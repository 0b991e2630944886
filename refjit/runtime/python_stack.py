"""Python's own stack, on which the compiler recurses deeply.

CPython maps its frames in chunks of 16 KiB and unmaps each as soon as it is empty, so calls that cross the end of one
cost two system calls and a page fault each.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def on_roomy_stack(run: Callable[[], T]) -> T:
    return run()


# A frame of just over 512 KiB gets a chunk of 1 MiB, and the frames that it calls get the rest.
on_roomy_stack.__code__ = on_roomy_stack.__code__.replace(co_stacksize=1 << 16)
