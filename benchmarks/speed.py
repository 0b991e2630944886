"""Every speed figure of docs/speed.md, side by side in one run: `python -m benchmarks.speed [--runs N] [NAME...]`.

Each side is a whole process, the two sides take turns, and each figure is a ratio of medians.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
SPEED = ROOT / "tests/programs/speed"
SHAPES = Path(__file__).parent / "programs"
CHECKED = Path(__file__).parent / "checked"
PEERS = Path(__file__).parent / "peers"
REFJIT = [sys.executable, "-m", "refjit"]
RUBY = shutil.which("ruby", path=f"{ROOT / '.ruby/bin'}{os.pathsep}{os.environ['PATH']}")
ISAS = ("x86_64", "aarch64")


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    @property
    def checked(self):
        return sum(json.loads(line)["checked"] for line in self.output.splitlines())


def process(*command, stdin=subprocess.DEVNULL):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    child = subprocess.Popen([*map(str, command)], stdin=stdin, stdout=subprocess.PIPE, text=True, env=environment)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Process(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def check(*files, isa="x86_64", jobs=1):
    return process(*REFJIT, "check", "--json", "--isa", isa, "--jobs", jobs, *files)


def per_deopt(run):
    return run.seconds / run.checked


class Benchmarks:
    def __init__(self, runs, scratch):
        self.runs = runs
        self.scratch = scratch

    def medians(self, *sides):
        return [median(column) for column in zip(*([side() for side in sides] for _ in range(self.runs)), strict=True)]

    def file(self, name, text):
        path = self.scratch / name
        path.write_text(text)
        return path

    def deopts(self):
        """Checked deopts a second, against the invalidations that YJIT can force."""
        peer = [RUBY, "--yjit", "--yjit-call-threshold=1", PEERS / "yjit_forced_invalidation.rb"]
        cases = [(path, isa) for path in (SPEED / "chain.rb", *sorted(CHECKED.glob("*.rb"))) for isa in ISAS]
        sides = [lambda path=path, isa=isa: 1 / per_deopt(check(path, isa=isa)) for path, isa in cases]
        theirs, *ours = self.medians(lambda: float(process(*peer).output), *sides)
        for (path, isa), rate in zip(cases, ours, strict=True):
            yield f"check {path.name} ({isa}) against YJIT", rate / theirs, ">= 2", f"{rate:,.0f}/s, {theirs:,.0f}/s"
        if node := shutil.which("node"):
            peer = [node, "--allow-natives-syntax", "--deopt-every-n-times=7", PEERS / "v8_forced_deopt.js"]
            theirs = float(process(*peer).output)
            yield "check chain.rb (x86_64) against V8", ours[0] / theirs, "", f"{ours[0]:,.0f}/s, {theirs:,.0f}/s"

    def scaling(self):
        """The cost of a checked deopt, and peak memory, in a longer run and over a larger heap."""
        chain = (SPEED / "chain.rb").read_text()
        short, long = (self.file(f"{n}.rb", chain.replace("200.times", f"{n}.times")) for n in (100, 1000))
        runs = [(check(short), check(long)) for _ in range(self.runs)]
        before, after = (median(map(per_deopt, side)) for side in zip(*runs, strict=True))
        yield "a deopt in a run 10 times as long", after / before, "<= 1.2", f"{after * 1e6:.0f}, {before * 1e6:.0f} µs"
        before, after = (median(run.megabytes for run in side) for side in zip(*runs, strict=True))
        yield "peak memory in that run", after / before, "flat, < 300 MB", f"{after:.0f}, {before:.0f} MB"

        heap = "$heap = Array.new(%d) { |i| [i, i * 0.5] }\n" + chain.replace(
            "$hits += 1 if", "$heap[index][0] += 1 if"
        )
        small, large = (self.file(f"heap{n}.rb", heap % n) for n in (2_000, 20_000))
        before, after = self.medians(lambda: per_deopt(check(small)), lambda: per_deopt(check(large)))
        yield (
            "a deopt over a heap 10 times as large",
            after / before,
            "<= 1.5",
            f"{after * 1e6:.0f}, {before * 1e6:.0f} µs",
        )

    def jobs(self):
        """Many files on two processes."""
        files = sorted((ROOT / "tests/programs/deopt").glob("*.rb"))[::2]
        one, two = self.medians(lambda: check(*files).seconds, lambda: check(*files, jobs=2).seconds)
        yield f"check of {len(files)} files, --jobs 2 against 1", one / two, ">= 1.7", f"{two:.1f}, {one:.1f} s"

    def native(self):
        """The same bytes on the real CPU, against YJIT."""
        targeted = [SPEED / name for name in ("logistic_map.rb", "pendulums.rb", "heat.rb")]
        for path in (*targeted, *sorted(SHAPES.glob("*.rb"))):
            runs = [
                (process(*REFJIT, "run", "--cpu", "native", path), process(RUBY, "--yjit", path))
                for _ in range(self.runs)
            ]
            if any(ours.output != theirs.output for ours, theirs in runs):
                sys.exit(f"{path.name}: the outputs differ")
            ours, theirs = (median(run.seconds for run in side) for side in zip(*runs, strict=True))
            target = ">= 3" if path in targeted else ""
            yield f"run --cpu native {path.name} against YJIT", theirs / ours, target, f"{ours:.2f}, {theirs:.2f} s"

    def compiling(self):
        """Compile time, which is all but the whole of these runs once start-up is taken off."""

        def method(lines):
            body = "".join(f"  if n > {i} then x = x * 0.5 + y else y += n * {i} end\n" for i in range(lines))
            text = f"def long(n)\n  x, y = 1.0, 2.0\n{body}  x + y\nend\n" + "long(0); long(1000)\n" * 11
            return self.file(f"long{lines}.rb", text)

        def compile_time(path):
            hot, cold = (process(*REFJIT, "run", "--call-threshold", threshold, path) for threshold in (21, 1000))
            return hot.seconds - cold.seconds

        fixed, short, long = self.medians(
            *(lambda lines=lines: compile_time(method(lines)) for lines in (1, 200, 2000))
        )
        short, long = short - fixed, long - fixed
        yield "compiling a method 10 times as long", long / short, "<= 15", f"{long:.2f}, {short:.2f} s"

    def startup(self):
        """Against importing unicorn alone."""
        line = self.file("line.rb", "puts 6 * 7\n")
        commands = {"run of one line": [*REFJIT, "run", line], "--help": [*REFJIT, "--help"]}
        for name, command in commands.items():
            sides = (
                lambda command=command: process(*command).seconds,
                lambda: process(sys.executable, "-c", "import unicorn").seconds,
            )
            ours, theirs = (median(column) for column in zip(*(self.medians(*sides) for _ in range(5)), strict=True))
            yield f"{name} against `import unicorn`", ours / theirs, "<= 3", f"{ours * 1e3:.0f}, {theirs * 1e3:.0f} ms"

    def ask(self):
        """Rule questions without a proposal, all different."""
        count = 30_000
        frames = [["F(f0)", f"C({n}.5)", "S(Fixnum)", "F(f1)"] for n in range(count)]
        target = ["F(f1)", "F(f2)", "S(Value)", "F(f0)"]
        questions = [
            {"op": "join", "left": frame, "right": target} if n % 2 else {"op": "bridge", "from": frame, "to": target}
            for n, frame in enumerate(frames)
        ]
        path = self.file("questions.jsonl", "".join(f"{json.dumps(question)}\n" for question in questions))

        def rate():
            with path.open() as stdin:
                return count / process(*REFJIT, "oracle", "ask", stdin=stdin).seconds

        (answers,) = self.medians(rate)
        yield "oracle ask against 5,000 a second", answers / 5000, ">= 1", f"{answers:,.0f}/s"


def main():
    names = [name for name, member in vars(Benchmarks).items() if member.__doc__ and not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)}; all by default")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"no benchmark named {', '.join(unknown)}")
    if RUBY is None:
        parser.error("needs CRuby 4.0: `make ruby` installs it")
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, medians of {options.runs}\n"
    )
    print("| Measure | Ratio | Target | Measured |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks = Benchmarks(options.runs, Path(scratch))
        for name in options.names or names:
            for measure, ratio, target, measured in getattr(benchmarks, name)():
                print(f"| {measure} | {ratio:.2f} | {target} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
