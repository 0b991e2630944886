"""The machine's memory, and the interface of the processors that run code in it."""

import ctypes
import mmap
from typing import Protocol

from refjit.model.errors import LimitReached


class MachineFault(Exception):
    """Generated code did what no correct code does, such as touching unmapped memory: a fault of the JIT."""


def reserve(size: int) -> mmap.mmap:
    """Zeroed, private pages that cost nothing until they are touched."""
    try:
        return mmap.mmap(-1, size + -size % mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise LimitReached(f"cannot reserve {size >> 20} MiB of memory: {error.strerror}") from error


def host_address(pages: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(pages))


def release(pages: mmap.mmap) -> None:
    try:
        pages.close()
    except BufferError:  # a view is still alive: give the memory back now, and the addresses when it dies
        pages.madvise(mmap.MADV_DONTNEED)


class Memory:
    """Data and code. Generated code finds `buffer[offset]` at `base + offset`, whichever processor runs it."""

    def __init__(self, buffer: mmap.mmap, base: int, code: mmap.mmap, code_base: int) -> None:
        self.buffer = buffer
        self.base = base
        self.code_base = code_base
        self.code_size = len(code)
        self.code_end = code_base  # where the installed code ends
        self._code = code

    def install(self, address: int, code: bytes) -> None:
        """Appends code. None is ever rewritten, so no processor can hold a stale translation of it."""
        if address < self.code_end:
            raise ValueError(f"code at {address:#x} would lie below the end of the installed code, {self.code_end:#x}")
        if address + len(code) > self.code_base + self.code_size:
            raise LimitReached(f"the {self.code_size >> 10} KiB of memory for compiled code are full")
        self._write_code(address - self.code_base, code)
        self.code_end = address + len(code)

    def _write_code(self, offset: int, code: bytes) -> None:
        self._code[offset : offset + len(code)] = code

    def close(self) -> None:
        release(self.buffer)
        release(self._code)


class Cpu(Protocol):
    memory: Memory

    def call(self, entry: int, state: int) -> None:
        """Runs from the `Enter` at `entry` to a `Leave`. No register keeps its value from one call to the next."""

    def watch_writes(self, start: int, end: int, log: list[int]) -> None:
        """From now on, appends to `log` the address of each store to the pages of `start <= address < end`."""

    def close(self) -> None:
        """Releases the processor and its memory."""
