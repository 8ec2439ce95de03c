// The response matrix in the browser: it reads the payload of irt/present/pages/payload.py, and
// answers questions about it. It draws nothing.
//
// A subject is a model or agent, and an item is a task. Here both are numbers: their places in the
// payload's columns. A cell is one subject on one item, and holds an attempt for each trial. A
// share is a result on the range from 0, the worst of its scale, to 1, the best. A suite is a
// matrix of several benchmarks, each with its own scale.

/* global range, mean -- shared/numbers.js */
/* global percent, withMinusSign -- shared/phrases.js */
/* global Search -- shared/search.js */
/* global textAt, textOrNullAt -- shared/packing.js */
/* exported Matrix, NONE, TOP_LEVEL, UNOBSERVED_LEVEL */

/**
 * @typedef {Object} Payload Its columns are arrays of numbers, or for texts CodedColumns. The
 *   functions of payload.py explain each column.
 * @property {Object} subjects By subject: id, name, accuracy and, with a fit, ability and
 *   abilityInWords. Also `order`, the subjects from the best, and `isByAbility`.
 * @property {Object} items By item: id, rate, suspicion, findings, reason, suspectTests, opinions
 *   and opinionSummary; where known, benchmark, tier, split, group, key, url, text and choices;
 *   with a fit, difficulty, lower, upper, discrimination, difficultyRank and curve. Also
 *   `order`, the items from the easiest.
 * @property {number[]} trials Each cell's number of attempts, at subject * nItems + item.
 * @property {Object} attempts By attempt, in the order of their cells: trial and response; where
 *   known, status, reason, answer and score.
 * @property {Object[]} ownColumns The `name` and the `texts`, by attempt, of each further column.
 * @property {number} steps An attempt's `response` is a whole number: its share times this.
 * @property {boolean} hasTrialOrder Whether the trials' numbers tell their true order.
 * @property {Units|false} scale How to write a share of the whole matrix.
 * @property {Array} scales The same for each benchmark of a suite. It is otherwise empty.
 * @property {string[]} tiers The items' tiers of difficulty, from the easiest.
 * @property {Object} [tests] `counts` by attempt; and by test result id and passed, and where
 *   known text, expected, reason and output.
 * @property {number[]} [curveAbilities] The abilities at which each item's curve is given.
 */

/**
 * @typedef {Object} Units A scale of scores. Passes and failures have false in its place.
 * @property {number} worst The score whose share is 0.
 * @property {number} best The score whose share is 1.
 * @property {number} places The decimals of a precise figure.
 */

/** Stands for no subject or no item. It is also what `indexOf` gives for one that is absent. */
const NONE = -1;

/** For painting, a cell's share is kept in a byte, as a level from 0 to this. */
const TOP_LEVEL = 254;
/** The level of a cell that has no attempt. */
const UNOBSERVED_LEVEL = 255;

// An attempt's `score` is its partial credit, from 0 to 1. The payload has it as
// round(SCORE_STEPS * score) + 1, so that 0 can stand for none.
const SCORE_STEPS = 1000;
const BETWEEN_TESTS = "\x1f";
// A share of exactly 1/3 or 2/3 must not change its kind through a rounding error.
const SHARE_TOLERANCE = 1e-9;

/** The responses of every subject to every item. */
class Matrix {
  /** @param {Payload} payload */
  constructor(payload) {
    this.subjects = payload.subjects;
    this.items = payload.items;
    this.trials = payload.trials;
    this.attempts = payload.attempts;
    this.ownColumns = payload.ownColumns;
    this.steps = payload.steps;
    this.hasTrialOrder = payload.hasTrialOrder;
    this.scale = payload.scale;
    this.scales = payload.scales;
    this.tiers = payload.tiers;
    this.tests = payload.tests;
    this.curveAbilities = payload.curveAbilities;

    this.nSubjects = this.subjects.id.length;
    this.nItems = this.items.id.length;
    this.hasBenchmarks = this.scales.length > 0;
    this.itemById = new Map(this.items.id.map((id, item) => [id, item]));
    this.itemSearch = new Search(this.nItems, (item) => [
      this.items.id[item],
      this.itemText("text", item),
      this.itemText("choices", item),
    ]);
    this.subjectSearch = new Search(this.nSubjects, (subject) => [
      this.subjects.id[subject],
      this.subjects.name[subject],
    ]);
    this.#summariseCells();
  }

  /** Note for each cell where its attempts begin, the sum of their shares, and its level. */
  #summariseCells() {
    const { trials, steps } = this;
    const responses = this.attempts.response;
    this.firstAttempts = new Uint32Array(trials.length);
    this.shareSums = new Float32Array(trials.length);
    this.levels = new Uint8Array(trials.length).fill(UNOBSERVED_LEVEL);
    let first = 0;
    for (let cell = 0; cell < trials.length; cell++) {
      const nTrials = trials[cell];
      let total = 0;
      for (let attempt = first; attempt < first + nTrials; attempt++) {
        total += responses[attempt];
      }
      this.firstAttempts[cell] = first;
      this.shareSums[cell] = total / steps;
      if (nTrials > 0) this.levels[cell] = Math.round((TOP_LEVEL * total) / (nTrials * steps));
      first += nTrials;
    }
  }

  /** Return a cell's place in `trials` and in `levels`. */
  cellIndex(subject, item) {
    return subject * this.nItems + item;
  }

  /** Return an item's text in one of the items' columns, or "" if there is none. */
  itemText(column, item) {
    return textAt(this.items[column], item);
  }

  /** Return the names of the audit's findings on an item. */
  findingsOf(item) {
    const findings = this.itemText("findings", item);
    return findings ? findings.split(" ") : [];
  }

  /** Return the ids of an item's tests that the audit doubts. */
  suspectTestsOf(item) {
    const ids = this.itemText("suspectTests", item);
    return ids ? ids.split(BETWEEN_TESTS) : [];
  }

  /** Return the place of an item's tier in `tiers`, or NONE. */
  tierOf(item) {
    return this.tiers.indexOf(this.itemText("tier", item));
  }

  /** Return the place of an item's benchmark in `scales`. A single benchmark's is 0. */
  benchmarkOf(item) {
    return this.hasBenchmarks ? this.items.benchmark.codes[item] - 1 : 0;
  }

  /** Return the attempts in a cell. Each has an `index`, by which `testsOf` finds its tests. */
  attemptsAt(subject, item) {
    const cell = this.cellIndex(subject, item);
    const first = this.firstAttempts[cell];
    return range(this.trials[cell]).map((offset) => this.#attempt(first + offset));
  }

  #attempt(index) {
    const { trial, response, score, status, reason, answer, url } = this.attempts;
    const scoreCode = score?.[index];
    return {
      index,
      trial: trial[index],
      share: response[index] / this.steps,
      passed: response[index] === this.steps,
      score: scoreCode ? (scoreCode - 1) / SCORE_STEPS : null,
      status: textAt(status, index),
      reason: textAt(reason, index),
      answer: textAt(answer, index),
      confidence: textAt(this.attempts.confidence, index),
      keyProbability: textAt(this.attempts.key_probability, index),
      url: textAt(url, index),
    };
  }

  /** Return the `name` and `text` of each of the user's own columns that an attempt has filled. */
  ownColumnsOf(attempt) {
    return this.ownColumns
      .map(({ name, texts }) => ({ name, text: textAt(texts, attempt.index) }))
      .filter(({ text }) => text !== "");
  }

  /** Return the answers that a subject gave to an item, leaving out attempts with none. */
  answersAt(subject, item) {
    const answers = this.attemptsAt(subject, item).map((attempt) => attempt.answer);
    return answers.filter((answer) => answer !== "");
  }

  /**
   * Return an attempt's result on each test: the test's `id`, `text` and `expected` output, whether
   * the attempt `passed`, and its `output` and `reason`. A text that is not known is null.
   */
  testsOf(attempt) {
    if (!this.tests) return [];
    const { counts, id, passed, text, expected, output, reason } = this.tests;
    this.firstTests ??= startsOfRuns(counts);
    return range(counts[attempt.index]).map((offset) => {
      const row = this.firstTests[attempt.index] + offset;
      return {
        id: textAt(id, row),
        passed: passed[row] === 1,
        text: textOrNullAt(text, row),
        expected: textOrNullAt(expected, row),
        output: textOrNullAt(output, row),
        reason: textOrNullAt(reason, row),
      };
    });
  }

  /**
   * Sum up a cell: its mean `share` (null if it has no attempt), the `words` for it, and its
   * `kind`, which is "correct", "partly", "incorrect" or "unobserved". It is "partly" if only some
   * attempts pass or, for scores, if the mean is in the middle third of the scale.
   */
  outcomeAt(subject, item) {
    const attempts = this.attemptsAt(subject, item);
    if (attempts.length === 0) return { kind: "unobserved", words: "no result", share: null };
    return this.unitsOf(item) ? this.#scoredOutcome(attempts, item) : passOrFailOutcome(attempts);
  }

  #scoredOutcome(attempts, item) {
    const share = mean(attempts.map((attempt) => attempt.share));
    let words = `score ${this.formatShare(share, 1, item)}`;
    if (attempts.length > 1) words += `, the mean of ${attempts.length} trials`;
    return { kind: kindOfScore(share), words, share };
  }

  /**
   * Return the Units of an item's benchmark, or for NONE those of the whole matrix. It is false
   * where the responses are passes and failures.
   */
  unitsOf(item) {
    if (item === NONE || !this.hasBenchmarks) return this.scale;
    return this.scales[this.benchmarkOf(item)];
  }

  /**
   * Write a share in `unitsOf(item)`: as a score, or else as a percentage.
   *
   * @param {?number} share
   * @param {number} precision 1 for a precise figure, and 0 for a rough one with a decimal less.
   * @param {number} item
   */
  formatShare(share, precision, item) {
    const units = this.unitsOf(item);
    if (!units || share === null) return percent(share, precision);
    const score = units.worst + share * (units.best - units.worst);
    const places = Math.max(units.places + precision - 1, 0);
    return withMinusSign(score.toFixed(places));
  }

  /** Return what an item's mean result is called. */
  rateName(item) {
    return this.unitsOf(item) ? "mean score" : "solve rate";
  }

  /**
   * Return each subject's mean share over some items, or null for one that ran none of them.
   *
   * Within a benchmark every item that the subject ran counts alike, however many its trials. The
   * benchmarks of a suite then count alike, however many their items.
   */
  subjectMeansOver(items) {
    const itemsByBenchmark = [...Map.groupBy(items, (item) => this.benchmarkOf(item)).values()];
    return range(this.nSubjects).map((subject) => {
      const means = itemsByBenchmark.map((members) => this.#meanOfCells(subject, members));
      return mean(means.filter((benchmarkMean) => benchmarkMean !== null));
    });
  }

  #meanOfCells(subject, items) {
    let sum = 0;
    let nObserved = 0;
    for (const item of items) {
      const cell = this.cellIndex(subject, item);
      if (this.trials[cell] > 0) {
        sum += this.shareSums[cell] / this.trials[cell];
        nObserved += 1;
      }
    }
    return nObserved > 0 ? sum / nObserved : null;
  }

  /** Return each item's mean share over all attempts by some subjects, or null for no attempts. */
  itemRatesAmong(subjects) {
    const sums = new Float64Array(this.nItems);
    const nAttempts = new Float64Array(this.nItems);
    for (const subject of subjects) {
      const firstCell = this.cellIndex(subject, 0);
      for (let item = 0; item < this.nItems; item++) {
        sums[item] += this.shareSums[firstCell + item];
        nAttempts[item] += this.trials[firstCell + item];
      }
    }
    return range(this.nItems).map((item) =>
      nAttempts[item] ? sums[item] / nAttempts[item] : null,
    );
  }
}

function passOrFailOutcome(attempts) {
  const nPasses = attempts.filter((attempt) => attempt.passed).length;
  let kind = "partly";
  if (nPasses === attempts.length) kind = "correct";
  if (nPasses === 0) kind = "incorrect";
  const words = attempts.length > 1 ? `${nPasses} of ${attempts.length} trials correct` : kind;
  return { kind, words, share: nPasses / attempts.length };
}

/** Class a score by the third of its scale that it lies in. The middle third excludes its ends. */
function kindOfScore(share) {
  if (share >= 2 / 3 - SHARE_TOLERANCE) return "correct";
  if (share > 1 / 3 + SHARE_TOLERANCE) return "partly";
  return "incorrect";
}

/** Return where each run begins, for runs of these lengths that are laid end to end. */
function startsOfRuns(lengths) {
  const starts = new Uint32Array(lengths.length);
  for (let run = 1; run < lengths.length; run++) {
    starts[run] = starts[run - 1] + lengths[run - 1];
  }
  return starts;
}
