// Where each part of the picture lies on its canvas, and which cell lies under a pointer.
//
// From left to right there are: the subjects' names, each with its figure (its mean result); a
// band; the cells; and another band. The bands are narrow strips into which the items that all
// pass (left) and that none passes (right) may be folded. Above the cells may lie a strip that
// shows the items' tiers of difficulty. The viewport is the part of the rows and columns in sight.
//
// Lengths are in CSS pixels. A box is an object with `left`, `top`, `width` and `height`.

/* global clamp -- shared/numbers.js */
/* global NONE -- report/matrix.js */
/* exported Layout, BANDS */

/** The two bands, by their names in `View.folded`. */
const BANDS = ["best", "worst"];

const PHONE_WIDTH = 600;
// The names may take `marginShare` of the width. Up to `mostNamedRows` rows, the picture grows so
// that each has room for its name. With more, it keeps to the usual height. If some name is too
// long for the margin, each may take `mostLines`.
const ON_WIDE_SCREEN = {
  fontSize: 11.5,
  lineHeight: 12,
  marginShare: 0.35,
  mostNamedRows: 150,
  mostLines: 1,
};
const ON_PHONE = {
  fontSize: 10,
  lineHeight: 11.5,
  marginShare: 0.54,
  mostNamedRows: 60,
  mostLines: 2,
};
const USUAL_HEIGHT = 600;
const USUAL_HEIGHT_ON_PHONE = 560; // The closest zoom then has room to name every row.

const ROOMY_ROW_HEIGHT = 24; // Rows are this high while they all fit in the usual height.
const LEAST_HEIGHT = 48;
const LEAST_HEIGHT_WITH_BANDS = 150; // A band's words run up it.
const WIDEST_FIGURE = { ofMeans: "100.0%", ofAbilities: "< −0.00" };
const GAPS_AROUND_FIGURE = 11;
const N_NAMES_MEASURED = 50;
const ROOM_FOR_TIERS = 16;
const BAND_WIDTH = 22;
const BAND_GAP = 3;
const BORDER_WIDTH = 1;
const LEAST_MARKED_SIZE = 2; // The box of a cell is never smaller, so that its marker can be seen.

/** The geometry of a View on a canvas. Call `measure` whenever either has changed. */
class Layout {
  constructor(canvas, view) {
    this.canvas = canvas;
    this.view = view;
    const byLength = view.matrix.subjects.name.toSorted((a, b) => b.length - a.length);
    this.longestNames = byLength.slice(0, N_NAMES_MEASURED);
    /** The canvas's width. */
    this.width = 0;
    /** The CSS font of all the picture's text. */
    this.font = "";
    /** The width at the left that is kept for the subjects' names and figures. */
    this.margin = 0;
    /** Where the names end, and the figures' room begins. */
    this.endOfNames = 0;
    /** How many lines a name may take, and the height of each. */
    this.linesPerName = 1;
    this.lineHeight = 0;
    /** The box of the cells. */
    this.area = { left: 0, top: 0, width: 0, height: 0 };
  }

  /** Lay the picture out for the canvas's present width. This also sets the canvas's font. */
  measure() {
    const { canvas, view } = this;
    this.width = canvas.clientWidth;
    const isPhone = this.width < PHONE_WIDTH;
    const sizes = isPhone ? ON_PHONE : ON_WIDE_SCREEN;
    this.font = `${sizes.fontSize}px ${getComputedStyle(canvas).fontFamily}`;
    canvas.getContext("2d").font = this.font;

    const widestFigure = view.isByAbility ? WIDEST_FIGURE.ofAbilities : WIDEST_FIGURE.ofMeans;
    const roomForFigure = this.textWidth(widestFigure) + GAPS_AROUND_FIGURE;
    const wantedMargin = Math.ceil(this.#widestName + roomForFigure);
    this.margin = Math.min(wantedMargin, Math.round(this.width * sizes.marginShare));
    this.endOfNames = this.margin - roomForFigure;
    this.linesPerName = wantedMargin > this.margin ? sizes.mostLines : 1;
    this.lineHeight = sizes.lineHeight;

    const left = this.margin + this.#roomForBand("best");
    const usualHeight = isPhone ? USUAL_HEIGHT_ON_PHONE : USUAL_HEIGHT;
    this.area = {
      left,
      top: view.matrix.tiers.length > 0 ? ROOM_FOR_TIERS : BORDER_WIDTH,
      width: this.width - left - this.#roomForBand("worst") - BORDER_WIDTH,
      height: this.#heightOfCells(usualHeight, sizes.mostNamedRows),
    };
  }

  get nameHeight() {
    return this.linesPerName * this.lineHeight;
  }

  /** One row in this many is named, since the names of all might overlap. */
  get rowsPerName() {
    const tolerance = 1e-9; // A rounding error must not lift an exact 1 to 2.
    return Math.ceil((this.nameHeight * this.view.viewport.rows) / this.area.height - tolerance);
  }

  /** Return the width of a text in the picture's font. */
  textWidth(text) {
    return this.canvas.getContext("2d").measureText(text).width;
  }

  /** Return the box of one of the BANDS. */
  bandBox(band) {
    const { left, top, width, height } = this.area;
    const bandLeft = band === "best" ? this.margin : left + width + BAND_GAP;
    return { left: bandLeft, top, width: BAND_WIDTH, height };
  }

  /**
   * Return the box of a cell, or null if it is out of sight. With the subject NONE it is the box of
   * the item's whole column, and for a folded item that of its band.
   */
  boxOf({ subject, item }) {
    const { subjects, items, viewport, folded } = this.view;
    const band = BANDS.find((name) => folded[name].includes(item));
    if (band) return this.bandBox(band);

    const isWholeColumn = subject === NONE;
    const column = items.indexOf(item) - viewport.x;
    const row = isWholeColumn ? 0 : subjects.indexOf(subject) - viewport.y;
    if (column < 0 || column >= viewport.columns || row < 0 || row >= viewport.rows) return null;

    const { left, top, width, height } = this.area;
    return {
      left: left + (column * width) / viewport.columns,
      top: top + (row * height) / viewport.rows,
      width: Math.max(width / viewport.columns, LEAST_MARKED_SIZE),
      height: isWholeColumn ? height : Math.max(height / viewport.rows, LEAST_MARKED_SIZE),
    };
  }

  /** Return how far `across` and `down` the cells a pointer is. Over them, each is from 0 to 1. */
  pointOf(event) {
    const { left, top, width, height } = this.area;
    const canvasBox = this.canvas.getBoundingClientRect();
    return {
      across: (event.clientX - canvasBox.left - left) / width,
      down: (event.clientY - canvasBox.top - top) / height,
    };
  }

  /** Return the `subject` and `item` under a pointer, or null. */
  cellAt(event) {
    const { subjects, items, viewport, isEmpty } = this.view;
    const { across, down } = this.pointOf(event);
    if (isEmpty || across < 0 || across >= 1 || down < 0 || down >= 1) return null;
    return {
      subject: subjects[viewport.y + Math.floor(down * viewport.rows)],
      item: items[viewport.x + Math.floor(across * viewport.columns)],
    };
  }

  /** Say whether a pointer is over a band of folded items, or straight above or below one. */
  isOnBand(event) {
    return BANDS.some((band) => {
      const { left, width } = this.bandBox(band);
      return this.#hasBand(band) && event.offsetX > left && event.offsetX < left + width;
    });
  }

  /** The longest name may have narrow letters, so the few longest are all measured. */
  get #widestName() {
    return Math.max(...this.longestNames.map((name) => this.textWidth(name)));
  }

  #hasBand(band) {
    return this.view.folded[band].length > 0;
  }

  #roomForBand(band) {
    return this.#hasBand(band) ? BAND_WIDTH + BAND_GAP : 0;
  }

  #heightOfCells(usualHeight, mostNamedRows) {
    const nRows = this.view.subjects.length;
    const hasBands = BANDS.some((band) => this.#hasBand(band));
    const least = hasBands ? LEAST_HEIGHT_WITH_BANDS : LEAST_HEIGHT;
    const heightOfNames = nRows <= mostNamedRows ? nRows * this.nameHeight : 0;
    return Math.ceil(clamp(nRows * ROOMY_ROW_HEIGHT, least, Math.max(usualHeight, heightOfNames)));
  }
}
