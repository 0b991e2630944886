"""The docs are run: their `console` examples, in whose output `...` stands for any text, and their links."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from refjit.verify.obligation import Status
from refjit.verify.runner import verify
from tests.faults.registry import Patch, patched

ROOT = Path(__file__).parent.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "proofs/README.md"])
}
EXAMPLES = {
    f"{name}: {section.partition(chr(10))[0]}": examples
    for name, page in PAGES.items()
    for section in page.split("\n## ")
    if (examples := re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", section, re.MULTILINE))
}
# Readers paste these into scripts, so each must succeed with nothing on standard error.
QUIET_PAGES = "docs/metadata.md", "docs/oracle.md"


@pytest.mark.parametrize("section", EXAMPLES)
def test_an_example_prints_what_the_page_says(section, tmp_path, request):
    for folder in ("docs", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    path = os.environ["PATH"]
    if any(re.search(r"\bruby\b", command) for command, _ in EXAMPLES[section]):
        path = f"{Path(request.getfixturevalue('ruby')).parent}{os.pathsep}{path}"
    for command, expected in EXAMPLES[section]:
        script = f'refjit() {{ {shlex.quote(sys.executable)} -m refjit "$@"; }}; {command}'
        environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
        run = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert run.returncode in (0, 1), run.stderr  # some examples show a finding
        if section.startswith(QUIET_PAGES):
            assert (run.returncode, run.stderr) == (0, ""), command
        assert doctest.OutputChecker().check_output(expected, run.stdout + run.stderr, doctest.ELLIPSIS), run.stdout


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[name], flags=re.DOTALL)
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", prose)
    assert [target for target in targets if not ((ROOT / name).parent / target).exists()] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_to_a_section_name_a_heading(name):
    for page, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", PAGES[name]):
        text = ((ROOT / name).parent / page).read_text("utf-8") if page else PAGES[name]
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], page


def test_the_unsound_rule_of_the_contributing_guide_is_refuted():
    rule = re.search(r"```python\n( +case Constant.*?)```", PAGES["CONTRIBUTING.md"], re.DOTALL)[1]
    match = "    match left, right:\n"
    with patched(Patch("refjit.lattice.join:join_claims", match, match + rule)):
        (result,) = verify(only="join.join_admits_both_edges")
    assert result.status is Status.REFUTED


def test_the_theorem_of_the_contributing_guide_holds():
    from refjit.lattice.join import equiv
    from refjit.proofs.join import frames
    from refjit.verify.obligation import Obligation
    from refjit.verify.theorem import for_all

    example = dedent(re.search(r"```python\n( +@theorem.*?) *```", PAGES["CONTRIBUTING.md"], re.DOTALL)[1])
    names = {**vars(frames), "equiv": equiv, "theorem": lambda family, cases: lambda statement: (cases, statement)}
    exec(example, names)
    cases, statement = names["joining_twice_changes_nothing"]
    every_case = [case for _, part in cases.parts for case in part()]
    stated = Obligation(
        "example", "join", "", "", lambda: for_all(every_case, statement), frames.join_admits_both_edges.solver
    )
    assert stated.discharge().status is Status.PROVED
