const CLOSEST = { columns: 16, rows: 24 };

// Which subjects and items are shown, in what order, and which part of them is in the window.
class View {
  constructor(matrix) {
    this.matrix = matrix;
    this.window = { x: 0, y: 0, columns: 1, rows: 1 };
    this.zoom = 1;
  }

  arrange(settings) {
    const { matrix } = this;
    const { items, subjects } = matrix;
    this.subjects = [...subjects.order].filter(matrix.findSubjects(settings.who));
    const columns = ["benchmark", "tier", "split"].filter((name) => settings[name]);
    const found = [...items.order]
      .filter((item) => columns.every((name) => textOf(items[name], item) === settings[name]))
      .filter(matrix.findItems(settings.q));
    this.flagCounts = Map.groupBy(found.flatMap((item) => matrix.flagsOf(item)), (flag) => flag);
    this.matching = settings.flag ? found.filter((item) => matrix.flagsOf(item).includes(settings.flag)) : found;

    // Every figure is of what is left.
    this.hasAllItems = this.matching.length === matrix.width;
    this.hasAllSubjects = this.subjects.length === subjects.id.length;
    this.means = this.hasAllItems ? subjects.accuracy : matrix.meansOver(this.matching);
    this.rates = this.hasAllSubjects ? items.rate : matrix.ratesAmong(this.subjects);
    this.unitsOf = settings.benchmark ? this.matching[0] : -1;

    const varied = this.matching.filter((item) => this.rates[item] !== 0 && this.rates[item] !== 1);
    const isFolded = settings.fold && varied.length > 0 && !settings.q.trim() && !settings.flag; // What was sought must show.
    this.folded = [1, 0].map((rate) => (isFolded ? this.matching.filter((item) => this.rates[item] === rate) : []));
    this.items = isFolded ? varied : [...this.matching];
    this.sort(settings.sort);
    this.zoomTo(1);
  }

  sort(by) {
    const { items, subjects, tiers, scales } = this.matrix;
    const rising = (key) => (a, b) => (key(a) ?? 1e9) - (key(b) ?? 1e9);
    const falling = (values) => rising((k) => (values[k] === null ? null : -values[k].toFixed(6)));
    if (!this.hasAllItems && !subjects.isByAbility) this.subjects.sort(falling(this.means));
    if (!this.hasAllSubjects) {
      this.items.sort(falling(this.rates));
      if (scales.length) this.items.sort(rising((item) => items.benchmark.codes[item]));
    }
    this.isByRate = !by;
    if (by === "difficulty" && items.difficultyRank) {
      this.items.sort(rising((item) => items.difficultyRank[item]));
      if (this.hasAllItems) this.subjects.sort(falling(subjects.ability));
    } else if (by === "tier") {
      this.items.sort(rising((item) => tiers.indexOf(textOf(items.tier, item))));
    } else if (by === "suspicion") {
      this.items.sort(falling(items.suspicion));
    } else if (by === "id") {
      this.items.sort((a, b) => naturally(items.id[a], items.id[b]));
      this.subjects.sort((a, b) => naturally(subjects.id[a], subjects.id[b]));
    }
  }

  get isEmpty() {
    return !this.items.length || !this.subjects.length;
  }

  get closestZoom() {
    return Math.max(1, this.items.length / CLOSEST.columns, this.subjects.length / CLOSEST.rows);
  }

  // `across` and `down` give the point of the window, from 0 to 1, that stays in place.
  zoomTo(zoom, across = 0.5, down = 0.5) {
    const old = this.window;
    this.zoom = clamp(zoom, 1, this.closestZoom);
    const span = (total, least) => Math.min(total, Math.max(least, Math.round(total / this.zoom)));
    const columns = span(this.items.length, CLOSEST.columns);
    const rows = span(this.subjects.length, CLOSEST.rows);
    this.window = { columns, rows };
    this.moveTo(old.x + across * (old.columns - columns), old.y + down * (old.rows - rows));
  }

  moveTo(x, y) {
    this.window.x = clamp(Math.round(x), 0, this.items.length - this.window.columns);
    this.window.y = clamp(Math.round(y), 0, this.subjects.length - this.window.rows);
  }

  reveal({ subject, item }) {
    const [row, column] = [this.subjects.indexOf(subject), this.items.indexOf(item)];
    const { x, y, columns, rows } = this.window;
    this.moveTo(column < 0 ? x : clamp(x, column - columns + 1, column), row < 0 ? y : clamp(y, row - rows + 1, row));
  }
}
