// Typesets the text of a task: its code, headings, bold words and mathematics. All else stays as it
// was written, since in most tasks a * or an _ is not Markdown. Only nodes are made here, so no
// text is ever parsed as HTML.
//
// The browser does not parse TeX. irt/present/pages/formulas.py does, and embeds the pattern that
// finds a formula, and a tree of MathML for each formula that it could convert.

/* global byId, html, mathml, button -- shared/dom.js */
/* global readEmbedded -- shared/packing.js */
/* exported typeset, typesetInPlace, addFormulas, makeOpenable */

const formulas = await readEmbedded(byId("formulas"));

// Three backticks and perhaps a language, some lines of code, and three backticks.
const FENCED_CODE = "^```.*\\n(?<fencedCode>[^]*?)\\n```\\n?";
// Code between single backticks, within a line.
const INLINE_CODE = "`(?<inlineCode>[^`\\n]+)`";
// A line such as -----Input-----.
const RULED_HEADING = "^-{5}(?<ruledHeading>[\\w ]{1,40})-{5}$\\n*";
// A line that starts with two to five #. A single # may start a comment in code, so it counts only
// before one capitalised word or two with a slash between, as in "# Task" and "# Input/Output".
const HASHES = "(?:#{2,5} |# (?=[A-Z][a-z]+(?: ?\\/ ?[A-Z][a-z]+)?:? *$))";
const HASHED_HEADING = `^${HASHES}(?<hashedHeading>.{1,80})$\\n*`;
// **Words**, unless the stars touch a name or a bracket, as those of a**b**c do.
const BOLD_WORDS = "(?<![\\w*)])\\*\\*(?<boldWords>\\w[^*\\n$]{0,200})\\*\\*(?![\\w(])";
// The _{i} of a_{i} or the ^{9} of 10^{9}, outside any formula.
const BARE_SCRIPT = "(?<=\\b[A-Za-z]|\\d)(?<scriptSign>[_^])\\{(?<script>[^{}\\n]{1,20})\\}";

const MARKUP_PATTERNS = [
  FENCED_CODE,
  INLINE_CODE,
  RULED_HEADING,
  HASHED_HEADING,
  BOLD_WORDS,
  formulas.pattern,
  BARE_SCRIPT,
];
const MARKUP = new RegExp(MARKUP_PATTERNS.join("|"), "gm");

// A box may be this many pixels short of its text through rounding alone.
const ROUNDING_PIXELS = 2;

/** Return a task's text as an array of strings and elements. */
function typeset(text) {
  const nodes = [];
  let endOfLastMatch = 0;
  for (const match of text.matchAll(MARKUP)) {
    const [source] = match;
    nodes.push(text.slice(endOfLastMatch, match.index), markupNode(source, match.groups));
    endOfLastMatch = match.index + source.length;
  }
  nodes.push(text.slice(endOfLastMatch));
  return nodes;
}

/** Typeset the plain text of each element of the class "prose" within a container. */
function typesetInPlace(container) {
  for (const element of container.querySelectorAll(".prose")) {
    element.replaceChildren(...typeset(element.textContent));
  }
}

/** Learn further formulas, which are given as trees by their TeX. */
function addFormulas(trees) {
  Object.assign(formulas.trees, trees);
}

/** Put a "Show all" button after a box of text. It appears only if the styles cut the text. */
function makeOpenable(box) {
  const opener = button("Show all", toggleOpen, { class: "link" });

  function toggleOpen() {
    const isOpen = box.classList.toggle("open");
    opener.textContent = isOpen ? "Show less" : "Show all";
  }

  function checkWhetherCut() {
    const isCut = box.scrollHeight > box.clientHeight + ROUNDING_PIXELS;
    box.classList.toggle("cut", isCut);
    opener.hidden = !isCut && !box.classList.contains("open");
  }

  box.after(opener);
  new ResizeObserver(checkWhetherCut).observe(box);
}

function markupNode(source, groups) {
  const heading = groups.ruledHeading ?? groups.hashedHeading;
  if (groups.fencedCode !== undefined) return html("code", { class: "block" }, groups.fencedCode);
  if (groups.inlineCode) return html("code", {}, groups.inlineCode);
  if (heading) return html("strong", { class: "block" }, heading);
  if (groups.boldWords) return html("strong", {}, groups.boldWords);
  if (groups.script) return html(groups.scriptSign === "_" ? "sub" : "sup", {}, groups.script);
  // What is left is a formula. One that Python could not convert shows as it was written.
  return Object.hasOwn(formulas.trees, source) ? formulaNode(formulas.trees[source]) : source;
}

function formulaNode([tag, attributes, ...children]) {
  const nodes = children.map((child) => (Array.isArray(child) ? formulaNode(child) : child));
  return mathml(tag, attributes, nodes);
}
