// The strip of headings over the picture, which stays in sight while a tall picture scrolls. It
// says what the figure beside each name is, and names a suite's benchmarks over their columns.

/* global byId, html -- shared/dom.js */
/* exported showHeadings */

const ROOM_AROUND_NAME = 8; // in CSS pixels

/** Fill the strip for the part of a View that is in sight. */
function showHeadings(view, layout) {
  const { matrix, items, itemsInSight } = view;
  const { area } = layout;
  // Places are shares of the width, so that they still hold when the picture is shrunk for paper.
  const across = (pixels) => `${(100 * pixels) / layout.width}%`;
  const figureName = html("span", { class: "figure-name" }, view.nameOfRowFigure);
  figureName.style.width = across(layout.margin);
  const strip = byId("headings");
  strip.replaceChildren(figureName);
  strip.style.top = `${document.querySelector("nav").offsetHeight}px`;

  // This is settled on all the columns, so that the picture does not jump as it is zoomed.
  const allRuns = benchmarkRuns(matrix, items);
  const isTooWide = ({ name, nColumns }) =>
    layout.textWidth(name) + ROOM_AROUND_NAME > (area.width * nColumns) / items.length;
  strip.classList.toggle("upright", allRuns.some(isTooWide));
  if (allRuns.length === 0) return;

  const columnWidth = area.width / itemsInSight.length;
  for (const { name, firstColumn, nColumns } of benchmarkRuns(matrix, itemsInSight)) {
    const heading = html("span", { class: "benchmark", title: name }, html("bdi", {}, name));
    heading.style.left = across(area.left + firstColumn * columnWidth);
    heading.style.width = across(nColumns * columnWidth);
    strip.append(heading);
  }
}

/** Return each benchmark's `name`, `firstColumn` and `nColumns`; or none, if they are mixed. */
function benchmarkRuns(matrix, items) {
  if (!matrix.hasBenchmarks) return [];
  const runs = [];
  for (const [column, item] of items.entries()) {
    const name = matrix.itemText("benchmark", item);
    if (name !== runs.at(-1)?.name) runs.push({ name, firstColumn: column, nColumns: 0 });
    runs.at(-1).nColumns += 1;
  }
  const areMixed = new Set(runs.map((run) => run.name)).size < runs.length;
  return areMixed ? [] : runs;
}
