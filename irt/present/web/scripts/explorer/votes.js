// The part of an item's details that lists its choices and the other answers that were given, each
// with its votes: the number of attempts that gave it. The key is the answer that counts as right.
//
// irt/present/items/item_view.py counts votes by the same rules for the review page, so change both
// together. They are counted again here so that they follow the filter on subjects.

/* global html -- shared/dom.js */
/* global withCommas, counted, shortened -- shared/phrases.js */
/* global typeset -- shared/prose.js */
/* exported votesPart, questionWithoutChoices */

// These join the choices of an item into one text in payload.py.
const BETWEEN_CHOICES = "\n\x1e";
const BETWEEN_LABEL_AND_TEXT = "\x1f";
// A key that accepts several answers has this between them.
const BETWEEN_ACCEPTED_ANSWERS = " | ";

// Ways of writing an answer that do not change it. Each pattern's group captures the bare answer,
// and only the first that matches is applied.
const ANSWER_DRESSINGS = [
  /^\(([\p{L}\p{N}_])\)\.?$/u, // (C)
  /^(-?\d*\.\d*[1-9])0+\.?$/u, // 2.50
  /^(.+?)(?:\.0+\.?|\.)$/u, // 18.0 or C.
];

const MOST_OTHER_ANSWERS = 6;
const LONGEST_ANSWER = 200;
const LONGEST_KEY = 2000;

/**
 * Return the nodes that show the answers to an item by the subjects of a View. Every choice is
 * shown, and of the other answers the six most voted and any that the key accepts.
 */
function votesPart(view, item) {
  const { matrix, matchingSubjects } = view;
  const answers = matchingSubjects.flatMap((subject) => matrix.answersAt(subject, item));
  const key = matrix.itemText("key", item);
  const { choices, others } = countVotes(choicesOf(matrix, item), key, answers);
  const shownOthers = others.filter((other, place) => other.isKey || place < MOST_OTHER_ANSWERS);
  const nNotShown = others.length - shownOthers.length;

  const lines = [];
  for (const choice of choices) {
    lines.push(voteLine(choice, typeset(choice.text), answers.length));
  }
  for (const other of shownOthers) {
    const text = shortened(other.text, other.isKey ? LONGEST_KEY : LONGEST_ANSWER);
    lines.push(voteLine(other, text, answers.length));
  }
  return [
    lines.length > 0 && html("ul", { class: "answers", "aria-label": "Answers and votes" }, lines),
    answers.length > 0 && votesCaption(view, item, answers.length, nNotShown),
  ];
}

/** Return an item's text without its choices, which a harness's prompt may list as "A. ...". */
function questionWithoutChoices(matrix, item) {
  const lines = choicesOf(matrix, item).map((choice) => `\n${choice.label}. ${choice.text}`);
  return matrix.itemText("text", item).replaceAll(lines.join(""), "");
}

function choicesOf(matrix, item) {
  const records = matrix.itemText("choices", item).split(BETWEEN_CHOICES);
  return records
    .filter((record) => record !== "")
    .map((record) => {
      const [label, text] = record.split(BETWEEN_LABEL_AND_TEXT);
      return { label, text };
    });
}

/**
 * Count the answers, and mark those that the key accepts.
 *
 * An answer votes for the choice that it names. The `others`, which name none, are grouped by
 * their normal form and come most voted first. If nothing matches the key, it is added to them.
 * Each of the `choices` and `others` has a `label`, a `text`, its `votes` and `isKey`.
 */
function countVotes(plainChoices, key, answers) {
  const choices = plainChoices.map((choice) => ({ ...choice, votes: 0, isKey: false }));
  // The whole key is tried as well as its parts, since one answer may itself hold the separator.
  const keyForms = key ? [key, ...key.split(BETWEEN_ACCEPTED_ANSWERS)].map(normalForm) : [];
  for (const form of keyForms) {
    const choice = choiceNamedBy(form, choices);
    if (choice) choice.isKey = true;
  }

  const others = [];
  for (const [form, spellings] of Map.groupBy(answers, normalForm)) {
    const choice = choiceNamedBy(form, choices);
    if (choice) {
      choice.votes += spellings.length;
    } else {
      const text = commonestSpelling(spellings);
      others.push({ label: "", text, votes: spellings.length, isKey: keyForms.includes(form) });
    }
  }
  const isKeyListed = [...choices, ...others].some((answer) => answer.isKey);
  if (key && !isKeyListed) others.push({ label: "", text: key, votes: 0, isKey: true });
  others.sort((a, b) => b.votes - a.votes);
  return { choices, others };
}

/** Return the form in which "(C)", "c." and "C" are one answer, as are "18.0" and "18". */
function normalForm(answer) {
  const trimmed = answer.trim();
  const dressing = ANSWER_DRESSINGS.find((pattern) => pattern.test(trimmed));
  const bare = dressing ? trimmed.replace(dressing, "$1") : trimmed;
  // Going through upper case also makes "ß" equal to "ss", as Python's `casefold` does.
  return bare.toUpperCase().toLowerCase();
}

/** Find the choice that an answer in normal form names: by its label, or else by its text. */
function choiceNamedBy(form, choices) {
  const byLabel = choices.find((choice) => normalForm(choice.label) === form);
  return byLabel ?? choices.find((choice) => normalForm(choice.text) === form);
}

/** Return the spelling that was used most, and of several such the one that was used first. */
function commonestSpelling(spellings) {
  const groups = [...Map.groupBy(spellings, (spelling) => spelling).values()];
  const [largest] = groups.sort((a, b) => b.length - a.length);
  return largest[0];
}

function voteLine({ label, votes, isKey }, content, nAnswers) {
  const answer = html("div", {}, html("span", { class: "said", dir: "auto" }, content));
  if (isKey) answer.append(" ", html("span", { class: "tag key" }, "key"));
  const line = html(
    "li",
    { class: isKey ? "good" : "" },
    html("b", { class: "label" }, label),
    answer,
  );
  if (nAnswers > 0) {
    const bar = html("span", { style: `width: ${(100 * votes) / nAnswers}%` });
    line.append(html("span", { class: "votes" }, bar));
    line.append(html("span", { class: "n" }, withCommas(votes)));
  }
  return line;
}

function votesCaption(view, item, nAnswers, nNotShown) {
  const { matrix, matchingSubjects } = view;
  const attempts = matchingSubjects.flatMap((subject) => matrix.attemptsAt(subject, item));
  const nUnanswered = attempts.length - nAnswers;
  const whose = view.hasAllSubjects ? "" : ", from these subjects";
  const sentences = [`${counted(nAnswers, "answer")} in all${whose}.`];
  if (nUnanswered > 0) sentences.push(`${counted(nUnanswered, "other attempt")} had no answer.`);
  if (nNotShown > 0) sentences.push(`The list leaves out ${counted(nNotShown, "rarer answer")}.`);
  return html("p", { class: "voters" }, sentences.join(" "));
}
