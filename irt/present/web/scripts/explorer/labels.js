// Chooses the labels under the columns of the matrix's picture, which painter.js then writes. Each
// column is an item, and its rate is its mean result: its solve rate or its mean score.

/* global clamp, range -- shared/numbers.js */
/* global NameShortener -- explorer/names.js */
/* exported columnLabels, roomForLabels */

/**
 * @typedef {Object} Label
 * @property {string} text
 * @property {number} x Its place across the canvas.
 * @property {string} align Which part of the text is at `x`: "left", "center" or "right".
 * @property {boolean} [isUpright] Whether it is turned to run up the page.
 */

// All of these are in CSS pixels.
const NARROWEST_COLUMN_WITH_ID = 10;
const GAP_BETWEEN_IDS = 6;
const LONGEST_UPRIGHT_ID = 94;
const ROOM_FOR_UPRIGHT_LABELS = 100;
const ROOM_FOR_LEVEL_LABELS = 20;
const ROOM_PER_RATE = 130; // Labels of rates are at least about this far apart.

const MOST_GAPS_BETWEEN_RATES = 6;

/**
 * Return the Labels of the columns in sight.
 *
 * They are the items' ids if the columns are wide enough. Otherwise they are a few of the rates, if
 * the items are of one benchmark and in the order of their rates.
 */
function columnLabels(view, layout) {
  if (view.isEmpty) return [];
  if (columnWidth(view, layout) >= NARROWEST_COLUMN_WITH_ID) return idLabels(view, layout);
  return view.isSortedByRate && !view.spansBenchmarks ? rateLabels(view, layout) : [];
}

/** Return the height that some Labels need under the cells. */
function roomForLabels(labels) {
  return labels.some((label) => label.isUpright) ? ROOM_FOR_UPRIGHT_LABELS : ROOM_FOR_LEVEL_LABELS;
}

function columnWidth(view, layout) {
  return layout.area.width / view.viewport.columns;
}

function middleOfColumn(view, layout, column) {
  return layout.area.left + (column + 0.5) * columnWidth(view, layout);
}

/** Label every column with its id. If any id is too wide for its column, all are turned upright. */
function idLabels(view, layout) {
  const ids = view.itemsInSight.map((item) => view.matrix.items.id[item]);
  const room = columnWidth(view, layout) - GAP_BETWEEN_IDS;
  const isUpright = ids.some((id) => layout.textWidth(id) > room);
  const shortener = new NameShortener(ids);
  const fitsUpright = (text) => layout.textWidth(text) <= LONGEST_UPRIGHT_ID;
  return ids.map((id, column) => ({
    text: isUpright ? shortener.shorten(id, fitsUpright) : id,
    x: middleOfColumn(view, layout, column),
    align: isUpright ? "right" : "center",
    isUpright,
  }));
}

/** Give the rates of a few evenly spaced columns. The first label says what the figures are. */
function rateLabels(view, layout) {
  const { matrix, rates, unitsItem, itemsInSight } = view;
  const nGaps = clamp(Math.floor(layout.area.width / ROOM_PER_RATE), 1, MOST_GAPS_BETWEEN_RATES);
  return range(nGaps + 1).map((step) => {
    const column = Math.round((step * (itemsInSight.length - 1)) / nGaps);
    const rate = matrix.formatShare(rates[itemsInSight[column]], 0, unitsItem);
    if (step === 0) {
      return { text: `${matrix.rateName(unitsItem)} ${rate}`, x: layout.area.left, align: "left" };
    }
    const align = step === nGaps ? "right" : "center";
    return { text: rate, x: middleOfColumn(view, layout, column), align };
  });
}
