"""axe-core finds nothing in any view of the page, in either theme."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from refjit.differential.check import check
from refjit.explain.explanation import explain_finding, explain_program
from tests.explain import programs
from tests.faults.registry import faults

pytestmark = [pytest.mark.thorough, pytest.mark.parametrize("theme", ["light", "dark"])]


def assert_clean(viewer, theme):
    viewer.page.emulate_media(color_scheme=theme)
    found = Axe().run(viewer.page, options={"resultTypes": ["violations"]}).response
    assert "color-contrast" in {rule["id"] for rule in found["passes"]}
    assert [
        (rule["id"], node["failureSummary"], node["html"]) for rule in found["violations"] for node in rule["nodes"]
    ] == []


@pytest.mark.parametrize("size", [(1280, 720), (400, 800)], ids=str)
def test_a_deopt_and_a_unit(viewer, theme, objects, bridges, size):
    assert_clean(viewer.open(objects, size=size), theme)
    viewer.click("#stages a", "5. Replay stub")
    assert_clean(viewer, theme)
    viewer.open(bridges, "wander", size=size).click(".line", "while")
    assert_clean(viewer, theme)


def test_the_legend_and_every_colour_of_it_on_every_background(viewer, theme, bridges):
    """axe judges only what is in view, so the window is tall enough for all of it."""
    viewer.open(bridges, size=(1280, 3200)).find("button", "Legend").click()
    for background in ("", "lit", "chosen"):
        viewer.find("#legend dl").evaluate_all("(all, name) => all.forEach((dl) => (dl.className = name))", background)
        assert_clean(viewer, theme)


def test_a_refutation_a_mismatch_and_a_program_that_dies(viewer, theme, refuted):
    assert_clean(viewer.open(refuted), theme)
    with faults()["restore_from_parked"].planted():
        [report] = check(programs.OVERWRITTEN, "a.rb", isas=["x86_64"])
        assert_clean(viewer.open(explain_finding(programs.OVERWRITTEN, report.finding)), theme)
    assert_clean(viewer.open(explain_program(programs.MISSPELT)), theme)
