// What the picture of the matrix shows: which subjects (its rows) and items (its columns) are left
// by the filters, in what order, and which part of them is in sight at the present zoom. It draws
// nothing. Subjects and items are numbers, as in report/matrix.js.
//
// The figures are the subjects' means and the items' rates, which are their mean results from 0 to
// 1. Items whose rate is exactly 1 or 0 can be folded: taken out of the columns, and shown as two
// narrow bands at the sides.

/* global clamp -- shared/numbers.js */
/* global compareNaturally -- shared/phrases.js */
/* global NONE -- report/matrix.js */
/* exported View, FILTERED_COLUMNS */

/**
 * @typedef {Object} Settings The values of the controls above the picture. "" filters nothing.
 * @property {string} q The search among items.
 * @property {string} who The search among subjects.
 * @property {string} [benchmark]
 * @property {string} [tier]
 * @property {string} [split]
 * @property {string} finding A finding of the audit, which an item must have.
 * @property {string} sort The order of the items: "difficulty", "tier", "suspicion", "id", or ""
 *   for their rates.
 * @property {string} rows The order of the subjects: "mean", "ability", "name", or "" for their
 *   ranks. Where only some items are left, they are ranked by their means on those.
 * @property {boolean} fold Whether the items that all or none pass are folded into two bands.
 */

/** The columns of the items that can have a menu to filter by. */
const FILTERED_COLUMNS = ["benchmark", "tier", "split"];

// The closest zoom still shows this many, if there are so many.
const FEWEST_COLUMNS = 16;
const FEWEST_ROWS = 24;
// Figures that agree to this many decimals are tied, so that rounding does not reorder them.
const DECIMALS_COMPARED = 6;
// An unknown figure sorts last by this key. It is finite, since Infinity - Infinity is NaN.
const KEY_OF_UNKNOWN = 1e9;

/** The filtered, sorted and zoomed view of a Matrix. Call `arrange` and `zoomTo` first. */
class View {
  constructor(matrix) {
    this.matrix = matrix;
    /** The subjects that the search leaves, in the order of the ranking. */
    this.matchingSubjects = [];
    /** The rows, from the top down. They are those subjects that ran any of the matching items. */
    this.subjects = [];
    /** The items that the filters leave. */
    this.matchingItems = [];
    /** Those of them that any of the matching subjects ran. */
    this.itemsWithResponses = [];
    /** Those of them that are not folded, from the left column on. */
    this.items = [];
    /** The folded ones: those at the best of the scale for everyone, and those at the worst. */
    this.folded = { best: [], worst: [] };
    /** For each finding, how many items would be left if it were chosen. */
    this.findingCounts = new Map();
    /** By subject, its mean over the matching items. */
    this.means = [];
    /** By item, its mean among the subjects that are left. */
    this.rates = [];
    /**
     * Where one benchmark is chosen, any of its items, so that figures are written in its units.
     * Otherwise NONE, for the units of the whole matrix.
     */
    this.unitsItem = NONE;
    this.isSortedByRate = true;
    /** Whether the rows are in the order of ability. Their figures are then abilities too. */
    this.isByAbility = false;
    /** The part in sight: its first column `x` and first row `y`, and its size. */
    this.viewport = { x: 0, y: 0, columns: 1, rows: 1 };
    this.zoom = 1;
  }

  get hasAllItems() {
    return this.matchingItems.length === this.matrix.nItems;
  }

  get hasAllSubjects() {
    return this.matchingSubjects.length === this.matrix.nSubjects;
  }

  get isEmpty() {
    return this.items.length === 0 || this.subjects.length === 0;
  }

  /** Whether a subject's figure is a mean over the several benchmarks of a suite. */
  get spansBenchmarks() {
    return this.matrix.hasBenchmarks && this.unitsItem === NONE;
  }

  /** What the figure beside a subject's name is called. */
  get nameOfRowFigure() {
    if (this.isByAbility) return "ability";
    if (this.spansBenchmarks) return "mean over benchmarks";
    return this.matrix.unitsOf(this.unitsItem) ? "mean score" : "accuracy";
  }

  get itemsInSight() {
    const { x, columns } = this.viewport;
    return this.items.slice(x, x + columns);
  }

  get closestZoom() {
    return Math.max(1, this.items.length / FEWEST_COLUMNS, this.subjects.length / FEWEST_ROWS);
  }

  /**
   * Apply the controls. Every figure is then of what the filters leave.
   *
   * @param {Settings} settings
   */
  arrange(settings) {
    const { matrix } = this;
    const matchesSearch = matrix.subjectSearch.matcher(settings.who);
    this.matchingSubjects = [...matrix.subjects.order].filter(matchesSearch);
    this.#filterItems(settings);
    this.#recomputeFigures();
    this.unitsItem = settings.benchmark ? (this.matchingItems[0] ?? NONE) : NONE;
    this.#leaveOutEmpty();
    this.#fold(settings);
    this.#sortSubjects(settings.rows);
    this.#sortItems(settings.sort);
  }

  /** Write the figure that stands beside a subject's name. */
  rowFigure(subject) {
    if (this.isByAbility) return this.matrix.subjects.abilityInWords[subject];
    return this.matrix.formatShare(this.means[subject], 1, this.unitsItem);
  }

  /** Zoom, while the point at these shares of the viewport's width and height stays in place. */
  zoomTo(zoom, { across, down } = { across: 0.5, down: 0.5 }) {
    const before = this.viewport;
    this.zoom = clamp(zoom, 1, this.closestZoom);
    const columns = this.#numberInSight(this.items.length, FEWEST_COLUMNS);
    const rows = this.#numberInSight(this.subjects.length, FEWEST_ROWS);
    this.viewport = { ...before, columns, rows };
    const x = before.x + across * (before.columns - columns);
    const y = before.y + down * (before.rows - rows);
    this.moveTo(x, y);
  }

  /** Put the viewport's corner at column `x` and row `y`, or as near as the edges allow. */
  moveTo(x, y) {
    const { viewport } = this;
    viewport.x = clamp(Math.round(x), 0, this.items.length - viewport.columns);
    viewport.y = clamp(Math.round(y), 0, this.subjects.length - viewport.rows);
  }

  /** Move as little as brings a subject's row and an item's column into sight, if they have one. */
  reveal({ subject, item }) {
    const row = this.subjects.indexOf(subject);
    const column = this.items.indexOf(item);
    let { x, y } = this.viewport;
    if (column !== NONE) x = clamp(x, column - this.viewport.columns + 1, column);
    if (row !== NONE) y = clamp(y, row - this.viewport.rows + 1, row);
    this.moveTo(x, y);
  }

  #numberInSight(total, fewest) {
    return Math.min(total, Math.max(fewest, Math.round(total / this.zoom)));
  }

  #filterItems(settings) {
    const { matrix } = this;
    let items = [...matrix.items.order];
    for (const column of FILTERED_COLUMNS) {
      const wanted = settings[column];
      if (wanted) items = items.filter((item) => matrix.itemText(column, item) === wanted);
    }
    items = items.filter(matrix.itemSearch.matcher(settings.q));

    this.findingCounts = new Map();
    for (const finding of items.flatMap((item) => matrix.findingsOf(item))) {
      this.findingCounts.set(finding, (this.findingCounts.get(finding) ?? 0) + 1);
    }
    if (settings.finding) {
      items = items.filter((item) => matrix.findingsOf(item).includes(settings.finding));
    }
    this.matchingItems = items;
  }

  /** Take the figures that Python gave, except those that the filters have changed. */
  #recomputeFigures() {
    const { matrix } = this;
    this.means = matrix.subjects.accuracy;
    this.rates = matrix.items.rate;
    if (!this.hasAllItems) this.means = matrix.subjectMeansOver(this.matchingItems);
    if (!this.hasAllSubjects) this.rates = matrix.itemRatesAmong(this.matchingSubjects);
  }

  /** Take out the rows and columns that the filters have left without any response. */
  #leaveOutEmpty() {
    const { hasAllItems, hasAllSubjects, means, rates } = this;
    const hasRun = (subject) => hasAllItems || means[subject] !== null;
    const wasRun = (item) => hasAllSubjects || rates[item] !== null;
    this.subjects = this.matchingSubjects.filter(hasRun);
    this.itemsWithResponses = this.matchingItems.filter(wasRun);
  }

  /** Fold if asked to, unless that leaves no column, or items are sought by words or finding. */
  #fold(settings) {
    const { itemsWithResponses: items, rates } = this;
    const varied = items.filter((item) => rates[item] !== 0 && rates[item] !== 1);
    // Items that were sought must show, and not hide in a band.
    const isSeeking = settings.q.trim() !== "" || settings.finding !== "";
    if (settings.fold && varied.length > 0 && !isSeeking) {
      this.items = varied;
      this.folded = {
        best: items.filter((item) => rates[item] === 1),
        worst: items.filter((item) => rates[item] === 0),
      };
    } else {
      this.items = [...items];
      this.folded = { best: [], worst: [] };
    }
  }

  /** Sorts are stable, so subjects that tie keep the order of the ranking. */
  #sortSubjects(order) {
    const { name, ability, isByAbility } = this.matrix.subjects;
    const isAsRanked = !order && this.hasAllItems;
    this.isByAbility = isAsRanked ? isByAbility : order === "ability";
    if (order === "name") {
      this.subjects.sort((a, b) => compareNaturally(name[a], name[b]));
    } else if (!isAsRanked) {
      this.subjects.sort(largestFirst(this.isByAbility ? ability : this.means));
    }
  }

  /** Items that tie stay in the usual order: benchmark by benchmark, and each from its easiest. */
  #sortItems(order) {
    const { matrix } = this;
    const { items } = matrix;
    if (!this.hasAllSubjects) {
      this.items.sort(largestFirst(this.rates));
      this.items.sort(smallestFirst((item) => matrix.benchmarkOf(item)));
    }
    this.isSortedByRate = !order;
    if (order === "difficulty") {
      this.items.sort(smallestFirst((item) => items.difficultyRank[item]));
    } else if (order === "tier") {
      this.items.sort(smallestFirst((item) => matrix.tierOf(item)));
    } else if (order === "suspicion") {
      this.items.sort(largestFirst(items.suspicion));
    } else if (order === "id") {
      this.items.sort((a, b) => compareNaturally(items.id[a], items.id[b]));
    }
  }
}

/** Return a comparison for `sort`, by a rising key. */
function smallestFirst(keyOf) {
  return (a, b) => keyOf(a) - keyOf(b);
}

/** Return a comparison that sorts places in `figures` by falling figure, with nulls last. */
function largestFirst(figures) {
  return smallestFirst((index) => {
    if (figures[index] === null) return KEY_OF_UNKNOWN;
    return -Number(figures[index].toFixed(DECIMALS_COMPARED));
  });
}
