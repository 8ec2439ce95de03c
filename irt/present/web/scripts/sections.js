// The report's data, and the lists of its sections as listings.py describes them.
const matrix = byId("data") && new Matrix(await dataIn(byId("data")));
const flagTag = (flag) => html("span", { class: `tag flag-${flag}` }, flag.replace("_", " "));

function itemLink(id, source) {
  const label = html("bdi", { class: "id" }, shortened(id, 120));
  return matrix?.positions.has(id) ? html("a", { href: `#${new URLSearchParams({ item: id, in: source })}` }, label) : label;
}

function intervalBar(middle, lower, upper, [low, high]) {
  const at = (value) => `${(100 * (value - low)) / (high - low || 1)}%`;
  return html(
    "div",
    { class: "bar", "aria-hidden": true },
    low < 0 && high > 0 && html("i", { style: `left: ${at(0)}` }),
    middle !== null && [html("span", { style: `left: ${at(lower)}; width: ${at(low + upper - lower)}` }), html("b", { style: `left: ${at(middle)}` })],
  );
}

function columnOf({ heading, kind, texts, values, ends, axis, notes, flags }, source, ids) {
  const text = (row) => textOf(texts, row);
  const column = { heading, kind, text, value: values && ((row) => values[row]) };
  if (kind === "item") column.cell = (row) => itemLink(text(row), source);
  if (kind === "name" && notes) {
    column.search = (row) => [text(row), textOf(notes, row)];
    column.saved = [[heading, text], [`${heading} id`, (row) => textOf(notes, row)]];
  }
  if (kind === "interval") {
    column.cell = (row) => html("div", {}, intervalBar(values[row], ends[0][row], ends[1][row], axis), html("span", {}, text(row)));
    column.saved = ["lower", "upper"].map((name, k) => [name, (row) => asFigure(text(row).split(" to ")[k] ?? "")]);
  }
  if (kind === "why") {
    const known = (name, row) => (matrix ? textOf(matrix.items[name], matrix.positions.get(ids(row))) : "");
    const question = (row) => known("text", row) || textOf(notes, row);
    const flagsOf = (row) => textOf(flags, row);
    column.search = (row) => [...flagsOf(row).split(" "), text(row), question(row), known("choices", row)];
    column.saved = [["flags", flagsOf], ["reason", text], ["text", question]];
    column.cell = (row) => [
      question(row) && html("p", { class: "asked", dir: "auto" }, prose(question(row))),
      html("p", { class: "muted" }, flagsOf(row).split(" ").filter(Boolean).flatMap((flag) => [flagTag(flag), " "]), text(row)),
    ];
  }
  return column;
}

for (const box of document.querySelectorAll("#samples .prose")) box.replaceChildren(...prose(box.textContent));
document.querySelectorAll("#samples .text").forEach(makeOpenable);

const lists = new Map();
for (const root of document.querySelectorAll(".list")) {
  const { columns, ...options } = await dataIn(root.firstElementChild);
  const ids = (row) => textOf(columns[0].texts, row);
  lists.set(root.id, new List(root, { ...options, columns: columns.map((column) => columnOf(column, root.id, ids)) }));
}

let limitsOnScreen = null;
addEventListener("beforeprint", () => {
  limitsOnScreen ??= new Map([...lists.values()].map((list) => [list, list.limit]));
  for (const list of lists.values()) if (list.printsAll) list.show(list.length);
});
addEventListener("afterprint", () => {
  for (const [list, limit] of limitsOnScreen ?? []) list.show(limit);
  limitsOnScreen = null;
});

// The address holds the selection, so moving to a section must not replace it.
for (const link of document.querySelectorAll("a[data-place]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = byId(link.hash.slice(1));
    section.tabIndex = -1;
    section.focus({ preventScroll: true, focusVisible: false });
    section.scrollIntoView();
  });
}
if (!matrix) document.body.dataset.ready = "true";
