// Drawing whatever the address selects.

const sidebar = new Sidebar();
let unitView = null;
let deoptView = null;

function switchTo(id) {
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== id;
}

// Each of these returns whether the page has what is selected.

function showUnit(selection) {
  if (!units.has(selection.unit)) return false;
  switchTo("unit-view");
  if (unitView?.unit.number !== selection.unit) unitView = new UnitView(units.get(selection.unit));
  const found = unitView.find(selection);
  if (!found) return false;
  unitView.select(found);
  sidebar.source.prefer(selection.unit);
  sidebar.source.select(found.key);
  sidebar.select({ unit: selection.unit });
  return true;
}

function showDeopt({ deopt, step = 0 }) {
  if (!summary.deopts[deopt - 1]) return false;
  switchTo("deopt-view");
  if (deoptView?.number !== deopt) deoptView = new DeoptView(deopt);
  if (!deoptView.has(step)) return false;
  sidebar.source.prefer(deoptView.innermost?.code.unit);
  sidebar.source.select(...deoptView.select(step));
  sidebar.select({ deopt });
  return true;
}

function showWhyNothing() {
  const { call_threshold: calls, loop_threshold: iterations } = summary.settings;
  const rule = `A method is compiled after ${count(calls, "call")}, and a loop after ${count(iterations, "iteration")}.`;
  const ending = summary.uncaught && hint("The program ended early, with the exception that is shown above.");
  switchTo("empty-view");
  fill(byId("why"), ending, remarks(), hint(rule), hint("--call-threshold and --loop-threshold change that."));
}

const show = (selection) => ("deopt" in selection ? showDeopt(selection) : showUnit(selection));

function followAddress() {
  const found = show(selectionAt(location.hash));
  fill(byId("notice"), !found && location.hash && "This page has nothing at that address, so it shows its first view.");
  if (!found && !show(summary.opening)) showWhyNothing();
}

/** A link that was followed may be gone now, or hidden, and the keyboard must not have to start over. */
function keepFocus() {
  if (document.activeElement !== document.body && isShown(document.activeElement)) return;
  const list = ["bytecode", "stages"].map(byId).find(isShown);
  if (list) tabStopOf(list)?.focus({ preventScroll: true });
}

function whatWentWrong() {
  const { finding, refutation, uncaught } = summary;
  if (refutation) {
    const { unit, scope, pc, rows } = refutation;
    const wrong = Object.fromEntries(rows).wrong;
    return [link("", { unit, scope, pc }, `An instruction of unit ${unit}`), ` is refuted: ${wrong}`];
  }
  return finding?.text ?? (uncaught && `The program ended with an uncaught exception:\n${uncaught.trimEnd()}`);
}

function drawHeader() {
  const { compiled_bytecodes: compiled, interpreted_bytecodes: interpreted, deopts } = summary.statistics;
  const run = `${count(compiled, "bytecode")} run in compiled code, ${interpreted.toLocaleString("en")} interpreted`;
  const alert = whatWentWrong();
  document.title = `${summary.file} - refjit explain`;
  fill(byId("file"), summary.file);
  fill(byId("totals"), [count(units.size, "unit"), count(deopts, "real deopt"), run].join(" \u00b7 "));
  fill(byId("alert"), alert).hidden = !alert;
}

drawHeader();
followAddress();
addEventListener("hashchange", () => {
  followAddress();
  keepFocus();
});
