// What a reviewer can do to an item: decide on it, skip it, add a note, or undo a step. Each
// action is an async function, and is run through `perform`, which lets one run at a time.
//
// An Entry (see requests.js) is the reviewer's row for an item in the file of verdicts. A step is a
// verdict, a saved note or a skip, which `memory` (see screen.js) keeps so that it can be undone.

/* global storeEntry -- review/requests.js */
/* global session, memory, saveMemory, noteField, say, warn, showItem, keepDraft
   -- review/screen.js */
/* exported perform, decide, saveNote, skip, undo, revisitSkipped, STRAY_LETTERS */

// A press within this many milliseconds of an item's appearing was meant for the one before.
const GLANCE_TIME = 400;

/** What the page says when it takes typed letters for words, and not for the keys of actions. */
const STRAY_LETTERS =
  "Those letters were taken for words, and did nothing. For a note, press n first.";

/**
 * Run an action, and show any error that it throws. If another is under way, do nothing, so that a
 * press never falls on an item that has not been seen. For the same reason, an action that brings
 * up another item lasts GLANCE_TIME longer. Any step that it took then goes to `reconsiderStep`.
 *
 * The page's body has the attribute `data-ready` whenever an action may start.
 */
async function perform(action) {
  if (session.isBusy) return;
  session.isBusy = true;
  delete document.body.dataset.ready;
  const itemBefore = session.screen.item;
  const nStepsBefore = memory.steps.length;
  const startTime = performance.now();
  try {
    await action();
    saveMemory();
    if (session.screen.item !== itemBefore) await pause(GLANCE_TIME);
    if (memory.steps.length > nStepsBefore) await reconsiderStep(itemBefore, startTime);
  } catch (error) {
    await reportFailure(error);
  }
  saveMemory();
  session.isBusy = false;
  document.body.dataset.ready = "";
}

/**
 * Save a verdict on the item on show, and go on to the next.
 *
 * @param {string} verdict "keep", "rekey" or "drop".
 * @param {Object} [particulars]
 * @param {string} [particulars.newKey] For "rekey": the answer that should pass.
 * @param {string} [particulars.tests] For "drop": the ids of some of the item's tests. Only those
 *   are dropped, and the item stays. With "", the whole item is dropped.
 */
async function decide(verdict, { newKey = "", tests = "" } = {}) {
  const stored = await saveStep({ verdict, new_key: newKey, test: tests });
  let target = session.screen.item;
  if (stored.test) target = `test ${stored.test} of ${target}`;
  if (stored.new_key) target = `${target} to ${stored.new_key}`;
  await goToNextItem(`Saved: ${verdict} ${target}.`);
}

/** Save the note on an item that already has a verdict, and go on to the next. */
async function saveNote() {
  await saveStep({});
  await goToNextItem(`Saved the note on ${session.screen.item}.`);
}

/** Pass over the item on show, after saving any note on it. */
async function skip() {
  const { item, entry } = session.screen;
  const stored = await saveStep({});
  memory.skipped.push(item);
  const isNoteNew = stored.note !== entry.note;
  await goToNextItem(isNoteNew ? `Skipped ${item}, and saved the note.` : `Skipped ${item}.`);
}

/** Take back the last step, and show its item again. Its note stays in the field, as a draft. */
async function undo() {
  const { item, before, after } = memory.steps.at(-1);
  try {
    if (after) await storeEntry(item, before, after);
  } catch (error) {
    // A row that was changed elsewhere can never be undone, and must not block the earlier steps.
    if (error.isConflict) memory.steps.pop();
    throw error;
  }
  memory.steps.pop();
  memory.skipped = memory.skipped.filter((skippedItem) => skippedItem !== item);
  memory.draft = { item, note: (after ?? before).note };
  say(`Undone: ${after?.verdict || "skip"} ${item}.`);
  await showItem(item);
}

/** Put the skipped items back in the queue. */
async function revisitSkipped() {
  memory.skipped = [];
  await showItem(null);
}

/**
 * Save some changed fields of the Entry on show, together with the typed note, as a step that can
 * be undone. Return the Entry as it then stands.
 */
async function saveStep(changes) {
  const { item, entry: before } = session.screen;
  const entry = { ...before, ...changes, note: noteField.value };
  // The field is cleared at once, so that whatever is typed next is not mixed into this note.
  noteField.value = "";
  try {
    const isChanged = Object.keys(entry).some((field) => entry[field] !== before[field]);
    const after = isChanged ? await storeEntry(item, entry, before) : null;
    memory.steps.push({ item, before, after });
    session.screen.entry = after ?? before;
    return session.screen.entry;
  } catch (error) {
    // Nothing that was typed is lost: neither the unsaved note, nor what came after it.
    const typed = [entry.note, noteField.value].filter((text) => text !== "");
    noteField.value = typed.join(" ");
    throw error;
  } finally {
    keepDraft();
  }
}

/** Show the next item, and say what was just done, even if that item cannot be fetched. */
async function goToNextItem(whatWasDone) {
  memory.draft = {};
  try {
    await showItem(null);
  } catch (error) {
    throw new Error(`${whatWasDone} ${error.message}`);
  }
  say(whatWasDone);
}

/**
 * Act on what was typed while a step on `item` was being saved. It was not meant for the next
 * item, which had not been seen.
 *
 * Stray letters, which are those that keys.js took for typing and not for shortcuts, show that the
 * step's own key was only the first letter of a word. So the step is undone. A note that was begun
 * belongs to `item`, so that is shown again.
 */
async function reconsiderStep(item, startTime) {
  if (session.lastStrayLetter > startTime) {
    await undo();
    warn(STRAY_LETTERS);
  } else if (session.lastNoteKey > startTime) {
    await showItem(item);
    const savedNote = session.screen.entry.note;
    if (!noteField.value.startsWith(savedNote)) noteField.value = `${savedNote} ${noteField.value}`;
    say(`This note is on ${item}. Enter saves it.`);
  }
}

/** Show an error. After a conflict, also show the item as the file now has it. */
async function reportFailure(error) {
  warn(error.message);
  if (!error.isConflict) return;
  try {
    await showItem(session.screen.item);
  } catch {
    // The conflict is what the reviewer needs to read, so its message stays.
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
