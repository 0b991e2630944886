// What the compiler knows at one instruction: its operands, every frame, the virtual objects, and the bridges there.

class StateView {
  constructor(unit, listing) {
    this.unit = unit;
    this.listing = listing;
  }

  /** Either may be missing: shared code has no instruction. A bridge whose code is selected comes first. */
  show(step, block) {
    const role = block && element("p", term("role", block.role), " ", meaningOf("role", block.role));
    const nothing = !step && !block && hint("Select a source line, an instruction or some machine code.");
    fill(byId("state"), role, nothing, step && element("div.cards", this.cards(step, block?.bridge))).scrollTop = 0;
  }

  cards(step, bridgeNumber) {
    const bridges = [...step.arrivals, ...step.departures];
    const [first, rest] = [true, false].map((is) => bridges.filter(({ number }) => (number === bridgeNumber) === is));
    const versions = step.states.length;
    const heading = (index) => (versions > 1 ? `${step.text} (version ${index + 1} of ${versions})` : step.text);
    return [
      isRefuted(this.unit, step) && this.counterexample(),
      first.map((bridge) => this.bridge(bridge)),
      versions
        ? step.states.map((state, at) => this.state(step, state, heading(at)))
        : hint(meaningOf("mark", "not compiled")),
      rest.map((bridge) => this.bridge(bridge)),
    ];
  }

  counterexample() {
    const rows = summary.refutation.rows.map(([label, text]) => [element("dt", label), element("dd", text)]);
    return element(
      "div.card",
      element("h3", term("mark", "refuted"), ": a counterexample"),
      element("dl.counterexample", rows),
    );
  }

  claim(text, name) {
    return claim(this.listing.claims[text], name);
  }

  /** The names and claims of the slots that an instruction reads. */
  operands(step, state) {
    const { claims } = this.listing.frames[state.frames.at(-1)];
    return step.reads.map((slot) => [this.listing.scopes[step.scope].slot_names[slot], claims[slot]]);
  }

  state(step, state, heading) {
    const chain = [];
    for (let id = step.scope; id !== null; id = chain[0].caller) chain.unshift(this.listing.scopes[id]);
    const row = (name, ...chips) => [element("dt", name), element("dd.claims", chips)];
    const operands = this.operands(step, state).map(([name, text]) =>
      element("p.operand", this.claim(text, name), " ", this.listing.claims[text].meaning),
    );
    const frames = state.frames.map((index, depth) => row(chain[depth].name, this.frame(index, chain[depth])));
    const objects = state.objects.map(({ claim, cls, fields }) =>
      row([this.claim(claim), ` ${cls}`], ...fields.map(([name, text]) => this.claim(text, name))),
    );
    const flags = state.flags.length > 0 && row("checked", ...state.flags.map((flag) => term("flag", flag)));
    return element("div.card", element("h3", heading), operands, element("dl.frames", frames, objects, flags));
  }

  frame(index, scope) {
    const { claims, flags, ivar_capacity: room } = this.listing.frames[index];
    return [
      claims.map((text, slot) => this.listing.claims[text].kind !== "dead" && this.claim(text, scope.slot_names[slot])),
      flags.map((flag) => term("flag", flag)),
      room > 0 && term("flag", "room", `room ${room}`),
    ];
  }

  bridge({ kind, owner, slots, steps }) {
    const live = slots.filter(({ source }) => this.listing.claims[source].kind !== "dead");
    const rows = live.map(({ name, source, target }) => {
      const cells = [this.claim(source), this.claim(target), source !== target && term("change", "changed")];
      return element(
        source === target ? "tr" : "tr.changed",
        element("th", name),
        cells.map((cell) => element("td", cell)),
      );
    });
    const heads = element(
      "tr",
      ["Variable", "From", "To", "Change"].map((name) => element("th", name)),
    );
    return element(
      "div.card.bridge-table",
      element("h3", term("bridge", kind), ` bridge of ${owner}`),
      element("p", meaningOf("bridge", kind)),
      element("table", element("thead", heads), element("tbody", rows)),
      steps.length
        ? element("ol.steps", ...steps.map((step) => element("li", step)))
        : element("p", "It needs no code."),
    );
  }
}
