// Terms are drawn by `term`, both on the page and in the legend, so each has one look and one meaning.

const meanings = Object.assign({}, ...Object.values(summary.legend));
const meaningOf = (group, name) => meanings[group][name];

const KEYS = [
  ["Tab", "Goes to the next pane."],
  ["Up, Down", "Select the row above or below. Home, End, Page Up and Page Down go further."],
  ["Left, Right", "Go between source, bytecode and machine code, or through the steps of a deopt."],
  ["Enter, Space", "Select the row that has the focus."],
];

function term(group, name, ...children) {
  const made = element(`span.${group}-term`, children.length ? children : name);
  made.dataset.term = name;
  return withTooltip(made, meaningOf(group, name));
}

/** A claim has a meaning of its own, more exact than its kind's. */
function claim({ text, kind, meaning }, name) {
  return withTooltip(term("claim", kind, name && element("span.name", name), text), meaning);
}

function legendSection(heading, rows) {
  const entries = rows.map(([name, meaning]) => [element("dt", name), element("dd", meaning)]);
  return element("div.terms", element("h3", heading), element("dl", entries));
}

function openLegend() {
  const rows = ([group, terms]) => Object.entries(terms).map(([name, meaning]) => [term(group, name), meaning]);
  const section = ([heading, groups]) => legendSection(heading, Object.entries(groups).flatMap(rows));
  fill(byId("terms"), Object.entries(summary.legend).map(section), legendSection("Keys", KEYS));
  byId("legend").showModal();
}

byId("open-legend").addEventListener("click", openLegend);
