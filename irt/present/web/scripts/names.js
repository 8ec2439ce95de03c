const partsOf = (name) => name.match(/[^\s/_@:-]+[\s/_@:-]*|[\s/_@:-]+/g) ?? [];

// Gives a function that shortens one of these names until it `fits`. The parts that most names
// share go first, so that what tells a name from its like is kept.
function shortener(names) {
  const bare = (part) => part.replace(/[\s/_@:-]+$/, "");
  const uses = Map.groupBy(names.flatMap((name) => [...new Set(partsOf(name).map(bare))]), (part) => part);
  return (name, fits) => {
    const parts = partsOf(shortened(name, 200));
    const commonness = (k) => uses.get(bare(parts[k]))?.length ?? 0;
    const going = range(parts.length).sort((a, b) => commonness(b) - commonness(a) || parts[b].length - parts[a].length);
    let text = parts.join("");
    for (const k of going.slice(0, -1)) {
      if (fits(text)) return text;
      parts[k] = "…";
      text = parts.join("").replace(/[\s/_@:-]*…+/g, "…");
    }
    const last = text;
    for (let keep = Math.min(last.length >> 1, 40); keep && !fits(text); keep--) text = `${last.slice(0, keep)}…${last.slice(-keep)}`;
    return text;
  };
}
