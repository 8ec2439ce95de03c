// The details of the selected item, and of the selected subject's attempts at it. This file puts
// their parts together, and panel.js shows them. Counts and rates are of the subjects that the
// View's filters leave. Subjects and items are numbers, as in report/matrix.js.
//
// `matrix.unitsOf(item)` is false for an item that is passed or failed, and otherwise the scale on
// which it is scored.

/* global html, button -- shared/dom.js */
/* global percent, twoPlaces, withCommas, counted, shortened -- shared/phrases.js */
/* global range -- shared/numbers.js */
/* global typeset, makeOpenable -- shared/prose.js */
/* global NONE -- report/matrix.js */
/* global List -- report/lists.js */
/* global flagTag -- report/columns.js */
/* global votesPart, questionWithoutChoices -- explorer/votes.js */
/* global gridPart -- explorer/grid.js */
/* global curvePart -- explorer/curve.js */
/* exported detailsOf, outcomeSwatch */

const TAGGED_COLUMNS = ["benchmark", "tier", "split", "group"];
// Longer texts are cut to these numbers of characters.
const DETAILS_LENGTHS = { id: 300, tag: 60, name: 200 };
const SUBJECTS_PER_PAGE = 15;
// Any other kind of address could run a script.
const WEB_ADDRESS = /^https?:\/\//i;

/**
 * Return an element with all that is known of an item.
 *
 * @param {View} view
 * @param {{subject: number, item: number}} selection Its subject may be NONE.
 * @param {function(number)} chooseSubject Is called with a subject whose name is clicked.
 */
function detailsOf(view, { subject, item }, chooseSubject) {
  const { matrix } = view;
  const text = questionWithoutChoices(matrix, item);
  const question = text && html("p", { class: "text", dir: "auto" }, typeset(text));
  const details = html(
    "div",
    {},
    titlePart(matrix, item),
    subject !== NONE && attemptsPart(matrix, subject, item),
    question || html("p", { class: "muted" }, "This report has no text for the item."),
    votesPart(view, item),
    sourceLinkPart(matrix, item),
    auditPart(view, item),
    gridPart(view, item),
    figuresPart(view, item),
    matrix.items.curve && curvePart(view, subject, item),
    subjectsPart(view, item, chooseSubject),
  );
  if (question) makeOpenable(question);
  return details;
}

/** Return a square in the colour of an outcome, or null for a score, whose colours are a ramp. */
function outcomeSwatch(matrix, item, outcome) {
  return matrix.unitsOf(item) ? null : html("i", { class: outcome.kind });
}

function titlePart(matrix, item) {
  const id = html("bdi", { class: "id" }, shortened(matrix.items.id[item], DETAILS_LENGTHS.id));
  const tags = [];
  for (const column of TAGGED_COLUMNS) {
    const value = shortened(matrix.itemText(column, item), DETAILS_LENGTHS.tag);
    if (value) tags.push(html("bdi", { class: "tag" }, `${column} ${value}`));
  }
  return html("h2", {}, id, tags, matrix.flagsOf(item).map(flagTag));
}

/**
 * Show a subject's outcome on the item. Under it each attempt has a line if it has a score, an
 * answer, a confidence, a transcript, a reason or the status of a failure, or if there are several
 * whose order is known.
 */
function attemptsPart(matrix, subject, item) {
  const attempts = matrix.attemptsAt(subject, item);
  const outcome = matrix.outcomeAt(subject, item);
  const isNumbered = attempts.length > 1 && matrix.hasTrialOrder;
  const lines = [];
  for (const attempt of attempts) {
    const particulars = attemptParticulars(attempt, matrix.itemText("url", item));
    if (isNumbered || particulars.length > 0) {
      const number = isNumbered ? `Trial ${attempt.trial}: ` : "";
      lines.push(html("li", {}, number, attemptResult(matrix, item, attempt), particulars));
    }
  }
  return html(
    "div",
    { class: "attempts" },
    html("h3", {}, html("bdi", {}, shortened(matrix.subjects.id[subject], DETAILS_LENGTHS.id))),
    html("p", {}, outcomeSwatch(matrix, item, outcome), outcome.words),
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
  if (WEB_ADDRESS.test(url) && url !== sourceUrl) {
    nodes.push(" ", html("a", { href: url, target: "_blank", rel: "noopener" }, "Transcript ↗"));
  }
  if (reason) nodes.push(html("pre", { dir: "auto" }, reason));
  return nodes;
}

function sourceLinkPart(matrix, item) {
  const url = matrix.itemText("url", item);
  if (!WEB_ADDRESS.test(url)) return null;
  return html("p", {}, html("a", { href: url, rel: "noopener" }, "Source ↗"));
}

/**
 * Show why the audit flags the item, and the opinions of any language models that judged it. The
 * audit is always of all subjects, whatever the filters.
 */
function auditPart(view, item) {
  let reason = view.matrix.itemText("reason", item);
  if (reason && !view.hasAllSubjects) reason = `Among all subjects: ${reason}`;
  const remarks = [reason, view.matrix.itemText("opinions", item)];
  return remarks.map((remark) => remark && html("p", { class: "muted said", dir: "auto" }, remark));
}

function figuresPart(view, item) {
  const figures = [rateFigure(view, item), ...fittedFigures(view.matrix, item)];
  const entries = figures.map(({ name, text }) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, text)),
  );
  return html("dl", {}, entries);
}

function rateFigure(view, item) {
  const { matrix } = view;
  const isRepeatedBy = (subject) => matrix.trials[matrix.cellIndex(subject, item)] > 1;
  let name = matrix.rateName(item);
  if (range(matrix.nSubjects).some(isRepeatedBy)) name += " over all attempts";
  if (!view.hasAllSubjects) name += " of these subjects";
  return { name, text: matrix.formatShare(view.rates[item], 0, item) };
}

/**
 * Return an item's fitted difficulty, with its interval, and its discrimination. An item that all
 * or none pass has only a bound on its difficulty.
 */
function fittedFigures({ items }, item) {
  if (!items.difficulty) return [];
  const difficulty = items.difficulty[item];
  const lower = items.lower[item];
  const upper = items.upper[item];
  if (difficulty !== null) {
    const interval = `${twoPlaces(lower)} to ${twoPlaces(upper)}`;
    return [
      { name: "difficulty", text: `${twoPlaces(difficulty)} (${interval})` },
      { name: "discrimination", text: twoPlaces(items.discrimination[item]) },
    ];
  }
  if (lower === null && upper === null) return [];
  const bound = lower === null ? `below ${twoPlaces(upper)}` : `above ${twoPlaces(lower)}`;
  return [{ name: "difficulty", text: `not measured; somewhere ${bound}` }];
}

/** List the View's subjects that ran the item, with the best outcome first. */
function subjectsPart({ matrix, subjects }, item, chooseSubject) {
  const outcomes = subjects
    .map((subject) => ({ subject, ...matrix.outcomeAt(subject, item) }))
    .filter((outcome) => outcome.share !== null)
    .sort((a, b) => b.share - a.share);
  const root = html("div", { class: "subjects" });
  new List(root, {
    title: "Subjects on this item",
    columns: outcomeColumns(matrix, item, outcomes, chooseSubject),
    length: outcomes.length,
    page: SUBJECTS_PER_PAGE,
  });
  return [html("h3", {}, describeOutcomes(matrix, item, outcomes)), root];
}

function outcomeColumns(matrix, item, outcomes, chooseSubject) {
  const nameAt = (row) => matrix.subjects.name[outcomes[row].subject];

  function nameButton(row) {
    const name = html("bdi", {}, shortened(nameAt(row), DETAILS_LENGTHS.name));
    return button(name, () => chooseSubject(outcomes[row].subject), { class: "link" });
  }

  function distinctAnswers(row) {
    return [...new Set(matrix.answersAt(outcomes[row].subject, item))].join("; ");
  }

  function confidences(row) {
    const attempts = matrix.attemptsAt(outcomes[row].subject, item);
    return attempts.flatMap((attempt) => attempt.confidence || []).join("; ");
  }

  const columns = [
    { heading: "Subject", kind: "name", text: nameAt, cell: nameButton },
    {
      heading: "Outcome",
      kind: "words",
      text: (row) => outcomes[row].words,
      value: (row) => outcomes[row].share,
      cell: (row) => [outcomeSwatch(matrix, item, outcomes[row]), outcomes[row].words],
    },
  ];
  if (matrix.attempts.answer) {
    columns.push({ heading: "Answer", kind: "words", text: distinctAnswers });
  }
  if (matrix.attempts.confidence) {
    columns.push({ heading: "Confidence", kind: "words", text: confidences });
  }
  return columns;
}

function describeOutcomes(matrix, item, outcomes) {
  const subjects = counted(outcomes.length, "subject");
  if (matrix.unitsOf(item)) return `The scores of ${subjects}`;
  const nSolved = outcomes.filter((outcome) => outcome.kind === "correct").length;
  const nPartly = outcomes.filter((outcome) => outcome.kind === "partly").length;
  const solved = `Solved by ${withCommas(nSolved)} of ${subjects}`;
  return nPartly > 0 ? `${solved}, and partly by ${withCommas(nPartly)}` : solved;
}
