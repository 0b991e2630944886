// A selection is an object of numbers, and lives in the address: `#/unit=4&scope=3&pc=15`, or `#/deopt=2&step=1`.
// Whatever selects is a link, and the page draws what the address says. So Back, reload and a pasted link all work.
// The slash tells assistive software that it is a route, and not the id of an element.

function addressOf(selection) {
  return `#/${new URLSearchParams(Object.entries(selection).filter(([, value]) => value !== null))}`;
}

function selectionAt(address) {
  const entries = [...new URLSearchParams(address.replace(/^#\/?/, ""))];
  return Object.fromEntries(entries.map(([key, value]) => [key, /^\d+$/.test(value) ? Number(value) : NaN]));
}

function link(selector, selection, ...children) {
  const made = element(`a${selector}`, children);
  made.href = addressOf(selection);
  made.draggable = false; // so that its text can be selected
  return made;
}

/** Of the instruction at which a compiled frame is stopped. */
const instructionOf = ({ code, pc }) => ({ unit: code.unit, scope: code.scope, pc });
