// Unfolds a report while it is printed, since nobody can click on paper, and folds it again after.

/* exported setUpPrinting */

/** Open every `details` element, and show in full the Lists that have `printsAll`. */
function setUpPrinting(lists) {
  // The event may come twice, and the second must not take the unfolded page for the usual one.
  const limitsOnScreen = new Map();
  const openedForPaper = new Set();

  addEventListener("beforeprint", () => {
    for (const folded of document.querySelectorAll("main details:not([open])")) {
      folded.open = true;
      openedForPaper.add(folded);
    }
    for (const list of lists) {
      if (!limitsOnScreen.has(list)) limitsOnScreen.set(list, list.limit);
      if (list.printsAll) list.show(list.length);
    }
  });
  addEventListener("afterprint", () => {
    for (const opened of openedForPaper) opened.open = false;
    for (const [list, limit] of limitsOnScreen) list.show(limit);
    openedForPaper.clear();
    limitsOnScreen.clear();
  });
}
