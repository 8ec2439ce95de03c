// The part of the details that tells of one cell: the selected subject's attempts at the item.
// Subjects and items are numbers, and attempts are as `Matrix.attemptsAt` gives them.
//
// `matrix.unitsOf(item)` is false for an item that is passed or failed, and otherwise the scale on
// which it is scored.

/* global html -- shared/dom.js */
/* global percent, withCommas, counted, joined, shortened, compareNaturally
   -- shared/phrases.js */
/* exported attemptsPart, outcomeSwatch, isWebAddress */

const LONGEST_SUBJECT_ID = 300;
const MOST_FAILED_TESTS_NAMED = 100;
const LONGEST_TEST_ID = 60;

/** Say whether an address is fit to link to. Any other kind could run a script. */
function isWebAddress(url) {
  return /^https?:\/\//i.test(url);
}

/** Return a square in the colour of an outcome, or null for a score, whose colours are a ramp. */
function outcomeSwatch(matrix, item, outcome) {
  return matrix.unitsOf(item) ? null : html("i", { class: outcome.kind });
}

/**
 * Show a subject's outcome on the item. Under it each attempt has a line if more is known of it
 * than its result, or if there are several whose order is known.
 */
function attemptsPart(matrix, subject, item) {
  const attempts = matrix.attemptsAt(subject, item);
  const outcome = matrix.outcomeAt(subject, item);
  const hasTests = attempts.some((attempt) => matrix.testsOf(attempt).length > 0);
  const isNumbered = attempts.length > 1 && (matrix.hasTrialOrder || hasTests);
  const lines = [];
  for (const attempt of attempts) {
    const particulars = [
      ...attemptParticulars(attempt, matrix.itemText("url", item)),
      ...failedTestsLine(matrix.testsOf(attempt)),
      ...ownColumnsLines(matrix.ownColumnsOf(attempt)),
    ];
    if (isNumbered || particulars.length > 0) {
      const number = isNumbered ? `Trial ${attempt.trial}: ` : "";
      lines.push(html("li", {}, number, attemptResult(matrix, item, attempt), particulars));
    }
  }
  const swatch = outcomeSwatch(matrix, item, outcome);
  const isSaidInLine = attempts.length === 1 && lines.length === 1;
  if (isSaidInLine && swatch) lines[0].prepend(swatch);
  return html(
    "div",
    { class: "attempts" },
    html("h3", {}, html("bdi", {}, shortened(matrix.subjects.id[subject], LONGEST_SUBJECT_ID))),
    !isSaidInLine && html("p", {}, swatch, outcome.words),
    lines.length > 0 && html("ol", { tabindex: 0, "aria-label": "Attempts" }, lines),
  );
}

function attemptResult(matrix, item, attempt) {
  if (matrix.unitsOf(item)) return `score ${matrix.formatShare(attempt.share, 1, item)}`;
  return attempt.passed ? "correct" : "incorrect";
}

/**
 * Return the nodes that follow an attempt's result. Its `score` is its partial credit, from 0 to 1.
 * `sourceUrl` is the item's own address, which has a link already.
 */
function attemptParticulars(attempt, sourceUrl) {
  const { passed, status, score, answer, confidence, keyProbability, url, reason } = attempt;
  const nodes = [];
  if (status && !passed) nodes.push(` (${status})`);
  if (score !== null) nodes.push(`, score ${percent(score)}`);
  if (answer) nodes.push(", answered ", html("bdi", {}, `“${answer}”`));
  if (confidence) nodes.push(`, with ${confidence} confidence`);
  if (keyProbability && !passed) nodes.push(` (${keyProbability} for the key)`);
  if (isWebAddress(url) && url !== sourceUrl) {
    nodes.push(" ", html("a", { href: url, target: "_blank", rel: "noopener" }, "Transcript ↗"));
  }
  if (reason) nodes.push(html("pre", { dir: "auto" }, reason));
  return nodes;
}

/** Return a line that names the tests that an attempt failed, or no line if it failed none. */
function failedTestsLine(results) {
  const failed = results.filter((result) => !result.passed).map((result) => result.id);
  if (failed.length === 0 || results.length === 1) return [];
  const tests = counted(results.length, "test");
  const attributes = { class: "failed-tests" };
  if (failed.length === results.length) return [html("div", attributes, `It fails all ${tests}.`)];

  const ids = failed.sort(compareNaturally).slice(0, MOST_FAILED_TESTS_NAMED);
  const named = ids.map((id) => html("bdi", {}, shortened(id, LONGEST_TEST_ID)));
  if (ids.length < failed.length) named.push(`${withCommas(failed.length - ids.length)} more`);
  const opening = `It fails ${withCommas(failed.length)} of ${tests}: `;
  return [html("div", attributes, opening, joined(named), ".")];
}

function ownColumnsLines(columns) {
  return columns.map(({ name, text }) =>
    html("div", { class: "own-column" }, html("bdi", {}, name), ": ", html("bdi", {}, text)),
  );
}
