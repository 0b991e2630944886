"""The machine's address space, as 64-bit words."""

from refjit.abi.layout import WORD, StateField
from refjit.codegen.lir import Reg
from refjit.codegen.stubs import saved
from refjit.model.memory import HEAP_LIMIT
from refjit.runtime.cpu.interface import Memory

_MIB = 1 << 20
_SKEW = 16 << 10  # or the busiest page of every region would want the same entry of the emulator's TLB
STATE_SIZE = 4 * _MIB + _SKEW  # and so the offset at which the stack starts
STACK_SIZE = 40 * _MIB + _SKEW  # frames grow up from its start, and spill areas down from its end
ARENA_SIZE = 16 * _MIB + _SKEW  # for what a checker's probe allocates, which is freed after it
HEAP_SIZE = HEAP_LIMIT
DATA_SIZE = STATE_SIZE + STACK_SIZE + ARENA_SIZE + HEAP_SIZE
CODE_SIZE = 32 * _MIB


def state_index(field: StateField) -> int:
    return field // WORD


def register_index(register: Reg) -> int:
    return saved(register) // WORD


SPILL = register_index(Reg.SPILL)


class Space:
    """`words[space.index(address)]` is the word at an address. The shared state comes first."""

    def __init__(self, memory: Memory) -> None:
        self.base = memory.base
        self.bytes = memory.buffer
        self.words = memoryview(memory.buffer).cast("Q")
        self.stack = self.base + STATE_SIZE
        self.stack_end = self.arena = self.stack + STACK_SIZE
        self.heap = self.arena + ARENA_SIZE
        self.heap_end = self.heap + HEAP_SIZE

    def index(self, address: int) -> int:
        return (address - self.base) >> 3

    def __getitem__(self, address: int) -> int:
        return self.words[(address - self.base) >> 3]

    def __setitem__(self, address: int, word: int) -> None:
        self.words[(address - self.base) >> 3] = word

    def read(self, address: int, count: int) -> list[int]:
        start = self.index(address)
        return self.words[start : start + count].tolist()

    def copy(self, dst: int, src: int, size: int) -> None:
        self.bytes.move(dst - self.base, src - self.base, size)

    def clear(self, start: int, end: int) -> None:
        self.bytes[start - self.base : end - self.base] = bytes(end - start)
