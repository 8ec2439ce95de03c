// What the keyboard does on the review page.
//
// Outside a field, a letter presses the button that names it in `aria-keyshortcuts`, and n goes to
// the note. A reviewer may also start to type words there by mistake, and those must decide
// nothing. So any other letter is taken for a stray, and so is every key that follows a stray with
// no pause. If the word began with a button's letter, `perform` in actions.js sees the time of the
// stray that followed it, and undoes what the button did.

/* global session, noteField, warn -- review/screen.js */
/* global perform, saveNote, STRAY_LETTERS -- review/actions.js */
/* global isFinderOpen -- review/finder.js */
/* exported onReviewKey */

const NOTE_KEY = "n";
const ANY_LETTER = /\p{L}/u;
// Keys that are closer together than this many milliseconds are of one word or sentence.
const TYPING_PAUSE = 1000;

/** Handle a "keydown" event from anywhere on the page. */
function onReviewKey(event) {
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (isForBrowser || isFinderOpen()) return;
  const isCharacter = event.key.length === 1;
  if (event.target instanceof HTMLInputElement) {
    onKeyInField(event.key, event.target);
  } else if (isCharacter && !event.repeat) {
    onCharacterOutsideFields(event);
  }
}

/** Leave a field on Escape, and the note on Enter too. The other fields' forms take Enter. */
function onKeyInField(key, field) {
  if (key === "Escape") {
    if (field.form) field.form.hidden = true;
    field.blur();
  } else if (key === "Enter" && field === noteField) {
    field.blur();
    // On an item that has no verdict yet, the note waits to be saved with one.
    if (session.screen.entry?.verdict) perform(saveNote);
  }
}

function onCharacterOutsideFields(event) {
  const key = event.key.toLowerCase();
  const now = performance.now();
  const actionButton = buttonOfKey(key);
  const isShortcut = key === NOTE_KEY || actionButton !== undefined;
  const followsStray = now - session.lastStrayLetter < TYPING_PAUSE;

  if (followsStray || (!isShortcut && ANY_LETTER.test(key))) {
    event.preventDefault();
    session.lastStrayLetter = now;
    warn(STRAY_LETTERS);
  } else if (actionButton) {
    event.preventDefault();
    actionButton.click();
  } else if (key === NOTE_KEY) {
    event.preventDefault();
    session.lastNoteKey = now;
    noteField.focus();
  }
}

function buttonOfKey(key) {
  const buttons = [...document.querySelectorAll(".actions button")];
  return buttons.find((candidate) => candidate.ariaKeyShortcuts === key);
}
