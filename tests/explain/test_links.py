"""Every link of the page leads where it says, for every deopt program.

What a link should lead to is taken from the machine's own table of deopt points, and not from the page's data.
"""

from pathlib import Path

import pytest

from refjit.compiler.profile import Reason
from refjit.explain.explanation import explain_program
from refjit.explain.naming import line_of_scope
from refjit.runtime.tracing import frame_name

PROGRAMS = sorted((Path(__file__).parents[1] / "programs/deopt").glob("*.rb"))

# It follows each distinct link once, and notes what is then selected. The thousands of links of instructions and
# blocks are only resolved, by the function that the page resolves them with. Nothing is laid out or painted, which
# would take ten times as long, and the browser's history is left alone; test_navigation.py checks both.
_CRAWL = """() => {
  document.body.hidden = true;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const text = (selector) => document.querySelector(selector)?.textContent ?? null;
  const follow = (address) => {
    if (!show(selectionAt(address))) astray.push(address);
  };
  const followChoice = (link) => {
    const address = link.hash;
    follow(address);
    if (!link.matches("[aria-current]")) astray.push(address);
  };
  const [astray, deopts, landings] = [[], [], {}];

  for (const item of all("#deopts a")) {
    followChoice(item);
    const [code, frames] = [all("#deopt-facts a"), all("#stack a")].map((links) => links.map((link) => link.hash));
    const steps = all("#stages a");
    for (const step of steps) {
      followChoice(step);
      if (!text("#stage-code").trim()) astray.push(step.hash);
      const known = [...code, ...steps.map((each) => each.hash)];
      astray.push(...all("#stage-code a, .next").map((link) => link.hash).filter((hash) => !known.includes(hash)));
    }
    deopts.push({ code, frames, steps: steps.map((step) => step.textContent) });
  }

  const toCode = [...new Set(deopts.flatMap(({ code, frames }) => [...code, ...frames]))];
  for (const item of all("#units a")) {
    followChoice(item);
    for (const address of toCode.filter((each) => each.startsWith(`${item.hash}&`))) {
      follow(address);
      let heading = document.querySelector("#bytecode .chosen");
      while (heading && !heading.matches(".scope")) heading = heading.previousElementSibling;
      landings[address] = {
        place: [text("#units .chosen .number"), heading?.textContent, text("#bytecode .chosen [data-term=pc]")],
        line: text("#source .chosen .number"),
        roles: all("#machine .chosen .role-term").map((role) => role.textContent),
      };
    }
    for (const [pane, key] of [["#bytecode", "step"], ["#machine", "block"]]) {
      all(`${pane} a`).forEach((link, index) => {
        const selection = selectionAt(link.getAttribute("href"));
        const isRight = selection.unit === unitView.unit.number && unitView.find(selection)?.[key] === index;
        if (!isRight) astray.push(link.hash);
      });
    }
  }
  for (const line of all("#source a")) {
    followChoice(line);
    if (!text("#bytecode .chosen")) astray.push(line.hash);
  }
  return { astray, deopts, landings };
}"""


@pytest.mark.thorough
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_every_link_leads_where_it_says(viewer, path):
    explanation = explain_program(path.read_text(), path.name, isas=["x86_64"])
    code = explanation._machines["x86_64"].code
    found = viewer.open(explanation).page.evaluate(_CRAWL)

    def assert_leads_to(address, installed, scope, pc):
        landing, line = found["landings"][address], line_of_scope(scope, pc).number
        unit = code.units.index(installed.code) + 1
        assert landing["place"] == [str(unit), frame_name(scope.context), str(pc)]
        assert landing["line"] == (line and str(line))
        return landing

    assert found["astray"] == []
    assert len(found["deopts"]) == len(explanation.deopts) > 0
    for deopt, links in zip(explanation.deopts, found["deopts"], strict=True):
        compiled = [frame.before.code for frame in deopt.frames if frame.before.code]
        taken = code.points[deopt.point or compiled[-1].point]
        [address] = links["code"]
        landing = assert_leads_to(address, taken, taken.point.scope, taken.point.pc)
        assert ("replay stub" if taken.point.reason is Reason.CALL else "exit") in landing["roles"]
        for activation, address in zip(compiled, links["frames"], strict=True):
            waiting = code.points[activation.point]
            [state] = [state for state in waiting.point.chain() if state.scope.id == activation.scope]
            assert_leads_to(address, waiting, state.scope, state.pc)
