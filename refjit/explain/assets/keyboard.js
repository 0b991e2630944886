// A list is one stop for Tab, however long it is. Arrows move within it, and across to the lists beside it.

const ROWS_PER_PAGE = 10;

const choicesOf = (list) => [...list.querySelectorAll("a[href]")];
const tabStopOf = (list) => list.querySelector("[tabindex='0']");

function fillList(list, ...children) {
  const choices = choicesOf(fill(list, children));
  choices.forEach((choice, index) => (choice.tabIndex = index ? -1 : 0));
  if (choices.length) list.removeAttribute("tabindex");
  else list.tabIndex = 0; // it may still have to be scrolled
}

function setTabStop(list, choice) {
  tabStopOf(list)?.setAttribute("tabindex", -1);
  choice.tabIndex = 0;
}

/** The first of `chosen` is the selection itself. `lit` are related to it. */
function select(list, chosen, lit = []) {
  mark(list, "lit", lit);
  mark(list, "chosen", chosen);
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const current = chosen[0] ?? lit[0];
  chosen[0]?.setAttribute("aria-current", true);
  if (current?.href) setTabStop(list, current);
  revealSelection(list);
}

function moveWithin(list, from, key) {
  const choices = choicesOf(list);
  const [back, forth] = list.matches(".across") ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  const distances = { [back]: -1, [forth]: 1, PageUp: -ROWS_PER_PAGE, PageDown: ROWS_PER_PAGE };
  const distance = { ...distances, Home: -Infinity, End: Infinity }[key];
  if (!distance) return false;
  const choice = choices[Math.max(0, Math.min(choices.length - 1, choices.indexOf(from) + distance))];
  choice.focus({ preventScroll: true });
  location.replace(choice.href); // Back then undoes the whole run of keys
  return true;
}

function moveAcross(list, key) {
  const ids = { ArrowLeft: list.dataset.left, ArrowRight: list.dataset.right }[key]?.split(" ") ?? [];
  const other = ids.map(byId).find((each) => !each.closest("[hidden]") && tabStopOf(each));
  if (!other) return false;
  showTab(other);
  tabStopOf(other).focus();
  return true;
}

function onListKey(event) {
  const { currentTarget: list, target, key } = event;
  if (!target.href || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (key === " ") target.click();
  if (key === " " || moveWithin(list, target, key) || moveAcross(list, key)) event.preventDefault();
}

for (const list of document.querySelectorAll(".list")) {
  list.addEventListener("keydown", onListKey);
  list.addEventListener("focusin", ({ target }) => target.href && setTabStop(list, target));
}
