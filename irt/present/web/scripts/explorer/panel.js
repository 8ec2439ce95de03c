// The panel that holds an item's details. It stays in sight while the page scrolls: at the side of
// a wide page, and at the foot of a narrow one. This file fills it, and deals with what its opening
// does to the rest of the page.

/* global byId, html -- shared/dom.js */
/* global withCommas -- shared/phrases.js */
/* global NONE -- report/matrix.js */
/* exported isPanelOpen, showPanel, keepInSight, ignoreEchoOfOpeningClick */

// Pixels that are left between a node that is kept in sight and whatever might cover it.
const CLEARANCE = 8;
// Two presses within this many pixels and milliseconds are a double click.
const DOUBLE_CLICK_DISTANCE = 8;
const DOUBLE_CLICK_TIME = 600;

/** Say whether the panel is on show. */
function isPanelOpen() {
  return !byId("details").hidden;
}

/**
 * Fill the panel, or hide it if there is nothing to show.
 *
 * @param {Object} contents
 * @param {?Element} contents.details
 * @param {Array} contents.notices Texts or nodes, to stand above the details.
 * @param {number} contents.position The item's place among those that Previous and Next go
 *   through, from 0, or NONE.
 * @param {number} contents.nItems How many those are.
 */
function showPanel({ details, notices, position, nItems }) {
  const body = byId("about");
  const hadFocus = body.contains(document.activeElement);
  const isOpen = details !== null || notices.length > 0;
  byId("details").hidden = !isOpen;
  document.body.classList.toggle("has-details", isOpen);

  const alerts = notices.map((notice) => html("p", { class: "empty", role: "alert" }, notice));
  body.replaceChildren(...alerts, details ?? "");
  body.scrollTop = 0;
  if (hadFocus) body.focus({ preventScroll: true });

  const isPlaced = position !== NONE;
  const place = `${withCommas(position + 1)} of ${withCommas(nItems)}`;
  byId("position").textContent = isPlaced ? place : "";
  // A button that was truly `disabled` would lose the keyboard's focus.
  byId("previous").ariaDisabled = !isPlaced || position === 0;
  byId("next").ariaDisabled = !isPlaced || position === nItems - 1;
}

/**
 * Scroll as little as will put a node below the top bar, and above the panel if that is at the foot
 * of the page. A node too tall for that room is shown from its top, unless it fills it already.
 */
function keepInSight(node) {
  const box = node.getBoundingClientRect();
  const panel = byId("details").getBoundingClientRect();
  const isPanelBelow = panel.width > 0 && panel.left < box.right;
  const isUnderHeadings = byId("stage").contains(node);
  const headingsHeight = isUnderHeadings ? byId("headings").offsetHeight : 0;
  const top = document.querySelector("nav").offsetHeight + headingsHeight + CLEARANCE;
  const bottom = (isPanelBelow ? panel.top : innerHeight) - CLEARANCE;
  const fillsTheRoom = box.top <= top && box.bottom >= bottom;
  if (fillsTheRoom) return;
  const hiddenBelow = Math.max(box.bottom - bottom, 0);
  const roomAbove = box.top - top;
  scrollBy(0, Math.min(hiddenBelow, roomAbove));
}

/**
 * From now on, swallow the second click of a double one whose first opened the panel. Opening it
 * moves the page, so that click would fall on something else.
 */
function ignoreEchoOfOpeningClick() {
  let lastPress = null;
  let isEcho = false;

  function swallowIfEcho(event) {
    if (!isEcho) return;
    event.preventDefault();
    event.stopPropagation();
  }

  function onPress(event) {
    const press = {
      x: event.clientX,
      y: event.clientY,
      time: event.timeStamp,
      wasPanelOpen: isPanelOpen(),
    };
    isEcho = lastPress !== null && isEchoOf(lastPress, press);
    lastPress = press;
    swallowIfEcho(event);
  }

  function onClick(event) {
    const isFromKeyboard = event.detail === 0;
    if (!isFromKeyboard) swallowIfEcho(event);
  }

  addEventListener("pointerdown", onPress, { capture: true });
  addEventListener("click", onClick, { capture: true });
}

function isEchoOf(first, second) {
  const isNear = Math.hypot(second.x - first.x, second.y - first.y) < DOUBLE_CLICK_DISTANCE;
  const isSoon = second.time - first.time < DOUBLE_CLICK_TIME;
  return isNear && isSoon && !first.wasPanelOpen && second.wasPanelOpen;
}
