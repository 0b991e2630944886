"""Random numbers are CRuby's for a seed. Without one, they and the clocks are the same on every run and tier."""

import random

import pytest

from refjit import EAGER, check, run
from refjit.model.core import randomness
from refjit.model.errors import Unsupported
from refjit.model.objects.unspecified import CLOCK, COLLECTION, JIT, PROCESS_ID, RANDOM
from refjit.model.run import interpret, run_reference
from refjit.model.syntax import compile_program
from refjit.runtime.memory.stack import MachineStore

SEEDS = ["0", "42", "-7", "2.9", "2**32 - 1", "2**32", "2**32 + 5", "2**33", "2**64", "-(3**90)", "7**8000"]
LIMITS = ["", "nil", "0", "1", "2", "100", "-5", "2**32", "2**32 + 1", "2**62", "2**64", "3**99", "-(2**70)", "2.5"]
LIMITS += ["0.0", "-1.5", "1..6", "1...6", "3..3", "3...3", "5..1", "-(2**70)..2**70", "1.0..2.5", "1...2.5", "0.5..3"]
LIMITS += ["2.0..2.0", "2.0...2.0"]
PICKS = ["shuffle({}).first(9)", "shuffle!({}).last(9)", "sample({})"]
PICKS += [f"sample({count}, {{}})" for count in (-1, 0, 1, 2, 3, 4, 10, 11, 39)]
DRAWS = [
    f"{receiver}({limit})" for receiver in ("rand", "Random.rand", "r.rand", "r.random_number") for limit in LIMITS
]
DRAWS += [
    f"[*1..{size}].{call.format(generator)}"
    for size in (0, 1, 2, 5, 40, 3000)
    for call in PICKS
    for generator in ("", "random: r", "random: Random")
]
DRAWS += [f"{receiver}.bytes({size})" for receiver in ("r", "Random") for size in (-1, 0, 1, 4, 7)]
DRAWS += ["r.seed", "Random.seed", "r == r.dup", "r == Random.new(r.seed)", "[r.dup.rand, r.clone.rand, r.rand]"]
DRAWS += ["Random.random_number(9)", "Class.new(Random).new(4).rand", "Class.new(Random).rand", "srand(5)", "r == 1"]

UNSEEDED = """
start, stamp, times = Process.clock_gettime(Process::CLOCK_MONOTONIC), Time.now, Process.times
def step(total) = total + rand + Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :microsecond)
total = 0.0
20.times { total = step(total) }
p total, Process.clock_gettime(Process::CLOCK_MONOTONIC) - start, Time.now - stamp, Process.times.utime - times.utime
p Random.new.rand(2**70), Random.new.seed, [*1..9].shuffle, srand, Time.now, Time.new.to_f
"""

TIMES = """
def try = (p yield rescue p $!.class, $!.message)
first, second = Time.now, Time.now
p first <= second, first == first + 0, first <=> 1, first == nil, [second + 1, first].min == first, first.dup == first
p (first + 0.1) - first, (first - 3) - first, (first + 1).to_i - first.to_i, first.usec == first.nsec / 1000
p first.to_s.size, first.to_f.class, first.class, Process.times.class, Process.times.members
try { first + second }
count = GC.count
GC.start
p GC.count > count, Process.pid > 0, Process.pid == Process.pid
sleep(0.1) until Time.now.usec.between?(50_000, 500_000) # a sleep that crosses a whole second returns 1
before = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
p sleep(0.01), Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond) - before >= 10
p %i[second millisecond microsecond nanosecond float_second].map { Process.clock_gettime(0, it).class }
"""


def test_seeded_draws_are_crubys(cruby):
    choose, lines = random.Random(1), ["def try = (p yield rescue p $!.message)"]
    draws = choose.sample(DRAWS, len(DRAWS))
    for index, seed in enumerate(SEEDS):
        lines += [f"srand({seed}); r = Random.new({seed}); p rand, Array.new(700) {{ r.rand(9) }}.last"]
        lines += [f"try {{ {draw} }}" for draw in draws[index :: len(SEEDS)]]
    source = "\n".join(lines).replace(", )", ")")
    assert interpret(source).output.splitlines() == cruby(source).stdout.splitlines()


def test_what_needs_no_clock_of_its_own_is_crubys(cruby):
    assert interpret(TIMES).output == cruby(TIMES).stdout


def test_clocks_and_unseeded_draws_repeat_in_both_tiers():
    expected = interpret(UNSEEDED).output
    assert all(float(line) > 0 for line in expected.splitlines()[:4])
    for isa in "x86_64", "aarch64":
        result = run(UNSEEDED, isa=isa, settings=EAGER)
        assert result.output == expected and result.statistics.compiled_bytecodes
    assert all(report.ok and report.checked for report in check(UNSEEDED))


def test_unseeded_generators_differ_and_time_advances():
    source = "p Random.new.rand == Random.new.rand, Time.now < Time.now, srand == srand"
    assert interpret(source).output == "false\ntrue\nfalse\n"


def test_check_compares_the_state_of_a_generator(monkeypatch):
    find = randomness._twister

    def draws_once_more_on_the_machine(world):
        if isinstance(world.store, MachineStore):
            find(world).word()
        return find(world)

    monkeypatch.setattr(randomness, "_twister", draws_once_more_on_the_machine)
    [report] = check("srand 1\n9.times { }\nrand\n9.times { }", isas=["x86_64"])
    assert report.finding and report.finding.number


@pytest.mark.parametrize(
    ("source", "used"),
    [
        ("srand 1; rand; Random.new(2).rand; [1, 2].shuffle; RubyVM::YJIT.enable; sleep 1", set()),
        *((source, {RANDOM}) for source in ("rand", "x = srand(1)", "Random.new", "[1, 2].sample", "srand; rand")),
        *((source, {CLOCK}) for source in ("Time.now", "Process.times", "Process.clock_gettime(1)", "x = sleep(1)")),
        ("x = RubyVM::YJIT.enabled?", {JIT}),
        ("Process.pid", {PROCESS_ID}),
        ("GC.count", {COLLECTION}),
    ],
)
def test_the_oracle_is_told_of_what_varies(source, used):
    assert run_reference(compile_program(f"{source}; nil", "-")).world.unspecified.used == used


@pytest.mark.parametrize(
    "source",
    [
        *("rand(1..)", "rand(0..Float::INFINITY)", "rand('a'..'b')", "[1, 2].shuffle(random: Object.new)", "sleep"),
        *("class Integer; def -(other) = 0; end; rand(1..2)", "Time.new(2020)", "Time.now.year", "GC.stat"),
        *(
            "Process.clock_gettime(99)",
            "Process.ppid",
            "RubyVM::YJIT.enable(stats: true)",
            "RubyVM::YJIT.runtime_stats",
        ),
    ],
)
def test_what_cannot_be_exact_is_refused(source):
    with pytest.raises(Unsupported):
        interpret(source)
