"""Speed on programs that nobody tuned refjit for: `python -m benchmarks.untuned PROGRAM...`.

Each side is a whole process, run once, and is measured in CPU time with its children. A run that is cut off counts
as if it had ended then, so a figure that depends on one is only a bound, and is marked with `<` or `>`.
"""

import argparse
import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.speed import ISAS, PEERS, REFJIT, RUBY
from refjit import read_source
from refjit.model.errors import LimitReached, Unsupported
from refjit.model.syntax import compile_program
from refjit.runtime.cpu.native import host_isa
from refjit.runtime.machine import Machine
from refjit.runtime.monitor import Monitor

PARTS = ("run", "generic", "tiers", "check")
LONG_RUN = 3  # seconds of YJIT, below which start-up and compiling weigh too much


class Run(NamedTuple):
    seconds: float
    status: int
    output: bytes

    @property
    def cut_off(self):
        return self.status == -signal.SIGXCPU


def measure(*command, limit=None):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if limit:
            resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))

    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([*map(str, command)], preexec_fn=set_limits, **streams)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    return Run(usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status), output)


class Figure(NamedTuple):
    value: float
    bound: str = ""  # "<" or ">" if the true value lies on that side

    def __format__(self, form):
        return f"{self.bound} {self.value:{form}}".lstrip()


def combined(function, figures):
    return Figure(function([figure.value for figure in figures]), max(figure.bound for figure in figures))


class LeftOut(Exception):
    pass


class _OutOfTime(Exception):
    pass


class _Deadline(Monitor):
    def __init__(self, seconds):
        self.end = time.process_time() + seconds

    def tick(self, clock, interpreting):
        if time.process_time() > self.end:
            raise _OutOfTime
        return clock + 100_000


class Program:
    """Each method that is named in PARTS gives some of its figures."""

    def __init__(self, words, options):
        self.file, *self.argv = words
        self.name = " ".join([Path(self.file).name, *self.argv])
        self.options = options
        self.figures = {}
        self.busiest_site = ""

    def is_among(self, words):
        return any(word.lower() in self.name.lower() for word in words)

    def refjit(self, command, *options, statuses=(0,), limit=None):
        run = measure(*REFJIT, command, *options, self.file, "--", *self.argv, limit=limit)
        if run.status == Unsupported.status:
            raise LeftOut("refjit refuses it")
        if run.status not in statuses and not run.cut_off:
            sys.exit(f"{self.name}: refjit {command} ended with status {run.status}")
        return run

    def check(self):
        for isa in ISAS:
            run = self.refjit("check", "--json", "--jobs", 1, "--isa", isa, "--seconds", self.options.seconds)
            if checked := json.loads(run.output)["checked"]:  # or else nothing was compiled
                self.figures[isa] = Figure(checked / run.seconds / self.options.yjit_rate)

    def run(self):
        yjit, plain = (measure(RUBY, option, self.file, *self.argv) for option in ("--yjit", "--disable-yjit"))
        if yjit.status or plain.status:
            raise LeftOut("it fails in CRuby")
        ours = self.refjit("run", "--cpu", "native", limit=self.options.seconds)
        if not ours.cut_off and yjit.output == plain.output != ours.output:  # a program may print its own times
            sys.exit(f"{self.name}: the outputs differ")
        self.figures["yjit seconds"] = Figure(yjit.seconds)
        self.figures["yjit"] = Figure(yjit.seconds / ours.seconds, "<" * ours.cut_off)
        self.figures["interpreter"] = Figure(ours.seconds / plain.seconds, ">" * ours.cut_off)

    def generic(self):
        """In this process, since a run that is cut off prints no counters."""
        with closing(Machine(len, host_isa(), "native", monitor=_Deadline(self.options.seconds))) as machine:
            with suppress(_OutOfTime):
                machine.run(compile_program(read_source(self.file), self.file, self.argv))
            statistics = machine.statistics()
        self.figures["generic"] = Figure(100 * statistics.shares()["generic"])
        self.busiest_site = next(iter(statistics.generic_sites), "").replace(f"{Path(self.file).parent}/", "")

    def tiers(self):
        """Over the same first steps, since the interpreter alone would need hours."""
        run = partial(self.refjit, "run", "--max-steps", self.options.steps, statuses=(0, LimitReached.status))
        jit, interp = run(), run("--tier", "interp")
        if max(jit.seconds, interp.seconds) > 1:
            self.figures["tiers"] = Figure(jit.seconds / interp.seconds)


COLUMNS = {
    **{isa: f"check ({isa}) against YJIT" for isa in ISAS},
    "yjit seconds": "YJIT takes, s",
    "yjit": "Speed against YJIT",
    "interpreter": "Time against CRuby's interpreter",
    "generic": "Generic path, %",
    "tiers": "Time against --tier interp",
}


def summary(programs, options):
    """Each row has a measure, its column, the programs that it covers, how they are combined, and the target."""
    exempt = [program for program in programs if program.is_among(options.exempt)]
    usual = [program for program in programs if program not in exempt]
    long = [each for each in programs if each.figures.get("yjit seconds", Figure(0)).value >= LONG_RUN]
    numeric = [program for program in programs if program.is_among(options.numeric)]
    for isa in ISAS:
        yield f"check ({isa}) against YJIT, geometric mean", isa, programs, geometric_mean, ">= 4"
        yield f"check ({isa}) against YJIT, worst", isa, usual, min, ">= 2"
    yield "run --cpu native against YJIT, geometric mean", "yjit", programs, geometric_mean, ""
    yield f"The same where YJIT takes {LONG_RUN} s or more", "yjit", long, geometric_mean, ">= 1.5"
    yield "The worst of the --numeric programs", "yjit", numeric, min, ">= 2"
    yield "The slowest against CRuby's interpreter", "interpreter", usual, max, "<= 3"
    yield "The slowest of the --exempt programs", "interpreter", exempt, max, "<= 30"
    yield "Bytecodes on the generic path, worst, %", "generic", usual, max, "< 1"
    yield "Default run against --tier interp, worst", "tiers", programs, max, "<= 1.5"


def yjit_rate():
    """Forced invalidations in a second of CPU time. The peer prints its rate in elapsed time."""
    started = time.perf_counter()
    run = measure(RUBY, "--yjit", "--yjit-call-threshold=1", PEERS / "yjit_forced_invalidation.rb")
    return float(run.output) * (time.perf_counter() - started) / run.seconds


def command_lines(arguments):
    for argument in arguments:
        if Path(argument).is_dir():
            yield from ([str(path)] for path in sorted(Path(argument).rglob("*.rb")))
        else:
            yield [argument] if Path(argument).exists() else shlex.split(argument)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "programs", nargs="+", metavar="PROGRAM", help="a folder of .rb files, or one with its arguments: 'queens.rb 8'"
    )
    add("--seconds", type=int, default=60, help="for each check, and the most for each run (default: 60)")
    add("--steps", type=int, default=5_000_000, help="over which the tiers are compared (default: 5,000,000)")
    add("--only", action="append", choices=PARTS, help="measure this part; all by default")
    marks = {"action": "append", "default": [], "metavar": "WORD"}
    add("--numeric", **marks, help="programs with this in their names are loops over Floats")
    add("--exempt", **marks, help="programs with this in their names are mostly exceptions or big Integers")
    options = parser.parse_args()
    if RUBY is None:
        parser.error("needs CRuby 4.0: `make ruby` installs it")
    if options.seconds < 1 or options.steps < 1:
        parser.error("--seconds and --steps must be at least 1")
    options.programs = [Program(words, options) for words in command_lines(options.programs)]
    if not options.programs or not all(Path(program.file).is_file() for program in options.programs):
        parser.error("each PROGRAM must be a file, or a folder that holds some")
    return options


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    options = parse_options()
    parts = [part for part in PARTS if part in (options.only or PARTS)]
    if "check" in parts:
        options.yjit_rate = yjit_rate()
        print(f"YJIT forces {options.yjit_rate:,.0f} invalidations a second\n")
    row("Program", *COLUMNS.values(), "Busiest generic site")
    row(*["---"] * (len(COLUMNS) + 2))
    for program in options.programs:
        try:
            for part in parts:
                getattr(program, part)()
        except LeftOut as reason:
            row(program.name, f"left out: {reason}")
            program.figures.clear()
        else:
            cells = [f"{program.figures[key]:.2f}" if key in program.figures else "" for key in COLUMNS]
            row(program.name, *cells, program.busiest_site)
    print()
    row("Measure", "Programs", "Figure", "Target")
    row(*["---"] * 4)
    for measure_name, key, programs, combine, target in summary(options.programs, options):
        if figures := [program.figures[key] for program in programs if key in program.figures]:
            row(measure_name, str(len(figures)), f"{combined(combine, figures):.2f}", target)


if __name__ == "__main__":
    main()
