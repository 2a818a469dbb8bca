// A table or a picture that is wider than the page scrolls sideways, and says so.
// A table keeps its row names in view.

// Pinned columns may take this share of the width, so that there is room to read the rest.
const PINNED_SHARE = 0.6;

// Mark `box` with the sides on which it hides something, and keep the marks up to date.
// Return a hint, for the caller to place, that shows only while the box scrolls.
function watchScrolling(box, hint, onResize = () => {}) {
  const note = Object.assign(document.createElement("span"), { className: "sbl-hint", hidden: true });
  note.textContent = hint;
  box.classList.add("sbl-scroll");
  const mark = () => {
    const hidden = box.scrollWidth - box.clientWidth;
    note.hidden = hidden <= 1;
    box.classList.toggle("sbl-wide", hidden > 1);
    box.classList.toggle("sbl-more-left", box.scrollLeft > 1);
    box.classList.toggle("sbl-more-right", hidden - box.scrollLeft > 1);
    box.tabIndex = hidden > 1 || box.scrollHeight > box.clientHeight + 1 ? 0 : -1;
  };
  box.addEventListener("scroll", mark, { passive: true });
  // The next frame is soon enough, and a change of size inside the observer would be an error.
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => (mark(), onResize())));
  [box, ...box.children].forEach((element) => sizes.observe(element));
  return note;
}

// A row's name is its first cell, or its first two if the first alone does not tell rows apart.
function pinRowNames(table, box) {
  const firsts = [...table.rows].map((row) => row.cells[0].textContent);
  const [first, second] = [...table.rows[0].cells].map((c) => c.getBoundingClientRect().width);
  const room = PINNED_SHARE * box.clientWidth;
  const both = new Set(firsts).size < firsts.length && first + second <= room;
  table.dataset.pinned = both ? 2 : first <= room ? 1 : 0;
  table.style.setProperty("--first-column", `${first}px`);
}

for (const table of document.querySelectorAll(".pst-scrollable-table-container > table:has(tr)")) {
  const box = table.parentElement;
  const hint = watchScrolling(box, "Scroll for more columns", () => pinRowNames(table, box));
  if (table.caption) table.caption.append(hint);
  else box.before(hint);
}
