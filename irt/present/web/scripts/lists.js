const PAGE = 25;

// A figure is saved as it is shown, with any mark, in a form that a spreadsheet takes as a number.
function asFigure(text) {
  const figure = text.replace("−", "-").replaceAll(",", "").replace(/^\+|^–$/, "");
  return /^(-?[\d.]+%?)?$/.test(figure) ? { figure } : text;
}

// As irt's own CSV: text that a spreadsheet would run as a formula goes behind an apostrophe.
const csvCell = (value) => value.figure ?? `"${value.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

// A table that can be searched, sorted, read to its end and saved. A column has a `heading`, a
// `kind` and `text(row)`; and perhaps `value(row)` to sort by, `cell(row)` and `saved`, its CSV columns.
class List {
  constructor(root, { title, columns, length, page = PAGE, isOrdered = false, printsAll = true }) {
    Object.assign(this, { root, title, columns, length, page, printsAll, limit: page, order: range(length) });
    this.rows = this.order;
    this.find = searcher(length, (row) => columns.flatMap((column) => (column.search ?? column.text)(row)));
    this.search = html("input", { type: "search", placeholder: 'Search, or "exact"', "aria-label": `Search: ${title}` });
    this.search.addEventListener("input", () => this.show(page));
    this.headings = columns.map((column) => this.heading(column));
    if (isOrdered) this.headings[0].setAttribute("aria-sort", "ascending");
    this.body = html("tbody", {});
    this.status = html("span", { role: "status" });
    this.more = button("Show more", () => this.show(this.limit + 4 * page));
    this.all = button("Show all", () => this.show(length));
    const scroller = html(
      "div",
      { class: "scroller", tabindex: 0, role: "region", "aria-label": title },
      html("table", { class: columns.length > 8 ? "wide" : "" }, html("thead", {}, html("tr", {}, this.headings)), this.body),
    );
    const sign = html("span", { class: "on-screen sideways", hidden: "" }, "More columns at the side →");
    const watcher = new ResizeObserver(() => (sign.hidden = scroller.scrollWidth <= scroller.clientWidth + 1));
    for (const box of [scroller, scroller.firstChild]) watcher.observe(box);
    root.replaceChildren(
      html("div", { class: "tools" }, this.search, button("Save as CSV", () => this.save()), sign),
      scroller,
      html("div", { class: "tools" }, this.status, this.more, this.all),
    );
    this.show(page);
  }

  heading(column) {
    const node = html("th", { scope: "col", class: column.kind, "data-heading": column.heading });
    const words = html("bdi", {}, column.heading);
    node.append(column.kind === "interval" ? words : button(words, () => this.sort(column, node)));
    return node;
  }

  sort({ text, value }, heading) {
    const current = heading.getAttribute("aria-sort");
    const isRising = current ? current === "descending" : !value || heading === this.headings[0];
    for (const other of this.headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
    const sign = isRising ? 1 : -1;
    const byValue = (a, b) => (a === null) - (b === null) || sign * (a - b); // Gaps go last.
    this.order = range(this.length).sort((a, b) => (value ? byValue(value(a), value(b)) : sign * naturally(text(a), text(b))));
    this.show(this.limit);
  }

  show(limit) {
    this.limit = limit;
    this.rows = this.order.filter(this.find(this.search.value));
    this.body.replaceChildren();
    for (const row of this.rows.slice(0, limit)) this.body.append(this.line(row));
    const isCut = this.rows.length > limit;
    const [shown, found, all] = [limit, this.rows.length, this.length].map((n) => n.toLocaleString("en"));
    const total = this.rows.length < this.length ? `${found} found, among ${all}` : all;
    this.status.textContent = isCut ? `The first ${shown} of ${total}.` : this.rows.length ? `${found === all ? "All " : ""}${total}.` : "Nothing matches.";
    if (!isCut && [this.more, this.all].includes(document.activeElement)) this.body.closest(".scroller").focus({ preventScroll: true });
    this.more.hidden = this.rows.length <= limit + 4 * this.page;
    this.all.hidden = !isCut;
  }

  line(row) {
    const cells = this.columns.map(({ heading, kind, text, cell }) => {
      const attributes = { class: kind, "data-heading": heading };
      const content = cell?.(row) ?? html("bdi", {}, text(row));
      return ["name", "item"].includes(kind) ? html("th", { ...attributes, scope: "row" }, content) : html("td", attributes, content);
    });
    return html("tr", {}, cells);
  }

  // The line of a row, which is shown first if it lies past the end.
  reveal(row) {
    const position = this.rows.indexOf(row);
    if (position >= this.limit) this.show(position + this.page);
    return this.body.rows[position];
  }

  save() {
    const columns = this.columns.flatMap(({ heading, text, value, saved }) => saved ?? [[heading, value ? (row) => asFigure(text(row)) : text]]);
    const lines = [columns.map(([heading]) => heading), ...this.rows.map((row) => columns.map(([, get]) => get(row)))];
    const file = new Blob(["\ufeff", ...lines.map((line) => `${line.map(csvCell).join(",")}\r\n`)], { type: "text/csv" });
    html("a", { href: URL.createObjectURL(file), download: `${plain(this.title).replaceAll(" ", "-")}.csv` }).click();
  }
}
