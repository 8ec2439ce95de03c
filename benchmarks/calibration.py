"""Whether intervals, ranks and the gate keep their promises, on real and simulated results."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import irt
from benchmarks.common import Row, matrix_of, real_wide
from irt.arrays import Bools, Ints
from irt.data.suite import checked_weights
from irt.stats.paired import Changes, PairedTest, Stratum
from irt.subjects.comparison.rules import is_plain_drop
from irt.subjects.estimator import Estimator

N_SAMPLES, N_SUBJECTS, N_ITEMS = 200, 20, 200
N_PAIRS = 2000
N_GROUPED_ITEMS = 600
LOGITS = (1.0, 1.0, 0.5)  # of a baseline, its equal, and a model about 10 points worse


def promises() -> Iterator[Row]:
    """The truth is the result on all items. Two subjects are made equal by swapping at random."""
    for name in ("swebench-verified", "gsm8k-openllm"):
        whole, random, found = real_wide(f"{name}/responses.csv"), np.random.default_rng(0), []
        for _ in range(N_SAMPLES):
            own = whole.sample(N_SUBJECTS, random_state=random)
            truth = own.mean(axis=1).to_numpy()
            place = (truth[:, None] < truth).sum(axis=1) + 1
            sample = own.sample(N_ITEMS, axis=1, replace=True, random_state=random).to_numpy()
            ranking = irt.rank(matrix_of(sample)).sort_index()
            pair = matrix_of(random.permuted(sample[:2], axis=0))
            found.append(
                [
                    np.mean((ranking["lower"] <= truth) & (truth <= ranking["upper"])),
                    np.mean((ranking["rank_best"] <= place) & (place <= ranking["rank_worst"])),
                    not irt.compare(pair, *pair.subjects.index, max_drop=0),
                ]
            )
        headings = "Intervals that cover", "Ranges of ranks that cover", "Equal pairs that fail"
        yield {"Set": name} | {
            heading: f"{share:.1%}"
            for heading, share in zip(headings, np.mean(found, axis=0), strict=True)
        }


def few_groups() -> Iterator[Row]:
    """Simulated models on 600 items. With an effect, each has its own luck on each group.

    In brackets is each figure with the groups ignored.
    """
    for n_groups, is_even, effect in product((2, 3, 5, 10, 15, 30, 100), (True, False), (0, 1)):
        groups = _groups(n_groups, is_even)
        random = np.random.default_rng(0)
        truth = [_true_accuracy(logit, effect) for logit in LOGITS]
        luck = effect * random.normal(size=(len(LOGITS), N_PAIRS, n_groups))
        logits = np.reshape(LOGITS, (-1, 1, 1)) + luck[..., groups]
        passed = random.random(logits.shape) < expit(logits)
        ours = _rates(passed, groups, truth)
        ignoring = _rates(passed, np.arange(N_GROUPED_ITEMS), truth)
        yield {
            "Groups": str(n_groups),
            "Sizes": "equal" if is_even else "1 to 10",
            "Group effect": str(effect),
            **{name: f"{ours[name]:.1%} ({ignoring[name]:.1%})" for name in ours},
        }


def _groups(n_groups: int, is_even: bool) -> Ints:
    """Each item's group. Where they are uneven, the largest is ten times the smallest."""
    ends = np.geomspace(1, 1 if is_even else 10, n_groups).cumsum()
    return np.searchsorted(ends / ends[-1], (np.arange(N_GROUPED_ITEMS) + 0.5) / N_GROUPED_ITEMS)


def _true_accuracy(logit: float, effect: float) -> float:
    points, weights = np.polynomial.hermite_e.hermegauss(31)
    return float(np.average(expit(logit + effect * points), weights=weights))


def _rates(passed: Bools, groups: Ints, truth: list[float]) -> dict[str, float]:
    """By the estimator and the test behind `rank` and `compare`, with the gate's limit at 0."""
    matrix = matrix_of(passed[0])
    matrix = matrix.with_columns(items=pd.DataFrame({"group": groups}, matrix.items.index))
    estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, None))
    _, lower, upper = estimator.figures().overall(np.ones(1))

    def against_baseline(model: int) -> PairedTest:
        changes = passed[model].astype(float) - passed[0]
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        return PairedTest.of([Stratum.of(changes, np.ones(changes.shape), starts)], np.ones(1))

    def share_failing(model: int) -> float:
        test = against_baseline(model)
        fails = test.difference < -test.margin(0.05)
        for pair in np.flatnonzero(~fails & (test.difference < -test.item_margin(0.05))):
            changes = [Changes(passed[model, pair].astype(float) - passed[0, pair], groups)]
            own = PairedTest.of_changes(changes, np.ones(1))
            fails[pair] = is_plain_drop(changes, own, passed[model, pair].mean(), 0.05)
        return float(fails.mean())

    worse = against_baseline(2)
    error = worse.difference - (truth[2] - truth[0])
    return {
        "Levels covered": np.mean((lower <= truth[0]) & (truth[0] <= upper)),
        "Differences covered": np.mean(np.abs(error) <= worse.margin(0.05)),
        "Equal pairs that fail": share_failing(1),
        "Drops found": share_failing(2),
    }
