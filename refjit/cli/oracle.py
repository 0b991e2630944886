"""`refjit oracle`, and its commands about rules and formats."""

import json
from argparse import Namespace
from pathlib import Path

import refjit
from refjit.cli import campaigns, console, options, oracle_frames, status
from refjit.compiler.settings import EAGER
from refjit.files import open_json
from refjit.model.errors import BadInput, LimitReached, RefjitError


def add_to(commands: options.Commands) -> None:
    group = options.group(
        commands,
        "oracle",
        "answer questions about other JITs, and judge them",
        "refjit oracle diff --engine 'ruby --zjit' --seconds 300",
        "refjit oracle trace program.rb --at 12:40",
        "refjit oracle ask --help",
    )
    _add_ask(group)
    campaigns.add_diff_to(group)
    oracle_frames.add_to(group)
    _add_metadata(group)
    _add_vectors(group)
    _add_schema(group)


def _add_ask(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "ask",
        ask,
        "give or judge a join, a bridge, a resume or a write-back; check a lattice",
        """echo '{"op": "join", "left": ["F(f0)"], "right": ["C(1.5)"]}' | refjit oracle ask""",
        "refjit oracle ask questions.jsonl --types types.json --strict",
    )
    options.add_path(parser, "file", metavar="FILE", nargs="?", default="-", help="default: standard input")
    options.add_path(parser, "--types", metavar="FILE", help='JSON whose "types" and "classes" hold for every question')
    strict = "status 1 for an unsound answer or a broken law, and 4 if nothing was judged"
    parser.add_argument("--strict", action="store_true", help=strict)
    options.add_json(parser, always=True)


def ask(arguments: Namespace) -> int:
    """Reads JSON questions, and answers each on a line as it arrives. With
    "proposed", another JIT's answer is judged by its meaning.
    """
    from refjit.oracle.strict_json import read_document

    if arguments.types == arguments.file == "-":
        raise BadInput("only one of FILE and --types can be standard input")
    types = None if arguments.types is None else read_document(arguments.types)
    statuses = set()
    with open_json(arguments.file) as questions:
        for answer in refjit.ask(questions, types):
            console.emit(answer)
            if "error" in answer:
                statuses.add(BadInput.status)
            elif arguments.strict and "sound" in answer:
                statuses.add(status.OK if answer["sound"] and answer.get("lawful", True) else status.FINDING)
    if arguments.strict and not statuses:
        raise LimitReached('nothing was judged: no question has "proposed" or a join table')
    return status.most_serious(statuses)


def _add_metadata(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "metadata",
        metadata,
        "verify deopt metadata, given as JSON",
        "refjit oracle metadata units.json",
        "refjit oracle metadata --export program.rb > units.json",
    )
    options.add_path(parser, "file", metavar="FILE", help="the metadata, or - for standard input")
    exporting = "FILE is a Ruby program: run it, and print the metadata of what refjit compiled"
    parser.add_argument("--export", action="store_true", help=exporting)
    options.add_json(parser)
    options.add_argv(parser)
    options.add_isa(parser, "x86_64; for --export")
    options.add_max_steps(parser)
    options.add_time_limit(parser)
    options.add_settings(parser, EAGER)


def metadata(arguments: Namespace) -> int:
    """Runs the verifier that guards refjit's own code on any VM's deopt metadata.
    `refjit oracle schema metadata` gives the format.
    """
    file = arguments.file
    if arguments.export:
        keywords = options.given_with_settings(arguments, "argv", "isa", "max_steps", "seconds")
        try:
            console.say(refjit.export_metadata(refjit.read_source(file), file, **keywords))
        except RefjitError as error:
            if error.partial:
                console.say(error.partial)
            raise
        return status.OK
    if options.any_for_a_run(arguments):
        raise BadInput("ARGV, --isa, --max-steps, --seconds and the JIT settings go with --export")
    report = refjit.verify_metadata_file(file)
    console.show(report, arguments.json)
    return report.status


def _add_vectors(commands: options.Commands) -> None:
    summary = "write a conformance kit for a JIT in any language"
    parser = options.command(commands, "vectors", vectors, summary, "refjit oracle vectors kit")
    options.add_path(parser, "directory", "directory", metavar="DIR", type=Path, help="made if it is missing")
    options.add_json(parser)


def vectors(arguments: Namespace) -> int:
    """Writes a conformance kit: rule cases, and programs with their outputs and traces."""
    console.show(refjit.vectors(arguments.directory), arguments.json)
    return status.OK


def _add_schema(commands: options.Commands) -> None:
    examples = "refjit oracle schema", "refjit oracle schema metadata"
    parser = options.command(commands, "schema", schema, "print the JSON Schema of a format", *examples)
    parser.add_argument("name", metavar="NAME", nargs="?", help="without it, the names are listed")
    options.add_json(parser)


def schema(arguments: Namespace) -> int:
    """Prints the JSON Schema of a format that the oracle reads or writes."""
    if arguments.name is not None:
        console.say(json.dumps(refjit.schema(arguments.name), indent=None if arguments.json else 2))
        return status.OK
    for name in refjit.schema_names():
        console.say(json.dumps({"name": name}) if arguments.json else name)
    return status.OK
