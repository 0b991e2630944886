// The stack of one deopt: each frame before and after, with what was done to it between the two.

// In characters. A name or a number is never split unless it is longer than `most`.
const COLUMNS = { name: { least: 10, most: 24 }, value: { least: 17, most: 24 } };

class StackView {
  constructor(frames) {
    this.frames = frames.map((frame) => ({ ...frame, made: frameBox(frame) }));
    const boxes = this.frames.map(({ depth, made }, index) => {
      const skipped = depth - (index ? frames[index - 1].depth + 1 : 0);
      return [skipped > 0 && hint(count(skipped, "more frame")), made];
    });
    fill(byId("stack"), change("heads", "", term("word", "Before"), "", term("word", "After")), boxes);
    fitColumns(frames);
  }

  /** Only the frames at the depths in `converted` have their After yet; if it is null, all have. */
  show(converted, chosen) {
    const waits = (depth) => converted !== null && !converted.includes(depth);
    for (const { depth, action, redirected, made } of this.frames) {
      made.classList.toggle("waiting", Boolean(action) && waits(depth));
      // It is the caller's replay stub that redirects a return.
      made.querySelector(".return")?.classList.toggle("waiting", waits(redirected ? depth - 1 : depth));
    }
    const boxes = this.frames.flatMap(({ depth, made }) => (chosen.includes(depth) ? [made] : []));
    const pane = byId("stack");
    mark(pane, "chosen", boxes);
    if (boxes.length) return reveal(pane, boxes.find((box) => box.querySelector("[data-term=boxed]")) ?? boxes.at(-1));
    pane.scrollTop = pane.scrollHeight;
    return revealSelection(pane);
  }
}

/** Makes each column as wide as its longest word. */
function fitColumns(frames) {
  const withFields = (slot) => [slot, ...slot.fields.flatMap(withFields)];
  const slots = frames.flatMap((frame) => frame.slots.flatMap(withFields));
  const words = {
    name: slots.map(({ name }) => `${name} `),
    value: slots.flatMap(({ before, after }) => `${before?.value} ${after?.value}`.split(" ")),
  };
  for (const [column, { least, most }] of Object.entries(COLUMNS)) {
    const width = words[column].reduce((longest, word) => Math.max(longest, word.length), least);
    byId("stack").style.setProperty(`--${column}`, `${Math.min(width, most) + 0.5}ch`);
  }
  chooseLayout();
}

/** With no room for Before beside After, what changes gets a second line. */
function chooseLayout() {
  const [pane, ruler] = [byId("stack"), byId("stack").appendChild(element("div.ruler"))];
  pane.classList.toggle("narrow", ruler.offsetWidth > pane.clientWidth);
  ruler.remove();
}

new ResizeObserver(chooseLayout).observe(byId("stack-pane"));

/** One row: what it is about, how that was, what was done, and how it is now. */
function change(classes, name, before, action, after) {
  const cells = [
    element("div.name", name),
    element("div.before", before),
    element("div.done", action && term("action", action)),
    element("div.after", after),
  ];
  return element(`div.change.${classes}`, cells);
}

function frameBox(frame) {
  const { before, after } = frame;
  const view = before ?? after;
  const place = element("span.place", [placeOf(view), `pc ${view.pc}`].filter(Boolean).join(", "));
  const title = [element("b", frame.name), place];
  const heading = change("heading", title, frameKind(before), frame.action, frameKind(after));
  const changesReturn = before?.returns_to !== after?.returns_to && (before?.returns_to || after?.returns_to);
  const returns =
    changesReturn &&
    change("return", "returns to", returnCell(before), frame.redirected && "redirected", returnCell(after));
  const classes = `${view.kind}${frame.wrong ? ".wrong" : ""}`;
  return element(`div.frame.${classes}`, heading, returns, ...frame.slots.map((slot) => slotRows(slot, frame, 0)));
}

function frameKind(view) {
  if (!view?.code) return view && term("frame", view.kind);
  const code = link(".code-link", instructionOf(view), `unit ${view.code.unit}`);
  return [term("frame", view.kind), withTooltip(code, "Go to the instruction at which this frame is stopped.")];
}

function returnCell(view) {
  const target = view?.returns_to;
  if (target) return element("span.value", meaningOf("return", target) ? term("return", target) : target);
  return view?.kind === "frameless" && element("span.place", term("return", "no header yet"));
}

/** A slot, and below it the fields of the object that was materialized for it. */
function slotRows(slot, frame, level) {
  const [before, after] = ["before", "after"].map((side) => frame[side] && slotCell(slot[side], slot.action, level));
  const expected = slot.wrong && term("mark", "wrong", expectation(slot));
  const same = !slot.action && !slot.wrong && slot.before?.value === slot.after?.value;
  const classes = [level ? "field" : "local", slot.wrong && "wrong", same && "same"].filter(Boolean).join(".");
  const row = change(classes, slot.name, before, slot.action, [after, expected]);
  row.style.setProperty("--level", level);
  return [row, slot.fields.map((field) => slotRows(field, frame, level + 1))];
}

function slotCell(view, action, level) {
  if (!view) return element("span.place", level ? "missing" : "not live");
  const where = meaningOf("storage", view.storage) && term("storage", view.storage, view.where);
  return [
    element(`span.value.${action}`, keepingNumbersWhole(view.value)),
    element("span.claims", view.claim && claim(view.claim), where),
  ];
}

/** A browser would break a line at the minus of an exponent. */
function keepingNumbersWhole(text) {
  return text.split(/(-?[\d.]+e-\d+)/).map((part, index) => (index % 2 ? element("span.whole", part) : part));
}

/** The difference may lie inside the object that the slot holds. */
function expectation(slot) {
  const { local, machine, interpreter } = summary.finding;
  return `${local === slot.name ? "" : `${local} is ${machine}, `}interpreter: ${interpreter}`;
}
