"""Runs the examples of docs/oracle.md. In their output, `...` stands for any text."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parent.parent.parent / "docs"
GUIDE = (DOCS / "oracle.md").read_text("utf-8")
SECTIONS = {
    section.partition("\n")[0]: examples
    for section in GUIDE.split("\n## ")
    if (examples := re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", section, re.MULTILINE))
}


@pytest.mark.parametrize("title", SECTIONS)
def test_the_examples_print_what_the_guide_says(title, tmp_path, request):
    (tmp_path / "docs").symlink_to(DOCS)
    path = os.environ["PATH"]
    if any(re.search(r"\bruby\b", command) for command, _ in SECTIONS[title]):
        path = f"{Path(request.getfixturevalue('ruby')).parent}{os.pathsep}{path}"
    for command, expected in SECTIONS[title]:
        script = f'refjit() {{ {shlex.quote(sys.executable)} -m refjit "$@"; }}; {command}'
        environment = os.environ | {"PATH": path, "PYTHONPATH": str(DOCS.parent)}
        run = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (run.returncode, run.stderr) == (0, ""), command
        assert doctest.OutputChecker().check_output(expected, run.stdout, doctest.ELLIPSIS), run.stdout


def test_every_command_has_an_example():
    shown = {
        name for examples in SECTIONS.values() for line, _ in examples for name in re.findall(r"oracle (\w+)", line)
    }
    assert shown == {"ask", "compare", "diff", "metadata", "observe", "schema", "trace", "vectors"}


def test_every_published_finding_is_listed_with_its_flags():
    for path in DOCS.glob("findings/*.rb"):
        flags = re.search(r"--engine 'ruby (?:--disable-gems )?(.*)'", path.read_text("utf-8"))[1]
        assert f"(findings/{path.name}) | `{flags}` |" in GUIDE
