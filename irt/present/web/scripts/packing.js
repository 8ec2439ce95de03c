// Unpacks what packing.py packed.
async function unpacked(node) {
  if (node === null || typeof node !== "object") return node;
  if (Array.isArray(node)) return node[0]?.constructor === Object ? Promise.all(node.map(unpacked)) : node;
  if ("packed" in node) {
    const text = atob(node.packed);
    const bytes = new Uint8Array(text.length);
    for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const Type = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[node.bytes];
    return new Type(await new Response(stream).arrayBuffer());
  }
  const entries = Object.entries(node).map(async ([name, value]) => [name, await unpacked(value)]);
  return Object.fromEntries(await Promise.all(entries));
}

const textOf = (column, row) => column?.labels[column.codes[row] - 1] ?? "";
const dataIn = (node) => unpacked(JSON.parse(node.textContent));
