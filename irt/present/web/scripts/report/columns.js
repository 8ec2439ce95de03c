// Turns the columns that irt/present/pages/listings.py embeds for a list into the Columns that
// lists.js draws. Each kind of column says here how it is shown, searched and saved as CSV.
//
// The kind "why" is the last column of a list of items. It has the item's question, with the
// findings and the reason that the audit (the search for flawed items) gives it.

/* global html -- shared/dom.js */
/* global shortened -- shared/phrases.js */
/* global textAt -- shared/packing.js */
/* global typeset -- shared/prose.js */
/* global csvText, csvFigure -- report/csv.js */
/* exported listColumns, findingTag */

/**
 * @typedef {Object} EmbeddedColumn
 * @property {string} heading
 * @property {string} kind
 * @property {CodedColumn} texts Each row's cell, as Python wrote it.
 * @property {number[]} [values] For figures: the numbers to sort by.
 * @property {number[]} [tieBreakers] For a range of ranks: its upper ends.
 * @property {number[][]} [ends] For an "interval": its lower ends, and its upper ends.
 * @property {number[]} [axis] For an "interval": the two ends of the axis that its bars share.
 * @property {CodedColumn} [notes] For a subject's "name": its id. For "why": the item's text, if
 *   the page has no Matrix to give it.
 * @property {CodedColumn} [findings] For "why": the audit's findings on the item, parted by spaces.
 */

const LONGEST_LINKED_ID = 120;
const LONGEST_UNBROKEN_WORDS = 14; // A column of texts as brief as a date is never wrapped.
const NO_INTERVAL = "–";

/**
 * Return the Columns of a list.
 *
 * @param {EmbeddedColumn[]} embeddedColumns In a list of items, the first has their ids.
 * @param {string} listId The id of the list's element.
 * @param {?Matrix} matrix It is null if the matrix is too large for the page to hold.
 */
function listColumns(embeddedColumns, listId, matrix) {
  const itemIds = embeddedColumns[0]?.texts;
  return embeddedColumns.map((embedded) => {
    if (embedded.kind === "item") return itemColumn(embedded, listId, matrix);
    if (embedded.kind === "name" && embedded.notes) return subjectColumn(embedded);
    if (embedded.kind === "interval") return intervalColumn(embedded);
    if (embedded.kind === "why") return whyColumn(embedded, itemIds, matrix);
    return plainColumn(embedded);
  });
}

/** Make the small label for one of the audit's findings. */
function findingTag(finding) {
  return html("span", { class: `tag finding-${finding}` }, finding.replaceAll("_", " "));
}

function plainColumn({ heading, kind, texts, values, tieBreakers }) {
  const column = { heading, kind, text: (row) => textAt(texts, row) };
  const isBrief = texts.labels.every((label) => label.length <= LONGEST_UNBROKEN_WORDS);
  if (kind === "words" && isBrief) column.kind = "words brief";
  if (values) column.value = (row) => values[row];
  if (tieBreakers) column.tieBreaker = (row) => tieBreakers[row];
  return column;
}

/** Show each item's id, as a link to its details if the matrix has that item. */
function itemColumn(embedded, listId, matrix) {
  function cell(row) {
    const id = textAt(embedded.texts, row);
    const label = html("bdi", { class: "id" }, shortened(id, LONGEST_LINKED_ID));
    if (!matrix?.itemById.has(id)) return label;
    return html("a", { href: `#${new URLSearchParams({ item: id, in: listId })}` }, label);
  }

  return { ...plainColumn(embedded), cell };
}

/** Show each subject's name, and search and save its id as well. */
function subjectColumn(embedded) {
  const nameOf = (row) => textAt(embedded.texts, row);
  const idOf = (row) => textAt(embedded.notes, row);
  return {
    ...plainColumn(embedded),
    searched: (row) => [nameOf(row), idOf(row)],
    saved: [savedText(embedded.heading, nameOf), savedText(`${embedded.heading} id`, idOf)],
  };
}

/** Show each interval as a bar beside its text, "1.2 to 3.4", and save its ends apart. */
function intervalColumn(embedded) {
  const [lowerEnds, upperEnds] = embedded.ends;

  function cell(row) {
    const text = textAt(embedded.texts, row);
    // An estimate that is only a bound has no interval to write, and so none to draw.
    const estimate = text === NO_INTERVAL ? null : embedded.values[row];
    const bar = intervalBar(estimate, lowerEnds[row], upperEnds[row], embedded.axis);
    return html("div", {}, bar, html("span", {}, text));
  }

  function writtenEnds(row) {
    const [lower, upper = ""] = textAt(embedded.texts, row).split(" to ");
    return { lower, upper };
  }

  const saved = [
    { heading: "lower", field: (row) => csvFigure(writtenEnds(row).lower) },
    { heading: "upper", field: (row) => csvFigure(writtenEnds(row).upper) },
  ];
  return { ...plainColumn(embedded), cell, saved };
}

/** Draw an interval as a line with a dot at its estimate, and a tick at 0 if the axis spans 0. */
function intervalBar(estimate, lower, upper, [axisStart, axisEnd]) {
  const axisLength = axisEnd - axisStart || 1;
  const lengthOf = (distance) => `${(100 * distance) / axisLength}%`;
  const leftAt = (value) => `left: ${lengthOf(value - axisStart)}`;
  const bar = html("div", { class: "bar", "aria-hidden": true });
  if (axisStart < 0 && axisEnd > 0) bar.append(html("i", { style: leftAt(0) }));
  if (estimate !== null) {
    bar.append(html("span", { style: `${leftAt(lower)}; width: ${lengthOf(upper - lower)}` }));
    bar.append(html("b", { style: leftAt(estimate) }));
  }
  return bar;
}

/** Show each item's question, and under it the audit's findings and its reason. */
function whyColumn(embedded, itemIds, matrix) {
  function fromMatrix(column, row) {
    if (!matrix) return "";
    return matrix.itemText(column, matrix.itemById.get(textAt(itemIds, row)));
  }

  const reasonOf = (row) => textAt(embedded.texts, row);
  const findingsOf = (row) => textAt(embedded.findings, row);
  const questionOf = (row) => fromMatrix("text", row) || textAt(embedded.notes, row);

  function cell(row) {
    const question = questionOf(row);
    const findings = findingsOf(row) ? findingsOf(row).split(" ") : [];
    const tags = findings.map((finding) => [findingTag(finding), " "]);
    return [
      question && html("p", { class: "asked", dir: "auto" }, typeset(question)),
      html("p", { class: "muted" }, tags, reasonOf(row)),
    ];
  }

  function searched(row) {
    const findings = findingsOf(row).split(" ");
    return [...findings, reasonOf(row), questionOf(row), fromMatrix("choices", row)];
  }

  const saved = [
    savedText("findings", findingsOf),
    savedText("reason", reasonOf),
    savedText("text", questionOf),
  ];
  return { ...plainColumn(embedded), cell, searched, saved };
}

function savedText(heading, textOfRow) {
  return { heading, field: (row) => csvText(textOfRow(row)) };
}
