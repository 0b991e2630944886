"""Generated code in unicorn, over memory that Python reads and writes directly.

A call passes its arguments through a mailbox in memory to a trampoline, which halts when the callee returns. That
avoids the binding's register accessors and stop addresses, each of which costs more than the whole call.
"""

import mmap
from collections.abc import Callable
from functools import cache

import unicorn
from attrs import frozen
from unicorn import arm64_const, x86_const

from refjit.codegen.aarch64 import encoding as a64
from refjit.codegen.aarch64.lowering import move_immediate
from refjit.codegen.x86_64 import encoding as x86
from refjit.runtime.cpu import paging
from refjit.runtime.cpu.interface import MachineFault, Memory, host_address, release, reserve
from refjit.runtime.cpu.unicorn_private import Uc, UcError, log_stores, starter

TRAMPOLINE = 0x13_E000
# The entry and the state, then the hardware stack. Stores to it would be slow in the first GiB, which is executable.
MAILBOX = 0x4023_F000

SMALL_REGION = 0x1000
TRANSLATION_BUFFER = 32 << 20  # unicorn would reserve 1 GiB
_READABLE = unicorn.UC_PROT_READ
_WRITABLE = _READABLE | unicorn.UC_PROT_WRITE
_EXECUTABLE = _READABLE | unicorn.UC_PROT_EXEC
JUNK = 0xDEAD_BEEF_0BAD_F000  # plus a register's number: distinct, and no address


def _x86_64_trampoline(poison: bool) -> bytes:
    code = b""
    if poison:
        code += b"".join(x86.mov_immediate(n, JUNK + n) + x86.movq_to_float(n, n) for n in range(16))
        code += x86.alu(x86.Alu.ADD, x86.RCX, x86.RDX)
    code += x86.mov_immediate(x86.RSP, MAILBOX + SMALL_REGION)
    code += x86.load(x86.RAX, x86.RSP, -SMALL_REGION) + x86.load(x86.RDI, x86.RSP, 8 - SMALL_REGION)
    return code + x86.call(x86.RAX) + x86.HLT


def _aarch64_trampoline(poison: bool) -> bytes:
    code = b""
    if poison:
        code += b"".join(move_immediate(n, JUNK + n) + a64.unary(a64.Unary.FMOV_FROM_INTEGER, n, n) for n in range(24))
        code += a64.binary(a64.Binary.ADDS, a64.ZR, 16, 17)
    code += move_immediate(0, MAILBOX)
    code += a64.access(a64.Access.LOAD, 16, 0, 0) + a64.access(a64.Access.LOAD, 0, 0, 8)
    return code + a64.call(16) + a64.WFI


@frozen
class Processor:
    architecture: int
    mode: int
    pc: int
    trampoline: Callable[[bool], bytes]
    enable_paging: Callable[[Uc], None]


PROCESSORS = {
    "x86_64": Processor(
        unicorn.UC_ARCH_X86,
        unicorn.UC_MODE_64,
        x86_const.UC_X86_REG_RIP,
        cache(_x86_64_trampoline),
        paging.enable_x86_64,
    ),
    "aarch64": Processor(
        unicorn.UC_ARCH_ARM64,
        unicorn.UC_MODE_ARM,
        arm64_const.UC_ARM64_REG_PC,
        cache(_aarch64_trampoline),
        paging.enable_aarch64,
    ),
}


def new_engine(isa: str) -> Uc:
    engine = Uc(PROCESSORS[isa].architecture, PROCESSORS[isa].mode)
    engine.ctl_set_tcg_buffer_size(TRANSLATION_BUFFER)
    return engine


def _refuse_closed() -> int:
    raise ValueError("the CPU is closed")


class EmulatedCpu:
    def __init__(self, isa: str, memory: Memory, code: mmap.mmap, poison: bool) -> None:
        self.memory = memory
        self._isa = isa
        self._code = code
        self._poison = poison
        self._mailbox_page = reserve(SMALL_REGION)
        self._mailbox = memoryview(self._mailbox_page).cast("Q")
        self._watched, self._log = range(memory.base, memory.base), list[int]()
        self._engine: Uc | None = None
        self._start: Callable[[], int] = self._start_new_engine

    def call(self, entry: int, state: int) -> None:
        mailbox = self._mailbox
        mailbox[0] = entry
        mailbox[1] = state
        if status := self._start():
            assert self._engine is not None
            pc = self._engine.reg_read(PROCESSORS[self._isa].pc)
            raise MachineFault(f"{self._isa} code entered at {entry:#x} faulted near {pc:#x}: {UcError(status)}")

    def _start_new_engine(self) -> int:
        engine, processor = new_engine(self._isa), PROCESSORS[self._isa]
        engine.ctl_exits_enabled(True)  # with none set: otherwise a jump to 0 would pass for a return
        self._map_data(engine)
        engine.mem_map_ptr(self.memory.code_base, len(self._code), _EXECUTABLE, host_address(self._code))
        engine.mem_map_ptr(MAILBOX, SMALL_REGION, _WRITABLE, host_address(self._mailbox_page))
        engine.mem_map(TRAMPOLINE, SMALL_REGION, _EXECUTABLE)
        engine.mem_write(TRAMPOLINE, processor.trampoline(self._poison))
        engine.mem_map(paging.TABLES, paging.TABLES_SIZE, _READABLE)
        processor.enable_paging(engine)
        self._hooks = log_stores(engine, self._watched, self._log) if self._watched else None
        self._engine, self._start = engine, starter(engine, TRAMPOLINE)
        return self._start()

    def _map_data(self, engine: Uc) -> None:
        base, buffer, watched = self.memory.base, self.memory.buffer, self._watched
        below, above = range(base, watched.start), range(watched.stop, base + len(buffer))
        for pages, rights in (below, _WRITABLE), (watched, _READABLE), (above, _WRITABLE):
            if pages:
                engine.mem_map_ptr(pages.start, len(pages), rights, host_address(buffer) + pages.start - base)

    def watch_writes(self, start: int, end: int, log: list[int]) -> None:
        """No state outlives a call, and a new engine is cheaper than changing the mappings of an old one."""
        self._watched, self._log = range(start - start % SMALL_REGION, end + -end % SMALL_REGION), log
        if self._start is not _refuse_closed:
            self._start = self._start_new_engine

    def close(self) -> None:
        if self._start is not _refuse_closed:
            self._start, self._engine = _refuse_closed, None  # its finalizer closes it
            self.memory.close()
            release(self._mailbox_page)
