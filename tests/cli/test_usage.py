"""Options, help and the terminal. What starts no work is tried in this process."""

import ast
import re
import shlex
import subprocess
import sys
from argparse import _SubParsersAction
from pathlib import Path

import pytest
from attrs import fields

import refjit as api
from refjit.cli import main, options
from refjit.cli.parser import build_parser, parse
from refjit.compiler.settings import EAGER, Settings
from refjit.differential.checker.options import settings_options

MANUAL = (Path(__file__).parents[2] / "docs/commands.md").read_text()


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for child in action.choices.values():
                yield from parsers(child)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("oracle", "required: COMMAND"),
        ("chek a.rb", "invalid choice"),
        ("check a.rb --pool-size 15", "from 0 to 14, not 15"),
        ("run a.rb --pool-size -1", "from 0 to 14, not -1"),
        ("check a.rb --jobs 0", "from 1 to"),
        ("check a.rb --at 0", "at least 1, not 0"),
        ("check a.rb --max-steps lots", "'lots' is not a whole number"),
        ("check a.rb --isa riscv", "invalid choice"),
        ("fuzz --seconds nan", "not a positive number"),
        ("fuzz --programs 0", "at least 1"),
        ("oracle diff", "required: --engine"),
        ("run missing.rb", "cannot read missing.rb: No such file"),
        ("oracle ask missing.jsonl", "cannot read missing.jsonl: No such file"),
        ("explain --html a.rb b.rb", "a.rb would be a program"),
        ("check script --html ./script", "./script would be a program"),
        ("explain a.rb --html missing/page.html", "there is no such folder"),
        ("verify --html page.html", "goes with FILE"),
        ("verify a.rb --html a.rb", "a.rb would be a program"),
        ("explain a.rb --html -", "the name of a file to write, not '-'"),
        ("oracle observe a.rb --at 1 --dump a.rb", "a.rb would be a program"),
        ("oracle metadata units.json --isa aarch64", "go with --export"),
        ("oracle metadata missing.json", "cannot read missing.json: No such file"),
        ("oracle compare - -", "only one"),
        ("verify a.rb --only join", "do not go with FILE"),
        ("verify --isa x86_64", "go with FILE"),
        ("verify --only joins", "no family is named 'joins'"),
    ],
)
def test_bad_usage(line, message, capsys):
    try:
        status = main(line.split())
    except SystemExit as exit:
        status = exit.code
    printed = capsys.readouterr()
    assert (status, printed.out) == (2, "")
    assert message in printed.err


@pytest.mark.parametrize("parser", list(parsers(build_parser())), ids=lambda parser: parser.prog)
def test_help_has_examples_that_parse(parser):
    examples = re.findall(r"refjit (.+?)(?:$| >|\)| {2}| --help)", parser.format_help().split("examples:")[1], re.M)
    assert examples
    for example in examples:
        if " " in example.removeprefix("oracle "):
            assert parse(shlex.split(example)).perform


def test_the_manual_names_every_command_and_option():
    for parser in parsers(build_parser()):
        assert parser.prog in MANUAL
        for action in parser._actions:
            for option in action.option_strings[-1:]:
                assert re.search(f"`{option}[` ]", MANUAL), option


def test_a_replay_line_gives_back_every_setting():
    changed = {}
    for field in fields(Settings):
        value = getattr(EAGER, field.name)
        changed[field.name] = not value if isinstance(value, bool) else value - 1
    settings = Settings(**changed)
    for command in "run", "check":
        arguments = build_parser().parse_args([command, "a.rb", *settings_options(settings)])
        assert options.settings(arguments) == settings


def test_the_api_has_what_type_checkers_see():
    tree = ast.parse(Path(api.__file__).read_text())
    typed = next(node for node in tree.body if isinstance(node, ast.If)).body
    imported = {each.asname: (node.module, each.name) for node in typed for each in getattr(node, "names", ())}
    for node in typed:
        if isinstance(node, ast.Assign):
            imported[node.targets[0].id] = imported.pop(node.value.id)
    assert imported.keys() == set(api.__all__)
    for name, (module, original) in imported.items():
        assert getattr(api, name) is getattr(__import__(module, fromlist=[original]), original)


def test_version(refjit):
    assert refjit("--version").stdout == f"refjit {api.__version__}\n"


def test_bash_completes_commands_options_and_files(refjit):
    script = refjit("completion", "bash").stdout
    function = re.search(r"complete .*-F (\S+) refjit", script)[1]
    for line, expected in ("oracle me", "metadata"), ("check --poo", "--pool-size"), ("run ho", "hot.rb"):
        words = f"COMP_WORDS=(refjit {line}); COMP_CWORD=2"
        bash = ["bash", "-c", f'{script}\n{words}; {function}; echo "${{COMPREPLY[*]}}"']
        assert subprocess.run(bash, cwd=refjit.folder, capture_output=True, text=True).stdout.split() == [expected]


def test_a_terminal_gets_progress_and_colour_unless_it_is_refused(refjit):
    arguments = "check", "hot.rb", "--isa", "x86_64", "--resume-runs", 0
    coloured = refjit.on_terminal(*arguments)
    assert "\x1b[32mok" in coloured
    assert "0/1 checks" in coloured
    assert "\x1b[" not in refjit.on_terminal(*arguments, env={"NO_COLOR": "1"})


def test_the_manuals_python_example_runs():
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})


def test_windows_is_refused_in_one_line():
    windows = "import os, signal; del os.fork, os.register_at_fork, signal.SIGHUP, signal.SIGPIPE"
    launcher = f"{windows}; import runpy; runpy.run_module('refjit', run_name='__main__')"
    finished = subprocess.run([sys.executable, "-c", launcher, "--help"], capture_output=True, text=True)
    (line,) = finished.stderr.splitlines()
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "Linux or macOS" in line
