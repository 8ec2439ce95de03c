// The state of the review page, and the code that shows it. The page has one item at a time, and
// under it the desk: a status line, the fields, and a button for each action.

/* global byId -- shared/dom.js */
/* global shortened -- shared/phrases.js */
/* global typesetInPlace, addFormulas -- shared/prose.js */
/* global fetchScreen -- review/requests.js */
/* exported session, memory, saveMemory, noteField, keyField, testField, say, warn, showItem,
   keepDraft */

const LONGEST_KEY_ON_BUTTON = 24;
const LONGEST_ID_IN_PLACEHOLDER = 40;

/** What holds only until the page is reloaded. Times are those of `performance.now()`. */
const session = {
  /** The Screen on show, as requests.js describes it. */
  screen: { item: null },
  /** Whether an action is under way, so that no other may start. */
  isBusy: false,
  /** When a letter was last typed outside any field, and taken for part of a word. */
  lastStrayLetter: -Infinity,
  /** When the key that starts a note was last pressed. */
  lastNoteKey: -Infinity,
};

/** What this tab remembers through a reload. The verdicts themselves are in the server's file. */
const memory = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {
  /** The ids of the items that were skipped. */
  skipped: [],
  /** For undoing: each step's `item`, and its Entry `before` and `after` (null if unchanged). */
  steps: [],
  /** The `note` that is being typed, and the `item` that it is on. */
  draft: {},
};

const noteField = byId("note");
const keyField = byId("new-key");
const testField = byId("test");

/** Store `memory`, so that it outlasts a reload. */
function saveMemory() {
  sessionStorage.setItem(location.pathname, JSON.stringify(memory));
}

/** Remember what the note's field holds, as a draft on the item on show. */
function keepDraft() {
  memory.draft = { item: session.screen.item, note: noteField.value };
  saveMemory();
}

/** Put a sentence in the status line. */
function say(sentence) {
  byId("status").textContent = sentence;
  byId("status").classList.remove("failed");
}

/** Put a sentence in the status line, in the style of a failure. */
function warn(sentence) {
  say(sentence);
  byId("status").classList.add("failed");
}

/** Fetch and show the item with this id or, for null, the next one in the queue. */
async function showItem(item) {
  const screen = await fetchScreen(item, memory.skipped);
  session.screen = screen;
  // The server's templates have escaped all of the users' text.
  byId("progress").innerHTML = screen.progress;
  byId("item").innerHTML = screen.html ?? "";
  addFormulas(screen.formulas);
  typesetInPlace(byId("item"));
  byId("finished").hidden = screen.item !== null;
  updateButtons(screen);
  updateFields(screen);
  scrollTo(0, 0);
}

/**
 * Enable the buttons that apply. "accept" makes the suggested answer the item's key (the one that
 * counts as right), "change" asks for another key, and "trim" drops some of the item's tests.
 */
function updateButtons({ item, suggestedKey, suspectTests }) {
  for (const id of ["keep", "change", "drop", "skip"]) {
    byId(id).disabled = item === null;
  }
  byId("accept").disabled = !suggestedKey;
  byId("accept").querySelector("span").textContent = suggestedKey
    ? `Make ${shortened(suggestedKey, LONGEST_KEY_ON_BUTTON)} the key`
    : "Accept";
  const hasTests = typeof suspectTests === "string";
  byId("trim").disabled = !hasTests;
  byId("undo").disabled = memory.steps.length === 0;
  byId("unskip").hidden = memory.skipped.length === 0;
}

function updateFields({ item, entry }) {
  // A field that was opened meanwhile stays open, or the letters typed next would act as keys.
  for (const field of [keyField, testField]) {
    field.form.hidden = document.activeElement !== field;
  }
  const isNoteBeingTyped = document.activeElement === noteField && noteField.value !== "";
  if (!isNoteBeingTyped) {
    const savedNote = entry?.note ?? "";
    noteField.value = memory.draft.item === item ? memory.draft.note : savedNote;
  }
  const id = shortened(item ?? "", LONGEST_ID_IN_PLACEHOLDER);
  noteField.placeholder = `On ${id}, saved with its verdict`;
  keepDraft();
}
