// What a reviewer can do: save the form, skip or reopen an item, and undo a step. Each action is an
// async function, and is run through `perform`, which lets one run at a time.
//
// An Entry (see requests.js) is the reviewer's row for an item in the file of verdicts.

/* global byId -- shared/dom.js */
/* global storeEntry -- review/requests.js */
/* global desk, noteField, say, warn, entryInWords -- review/desk.js */
/* global memory, saveMemory, showItem, focusItem, keepDraft -- review/screen.js */
/* exported perform, isBusy, ignoreKey, save, skip, reopen, undo, revisitSkipped */

/**
 * @typedef {Object} Step Something that was done, and can be undone.
 * @property {string} item
 * @property {Entry} before
 * @property {Entry} after
 * @property {boolean} isSkip Whether the item was skipped too.
 */

/** Say whether an action is under way. Otherwise the page's body has the attribute `data-ready`. */
function isBusy() {
  return !("ready" in document.body.dataset);
}

let wasKeyIgnored = false;

/** Swallow a key that came during an action, since it would fall on an item not yet seen. */
function ignoreKey(event) {
  event.preventDefault();
  wasKeyIgnored = true;
}

/**
 * Run an action, and show any error that it throws. The caller must first check `isBusy`, so that
 * nothing is done to an item that has not been seen.
 */
async function perform(action) {
  delete document.body.dataset.ready;
  try {
    await action();
  } catch (error) {
    await reportFailure(error);
  }
  if (wasKeyIgnored) warn(`${byId("status").textContent} Keys that came meanwhile were ignored.`);
  wasKeyIgnored = false;
  saveMemory();
  byId("undo").disabled = memory.steps.length === 0;
  document.body.dataset.ready = "";
}

/** Save the form. With a verdict, go on to the next item. With only a note, stay. */
async function save() {
  if (desk.fieldOfChoice?.value.trim() === "") {
    desk.fieldOfChoice.focus();
    return;
  }
  // A choice that could not be given leaves none, and must not take away a saved verdict.
  const step = desk.choice ? await takeStep(desk.entry) : await takeStep(entryWithTypedNote());
  const report = step ? `Saved ${describeStep(step)}.` : `${desk.screen.item} stays as it was.`;
  if (desk.choice) {
    await goTo(null, report);
  } else {
    say(report);
    desk.updateSaveButton();
    focusItem();
  }
}

/** Pass over the item on show, and save any note on it. */
async function skip() {
  const { item } = desk.screen;
  const report = desk.hasNewNote ? `Skipped ${item}, and saved the note.` : `Skipped ${item}.`;
  await takeStep(entryWithTypedNote(), { isSkip: true });
  memory.skipped.push(item);
  await goTo(null, report);
}

/** Show another item, and first save any note on this one. */
async function reopen(item) {
  const step = desk.hasNewNote ? await takeStep(entryWithTypedNote()) : null;
  await goTo(item, step ? `Saved ${describeStep(step)}.` : `Opened ${item}.`);
}

/** Take back the last step, and show its item again. Its note goes back into the field. */
async function undo() {
  const step = memory.steps.at(-1);
  const { item, before, after } = step;
  try {
    if (!isSameEntry(before, after)) await storeEntry(item, before, after);
  } catch (error) {
    // A row that was changed elsewhere can never be undone, and must not block the earlier steps.
    if (error.isConflict) memory.steps.pop();
    error.message = `Could not undo ${describeStep(step)}. ${error.message}`;
    throw error;
  }
  memory.steps.pop();
  if (step.isSkip) memory.skipped = memory.skipped.filter((skipped) => skipped !== item);
  const hasDraft = memory.drafts.some((draft) => draft.item === item);
  if (after.note !== before.note && !hasDraft) memory.drafts.push({ item, note: after.note });

  let report = `Undid ${describeStep(step)}.`;
  if (before.verdict && changesVerdict(step)) report += ` It is “${entryInWords(before)}” again.`;
  await goTo(item, report);
}

/** Put the skipped items back in the queue. */
async function revisitSkipped() {
  memory.skipped = [];
  await goTo(null, "The skipped items are back in the queue.");
}

/** Name a Step, to follow a word such as "Saved" or "Undid". */
function describeStep(step) {
  if (step.isSkip) return `the skip of ${step.item}`;
  if (changesVerdict(step)) return `“${entryInWords(step.after)}” for ${step.item}`;
  return `${step.after.note ? "the note" : "the removal of the note"} on ${step.item}`;
}

function changesVerdict({ before, after }) {
  return entryInWords(before) !== entryInWords(after);
}

function isSameEntry(first, second) {
  return Object.keys(first).every((field) => first[field] === second[field]);
}

function entryWithTypedNote() {
  return { ...desk.screen.entry, note: noteField.value };
}

/** Save an Entry for the item on show. Return the Step, or null if there is nothing to undo. */
async function takeStep(entry, { isSkip } = { isSkip: false }) {
  const { item, entry: before } = desk.screen;
  const after = isSameEntry(before, entry) ? before : await storeEntry(item, entry, before);
  desk.screen.entry = after;
  noteField.value = after.note;
  keepDraft();
  if (isSameEntry(before, after) && !isSkip) return null;
  const step = { item, before, after, isSkip };
  memory.steps.push(step);
  return step;
}

/** Show an item, or for null the next. Say what was just done, even if it cannot be fetched. */
async function goTo(item, whatWasDone) {
  try {
    await showItem(item);
  } catch (error) {
    throw new Error(`${whatWasDone} ${error.message}`);
  }
  say(whatWasDone);
}

/** Show an error. After a conflict, also show the item as the file now has it. */
async function reportFailure(error) {
  warn(error.message);
  if (!error.isConflict) return;
  try {
    await showItem(desk.screen.item);
  } catch (furtherError) {
    warn(`${error.message} ${furtherError.message}`);
  }
}
