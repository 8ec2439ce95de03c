// The explorer is the report's interactive picture of the matrix, with its controls and its panel
// of details. This class holds its state, and has a method for each thing that a user can do.
// start.js connects the page's events to those methods.
//
// The state is the values of the controls (controls.js), the View of the rows and columns that they
// leave (view.js), and the Selection: an item, perhaps a subject, and the source, which is the
// place on the page where they were chosen (sources.js). A user's action changes the state, records
// it in the page's address (address.js), and shows it.

/* global byId, button -- shared/dom.js */
/* global clamp -- shared/numbers.js */
/* global pageAddress, parametersOf -- report/address.js */
/* global NONE -- report/matrix.js */
/* global View -- explorer/view.js */
/* global Layout -- explorer/layout.js */
/* global Painter -- explorer/painter.js */
/* global detailsOf -- explorer/details.js */
/* global showPanel, keepInSight -- explorer/panel.js */
/* global PICTURE, sourceNamed -- explorer/sources.js */
/* global controls, readSettings, isSortingField, clearFilterFields, restoreSettings,
   showFindingCounts -- explorer/controls.js */
/* global NO_SELECTION, explorerParameters, readZoom, readSelection, noticesOfUnknown
   -- explorer/address.js */
/* global showHeadings -- explorer/headings.js */
/* global showMarker, showExtent -- explorer/surroundings.js */
/* exported Explorer */

// Browsers limit how often the address may change, so a zoom or a drag is recorded only after it
// has rested for this many milliseconds.
const REST_BEFORE_RECORDING = 150;

/** Explores a Matrix on a canvas. Nothing is shown until `followAddress` is called. */
class Explorer {
  #recordingTimer = null;

  constructor(matrix, canvas) {
    this.canvas = canvas;
    this.view = new View(matrix);
    this.layout = new Layout(canvas, this.view);
    this.painter = new Painter(canvas, this.view, this.layout);
    this.selection = NO_SELECTION;
  }

  /**
   * Take the whole state from the page's address, and scroll to what it names. After Back or
   * Forward the browser restores the scrolling itself, so then only the state is taken.
   */
  followAddress({ isPageOpening }) {
    const { view } = this;
    const isArrival = isPageOpening || !pageAddress.isRevisit;
    const parameters = parametersOf(location);
    const unmetFilters = restoreSettings(parameters);
    const { zoom, x, y } = readZoom(parameters);
    this.#arrange(zoom);
    view.moveTo(x, y);
    this.selection = readSelection(parameters, view);
    pageAddress.endRun();
    this.#show(noticesOfUnknown(parameters, unmetFilters, view.matrix));
    if (!isArrival) return;

    pageAddress.markSeen();
    const ownNames = Object.keys(explorerParameters(view, this.selection));
    const namesAnything = ownNames.some((name) => parameters.get(name));
    if (namesAnything && this.selection.source === PICTURE) controls.scrollIntoView();
    if (this.selection.item !== NONE) keepInSight(this.#nodeOf(this.selection));
  }

  /** Apply the controls, after the user has changed this one of their fields. */
  applyControls(field) {
    this.#arrange(isSortingField(field) ? this.view.zoom : 1);
    this.view.reveal(this.selection);
    this.#record(field.type === "search" ? `typing in ${field.name}` : "");
    this.#show();
  }

  /** Show every subject and item again, and keep the order and the selection. */
  clearFilters() {
    clearFilterFields();
    this.#arrange(1);
    this.select(this.selection);
  }

  /**
   * Select an item, and open its details.
   *
   * @param {Object} choice Some fields of a Selection. The others are as in NO_SELECTION.
   * @param {string} [kindOfChange] A run of changes of one named kind is a single step for Back.
   */
  select(choice, kindOfChange = "") {
    const selection = { ...NO_SELECTION, ...choice };
    // The panel narrows the page, and what the user is looking at must not seem to move.
    const anchor = this.#anchorFor(selection);
    const topBefore = anchor.getBoundingClientRect().top;
    this.selection = selection;
    this.view.reveal(selection);
    this.#record(kindOfChange);
    this.#show();
    scrollBy(0, anchor.getBoundingClientRect().top - topBefore);
    if (selection.item !== NONE) keepInSight(this.#nodeOf(selection));
  }

  /** Close the details, and give the keyboard's focus back to where the item was chosen. */
  closeDetails() {
    const isFromPicture = this.selection.source === PICTURE;
    const origin = isFromPicture ? this.canvas : this.#nodeOf(this.selection).querySelector("a");
    this.select(NO_SELECTION);
    origin?.focus({ preventScroll: true });
  }

  /** Move the selection within the picture. With none, start at the first cell in sight. */
  stepInPicture(nRows, nColumns) {
    const { subjects, items, viewport } = this.view;
    const subject = stepThrough(subjects, this.selection.subject, nRows, viewport.y);
    const item = stepThrough(items, this.selection.item, nColumns, viewport.x);
    this.select({ subject, item }, "stepping");
  }

  /** Select the next item (1) or the previous one (-1) of the selection's source. */
  stepInSource(direction) {
    const { items } = sourceNamed(this.selection.source, this.view);
    const item = stepThrough(items, this.selection.item, direction, 0);
    this.select({ ...this.selection, item }, "stepping");
  }

  /**
   * Multiply the zoom, holding still a point that lies these shares `across` and `down` the cells.
   * With no point, keep the selection in sight.
   */
  zoomBy(factor, point) {
    const { view } = this;
    view.zoomTo(view.zoom * factor, point);
    if (!point) view.reveal(this.selection);
    this.repaint();
    this.#recordViewportSoon();
  }

  /** Put the viewport's corner at column `x` and row `y`. */
  moveTo(x, y) {
    this.view.moveTo(x, y);
    this.repaint();
    this.#recordViewportSoon();
  }

  /** Paint the picture again, with all that depends on its zoom and its size. */
  repaint() {
    const { view, layout } = this;
    this.painter.paint();
    showHeadings(view, layout);
    showMarker(layout, this.selection);
    showExtent(view, layout);
    byId("zoom-out").disabled = view.zoom === 1;
    byId("zoom-fit").disabled = view.zoom === 1;
    byId("zoom-in").disabled = view.zoom === view.closestZoom;
    // A finger scrolls the page, unless there are rows out of sight for it to drag to.
    const hasRowsOutOfSight = view.viewport.rows < view.subjects.length;
    this.canvas.style.touchAction = hasRowsOutOfSight ? "none" : "pan-y";
  }

  /** Filter, sort and zoom the View, and say on the page if anything is filtered out. */
  #arrange(zoom) {
    const { view } = this;
    view.arrange(readSettings());
    view.zoomTo(zoom);
    showFindingCounts(view.findingCounts);
    byId("narrowed").hidden = view.hasAllItems && view.hasAllSubjects;
  }

  /** Show the selection: in the panel, under any notices; in its source; and in the picture. */
  #show(notices = []) {
    const { view, selection } = this;
    const source = sourceNamed(selection.source, view);
    const chooseSubject = (subject) => this.select({ ...this.selection, subject });
    showPanel({
      details: selection.item === NONE ? null : detailsOf(view, selection, chooseSubject),
      notices: this.#isSelectionFilteredOut() ? [...notices, this.#noticeOfFilters()] : notices,
      position: source.items.indexOf(selection.item),
      nItems: source.items.length,
    });
    document.querySelector(".current")?.classList.remove("current");
    if (selection.source !== PICTURE) source.nodeOf(selection.item)?.classList.add("current");
    this.repaint();
  }

  #isSelectionFilteredOut() {
    const { subject, item, source } = this.selection;
    if (item === NONE || source !== PICTURE) return false;
    const isSubjectHidden = subject !== NONE && !this.view.subjects.includes(subject);
    return isSubjectHidden || !this.view.itemsWithResponses.includes(item);
  }

  #noticeOfFilters() {
    const remedy = button("Clear them", () => this.clearFilters(), { class: "link" });
    return ["The filters hide this cell. ", remedy];
  }

  /** Return the element that stands for a selection in its source, or else the whole picture. */
  #nodeOf({ item, source }) {
    return sourceNamed(source, this.view).nodeOf(item) ?? byId("stage");
  }

  /** Return the element that the user is looking at while the selection changes to this one. */
  #anchorFor(nextSelection) {
    const isClosing = nextSelection.item === NONE;
    const watched = isClosing ? this.selection : nextSelection;
    return watched.source === PICTURE ? byId("stage") : this.#nodeOf(watched);
  }

  #record(kindOfChange) {
    pageAddress.record(explorerParameters(this.view, this.selection), kindOfChange);
  }

  #recordViewportSoon() {
    clearTimeout(this.#recordingTimer);
    this.#recordingTimer = setTimeout(() => this.#record("viewport"), REST_BEFORE_RECORDING);
  }
}

/**
 * Return the member that lies `nSteps` after `current`, stopping at either end. If `current` is no
 * member, return the one at `startingPlace`.
 */
function stepThrough(members, current, nSteps, startingPlace) {
  const place = members.indexOf(current);
  if (place === NONE) return members[startingPlace];
  return members[clamp(place + nSteps, 0, members.length - 1)];
}
