// Writes numbers and texts for people, as irt/text/phrases.py does in Python. It takes nothing from
// other files.

/* exported percent, twoPlaces, withMinusSign, withCommas, counted, joined, shortened,
   compareNaturally */

const UNKNOWN_FIGURE = "–";

/**
 * Write a share from 0 to 1 as a percentage, or null as a dash.
 *
 * Only all is 100% and only none is 0%. A share that rounds to either is ">99%" or "<1%", or with
 * one place ">99.9%" or "<0.1%".
 */
function percent(share, places = 0) {
  if (share === null) return UNKNOWN_FIGURE;
  const rounded = (100 * share).toFixed(places);
  const smallestShown = 10 ** -places;
  if (share > 0 && Number(rounded) === 0) return `<${smallestShown.toFixed(places)}%`;
  if (share < 1 && Number(rounded) === 100) return `>${(100 - smallestShown).toFixed(places)}%`;
  return `${rounded}%`;
}

/** Write a number with two decimals, or null as a dash. */
function twoPlaces(value) {
  if (value === null) return UNKNOWN_FIGURE;
  const rounded = value.toFixed(2);
  return Number(rounded) === 0 ? "0.00" : withMinusSign(rounded);
}

/** Give a written number a true minus sign in place of its hyphen. */
function withMinusSign(figure) {
  return figure.replace("-", "−");
}

/** Write a whole number as "14,042". */
function withCommas(number) {
  return number.toLocaleString("en");
}

/** Write a count with its noun: "1 item" or "2 items". */
function counted(number, noun) {
  return `${withCommas(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Return texts or nodes with commas between them, and "and" before the last, as an array. */
function joined(parts) {
  return parts.flatMap((part, place) => {
    if (place === 0) return [part];
    return [place === parts.length - 1 ? " and " : ", ", part];
  });
}

/** Cut a text to at most `length` characters, the last of which is then an ellipsis. */
function shortened(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Compare two texts for a sort in which "test 2" comes before "test 10". */
const compareNaturally = new Intl.Collator("en", { numeric: true }).compare;
