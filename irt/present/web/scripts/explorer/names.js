// Shortens the names of rows and columns to fit beside the picture.
//
// Cutting off the end would often leave like names the same. So a name is split into parts at its
// punctuation, and the parts that most names share go first: among many of its family,
// "acme/family-3-70b-instruct" becomes "…70b…".

/* global range -- shared/numbers.js */
/* global shortened -- shared/phrases.js */
/* exported NameShortener, wrapName */

// A part is a word with the separators that follow it, or the separators that start a name.
const NAME_PART = /[^\s/_@:-]+[\s/_@:-]*|[\s/_@:-]+/g;
const TRAILING_SEPARATORS = /[\s/_@:-]+$/;
const SEPARATORS_AND_ELLIPSES = /[\s/_@:-]*…+/g;
// At most this many characters of a name are considered, and at most this many are kept at each
// end of one that is cut in the middle. More would never fit, and would be slow to try.
const LONGEST_NAME = 200;
const LONGEST_END = 40;

/** Shortens any of a set of names, so as to keep what tells it from the others. */
class NameShortener {
  /** @param {string[]} names */
  constructor(names) {
    /** For each word, the number of names that have it. */
    this.namesWithWord = new Map();
    for (const name of names) {
      for (const word of new Set(partsOfName(name).map(wordOfPart))) {
        this.namesWithWord.set(word, (this.namesWithWord.get(word) ?? 0) + 1);
      }
    }
  }

  /** Shorten a name until the function `fits` accepts it, or it can be cut no further. */
  shorten(name, fits) {
    const parts = partsOfName(shortened(name, LONGEST_NAME));
    const commonness = parts.map((part) => this.namesWithWord.get(wordOfPart(part)) ?? 0);
    // The commonest part goes first, and of equally common ones the longest. One always stays.
    const orderOfDropping = range(parts.length)
      .sort((a, b) => commonness[b] - commonness[a] || parts[b].length - parts[a].length)
      .slice(0, -1);

    let text = parts.join("");
    for (const place of orderOfDropping) {
      if (fits(text)) return text;
      parts[place] = "…";
      text = parts.join("").replace(SEPARATORS_AND_ELLIPSES, "…");
    }
    return cutInTheMiddle(text, fits);
  }
}

/** Break a name into lines that the function `fits` accepts, between its parts where it can. */
function wrapName(name, fits) {
  const pieces = partsOfName(name).flatMap((part) => (fits(part) ? [part] : [...part]));
  const lines = [""];
  for (const piece of pieces) {
    if (fits(lines.at(-1) + piece)) {
      lines[lines.length - 1] += piece;
    } else {
      lines.push(piece);
    }
  }
  return lines;
}

function partsOfName(name) {
  return name.match(NAME_PART) ?? [];
}

function wordOfPart(part) {
  return part.replace(TRAILING_SEPARATORS, "");
}

/** Keep as much of a text's two ends as fits, and at least one character of each. */
function cutInTheMiddle(text, fits) {
  let cut = text;
  let endLength = Math.min(Math.floor(text.length / 2), LONGEST_END);
  while (endLength > 0 && !fits(cut)) {
    cut = `${text.slice(0, endLength)}…${text.slice(-endLength)}`;
    endLength -= 1;
  }
  return cut;
}
