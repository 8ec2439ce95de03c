// The details of the selected item, and of the selected subject's attempts at it. This file puts
// their parts together, and panel.js shows them. Counts and rates are of the subjects that the
// View's filters leave. Subjects and items are numbers, as in report/matrix.js.
//
// `matrix.unitsOf(item)` is false for an item that is passed or failed, and otherwise the scale on
// which it is scored.

/* global html, button -- shared/dom.js */
/* global twoPlaces, withCommas, counted, shortened -- shared/phrases.js */
/* global range -- shared/numbers.js */
/* global typeset, makeOpenable -- shared/prose.js */
/* global testsPart -- shared/tests.js */
/* global NONE -- report/matrix.js */
/* global List -- report/lists.js */
/* global findingTag -- report/columns.js */
/* global votesPart, questionWithoutChoices -- explorer/votes.js */
/* global testedAttempts -- explorer/tested.js */
/* global attemptsPart, outcomeSwatch, isWebAddress -- explorer/attempts.js */
/* global curvePart -- explorer/curve.js */
/* exported detailsOf */

const TAGGED_COLUMNS = ["benchmark", "tier", "split", "group"];
// Longer texts are cut to these numbers of characters.
const DETAILS_LENGTHS = { id: 300, tag: 60, name: 200 };
const SUBJECTS_PER_PAGE = 15;

/** The ListState of the list of subjects. It outlasts the details, which each selection remakes. */
let stateOfSubjects;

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
  const tested = testedAttempts(matrix, view.matchingSubjects, item, subject);
  const details = html(
    "div",
    {},
    titlePart(matrix, item),
    subject !== NONE && attemptsPart(matrix, subject, item),
    question || html("p", { class: "muted" }, "This report does not have the item's text."),
    votesPart(view, item),
    sourceLinkPart(matrix, item),
    auditPart(view, item),
    tested && testsPart(tested, matrix.suspectTestsOf(item)),
    figuresPart(view, item),
    matrix.items.curve && curvePart(view, subject, item),
    subjectsPart(view, item, chooseSubject),
  );
  if (question) makeOpenable(question);
  return details;
}

function titlePart(matrix, item) {
  const id = html("bdi", { class: "id" }, shortened(matrix.items.id[item], DETAILS_LENGTHS.id));
  const tags = [];
  for (const column of TAGGED_COLUMNS) {
    const value = shortened(matrix.itemText(column, item), DETAILS_LENGTHS.tag);
    if (value) tags.push(html("bdi", { class: "tag" }, `${column} ${value}`));
  }
  return html("h2", {}, id, tags, matrix.findingsOf(item).map(findingTag));
}

function sourceLinkPart(matrix, item) {
  const url = matrix.itemText("url", item);
  if (!isWebAddress(url)) return null;
  return html("p", {}, html("a", { href: url, rel: "noopener" }, "Source ↗"));
}

/**
 * Show why the audit lists the item, and the opinions of any language models that judged it. The
 * audit is always of all subjects, whatever the filters.
 */
function auditPart({ matrix, hasAllSubjects }, item) {
  const remark = (text) => text && html("p", { class: "muted said", dir: "auto" }, text);
  let reason = matrix.itemText("reason", item);
  if (reason && !hasAllSubjects) reason += " (The audit looks at all subjects.)";
  const opinions = remark(matrix.itemText("opinions", item));
  const summary = remark(matrix.itemText("opinionSummary", item));
  if (!summary) return [remark(reason), opinions];
  const folded = html("details", {}, html("summary", {}, "Each judge's opinion"), opinions);
  return [remark(reason), summary, folded];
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
  return [{ name: "difficulty", text: `somewhere ${bound}` }];
}

/** List the View's subjects that ran the item, with the best outcome first. */
function subjectsPart({ matrix, matchingSubjects }, item, chooseSubject) {
  const outcomes = matchingSubjects
    .map((subject) => ({ subject, ...matrix.outcomeAt(subject, item) }))
    .filter((outcome) => outcome.share !== null)
    .sort((a, b) => b.share - a.share);
  const root = html("div", { class: "subjects" });
  new List(root, {
    title: "Subjects on this item",
    columns: outcomeColumns(matrix, item, outcomes, chooseSubject),
    length: outcomes.length,
    page: SUBJECTS_PER_PAGE,
    state: stateOfSubjects,
    onChange: (state) => (stateOfSubjects = state),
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
