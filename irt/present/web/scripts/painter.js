const ROW_HEIGHT = 24;
const LINE_HEIGHT = 12;
const MOST_NAMED = 150; // Up to so many rows, each has room for its name; fewer on a phone.
const STRIP_HEIGHT = 16;
const BAND_WIDTH = 22;

// Draws a view on the canvas, and converts between positions on it and cells.
class Painter {
  constructor(canvas, view) {
    this.canvas = canvas;
    this.view = view;
    this.context = canvas.getContext("2d");
    this.shortName = shortener(view.matrix.subjects.name);
  }

  paint() {
    const { canvas, context, view } = this;
    const { matrix, window } = view;
    const width = canvas.clientWidth;
    const font = `${width < 600 ? 10 : 11.5}px ${getComputedStyle(canvas).fontFamily}`;
    context.font = font;
    const longest = matrix.subjects.name.reduce((a, b) => (b.length > a.length ? b : a));
    this.margin = Math.round(Math.min(context.measureText(longest).width + 62, width * (width < 600 ? 0.48 : 0.3)));
    const [before, after] = view.folded.map((items) => (items.length ? BAND_WIDTH + 3 : 0));
    const rows = view.subjects.length;
    const tallest = Math.max(width < 600 ? 0.65 * innerHeight : 600, rows <= (width < 600 ? MOST_NAMED / 2.5 : MOST_NAMED) ? rows * LINE_HEIGHT : 0);
    this.area = {
      left: this.margin + before,
      top: matrix.tiers.length ? STRIP_HEIGHT : 1,
      width: width - this.margin - before - after - 1,
      height: Math.round(clamp(rows * ROW_HEIGHT, before || after ? 150 : 48, tallest)),
    };
    const labels = view.isEmpty ? [] : this.columnLabels();
    const height = this.area.top + this.area.height + (labels.some(({ isUpright }) => isUpright) ? 100 : 20);
    const scale = devicePixelRatio;
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(width * scale);
    canvas.height = Math.round(height * scale);
    context.scale(scale, scale);
    Object.assign(context, { font, imageSmoothingEnabled: false, textBaseline: "middle", textAlign: "right" });
    this.namedEvery = Math.ceil((LINE_HEIGHT * window.rows) / this.area.height - 1e-9);
    if (view.isEmpty || this.area.width < 1) return;
    this.paintNames();
    const columns = Math.min(window.columns, Math.floor(this.area.width * scale));
    this.paintCells(Math.min(window.rows, Math.floor(this.area.height * scale)), columns);
    if (matrix.tiers.length) this.paintTiers(columns);
    this.paintRules();
    this.paintBands();
    context.fillStyle = this.colour("muted");
    const bottom = this.area.top + this.area.height;
    for (const { text, x, isUpright, align } of labels) this.write(text, x, bottom + (isUpright ? 5 : 11), align, isUpright);
  }

  write(text, x, y, align, isUpright) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    if (isUpright) context.rotate(-Math.PI / 2);
    context.textAlign = align;
    context.fillText(text, 0, 0);
    context.restore();
  }

  fitting(room) {
    return (text) => this.context.measureText(text).width <= room;
  }

  // Ids where there is room for them; else a suite's benchmarks, or some of the solve rates.
  columnLabels() {
    const { matrix, items, window, rates, isByRate, unitsOf } = this.view;
    const shown = items.slice(window.x, window.x + window.columns);
    const pitch = this.area.width / shown.length;
    const middle = (k) => this.area.left + (k + 0.5) * pitch;
    if (pitch >= LINE_HEIGHT - 2) {
      const ids = shown.map((item) => matrix.items.id[item]);
      const [short, isUpright] = [shortener(ids), !ids.every(this.fitting(pitch - 6))];
      const align = isUpright ? "right" : "center";
      return ids.map((id, k) => ({ text: isUpright ? short(id, this.fitting(94)) : id, x: middle(k), isUpright, align }));
    }
    if (!isByRate) return [];
    if (matrix.scales.length && unitsOf < 0) {
      return [...Map.groupBy(range(shown.length), (k) => textOf(matrix.items.benchmark, shown[k]))]
        .filter(([name, own]) => this.fitting(own.length * pitch - 4)(name))
        .map(([text, own]) => ({ text, x: middle(own[0] + own.length / 2), align: "center" }));
    }
    const steps = clamp(Math.floor(this.area.width / 130), 1, 6);
    return range(steps + 1).map((step) => {
      const k = Math.round((step * (shown.length - 1)) / steps);
      const text = matrix.shown(rates[shown[k]], 0, unitsOf);
      if (step === 0) return { text: `${matrix.rateName(unitsOf)} ${text}`, x: this.area.left, align: "left" };
      return { text, x: middle(k), align: step === steps ? "right" : "center" };
    });
  }

  // Of the folded items that all pass (0), or that none does (1).
  bandBox(side) {
    const { left, top, width, height } = this.area;
    return { left: side ? left + width + 3 : this.margin, top, width: BAND_WIDTH, height };
  }

  isOnBand({ offsetX }) {
    return [0, 1].some((side) => this.view.folded[side].length && Math.abs(offsetX - this.bandBox(side).left - BAND_WIDTH / 2) < BAND_WIDTH / 2);
  }

  paintBands() {
    const { context, view } = this;
    const words = view.matrix.scale ? ["at the best score", "at the worst score"] : ["passed by all", "passed by none"];
    for (const side of [0, 1].filter((side) => view.folded[side].length)) {
      const { left, top, width, height } = this.bandBox(side);
      context.fillStyle = this.colour(side ? "incorrect" : "correct");
      context.fillRect(left, top, width, height);
      context.fillStyle = this.colour(side ? "ink" : "page");
      this.write(`${view.folded[side].length.toLocaleString("en")} ${words[side]}`, left + width / 2, top + height / 2, "center", true);
    }
  }

  colour(name) {
    this.canvas.style.color = `var(--${name})`;
    return getComputedStyle(this.canvas).color;
  }

  channels(name) {
    return this.colour(name).match(/[\d.]+/g).slice(0, 3).map(Number);
  }

  // Where a pixel covers several cells it shows their mean colour.
  paintCells(rows, columns) {
    const { matrix, subjects, items, window } = this.view;
    const shown = Uint32Array.from(items.slice(window.x, window.x + window.columns));
    const pixelOf = shown.map((_, k) => Math.floor((k * columns) / shown.length));
    const [passed, observed, covered] = [0, 0, 0].map(() => new Float32Array(rows * columns));
    for (let row = 0; row < window.rows; row++) {
      const first = subjects[window.y + row] * matrix.width;
      const line = Math.floor((row * rows) / window.rows) * columns;
      for (let k = 0; k < shown.length; k++) {
        const level = matrix.levels[first + shown[k]];
        const pixel = line + pixelOf[k];
        covered[pixel]++;
        if (level !== UNOBSERVED) {
          observed[pixel]++;
          passed[pixel] += level / 254;
        }
      }
    }
    const [right, wrong, none] = ["correct", "incorrect", "unobserved"].map((name) => this.channels(name));
    const middle = matrix.scale ? this.channels("partly") : right.map((channel, c) => (channel + wrong[c]) / 2);
    this.stretch(rows, columns, this.area, (pixel, c) => {
      const lean = (2 * passed[pixel]) / (observed[pixel] || 1) - 1;
      const shade = middle[c] + Math.abs(lean) * ((lean > 0 ? right : wrong)[c] - middle[c]);
      const absent = covered[pixel] - observed[pixel];
      return (observed[pixel] * shade + absent * none[c]) / covered[pixel];
    });
  }

  paintTiers(columns) {
    const { matrix, items, window } = this.view;
    const [easy, hard, none] = ["tier-easy", "tier-hard", "page"].map((name) => this.channels(name));
    const sums = Array.from({ length: columns }, () => [0, 0, 0, 0]);
    for (let k = 0; k < window.columns; k++) {
      const tier = matrix.tiers.indexOf(textOf(matrix.items.tier, items[window.x + k]));
      const share = tier / Math.max(matrix.tiers.length - 1, 1);
      const sum = sums[Math.floor((k * columns) / window.columns)];
      for (const c of [0, 1, 2]) sum[c] += tier < 0 ? none[c] : easy[c] + share * (hard[c] - easy[c]);
      sum[3]++;
    }
    this.stretch(1, columns, { ...this.area, top: 1, height: 10 }, (pixel, c) => sums[pixel][c] / sums[pixel][3]);
    this.context.fillStyle = this.colour("muted");
    this.context.fillText("tier", this.margin - 6, 7);
  }

  stretch(rows, columns, { left, top, width, height }, channelAt) {
    const image = new ImageData(columns, rows);
    image.data.fill(255);
    for (let pixel = 0; pixel < rows * columns; pixel++) {
      for (let c = 0; c < 3; c++) image.data[4 * pixel + c] = channelAt(pixel, c);
    }
    const buffer = new OffscreenCanvas(columns, rows);
    buffer.getContext("2d").putImageData(image, 0, 0);
    this.context.drawImage(buffer, left, top, width, height);
  }

  paintNames() {
    const { context, area, margin } = this;
    const { matrix, subjects, window, means, unitsOf } = this.view;
    const [ink, muted] = [this.colour("ink"), this.colour("muted")];
    const room = margin - context.measureText("100.0%").width - 10;
    const labels = [];
    for (let row = 0; row < window.rows; row += this.namedEvery) {
      const subject = subjects[window.y + row];
      const y = area.top + (row * area.height) / window.rows + Math.max(area.height / window.rows / 2, 5);
      const [name, mean] = [this.shortName(matrix.subjects.name[subject], this.fitting(room)), matrix.shown(means[subject], 1, unitsOf)];
      context.fillStyle = muted;
      context.fillText(mean, margin - 6, y);
      context.fillStyle = ink;
      context.fillText(name, room, y);
      labels.push(html("li", {}, `${name} ${mean}`));
    }
    this.canvas.replaceChildren(html("ol", { "aria-label": "Rows" }, labels)); // for screen readers
  }

  paintRules() {
    const { context } = this;
    const { left, top, width, height } = this.area;
    const { rows, columns } = this.view.window;
    context.fillStyle = this.colour("page");
    for (let row = 1; row < rows && height / rows > 8; row++) {
      context.fillRect(left, Math.round(top + (row * height) / rows), width, 1);
    }
    for (let column = 1; column < columns && width / columns > 8; column++) {
      context.fillRect(Math.round(left + (column * width) / columns), top, 1, height);
    }
    context.strokeStyle = this.colour("rule");
    context.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
  }

  // The position of a pointer in the window, from 0 to 1 each way.
  shares({ clientX, clientY }) {
    const { left, top, width, height } = this.area;
    const box = this.canvas.getBoundingClientRect();
    return [(clientX - box.left - left) / width, (clientY - box.top - top) / height];
  }

  cellAt(event) {
    const { subjects, items, window } = this.view;
    const [across, down] = this.shares(event);
    if (this.view.isEmpty || across < 0 || across >= 1 || down < 0 || down >= 1) return null;
    return {
      subject: subjects[window.y + Math.floor(down * window.rows)],
      item: items[window.x + Math.floor(across * window.columns)],
    };
  }

  // The box of a cell, or of a whole column if there is no subject; null if it is out of sight.
  boxOf({ subject, item }) {
    const { subjects, items, window, folded } = this.view;
    const side = folded.findIndex((band) => band.includes(item));
    if (side >= 0) return this.bandBox(side);
    const { left, top, width, height } = this.area;
    const column = items.indexOf(item) - window.x;
    const row = subject < 0 ? 0 : subjects.indexOf(subject) - window.y;
    if (column < 0 || column >= window.columns || row < 0 || row >= window.rows) return null;
    return {
      left: left + (column * width) / window.columns,
      top: top + (row * height) / window.rows,
      width: Math.max(width / window.columns, 2),
      height: subject < 0 ? height : Math.max(height / window.rows, 2),
    };
  }
}
