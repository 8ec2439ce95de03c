// An item's attempts by its tests, among the subjects shown. The rules are grid.py's.
const GRID_SIZE = 40;

function gridPart({ matrix, subjects }, item) {
  const attempts = subjects.flatMap((subject) => {
    const own = matrix.attemptsAt(subject, item);
    return own.map(({ trial, row }) => ({ name: matrix.subjects.name[subject] + (own.length > 1 ? `, trial ${trial}` : ""), tests: matrix.testsAt(row) }));
  });
  const listed = attempts.filter(({ tests }) => tests.length);
  if (!listed.length) return null;
  const share = (tests) => tests.filter(({ passed }) => passed).length / tests.length;
  const all = listed.flatMap(({ tests }) => tests);
  const byTest = Map.groupBy(all, ({ id }) => id);
  const ids = [...byTest.keys()].sort((a, b) => share(byTest.get(a)) - share(byTest.get(b))).slice(0, GRID_SIZE).sort(naturally);
  const best = listed.toSorted((a, b) => share(b.tests) - share(a.tests)).slice(0, GRID_SIZE);
  const cell = (test) => (test ? html("td", test.passed ? { class: "pass" } : { class: "fail", title: test.how || "failed" }, test.passed ? "✓" : "×") : html("td", {}));
  const heading = (id) => html("th", { scope: "col", title: `${id} ${byTest.get(id)[0].words}` }, html("bdi", {}, shortened(id, 24)));
  const line = ({ name, tests }) => html("tr", {}, html("th", { scope: "row" }, html("bdi", {}, shortened(name, 28))), ids.map((id) => cell(tests.find((test) => test.id === id))));
  const failures = Map.groupBy(all.filter(({ how }) => how), ({ id, how }) => `${id}\n${how}`);
  const commonest = [...failures.values()].sort((a, b) => b.length - a.length).slice(0, 6);
  const rows = (best.length < listed.length ? `The best ${best.length} of ` : "") + counted(listed.length, "attempt");
  const columns = (ids.length < byTest.size ? `the ${ids.length} most failed of ` : "") + counted(byTest.size, "test");
  const said = ({ 0: { id, words, how }, length }) => `Test ${id}${words ? ` (${shortened(words, 160)})` : ""}: ${shortened(how, 220)} ×${length}`;
  return [
    html("div", { class: "grid-of-tests", tabindex: 0, role: "group", "aria-label": "Attempts by tests" }, html("table", {}, html("tr", {}, html("th", { scope: "col" }, "Test"), ids.map(heading)), best.map(line))),
    html("p", { class: "voters" }, `${rows} with a result for each test, on ${columns}. Point at a failure for its reason.${commonest.length ? " The commonest:" : ""}`),
    ...commonest.map((same) => html("p", { class: "voters said", dir: "auto" }, said(same))),
  ];
}
