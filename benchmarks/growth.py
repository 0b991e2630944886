"""How each command's time and memory grow with its input: `python -m benchmarks.growth [COMMAND...]`.

A program can grow in three ways. Each is tried small, and then 10 times as large, in a whole process each.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import REFJIT, RUBY, process

STEP = "  values.each { |value| total = total * 0.5 + value if value > %d }\n"


def program(methods=1, statements=2, rounds=10):
    """Line 3 runs in every round."""
    body = "".join(STEP % (number % 3) for number in range(statements))
    definitions = "".join(f"def m{n}(values)\n  total = {n}.5\n{body}  total\nend\n" for n in range(methods))
    calls = "".join(f"  sum += m{n}([1.5, round + 0.5])\n" for n in range(methods))
    return f"{definitions}sum = 0.0\n{rounds}.times do |round|\n{calls}end\np sum\n"


SHAPES = {"methods": 5, "statements": 8, "rounds": 300}  # the small size of each
COMMANDS = {
    "run": ["run"],
    "check": ["check"],
    "verify": ["verify"],
    "explain": ["explain"],
    "html": ["explain", "--html", "{scratch}/page.html"],
    "trace": ["oracle", "trace", "--at", "3:9"],
    "metadata": ["oracle", "metadata", "--export"],
    "diff": ["oracle", "diff", "--engine", f"{RUBY} --yjit", "--out", "{scratch}"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="COMMAND", help=f"of {', '.join(COMMANDS)}; all by default")
    names = parser.parse_args().names or COMMANDS
    if unknown := set(names) - COMMANDS.keys():
        parser.error(f"no command named {', '.join(unknown)}")
    if RUBY is None and "diff" in names:
        parser.error("diff needs CRuby 4.0: `make ruby` installs it")
    columns = (f"{size} and {10 * size:,} {shape}" for shape, size in SHAPES.items())
    print(f"| Command | {' | '.join(columns)} | Peak memory |\n{'|---' * (len(SHAPES) + 2)}|")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "program.rb")

        def measure(name, **size):
            path.write_text(program(**size))
            return process(*REFJIT, *(word.format(scratch=scratch) for word in COMMANDS[name]), path)

        for name in names:
            pairs = [[measure(name, **{shape: size * factor}) for factor in (1, 10)] for shape, size in SHAPES.items()]
            cells = (f"{small.seconds:.2f}, {large.seconds:.2f} s" for small, large in pairs)
            print(f"| {name} | {' | '.join(cells)} | {max(large.megabytes for _, large in pairs):.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
