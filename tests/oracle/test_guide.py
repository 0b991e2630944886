"""docs/oracle.md is complete. Its examples are run by tests/test_docs.py."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = (DOCS / "oracle.md").read_text("utf-8")


def test_every_command_has_an_example():
    shown = set(re.findall(r"^\$ .*?oracle (\w+)", GUIDE, re.MULTILINE))
    assert shown == {"ask", "compare", "diff", "metadata", "observe", "schema", "trace", "vectors"}


def test_every_published_finding_is_listed_with_its_flags():
    for path in DOCS.glob("findings/*.rb"):
        flags = re.search(r"# fails: ruby (.*) ", path.read_text("utf-8"))[1]
        assert f"(findings/{path.name}) | `{flags}` |" in (DOCS / "findings.md").read_text("utf-8")
