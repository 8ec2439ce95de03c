// Paints the picture of the matrix on its canvas: the cells, the subjects' names, the tiers, the
// bands of folded items and the columns' labels. layout.js explains those parts, and says where
// each lies. The colours are variables of the page's styles.

/* global html -- shared/dom.js */
/* global withCommas -- shared/phrases.js */
/* global NameShortener, wrapName -- explorer/names.js */
/* global BANDS -- explorer/layout.js */
/* global columnLabels, roomForLabels -- explorer/labels.js */
/* global cellsImage, tiersImage, blend -- explorer/images.js */
/* exported Painter */

// All lengths are in CSS pixels. A subject's figure follows its name. A drop is how far a text is
// put below the top of its row, or below the cells.
const TIER_STRIP = { top: 1, height: 10 };
const MIDDLE_OF_TIER_LABEL = 7;
const GAP_BEFORE_CELLS = 6;
const DROP_OF_UPRIGHT_LABEL = 5;
const DROP_OF_LEVEL_LABEL = 11;
const SMALLEST_RULED_CELL = 8;
const HALO_WIDTH = 3;

// A band's colours, and the words after its count: for passes and failures, and for scores.
const BAND_STYLES = {
  best: { fill: "correct", ink: "page", ofPasses: "passed by all", ofScores: "at the best score" },
  worst: {
    fill: "incorrect",
    ink: "ink",
    ofPasses: "passed by none",
    ofScores: "at the worst score",
  },
};

/** Paints a View where a Layout puts it. */
class Painter {
  constructor(canvas, view, layout) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    this.view = view;
    this.layout = layout;
    this.shortener = new NameShortener(view.matrix.subjects.name);
  }

  /** Measure the layout afresh, give the canvas the height that it needs, and paint everything. */
  paint() {
    const { view, layout } = this;
    layout.measure();
    const { area } = layout;
    const labels = columnLabels(view, layout);
    this.#resetCanvas(area.top + area.height + roomForLabels(labels));
    if (view.isEmpty || area.width < 1) return;

    const imageWidth = Math.min(view.viewport.columns, Math.floor(area.width * devicePixelRatio));
    const imageHeight = Math.min(view.viewport.rows, Math.floor(area.height * devicePixelRatio));
    this.#paintNames();
    this.#paintCells(view.itemsInSight, imageWidth, imageHeight, area);
    if (view.matrix.tiers.length > 0) this.#paintTiers(imageWidth);
    this.#paintRules();
    this.#paintBands(imageHeight);
    this.#paintLabels(labels);
  }

  /** Resize the canvas, which clears it and its settings, and make its unit the CSS pixel. */
  #resetCanvas(height) {
    const { canvas, context, layout } = this;
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(layout.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.closest("#figure").style.setProperty("--aspect-ratio", layout.width / height);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = layout.font;
    context.imageSmoothingEnabled = false;
    context.textBaseline = "middle";
    context.textAlign = "right";
  }

  /** Write the names and figures that have room, and repeat them as a list for screen readers. */
  #paintNames() {
    const { context, layout, view } = this;
    const { area, margin, endOfNames, rowsPerName, linesPerName, lineHeight } = layout;
    const { matrix, subjects, viewport } = view;
    const nameColour = this.#colour("ink");
    const figureColour = this.#colour("muted");
    const fitsLine = (text) => layout.textWidth(text) <= endOfNames;
    const fits = (text) => fitsLine(text) || wrapName(text, fitsLine).length <= linesPerName;
    // The first name must not be cut by the canvas's edge, however thin the rows.
    const drop = Math.max(area.height / viewport.rows, layout.nameHeight) / 2;

    const spokenRows = [];
    for (let row = 0; row < viewport.rows; row += rowsPerName) {
      const subject = subjects[viewport.y + row];
      const name = this.shortener.shorten(matrix.subjects.name[subject], fits);
      const lines = wrapName(name, fitsLine);
      const figure = view.rowFigure(subject);
      const y = area.top + (row * area.height) / viewport.rows + drop;
      context.fillStyle = figureColour;
      context.fillText(figure, margin - GAP_BEFORE_CELLS, y);
      context.fillStyle = nameColour;
      for (const [place, line] of lines.entries()) {
        context.fillText(line, endOfNames, y + (place - (lines.length - 1) / 2) * lineHeight);
      }
      spokenRows.push(html("li", {}, `${name} ${figure}`));
    }
    this.canvas.replaceChildren(html("ol", { "aria-label": "Rows" }, spokenRows));
  }

  #paintCells(items, imageWidth, imageHeight, box) {
    const best = this.#channels("correct");
    const worst = this.#channels("incorrect");
    // Scores have a third colour at the middle of their ramp.
    const middle = this.view.matrix.scale ? this.#channels("partly") : blend(worst, best, 0.5);
    const colours = { worst, middle, best, unobserved: this.#channels("unobserved") };
    this.#stretch(cellsImage(this.view, items, imageWidth, imageHeight, colours), box);
  }

  #paintTiers(imageWidth) {
    const { context, layout } = this;
    const colours = {
      easiest: this.#channels("tier-easy"),
      hardest: this.#channels("tier-hard"),
      noTier: this.#channels("page"),
    };
    this.#stretch(tiersImage(this.view, imageWidth, colours), { ...layout.area, ...TIER_STRIP });
    context.fillStyle = this.#colour("muted");
    context.fillText("tier", layout.margin - GAP_BEFORE_CELLS, MIDDLE_OF_TIER_LABEL);
  }

  /** Part the rows and the columns by thin lines where they are large enough, and frame them. */
  #paintRules() {
    const { context } = this;
    const { left, top, width, height } = this.layout.area;
    const { rows, columns } = this.view.viewport;
    context.fillStyle = this.#colour("page");
    if (height / rows > SMALLEST_RULED_CELL) {
      for (let row = 1; row < rows; row++) {
        context.fillRect(left, Math.round(top + (row * height) / rows), width, 1);
      }
    }
    if (width / columns > SMALLEST_RULED_CELL) {
      for (let column = 1; column < columns; column++) {
        context.fillRect(Math.round(left + (column * width) / columns), top, 1, height);
      }
    }
    // A stroke is centred on its path, so one that is to be sharp runs between whole pixels.
    context.strokeStyle = this.#colour("rule");
    context.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
  }

  /** Paint each band as one column, which is paler where a row ran fewer of its items. */
  #paintBands(imageHeight) {
    const { context, view } = this;
    for (const band of BANDS) {
      const nItems = view.folded[band].length;
      if (nItems === 0) continue;
      const style = BAND_STYLES[band];
      const box = this.layout.bandBox(band);
      this.#paintCells(view.folded[band], 1, imageHeight, box);

      const text = `${withCommas(nItems)} ${view.matrix.scale ? style.ofScores : style.ofPasses}`;
      context.fillStyle = this.#colour(style.ink);
      const halo = this.#colour(style.fill);
      const label = { text, x: box.left + box.width / 2, align: "center", isUpright: true, halo };
      this.#write(label, box.top + box.height / 2);
    }
  }

  #paintLabels(labels) {
    const { top, height } = this.layout.area;
    this.context.fillStyle = this.#colour("muted");
    for (const label of labels) {
      const drop = label.isUpright ? DROP_OF_UPRIGHT_LABEL : DROP_OF_LEVEL_LABEL;
      this.#write(label, top + height + drop);
    }
  }

  /** Write a label. A `halo` is a colour around its letters, to keep them legible on any ground. */
  #write({ text, x, align, isUpright, halo }, y) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    if (isUpright) context.rotate(-Math.PI / 2);
    context.textAlign = align;
    if (halo) {
      Object.assign(context, { strokeStyle: halo, lineWidth: HALO_WIDTH, lineJoin: "round" });
      context.strokeText(text, 0, 0);
    }
    context.fillText(text, 0, 0);
    context.restore();
  }

  /** Draw an ImageData so that it fills a box. Only another canvas can be drawn stretched. */
  #stretch(image, { left, top, width, height }) {
    const buffer = new OffscreenCanvas(image.width, image.height);
    buffer.getContext("2d").putImageData(image, 0, 0);
    this.context.drawImage(buffer, left, top, width, height);
  }

  /**
   * Return the colour of a variable of the styles, in the present theme. A canvas cannot read
   * variables, so the browser is made to resolve it as the element's own colour.
   */
  #colour(variable) {
    this.canvas.style.color = `var(--${variable})`;
    return getComputedStyle(this.canvas).color;
  }

  /** Return that colour as an array of red, green and blue. */
  #channels(variable) {
    const [red, green, blue] = this.#colour(variable).match(/[\d.]+/g);
    return [Number(red), Number(green), Number(blue)];
  }
}
