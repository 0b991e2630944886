// One deopt, as a whole or one step at a time. Step 0 is the whole.

class DeoptView {
  constructor(number) {
    this.number = number;
    this.deopt = summary.deopts[number - 1];
    ({ frames: this.frames, stages: this.stages } = data(`deopt-${number}`));
    this.stack = new StackView(this.frames);
    this.innermost = this.frames.findLast((frame) => frame.before?.code)?.before;

    const { title, verdict, outcome } = this.deopt;
    const code = this.innermost && link("", instructionOf(this.innermost), `code of unit ${this.innermost.code.unit}`);
    const place = [placeOf(this.deopt), `on ${summary.isa}`].filter(Boolean).join(", ");
    fill(byId("deopt-title"), title);
    fill(byId("deopt-facts"), element("span.place", place), probeOf(this.deopt), term("verdict", verdict, outcome), code);
    this.links = ["Overview", ...this.stages.map((stage, at) => `${at + 1}. ${stage.title}`)].map((name, step) =>
      link("", this.selection(step), name),
    );
    fillList(byId("stages"), this.links);
  }

  selection(step) {
    return { deopt: this.number, step: step || null };
  }

  has(step) {
    return step === 0 || step - 1 in this.stages;
  }

  /** Returns the keys of the source lines: the one that the step is at, and those of all the frames. */
  select(step) {
    const stage = this.stages[step - 1];
    const converted = this.stages
      .slice(0, step)
      .flatMap((each) => (["exit", "replay"].includes(each.kind) ? each.depths : []));
    const isOver = !stage || ["return", "interpret"].includes(stage.kind);
    const frame = this.frames.find(({ depth }) => depth === stage?.depths.at(-1));
    const view = frame && ((stage.kind === "interpret" ? frame.after : frame.before) ?? frame.after);
    const next = this.has(step + 1) && link(".next", this.selection(step + 1), step ? "Next step" : "Step through it");

    select(byId("stages"), [this.links[step]]);
    fill(byId("stage-text"), stage?.text ?? meaningOf("deopt", this.deopt.kind), " ", next);
    fill(byId("stage-title"), stage ? `Step ${step}: ${stage.title}` : "What happened");
    fill(byId("stage-code"), stage ? this.code(stage, view) : this.story()).scrollTop = 0;
    this.stack.show(isOver ? null : converted, stage?.depths ?? []);
    return [lineKey(view?.line ? view : this.deopt), this.frames.map((each) => lineKey(each.before ?? each.after))];
  }

  story() {
    const entry = ({ title, text }, at) => element("li", link("", this.selection(at + 1), title), " ", text);
    return [
      hint("A deopt leaves compiled code for the interpreter. The values shown were read from registers and memory."),
      this.stages.length > 0 && element("ol.story", this.stages.map(entry)),
    ];
  }

  code(stage, view) {
    if (!stage.code) return bytecodeOf(view);
    const paragraph = ({ title, rows }) => element("div.paragraph", element("h3", title), rows.map(codeRow));
    const code = element("div.code", codeHeads([summary.isa]), data(`code-${stage.code}`).map(paragraph));
    return [stage.kind === "start" && bytecodeOf(view), code];
  }
}

function bytecodeOf(view) {
  const rows = view.bytecode.map(([pc, text], index) =>
    element(
      index ? "div.instruction" : "div.instruction.chosen",
      term("word", "pc", String(pc)),
      element("span.text", text),
    ),
  );
  const code = view.code && hint(link("", instructionOf(view), "Its claims and machine code"));
  return [element("div.code.paragraph", element("h3", `Bytecode of ${view.name}`), rows), code];
}
