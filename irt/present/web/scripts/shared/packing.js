// Reads the JSON that Python embeds in a page, and undoes what irt/present/pages/packing.py did to
// its columns. It takes nothing from other files.

/* exported readEmbedded, textAt, textOrNullAt */

/**
 * @typedef {Object} CodedColumn A column of texts, in which each distinct text is stored once.
 * @property {string[]} labels The distinct texts.
 * @property {number[]} codes For each row, its text's place in `labels` from 1, or 0 for no text.
 */

const ARRAY_OF_WIDTH = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array };

/** Return a promise of the JSON in an element, with each packed column as a typed array. */
function readEmbedded(element) {
  return unpackWithin(JSON.parse(element.textContent));
}

/** Return a row's text in a CodedColumn, or "" if it has none or the column is missing. */
function textAt(column, row) {
  return textOrNullAt(column, row) ?? "";
}

/** The same, for a column in which an empty text is not the same as none. */
function textOrNullAt(column, row) {
  return column?.labels[column.codes[row] - 1] ?? null;
}

async function unpackWithin(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) {
    // An array of numbers or texts can be long, and has nothing to unpack.
    const holdsObjects = value.some((entry) => entry !== null && typeof entry === "object");
    return holdsObjects ? Promise.all(value.map(unpackWithin)) : value;
  }
  if ("packed" in value) return unpackColumn(value);
  const fields = Object.entries(value).map(async ([name, field]) => [
    name,
    await unpackWithin(field),
  ]);
  return Object.fromEntries(await Promise.all(fields));
}

/** Decode whole numbers of `bytes` bytes each, which were deflated and then put in base 64. */
async function unpackColumn({ packed, bytes }) {
  const characters = atob(packed);
  const deflated = new Uint8Array(characters.length);
  for (let index = 0; index < characters.length; index++) {
    deflated[index] = characters.charCodeAt(index);
  }
  const inflated = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(inflated).arrayBuffer();
  return new ARRAY_OF_WIDTH[bytes](buffer);
}
