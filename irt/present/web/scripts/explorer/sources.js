// The places in a report where an item can be chosen, which are called its sources: the picture,
// the cards of samples, and each list of items. The source decides which items Previous and Next
// go through, and what is kept in sight while the details are open.

/* global byId -- shared/dom.js */
/* global reportLists -- report/sections.js */
/* exported PICTURE, isSourceName, sourceNamed */

/**
 * @typedef {Object} Source
 * @property {number[]} items Its items, in their present order.
 * @property {function(number): ?Element} nodeOf Gives the element that stands for an item.
 */

/** The name of the picture as a source. A list's name is the id of its element. */
const PICTURE = "";
const SAMPLES = "samples";

/** Say whether the report has a list, or cards, by this name. */
function isSourceName(name) {
  return name === SAMPLES || reportLists.has(name);
}

/** Return the Source of this name. It is the picture unless it is a list of items or SAMPLES. */
function sourceNamed(name, view) {
  const list = reportLists.get(name);
  if (list?.columns[0].kind === "item") return listSource(list, view.matrix);
  if (name === SAMPLES) return samplesSource(view.matrix);
  return pictureSource(view);
}

function listSource(list, matrix) {
  const [idColumn] = list.columns;
  const rowOfItem = new Map();
  for (const row of list.rows) {
    const id = idColumn.text(row);
    // A list may name an item that has since been dropped from the matrix.
    if (matrix.itemById.has(id)) rowOfItem.set(matrix.itemById.get(id), row);
  }
  return { items: [...rowOfItem.keys()], nodeOf: (item) => list.reveal(rowOfItem.get(item)) };
}

function samplesSource(matrix) {
  const cardOfItem = new Map();
  for (const card of document.querySelectorAll("#samples article")) {
    cardOfItem.set(matrix.itemById.get(card.dataset.item), card);
  }
  return { items: [...cardOfItem.keys()], nodeOf: (item) => cardOfItem.get(item) };
}

/**
 * Return the picture as a Source, with its items from left to right, folded or not. A canvas has no
 * element for an item, so `nodeOf` gives the selection's marker, or if that is hidden the picture.
 */
function pictureSource(view) {
  const marker = byId("marker");
  return {
    items: [...view.folded.best, ...view.items, ...view.folded.worst],
    nodeOf: () => (marker.hidden ? byId("stage") : marker),
  };
}
