// The grid of one item's attempts by its tests, with a row for each attempt and a column for each
// test. tests.js describes the Attempts and Tests, and puts the grid in its place.

/* global html, button -- shared/dom.js */
/* global counted, shortened -- shared/phrases.js */
/* exported TestGrid */

// A grid starts with about this many cells, or with FEWEST_FIRST_ROWS rows if that is more.
const MOST_FIRST_CELLS = 4000;
const FEWEST_FIRST_ROWS = 20;
const LONGEST_TEST_HEADING = 16;
const LONGEST_LEVEL_HEADING = 3; // Longer ids are written upright, to keep the columns narrow.
const LONGEST_ENDING = 200;

/** A table that scrolls under its headings. `nodes` holds it, and a button if rows are left out. */
class TestGrid {
  /**
   * @param {Attempt[]} attempts In the order of the rows.
   * @param {Test[]} tests In the order of the columns.
   * @param {function(Test)} chooseTest Is called with a test whose column is clicked.
   */
  constructor(attempts, tests, chooseTest) {
    this.tests = tests;
    this.headings = tests.map(testHeading);
    const isUpright = tests.some((test) => test.id.length > LONGEST_LEVEL_HEADING);
    const headRow = html("tr", {}, html("th", { scope: "col" }, "Test"), this.headings);
    this.body = html("tbody", {});
    const head = html("thead", { class: isUpright ? "upright" : "" }, headRow);
    const attributes = { tabindex: 0, role: "group", "aria-label": "Attempts by tests" };
    this.box = html("div", { class: "grid-of-tests", ...attributes }, html("table", {}, head));
    head.after(this.body);
    this.box.addEventListener("click", (event) => {
      const cell = event.target.closest("th, td");
      const isOfOneTest = cell?.cellIndex > 0 && !cell.classList.contains("untested");
      if (isOfOneTest) chooseTest(tests[cell.cellIndex - 1]);
    });

    const nFirst = Math.max(Math.floor(MOST_FIRST_CELLS / tests.length), FEWEST_FIRST_ROWS);
    this.#addRows(attempts.slice(0, nFirst));
    this.nodes = [this.box];
    if (attempts.length > nFirst) this.nodes.push(this.#makeShowAll(attempts, nFirst));
  }

  /** Mark a test's column. */
  mark(test) {
    for (const [column, heading] of this.headings.entries()) {
      heading.classList.toggle("chosen", this.tests[column] === test);
    }
  }

  /** Scroll sideways until a test's column is in sight, beside the names. */
  reveal(test) {
    const heading = this.headings[this.tests.indexOf(test)].getBoundingClientRect();
    const names = this.box.querySelector("th").getBoundingClientRect();
    const right = names.left + this.box.clientWidth;
    if (heading.left < names.right || heading.right > right) {
      this.box.scrollLeft += heading.left - (names.right + right) / 2;
    }
  }

  #addRows(attempts) {
    for (const attempt of attempts) this.body.append(attemptRow(attempt, this.tests));
  }

  #makeShowAll(attempts, nShown) {
    const showAll = () => {
      this.#addRows(attempts.slice(nShown));
      this.box.focus({ preventScroll: true });
      line.remove();
    };
    const words = `Show all ${counted(attempts.length, "attempt")}`;
    const line = html("p", { class: "voters" }, button(words, showAll, { class: "link" }));
    return line;
  }
}

function testHeading(test) {
  const id = html("bdi", {}, shortened(test.id, LONGEST_TEST_HEADING));
  return html("th", { scope: "col", title: test.id }, id);
}

function attemptRow(attempt, tests) {
  const name = html("th", { scope: "row" }, html("bdi", {}, attempt.name));
  const resultOfTest = new Map(attempt.results.map((result) => [result.id, result]));
  const cells =
    attempt.results.length > 0
      ? tests.map((test) => resultCell(resultOfTest.get(test.id)))
      : html("td", { class: "untested", colspan: tests.length }, endingOf(attempt));
  return html("tr", attempt.isChosen ? { "aria-current": true } : {}, name, cells);
}

function resultCell(result) {
  if (!result) return html("td", {});
  return html("td", { class: result.passed ? "pass" : "fail" }, result.passed ? "✓" : "×");
}

/** Say how an attempt ended that has no result for each test, as one that did not compile. */
function endingOf({ passed, status, reason }) {
  const ending = passed ? "passed" : status || reason || "failed";
  return html("bdi", {}, shortened(ending, LONGEST_ENDING));
}
