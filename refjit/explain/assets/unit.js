// One unit: its bytecode with the operands' claims and the bridges, beside its LIR and machine code.

const BLOCKS_PER_SCREEN = 40; // at most
const NO_LISTING = { isas: [], scopes: {}, steps: [], frames: [], claims: {}, blocks: [] };

function codeRow({ kind, lir, code }) {
  const text = kind === "point" ? term("row", "point", lir) : element("span", lir);
  return element(`div.row.${kind}`, text, ...code.map((each) => element("span", each)));
}

const codeHeads = (isas) => element("div.row.heads", term("word", "LIR"), ...isas.map((isa) => element("span", isa)));

class UnitView {
  constructor(unit) {
    this.unit = unit;
    this.listing = data(`unit-${unit.number}`) ?? NO_LISTING;
    this.state = new StateView(unit.number, this.listing);
    const { isas, steps, blocks } = this.listing;
    this.steps = steps.map((step) => this.step(step));
    this.blocks = blocks.map((block, index) => this.block(block, index));

    const rows = steps.map((step, at) => [step.scope !== steps[at - 1]?.scope && this.heading(step), this.steps[at]]);
    const missing = `The page has no room for this unit's code. See it with --method ${unit.number}.`;
    const firstRare = blocks.findIndex((block) => block.out_of_line);
    const divider = element("div.divider", "Out of line: exits, write-backs and slow paths");
    const code = this.blocks.map((block, index) => [index === firstRare && divider, block]);
    fill(byId("unit-title"), "Bytecode of ", term("word", "unit"), ` ${unit.number}, ${unit.name}`);
    fillList(byId("bytecode"), steps.length ? rows : hint(missing));
    fillList(byId("machine"), steps.length ? [codeHeads(isas), code] : hint(missing));
    byId("bytecode").scrollTop = byId("machine").scrollTop = 0;
  }

  indented(target, step) {
    target.style.setProperty("--depth", this.listing.scopes[step.scope].depth);
    return target;
  }

  heading(step) {
    return this.indented(element("div.scope", this.listing.scopes[step.scope].name), step);
  }

  step(step) {
    const operands = (state) => this.state.operands(step, state).map(([name, text]) => this.state.claim(text, name));
    const bridge = ({ kind, owner, steps }) =>
      element("div.bridge", term("bridge", kind), ` ${owner}: ${steps.join("; ") || "no code"}`);
    const instruction = element(
      "div.instruction",
      term("word", "pc", String(step.pc)),
      step.states.length ? element("span.text", step.text) : term("mark", "not compiled", step.text),
      isRefuted(this.unit.number, step) && term("mark", "refuted"),
      element("span.states", ...step.states.map((state) => element("span.claims", operands(state)))),
    );
    const selection = { unit: this.unit.number, scope: step.scope, pc: step.pc };
    const parts = [step.arrivals.map(bridge), instruction, step.departures.map(bridge)];
    return this.indented(link(".step", selection, parts), step);
  }

  block(block, index) {
    const step = this.listing.steps[block.step];
    const role = block.role !== "instruction" && term("role", block.role);
    const caption = element(
      "div.caption",
      role,
      step && element("span", step.text),
      step && element("span.place", placeOf(step)),
    );
    const selection = { unit: this.unit.number, block: index };
    const made = link(block.out_of_line ? ".block.lazy" : ".block", selection, caption, block.rows.map(codeRow));
    const lines = block.rows.map(({ code }) => Math.max(...code.map((each) => each.split("\n").length)));
    made.style.setProperty(
      "--rows",
      lines.reduce((sum, each) => sum + each, 1),
    );
    return made;
  }

  /** The indices of the instruction and the block that a selection names, with its line. Null if there is none. */
  find({ file = 0, line, scope, pc, block }) {
    const { steps, blocks } = this.listing;
    if (line !== undefined) {
      const key = lineKey({ file: summary.sources[file]?.file, line });
      const isOwn = this.unit.lines.some(([line, file]) => lineKey({ file, line }) === key);
      return isOwn ? { key, step: this.stepsOn(key)[0] } : null;
    }
    if (!steps.length || (block ?? pc) === undefined) return { key: null };
    const step =
      block === undefined ? steps.findIndex((each) => each.scope === scope && each.pc === pc) : blocks[block]?.step;
    if (step === -1 || step === undefined) return null;
    return { key: step === null ? null : lineKey(steps[step]), step: step ?? undefined, block };
  }

  /** The instructions of a source line that have code. */
  stepsOn(key) {
    return this.listing.steps.flatMap((step, at) => (key && lineKey(step) === key && step.states.length ? [at] : []));
  }

  /** Rare code is laid out only when it comes into view. Its height until then is a guess, too rough to scroll by. */
  layOutAround(index) {
    if (index < 0 || this.blocks[index].matches(":hover")) return;
    const near = this.blocks.slice(Math.max(0, index - BLOCKS_PER_SCREEN), index + BLOCKS_PER_SCREEN);
    for (const block of near) block.classList.remove("lazy");
  }

  select({ key, step, block }) {
    const lit = this.stepsOn(key);
    const blocksOf = (steps) => this.blocks.filter((_, index) => steps.includes(this.listing.blocks[index].step));
    select(
      byId("bytecode"),
      [this.steps[step]],
      lit.map((index) => this.steps[index]),
    );
    const chosen = block === undefined ? blocksOf([step]) : [this.blocks[block]];
    this.layOutAround(this.blocks.indexOf(chosen[0]));
    select(byId("machine"), chosen, blocksOf([step, ...lit]));
    this.state.show(this.listing.steps[step], this.listing.blocks[block]);
    if (block !== undefined) showTab(byId("machine"));
    else if (step !== undefined && isRefuted(this.unit.number, this.listing.steps[step])) showTab(byId("state"));
  }
}
