import subprocess
import sys
from pathlib import Path

import pytest

from refjit.codegen.backends import ISAS
from refjit.codegen.lir import FA, Enter, FloatStore, Imm, JumpTo, Leave, Load, Mem, Move, Reg, Store
from refjit.model.errors import BadInput, LimitReached
from refjit.runtime.cpu import native
from refjit.runtime.cpu.interface import MachineFault
from refjit.runtime.cpu.selection import open_cpu

needs_native = pytest.mark.skipif(native.host_isa() is None, reason="this host's processor runs neither ISA")
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")


def function(*ops):
    return [Enter(), *ops, Leave()]


def test_code_and_python_see_the_same_memory(machine):
    memory = machine.memory
    memory.buffer[64:72] = (41).to_bytes(8, "little")
    copy = machine.install(
        function(Move(Reg.A, Imm(memory.base + 64)), Load(Reg.A, Mem(Reg.A)), Store(Mem(Reg.STATE), Reg.A))
    )
    machine.cpu.call(copy.address, memory.base + 128)
    machine.cpu.call(copy.address, memory.base + 256)
    assert (machine.word(128), machine.word(256)) == (41, 41)


def test_code_appended_to_a_page_that_has_run_is_seen(machine):
    for value in range(1, 400):
        machine.run(function(Store(Mem(Reg.STATE), Imm(value))))
        assert machine.word() == value


def test_code_is_never_rewritten(machine):
    assembly = machine.install(function())
    with pytest.raises(ValueError, match="below the end of the installed code"):
        machine.memory.install(assembly.address, assembly.code)


def test_running_out_of_room_for_code_is_a_limit(machine):
    with pytest.raises(LimitReached, match="memory for compiled code"):
        machine.memory.install(machine.memory.code_base + machine.memory.code_size - 4, bytes(8))


PAGE = 4096


def test_each_store_to_the_watched_pages_is_made_and_logged_even_from_code_that_has_run(emulated):
    inside = [PAGE, PAGE + 8, PAGE + 8, 3 * PAGE - 8, PAGE + 8]
    offsets = [0, PAGE - 8, *inside, 3 * PAGE]
    stores = [op for at in offsets for op in (Load(Reg.A, Mem(Reg.STATE, at)), Store(Mem(Reg.STATE, at), Imm(1)))]
    entry = emulated.install(function(FloatStore(Mem(Reg.STATE, 2 * PAGE), FA), *stores)).address
    base, log = emulated.memory.base, []
    emulated.cpu.call(entry, base)
    emulated.cpu.watch_writes(base + PAGE, base + 3 * PAGE, log)
    for _ in range(3):
        emulated.memory.buffer[: 4 * PAGE] = bytes(4 * PAGE)
        emulated.cpu.call(entry, base)
        assert {emulated.word(at) for at in offsets} == {1}
    assert [address - base for address in log] == [2 * PAGE, *inside] * 3


def test_a_store_that_straddles_the_start_of_the_watched_pages_is_logged(emulated):
    base, log = emulated.memory.base, []
    entry = emulated.install(function(Store(Mem(Reg.STATE), Imm(1)))).address
    emulated.cpu.watch_writes(base + PAGE, base + 2 * PAGE, log)
    for _ in range(2):
        emulated.cpu.call(entry, base + PAGE - 7)
    assert log == [base + PAGE] * 2


@pytest.mark.parametrize(
    ("address", "op", "cause"),
    [
        (lambda memory: 0, Load(Reg.B, Mem(Reg.A)), "READ_UNMAPPED"),
        (lambda memory: memory.base + len(memory.buffer), Store(Mem(Reg.A), Reg.A), "WRITE_UNMAPPED"),
        (lambda memory: memory.code_base, Store(Mem(Reg.A), Reg.A), "WRITE_PROT"),
        (lambda memory: memory.base, JumpTo(Reg.A), "CPU exception"),
        (lambda memory: 0, JumpTo(Reg.A), "FETCH_UNMAPPED"),
        (lambda memory: memory.code_base + 4096, JumpTo(Reg.A), "faulted"),
        (lambda memory: 0, Load(Reg.B, Mem(Reg.R0)), "faulted"),
    ],
)
def test_a_fault_is_reported_and_the_cpu_goes_on(emulated, address, op, cause):
    with pytest.raises(MachineFault, match=cause):
        emulated.run(function(Move(Reg.A, Imm(address(emulated.memory))), op))
    emulated.run(function(Store(Mem(Reg.STATE), Imm(5))))
    assert emulated.word() == 5


def test_a_poisoning_cpu_keeps_no_register_between_calls(emulated):
    emulated.run(function(*(Move(register, Imm(7)) for register in Reg)))
    emulated.run(function(*(Store(Mem(Reg.STATE, 8 * register), register) for register in Reg)))
    assert 7 not in [emulated.word(8 * register) for register in Reg]


@pytest.mark.parametrize("kind", ["unicorn", pytest.param("native", marks=needs_native)])
def test_a_closed_cpu_refuses_calls_and_tolerates_views(kind):
    memory, cpu = open_cpu(kind, native.host_isa() or ISAS[0], 1 << 20, 1 << 20)
    with memoryview(memory.buffer):
        cpu.close()
    cpu.close()
    with pytest.raises(ValueError, match="closed"):
        cpu.call(memory.code_base, memory.base)


@needs_proc
@pytest.mark.parametrize("isa", ISAS)
def test_closing_gives_the_address_space_back(isa):
    def mebibytes():
        return int(Path("/proc/self/statm").read_text().split()[0]) >> 8

    before, kept = mebibytes(), []
    for _ in range(20):
        memory, cpu = open_cpu("unicorn", isa, 256 << 20, 16 << 20)
        cpu.watch_writes(memory.base, memory.base + 8, [])
        cpu.close()
        kept.append(cpu)
    assert mebibytes() - before < 128


@needs_native
@needs_proc
def test_native_code_is_not_writable():
    memory, cpu = open_cpu("native", native.host_isa(), 4096, 1 << 16)
    memory.install(memory.code_base + 4090, bytes(12))
    rights = set()
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(address, 16) for address in line.split()[0].split("-"))
        if start < memory.code_base + memory.code_size and end > memory.code_base:
            rights.add(line.split()[1])
    cpu.close()
    assert rights == {"r-xp"}


@needs_native
def test_the_native_cpu_does_not_import_unicorn():
    program = (
        "import sys; from refjit.runtime.cpu.selection import open_cpu\n"
        f"open_cpu('native', {native.host_isa()!r}, 4096, 4096)\n"
        "print('unicorn' in sys.modules or 'capstone' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "False\n"
    )


@needs_native
def test_the_native_cpu_says_what_it_cannot_do(monkeypatch):
    [foreign] = set(ISAS) - {native.host_isa()}
    with pytest.raises(BadInput, match=f"cannot run {foreign} code natively"):
        open_cpu("native", foreign, 4096, 4096)
    with pytest.raises(BadInput, match="cannot be watched"):
        open_cpu("native", native.host_isa(), 4096, 4096)[1].watch_writes(0, 8, [])
    monkeypatch.setattr(native.platform, "machine", lambda: "riscv64")
    with pytest.raises(BadInput, match="on riscv64: use --cpu unicorn"):
        open_cpu("native", "x86_64", 4096, 4096)


def test_an_unknown_cpu_is_refused():
    with pytest.raises(BadInput, match="unknown CPU 'qemu'"):
        open_cpu("qemu", "x86_64", 4096, 4096)
