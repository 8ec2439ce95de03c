// Shows one item at a time on the review page, and holds what the tab remembers about the review.

/* global byId -- shared/dom.js */
/* global typesetInPlace, addFormulas -- shared/prose.js */
/* global testsPart -- shared/tests.js */
/* global fetchScreen -- review/requests.js */
/* global desk, noteField -- review/desk.js */
/* exported memory, saveMemory, showItem, focusItem, keepDraft */

/** What this tab remembers through a reload. The verdicts themselves are in the server's file. */
const memory = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {
  /** The ids of the items that were skipped. */
  skipped: [],
  /** The Steps that can be undone, as actions.js describes them. */
  steps: [],
  /** Each `note` that was typed and is not saved, with its `item`. */
  drafts: [],
};

/** Store `memory`, so that it outlasts a reload. */
function saveMemory() {
  sessionStorage.setItem(location.pathname, JSON.stringify(memory));
}

/** Remember what the note's field holds, unless the file has the same. */
function keepDraft() {
  const { item } = desk.screen;
  memory.drafts = memory.drafts.filter((draft) => draft.item !== item);
  if (desk.hasNewNote) memory.drafts.push({ item, note: noteField.value });
  saveMemory();
}

/**
 * Fetch and show the item with this id or, for null, the next one in the queue. If that fails, the
 * last item is taken away, so that nothing can be decided on a page that is out of date.
 */
async function showItem(item) {
  byId("retry").hidden = true;
  try {
    showScreen(await fetchScreen(item, memory.skipped));
  } catch (error) {
    showScreen({ item: null, progress: "" });
    byId("finished").hidden = true;
    byId("retry").hidden = false;
    throw error;
  }
}

/** Take the keyboard's focus away from the fields and buttons, so that keys choose verdicts. */
function focusItem() {
  byId("item").focus({ preventScroll: true, focusVisible: false });
}

function showScreen(screen) {
  // The server's templates have escaped all of the users' text.
  byId("progress").innerHTML = screen.progress;
  byId("item").innerHTML = screen.html ?? "";
  addFormulas(screen.formulas);
  typesetInPlace(byId("item"));
  if (screen.tested) byId("tested").replaceWith(testsPart(screen.tested, screen.suspectTests));
  byId("finished").hidden = screen.item !== null;
  byId("unskip").hidden = memory.skipped.length === 0;

  const draft = memory.drafts.find(({ item }) => item === screen.item);
  desk.show(screen, draft?.note ?? screen.entry?.note ?? "");
  focusItem();
  scrollTo(0, 0);
}
