// The elements over and under the canvas: the marker of the selection, the tooltip, the legend of
// the items' tiers of difficulty, and the line that says how much of the matrix is on show.

/* global byId, html -- shared/dom.js */
/* global clamp -- shared/numbers.js */
/* global withCommas, counted, shortened -- shared/phrases.js */
/* global NONE -- report/matrix.js */
/* global outcomeSwatch -- explorer/attempts.js */
/* exported showMarker, showTooltip, hideTooltip, showTierLegend, showExtent */

// The tooltip's corner is this many pixels from the pointer.
const TOOLTIP_OFFSET = { x: 14, y: 18 };
const LONGEST_TOOLTIP_NAME = 100;
const MOST_TOOLTIP_COLUMNS = 3;
const LONGEST_TOOLTIP_COLUMN = 50;
const LONGEST_TIER_NAME = 24;
// A tier's name that is no longer than this, such as "2", means little without the word "tier".
const LONGEST_BARE_TIER = 2;

/** Put the marker round the selected cell or column, or its band; or hide it if out of sight. */
function showMarker(layout, selection) {
  const marker = byId("marker");
  const box = selection.item === NONE ? null : layout.boxOf(selection);
  marker.hidden = box === null;
  if (box) placeElement(marker, box);
}

/** Describe the cell under a mouse or a pen. A finger would cover the tooltip, and gets none. */
function showTooltip(layout, event) {
  const cell = event.pointerType === "touch" ? null : layout.cellAt(event);
  const tooltip = byId("tooltip");
  tooltip.hidden = cell === null;
  if (cell === null) return;
  tooltip.replaceChildren(...tooltipLines(layout.view, cell));
  const furthestLeft = layout.canvas.clientWidth - tooltip.offsetWidth;
  const fitsBelow = event.clientY + TOOLTIP_OFFSET.y + tooltip.offsetHeight <= innerHeight;
  const drop = fitsBelow ? TOOLTIP_OFFSET.y : -TOOLTIP_OFFSET.y - tooltip.offsetHeight;
  placeElement(tooltip, {
    left: clamp(event.offsetX + TOOLTIP_OFFSET.x, 0, furthestLeft),
    top: event.offsetY + drop,
  });
}

/** Hide the tooltip until the pointer next moves over a cell. */
function hideTooltip() {
  byId("tooltip").hidden = true;
}

/** Fill the legend with a swatch for each tier, in the colours of the strip above the cells. */
function showTierLegend(tiers) {
  const lastTier = Math.max(tiers.length - 1, 1);
  for (const [place, tier] of tiers.entries()) {
    const hardness = `${(100 * place) / lastTier}%`;
    const swatch = html("i", {});
    swatch.style.background = `color-mix(in srgb, var(--tier-hard) ${hardness}, var(--tier-easy))`;
    const isBare = tier.length <= LONGEST_BARE_TIER;
    const name = isBare ? `tier ${tier}` : shortened(tier, LONGEST_TIER_NAME);
    byId("tier-legend").append(html("span", {}, swatch, html("bdi", {}, name)));
  }
}

/** Say under the picture how much of the matrix the filters and the zoom leave on show. */
function showExtent(view, layout) {
  byId("showing").textContent = describeExtent(view, layout);
}

function describeExtent(view, { rowsPerName }) {
  const { matrix, subjects, itemsWithResponses, viewport } = view;
  if (view.matchingSubjects.length === 0) return "No subject matches.";
  if (view.matchingItems.length === 0) return "No item matches.";
  if (view.isEmpty) return "None of these subjects ran any of these items.";
  const facts = [`${withCommas(itemsWithResponses.length)} of ${counted(matrix.nItems, "item")}`];
  if (subjects.length < matrix.nSubjects) {
    facts.push(`${withCommas(subjects.length)} of ${counted(matrix.nSubjects, "subject")}`);
  }
  if (viewport.columns < view.items.length) facts.push(`${withCommas(viewport.columns)} in view`);
  const extent = facts.join(", ");
  return rowsPerName > 1 ? `${extent}. Zoom in to see every row's name.` : extent;
}

function tooltipLines({ matrix, rates }, { subject, item }) {
  const name = shortened(matrix.subjects.name[subject], LONGEST_TOOLTIP_NAME);
  const id = shortened(matrix.items.id[item], LONGEST_TOOLTIP_NAME);
  const outcome = matrix.outcomeAt(subject, item);
  const rate = matrix.formatShare(rates[item], 0, item);
  const attempts = matrix.attemptsAt(subject, item);
  const ownColumns = attempts.length === 1 ? matrix.ownColumnsOf(attempts[0]) : [];
  const ownLines = ownColumns
    .slice(0, MOST_TOOLTIP_COLUMNS)
    .map((column) => shortened(`${column.name}: ${column.text}`, LONGEST_TOOLTIP_COLUMN));
  return [
    html("strong", { dir: "auto" }, name),
    html("span", { class: "id", dir: "auto" }, id),
    html("span", {}, outcomeSwatch(matrix, item, outcome), outcome.words),
    ...ownLines.map((line) => html("span", { dir: "auto" }, line)),
    html("span", { class: "muted" }, `The item's ${matrix.rateName(item)} is ${rate}.`),
  ];
}

/** Set some of an element's `left`, `top`, `width` and `height`, in pixels. */
function placeElement(element, box) {
  for (const [property, pixels] of Object.entries(box)) {
    element.style[property] = `${pixels}px`;
  }
}
