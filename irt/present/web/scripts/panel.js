// The details stay in view: at the side of a wide page, and at the foot of a narrow one.

// Where an item can be chosen: its items in their order, and the node that stands for one.
function sourceOf(name, view) {
  const positionOf = (id) => view.matrix.positions.get(id);
  const list = lists.get(name);
  if (list?.columns[0].kind === "item") {
    const rows = new Map(list.rows.map((row) => [positionOf(list.columns[0].text(row)), row]));
    rows.delete(undefined);
    return { items: [...rows.keys()], nodeOf: (item) => list.reveal(rows.get(item)) };
  }
  if (name === "samples") {
    const cards = new Map([...document.querySelectorAll("#samples article")].map((card) => [positionOf(card.dataset.item), card]));
    return { items: [...cards.keys()], nodeOf: (item) => cards.get(item) };
  }
  const [passed, failed] = view.folded;
  return { items: [...passed, ...view.items, ...failed], nodeOf: () => (byId("marker").hidden ? byId("stage") : byId("marker")) };
}

function showPanel({ content, notices, position, length }) {
  const panel = byId("details");
  const hadFocus = byId("about").contains(document.activeElement);
  panel.hidden = !content && !notices.length;
  document.body.classList.toggle("has-details", !panel.hidden);
  byId("about").replaceChildren(...notices.map((notice) => html("p", { class: "empty", role: "alert" }, notice)), content || "");
  byId("about").scrollTop = 0;
  if (hadFocus) byId("about").focus({ preventScroll: true });
  byId("position").textContent = position < 0 ? "" : `${(position + 1).toLocaleString("en")} of ${length.toLocaleString("en")}`;
  byId("previous").ariaDisabled = position <= 0;
  byId("next").ariaDisabled = position < 0 || position === length - 1;
}

// Scrolls as little as will put the node between the navigation and the panel.
function keepInView(node) {
  const [box, panel] = [node, byId("details")].map((one) => one.getBoundingClientRect());
  const top = document.querySelector("nav").offsetHeight + 8;
  const bottom = (panel.width && panel.left < box.right ? panel.top : innerHeight) - 8;
  if (box.top > top || box.bottom < bottom) scrollBy(0, Math.min(Math.max(box.bottom - bottom, 0), box.top - top));
}
