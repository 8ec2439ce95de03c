// What the keyboard does on the review page.
//
// Outside a field, a letter chooses the button that names it in `aria-keyshortcuts`, and only Enter
// acts on the choice. A reviewer may also start to type words there. As soon as a character is not
// a button's letter, all that was typed goes into the note, and the choice is as it was before.

/* global byId -- shared/dom.js */
/* global desk, noteField, say, warn -- review/desk.js */
/* global memory, focusItem, keepDraft -- review/screen.js */
/* global isBusy, describeStep -- review/actions.js */
/* global isFinderOpen -- review/finder.js */
/* exported onReviewKey, forgetTyping */

// A word such as "dud" or "stuck" has only buttons' letters. So after more letters than this, which
// allows for a change of mind, Enter asks to be pressed again.
const MOST_LETTERS_OF_A_CHOICE = 2;

/** What has been typed outside any field since the last click or Enter, and the choice before. */
const typing = { text: "", choiceBefore: "" };

/** Let the next character start afresh. */
function forgetTyping() {
  typing.text = "";
}

/** Handle a "keydown" event from anywhere on the page. */
function onReviewKey(event) {
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (isForBrowser || isFinderOpen()) return;
  const isCharacter = [...event.key].length === 1;
  const isEnter = event.key === "Enter";
  if ((isBusy() && (isCharacter || isEnter)) || (isEnter && event.repeat)) {
    event.preventDefault(); // It would fall on an item that has not been seen.
  } else if (event.target.matches("input, select")) {
    if (event.key === "Escape") focusItem();
  } else if (isCharacter) {
    onCharacter(event);
  } else if (isEnter) {
    onEnter(event);
  } else if (event.key === "Tab") {
    onTab(event);
  } else if (event.key === "Escape" || event.key === "Backspace") {
    forgetTyping();
    focusItem();
    desk.setChoice(desk.savedChoice);
    desk.sayWhatSavingDoes();
  }
}

function onCharacter(event) {
  // By itself, a space scrolls the page or presses a button.
  if (event.key === " " && typing.text === "") return;
  event.preventDefault();
  if (event.repeat) return;
  if (typing.text === "") typing.choiceBefore = desk.choice;
  typing.text += event.key;
  const shortcut = [...byId("desk").querySelectorAll("button")].find(
    (candidate) => candidate.getAttribute("aria-keyshortcuts") === event.key.toLowerCase(),
  );
  if (!shortcut) {
    moveTypingToNote();
  } else if (desk.buttons.includes(shortcut)) {
    focusItem();
    desk.choose(shortcut.id);
  } else {
    pointAt(shortcut);
  }
}

function moveTypingToNote() {
  desk.setChoice(typing.choiceBefore);
  if (!noteField.disabled) {
    noteField.value = `${noteField.value} ${typing.text}`.trimStart();
    noteField.focus();
    keepDraft();
    desk.updateSaveButton();
    desk.sayWhatSavingDoes();
  }
  forgetTyping();
}

/** Give the focus to Skip, Undo or Find, so that Enter presses it. */
function pointAt(moveButton) {
  desk.setChoice("");
  focusItem();
  if (moveButton.disabled) {
    warn(`There is nothing to ${moveButton.id}.`);
    return;
  }
  moveButton.focus({ focusVisible: true });
  if (moveButton.id === "undo") {
    say(`Enter will undo ${describeStep(memory.steps.at(-1))}.`);
  } else {
    const plan = moveButton.id === "skip" ? `skip ${desk.screen.item}` : "open the search";
    say(`Enter will ${plan}.`);
  }
}

/** Save the form, unless the focus is on a button or link that Enter presses by itself. */
function onEnter(event) {
  const { text } = typing;
  forgetTyping();
  if (text.length > MOST_LETTERS_OF_A_CHOICE) {
    event.preventDefault();
    warn(`${byId("status").textContent} Press Enter again, unless “${text}” was meant as a word.`);
  } else if (!event.target.matches("a, summary, button:not([aria-pressed=true])")) {
    event.preventDefault();
    byId("save").click();
  }
}

/** From a verdict that has just been chosen, go straight to its field or to the note. */
function onTab(event) {
  const isJustChosen = typing.text !== "" || event.target.matches("[aria-pressed=true]");
  forgetTyping();
  if (event.shiftKey || !isJustChosen || !desk.choice) return;
  event.preventDefault();
  (desk.fieldOfChoice ?? noteField).focus();
  desk.sayWhatSavingDoes();
}
