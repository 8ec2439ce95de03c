// Starts the review page: it connects the buttons, the fields and the keys to their actions, and
// shows the first item.

/* global byId -- shared/dom.js */
/* global session, noteField, keyField, testField, warn, showItem, keepDraft -- review/screen.js */
/* global perform, decide, skip, undo, revisitSkipped -- review/actions.js */
/* global openFinder -- review/finder.js */
/* global onReviewKey -- review/keys.js */

/** Make the button with this id perform an action, once even for a double click. */
function connectButton(id, action) {
  const actionButton = byId(id);
  actionButton.addEventListener("click", (event) => {
    actionButton.blur(); // Otherwise a space, meant to scroll, would press it again.
    const isRepeatedClick = event.detail > 1;
    if (!isRepeatedClick) perform(action);
  });
}

/** Make a field's form perform an action if the field holds anything, and close when it is done. */
function connectField(field, action) {
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (field.value.trim() === "") return;
    perform(async () => {
      await action();
      field.form.hidden = true;
      field.blur();
    });
  });
}

/** Show a field and go to it. One that is open already keeps what was typed in it. */
function openField(field, suggestion) {
  // During an action, the suggestion is for the item that is being left.
  if (field.form.hidden) field.value = session.isBusy ? "" : suggestion;
  field.form.hidden = false;
  field.focus();
  field.select();
}

function openKeyField() {
  const { whyNoRekey, suggestedKey } = session.screen;
  if (whyNoRekey && !session.isBusy) warn(whyNoRekey);
  openField(keyField, suggestedKey);
}

connectButton("keep", () => decide("keep"));
connectButton("accept", () => decide("rekey", { newKey: session.screen.suggestedKey }));
connectButton("drop", () => decide("drop"));
connectButton("skip", skip);
connectButton("undo", undo);
connectButton("unskip", revisitSkipped);

// These buttons only open something, so they need not wait for an action to end. "change" opens the
// field for a new key (the answer that counts as right), and "trim" that for the tests to drop.
byId("change").addEventListener("click", openKeyField);
byId("trim").addEventListener("click", () => openField(testField, session.screen.suspectTests));
byId("find").addEventListener("click", openFinder);

connectField(keyField, () => decide("rekey", { newKey: keyField.value }));
connectField(testField, () => decide("drop", { tests: testField.value }));
noteField.addEventListener("input", keepDraft);
addEventListener("keydown", onReviewKey);

perform(() => showItem(null));
