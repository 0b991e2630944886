"""The table of commands."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter

from refjit import __version__
from refjit.cli import check, run, verify

_DESCRIPTION = "A speculative JIT for Ruby whose deoptimization is proved and checked."
_EPILOG = """\
examples:
  refjit check program.rb      force a deopt at every point, and compare with the interpreter
  refjit verify                prove the compiler's rules
  refjit check --help          a command's options

exit status:
  0  all is well
  1  a finding; for run, an uncaught exception
  2  bad usage or input
  3  valid Ruby outside the supported subset
  4  no verdict: a limit was reached, or the solver gave up"""


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "refjit",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"refjit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in check, run, verify:
        module.add_to(commands)
    return parser
