"""An explanation as one HTML page that needs nothing else.

Guest text reaches the page only as JSON, and the script puts it only into text nodes.
"""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from msgspec import to_builtins

from refjit.explain.deopts import Deopt
from refjit.explain.explanation import Explanation
from refjit.explain.legend import LEGEND
from refjit.explain.naming import short_names
from refjit.explain.source import coloured_lines
from refjit.explain.units import UnitView

MAX_OPERATIONS = 60_000  # of LIR in one page, so that it opens at once
_STYLES = "theme.css", "layout.css", "lists.css", "code.css", "deopt.css"
_SCRIPTS = (
    *("dom.js", "summary.js", "address.js", "keyboard.js", "layout.js", "legend.js"),
    *("sidebar.js", "state.js", "unit.js", "stack.js", "deopt.js", "page.js"),
)


def as_html(explanation: Explanation, method: str | None = None) -> str:
    """It opens on what went wrong or was asked for, on the unit for `method`, or else on the most telling deopt."""
    subject, finding = explanation.subject(method), explanation.finding
    first = explanation.focus or (None if method else max(explanation.deopts, key=Deopt.interest, default=None))
    listed = _listed(explanation, subject, first)
    texts = {explanation.file: explanation.source, **explanation.loaded}
    names, stages = short_names(explanation.file, texts), explanation.stages()
    summary = {
        "file": explanation.file,
        "isa": explanation.isa,
        "sources": [
            {"file": file, "name": names.get(file, file), "lines": coloured_lines(text)} for file, text in texts.items()
        ],
        "statistics": explanation.statistics,
        "settings": explanation.settings,
        "remarks": explanation.remarks(),
        "uncaught": explanation.uncaught,
        "finding": finding and to_builtins(finding) | {"text": str(finding)},
        "units": explanation.hottest(),
        "deopts": [_entry(number, deopt) for number, deopt in enumerate(explanation.deopts, 1)],
        "refutation": explanation.refutation,
        "opening": _opening(explanation, subject, first),
        "legend": LEGEND,
    }
    # Each of these has an element of its own, so that it is parsed only when it is shown.
    parts: dict[str, object] = {f"unit-{unit.number}": explanation.listing(unit) for unit in listed}
    for number, deopt in enumerate(explanation.deopts, 1):
        parts[f"deopt-{number}"] = {"frames": deopt.frames, "stages": stages.of(deopt)}
    parts |= {f"code-{key}": paragraphs for key, paragraphs in stages.code.items()}
    data = "\n".join(_data(name, content) for name, content in {"summary": summary, **parts}.items())
    style, script = ("\n".join(map(_asset, names)) for names in (_STYLES, _SCRIPTS))
    policy = f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    return Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, data=data)


def _opening(explanation: Explanation, subject: UnitView | None, first: Deopt | None) -> dict[str, int]:
    """A selection, as the page's addresses spell it."""
    if first:
        return {"deopt": explanation.deopts.index(first) + 1}
    if subject and (refuted := explanation.refutation) and refuted.unit == subject.number:
        return {"unit": refuted.unit, "scope": refuted.scope, "pc": refuted.pc}
    return {"unit": subject.number} if subject else {}


def _entry(number: int, deopt: Deopt) -> dict[str, object]:
    """For the list of deopts. `number` is its place there, which is also its address."""
    fields = "kind", "reason", "times", "line", "file", "inside", "verdict", "outcome"
    return {name: getattr(deopt, name) for name in fields} | {
        "title": f"{number}. {deopt.numbered(None)}",
        "probe": deopt.number,
        "rebuilt": {action: deopt.variables(action) for action in ("boxed", "materialized")},
        "redirected": any(frame.redirected for frame in deopt.frames),
    }


def _listed(explanation: Explanation, subject: UnitView | None, first: Deopt | None) -> list[UnitView]:
    """The subject, and then those that fit: the units of the first deopt, and the hottest."""
    in_first = {frame.before.unit for frame in first.frames if frame.before} if first else set()
    listed: list[UnitView] = []
    room = MAX_OPERATIONS
    for unit in sorted(explanation.hottest(), key=lambda unit: (unit is not subject, unit.number not in in_first)):
        if unit is subject or unit.operations <= room:
            listed.append(unit)
            room -= unit.operations
    return listed


def _data(name: str, content: object) -> str:
    text = json.dumps(to_builtins(content), separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="data-{name}">{text}</script>'


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="ascii")


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
