function sortBy(heading) {
  const headings = [...heading.parentElement.children];
  const position = headings.indexOf(heading);
  const column = headings.slice(0, position).reduce((sum, cell) => sum + cell.colSpan, 0);
  const isText = heading.classList.contains("name");
  const current = heading.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : isText || position === 0;
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const sign = ascending ? 1 : -1;
  const compare = (first, second) => {
    if (isText) return sign * naturally(first.textContent, second.textContent);
    const [a, b] = [first, second].map((cell) => Number(cell.dataset.value));
    return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0; // gaps go last
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

for (const button of document.querySelectorAll(".sortable thead button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

// The address holds the selection, so moving to a section must not replace it.
for (const link of document.querySelectorAll("a[data-place]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = byId(link.hash.slice(1));
    section.tabIndex = -1;
    section.focus({ preventScroll: true, focusVisible: false });
    section.scrollIntoView();
  });
}
