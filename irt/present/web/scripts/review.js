// What this tab has skipped and done outlasts a reload. The verdicts themselves are in the file.
const memory = JSON.parse(sessionStorage.getItem(location.pathname)) ?? { skipped: [], steps: [], draft: {} };
const remember = () => sessionStorage.setItem(location.pathname, JSON.stringify(memory));
const [note, newKey, test, query] = ["note", "new-key", "test", "query"].map(byId);
const GLANCE = 400; // Milliseconds. A press sooner after an item appears was meant for the one before.
const PAUSE = 1000; // Letters closer together than this are of one word or sentence.
const STRAY = "Those letters were taken for words, and did nothing. For a note, press n first.";
const NO_REPLY = "The review does not answer. If it has stopped, start irt review again and open its new address.";
let shown = { item: null };
let isBusy = false;
let [lastStray, lastNote] = [-Infinity, -Infinity]; // when such a letter, and n, were last pressed

function say(words, hasFailed = false) {
  byId("status").textContent = words;
  byId("status").classList.toggle("failed", hasFailed);
}

// The server takes the same verdict twice as once, so a call whose reply was lost can be repeated.
async function ask(route, content) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  const send = () => fetch(route, request).then(async (response) => ({ status: response.status, reply: await response.json() }));
  const { status, reply } = await send().catch(send).catch(() => ({}));
  if (status === 200) return reply;
  const doubt = route === "verdict" ? "This may or may not have been saved; it is safe to press again. " : "";
  throw Object.assign(new Error(reply?.error ?? doubt + NO_REPLY), { isConflict: status === 409 });
}

async function show(item = null) {
  shown = await ask("next", { item, skipped: memory.skipped });
  // The server's templates have escaped all of the users' text.
  byId("progress").innerHTML = shown.progress;
  byId("item").innerHTML = shown.html ?? "";
  Object.assign(FORMULAS, shown.formulas);
  for (const box of byId("item").querySelectorAll(".prose")) box.replaceChildren(...prose(box.textContent));
  byId("finished").hidden = shown.item !== null;
  byId("unskip").hidden = !memory.skipped.length;
  byId("accept").lastChild.textContent = shown.suggestedKey ? `Make ${shortened(shown.suggestedKey, 24)} the key` : "Accept";
  for (const name of ["keep", "change", "drop", "skip"]) byId(name).disabled = shown.item === null;
  byId("accept").disabled = !shown.suggestedKey;
  byId("trim").disabled = typeof shown.suspectTests !== "string";
  byId("undo").disabled = !memory.steps.length;
  // A field that was opened meanwhile stays open, or its letters would act as keys.
  for (const field of [newKey, test]) field.form.hidden = document.activeElement !== field;
  if (document.activeElement !== note || !note.value) note.value = memory.draft.item === shown.item ? memory.draft.note : (shown.entry?.note ?? "");
  note.placeholder = `On ${shortened(shown.item ?? "", 40)}, saved with its verdict`;
  keepDraft();
  scrollTo(0, 0);
}

function keepDraft() {
  memory.draft = { item: shown.item, note: note.value };
  remember();
}

// The note goes with the entry at once, so that whatever is typed next belongs to the next item.
async function save(changes) {
  const { item, entry: before } = shown;
  const entry = { ...before, ...changes, note: note.value };
  note.value = "";
  try {
    const isNew = Object.keys(entry).some((name) => entry[name] !== before[name]);
    const after = isNew ? await ask("verdict", { item, entry, seen: before }) : null;
    memory.steps.push({ item, before, after });
    shown.entry = after ?? before;
    return shown.entry;
  } catch (error) {
    note.value = [entry.note, note.value].filter(Boolean).join(" ");
    throw error;
  } finally {
    keepDraft();
  }
}

async function moveOn(words) {
  memory.draft = {};
  await show().catch((error) => Promise.reject(new Error(`${words} ${error.message}`)));
  say(words);
}

async function decide(verdict, key = "", tests = "") {
  const after = await save({ verdict, new_key: key, test: tests });
  await moveOn(`Saved: ${verdict} ${after.test ? `test ${after.test} of ` : ""}${shown.item}${after.new_key ? ` to ${after.new_key}` : ""}.`);
}

function openField(field, value) {
  if (field.form.hidden) field.value = isBusy ? "" : value;
  field.form.hidden = false;
  field.focus();
  field.select();
}

async function listMatches() {
  const asked = query.value;
  const { rows, summary } = await ask("find", { query: asked }).catch((error) => ({ rows: [], summary: error.message }));
  if (asked !== query.value) return;
  const reopen = (item) => {
    byId("finder").close();
    perform(() => show(item));
  };
  byId("found").textContent = summary;
  byId("matches").replaceChildren(
    ...rows.map(({ item, verdict, text }) =>
      html("li", {}, button([html("bdi", { class: "id" }, item), " ", verdict && html("bdi", { class: "tag" }, verdict), html("bdi", { class: "muted" }, text)], () => reopen(item))),
    ),
  );
}

// These only open something, so they never wait.
const openers = {
  change() {
    if (shown.whyNoRekey && !isBusy) say(shown.whyNoRekey, true);
    openField(newKey, shown.suggestedKey);
  },
  trim: () => openField(test, shown.suspectTests),
  find() {
    byId("finder").showModal();
    query.select();
    listMatches();
  },
};

const actions = {
  keep: () => decide("keep"),
  drop: () => decide("drop"),
  accept: () => decide("rekey", shown.suggestedKey),
  async skip() {
    const hadNote = shown.entry.note;
    const after = await save({});
    memory.skipped.push(shown.item);
    await moveOn(`Skipped ${shown.item}${after.note === hadNote ? "" : ", and saved the note"}.`);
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

// What was typed while a step was being saved was not meant for the next item, which was unseen.
async function reconsider(item, start) {
  if (lastStray > start) {
    await actions.undo();
    say(STRAY, true);
  } else if (lastNote > start) {
    await show(item);
    if (!note.value.startsWith(shown.entry.note)) note.value = `${shown.entry.note} ${note.value}`;
    say(`This note is on ${item}. Enter saves it.`);
  }
}

// One at a time, so that a press never falls on an item that has not been seen.
async function perform(action) {
  if (isBusy) return;
  isBusy = true;
  delete document.body.dataset.ready;
  const [before, nSteps, start] = [shown.item, memory.steps.length, performance.now()];
  try {
    await action();
    remember();
    if (shown.item !== before) await new Promise((resolve) => setTimeout(resolve, GLANCE));
    if (memory.steps.length > nSteps) await reconsider(before, start);
  } catch (error) {
    say(error.message, true);
    if (error.isConflict) await show(shown.item).catch(() => {});
  }
  remember();
  isBusy = false;
  document.body.dataset.ready = "";
}

for (const [name, action] of Object.entries(actions)) {
  byId(name).addEventListener("click", ({ detail }) => {
    byId(name).blur(); // Or a space, meant to scroll, would press it again.
    if (detail < 2) perform(action);
  });
}
for (const [name, open] of Object.entries(openers)) byId(name).addEventListener("click", open);
for (const [field, submit] of [[newKey, () => decide("rekey", newKey.value)], [test, () => decide("drop", "", test.value)]]) {
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!field.value.trim()) return;
    perform(async () => {
      await submit();
      field.form.hidden = true;
      field.blur();
    });
  });
}
note.addEventListener("input", keepDraft);
query.addEventListener("input", listMatches);
query.addEventListener("keydown", ({ key }) => key === "Enter" && listMatches().then(() => byId("matches").querySelector("button")?.click()));
byId("leave").addEventListener("click", () => byId("finder").close());

addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("finder").open) return;
  if (target instanceof HTMLInputElement) {
    if (event.key === "Escape" && target.form) target.form.hidden = true;
    if (event.key === "Escape" || (event.key === "Enter" && target === note)) target.blur();
    if (event.key === "Enter" && target === note && shown.entry?.verdict) perform(() => save({}).then(() => moveOn(`Saved the note on ${shown.item}.`)));
  } else if (!event.repeat && event.key.length === 1) {
    const [key, now] = [event.key.toLowerCase(), performance.now()];
    const pressed = [...document.querySelectorAll(".actions button")].find((one) => one.ariaKeyShortcuts === key);
    const isStray = now - lastStray < PAUSE || (!pressed && key !== "n" && /\p{L}/u.test(key));
    if (!isStray && key !== "n" && !pressed) return;
    event.preventDefault();
    if (isStray) {
      lastStray = now;
      say(STRAY, true);
    } else if (pressed) {
      pressed.click();
    } else {
      lastNote = now;
      note.focus();
    }
  }
});

perform(show);
