// The results of one item test by test, on the review page and in a report's details. It shows
// which tests fail most, the grid of grid.js, and a card on one test at a time.

/* global html, button -- shared/dom.js */
/* global withCommas, counted, joined, compareNaturally -- shared/phrases.js */
/* global TestGrid -- shared/grid.js */
/* exported testsPart */

/**
 * @typedef {Object} Test What is not known is null.
 * @property {string} id
 * @property {?string} text Its input or, if it has no `expected`, its wording.
 * @property {?string} expected The output that passes.
 */

/**
 * @typedef {Object} Attempt One trial of one subject on the item.
 * @property {string} name The subject's name, with the trial if it has several.
 * @property {boolean} passed
 * @property {?string} status How it ended, such as "compile error".
 * @property {?string} reason
 * @property {Object[]} results For each test that it ran: the test's `id` and whether it `passed`,
 *   and for a failure its `output` and `reason`, which are null if they are not known.
 * @property {boolean} [isChosen] Whether the user has selected its subject.
 */

const MOST_TESTS_NAMED = 6;
const MOST_FAILURES_OPEN = 3;
const MOST_ATTEMPTS_NAMED = 4;

/**
 * Return the element for an item's results. An item with a single test gets only that test's card.
 *
 * @param {{tests: Test[], attempts: Attempt[]}} tested
 * @param {string[]} suspectTests The ids of the tests that the audit doubts.
 */
function testsPart(tested, suspectTests) {
  const attempts = inOrderOfShowing(tested.attempts);
  const tests = withOutcomes(tested.tests, attempts).sort((a, b) => compareNaturally(a.id, b.id));
  const card = html("div", { class: "test-card" });
  if (tests.length === 1) {
    card.append(...cardOf(tests[0]));
    return html("div", { class: "tests" }, html("h3", {}, "Its only test"), card);
  }

  const grid = new TestGrid(attempts, tests, showTest);
  const menu = html("select", {}, tests.map(menuEntry));
  menu.addEventListener("change", () => showTest(tests[menu.selectedIndex]));

  function showTest(test) {
    menu.selectedIndex = tests.indexOf(test);
    grid.mark(test);
    grid.reveal(test);
    card.replaceChildren(...cardOf(test));
  }

  const mostFailed = tests.toSorted((a, b) => b.failures.length - a.failures.length);
  const first = firstToShow(mostFailed, suspectTests);
  showTest(first);
  // The grid has no size until the caller has put it on the page.
  queueMicrotask(() => grid.reveal(first));
  return html(
    "div",
    { class: "tests" },
    html("h3", {}, `${counted(attempts.length, "attempt")} on ${counted(tests.length, "test")}`),
    grid.nodes,
    attempts.length > 1 &&
      html("p", { class: "most-failed" }, mostFailedInWords(mostFailed, showTest)),
    html("label", {}, "Show ", menu),
    card,
  );
}

/** Put the selected subject's attempts first, and the others by the share of tests they pass. */
function inOrderOfShowing(attempts) {
  function shareOf({ results, passed }) {
    if (results.length === 0) return passed ? 1 : -1;
    return results.filter((result) => result.passed).length / results.length;
  }

  const best = attempts.toSorted((a, b) => shareOf(b) - shareOf(a));
  return [...best.filter(({ isChosen }) => isChosen), ...best.filter(({ isChosen }) => !isChosen)];
}

/** Give each test `nRun`, and its `failures`, which are results with their `attempt`. */
function withOutcomes(tests, attempts) {
  const testOfId = new Map(tests.map((test) => [test.id, { ...test, nRun: 0, failures: [] }]));
  for (const attempt of attempts) {
    for (const result of attempt.results) {
      const test = testOfId.get(result.id);
      test.nRun += 1;
      if (!result.passed) test.failures.push({ ...result, attempt });
    }
  }
  return [...testOfId.values()];
}

/**
 * Choose among the tests that the selected subject fails, or else those that the audit doubts, or
 * else all. The most failed is taken, and of several such the shortest, being the easiest to check.
 */
function firstToShow(mostFailed, suspectTests) {
  const candidates = [
    mostFailed.filter((test) => test.failures.some(({ attempt }) => attempt.isChosen)),
    mostFailed.filter((test) => suspectTests.includes(test.id)),
    mostFailed,
  ].find((tests) => tests.length > 0);
  const lengthOf = (test) => (test.text ?? "").length + (test.expected ?? "").length;
  const tied = candidates.filter((test) => test.failures.length === candidates[0].failures.length);
  return tied.toSorted((a, b) => lengthOf(a) - lengthOf(b))[0];
}

/** Name the most failed tests, each as a button that shows it, with its number of failures. */
function mostFailedInWords(mostFailed, showTest) {
  const named = mostFailed.filter((test) => test.failures.length > 0).slice(0, MOST_TESTS_NAMED);
  if (named.length === 0) return "Every attempt that ran a test passes it.";
  const phrases = named.map((test, place) => {
    const nFailures = test.failures.length;
    const times = place === 0 ? counted(nFailures, "failure") : withCommas(nFailures);
    const link = button(html("bdi", {}, test.id), () => showTest(test), { class: "link" });
    return [link, ` (${times})`];
  });
  const opening = named.length === 1 ? "The only failed test is " : "The most failed tests are ";
  return [opening, joined(phrases), "."];
}

function menuEntry({ id, nRun, failures }) {
  return html("option", {}, `test ${id}, failed by ${failures.length} of ${nRun}`);
}

/** Return the nodes that show a test, and the ways in which attempts fail it, commonest first. */
function cardOf(test) {
  const ways = Map.groupBy(test.failures, (failure) => failure.output ?? `\0${failure.reason}`);
  const isChosenWay = (failures) => failures.some(({ attempt }) => attempt.isChosen);
  const lines = [...ways.values()]
    .sort((a, b) => isChosenWay(b) - isChosenWay(a) || b.length - a.length)
    .map((failures) => failureLine(test, failures));
  const rare = lines.splice(MOST_FAILURES_OPEN);
  const more = html("summary", {}, `${counted(rare.length, "more way")} of failing it`);
  const parts = [
    html(
      "div",
      { class: "given" },
      test.text !== null && textBox(test.expected === null ? "The test" : "Input", test.text),
      test.expected !== null && textBox("Expected output", test.expected),
    ),
    lines.length === 0 && html("p", {}, "No attempt fails this test."),
    ...lines,
    rare.length > 0 && html("details", {}, more, rare),
  ];
  return parts.filter(Boolean);
}

/** Show one way of failing a test: the output that was given or else the reason, and by whom. */
function failureLine(test, failures) {
  const [{ output, reason }] = failures;
  const attempts = counted(failures.length, "attempt");
  const names = failures.map(({ attempt }) => attempt.name);
  let account;
  if (output) {
    account = textBox(`${attempts} gave`, output);
  } else if (output === "") {
    account = html("p", {}, `${attempts} gave no output.`);
  } else if (reason) {
    account = html("p", {}, `${attempts} failed: `, html("bdi", {}, reason));
  } else {
    const failed = test.expected === null ? "failed" : "did not give the expected output";
    account = html("p", {}, `${attempts} ${failed}. The results record no more than that.`);
  }
  return html("div", { class: "failure" }, account, namesLine(names));
}

/** Name the first few attempts. If there are more, the line opens to name them too. */
function namesLine(names) {
  const isShort = names.length <= MOST_ATTEMPTS_NAMED + 1;
  const isolated = names.map((name) => html("bdi", {}, name));
  if (isShort) return html("p", { class: "voters" }, joined(isolated));
  const others = isolated.splice(MOST_ATTEMPTS_NAMED);
  const summary = html("summary", {}, joined([...isolated, `${withCommas(others.length)} more`]));
  return html("details", { class: "voters" }, summary, joined(others));
}

function textBox(caption, text) {
  const box = html("pre", { dir: "auto", tabindex: 0 }, text);
  return html("figure", {}, html("figcaption", {}, caption), box);
}
