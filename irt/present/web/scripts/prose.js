// Sets a task's code, headings and mathematics. All else stays as it was written, since in most
// tasks a * or an _ is not Markdown. Only nodes are made here: no text is ever parsed as HTML.
const { pattern: FORMULA, trees: FORMULAS } = await dataIn(byId("formulas"));
const MARKUP = new RegExp(
  [
    "^```.*\\n(?<block>[^]*?)\\n```\\n?",
    "`(?<code>[^`\\n]+)`",
    "^(?:-{5}(?<ruled>[\\w ]{1,40})-{5}|(?:#{2,5} |# (?=[A-Z][a-z]+(?: ?\\/ ?[A-Z][a-z]+)?:? *$))(?<hashed>.{1,80}))$\\n*",
    "(?<![\\w*)])\\*\\*(?<strong>\\w[^*\\n$]{0,200})\\*\\*(?![\\w(])",
    `(?<formula>${FORMULA})`,
    "(?<=\\b[A-Za-z]|\\d)(?<mark>[_^])\\{(?<script>[^{}\\n]{1,20})\\}",
  ].join("|"),
  "gm",
);

const mathNode = ([tag, attributes, ...children]) =>
  filled(
    document.createElementNS("http://www.w3.org/1998/Math/MathML", tag),
    attributes,
    children.map((child) => (Array.isArray(child) ? mathNode(child) : child)),
  );

function markupNode({ 0: source, groups: { block, code, ruled, hashed, strong, mark, script } }) {
  if (block !== undefined) return html("code", { class: "block" }, block);
  if (code) return html("code", {}, code);
  if (ruled || hashed) return html("strong", { class: "block" }, ruled ?? hashed);
  if (strong) return html("strong", {}, strong);
  if (mark) return html(mark === "_" ? "sub" : "sup", {}, script);
  return Object.hasOwn(FORMULAS, source) ? mathNode(FORMULAS[source]) : source;
}

function prose(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(MARKUP)) {
    nodes.push(text.slice(end, match.index), markupNode(match));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

// A long text starts short, with a button that opens it.
function makeOpenable(box) {
  const toggle = button("Show all", () => {
    toggle.textContent = box.classList.toggle("open") ? "Show less" : "Show all";
  });
  toggle.className = "link";
  box.after(toggle);
  new ResizeObserver(() => {
    const isCut = box.classList.toggle("cut", box.scrollHeight > box.clientHeight + 2);
    toggle.hidden = !isCut && !box.classList.contains("open");
  }).observe(box);
}
