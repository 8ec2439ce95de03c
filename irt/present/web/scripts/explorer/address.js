// Turns the explorer's state into parameters of the page's address (report/address.js), and back.
//
// The explorer is the report's interactive picture of the matrix. Its state follows the #, as in
// `#tier=2&subject=acme-5&item=q7&in=suspects&zoom=4_120_0`. First come the controls that were
// changed, and then the ids of the selected subject and item. `in` names the source, which is the
// place where they were chosen: a list, the cards of samples, or by default the picture. `zoom`
// has the magnification, and the first column and row in sight.

/* global shortened -- shared/phrases.js */
/* global NONE -- report/matrix.js */
/* global PICTURE, isSourceName, sourceNamed -- explorer/sources.js */
/* global settingsAsParameters -- explorer/controls.js */
/* exported NO_SELECTION, explorerParameters, readZoom, readSelection, noticesOfUnknown */

/**
 * @typedef {Object} Selection
 * @property {number} item It is NONE if nothing is selected.
 * @property {number} subject It is NONE if the item alone is selected.
 * @property {string} source The name of the place where it was chosen. See sources.js.
 */

/** The Selection while the details are closed. */
const NO_SELECTION = { subject: NONE, item: NONE, source: PICTURE };

const ZOOM_DECIMALS = 3;
const LONGEST_UNKNOWN_VALUE = 200;

/** Return the explorer's parameters by name, for the controls, a View's zoom and a Selection. */
function explorerParameters(view, { subject, item, source }) {
  const { matrix, viewport } = view;
  const zoom = Number(view.zoom.toFixed(ZOOM_DECIMALS));
  return {
    ...settingsAsParameters(),
    subject: subject === NONE ? "" : matrix.subjects.id[subject],
    item: item === NONE ? "" : matrix.items.id[item],
    in: source,
    zoom: zoom > 1 ? `${zoom}_${viewport.x}_${viewport.y}` : "",
  };
}

/** Return the `zoom`, `x` and `y` of an address. One that is missing or malformed is 0. */
function readZoom(parameters) {
  const [zoom, x, y] = (parameters.get("zoom") ?? "").split("_");
  return { zoom: Number(zoom) || 0, x: Number(x) || 0, y: Number(y) || 0 };
}

/**
 * Return the Selection of an address. Without a known item, nothing is selected. If its source is
 * unknown or lacks the item, the picture is taken.
 */
function readSelection(parameters, view) {
  const item = view.matrix.itemById.get(parameters.get("item")) ?? NONE;
  if (item === NONE) return NO_SELECTION;
  const subject = view.matrix.subjects.id.indexOf(parameters.get("subject"));
  const source = parameters.get("in");
  const isInSource = isSourceName(source) && sourceNamed(source, view).items.includes(item);
  return { subject, item, source: isInSource ? source : PICTURE };
}

/**
 * Return a sentence for each thing that an address names and the report lacks: the filters named
 * in `unmetFilters`, then the subject and the item.
 */
function noticesOfUnknown(parameters, unmetFilters, matrix) {
  const unknown = [...unmetFilters];
  const subjectId = parameters.get("subject");
  const itemId = parameters.get("item");
  if (subjectId && !matrix.subjects.id.includes(subjectId)) unknown.push("subject");
  if (itemId && !matrix.itemById.has(itemId)) unknown.push("item");
  return unknown.map((name) => {
    const value = shortened(parameters.get(name), LONGEST_UNKNOWN_VALUE);
    return `This report has no ${name} “${value}”.`;
  });
}
