"""Records what CRuby prints for each program in tests/programs/regression.

Usage: python -m scripts.record_regression [RUBY]
"""

import os
import subprocess
import sys

from tests.corpus import BUNDLES, PRINTS, TITLE, Program, read_bundle


def recorded(ruby: str, program: Program) -> str:
    run = subprocess.run(
        [ruby, "--disable-gems", "-W0", "-"],
        input=program.source,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "LC_ALL": "C.UTF-8"},
    )
    if run.returncode or not run.stdout.endswith("\n"):
        sys.exit(f"'{program.name}' must succeed and print whole lines\n{run.stderr}")
    return f"{TITLE}{program.name}\n{program.source}{PRINTS}{run.stdout}"


def main(ruby: str = ".ruby/bin/ruby") -> None:
    for path in BUNDLES:
        path.write_text("".join(recorded(ruby, program) for program in read_bundle(path)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
