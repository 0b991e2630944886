"use strict";

// Every string that is shown goes through `element` or `append`, which make text nodes and never parse markup.

const MARGIN = 30; // pixels at a pane's edge that do not count as in view

const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id)?.textContent ?? "null");
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** `element("span.a.b", ...children)`. Children may be nested in arrays, and empty ones are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.className = classes.join(" ").trim();
  return fill(made, children);
}

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) parent.append(child);
  return parent;
}

function clickable(target, action) {
  target.tabIndex = 0;
  target.setAttribute("role", "button");
  target.addEventListener("click", action);
  target.addEventListener("keydown", (event) => event.key === "Enter" && action());
  return target;
}

/** Gives the class to these elements of the pane and to no others, and brings the first into view. */
function mark(pane, name, targets) {
  for (const old of pane.querySelectorAll(`.${name}`)) old.classList.remove(name);
  const found = targets.filter(Boolean);
  for (const target of found) target.classList.add(name);
  if (found.length) reveal(pane, found[0]);
}

function reveal(pane, target) {
  const top = target.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (top < MARGIN || top > pane.clientHeight - MARGIN) pane.scrollTop += top - pane.clientHeight / 3;
}
