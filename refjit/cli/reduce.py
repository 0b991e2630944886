"""`refjit reduce`."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING

import refjit
from refjit.cli import console, options, signals
from refjit.cli.progress import Progress
from refjit.files import write_atomically
from refjit.model.errors import BadInput
from refjit.model.objects.encodings import to_bytes

if TYPE_CHECKING:
    from refjit.differential.reducer.command import Reduction


def add_to(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "reduce",
        reduce,
        "shrink any Ruby file while a command accepts it",
        "refjit reduce crash.rb --test ./still-crashes.sh --out small.rb",
        """refjit reduce crash.rb --test "sh -c 'ruby --yjit \\"\\$0\\" 2>&1 | grep -q BUG'" """.rstrip(),
    )
    add = parser.add_argument
    options.add_file(parser)
    test = "runs as COMMAND candidate.rb, and has status 0 to keep it; split into words, and never given to a shell"
    add("--test", metavar="COMMAND", required=True, help=test)
    options.add_path(parser, "--out", metavar="PATH", help="saved after every step (default: print it at the end)")
    timeout = "seconds after which a test counts as refusing (default: 2 plus ten times what the first took)"
    add("--timeout", metavar="N", type=options.seconds, help=timeout)
    add("--seconds", metavar="N", type=options.seconds, help="stop after this long, with what there is so far")
    options.add_json(parser)


def reduce(arguments: Namespace) -> int:
    """Shrinks a Ruby file, inside refjit's subset or not, for as long as the test
    accepts it. The file itself is never changed.
    """
    file, out = arguments.file, arguments.out
    source = refjit.read_source(file)
    if out in ("-", "") or (out and os.path.realpath(out) == os.path.realpath(file)):
        raise BadInput(f"--out takes the name of a file to write other than the input, not {out!r}")
    latest: Reduction | None = None

    def record(reduction: Reduction) -> None:
        nonlocal latest
        if out and (latest is None or latest.program != reduction.program):
            write_atomically(out, to_bytes(reduction.program))
        latest = reduction
        progress.reach(reduction.tests)

    keywords = options.given(arguments, "timeout", "seconds")
    try:
        with signals.supervising(), Progress(None, "tests") as progress:
            latest = refjit.reduce(source, arguments.test, file, progress=record, **keywords)
            return latest.status
    finally:
        if latest:  # also after Ctrl-C or an error
            _report(latest, arguments)


def _report(reduction: Reduction, arguments: Namespace) -> None:
    if arguments.json:
        console.emit(reduction.as_json())
        return
    if not arguments.out:
        console.write(reduction.program)
    console.note(reduction)
