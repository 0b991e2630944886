"""`refjit fuzz` and `refjit oracle diff`: both run many programs, and report findings and then a summary."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

import refjit
from refjit.cli import console, options, signals
from refjit.cli.progress import Progress

if TYPE_CHECKING:
    from refjit.differential.campaign.summary import FuzzSummary
    from refjit.differential.findings import Finding
    from refjit.oracle.diff.summary import DiffSummary

Summary = TypeVar("Summary", "FuzzSummary", "DiffSummary")

_SHARED = "seconds", "programs", "seed", "out", "jobs", "cluster", "corpus", "timeout", "reduction_seconds"
_SWITCHES = {
    "screen": "judge every generated program in a fresh process, which is much slower",
    "sweep": "run the engine only as given, without the other options of its profile",
}


def add_fuzz_to(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "fuzz",
        fuzz,
        "generate or mutate programs, and check them",
        "refjit fuzz --seconds 600",
        "refjit fuzz --programs 1000 --seed 7 --out findings --json",
        "refjit fuzz --corpus corpus my_tests/",
    )
    options.add_files(parser, "*")
    _add_shared(parser)
    proved = "also prove the instructions of each unit, for all inputs"
    parser.add_argument("--verify", action="store_true", default=None, help=proved)
    options.add_isa(parser)


def add_diff_to(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "diff",
        diff,
        "run programs on another Ruby engine, and compare",
        "refjit oracle diff --engine 'ruby --zjit' --seconds 300",
        "refjit oracle diff --engine 'ruby --yjit' programs/",
    )
    options.add_files(parser, "*")
    engine = "runs as COMMAND program.rb; split into words, and never given to a shell"
    parser.add_argument("--engine", metavar="COMMAND", required=True, help=engine)
    parser.add_argument("--reference", metavar="COMMAND", help="another Ruby to be the judge, in place of refjit")
    options.add_path(parser, "--profile", metavar="FILE", help="the engine's options, counters and server, as TOML")
    known = "findings that are already reported: these and their duplicates leave the status 0; may be repeated"
    options.add_path(parser, "--known", "directory", metavar="DIR", action="append", help=known)
    without = "generate nothing of this feature, such as splats; may be repeated"
    parser.add_argument("--without", metavar="FEATURE", action="append", help=without)
    parser.add_argument("--mutate", action="store_true", help="run mutants of the files, as if they were generated")
    for name, meaning in _SWITCHES.items():
        parser.add_argument(f"--no-{name}", dest=name, action="store_false", help=meaning)
    _add_shared(parser)
    options.add_max_steps(parser)
    options.add_visits(parser, "also compare CRuby's frames there")
    repetitions = "how often a generated program repeats its work, for the engine to compile it"
    parser.add_argument("--repetitions", metavar="N", type=options.whole(1, 10**6), help=repetitions)
    options.add_argv(parser)


def _add_shared(parser: ArgumentParser) -> None:
    add, seconds = parser.add_argument, options.seconds
    add("--seconds", metavar="N", type=seconds, help="generate programs for this long (default: a minute)")
    add("--programs", metavar="N", type=options.whole(1), help="generate this many programs")
    add("--seed", metavar="S", type=options.whole(0, 2**64), help="the same seed gives the same programs")
    options.add_path(parser, "--out", "directory", metavar="DIR", help="where findings are saved (default: findings)")
    add("--timeout", metavar="N", type=seconds, help="seconds after which one program counts as hung")
    add("--reduction-seconds", metavar="N", type=seconds, help="the most time to spend on reducing one finding")
    kept = "keep each program that reaches something new here, and mutate those"
    options.add_path(parser, "--corpus", "directory", metavar="DIR", help=kept)
    options.add_jobs(parser)
    add("--cluster", metavar="ADDRESS", help="work on this dask scheduler; needs refjit[cluster]")
    options.add_json(parser)


def fuzz(arguments: Namespace) -> int:
    """Generates programs, or mutates the files, and checks each as `refjit check` does, under
    random JIT settings. The first program that fails in each way is reduced, and saved with
    the command that replays it.
    """
    keywords = options.given(arguments, *_SHARED, "verify")
    with Progress(arguments.programs, "programs") as progress:
        events = refjit.fuzz(arguments.files, isas=options.isas(arguments), progress=progress.reach, **keywords)
        return _report(events, progress, arguments)


def diff(arguments: Namespace) -> int:
    """Runs the files, or else generated programs, on another engine, and compares its output, exit
    status and uncaught exception with those of refjit's interpreter. Each difference is
    reduced and saved.
    """
    own = "max_steps", "repetitions", "at", "argv", "reference", "profile", "known", "without", "mutate", *_SWITCHES
    keywords = options.given(arguments, *_SHARED, *own)
    with Progress(arguments.programs, "programs") as progress:
        events = refjit.diff(arguments.engine, arguments.files, progress=progress.reach, **keywords)
        return _report(events, progress, arguments)


def _report(
    events: Generator[Finding | Summary, None, None],
    progress: Progress,
    arguments: Namespace,
) -> int:
    from refjit.differential.findings import Finding

    with signals.supervising(), closing(events):
        while True:
            event = next(events)
            progress.clear()
            if arguments.json:
                console.emit(event.as_json())
            elif isinstance(event, Finding):
                console.say(f"{console.paint('FAIL', 'red')}  {event}\n")
            else:
                console.say(event)
            if not isinstance(event, Finding):
                return event.status
