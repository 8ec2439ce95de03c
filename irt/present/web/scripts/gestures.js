// What a mouse, a finger and the keys do on the picture. `on` has hover, choose, unfold, step, zoom and move.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [0, 0], Home: [0, -1e9], End: [0, 1e9] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5, 0: 0 };

function listenForGestures(painter, on) {
  const { canvas, view } = painter;
  const pointers = new Map();
  const inWindow = (event) => painter.shares(event).map((share) => clamp(share, 0, 1));
  const spread = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
  let drag = null;

  const grip = (event, hasMoved) => ({ from: painter.shares(event), x: view.window.x, y: view.window.y, hasMoved });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, event);
    drag = grip(event, pointers.size > 1);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId) || !event.buttons) return on.hover(event);
    const before = [...pointers.values()];
    const now = [...pointers.set(event.pointerId, event).values()];
    if (now.length > 1) {
      const [a, b] = now.map(inWindow);
      return on.zoom(spread(now) / spread(before), (a[0] + b[0]) / 2, (a[1] + b[1]) / 2);
    }
    const [across, down] = painter.shares(event).map((share, axis) => drag.from[axis] - share);
    drag.hasMoved ||= Math.hypot(across * painter.area.width, down * painter.area.height) > 6;
    if (drag.hasMoved) on.move(drag.x + across * view.window.columns, drag.y + down * view.window.rows);
  });
  // Not "click", whose position is rounded, and so can miss the cell that the tooltip named.
  canvas.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const cell = painter.cellAt(event);
    if (pointers.size) drag = grip([...pointers.values()][0], true);
    else if (cell && !drag.hasMoved && !event.button) on.choose(cell);
    else if (!drag.hasMoved && painter.isOnBand(event)) on.unfold();
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => on.hover(null));
  // Or the tap that opened the details would click whatever they put under the finger.
  canvas.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // A plain wheel scrolls the page; a pinch zooms.
      event.preventDefault();
      on.zoom(2 ** -clamp(event.deltaY / 100, -1, 1), ...inWindow(event));
    },
    { passive: false },
  );
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || view.isEmpty) return;
    if (event.key in STEPS) on.step(...STEPS[event.key].map((by) => by * (event.shiftKey ? 10 : 1)));
    else if (event.key in ZOOMS) on.zoom(ZOOMS[event.key]);
    else return;
    event.preventDefault();
  });
}
