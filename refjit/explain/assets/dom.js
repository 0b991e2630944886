"use strict";

// Every string that is shown goes through `element` or `fill`, which make text nodes and never parse markup.

const byId = (id) => document.getElementById(id);
const data = (name) => JSON.parse(byId(`data-${name}`)?.textContent ?? "null");
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const isShown = (target) => target.getClientRects().length > 0;

/** `element("span.a.b", ...children)`. Children may be nested in arrays, and empty ones are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ").trim();
  return append(made, children);
}

function fill(parent, ...children) {
  parent.replaceChildren();
  return append(parent, children);
}

function append(parent, children) {
  for (const child of children) {
    if (Array.isArray(child)) append(parent, child);
    else if (child) parent.append(child);
  }
  return parent;
}

function withTooltip(target, text) {
  target.title = text;
  return target;
}

/** Gives the class to these elements of the pane, and to no others. */
function mark(pane, name, targets) {
  for (const old of pane.querySelectorAll(`.${name}`)) old.classList.remove(name);
  for (const target of targets) target?.classList.add(name);
}

/** Scrolls the pane to the target, unless enough of that is in view. So what has just been clicked stays put. */
function reveal(pane, target) {
  if (!target) return;
  const [outer, inner] = [pane, target].map((each) => each.getBoundingClientRect());
  const top = outer.top + (pane.querySelector(".heads")?.offsetHeight ?? 0);
  const visible = Math.min(inner.bottom, outer.bottom) - Math.max(inner.top, top);
  const enough = target.matches(":hover") ? 1 : Math.min(inner.height, (outer.bottom - top) / 2) - 1;
  if (visible < enough) pane.scrollTop += inner.top - top - Math.max(0, (outer.bottom - top - inner.height) / 3);
}

/** Scrolls to what matters most in the pane. */
function revealSelection(pane) {
  const selectors = [".local.wrong", ".wrong", "[aria-current]", ".chosen", ".lit"];
  reveal(pane, selectors.map((selector) => pane.querySelector(selector)).find(Boolean));
}
