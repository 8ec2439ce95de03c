// What this tab has skipped and done outlasts a reload. The verdicts themselves are in the file.
const memory = JSON.parse(sessionStorage.getItem(location.pathname)) ?? { skipped: [], steps: [], draft: {} };
const remember = () => sessionStorage.setItem(location.pathname, JSON.stringify(memory));
const [note, newKey, test] = ["note", "new-key", "test"].map(byId);
let shown = { item: null };
let isBusy = false;

function say(words, hasFailed = false) {
  byId("status").textContent = words;
  byId("status").classList.toggle("failed", hasFailed);
}

async function ask(route, content) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  const response = await fetch(route, request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok) return reply;
  const words = reply?.error ?? "The review does not answer, so this was not saved. Start irt review again: earlier verdicts are safe.";
  throw Object.assign(new Error(words), { isConflict: response?.status === 409 });
}

async function show(item = null) {
  shown = await ask("next", { item, skipped: memory.skipped });
  // The server's templates have escaped all of the users' text.
  byId("progress").innerHTML = shown.progress;
  byId("item").innerHTML = shown.html ?? "";
  byId("finished").hidden = shown.item !== null;
  byId("unskip").hidden = !memory.skipped.length;
  byId("rekeying").hidden = byId("dropping").hidden = true;
  byId("trim").hidden = typeof shown.suspectTests !== "string";
  byId("accept").hidden = !shown.suggestedKey;
  byId("accept").lastChild.textContent = `Make ${shortened(shown.suggestedKey ?? "", 24)} the key`;
  for (const name of ["keep", "change", "drop", "skip"]) byId(name).disabled = shown.item === null;
  byId("undo").disabled = !memory.steps.length;
  note.value = memory.draft.item === shown.item ? memory.draft.note : (shown.entry?.note ?? "");
  document.activeElement.blur();
  scrollTo(0, 0);
}

async function decide(verdict, key = "", tests = "") {
  const { item, entry: before } = shown;
  const after = await ask("verdict", { item, entry: { verdict, new_key: key, note: note.value, test: tests }, seen: before });
  memory.steps.push({ item, before, after });
  await show(); // Keys count only once the next item is in view, so that comes first.
  say(`Saved: ${verdict} ${after.test ? `test ${after.test} of ` : ""}${item}${after.new_key ? ` to ${after.new_key}` : ""}.`);
}

const actions = {
  keep: () => decide("keep"),
  drop: () => decide("drop"),
  accept: () => decide("rekey", shown.suggestedKey),
  change() {
    if (shown.whyNoRekey) throw new Error(shown.whyNoRekey);
    byId("rekeying").hidden = false;
    newKey.value = shown.suggestedKey;
    newKey.focus();
    newKey.select();
  },
  trim() {
    byId("dropping").hidden = false;
    test.value = shown.suspectTests;
    test.focus();
    test.select();
  },
  async skip() {
    const { item, entry: before } = shown;
    const entry = { ...before, note: note.value };
    const after = entry.note === before.note ? null : await ask("verdict", { item, entry, seen: before });
    memory.steps.push({ item, before, after });
    memory.skipped.push(item);
    say(`Skipped ${item}${after ? ", and saved the note" : ""}.`);
    await show();
  },
  async undo() {
    const { item, before, after } = memory.steps.at(-1);
    try {
      if (after) await ask("verdict", { item, entry: before, seen: after });
    } catch (error) {
      if (error.isConflict) memory.steps.pop();
      throw error;
    }
    memory.steps.pop();
    memory.skipped = memory.skipped.filter((other) => other !== item);
    memory.draft = { item, note: (after ?? before).note };
    say(`Undone: ${after?.verdict || "skip"} ${item}.`);
    await show(item);
  },
  async unskip() {
    memory.skipped = [];
    await show();
  },
};

// One at a time, so that a key never falls on an item that has not been seen.
async function perform(action) {
  if (isBusy) return;
  isBusy = true;
  delete document.body.dataset.ready;
  try {
    await action();
  } catch (error) {
    say(error.message, true);
    if (error.isConflict) await show(shown.item).catch(() => {});
  } finally {
    remember();
    isBusy = false;
    document.body.dataset.ready = "";
  }
}

for (const [name, action] of Object.entries(actions)) byId(name).addEventListener("click", () => perform(action));

note.addEventListener("input", () => {
  memory.draft = { item: shown.item, note: note.value };
  remember();
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === newKey && event.key === "Enter") {
    perform(() => decide("rekey", newKey.value));
  } else if (event.target === test && event.key === "Enter") {
    if (test.value.trim()) perform(() => decide("drop", "", test.value));
  } else if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape" && event.target !== note) event.target.parentElement.hidden = true;
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
  } else if (!event.repeat) {
    const key = event.key.toLowerCase();
    const button = [...document.querySelectorAll(".actions button")].find((one) => one.ariaKeyShortcuts === key);
    if (key !== "n" && (!button || button.hidden)) return;
    event.preventDefault();
    if (button) button.click();
    else note.focus();
  }
});

perform(show);
