"""`refjit explain`."""

from argparse import Namespace

import refjit
from refjit.cli import console, options, status
from refjit.cli.outputs import Page
from refjit.compiler.settings import EAGER
from refjit.model.errors import RefjitError
from refjit.wording import printable


def add_to(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "explain",
        explain,
        "show how a program is compiled and deoptimized",
        "refjit explain program.rb --method total --isa aarch64",
        "refjit explain program.rb --html page.html",
    )
    options.add_file(parser)
    options.add_argv(parser)
    parser.add_argument("--method", metavar="NAME", help="a method's name, or a unit's number")
    parser.add_argument("--exits", action="store_true", help="also print the out-of-line code")
    options.add_path(parser, "--html", metavar="OUT", help="write one self-contained page instead")
    options.add_isa(parser)
    options.add_max_steps(parser)
    options.add_time_limit(parser)
    options.add_forcing(parser)
    options.add_settings(parser, EAGER)


def explain(arguments: Namespace) -> int:
    """Shows source, bytecode, abstract states, LIR, disassembly and deopts, side by side."""
    page = None if arguments.html is None else Page(arguments.html, [arguments.file])
    keywords = options.given_with_settings(
        arguments, "argv", "max_steps", "seconds", "at", "visits", "resume_runs", "resume_every"
    )
    source = refjit.read_source(arguments.file)
    try:
        explanation = refjit.explain_program(source, arguments.file, isas=options.isas(arguments), **keywords)
    except RefjitError as error:
        if not (error.partial and error.partial.units):
            raise
        explanation = error.partial
    if page:
        page.write(refjit.as_html(explanation, arguments.method))
        if explanation.finding:
            console.note(explanation.finding)
        if explanation.uncaught:
            console.note(printable(explanation.ending()))
    else:
        console.say(refjit.as_text(explanation, arguments.method, exits=arguments.exits).rstrip("\n"))
    if explanation.finding:
        return status.FINDING
    return console.complain(explanation.stopped_by) if explanation.stopped_by else status.OK
