// Starts a report: it reads the embedded data, and brings the samples, the lists and the top bar
// to life. The files of the folder `explorer` follow it, if the page holds the matrix.

/* global byId -- shared/dom.js */
/* global readEmbedded -- shared/packing.js */
/* global typesetInPlace, makeOpenable -- shared/prose.js */
/* global Matrix -- report/matrix.js */
/* global List -- report/lists.js */
/* global listColumns -- report/columns.js */
/* exported reportMatrix, reportLists */

/** The report's Matrix, or null if it is too large for the page to hold. */
const reportMatrix = byId("data") ? new Matrix(await readEmbedded(byId("data"))) : null;

/** Each List of the report, by the id of its element. */
const reportLists = new Map();

function setUpSamples() {
  const samples = byId("samples");
  typesetInPlace(samples);
  for (const box of samples.querySelectorAll(".text")) makeOpenable(box);
}

async function setUpLists() {
  for (const root of document.querySelectorAll(".list")) {
    const embedded = await readEmbedded(root.firstElementChild);
    const columns = listColumns(embedded.columns, root.id, reportMatrix);
    reportLists.set(root.id, new List(root, { ...embedded, columns }));
  }
}

/** Show in full the lists that have `printsAll` while the page is printed, and then as before. */
function setUpPrinting() {
  const limitsOnScreen = new Map();
  addEventListener("beforeprint", () => {
    for (const list of reportLists.values()) {
      // The event may come twice, and by the second time the list is already long.
      if (!limitsOnScreen.has(list)) limitsOnScreen.set(list, list.limit);
      if (list.printsAll) list.show(list.length);
    }
  });
  addEventListener("afterprint", () => {
    for (const [list, limit] of limitsOnScreen) list.show(limit);
    limitsOnScreen.clear();
  });
}

/** Make the top bar's links scroll without replacing the address, which holds the selection. */
function setUpSectionLinks() {
  for (const link of document.querySelectorAll("a[data-place]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const section = byId(link.hash.slice(1));
      section.tabIndex = -1;
      section.focus({ preventScroll: true, focusVisible: false });
      section.scrollIntoView();
    });
  }
}

setUpSamples();
await setUpLists();
setUpPrinting();
setUpSectionLinks();
// Programs that print the page wait for this mark. With a matrix, the explorer sets it.
if (!reportMatrix) document.body.dataset.ready = "true";
