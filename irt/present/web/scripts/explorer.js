// Joins the controls, the picture, the details and the address.

const view = new View(matrix);
const canvas = byId("picture");
const painter = new Painter(canvas, view);
const controls = byId("controls");
const fields = [...controls.elements].filter((field) => field.name);
const NOTHING = { subject: -1, item: -1, source: "" };
let selected = NOTHING;
let lastChange = "";

const isBox = (field) => field.type === "checkbox";
const settings = () => Object.fromEntries(fields.map((field) => [field.name, isBox(field) ? field.checked : field.value]));
const selectedNode = () => sourceOf(selected.source, view).nodeOf(selected.item) ?? byId("stage");

function place(node, box) {
  node.hidden = !box;
  for (const [side, pixels] of Object.entries(box ?? {})) node.style[side] = `${pixels}px`;
}

function repaint() {
  painter.paint();
  place(byId("marker"), selected.item >= 0 ? painter.boxOf(selected) : null);
  const { matching, subjects, window, zoom } = view;
  const facts = [
    `${matching.length.toLocaleString("en")} of ${counted(matrix.width, "item")}`,
    !view.hasAllSubjects && `${subjects.length.toLocaleString("en")} of ${counted(matrix.subjects.id.length, "subject")}`,
    window.columns < view.items.length && `${window.columns.toLocaleString("en")} in view`,
    painter.namedEvery > 1 && `one row in ${painter.namedEvery} is named, until you zoom in`,
    matrix.scales.length > 0 && view.unitsOf < 0 && "each row's figure is a mean over benchmarks",
  ];
  byId("showing").textContent = view.isEmpty ? `No ${subjects.length ? "item" : "subject"} matches.` : facts.filter(Boolean).join(", ");
  byId("zoom-out").disabled = byId("zoom-fit").disabled = zoom === 1;
  byId("zoom-in").disabled = zoom === view.closestZoom;
  canvas.style.touchAction = window.rows < subjects.length ? "none" : "pan-y";
}

function arrange() {
  view.arrange(settings());
  for (const option of [...controls.elements.flag.options].slice(1)) {
    option.text = `${option.value.replace("_", " ")} (${(view.flagCounts.get(option.value)?.length ?? 0).toLocaleString("en")})`;
  }
  byId("narrowed").hidden = view.hasAllItems && view.hasAllSubjects;
}

function show(notices = []) {
  const { subject, item, source } = selected;
  const isHidden = item >= 0 && !source && !(view.matching.includes(item) && (subject < 0 || view.subjects.includes(subject)));
  if (isHidden) notices.push(["The filters hide this in the matrix. ", button("Clear them", clearFilters, { class: "link" })]);
  const { items, nodeOf } = sourceOf(source, view);
  const content = item >= 0 && detailsOf(view, selected, (other) => choose({ ...selected, subject: other }));
  showPanel({ content, notices, position: items.indexOf(item), length: items.length });
  document.querySelector(".current")?.classList.remove("current");
  if (source) nodeOf(item)?.classList.add("current");
  view.reveal(selected);
  repaint();
}

function currentUrl() {
  const address = new URLSearchParams();
  for (const field of fields) {
    if (isBox(field) ? field.checked !== field.defaultChecked : field.value) address.set(field.name, isBox(field) ? +field.checked : field.value);
  }
  if (selected.subject >= 0) address.set("subject", matrix.subjects.id[selected.subject]);
  if (selected.item >= 0) address.set("item", matrix.items.id[selected.item]);
  if (selected.source) address.set("in", selected.source);
  if (view.zoom > 1) address.set("zoom", [+view.zoom.toFixed(3), view.window.x, view.window.y].join("_"));
  return location.href.split("#")[0] + (address.size ? `#${address}` : "");
}

// A run of one kind of change, such as typing or the arrow keys, is one step for Back.
function record(change) {
  const url = currentUrl();
  if (url !== location.href) history[change && change === lastChange ? "replaceState" : "pushState"]("seen", "", url);
  lastChange = change;
}

// Browsers limit how often the address may change, so this waits.
let pendingWindow;
function recordWindow() {
  clearTimeout(pendingWindow);
  pendingWindow = setTimeout(() => record("window"), 150);
}

// The panel narrows the page, which must not seem to move.
function choose(choice, change = "") {
  const anchor = choice.source ? sourceOf(choice.source, view).nodeOf(choice.item) : null;
  const held = anchor ?? (choice.item < 0 && selected.source ? selectedNode() : byId("stage"));
  const top = held.getBoundingClientRect().top;
  selected = { ...NOTHING, ...choice };
  record(change);
  show();
  scrollBy(0, held.getBoundingClientRect().top - top);
  if (selected.item >= 0) keepInView(selectedNode());
}

function close() {
  const origin = selected.source ? selectedNode().querySelector("a") : canvas;
  choose(NOTHING);
  origin?.focus({ preventScroll: true });
}

function clearFilters() {
  controls.reset();
  arrange();
  choose(selected);
}

function readAddress(isNew) {
  const address = new URLSearchParams(location.hash.slice(1));
  const notices = [];
  const check = (name, isKnown) => {
    if (address.get(name) && !isKnown) notices.push(`This report has no ${name} “${shortened(address.get(name), 200)}”.`);
  };
  for (const field of fields) {
    const value = address.get(field.name);
    if (isBox(field)) field.checked = value === null ? field.defaultChecked : value === "1";
    else field.value = value ?? "";
    check(field.name, !(field.selectedIndex < 0));
    if (field.selectedIndex < 0) field.value = "";
  }
  for (const name of ["benchmark", "tier", "split"].filter((name) => !controls.elements[name])) check(name, false);
  const [subject, item] = [matrix.subjects.id.indexOf(address.get("subject")), matrix.positions.get(address.get("item")) ?? -1];
  check("subject", subject >= 0);
  check("item", item >= 0);
  arrange();
  const [zoom, x, y] = (address.get("zoom") ?? "").split("_").map((text) => +text || 0);
  view.zoomTo(zoom);
  view.moveTo(x ?? 0, y ?? 0);
  const source = address.get("in") ?? "";
  const isListed = (source === "samples" || lists.has(source)) && sourceOf(source, view).items.includes(item);
  selected = item < 0 ? NOTHING : { subject, item, source: isListed ? source : "" };
  lastChange = "";
  show(notices);
  if (!isNew) return; // The browser goes back to the place itself.
  history.replaceState("seen", "");
  if (!selected.source && [...address.values()].some(Boolean)) controls.scrollIntoView();
  if (item >= 0) keepInView(selectedNode());
}

function zoomBy(factor, ...point) {
  view.zoomTo(view.zoom * factor, ...point);
  if (!point.length) view.reveal(selected);
  repaint();
  recordWindow();
}

function hover(event) {
  const cell = event && event.pointerType !== "touch" && painter.cellAt(event);
  const tooltip = byId("tooltip");
  tooltip.hidden = !cell;
  if (!cell) return;
  const { subject, item } = cell;
  const { kind, words } = matrix.outcomeAt(subject, item);
  tooltip.replaceChildren(
    html("strong", { dir: "auto" }, shortened(matrix.subjects.name[subject], 100)),
    html("span", { class: "id", dir: "auto" }, shortened(matrix.items.id[item], 100)),
    html("span", {}, !matrix.scaleOf(item) && html("i", { class: kind }), `${words} · ${matrix.rateName(item)} ${matrix.shown(view.rates[item], 0, item)}`),
  );
  const left = clamp(event.offsetX + 14, 0, canvas.clientWidth - tooltip.offsetWidth);
  place(tooltip, { left, top: event.offsetY + 18 });
}

function stepped(list, current, by, first = 0) {
  const position = list.indexOf(current);
  return list[position < 0 ? first : clamp(position + by, 0, list.length - 1)];
}

listenForGestures(painter, {
  hover,
  zoom: zoomBy,
  choose(cell) {
    hover(null);
    choose(cell);
  },
  step(down, across) {
    const { subjects, items, window } = view;
    choose({ subject: stepped(subjects, selected.subject, down, window.y), item: stepped(items, selected.item, across, window.x) }, "step");
  },
  move(x, y) {
    hover(null);
    view.moveTo(x, y);
    repaint();
    recordWindow();
  },
  unfold: () => controls.elements.fold.click(),
});

controls.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("input", ({ target }) => {
  arrange();
  record(target.type === "search" ? target.name : "");
  show();
});
for (const [id, factor] of [["zoom-in", 2], ["zoom-out", 0.5], ["zoom-fit", 0]]) {
  byId(id).addEventListener("click", () => zoomBy(factor));
}
for (const [id, by] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    if (byId(id).ariaDisabled === "true") return;
    choose({ ...selected, item: stepped(sourceOf(selected.source, view).items, selected.item, by) }, "step");
  });
}
// Opening the details moves the page, so the second click of a double one would fall on something else.
let lastPress = { timeStamp: -Infinity };
let isEcho = false;
addEventListener("pointerdown", (event) => {
  const isNear = Math.hypot(event.clientX - lastPress.clientX, event.clientY - lastPress.clientY) < 8;
  isEcho = isNear && lastPress.wasClosed && !byId("details").hidden && event.timeStamp - lastPress.timeStamp < 600;
  lastPress = { clientX: event.clientX, clientY: event.clientY, timeStamp: event.timeStamp, wasClosed: byId("details").hidden };
}, { capture: true });
for (const type of ["pointerdown", "click"]) {
  addEventListener(type, (event) => {
    if (!isEcho || (type === "click" && !event.detail)) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}
// The details come last in the page, but next after the picture for the keyboard.
for (const [from, to, isBack] of [[canvas, byId("previous"), false], [byId("previous"), canvas, true]]) {
  from.addEventListener("keydown", (event) => {
    if (event.key !== "Tab" || event.shiftKey !== isBack || byId("details").hidden || selected.source) return;
    event.preventDefault();
    to.focus();
  });
}
byId("close").addEventListener("click", close);
byId("clear").addEventListener("click", clearFilters);
addEventListener("keydown", ({ key, target }) => key === "Escape" && !byId("details").hidden && !target.value && close());
document.querySelector("main").addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#item="]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = new URLSearchParams(link.hash.slice(1));
  choose({ item: matrix.positions.get(address.get("item")), source: address.get("in") });
  byId("about").focus({ preventScroll: true });
});
addEventListener("popstate", () => readAddress(!history.state));
addEventListener("themechange", repaint);
addEventListener("resize", repaint);

byId("tier-legend").append(
  ...matrix.tiers.map((tier, k) => {
    const swatch = html("i", {});
    const share = `${(100 * k) / Math.max(matrix.tiers.length - 1, 1)}%`;
    swatch.style.background = `color-mix(in srgb, var(--tier-hard) ${share}, var(--tier-easy))`;
    return html("span", {}, swatch, html("bdi", {}, tier.length < 3 ? `tier ${tier}` : shortened(tier, 24)));
  }),
);
readAddress(true);
document.body.dataset.ready = "true";
