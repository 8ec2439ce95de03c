// A list: a table that can be searched, sorted, read to its end and saved. It knows nothing of
// what its rows are about. They are numbers from 0, and each column turns a row into its content.

/* global html, button -- shared/dom.js */
/* global range -- shared/numbers.js */
/* global withCommas, compareNaturally -- shared/phrases.js */
/* global Search, searchForm -- shared/search.js */
/* global csvText, csvFigure, downloadCsv -- report/csv.js */
/* exported List */

/**
 * @typedef {Object} Column Each of its functions takes a row.
 * @property {string} heading
 * @property {string} kind The class of its cells: "name", "item", "words", "number" and so on.
 * @property {function} text Gives what is shown, searched, sorted and saved, unless one of the
 *   following says otherwise.
 * @property {function} [value] Gives the number to sort by, or null.
 * @property {function} [tieBreaker] Gives the number by which equal values are sorted.
 * @property {function} [cell] Gives the nodes to show.
 * @property {function} [searched] Gives an array of the texts to search.
 * @property {Object[]} [saved] Its columns in a CSV file. Each has a `heading`, and a function
 *   `field` that gives what is written.
 */

/**
 * @typedef {Object} ListState What the user has chosen.
 * @property {string} query The text of the search box.
 * @property {number} sort The number of the column that the rows are sorted by, from 1. It is
 *   negative if they fall, and 0 for the order in which they came.
 */

const ROWS_PER_PAGE = 25;
// "Show more" adds this many pages.
const MORE_PAGES = 4;
// A table with more columns is styled as wide: its names stay in place while it scrolls sideways.
const MOST_COLUMNS_OF_NARROW_TABLE = 8;
const KINDS_OF_FIGURES = /^(number|interval)/;
const KINDS_THAT_HEAD_A_ROW = ["name", "item"];

/** A table with its search box and buttons. `rows` holds the rows that match, in their order. */
class List {
  /**
   * @param {Element} root The element to fill.
   * @param {Object} options
   * @param {string} options.title Names the list for screen readers, and names its CSV file.
   * @param {Column[]} options.columns
   * @param {number} options.length The number of rows.
   * @param {number} [options.page] How many rows are shown at first.
   * @param {boolean} [options.isOrdered] Whether the rows come in the order of the first column.
   * @param {boolean} [options.printsAll] Whether paper gets every row, or only those on show.
   * @param {ListState} [options.state] The state to start in.
   * @param {function(ListState, string)} [options.onChange] Is called when the user has changed the
   *   state, with the name of the field that changed.
   */
  constructor(root, options) {
    this.title = options.title;
    this.columns = options.columns;
    this.length = options.length;
    this.page = options.page ?? ROWS_PER_PAGE;
    this.printsAll = options.printsAll ?? true;
    this.isOrdered = options.isOrdered ?? false;
    this.onChange = options.onChange;
    this.search = new Search(this.length, (row) => this.#searchedTexts(row));

    const table = this.#makeTable();
    root.replaceChildren(this.#makeToolsAbove(table), this.scroller, this.#makeToolsBelow());
    this.setState(options.state ?? { query: "", sort: 0 });
  }

  /** Search and sort. A number that no column has gives the order in which the rows came. */
  setState({ query, sort }) {
    const column = this.columns[Math.abs(sort) - 1];
    const before = this.state;
    this.state = { query, sort: column ? sort : 0 };
    if (query !== before?.query) this.limit = this.page;
    this.searchBox.value = query;
    // A list may be long, so it is not sorted again at each letter of a search.
    if (this.state.sort !== before?.sort) this.#applySort(column);
    this.show(this.limit);
  }

  /** Sort the rows by a column, or for none put them as they came, and mark the headings. */
  #applySort(column) {
    const { sort } = this.state;
    this.unsort.hidden = !column;
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    const direction = this.#shownSort > 0 ? "ascending" : "descending";
    this.headings[Math.abs(this.#shownSort) - 1]?.setAttribute("aria-sort", direction);

    this.sortedRows = range(this.length);
    if (column) this.sortedRows.sort((a, b) => compareRows(column, Math.sign(sort), a, b));
  }

  /** Show the first `limit` of the rows that match the search box. */
  show(limit) {
    this.limit = limit;
    this.rows = this.sortedRows.filter(this.search.matcher(this.state.query));
    this.body.replaceChildren();
    for (const row of this.rows.slice(0, limit)) {
      this.body.append(this.#makeLine(row));
    }
    this.status.textContent = this.#describeRows();

    const isCut = this.rows.length > limit;
    const isButtonFocused = [this.showMore, this.showAll].includes(document.activeElement);
    // The buttons are about to vanish, and the keyboard's place must not vanish with them.
    if (!isCut && isButtonFocused) this.scroller.focus({ preventScroll: true });
    // "Show more" is hidden where it would do the same as "Show all".
    this.showMore.hidden = this.rows.length <= limit + MORE_PAGES * this.page;
    this.showAll.hidden = !isCut;
  }

  /** Return the `tr` element of a row, after showing more rows if it lies past the last shown. */
  reveal(row) {
    const position = this.rows.indexOf(row);
    if (position >= this.limit) this.show(position + this.page);
    return this.body.rows[position];
  }

  /** The sort that the headings show. Rows that came in order count as sorted by the first. */
  get #shownSort() {
    return this.state.sort || Number(this.isOrdered);
  }

  #change(field, value) {
    this.setState({ ...this.state, [field]: value });
    this.onChange?.(this.state, field);
  }

  #makeTable() {
    this.headings = this.columns.map((column) => this.#makeHeading(column));
    this.body = html("tbody", {});
    const isWide = this.columns.length > MOST_COLUMNS_OF_NARROW_TABLE;
    const head = html("thead", {}, html("tr", {}, this.headings));
    const table = html("table", { class: isWide ? "wide" : "" }, head, this.body);
    const attributes = { class: "scroller", tabindex: 0, role: "region", "aria-label": this.title };
    this.scroller = html("div", attributes, table);
    return table;
  }

  #makeHeading(column) {
    const heading = html("th", {
      scope: "col",
      class: column.kind,
      "data-heading": column.heading,
    });
    const words = html("bdi", {}, column.heading);
    const isSortable = column.kind !== "interval";
    heading.append(isSortable ? button(words, () => this.#sortBy(column)) : words);
    return heading;
  }

  #makeLine(row) {
    const cells = this.columns.map((column) => {
      const attributes = { class: column.kind, "data-heading": column.heading };
      const content = column.cell ? column.cell(row) : html("bdi", {}, column.text(row));
      if (KINDS_THAT_HEAD_A_ROW.includes(column.kind)) {
        return html("th", { ...attributes, scope: "row" }, content);
      }
      return html("td", attributes, content);
    });
    return html("tr", {}, cells);
  }

  #makeToolsAbove(table) {
    this.searchBox = html("input", {
      type: "search",
      placeholder: 'Search, or "exact"',
      "aria-label": `Search: ${this.title}`,
    });
    this.searchBox.hidden = this.length === 1;
    this.searchBox.addEventListener("input", () => this.#change("query", this.searchBox.value));
    this.unsort = button("Undo the sort", () => {
      this.#change("sort", 0);
      this.scroller.focus({ preventScroll: true }); // The button has just vanished.
    });
    const saveButton = button("Save as CSV", () => this.#save(), { class: "save" });
    const tools = [this.searchBox, this.unsort, saveButton, this.#makeSign(table)];
    return html("div", { class: "tools" }, tools);
  }

  /** Make the sign that appears whenever the table is wider than its box. */
  #makeSign(table) {
    const attributes = { class: "on-screen sideways", hidden: "" };
    const sign = html("span", attributes, "More columns at the side →");
    const observer = new ResizeObserver(() => {
      sign.hidden = this.scroller.scrollWidth <= this.scroller.clientWidth + 1;
    });
    observer.observe(this.scroller);
    observer.observe(table);
    return sign;
  }

  #makeToolsBelow() {
    this.status = html("span", { role: "status" });
    this.showMore = button("Show more", () => this.show(this.limit + MORE_PAGES * this.page));
    this.showAll = button("Show all", () => this.show(this.length));
    return html("div", { class: "tools" }, this.status, this.showMore, this.showAll);
  }

  #describeRows() {
    const nMatching = this.rows.length;
    if (nMatching === 0) return "Nothing matches.";
    const isNarrowed = nMatching < this.length;
    const isCut = nMatching > this.limit;
    const total = withCommas(this.length);
    const first = `The first ${withCommas(this.limit)}`;
    if (!isNarrowed) return isCut ? `${first} of ${total}.` : "";
    const found = `Found ${withCommas(nMatching)} of ${total}.`;
    return isCut ? `${found} ${first} are shown.` : found;
  }

  #searchedTexts(row) {
    // Figures are not searched, or "opus 4.5" would find any opus that has 4.5 among its results.
    const worded = this.columns.filter((column) => !KINDS_OF_FIGURES.test(column.kind));
    return worded.flatMap((column) => column.searched?.(row) ?? column.text(row));
  }

  /**
   * Sort by a column, then the other way, and then not at all. Figures start from the largest.
   * Texts start from the smallest, and so do ranks: a column with a tie-breaker, or the first.
   */
  #sortBy(column) {
    const number = this.columns.indexOf(column) + 1;
    const startsRising = !column.value || column.tieBreaker || number === 1;
    const firstSort = startsRising ? number : -number;
    let sort = firstSort;
    if (this.#shownSort === firstSort) sort = -firstSort;
    if (this.#shownSort === -firstSort) sort = 0;
    this.#change("sort", sort);
  }

  /** Download every row that matches, whether or not it is on show. */
  #save() {
    const columns = this.columns.flatMap(savedColumns);
    const headings = columns.map((column) => csvText(column.heading));
    const lines = this.rows.map((row) => columns.map((column) => column.field(row)));
    const stem = searchForm(this.title).replaceAll(" ", "-");
    downloadCsv(`${stem}.csv`, [headings, ...lines]);
  }
}

/** Compare two rows by a column. A row with no figure goes last in either direction. */
function compareRows(column, direction, rowA, rowB) {
  if (!column.value) return direction * compareNaturally(column.text(rowA), column.text(rowB));
  const a = column.value(rowA);
  const b = column.value(rowB);
  if (a === b && !column.tieBreaker) return 0;
  if (a === b) return direction * (column.tieBreaker(rowA) - column.tieBreaker(rowB));
  if (a === null) return 1;
  if (b === null) return -1;
  return direction * (a - b);
}

function savedColumns(column) {
  if (column.saved) return column.saved;
  const write = column.value ? csvFigure : csvText;
  return [{ heading: column.heading, field: (row) => write(column.text(row)) }];
}
