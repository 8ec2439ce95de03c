// The review page's dialog that lists past verdicts, searches all items, and reopens any of them.

/* global byId, html, button -- shared/dom.js */
/* global findItems -- review/requests.js */
/* global perform, reopen -- review/actions.js */
/* exported openFinder, isFinderOpen */

const finderDialog = byId("finder");
const queryField = byId("query");

/** Open the dialog, with the last query selected and its matches listed afresh. */
function openFinder() {
  finderDialog.showModal();
  queryField.select();
  listMatches();
}

/** Say whether the dialog is open. */
function isFinderOpen() {
  return finderDialog.open;
}

async function listMatches() {
  const query = queryField.value;
  let matches;
  try {
    matches = await findItems(query);
  } catch (error) {
    matches = { rows: [], summary: error.message };
  }
  const isOutOfDate = query !== queryField.value;
  if (isOutOfDate) return;
  byId("found").textContent = matches.summary;
  byId("matches").replaceChildren(...matches.rows.map(matchLine));
}

function matchLine({ item, verdict, text }) {
  const content = [
    html("bdi", { class: "id" }, item),
    " ",
    verdict && html("bdi", { class: "tag" }, verdict),
    html("bdi", { class: "muted" }, text),
  ];
  const opener = button(content, () => openMatch(item));
  return html("li", {}, opener);
}

function openMatch(item) {
  finderDialog.close();
  perform(() => reopen(item));
}

async function reopenFirstMatch() {
  await listMatches();
  byId("matches").querySelector("button")?.click();
}

queryField.addEventListener("input", listMatches);
queryField.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.repeat) reopenFirstMatch();
  if (event.key === "Escape") finderDialog.close(); // A search field would only be emptied.
});
byId("leave").addEventListener("click", () => finderDialog.close());
