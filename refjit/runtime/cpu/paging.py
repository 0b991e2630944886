"""Page tables for the emulator, which map each address to itself and mark all data as not executable.

With paging off, any page might hold code, so unicorn sends every store down a slow path that looks for some.
"""

from array import array

from unicorn import arm64_const, x86_const

from refjit.runtime.cpu.unicorn_private import Uc

TABLES = 0x33_C000
TABLES_SIZE = 0x2000
_TABLE = 0x1000
_GIB = 1 << 30  # the size of a page: code lies in the first, and data in the others


def _identity_table(flags: int, never_execute: int) -> bytes:
    return array("Q", [page * _GIB | flags | (never_execute if page else 0) for page in range(512)]).tobytes()


def enable_x86_64(engine: Uc) -> None:
    present, writable, accessed, dirty, huge = 1 << 0, 1 << 1, 1 << 5, 1 << 6, 1 << 7
    flags = present | writable | accessed
    engine.mem_write(TABLES, array("Q", [TABLES + _TABLE | flags]).tobytes())
    engine.mem_write(TABLES + _TABLE, _identity_table(flags | dirty | huge, never_execute=1 << 63))
    engine.reg_write(x86_const.UC_X86_REG_CR3, TABLES)
    _set_bits(engine, x86_const.UC_X86_REG_CR4, 1 << 5)  # PAE
    engine.reg_write(x86_const.UC_X86_REG_MSR, (0xC000_0080, 1 << 8 | 1 << 10 | 1 << 11))  # EFER: LME, LMA and NXE
    _set_bits(engine, x86_const.UC_X86_REG_CR0, 1 << 31 | 1)  # PG and PE


def enable_aarch64(engine: Uc) -> None:
    block, accessed = 1 << 0, 1 << 10
    engine.mem_write(TABLES, _identity_table(block | accessed, never_execute=3 << 53))
    for register, bits in (  # each by its CRn, CRm, op0, op1 and op2
        ((1, 1, 3, 6, 0), 1 << 10),  # SCR_EL3: EL1 is AArch64
        ((10, 2, 3, 0, 0), 0xFF),  # MAIR_EL1: normal memory
        ((2, 0, 3, 0, 2), 2 << 32 | 1 << 23 | 25),  # TCR_EL1: 40 physical bits, no upper half, and 39 virtual bits
        ((2, 0, 3, 0, 0), TABLES),  # TTBR0_EL1
        ((1, 0, 3, 0, 0), 1),  # SCTLR_EL1: translation is on
    ):
        before = engine.reg_read(arm64_const.UC_ARM64_REG_CP_REG, register)
        engine.reg_write(arm64_const.UC_ARM64_REG_CP_REG, (*register, before | bits))


def _set_bits(engine: Uc, register: int, bits: int) -> None:
    engine.reg_write(register, engine.reg_read(register) | bits)
