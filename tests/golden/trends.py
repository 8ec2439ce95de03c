"""Histories of nightly runs: steps, ramps, noise, slices, limits and accepted drops."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import irt
from tests.golden.commands import printed
from tests.support import frame

N_ITEMS = 240
TOPICS = np.resize(["law", "maths", "code"], N_ITEMS)
STEP = np.repeat([0.5, -0.3], [7, 5])


def passes(levels, seed=0, *, luck=0.0, only=None, group_sd=0.0):
    """Return runs x items at these levels, in logits. With `only`, just that topic follows them."""
    random = np.random.default_rng(seed)
    levels = np.asarray(levels, float) + random.normal(0, luck, len(levels))
    follows = np.ones(N_ITEMS) if only is None else only == TOPICS
    logits = levels[0] + np.outer(levels - levels[0], follows) - random.normal(0, 1.5, N_ITEMS)
    logits += random.normal(0, group_sd, (len(levels), N_ITEMS // 8)).repeat(8, axis=1)
    return (random.random(logits.shape) < expit(logits)).astype(float)


def nightly(values, *, models=1, group=None, hours=24, **scale):
    """Date the rows. With several `models`, they take the rows in turn."""
    wide = frame(values)
    position = np.arange(len(wide))
    dates = pd.Timestamp("2025-03-01") + pd.to_timedelta(position // models * hours, "h")
    subjects = pd.DataFrame({"date": dates.strftime("%Y-%m-%d %H:%M")}, wide.index)
    if models > 1:
        subjects["model"] = [f"model-{run % models}" for run in position]
    items = pd.DataFrame({"topic": TOPICS}, wide.columns)
    if group:
        items["group"] = np.arange(N_ITEMS) // group
    return irt.ResponseMatrix.from_wide(wide, items, subjects, **scale)


def trend(matrix, **options):
    result = irt.trend(matrix, **options)
    moved = {name: result.changes[name].map(len) for name in ("newly_failed", "newly_solved")}
    return [
        result.table.drop(columns="date"),
        result.changes.assign(**moved),
        result.conclusion,
        result.failures[3:],
        result.doubts[3:],
    ]


def gated(levels, seed=0, *, luck=0.0, only=None, max_drop=0.02, **options):
    return trend(nightly(passes(levels, seed, luck=luck, only=only)), max_drop=max_drop, **options)


def with_changed(values, where, value):
    values[where] = value
    return values


def side_by_side(n_rows=24, hours=24, **options):
    """Two models, of which the second falls."""
    values = np.stack([passes(np.zeros(12), 1), passes(STEP, 2)], axis=1).reshape(24, N_ITEMS)
    return trend(nightly(values[:n_rows], models=2, hours=hours), max_drop=0.02, **options)


def with_turnover():
    """Each run has a window of the items, so that the first and the last share none."""
    values = passes(np.repeat([1.5, -1.5], 8), 3)
    for run, row in enumerate(values):
        row[: run * 12] = np.nan
        row[run * 12 + 50 :] = np.nan
    return trend(nightly(values))


def with_other_items_passing():
    values = np.vstack([passes(np.zeros(6), 1), passes(np.zeros(6), 2)])
    return trend(nightly(values))


def in_groups(levels, size, group_sd=0.8, **options):
    matrix = nightly(passes(levels, 4, group_sd=group_sd), group=size)
    return trend(matrix, max_drop=0.02, **options)


def with_one_group_lost(**options):
    values = with_changed(passes(np.ones(8), 5), np.s_[5:, :60], 0)
    return trend(nightly(values, group=60), max_drop=0.02, **options)


def of_errors():
    shares = np.mean([passes(STEP, 6), passes(STEP, 7), passes(STEP, 8)], axis=0)
    return trend(nightly(9 - 9 * shares, max_score=9, lower_is_better=True), max_drop=0.02)


def of_a_suite():
    steady = nightly(passes(np.zeros(12), 1)).with_facts(name="steady")
    falling = nightly(passes(STEP, 2)).with_facts(name="falling")
    return trend(irt.merge(steady, falling, suite=True), max_drop=0.02, weight={"steady": 2})


def lacking_items(**options):
    values = with_changed(passes(np.zeros(6)), np.s_[-1, :30], np.nan)
    return trend(nightly(values), max_drop=0.02, **options)


def near_the_threshold(size):
    """Small steps in one topic, where the allowance for the number of slices decides."""
    rows = []
    for seed in range(6):
        matrix = nightly(passes(np.repeat([0, -size], [6, 4]), seed, only="law"))
        result = irt.trend(matrix, by="topic", max_drop=0.02)
        rows += [result.changes[["slice", "subject", "p", "verdict"]], result.conclusion]
    return rows


def as_printed():
    matrix = nightly(passes(STEP * 2, only="law"))
    return printed(matrix, "trend m --by topic --max-drop 0.02", "trend m --runs")


CASES = {
    "steady": partial(gated, np.zeros(10)),
    "step": partial(gated, STEP),
    "step within the limit": partial(gated, STEP, max_drop=0.2),
    "step accepted": partial(gated, STEP, accept="s0007"),
    "step accepted by date": partial(gated, STEP, accept="2025-03-05"),
    "step without a gate": partial(gated, -STEP, max_drop=None),
    "several steps": partial(gated, np.repeat([1.0, 0.2, -0.6], 5)),
    "down and up again": partial(gated, np.repeat([0.5, -0.5, 0.5], 4)),
    "mended at the last run": partial(gated, np.repeat([0.5, -0.3, 0.5], [6, 5, 1])),
    "drop at the last run": partial(gated, np.repeat([0.5, -0.4], [8, 1])),
    "doubt at the last run": partial(gated, np.repeat([0.5, 0.1], [8, 1]), 2),
    "doubt that fails": partial(gated, np.repeat([0.5, 0.2], [8, 2]), 2, fail_inconclusive=True),
    "two runs": partial(gated, [0.5, -0.3]),
    "one run": partial(gated, [0.5]),
    "ramp": partial(gated, np.linspace(1, -1, 16)),
    "ramp between levels": partial(gated, np.r_[[1] * 8, np.linspace(1, -1, 10), [-1] * 8]),
    "slow drift": partial(gated, np.linspace(1, -1, 40), 1),
    "very noisy": partial(gated, np.resize([0.6, -0.5, 0.4, -0.6], 13)),
    "very noisy without a gate": partial(gated, np.resize([0.6, -0.5], 13), max_drop=None),
    "very noisy, and then lower": partial(gated, [*np.resize([0.6, -0.6, -0.5, 0.5], 11), -1.3]),
    "one bad run": partial(gated, np.repeat([0.5, -2.5, 0.5], [5, 1, 5])),
    "noisy": partial(gated, np.zeros(14), 1, luck=0.7),
    "noisy without a gate": partial(gated, np.zeros(14), 1, luck=0.7, max_drop=None),
    "noisy with a step": partial(gated, np.repeat([1, -1], 8), 2, luck=0.35),
    "noisy with a new low": partial(gated, np.repeat([0, -2.5], [11, 1]), 1, luck=0.7),
    "one slice falls": partial(gated, 2 * STEP, only="law", by="topic"),
    "a limit for one slice": partial(
        gated, 2 * STEP, only="law", by="topic", max_drop={"maths": 0.02}
    ),
    "limits by slice": partial(
        gated, 2 * STEP, only="law", by="topic", max_drop={"overall": 0.15, "law": 0.05}
    ),
    "slices near the threshold": partial(near_the_threshold, 0.55),
    "slices past the threshold": partial(near_the_threshold, 0.9),
    "crash": lambda: trend(nightly(with_changed(passes(np.zeros(6)), -1, 0)), max_drop=0.02),
    "always crashed": lambda: trend(nightly(np.zeros((3, N_ITEMS))), max_drop=0.02),
    "missing items": lacking_items,
    "missing items allowed": partial(lacking_items, allow_missing=True),
    "two models": side_by_side,
    "a model not run": partial(side_by_side, 23),
    "a model not run this hour": partial(side_by_side, 23, hours=2),
    "items come and go": with_turnover,
    "other items pass": with_other_items_passing,
    "groups": partial(in_groups, 1.5 * STEP, 8),
    "groups with a small step": partial(in_groups, 0.5 * STEP, 8),
    "a group lost": with_one_group_lost,
    "a group lost, by group": partial(with_one_group_lost, by="group"),
    "errors": of_errors,
    "suite": of_a_suite,
    "printed": as_printed,
}
