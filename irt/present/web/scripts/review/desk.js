// The desk is the form under the item. There the reviewer chooses a verdict and writes a note, and
// nothing is recorded until the form is saved. This file reads and sets the form.
//
// A choice is the id of one of the verdicts' buttons, or "" for none. "accept" makes the suggested
// answer the item's key (the one that counts as right), "change" gives it a typed key, and "trim"
// drops some of its tests.

/* global byId -- shared/dom.js */
/* global shortened -- shared/phrases.js */
/* exported desk, noteField, say, warn, entryInWords */

const LONGEST_KEY_ON_BUTTON = 24;
const LONGEST_ID_IN_PLACEHOLDER = 40;
const BETWEEN_TESTS = " | ";
const WANTED_BY_CHOICE = {
  change: "the new key. If two answers are right, write them as A | C",
  trim: "the tests to drop, with commas between them",
};

const noteField = byId("note");
const FIELD_OF_CHOICE = { change: byId("new-key"), trim: byId("test") };

/** Put a sentence in the status line. */
function say(sentence) {
  byId("status").textContent = sentence;
  byId("status").classList.remove("failed");
}

/** Put a sentence in the status line, in the style of a failure. */
function warn(sentence) {
  say(sentence);
  byId("status").classList.add("failed");
}

/** Word the verdict of an Entry: "keep", "rekey to C" or "drop test 3". */
function entryInWords({ verdict, new_key: newKey, test }) {
  if (newKey) return `${verdict} to ${newKey}`;
  return test ? `${verdict} test ${test}` : verdict;
}

class Desk {
  /** The Screen on show, as requests.js describes it. */
  screen = { item: null };
  choice = "";
  buttons = [...document.querySelectorAll(".verdicts button")];

  /** Set the form for a Screen: to its saved Entry, but with this text as the note. */
  show(screen, note) {
    this.screen = screen;
    const { item, entry, suggestedKey, suspectTests } = screen;
    for (const verdictButton of this.buttons) {
      verdictButton.ariaDisabled = this.#whyNot(verdictButton.id) !== "";
    }
    byId("skip").disabled = item === null;
    noteField.disabled = item === null;
    noteField.value = note;
    noteField.placeholder = item ? `Note on ${shortened(item, LONGEST_ID_IN_PLACEHOLDER)}` : "";
    FIELD_OF_CHOICE.change.value = entry?.new_key ?? "";
    FIELD_OF_CHOICE.trim.value = entry?.test || (suspectTests ?? []).join(BETWEEN_TESTS);
    const suggestion = shortened(suggestedKey || "the suggestion", LONGEST_KEY_ON_BUTTON);
    byId("accept")?.querySelector("span").replaceChildren(`Rekey to ${suggestion}`);
    this.setChoice(this.savedChoice);
  }

  /** The choice that stands for the item's saved verdict. */
  get savedChoice() {
    const { entry, suggestedKey } = this.screen;
    if (entry?.verdict === "rekey") return entry.new_key === suggestedKey ? "accept" : "change";
    if (entry?.verdict === "drop" && entry.test) return "trim";
    return entry?.verdict ?? "";
  }

  /** The field that the choice needs besides the note, if it needs one. */
  get fieldOfChoice() {
    return FIELD_OF_CHOICE[this.choice];
  }

  /** Whether the typed note differs from the saved one. */
  get hasNewNote() {
    return this.screen.item !== null && noteField.value.trim() !== this.screen.entry.note;
  }

  /** The Entry that the form holds. */
  get entry() {
    const entry = { verdict: this.choice, new_key: "", test: "", note: noteField.value };
    const typed = this.fieldOfChoice?.value.trim();
    switch (this.choice) {
      case "accept":
        return { ...entry, verdict: "rekey", new_key: this.screen.suggestedKey };
      case "change":
        return { ...entry, verdict: "rekey", new_key: typed };
      case "trim":
        return { ...entry, verdict: "drop", test: typed };
      default:
        return entry;
    }
  }

  /** Choose a verdict and say what saving would do. If it cannot be given, choose none. */
  choose(choice) {
    const whyNot = this.#whyNot(choice);
    this.setChoice(whyNot ? "" : choice);
    if (whyNot) {
      warn(whyNot);
    } else {
      this.sayWhatSavingDoes();
    }
  }

  /** Mark a choice, and show its field. */
  setChoice(choice) {
    this.choice = choice;
    for (const verdictButton of this.buttons) {
      verdictButton.ariaPressed = verdictButton.id === choice;
    }
    for (const field of Object.values(FIELD_OF_CHOICE)) {
      field.hidden = field !== this.fieldOfChoice;
    }
    this.updateSaveButton();
  }

  updateSaveButton() {
    byId("save").disabled = this.choice === "" && !this.hasNewNote;
  }

  sayWhatSavingDoes() {
    const { item } = this.screen;
    if (this.fieldOfChoice?.value.trim() === "") {
      say(`Type ${WANTED_BY_CHOICE[this.choice]}.`);
    } else if (this.choice === "keep" && this.screen.isApplied) {
      say(`A revision has applied your verdict on ${item}. Save will leave that as it is.`);
    } else if (this.choice) {
      say(`Save will record “${entryInWords(this.entry)}” for ${item}.`);
    } else if (this.hasNewNote) {
      say(`No verdict is chosen, so Save will record only the note on ${item}.`);
    } else {
      say("Choose a verdict, add a note if you like, and save.");
    }
  }

  /** Say why a choice is not open for the item on show, or "" if it is. */
  #whyNot(choice) {
    const { item, suggestedKey, whyNoRekey, whyKeepTests } = this.screen;
    if (item === null) return "There is no item to decide on.";
    if (choice === "trim") return whyKeepTests;
    if (choice === "change") return whyNoRekey;
    if (choice === "accept" && !suggestedKey) {
      return whyNoRekey || "No other key is suggested for this item. You can type one.";
    }
    return "";
  }
}

const desk = new Desk();
