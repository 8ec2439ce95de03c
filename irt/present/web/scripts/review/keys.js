// What the keyboard does on the review page, outside its fields.
//
// A digit chooses a verdict, and only Enter records it. Letters always go into the note, or into
// the field that the verdict needs. No letter is a shortcut, since "d" and then "ubious" would be
// the same keys as the word "dubious", and no timing can tell those apart.

/* global byId -- shared/dom.js */
/* global desk, noteField -- review/desk.js */
/* global focusItem, keepDraft -- review/screen.js */
/* global isBusy, ignoreKey -- review/actions.js */
/* global isFinderOpen -- review/finder.js */
/* exported onReviewKey, forgetTyping */

const BUTTON_ID_OF_KEY = { ArrowRight: "skip", "/": "find" };
const CONTROLS_THAT_TAKE_ENTER = "a, summary, select, button:not([aria-pressed=true])";
const BOXES_THAT_TAKE_ARROWS = "select, pre, .grid-of-tests";

const ORDINAL = /^(1st|2nd|3rd|4th|5th)$/;

/** The digits that were just typed, and the choice before them. They may yet start a note. */
const recent = { digits: "", choiceBefore: "" };
/** If typing led into a field: the `field`, its text `before`, and the `digits` that came first. */
let ledIn = null;

function forgetTyping() {
  recent.digits = "";
  ledIn = null;
}

/** Handle a "keydown" event from anywhere on the page. */
function onReviewKey(event) {
  if (event.isComposing || isFinderOpen()) return;
  const { key, target } = event;
  const isInField = target instanceof HTMLInputElement;
  const isCharacter = [...key].length === 1;

  if (event.ctrlKey || event.metaKey || event.altKey) {
    const isUndo = key === "z" && !event.altKey && !isInField;
    if (isUndo) press("undo", event);
  } else if (isBusy()) {
    if (isCharacter || key === "Enter") ignoreKey(event);
  } else if (key === "Enter") {
    if (!target.matches(CONTROLS_THAT_TAKE_ENTER)) press("save", event);
  } else if (key === "Escape" || (key === "Backspace" && !isInField)) {
    takeBack(isInField);
  } else if (!isInField) {
    onKeyOutsideFields(event, isCharacter);
  } else if (target === ledIn?.field) {
    onKeyAfterLeadingIn(event);
  }
}

/** Mend two slips in a field that the reviewer did not go to, but was led into by typing. */
function onKeyAfterLeadingIn(event) {
  const { field, before, digits } = ledIn;
  const typed = field.value.slice(field === noteField ? before.length : 0).trimStart();
  if (event.key === "Backspace" && typed.length === 1) {
    // All of it is erased, so a digit that comes next chooses a verdict again.
    event.preventDefault();
    fill(field, before);
    takeBack(true);
  } else if (event.key === " " && ORDINAL.test(digits + typed)) {
    field.value = before;
    desk.setChoice(recent.choiceBefore);
    addToNote(digits + typed);
  }
}

function onKeyOutsideFields(event, isCharacter) {
  const { key, target } = event;
  const isScrolling = key === "ArrowRight" && target.matches(BOXES_THAT_TAKE_ARROWS);
  // By itself, a space scrolls the page or presses a button.
  const isLoneSpace = key === " " && recent.digits === "";
  const isFraction = key === "/" && recent.digits !== "";
  if (key in BUTTON_ID_OF_KEY && !isScrolling && !isFraction) {
    press(BUTTON_ID_OF_KEY[key], event);
  } else if (isCharacter && !isLoneSpace && !noteField.disabled) {
    event.preventDefault();
    onCharacter(key);
  }
}

function onCharacter(character) {
  const verdictButton = desk.buttons.find(
    (candidate) => candidate.getAttribute("aria-keyshortcuts") === character,
  );
  const startsField = recent.digits !== "" && desk.fieldOfChoice && character !== " ";
  if (startsField) {
    typeInto(desk.fieldOfChoice, character);
  } else if (verdictButton) {
    if (recent.digits === "") recent.choiceBefore = desk.choice;
    recent.digits += character;
    focusItem();
    desk.choose(verdictButton.id);
  } else if (recent.digits !== "" && !/\p{L}/u.test(character)) {
    // As in "2 are right" or "3.5", the digits were no verdict.
    const text = recent.digits + character;
    desk.setChoice(recent.choiceBefore);
    forgetTyping();
    addToNote(text);
  } else {
    addToNote(character);
  }
}

function addToNote(text) {
  typeInto(noteField, `${noteField.value.trimEnd()} ${text}`.trimStart());
}

function typeInto(field, text) {
  ledIn = { field, before: field.value, digits: recent.digits };
  recent.digits = "";
  fill(field, text);
  field.focus();
}

function fill(field, text) {
  field.value = text;
  keepDraft();
  desk.updateSaveButton();
  desk.sayWhatSavingDoes();
}

/** Press a button, once however long the key is held. */
function press(id, event) {
  event.preventDefault();
  forgetTyping();
  if (!event.repeat) byId(id).click();
}

/** Leave a field, or outside the fields take back the choice. */
function takeBack(isInField) {
  forgetTyping();
  if (!isInField) desk.setChoice(desk.savedChoice);
  focusItem();
  desk.sayWhatSavingDoes();
}
