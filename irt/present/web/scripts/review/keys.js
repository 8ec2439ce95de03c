// What the keyboard does on the review page.
//
// Outside a field, a letter chooses the button that names it in `aria-keyshortcuts`, and only Enter
// acts on the choice. Whatever is typed after a verdict's letter goes into its field, or its note.
//
// But "d" and then "ubious" are the same keys as the word "dubious", and no timing can tell them
// apart. So where the keys could be a word, Enter first asks which was meant.

/* global byId -- shared/dom.js */
/* global shortened -- shared/phrases.js */
/* global desk, noteField, say, warn, entryInWords -- review/desk.js */
/* global memory, focusItem, keepDraft -- review/screen.js */
/* global isBusy, describeStep -- review/actions.js */
/* global openFinder, isFinderOpen -- review/finder.js */
/* exported onReviewKey, forgetTyping, askIfWord */

// Two characters are a change of mind, or a verdict with its key. More could be a word, unless the
// second is a digit or a capital.
const COULD_BE_WORD = /^.[\p{Ll} '’]./u;
const LONGEST_QUOTED = 40;

/** The keys that were typed in one go, starting outside any field. It is null between such runs. */
let typing = null;

class Typing {
  /** What was typed outside any field. */
  letters = "";
  /** The field in which the typing went on, what that held before, and where the typing starts. */
  field = null;
  fieldBefore = "";
  startInField = 0;
  /** Whether the reviewer has been asked if it was a word. */
  wasAsked = false;
  choiceBefore = desk.choice;
  noteBefore = noteField.value;

  /** All that was typed, as if no letter had been a shortcut. */
  get text() {
    if (!this.field) return this.letters;
    return this.letters[0] + this.field.value.slice(this.startInField);
  }

  /** Take the first letter for a verdict, and go on with the rest in its field or in the note. */
  continueInField() {
    this.field = desk.fieldOfChoice ?? noteField;
    this.fieldBefore = this.field.value;
    const kept = this.field === noteField && this.noteBefore ? `${this.noteBefore} ` : "";
    this.startInField = kept.length;
    putInField(this.field, kept + this.letters.slice(1));
  }

  /** Take it all for words of the note, and let it choose nothing. */
  moveToNote() {
    const note = `${this.noteBefore} ${this.text}`.trimStart();
    if (this.field) this.field.value = this.fieldBefore;
    desk.setChoice(this.choiceBefore);
    if (!noteField.disabled) putInField(noteField, note);
  }
}

/** Let the next character start afresh. */
function forgetTyping() {
  typing = null;
}

/** If the keys so far could be a word, ask once what was meant. Say whether that was done. */
function askIfWord() {
  if (!typing || typing.wasAsked || !COULD_BE_WORD.test(typing.text)) return false;
  typing.wasAsked = true;
  const action = desk.choice ? `save “${entryInWords(desk.entry)}”` : document.activeElement.id;
  warn(
    `Nothing is saved yet. Press Enter again to ${action}, or Escape if you meant ` +
      `“${shortened(typing.text, LONGEST_QUOTED)}” as a note.`,
  );
  return true;
}

/** Handle a "keydown" event from anywhere on the page. */
function onReviewKey(event) {
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (isForBrowser || isFinderOpen()) return;
  const isCharacter = [...event.key].length === 1;
  const isEnter = event.key === "Enter";
  const isInField = event.target instanceof HTMLInputElement;
  if ((isBusy() && (isCharacter || isEnter)) || (isEnter && event.repeat)) {
    event.preventDefault(); // It would fall on an item that has not been seen.
  } else if (isEnter) {
    onEnter(event);
  } else if (event.key === "Tab") {
    onTab(event);
  } else if (event.key === "Escape" || (event.key === "Backspace" && !isInField)) {
    onEscape(isInField);
  } else if (isCharacter && !isInField) {
    onCharacter(event);
  }
}

function onCharacter(event) {
  // By itself, a space scrolls the page or presses a button.
  if (event.key === " " && !typing) return;
  event.preventDefault();
  if (event.repeat) return;
  if (!typing || typing.field || typing.wasAsked) typing = new Typing();
  typing.letters += event.key;
  const shortcuts = [...typing.letters].map(buttonOfKey);
  const [first] = shortcuts;
  const isVerdict = desk.buttons.includes(first) && first.ariaDisabled !== "true";
  const isChangeOfMind = shortcuts.every(Boolean) && !(isVerdict && desk.hasField(first.id));

  // A search records nothing, so it need not wait for Enter. But after a verdict, f starts a note.
  if (first?.id === "find" && typing.choiceBefore === desk.savedChoice) {
    forgetTyping();
    openFinder();
  } else if (first && (shortcuts.length === 1 || isChangeOfMind)) {
    pointAt(shortcuts.at(-1));
  } else if (isVerdict) {
    desk.setChoice(first.id);
    typing.continueInField();
  } else {
    typing.moveToNote();
    forgetTyping();
  }
}

function buttonOfKey(key) {
  return [...byId("desk").querySelectorAll("button")].find(
    (candidate) => candidate.getAttribute("aria-keyshortcuts") === key.toLowerCase(),
  );
}

/** Choose a verdict, or else give the focus to Skip, Undo or Find, so that Enter presses it. */
function pointAt(shortcut) {
  focusItem();
  if (desk.buttons.includes(shortcut)) {
    desk.choose(shortcut.id);
    return;
  }
  desk.setChoice("");
  if (shortcut.disabled) {
    warn(`There is nothing to ${shortcut.id}.`);
    return;
  }
  shortcut.focus();
  const targets = { skip: desk.screen.item, find: "an item" };
  const target = targets[shortcut.id] ?? describeStep(memory.steps.at(-1));
  say(`Press Enter to ${shortcut.id} ${target}.`);
}

function putInField(field, text) {
  field.value = text;
  field.focus();
  keepDraft();
  desk.updateSaveButton();
  desk.sayWhatSavingDoes();
}

/** Save the form, unless the focus is on a control that Enter works by itself. */
function onEnter(event) {
  const isOwnControl = event.target.matches("a, summary, select, button:not([aria-pressed=true])");
  if (!isOwnControl) {
    event.preventDefault();
    byId("save").click();
  } else if (askIfWord()) {
    event.preventDefault();
  }
}

/** From a verdict that has just been chosen, go straight to its field or to the note. */
function onTab(event) {
  const isJustChosen = (typing && !typing.field) || event.target.matches("[aria-pressed=true]");
  forgetTyping();
  if (event.shiftKey || !isJustChosen || !desk.choice) return;
  event.preventDefault();
  (desk.fieldOfChoice ?? noteField).focus();
  desk.sayWhatSavingDoes();
}

/** Make a note of keys that could be a word. Otherwise leave a field, or take back the choice. */
function onEscape(isInField) {
  if (typing && COULD_BE_WORD.test(typing.text)) {
    typing.moveToNote();
  } else if (!isInField) {
    desk.setChoice(desk.savedChoice);
  }
  forgetTyping();
  focusItem();
  desk.sayWhatSavingDoes();
}
