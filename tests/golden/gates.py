"""Comparisons of two subjects: gates that pass, fail or are inconclusive, and their power."""

from functools import partial

import numpy as np

import irt
from tests.golden.commands import printed
from tests.golden.on_kinds import example
from tests.support import matrix_of, with_trials

PAIR = ("s0000", "s0001")


def pair(*slices, group=None):
    """Each slice is its numbers of items that are lost, gained, passed by both and by neither."""
    outcomes = [[1, 0, 1, 0], [0, 1, 1, 0]]
    values = np.hstack([np.repeat(outcomes, counts, axis=1) for counts in slices])
    columns = {"topic": np.repeat(list("abcd")[: len(slices)], np.sum(slices, axis=1))}
    if group:
        columns["group"] = np.arange(values.shape[1]) // group
    return matrix_of(values, **columns)


def compared(matrix, subjects=PAIR, **options):
    result = irt.compare(matrix, *subjects, **options)
    moved = {name: result.table[name].map(len) for name in ("newly_failed", "newly_solved")}
    return [result.table.assign(**moved), result.conclusion, result.failures, result.caveats]


def gate(*slices, group=None, max_drop=0.02, **options):
    return compared(pair(*slices, group=group), max_drop=max_drop, **options)


def on_kind(kind, **options):
    return compared(example(kind), ("s08", "s04"), **options)


def lacking_items(**options):
    values = pair((5, 5, 60, 30)).wide().to_numpy(copy=True)
    values[1, 40:52] = np.nan
    return compared(matrix_of(values), max_drop=0.02, **options)


def lacking_trials(**options):
    rows = with_trials(np.random.default_rng(0).random((2, 60, 4)) < 0.6).responses
    is_lost = (rows["subject"] == "s0001") & (rows["trial"] > 2)
    return compared(irt.ResponseMatrix.from_long(rows[~is_lost]), max_drop=0.02, **options)


def power(kind, *subjects, **options):
    return irt.power(example(kind), *subjects, **options)


SLICES = ((30, 2, 50, 18), (9, 1, 70, 20), (4, 6, 60, 30), (3, 0, 5, 2))

CASES = {
    "passes": partial(gate, (10, 12, 600, 378)),
    "fails": partial(gate, (40, 10, 200, 150)),
    "sure, but within the limit": partial(gate, (15, 2, 600, 383)),
    "just at the limit": partial(gate, (20, 0, 600, 380)),
    "inconclusive": partial(gate, (12, 7, 50, 31)),
    "inconclusive fails": partial(gate, (12, 7, 50, 31), fail_inconclusive=True),
    "better, without a gate": partial(gate, (10, 40, 200, 150), max_drop=None),
    "no item differs": partial(gate, (0, 0, 30, 10)),
    "three items": partial(gate, (2, 0, 1, 0)),
    "candidate crashed": partial(gate, (30, 0, 0, 30)),
    "baseline crashed": partial(gate, (0, 30, 0, 30)),
    "slices": partial(gate, *SLICES, by="topic"),
    "slices without a gate": partial(gate, *SLICES, by="topic", max_drop=None),
    "limits by slice": partial(gate, *SLICES, by="topic", max_drop={"overall": 0.1, "a": 0.3}),
    "a limit for one slice": partial(gate, *SLICES, by="topic", max_drop={"b": 0.02}),
    "many groups": partial(gate, *SLICES, group=5),
    "few groups": partial(gate, *SLICES, group=80),
    "few groups, all falling": partial(gate, *[(25, 2, 40, 13)] * 3, group=80),
    "few groups, by group": partial(gate, *SLICES, group=80, by="group"),
    "missing items": lacking_items,
    "missing items allowed": partial(lacking_items, allow_missing=True),
    "missing trials": lacking_trials,
    "missing trials allowed": partial(lacking_trials, allow_missing=True),
    "whole groups": partial(on_kind, "groups", metric="group_accuracy", max_drop=0.02),
    "any of two trials": partial(on_kind, "trials", metric="pass@2"),
    "all of three trials": partial(on_kind, "trials", metric="pass^3"),
    "scores": partial(on_kind, "scores", max_drop=0.05),
    "tests": partial(on_kind, "tests", metric="score"),
    "weighted suite": partial(on_kind, "mixed suite", weight={"quiz": 3}, max_drop=0.02),
    "skipped benchmark": partial(on_kind, "skipped benchmark", max_drop=0.02),
    "power with a limit": partial(power, "trials", drop=0.08, max_drop=0.05),
    "power of a typical pair": partial(power, "groups", drop=0.05),
    "power on scores": partial(power, "scores", drop=0.02),
    "power of a weighted suite": partial(power, "mixed suite", drop=0.05, weight={"quiz": 3}),
    "printed": lambda: printed(pair(*SLICES), "compare m s0000 s0001 --by topic --max-drop 0.02"),
}
