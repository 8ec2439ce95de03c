// Recognises what a mouse, fingers and the keys do on the picture, and calls a handler for each
// gesture. It changes nothing itself: start.js gives the handlers.
//
// The picture is the matrix on a canvas, and its viewport is the part in sight. A point is given as
// the shares of the way `across` and `down` the cells, as by `pointOf` in layout.js.

/* global clamp -- shared/numbers.js */
/* exported listenForGestures, ZOOM_FACTORS */

/**
 * @typedef {Object} GestureHandlers
 * @property {function} hover Gets the event of a pointer that moved over the canvas unpressed, or
 *   null when it leaves.
 * @property {function} choose Gets the `subject` and `item` of a cell that was clicked or tapped.
 * @property {function} unfold Is called on a click or a tap on a band, which is a narrow strip that
 *   stands for the items that all pass, or for those that none passes.
 * @property {function} move Gets the column and the row to which a drag takes the viewport.
 * @property {function} zoom Gets a factor and, unless it came from a key, the point to hold still.
 * @property {function} step Gets the numbers of rows and of columns to move the selection by.
 */

/**
 * What each way of zooming multiplies the zoom by. The zoom is never let below 1, at which the
 * whole matrix is in sight, so the factor 0 goes straight to that.
 */
const ZOOM_FACTORS = { in: 2, out: 0.5, fit: 0 };

const ZOOM_OF_KEY = {
  "+": ZOOM_FACTORS.in,
  "=": ZOOM_FACTORS.in,
  "-": ZOOM_FACTORS.out,
  0: ZOOM_FACTORS.fit,
};
const STEP_OF_KEY = {
  ArrowUp: { rows: -1, columns: 0 },
  ArrowDown: { rows: 1, columns: 0 },
  ArrowLeft: { rows: 0, columns: -1 },
  ArrowRight: { rows: 0, columns: 1 },
  Home: { rows: 0, columns: -Infinity },
  End: { rows: 0, columns: Infinity },
  Enter: { rows: 0, columns: 0 }, // With no selection, this selects the first cell in sight.
};
const STRIDE_WITH_SHIFT = 10;
// A press that moves no further than this many pixels is still a click.
const CLICK_SLACK = 6;
// A wheel's turn of this much doubles or halves the zoom, and no single event does more.
const WHEEL_PER_DOUBLING = 100;
const MAIN_BUTTON = 0;

/**
 * Listen to the canvas of a Layout.
 *
 * @param {Layout} layout
 * @param {GestureHandlers} handlers
 */
function listenForGestures(layout, handlers) {
  const { canvas } = layout;
  const pointers = new PointerTracker(layout, handlers);
  canvas.addEventListener("pointerdown", (event) => pointers.press(event));
  canvas.addEventListener("pointermove", (event) => pointers.move(event));
  // Not "click", whose position is rounded, and so can miss the cell that the tooltip named.
  canvas.addEventListener("pointerup", (event) => pointers.release(event));
  canvas.addEventListener("pointercancel", (event) => pointers.cancel(event));
  canvas.addEventListener("pointerleave", () => handlers.hover(null));
  canvas.addEventListener("touchend", (event) => {
    // Otherwise the tap that opened the details would click whatever they put under the finger.
    if (event.cancelable) event.preventDefault();
  });
  canvas.addEventListener("wheel", (event) => onWheel(event, layout, handlers), { passive: false });
  canvas.addEventListener("keydown", (event) => onPictureKey(event, layout.view, handlers));
}

/** Follows the pointers that are pressed, to tell a click from a drag and from a pinch. */
class PointerTracker {
  constructor(layout, handlers) {
    this.layout = layout;
    this.handlers = handlers;
    /** The latest event of each pressed pointer, by its id. */
    this.pressed = new Map();
    /** Where the pointer and the viewport were when the present drag began. */
    this.grip = null;
    /** Whether the present gesture can still end as a click. */
    this.mayBeClick = false;
  }

  press(event) {
    // The first pointer of a gesture clears any whose release was missed.
    if (event.isPrimary) this.pressed.clear();
    this.pressed.set(event.pointerId, event);
    this.#takeGrip(event);
    this.mayBeClick = this.pressed.size === 1;
  }

  move(event) {
    if (!this.pressed.has(event.pointerId) || !event.buttons) {
      this.handlers.hover(event);
    } else if (this.pressed.size > 1) {
      this.#pinch(event);
    } else {
      this.#drag(event);
    }
  }

  release(event) {
    if (!this.pressed.has(event.pointerId)) return;
    this.pressed.delete(event.pointerId);
    if (this.pressed.size > 0) {
      // The finger that is left after a pinch goes on to drag.
      const [remaining] = this.pressed.values();
      this.#takeGrip(remaining);
      this.mayBeClick = false;
    } else if (this.mayBeClick) {
      this.#click(event);
    }
  }

  cancel(event) {
    this.pressed.delete(event.pointerId);
  }

  #takeGrip(event) {
    const { x, y } = this.layout.view.viewport;
    this.grip = { point: this.layout.pointOf(event), x, y };
  }

  #click(event) {
    const cell = this.layout.cellAt(event);
    if (cell && event.button === MAIN_BUTTON) {
      this.handlers.choose(cell);
    } else if (this.layout.isOnBand(event)) {
      this.handlers.unfold();
    }
  }

  #drag(event) {
    const { area, view } = this.layout;
    this.pressed.set(event.pointerId, event);
    const point = this.layout.pointOf(event);
    const across = this.grip.point.across - point.across;
    const down = this.grip.point.down - point.down;
    if (Math.hypot(across * area.width, down * area.height) > CLICK_SLACK) this.mayBeClick = false;
    if (this.mayBeClick) return;
    const x = this.grip.x + across * view.viewport.columns;
    const y = this.grip.y + down * view.viewport.rows;
    this.handlers.move(x, y);
  }

  /** Zoom by as much as two fingers have spread, about the point midway between them. */
  #pinch(event) {
    const spreadBefore = this.#spread();
    this.pressed.set(event.pointerId, event);
    const [first, second] = this.pressed.values();
    const a = nearestPointOnCells(this.layout, first);
    const b = nearestPointOnCells(this.layout, second);
    const midpoint = { across: (a.across + b.across) / 2, down: (a.down + b.down) / 2 };
    this.handlers.zoom(this.#spread() / spreadBefore, midpoint);
  }

  /** Return the distance between the first two fingers, or 1 if they are at one spot. */
  #spread() {
    const [first, second] = this.pressed.values();
    return Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY) || 1;
  }
}

function nearestPointOnCells(layout, event) {
  const { across, down } = layout.pointOf(event);
  return { across: clamp(across, 0, 1), down: clamp(down, 0, 1) };
}

/** Zoom on Ctrl or ⌘ + wheel, as a touchpad's pinch also sends. A plain wheel scrolls the page. */
function onWheel(event, layout, handlers) {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const doublings = -clamp(event.deltaY / WHEEL_PER_DOUBLING, -1, 1);
  handlers.zoom(2 ** doublings, nearestPointOnCells(layout, event));
}

function onPictureKey(event, view, handlers) {
  if (event.ctrlKey || event.metaKey || event.altKey || view.isEmpty) return;
  if (event.key in STEP_OF_KEY) {
    const { rows, columns } = STEP_OF_KEY[event.key];
    const stride = event.shiftKey ? STRIDE_WITH_SHIFT : 1;
    event.preventDefault();
    handlers.step(rows * stride, columns * stride);
  } else if (event.key in ZOOM_OF_KEY) {
    event.preventDefault();
    handlers.zoom(ZOOM_OF_KEY[event.key]);
  }
}
