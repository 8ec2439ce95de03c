// Starts a report: it reads the embedded data, and brings the samples, the lists and the top bar
// to life. The files of the folder `explorer` follow it, if the page holds the matrix.

/* global byId -- shared/dom.js */
/* global readEmbedded -- shared/packing.js */
/* global typesetInPlace, makeOpenable -- shared/prose.js */
/* global Matrix -- report/matrix.js */
/* global List -- report/lists.js */
/* global listColumns -- report/columns.js */
/* global SECTION_PARAMETER, pageAddress, parametersOf -- report/address.js */
/* global setUpPrinting -- report/printing.js */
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
    const state = stateInAddress(root.id);
    const onChange = (changed, field) => recordState(root.id, changed, field);
    reportLists.set(root.id, new List(root, { ...embedded, columns, state, onChange }));
  }
  addEventListener("popstate", () => {
    for (const [id, list] of reportLists) list.setState(stateInAddress(id));
  });
}

/** Read a list's ListState from the address, where it is as in `ranks.q=acme&ranks.sort=-3`. */
function stateInAddress(id) {
  const parameters = parametersOf(location);
  return { query: parameters.get(`${id}.q`) ?? "", sort: Number(parameters.get(`${id}.sort`)) };
}

function recordState(id, { query, sort }, changedField) {
  const kindOfChange = changedField === "query" ? `typing in ${id}` : "";
  pageAddress.record({ [`${id}.q`]: query, [`${id}.sort`]: sort || "" }, kindOfChange);
}

/** Make the links to sections add to the address, and not replace the selection that it holds. */
function setUpSectionLinks() {
  for (const link of document.querySelectorAll("a[data-place]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const section = byId(link.hash.slice(1));
      pageAddress.record({ [SECTION_PARAMETER]: section.id }, "");
      section.tabIndex = -1;
      section.focus({ preventScroll: true, focusVisible: false });
      section.scrollIntoView();
    });
  }
}

setUpSamples();
await setUpLists();
setUpPrinting([...reportLists.values()]);
setUpSectionLinks();
