// The source, and the lists of deopts and units.

const NAMED_VARIABLES = 4; // in the row of a deopt

class Source {
  constructor() {
    this.rows = new Map(); // by the key of their line
    this.holders = new Map(); // likewise: the numbers of the units that have code for it, hottest first
    for (const unit of summary.units) {
      for (const [line, file] of unit.lines) {
        const key = lineKey({ file, line });
        this.holders.set(key, [...(this.holders.get(key) ?? []), unit.number]);
      }
    }
    const files = summary.sources.map(({ file, name, lines }) => [
      summary.sources.length > 1 && element("div.divider", name),
      lines.map((pieces, index) => this.row({ file, line: index + 1 }, pieces)),
    ]);
    this.prefer(null);
    fillList(byId("source"), files);
  }

  row(place, pieces) {
    const text = pieces.map(([kind, piece]) => (kind ? element(`span.${kind}`, piece) : piece));
    const cells = [element("span.number", String(place.line)), element("span.text", text)];
    const made = this.holders.has(lineKey(place)) ? link(".line", {}, cells) : element("div.line", cells);
    this.rows.set(lineKey(place), { place, made });
    return made;
  }

  /** A line leads to this unit if that has code for it, and else to the hottest that has. */
  prefer(unit) {
    for (const [key, holders] of this.holders) {
      if (!this.rows.has(key)) continue; // the end of a file that ends in a line feed
      const { place, made } = this.rows.get(key);
      const own = holders.includes(unit);
      made.href = addressOf({
        unit: own ? unit : holders[0],
        file: fileNumbers.get(place.file) || null,
        line: place.line,
      });
      made.classList.toggle("in-unit", own);
      withTooltip(made.firstChild, meaningOf("mark", own ? "this unit" : "other unit"));
    }
  }

  select(chosen, lit = []) {
    const rowsOf = (keys) => keys.flatMap((key) => this.rows.get(key)?.made ?? []);
    select(byId("source"), rowsOf([chosen]), rowsOf(lit));
  }
}

/** The title and the line always fit. The details wrap below them. */
function listItem(selection, marker, title, place, details) {
  const shown = details.filter(Boolean).flatMap((detail, index) => [index > 0 && "; ", detail]);
  const cells = [element("span.title", title), element("span.place", place), element("span.details", shown)];
  return link(".item", selection, marker, cells);
}

function unitItem(unit) {
  const details = [
    unit.heat > 0 && term("word", "points passed", `${count(unit.heat, "point")} passed`),
    unit.receiver && `for ${unit.receiver}`,
    unit.discarded && "discarded",
  ];
  return listItem(
    { unit: unit.number },
    element("span.number", String(unit.number)),
    unit.name,
    placeOf(unit),
    details,
  );
}

function deoptItem(deopt, index) {
  const rebuilt = Object.entries(deopt.rebuilt).map(([action, names]) => {
    const more = names.length > NAMED_VARIABLES ? ` and ${names.length - NAMED_VARIABLES} more` : "";
    return names.length > 0 && [term("action", action), ` ${names.slice(0, NAMED_VARIABLES).join(", ")}${more}`];
  });
  const dot = deopt.verdict === "differs" ? term("deopt", "mismatch", "") : term("deopt", deopt.kind, "");
  const title = withTooltip(element("span", deopt.title), meaningOf("reason", deopt.reason) ?? deopt.outcome);
  return listItem({ deopt: index + 1 }, dot, title, placeOf(deopt), [
    deopt.inside && `inside ${deopt.inside}`,
    ...rebuilt,
    deopt.redirected && term("action", "redirected"),
    probeOf(deopt),
  ]);
}

const hint = (...text) => element("p.hint", text);

function remarks() {
  const declined = Object.entries(summary.statistics.declined);
  return [
    summary.remarks.map((remark) => hint(`Note: ${remark}.`)),
    declined.map(([name, why]) => hint(`The compiler declined ${name}: ${why}.`)),
  ];
}

class Sidebar {
  constructor() {
    this.source = new Source();
    this.units = new Map(summary.units.map((unit) => [unit.number, unitItem(unit)]));
    this.deopts = summary.deopts.map(deoptItem);
    const undrawn = summary.deopts.reduce((rest, deopt) => rest - deopt.times, summary.statistics.deopts);
    const note = undrawn > 0 ? `${count(undrawn, "later real deopt")} not drawn.` : !this.deopts.length && "None.";
    fillList(byId("deopts"), this.deopts, note && hint(note));
    fillList(byId("units"), [...this.units.values()], units.size ? remarks() : hint("None."));
  }

  select({ deopt, unit }) {
    select(byId("deopts"), [this.deopts[deopt - 1]]);
    select(byId("units"), [this.units.get(unit)]);
  }
}
