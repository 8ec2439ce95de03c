// The scripts of a page are joined into one module, in the order that its Python module gives.

const byId = (id) => document.getElementById(id);

// Strings among the children become text nodes, so that no user's text is ever parsed as HTML.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
// Only all is 100%, and only none is 0%.
function percent(share, places = 0) {
  if (share === null) return "–";
  const [text, least] = [(100 * share).toFixed(places), 10 ** -places];
  if (share > 0 && +text === 0) return `<${least.toFixed(places)}%`;
  return share < 1 && +text === 100 ? `>${(100 - least).toFixed(places)}%` : `${text}%`;
}
const signed = (value) => (value === null ? "–" : value.toFixed(2).replace("-", "−"));
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const naturally = new Intl.Collator("en", { numeric: true }).compare;
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const range = (n) => Array.from({ length: n }, (_, k) => k);

function button(words, action, attributes = {}) {
  const node = html("button", { type: "button", ...attributes }, words);
  node.addEventListener("click", action);
  return node;
}

// For a search: no case, accents or apostrophes, and dashes and underscores are spaces.
const plain = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f'‘’ʼ`"“”]/g, "")
    .replace(/[\s_−\p{Pd}]+/gu, " ")
    .trim();

// Gives a function from a query to a test of whether a row has all of its words, in any order.
// Words in quotes match a whole field if any row has such a one, and otherwise as a phrase.
function searcher(length, fieldsOfRow) {
  const known = [];
  const fields = (row) => (known[row] ??= fieldsOfRow(row).map(plain));
  return (query = "") => {
    const tests = [...query.matchAll(/["“]([^"”]+)["”]|\S+/g)].map(([typed, quoted]) => {
      const words = plain(quoted ?? typed);
      const isWhole = (row) => fields(row).includes(words);
      return quoted && range(length).some(isWhole) ? isWhole : (row) => fields(row).some((field) => field.includes(words));
    });
    return (row) => tests.every((test) => test(row));
  };
}
