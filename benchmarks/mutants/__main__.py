"""Puts a random sample of mechanical mutants to a checker, and prints what became of each.

    python -m benchmarks.mutants [--count N] [--seed S] [--programs N] [--judge NAME] [--jobs N] [PATH ...]

A PATH is a package or a module; the default is refjit/compiler and refjit/runtime. No file is changed.

  found      the checker objected to what the mutant did
  crashed    the mutant raised an exception
  hung       it did not end, or its process died
  survived   it changed the emitted code, and the checker accepted that
  same code  its line ran, but all code was emitted as before
  unreached  no case ran its line

The last three may or may not be able to change a result. Only reading them tells.
"""

import argparse
import math
import os
import secrets
from collections import Counter
from pathlib import Path

import refjit
from benchmarks.mutants.judges import JUDGES
from benchmarks.mutants.operators import sample
from benchmarks.mutants.running import Verdict, record, try_mutant
from refjit.executors import Lost
from refjit.executors.local import LocalExecutor
from refjit.model.run import run_reference
from refjit.model.syntax import compile_program

ROOT = Path(refjit.__file__).parent
SHARED = ROOT / "model", ROOT / "executors"  # imported before any mutant is in place


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="PATH", type=Path, default=[ROOT / "compiler", ROOT / "runtime"])
    parser.add_argument("--count", type=int, default=200, help="of mutants")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1 << 32), help="of the sample and the programs")
    parser.add_argument("--programs", type=int, default=1000, help="the most that one mutant is tried on")
    parser.add_argument("--only", type=int, action="append", metavar="N", help="try just this mutant of the sample")
    parser.add_argument("--judge", choices=JUDGES, default="check")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    if min(options.count, options.programs, options.jobs) < 1:
        parser.error("--count, --programs and --jobs must be at least 1")
    if not all(0 <= number < options.count for number in options.only or ()):
        parser.error("--only takes the number of a mutant, from 0 to one less than --count")
    options.files = []
    for path in map(Path.absolute, options.paths):
        files = sorted(path.rglob("*.py")) if path.is_dir() else [path] * (path.suffix == ".py" and path.exists())
        if not files or ROOT not in path.parents or any(map(path.is_relative_to, SHARED)):
            parser.error(f"{path} is not a part of {ROOT} that can be mutated")
        options.files += files
    return options


def main() -> None:
    options = parse_options()
    judge = JUDGES[options.judge](options)
    drawn, population = sample(options.files, options.count, options.seed)
    mutants = {number: mutant for number, mutant in enumerate(drawn) if not options.only or number in options.only}
    run_reference(compile_program("nil", "-"))  # so that each child has the core library already
    baselines = record(judge, {(mutant.path, mutant.line) for mutant in mutants.values()})
    if not baselines:
        raise SystemExit("no case passes with no mutant")
    print(f"seed {options.seed}: {len(mutants)} of {population} mutants, {len(baselines)} cases", flush=True)

    def try_one(index: int) -> tuple[int, Verdict, str]:
        mutant = mutants[index]
        return index, *try_mutant(judge, baselines, (mutant.path, mutant.line), drawn[mutant])

    counts: Counter[Verdict] = Counter()
    for outcome in LocalExecutor(options.jobs).map(try_one, mutants, math.inf):
        if isinstance(outcome, Lost):
            raise SystemExit(f"mutant {outcome.task} has no verdict: {outcome.reason}")
        index, verdict, detail = outcome
        counts[verdict] += 1
        place = f"{mutants[index].path.relative_to(ROOT)}:{mutants[index].line}"
        print(f"{index:>3} {verdict.value:<10} {place}  {mutants[index].change}  [{detail}]", flush=True)
    print(", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict))


if __name__ == "__main__":
    main()
