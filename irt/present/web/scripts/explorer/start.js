// Starts the explorer, which is a report's interactive picture of the matrix, and connects each
// event of the page to one of its methods.

/* global byId -- shared/dom.js */
/* global reportMatrix -- report/sections.js */
/* global listenForGestures, ZOOM_FACTORS -- explorer/gestures.js */
/* global isPanelOpen, ignoreEchoOfOpeningClick -- explorer/panel.js */
/* global PICTURE -- explorer/sources.js */
/* global controls -- explorer/controls.js */
/* global parametersOf -- report/address.js */
/* global showTooltip, hideTooltip, showTierLegend -- explorer/surroundings.js */
/* global Explorer -- explorer/explorer.js */

const explorer = new Explorer(reportMatrix, byId("picture"));

function connectPicture() {
  listenForGestures(explorer.layout, {
    hover: (event) => (event ? showTooltip(explorer.layout, event) : hideTooltip()),
    choose(cell) {
      hideTooltip();
      explorer.select(cell);
    },
    unfold: () => controls.elements.fold.click(),
    move(x, y) {
      hideTooltip();
      explorer.moveTo(x, y);
    },
    zoom: (factor, point) => explorer.zoomBy(factor, point),
    step: (nRows, nColumns) => explorer.stepInPicture(nRows, nColumns),
  });
  addEventListener("themechange", () => explorer.repaint());
  addEventListener("resize", () => explorer.repaint());
}

function connectControls() {
  controls.addEventListener("submit", (event) => event.preventDefault());
  controls.addEventListener("input", (event) => explorer.applyControls(event.target));
  byId("clear").addEventListener("click", () => explorer.clearFilters());
  byId("zoom-in").addEventListener("click", () => explorer.zoomBy(ZOOM_FACTORS.in));
  byId("zoom-out").addEventListener("click", () => explorer.zoomBy(ZOOM_FACTORS.out));
  byId("zoom-fit").addEventListener("click", () => explorer.zoomBy(ZOOM_FACTORS.fit));
}

function connectPanel() {
  connectStepButton(byId("previous"), -1);
  connectStepButton(byId("next"), 1);
  byId("close").addEventListener("click", () => explorer.closeDetails());
  addEventListener("keydown", (event) => {
    // In a field that holds something, Escape is meant for the field.
    if (event.key === "Escape" && isPanelOpen() && !event.target.value) explorer.closeDetails();
  });
  // The panel comes last in the page, but for the keyboard it comes next after the picture.
  redirectTab(explorer.canvas, byId("previous"), { withShift: false });
  redirectTab(byId("previous"), explorer.canvas, { withShift: true });
  ignoreEchoOfOpeningClick();
}

function connectStepButton(stepButton, direction) {
  stepButton.addEventListener("click", () => {
    if (stepButton.ariaDisabled !== "true") explorer.stepInSource(direction);
  });
}

/** Make Tab go from one element to another, while the panel shows a cell of the picture. */
function redirectTab(from, to, { withShift }) {
  from.addEventListener("keydown", (event) => {
    const isThisKey = event.key === "Tab" && event.shiftKey === withShift;
    if (isThisKey && isPanelOpen() && explorer.selection.source === PICTURE) {
      event.preventDefault();
      to.focus();
    }
  });
}

/** Make the links to items in lists and cards open the details in place. */
function connectItemLinks() {
  document.querySelector("main").addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#item="]');
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (!link || opensElsewhere) return;
    event.preventDefault();
    const parameters = parametersOf(link);
    const item = reportMatrix.itemById.get(parameters.get("item"));
    explorer.select({ item, source: parameters.get("in") });
    byId("about").focus({ preventScroll: true });
  });
}

connectPicture();
connectControls();
connectPanel();
connectItemLinks();
addEventListener("popstate", () => explorer.followAddress({ isPageOpening: false }));

showTierLegend(reportMatrix.tiers);
explorer.followAddress({ isPageOpening: true });
