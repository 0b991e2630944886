"""What the runtime says when it runs out of something, or has nothing to show."""

from contextlib import closing

import pytest

from refjit.compiler import compile
from refjit.compiler.settings import EAGER
from refjit.model.errors import BadInput, LimitReached
from refjit.model.syntax import compile_program
from refjit.runtime.cpu import native
from refjit.runtime.cpu.selection import open_cpu
from refjit.runtime.machine import Machine
from refjit.runtime.memory import collector
from refjit.runtime.memory.space import DATA_SIZE, STATE_SIZE
from refjit.runtime.partial import run_for_code
from refjit.runtime.run import run

HOT = "def f(x) = x + 1\n9.times { f(1) }\n"


@pytest.fixture
def machine():
    with closing(Machine(print, "x86_64")) as machine:
        yield machine


def test_the_shared_state_and_the_heap_can_be_full(machine):
    with pytest.raises(LimitReached, match="entry and version words"):
        machine.code.new_word(STATE_SIZE)
    with pytest.raises(LimitReached, match="heap"):
        machine.heap.allocator.allocate(DATA_SIZE)


def test_a_collection_finds_too_much_alive(monkeypatch):
    monkeypatch.setattr(collector, "HEAP_LIMIT", 1 << 16)
    with pytest.raises(LimitReached, match="heap"):
        run("kept = 'a' * 100_000\nGC.start\n2.times { }\np kept.size")


def test_a_vector_has_bounds(machine):
    array = machine.world.array([1, 2])
    machine.heap.encode(array)
    assert array.items[-2] == 1
    with pytest.raises(IndexError):
        array.items[2]


def test_a_frame_with_too_many_slots_stays_interpreted(monkeypatch):
    monkeypatch.setattr(compile, "MAX_SLOTS", 1)
    counts = run(HOT, settings=EAGER).statistics
    assert counts.declined["f"] == "a frame has more than 1 slots"
    assert counts.why_nothing_was_compiled() == "the compiler declined all that was hot"


@pytest.mark.parametrize(
    ("source", "why"), [("p 1", "nothing ran often enough"), (f"TracePoint.new(:call) {{ }}.enable\n{HOT}", "JIT off")]
)
def test_why_nothing_was_compiled(source, why):
    assert why in run(source, settings=EAGER).statistics.why_nothing_was_compiled()


def test_a_run_for_code_ends_at_its_time_or_its_steps():
    endless = compile_program("i = 0\ni += 1 while true", "-")
    with run_for_code(endless, "x86_64", EAGER, None, 1e-9) as partial:
        assert (partial.complete, partial.stopped_by) == (False, None)
    with run_for_code(endless, "x86_64", EAGER, 1000, 1e6) as partial:
        assert "1,000 steps" in str(partial.stopped_by)


def test_an_unknown_cpu_or_host_is_named(monkeypatch):
    with pytest.raises(BadInput, match="unknown CPU 'qemu'"):
        open_cpu("qemu", "x86_64", 4096, 4096)
    monkeypatch.setattr(native.sys, "platform", "win32")
    assert native.host_isa() is None


def test_a_closed_emulator_stays_closed():
    memory, cpu = open_cpu("unicorn", "x86_64", 1 << 20, 1 << 20, poison=True)
    cpu.close()
    cpu.watch_writes(memory.base, memory.base + 8, [])
    cpu.close()
    with pytest.raises(ValueError, match="closed"):
        cpu.call(memory.code_base, memory.base)


@pytest.mark.skipif(native.host_isa() is None, reason="refjit has no backend for this processor")
def test_the_native_cpu_runs_only_installed_code_and_says_when_it_may_not():
    memory, cpu = open_cpu("native", native.host_isa(), 4096, 4096)
    with closing(cpu):
        with pytest.raises(ValueError, match="no code is installed"):
            cpu.call(memory.code_base, memory.base)
        memory._mprotect = lambda *_: -1  # as under a policy that forbids generated code
        with pytest.raises(BadInput, match="use --cpu unicorn"):
            memory.install(memory.code_base, bytes(4))


@pytest.mark.parametrize(
    ("system", "name", "second"), [("Linux", "__clear_cache", 72), ("Darwin", "sys_icache_invalidate", 8)]
)
def test_new_aarch64_code_is_flushed_by_its_end_or_its_size(monkeypatch, system, name, second):
    calls = []

    class Library:
        def __getattr__(self, function):
            return lambda *arguments: calls.append((function, *(each.value for each in arguments)))

        __getitem__ = __getattr__

    monkeypatch.setattr(native.platform, "system", lambda: system)
    monkeypatch.setattr(native.ctypes, "CDLL", lambda _: Library())
    native._instruction_cache_flusher("aarch64")(64, 8)
    assert calls == [(name, 64, second)]
