// The grid of tests in an item's details, for an item that is graded by several tests. It has a
// row for each attempt and a column for each test, up to 40 of each, and under it the six commonest
// failures.
//
// irt/present/items/attempt_grid.py chooses the rows and columns by the same rules for the review
// page, so change both together. They are chosen again here so that they follow the filter on
// subjects.
//
// A result is one attempt's outcome on one test, as `Matrix.testsOf` gives it: the test's `id` and
// its wording (`words`), whether the attempt `passed`, and if not `how` it failed, where known.

/* global html -- shared/dom.js */
/* global counted, shortened, compareNaturally -- shared/phrases.js */
/* exported gridPart */

const MOST_GRID_ROWS = 40;
const MOST_GRID_COLUMNS = 40;
const MOST_FAILURES_LISTED = 6;
// Longer texts are cut to these numbers of characters.
const GRID_LENGTHS = { testId: 24, attemptName: 28, testWords: 160, failure: 220 };

/** Return the nodes of an item's grid for the subjects of a View, or null if it has no tests. */
function gridPart(view, item) {
  const attempts = testedAttempts(view, item);
  if (attempts.length === 0) return null;
  const results = attempts.flatMap((attempt) => attempt.results);
  const tests = testsAmong(results);

  const rows = bestAttempts(attempts);
  const columns = mostFailedTests(tests);
  const failures = commonestFailures(results);

  let caption = describeGrid(rows.length, attempts.length, columns.length, tests.length);
  if (failures.length > 0) caption += " The commonest:";
  return [
    gridTable(rows, columns),
    html("p", { class: "voters" }, caption),
    failures.map(failureLine),
  ];
}

/** Return the `name` and the `results` of each attempt at the item that has any results. */
function testedAttempts({ matrix, subjects }, item) {
  const tested = [];
  for (const subject of subjects) {
    const attempts = matrix.attemptsAt(subject, item);
    for (const attempt of attempts) {
      let name = matrix.subjects.name[subject];
      if (attempts.length > 1) name += `, trial ${attempt.trial}`;
      const results = matrix.testsOf(attempt);
      if (results.length > 0) tested.push({ name, results });
    }
  }
  return tested;
}

/** Return the `id`, the `words` and the `passRate` of each test that has a result. */
function testsAmong(results) {
  const resultsByTest = Map.groupBy(results, (result) => result.id);
  return [...resultsByTest].map(([id, resultsOfTest]) => ({
    id,
    words: resultsOfTest[0].words,
    passRate: passRateOf(resultsOfTest),
  }));
}

function passRateOf(results) {
  return results.filter((result) => result.passed).length / results.length;
}

/** Return up to 40 attempts: those that pass the largest share of their tests, best first. */
function bestAttempts(attempts) {
  return attempts
    .toSorted((a, b) => passRateOf(b.results) - passRateOf(a.results))
    .slice(0, MOST_GRID_ROWS);
}

/** Return up to 40 tests: those that are passed least, in the order of their ids. */
function mostFailedTests(tests) {
  return tests
    .toSorted((a, b) => a.passRate - b.passRate)
    .slice(0, MOST_GRID_COLUMNS)
    .sort((a, b) => compareNaturally(a.id, b.id));
}

/**
 * Return the six commonest pairs of a test and a way of failing it, as results with a `count`.
 * A failure that does not say how it failed is not counted.
 */
function commonestFailures(results) {
  const explained = results.filter((result) => result.how);
  const alike = Map.groupBy(explained, (result) => `${result.id}\n${result.how}`);
  return [...alike.values()]
    .map((group) => ({ ...group[0], count: group.length }))
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_FAILURES_LISTED);
}

function gridTable(attempts, tests) {
  const head = html("tr", {}, html("th", { scope: "col" }, "Test"), tests.map(testHeading));
  const rows = attempts.map((attempt) => gridRow(attempt, tests));
  return html(
    "div",
    { class: "grid-of-tests", tabindex: 0, role: "group", "aria-label": "Attempts by tests" },
    html("table", {}, head, rows),
  );
}

function testHeading(test) {
  const id = html("bdi", {}, shortened(test.id, GRID_LENGTHS.testId));
  return html("th", { scope: "col", title: `${test.id} ${test.words}` }, id);
}

function gridRow(attempt, tests) {
  const name = html("bdi", {}, shortened(attempt.name, GRID_LENGTHS.attemptName));
  const cells = tests.map((test) => gridCell(attempt.results.find(({ id }) => id === test.id)));
  return html("tr", {}, html("th", { scope: "row" }, name), cells);
}

function gridCell(result) {
  if (!result) return html("td", {});
  if (result.passed) return html("td", { class: "pass" }, "✓");
  return html("td", { class: "fail", title: result.how || "failed" }, "×");
}

function describeGrid(nRows, nAttempts, nColumns, nTests) {
  let attempts = counted(nAttempts, "attempt");
  if (nRows < nAttempts) attempts = `The best ${nRows} of ${attempts}`;
  let tests = counted(nTests, "test");
  if (nColumns < nTests) tests = `the ${nColumns} most failed of ${tests}`;
  return `${attempts} with a result for each test, on ${tests}. Point at a failure for its reason.`;
}

function failureLine({ id, words, how, count }) {
  let test = `Test ${id}`;
  if (words) test += ` (${shortened(words, GRID_LENGTHS.testWords)})`;
  const text = `${test}: ${shortened(how, GRID_LENGTHS.failure)} ×${count}`;
  return html("p", { class: "voters said", dir: "auto" }, text);
}
