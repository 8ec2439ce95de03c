// The one rule by which every search box of the report and the gallery finds things.

/* global range -- shared/numbers.js */
/* exported Search, searchForm */

const ACCENTS_AND_QUOTES = /[\u0300-\u036f'‘’ʼ`"“”]/g;
const SPACES_AND_DASHES = /[\s_−\p{Pd}]+/gu;
// A term of a query is some words in double quotes, which the group holds, or else a single word.
const QUERY_TERM = /["“]([^"”]+)["”]|\S+/g;

/**
 * Return the form in which texts are compared: in lower case, without accents or quotation marks,
 * and with one space for each run of spaces, dashes and underscores.
 */
function searchForm(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(ACCENTS_AND_QUOTES, "")
    .replace(SPACES_AND_DASHES, " ")
    .trim();
}

/**
 * A search through rows that are numbered from 0, each of which has some fields of text.
 *
 * A row matches if every term of the query is within one of its fields, in any order. A term in
 * quotes must be a whole field, so that "acme-5" does not find "acme-5 (high)". If no row has such
 * a field, it is sought as a phrase instead.
 */
class Search {
  /**
   * @param {number} nRows
   * @param {function(number): string[]} fieldsOfRow
   */
  constructor(nRows, fieldsOfRow) {
    this.nRows = nRows;
    this.fieldsOfRow = fieldsOfRow;
    this.cachedFields = [];
  }

  /** Return a function that says whether a row matches the query. An empty one matches all. */
  matcher(query = "") {
    const terms = [...query.matchAll(QUERY_TERM)];
    const matchers = terms.map(([typed, inQuotes]) => this.#termMatcher(typed, inQuotes));
    return (row) => matchers.every((matches) => matches(row));
  }

  #termMatcher(typed, inQuotes) {
    const sought = searchForm(inQuotes ?? typed);
    const isWholeField = (row) => this.#fields(row).includes(sought);
    if (inQuotes && range(this.nRows).some(isWholeField)) return isWholeField;
    return (row) => this.#fields(row).some((field) => field.includes(sought));
  }

  #fields(row) {
    this.cachedFields[row] ??= this.fieldsOfRow(row).map(searchForm);
    return this.cachedFields[row];
  }
}
