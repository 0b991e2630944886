"""`refjit verify`."""

from __future__ import annotations

import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, nullcontext
from itertools import groupby
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from attrs import asdict

import refjit
from refjit.cli import batch, console, options, signals, status
from refjit.cli.inputs import read_programs, text_of
from refjit.cli.outputs import Page
from refjit.cli.progress import with_progress
from refjit.compiler.settings import EAGER
from refjit.model.errors import BadInput, RefjitError
from refjit.wording import count

if TYPE_CHECKING:
    from refjit.verify.obligation import Result

_STATUSES = {"proved": status.OK, "refuted": status.FINDING, "vacuous": status.NO_VERDICT, "unknown": status.NO_VERDICT}
_TRUSTED = (
    "still trusted: the interpreter, liveness, the collector, the runtime's services, its invalidation and version "
    "words, the frames that it enters code with, the tables as another run would fill them, the facts about the world, "
    "and the stated meanings of claims, primitives, LIR and ISAs"
)


def add_to(commands: options.Commands) -> None:
    parser = options.command(
        commands,
        "verify",
        verify,
        "prove the compiler's rules, or what it made of a program",
        "refjit verify",
        "refjit verify --only bridge --smt2 queries",
        "refjit verify --list",
        "refjit verify program.rb",
    )
    options.add_files(parser, "*")
    options.add_argv(parser)
    chosen = "only this family, or FAMILY.NAME for one obligation; may be repeated"
    parser.add_argument("--only", metavar="FAMILY", action="append", default=[], help=chosen)
    parser.add_argument("--list", action="store_true", help="state the obligations and their bounds, and prove nothing")
    options.add_path(parser, "--smt2", "directory", metavar="DIR", type=Path, help="also write each query as SMT-LIB")
    options.add_path(parser, "--html", metavar="OUT", help="write the first refuted instruction of FILE as a page")
    options.add_jobs(parser)
    options.add_json(parser)
    options.add_isa(parser, "both; for FILE")
    options.add_max_steps(parser)
    options.add_time_limit(parser)
    options.add_settings(parser, EAGER)


def verify(arguments: Namespace) -> int:
    """Discharges the proof obligations with z3. With FILE, runs each program and validates
    every unit that was compiled for it: instructions, dispatch tables, bridges, write-backs and machine code.
    """
    if arguments.files:
        if arguments.only or arguments.list:
            raise BadInput("--only and --list choose among the theorems, and do not go with FILE")
        return _validate(arguments)
    if arguments.html is not None:
        raise BadInput("--html draws a refuted instruction of a program, and goes with FILE")
    if options.any_for_a_run(arguments):
        raise BadInput(
            "ARGV, --isa, the limits and the JIT settings go with FILE; --only x86_64 proves one ISA's rules"
        )
    return _list(arguments) if arguments.list else _prove(arguments)


def _list(arguments: Namespace) -> int:
    for each in refjit.obligations(arguments.only):
        if arguments.json:
            console.emit({name: getattr(each, name) for name in ("name", "family", "statement", "bounds")})
        else:
            console.say(f"{each.family}.{each.name}\n    {each.statement}\n    bounds: {each.bounds}")
    return status.OK


def _prove(arguments: Namespace) -> int:
    started = time.perf_counter()
    total = len(refjit.obligations(arguments.only))
    results: list[Result] = []
    proving = (result for result in refjit.prove(arguments.only, arguments.jobs, arguments.smt2))
    with signals.supervising() if arguments.jobs > 1 else nullcontext(), closing(proving):
        for result in with_progress(proving, total, "obligations"):
            results.append(result)
            if arguments.json:
                console.emit(asdict(result))
            elif result.status != "proved":
                _show(result, f"{result.family}.{result.name}")
    if not arguments.json:
        for family, members in groupby(sorted(results, key=_family), _family):
            _show_family(family, list(members))
        console.say(
            f"\n{_tally(results)} in {time.perf_counter() - started:.1f} s; --list states each, with its bounds"
        )
    return _status(results)


def _validate(arguments: Namespace) -> int:
    sources = read_programs(arguments.files)
    files = list(sources)
    page = None if arguments.html is None else Page(arguments.html, sources)
    keywords = options.given_with_settings(arguments, "argv", "max_steps", "seconds", "smt2")
    validate = refjit.validate  # imported once, and not in each worker

    def validate_file(file: str) -> list[Result]:
        results: list[Result] = []
        try:
            results.extend(validate(text_of(sources[file]), file, isas=options.isas(arguments), **keywords))
        except RefjitError as error:
            raise error.after(results) from None
        return results

    statuses, refuted = [], []
    with closing(batch.in_order(validate_file, files, arguments.jobs)) as outcomes:
        for outcome, file in zip(with_progress(outcomes, len(files), "files"), files, strict=True):
            results = (outcome.partial or []) if isinstance(outcome, RefjitError) else outcome
            statuses.append(_status(results))
            refuted += [file for each in results if (each.name, each.status) == (f"{file}:instructions", "refuted")]
            for result in results:
                if arguments.json:
                    console.emit(asdict(result))
                else:
                    _show(result, result.name)
            if isinstance(outcome, RefjitError):
                statuses.append(console.complain(outcome, file))
            elif arguments.seconds and not arguments.json:
                console.say(f"         that covers {results[0].bounds}")
    if not arguments.json and status.most_serious(statuses) == status.OK:
        console.say(f"\n{_TRUSTED}")
    if page and refuted:
        _draw(page, text_of(sources[refuted[0]]), refuted[0], arguments)
    elif page:
        console.note(f"no instruction was refuted, so {page.path} was not written")
    return status.most_serious(statuses)


def _draw(page: Page, source: str, file: str, arguments: Namespace) -> None:
    keywords = options.given_with_settings(arguments, "argv", "max_steps")
    try:
        explanation = refjit.explain_refutation(source, file, isas=options.isas(arguments), **keywords)
        if explanation:
            page.write(refjit.as_html(explanation))
        else:
            console.note(f"a second run did not refute the instruction, so {page.path} was not written")
    except Exception as error:  # the status stays that of the refutation
        console.complain(status.as_refjit_error(error))


def _family(result: Result) -> str:
    return result.family


def _status(results: Iterable[Result]) -> int:
    return status.most_serious(_STATUSES[result.status] for result in results)


def _verdict(results: list[Result]) -> str:
    worst = next(result.status for result in results if _STATUSES[result.status] == _status(results))
    colour: console.Colour = "green" if worst == "proved" else "red" if worst == "refuted" else "yellow"
    return console.paint(f"{worst:<8}", colour)


def _show(result: Result, name: str) -> None:
    console.say(f"{_verdict([result])} {name}: {count(result.cases, 'case')} in {result.seconds:.1f} s")
    if result.status != "proved":
        console.say(indent(f"{result.statement}\nbounds: {result.bounds}\n{result.detail}\n", "    "))


def _show_family(family: str, results: list[Result]) -> None:
    cases, seconds = sum(result.cases for result in results), sum(result.seconds for result in results)
    size = f"{count(len(results), 'obligation'):>15} {count(cases, 'case'):>18}"
    console.say(f"{_verdict(results)} {family:<13}{size} {seconds:6.1f} s")


def _tally(results: list[Result]) -> str:
    tally = Counter(result.status for result in results)
    return f"{count(len(results), 'obligation')}: " + ", ".join(f"{number} {name}" for name, number in tally.items())
