const UNOBSERVED = 255;
const thirdOf = (share) => (share >= 2 / 3 - 1e-9 ? "correct" : share > 1 / 3 + 1e-9 ? "partly" : "incorrect");

class Matrix {
  constructor(data) {
    Object.assign(this, data);
    const { trials, attempts } = data;
    this.width = data.items.id.length;
    // For each cell: where its attempts begin, its share of passes from 0 to 254, and their number.
    this.starts = new Uint32Array(trials.length);
    this.levels = new Uint8Array(trials.length);
    this.passes = new Float32Array(trials.length);
    for (let cell = 0, row = 0; cell < trials.length; cell++) {
      this.starts[cell] = row;
      let passes = 0;
      for (const end = row + trials[cell]; row < end; row++) passes += attempts.response[row];
      this.passes[cell] = passes / data.steps;
      this.levels[cell] = trials[cell] ? Math.round((254 * passes) / (trials[cell] * data.steps)) : UNOBSERVED;
    }
    const { items, subjects } = data;
    this.findItems = searcher(this.width, (k) => [items.id[k], textOf(items.text, k), textOf(items.choices, k)]);
    this.findSubjects = searcher(subjects.id.length, (k) => [subjects.id[k], subjects.name[k]]);
    this.positions = new Map(items.id.map((id, k) => [id, k]));
  }

  attemptsAt(subject, item) {
    const cell = subject * this.width + item;
    const { trial, response, score, status, reason, answer } = this.attempts;
    return Array.from({ length: this.trials[cell] }, (_, k) => {
      const row = this.starts[cell] + k;
      return {
        row,
        trial: trial[row],
        share: response[row] / this.steps,
        passed: response[row] === this.steps,
        score: score?.[row] ? (score[row] - 1) / 1000 : null,
        status: textOf(status, row),
        reason: textOf(reason, row),
        answer: textOf(answer, row),
      };
    });
  }

  // The tests of the attempt in this row of the responses.
  testsAt(row) {
    if (!this.tests) return [];
    const { counts, id, passed, how, words } = this.tests;
    let total = 0;
    this.tests.ends ??= Uint32Array.from(counts, (n) => (total += n));
    const places = range(counts[row]).map((k) => this.tests.ends[row] - counts[row] + k);
    return places.map((k) => ({ id: textOf(id, k), passed: passed[k] === 1, how: textOf(how, k), words: textOf(words, k) }));
  }

  outcomeAt(subject, item) {
    const attempts = this.attemptsAt(subject, item);
    const passes = attempts.filter((attempt) => attempt.passed).length;
    if (!attempts.length) return { kind: "unobserved", words: "unobserved", share: null };
    if (this.scaleOf(item)) {
      const share = attempts.reduce((sum, attempt) => sum + attempt.share, 0) / attempts.length;
      const words = `score ${this.shown(share, 1, item)}${attempts.length > 1 ? `, the mean of ${attempts.length} trials` : ""}`;
      return { kind: thirdOf(share), words, share };
    }
    const kind = passes === attempts.length ? "correct" : passes ? "partly" : "incorrect";
    const words = attempts.length > 1 ? `${passes} of ${attempts.length} trials correct` : kind;
    return { kind, words, share: passes / attempts.length };
  }

  // In a suite each benchmark has its own. It is false for passes and failures.
  scaleOf(item) {
    return this.scales[this.items.benchmark?.codes[item] - 1] ?? this.scale;
  }

  // A share of the scale, in the units of the item's scale or else of the matrix's.
  shown(share, places = 0, item = -1) {
    const scale = this.scaleOf(item);
    if (!scale || share === null) return percent(share, places);
    const { worst, best } = scale;
    return (worst + share * (best - worst)).toFixed(Math.max(scale.places + places - 1, 0)).replace("-", "−");
  }

  rateName(item = -1) {
    return this.scaleOf(item) ? "mean score" : "solve rate";
  }

  // Each subject's mean over these items, or null. A suite's benchmarks count alike.
  meansOver(items) {
    const parts = [...Map.groupBy(items, (item) => (this.scales.length ? this.items.benchmark.codes[item] : 0)).values()];
    const meanOf = (values) => (values.length ? values.reduce((a, b) => a + b) / values.length : null);
    return this.subjects.id.map((_, subject) => {
      const means = parts.map((part) => {
        let [sum, n] = [0, 0];
        for (const item of part) {
          const cell = subject * this.width + item;
          if (this.trials[cell]) [sum, n] = [sum + this.passes[cell] / this.trials[cell], n + 1];
        }
        return n ? sum / n : null;
      });
      return meanOf(means.filter((mean) => mean !== null));
    });
  }

  // Each item's mean over the attempts of these subjects, or null.
  ratesAmong(subjects) {
    const [passes, trials] = [0, 0].map(() => new Float64Array(this.width));
    for (const subject of subjects) {
      for (let item = 0, cell = subject * this.width; item < this.width; item++, cell++) {
        passes[item] += this.passes[cell];
        trials[item] += this.trials[cell];
      }
    }
    return range(this.width).map((item) => (trials[item] ? passes[item] / trials[item] : null));
  }

  flagsOf(item) {
    return textOf(this.items.flags, item).split(" ").filter(Boolean);
  }
}
