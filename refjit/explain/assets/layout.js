// In a wide window, splitters resize the panes. In a narrow one, panes share their place, and tabs choose among them.

const SPLIT = { least: 15, most: 85, step: 5 }; // percent

/** A splitter sets `--x` or `--y` of the grid that it is in. */
function setUpSplitter(splitter) {
  const grid = splitter.parentElement;
  const across = splitter.getAttribute("aria-orientation") === "vertical";
  const property = across ? "--x" : "--y";
  const keys = across ? { ArrowLeft: -1, ArrowRight: 1 } : { ArrowUp: -1, ArrowDown: 1 };
  const position = () => parseFloat(getComputedStyle(grid).getPropertyValue(property));

  function moveTo(percent) {
    const allowed = Math.max(SPLIT.least, Math.min(SPLIT.most, percent));
    grid.style.setProperty(property, `${allowed}%`);
    splitter.setAttribute("aria-valuenow", Math.round(allowed));
  }

  splitter.tabIndex = 0;
  splitter.setAttribute("role", "separator");
  moveTo(position());
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (!splitter.hasPointerCapture(event.pointerId)) return;
    const box = grid.getBoundingClientRect();
    moveTo(100 * (across ? (event.clientX - box.left) / box.width : (event.clientY - box.top) / box.height));
  });
  splitter.addEventListener("keydown", (event) => {
    if (!keys[event.key]) return;
    event.preventDefault();
    moveTo(position() + keys[event.key] * SPLIT.step);
  });
}

const tabbedPanes = (group) => [...group.querySelectorAll(":scope > [data-tab]")];

/** Brings the pane that holds this element to the front of its group. */
function showTab(inside) {
  const pane = inside.closest("[data-tab]");
  if (!pane) return;
  const buttons = pane.parentElement.querySelector(".tabs").children;
  tabbedPanes(pane.parentElement).forEach((each, index) => {
    each.classList.toggle("behind", each !== pane);
    buttons[index].setAttribute("aria-pressed", each === pane);
  });
  revealSelection(pane.querySelector(".scroll")); // it could not scroll while it was behind
}

function setUpTabs(bar) {
  const panes = tabbedPanes(bar.parentElement);
  for (const pane of panes) {
    const button = bar.appendChild(element("button", pane.dataset.tab));
    button.addEventListener("click", () => showTab(pane));
  }
  showTab(panes[0]);
}

document.querySelectorAll(".splitter").forEach(setUpSplitter);
document.querySelectorAll(".tabs").forEach(setUpTabs);
