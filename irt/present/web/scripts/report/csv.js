// Saves a list of the report as a CSV file that is safe to open in a spreadsheet.

/* global html -- shared/dom.js */
/* exported csvText, csvFigure, downloadCsv */

// A spreadsheet would run such a text as a formula. One with apostrophes before that counts too, so
// that it reads back whole once the added one is taken off. irt/text/spreadsheet.py has this rule.
const STARTS_LIKE_FORMULA = /^'*[=+\-@\t\r]/;
const NUMBER_OR_BLANK = /^(-?[\d.]+%?)?$/;
// This tells Excel that the file is UTF-8.
const BYTE_ORDER_MARK = "\ufeff";

/** Write a text as a field: in quotes, and behind an apostrophe if it starts like a formula. */
function csvText(text) {
  const harmless = STARTS_LIKE_FORMULA.test(text) ? `'${text}` : text;
  return `"${harmless.replaceAll('"', '""')}"`;
}

/**
 * Write a figure as a field, with the digits that the page shows, in a form that a spreadsheet
 * takes as a number. A figure that has a mark, such as a star, keeps it and is written as text.
 */
function csvFigure(shown) {
  if (shown === "–") return ""; // The page has this dash for a figure that is not known.
  const figure = shown.replace("−", "-").replaceAll(",", "").replace(/^\+/, "");
  return NUMBER_OR_BLANK.test(figure) ? figure : csvText(shown);
}

/** Have the browser download some lines, each an array of fields from `csvText` or `csvFigure`. */
function downloadCsv(fileName, lines) {
  const texts = lines.map((fields) => `${fields.join(",")}\r\n`);
  const file = new Blob([BYTE_ORDER_MARK, ...texts], { type: "text/csv" });
  html("a", { href: URL.createObjectURL(file), download: fileName }).click();
}
