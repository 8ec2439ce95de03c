// An item's choices and the other answers given, each with its votes. The rules are item_view.py's,
// and a test holds the two together. They are applied here so that votes follow the filters.
const MOST_OTHER_ANSWERS = 6;
const normalForm = (answer) => answer.trim().replace(/^\(([\p{L}\p{N}_])\)$|^(.+?)\.0*$|^(-?\d*\.\d*[1-9])0+$/u, "$1$2$3").toUpperCase().toLowerCase();

function choicesOf(matrix, item) {
  const records = textOf(matrix.items.choices, item).split("\n\x1e").filter(Boolean);
  return records.map((record) => record.split("\x1f")).map(([label, text]) => ({ label, text, votes: 0 }));
}

// Logs have the choices at the end of the text too.
const withoutChoices = (text, choices) => text.replaceAll(choices.map((one) => `\n${one.label}. ${one.text}`).join(""), "");

const answersOf = (matrix, subject, item) => matrix.attemptsAt(subject, item).map(({ answer }) => answer).filter(Boolean);

// The spelling that most used, and of those the first.
const commonest = (spellings) => [...Map.groupBy(spellings, String).values()].sort((a, b) => b.length - a.length)[0][0];

function tally(choices, key, answers) {
  const chosen = (form) => choices.find(({ label }) => normalForm(label) === form) ?? choices.find(({ text }) => normalForm(text) === form);
  const keys = key ? [key, ...key.split(" | ")].map(normalForm) : [];
  for (const choice of keys.map(chosen).filter(Boolean)) choice.isKey = true;
  const others = [];
  for (const [form, same] of Map.groupBy(answers, normalForm)) {
    const choice = chosen(form);
    if (choice) choice.votes += same.length;
    else others.push({ label: "", text: commonest(same), votes: same.length, isKey: keys.includes(form) });
  }
  if (key && ![...choices, ...others].some(({ isKey }) => isKey)) others.push({ label: "", text: key, votes: 0, isKey: true });
  return others.sort((a, b) => b.votes - a.votes);
}

function votesPart({ matrix, subjects, hasAllSubjects }, item) {
  const [choices, answers] = [choicesOf(matrix, item), subjects.flatMap((subject) => answersOf(matrix, subject, item))];
  const others = tally(choices, textOf(matrix.items.key, item), answers);
  const shown = others.filter(({ isKey }, k) => isKey || k < MOST_OTHER_ANSWERS);
  const line = ({ label, text, votes, isKey }, k) =>
    html(
      "li",
      { class: isKey ? "good" : "" },
      html("b", { class: "label" }, label),
      html(
        "div",
        {},
        html("span", { class: "said", dir: "auto" }, k < choices.length ? prose(text) : shortened(text, isKey ? 2000 : 200)),
        isKey && [" ", html("span", { class: "tag key" }, "key")],
      ),
      answers.length > 0 && [
        html("span", { class: "votes" }, html("span", { style: `width: ${(100 * votes) / answers.length}%` })),
        html("span", { class: "n" }, votes.toLocaleString("en")),
      ],
    );
  const whose = hasAllSubjects ? "" : " by these subjects";
  const blanks = subjects.reduce((n, subject) => n + matrix.attemptsAt(subject, item).length, 0) - answers.length;
  const none = blanks > 0 ? ` ${counted(blanks, "other attempt")} had no answer.` : "";
  const cut = others.length > shown.length ? ` Not shown: ${counted(others.length - shown.length, "rarer answer")}.` : "";
  return [
    choices.length + shown.length > 0 && html("ul", { class: "answers", "aria-label": "Answers and votes" }, [...choices, ...shown].map(line)),
    answers.length > 0 && html("p", { class: "voters" }, `Of ${counted(answers.length, "answer")}${whose}.${none}${cut}`),
  ];
}
