// What is known of an item and, if `subject` is not -1, of that subject's attempts at it.
function detailsOf(view, { subject, item }, chooseSubject) {
  const { matrix } = view;
  const known = (name) => textOf(matrix.items[name], item);
  const tags = ["benchmark", "tier", "split", "group"].filter(known);
  const [text, url] = [withoutChoices(known("text"), choicesOf(matrix, item)), known("url")];
  const question = text && html("p", { class: "text", dir: "auto" }, prose(text));
  const remark = (said) => html("p", { class: "muted said", dir: "auto" }, said);
  const parts = html(
    "div",
    {},
    html(
      "h2",
      {},
      html("bdi", { class: "id" }, shortened(matrix.items.id[item], 300)),
      tags.map((name) => html("bdi", { class: "tag" }, `${name} ${shortened(known(name), 60)}`)),
      matrix.flagsOf(item).map(flagTag),
    ),
    subject >= 0 && attemptsPart(matrix, subject, item),
    question || html("p", { class: "muted" }, "This report has no text for the item."),
    votesPart(view, item),
    /^https?:\/\//.test(url) && html("p", {}, html("a", { href: url, rel: "noopener" }, "Source ↗")),
    known("reason") && remark((view.hasAllSubjects ? "" : "Among all subjects: ") + known("reason")),
    known("opinions") && remark(known("opinions")),
    gridPart(view, item),
    figuresPart(view, item),
    matrix.items.curve && curvePart(view, subject, item),
    subjectsPart(view, item, chooseSubject),
  );
  if (question) makeOpenable(question);
  return parts;
}

function attemptsPart(matrix, subject, item) {
  const attempts = matrix.attemptsAt(subject, item);
  const { kind, words } = matrix.outcomeAt(subject, item);
  const lines = attempts.map(({ trial, share, passed, status, score, answer, reason }) => {
    const outcome = matrix.scaleOf(item) ? `score ${matrix.shown(share, 1, item)}` : passed ? "correct" : "incorrect";
    const further = [
      status && !passed && ` (${status})`,
      score !== null && `, score ${percent(score)}`,
      ...(answer ? [", answered ", html("bdi", {}, `“${answer}”`)] : []),
      reason && html("pre", { dir: "auto" }, reason),
    ].filter(Boolean);
    const start = attempts.length > 1 && matrix.hasTrialOrder ? `Trial ${trial}: ` : "";
    return (start || further.length > 0) && html("li", {}, start, outcome, further);
  });
  return html(
    "div",
    { class: "attempts" },
    html("h3", {}, html("bdi", {}, shortened(matrix.subjects.id[subject], 300))),
    html("p", {}, !matrix.scaleOf(item) && html("i", { class: kind }), words),
    lines.some(Boolean) && html("ol", { tabindex: 0, "aria-label": "Attempts" }, lines),
  );
}

function subjectsPart({ matrix, subjects }, item, choose) {
  const outcomes = new Map(subjects.map((subject) => [subject, matrix.outcomeAt(subject, item)]));
  const ran = subjects.filter((subject) => outcomes.get(subject).share !== null);
  ran.sort((a, b) => outcomes.get(b).share - outcomes.get(a).share);
  const [name, outcome] = [(row) => matrix.subjects.name[ran[row]], (row) => outcomes.get(ran[row])];
  const columns = [
    { heading: "Subject", kind: "name", text: name, cell: (row) => button(html("bdi", {}, shortened(name(row), 200)), () => choose(ran[row]), { class: "link" }) },
    {
      heading: "Outcome",
      kind: "words",
      text: (row) => outcome(row).words,
      value: (row) => outcome(row).share,
      cell: (row) => [!matrix.scaleOf(item) && html("i", { class: outcome(row).kind }), outcome(row).words],
    },
  ];
  if (matrix.attempts.answer) columns.push({ heading: "Answer", kind: "words", text: (row) => [...new Set(answersOf(matrix, ran[row], item))].join("; ") });
  const root = html("div", { class: "subjects" });
  new List(root, { title: "Subjects on this item", columns, length: ran.length, page: 15 });
  const n = (kind) => ran.filter((subject) => outcomes.get(subject).kind === kind).length.toLocaleString("en");
  const partly = n("partly") === "0" ? "" : `, and partly by ${n("partly")}`;
  const all = counted(ran.length, "subject");
  return [html("h3", {}, matrix.scaleOf(item) ? `The scores of ${all}` : `Solved by ${n("correct")} of ${all}${partly}`), root];
}

function figuresPart({ matrix, rates, hasAllSubjects }, item) {
  const { items } = matrix;
  const pooled = matrix.subjects.id.some((_, subject) => matrix.trials[subject * matrix.width + item] > 1) ? " over all attempts" : "";
  const figures = [[matrix.rateName(item) + pooled + (hasAllSubjects ? "" : " of these subjects"), matrix.shown(rates[item], 0, item)]];
  if (items.difficulty) {
    const [middle, lower, upper] = [items.difficulty, items.lower, items.upper].map((values) => values[item]);
    if (middle !== null) {
      figures.push(["difficulty", `${signed(middle)} (${signed(lower)} to ${signed(upper)})`], ["discrimination", signed(items.discrimination[item])]);
    } else if (lower !== null || upper !== null) {
      figures.push(["difficulty", lower === null ? `not measured; somewhere below ${signed(upper)}` : `not measured; somewhere above ${signed(lower)}`]);
    }
  }
  return html("dl", {}, figures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

function curvePart({ matrix, subjects: shown }, subject, item) {
  const { curveAbilities: points, items, subjects } = matrix;
  const x = (ability) => 40 + (330 * (ability - points[0])) / (points.at(-1) - points[0]);
  const y = (chance) => 150 - 138 * chance;
  const line = points.map((ability, k) => `${x(ability)},${y(items.curve[item * points.length + k] / 255)}`);
  const dot = (other, kind, r) => {
    const { share } = matrix.outcomeAt(other, item);
    return share !== null && svg("circle", { class: kind, cx: x(subjects.ability[other]), cy: y(share), r });
  };
  const levels = [0, 0.5, 1].flatMap((chance) => [
    svg("line", { class: "grid", x1: 40, x2: 370, y1: y(chance), y2: y(chance) }),
    svg("text", { x: 34, y: y(chance) + 4, "text-anchor": "end" }, matrix.shown(chance, 0, item)),
  ]);
  const ticks = [-4, -2, 0, 2, 4]
    .filter((ability) => ability > points[0] && ability < points.at(-1))
    .map((ability) => svg("text", { x: x(ability), y: 170, "text-anchor": "middle" }, `${ability}`.replace("-", "−")));
  return html(
    "figure",
    {},
    svg(
      "svg",
      { viewBox: "0 0 380 190", role: "img", "aria-label": "The item's curve" },
      levels,
      ticks,
      svg("text", { x: 205, y: 186, "text-anchor": "middle" }, "ability"),
      svg("polyline", { class: "curve", points: line.join(" ") }),
      shown.map((other) => dot(other, "dot", 3)),
      subject >= 0 && dot(subject, "chosen", 6),
    ),
    html("figcaption", {}, `The ${matrix.scaleOf(item) ? "expected score" : "chance of success"} against ability. Dots are the subjects' outcomes.`),
  );
}
