// The one rule by which every search box of the report and the gallery finds things.
//
// Case and accents never matter, and nor does the punctuation that joins the parts of a name. So
// "opus 4.5" finds claude-opus-4-5, "gpt-5" finds gpt5, and "sweagent" finds SWE-agent.

/* global range -- shared/numbers.js */
/* exported Search, searchForm */

const ACCENTS_AND_QUOTES = /[\u0300-\u036f'‘’ʼ`"“”]/g;
const JOINTS = /[\s_.,:/@()[\]−\p{Pd}]+/gu;
// A term of a query is some words in double quotes, which the group holds, or else a single word.
const QUERY_TERM = /["“]([^"”]+)["”]|\S+/g;
// A term is cut into pieces at each joint, and wherever a letter meets a digit.
const BETWEEN_PIECES = /[ -]|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/u;
const SPECIAL_IN_PATTERNS = /[$*+?\\^{|}]/;
const VERSION_NUMBER = /^\d+[ -]\d/;

/**
 * Return the form in which texts are compared. It is in lower case, without accents or quotation
 * marks. Each joint is a space if it has any white space, and otherwise a hyphen.
 */
function searchForm(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(ACCENTS_AND_QUOTES, "")
    .replace(JOINTS, (joint) => (/\s/.test(joint) ? " " : "-"))
    .replace(/^[ -]|[ -]$/g, "");
}

/**
 * Return the source of a pattern for a term in search form. A text may have any joint or none
 * between the term's pieces, and a hyphen within one.
 */
function patternOf(term) {
  const escaped = (character) => character.replace(SPECIAL_IN_PATTERNS, "\\$&");
  const pieces = term.split(BETWEEN_PIECES).map((piece) => [...piece].map(escaped).join("-?"));
  // Otherwise 4.5 would find the middle of a date, such as 2024-5.
  const start = VERSION_NUMBER.test(term) ? "(?<!\\d)" : "";
  return start + pieces.join("[ -]?");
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
    const term = searchForm(inQuotes ?? typed);
    const source = patternOf(term);
    const isWithinField = this.#patternMatcher(source);
    if (!inQuotes) return isWithinField;
    // Names may differ only in a joint, as q1-5 and q15 do. Then the one that was typed is meant.
    const isFieldAsTyped = (row) => this.#fields(row).includes(term);
    const wholeMatchers = [isFieldAsTyped, this.#patternMatcher(`^${source}$`)];
    return wholeMatchers.find((matches) => range(this.nRows).some(matches)) ?? isWithinField;
  }

  #patternMatcher(source) {
    const pattern = new RegExp(source, "u");
    return (row) => this.#fields(row).some((field) => pattern.test(field));
  }

  #fields(row) {
    this.cachedFields[row] ??= this.fieldsOfRow(row).map(searchForm);
    return this.cachedFields[row];
  }
}
