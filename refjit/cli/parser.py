"""The table of commands."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from refjit import __version__
from refjit.cli import options, run

_DESCRIPTION = "A speculative JIT for Ruby whose deoptimization is proved and checked."
_EXAMPLES = (
    "refjit check program.rb    force a deopt at every point, and compare",
    "refjit verify              prove the compiler's rules",
    "refjit check --help        a command's options",
)
_STATUSES = """

exit status:
  0  all is well
  1  a finding; for run, an uncaught exception
  2  bad usage or input
  3  valid Ruby outside the supported subset
  4  no verdict: a limit was reached, or the solver gave up"""


def build_parser(only_run: bool = False) -> ArgumentParser:
    """Declaring every command takes longer than running a short program."""
    parser = ArgumentParser("refjit", **options.described(_DESCRIPTION, _EXAMPLES, _STATUSES))
    parser.add_argument("--version", action="version", version=f"refjit {__version__}")
    commands = options.subcommands(parser)
    if only_run:
        run.add_to(commands)
        return parser
    from refjit.cli import campaigns, check, completion, explain, oracle, reduce, verify

    check.add_to(commands)
    run.add_to(commands)
    verify.add_to(commands)
    campaigns.add_fuzz_to(commands)
    reduce.add_to(commands)
    explain.add_to(commands)
    oracle.add_to(commands)
    completion.add_to(commands, parser)
    return parser


def parse(arguments: Sequence[str]) -> Namespace:
    """What follows `--` is for the program. So are the words after the FILE of `run`, which takes only one."""
    parser = build_parser(only_run=list(arguments[:1]) == ["run"])
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parsed, words = parser.parse_known_args(arguments[:split])
    argv = (*words, *arguments[split + 1 :])
    unknown = [word for word in words if parsed.perform is not run.run or re.match(r"-[^\d.]", word)]
    if unknown or (argv and "argv" not in parsed):
        hint = "; a program's own arguments go after --" * ("argv" in parsed)
        parser.error(f"unrecognized arguments: {' '.join(unknown or argv)}{hint}")
    parsed.argv = argv
    return parsed
