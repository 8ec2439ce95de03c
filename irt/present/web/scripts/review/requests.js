// The review page's three requests to its server, which is irt/reviewing/server.py. It takes
// nothing from other files.
//
// A request that fails throws an Error whose message is fit to show. Its `isConflict` is true if
// the item's row in the file of verdicts is not what this page last saw.
//
// An item's key is the answer that counts as right. The audit is irt's search for flawed items.

/* exported fetchScreen, storeEntry, findItems */

/**
 * @typedef {Object} Entry This reviewer's row for an item in the file of verdicts.
 * @property {string} verdict "keep", "rekey", "drop", or "" if there is none yet.
 * @property {string} new_key For "rekey": the answer that should pass.
 * @property {string} test For "drop": the ids of some of the item's tests, as in "3 | 5". Only
 *   those are dropped, and the item stays. With "", the whole item is dropped.
 * @property {string} note
 */

/**
 * @typedef {Object} Screen What the page shows. When no item is left it has only the first two.
 * @property {string} progress The HTML of the counts in the top bar.
 * @property {?string} item The item's id, or null.
 * @property {string} html The HTML of the item.
 * @property {Object} formulas The trees of the formulas in its text, for shared/prose.js.
 * @property {Entry} entry
 * @property {boolean} isApplied Whether a revision has made the change that the Entry asks for.
 * @property {string} suggestedKey The answer that the audit would make the key, or "".
 * @property {string} whyNoRekey Why the item cannot be given another key, or "" if it can.
 * @property {?Object} tested Its `tests` and `attempts`, for shared/tests.js.
 * @property {string[]} suspectTests The ids of the tests that the audit doubts.
 * @property {string} whyKeepTests Why none of its tests should be dropped, or "".
 */

const HTTP_OK = 200;
const HTTP_CONFLICT = 409;
const NO_REPLY =
  "The review does not answer. If it has stopped, start irt review again and open its new address.";
const MAYBE_SAVED = "This may or may not have been saved. It is safe to try again.";

/** Fetch the Screen of an item or, for null, of the next one that is not among the `skipped`. */
function fetchScreen(item, skipped) {
  return askServer("next", { item, skipped }, NO_REPLY);
}

/** Save an item's Entry, if the file still has the one that was `seen`. Return it as stored. */
function storeEntry(item, entry, seen) {
  return askServer("verdict", { item, entry, seen }, `${MAYBE_SAVED} ${NO_REPLY}`);
}

/** Search, and return a `summary` with `rows` that each have an `item`, `verdict` and `text`. */
function findItems(query) {
  return askServer("find", { query }, NO_REPLY);
}

async function askServer(route, content, messageIfSilent) {
  // A call that got no reply is made once more. Saving the same verdict twice is harmless.
  const response = (await tryToPost(route, content)) ?? (await tryToPost(route, content));
  if (response?.status === HTTP_OK) return response.reply;
  const error = new Error(response?.reply?.error ?? messageIfSilent);
  error.isConflict = response?.status === HTTP_CONFLICT;
  throw error;
}

/** Return the `status` and the `reply`, or null if no reply in JSON came. */
async function tryToPost(route, content) {
  try {
    const response = await fetch(route, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(content),
    });
    return { status: response.status, reply: await response.json() };
  } catch {
    return null;
  }
}
