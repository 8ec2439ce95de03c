// Starts the review page: it connects the buttons, the fields and the keys to their actions, and
// shows the first item.

/* global byId -- shared/dom.js */
/* global desk -- review/desk.js */
/* global memory, showItem, focusItem, keepDraft -- review/screen.js */
/* global perform, isBusy, save, skip, undo, revisitSkipped -- review/actions.js */
/* global openFinder -- review/finder.js */
/* global onReviewKey, forgetTyping -- review/keys.js */

/** Do something on each click of a button, except while an action is under way. */
function onClick(clicked, react) {
  clicked.addEventListener("click", () => {
    if (!isBusy()) react();
  });
}

function chooseByButton(choice) {
  desk.choose(choice);
  desk.fieldOfChoice?.focus();
}

async function showNextItem() {
  await showItem(null);
  if (desk.screen.item !== null) desk.sayWhatSavingDoes();
}

for (const verdictButton of desk.buttons) {
  onClick(verdictButton, () => chooseByButton(verdictButton.id));
}
onClick(byId("skip"), () => perform(skip));
onClick(byId("undo"), () => perform(undo));
onClick(byId("unskip"), () => perform(revisitSkipped));
onClick(byId("again"), () => perform(showNextItem));
onClick(byId("find"), openFinder);
byId("finder").addEventListener("close", focusItem);

byId("desk").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isBusy()) perform(save);
});
byId("desk").addEventListener("input", () => {
  keepDraft();
  desk.updateSaveButton();
  desk.sayWhatSavingDoes();
});
addEventListener("keydown", onReviewKey);
addEventListener("pointerdown", forgetTyping);
// The browser then asks before it closes a tab that holds an unsaved note.
addEventListener("beforeunload", (event) => {
  if (memory.drafts.length > 0) event.preventDefault();
});

perform(showNextItem);
