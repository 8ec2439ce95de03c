"""Whether intervals, ranks and the gate keep their promises, on real and simulated results.

Each section yields the rows of one table. A 95% interval should cover the truth 95% of the time.
The gate, `irt compare` with a limit of 0, should seldom fail a model that equals its baseline.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import irt
from benchmarks.common import Row, matrix_of, real_wide
from irt.arrays import Bools, Ints
from irt.data.suite import checked_weights
from irt.stats.multiplicity import ALPHA
from irt.stats.paired import Changes, PairedTest, Stratum
from irt.subjects.estimator import Estimator
from irt.subjects.gates.rules import is_plain_drop

# On real results: so many samples, each of so many subjects and items.
N_SAMPLES = 200
N_SUBJECTS = 20
N_ITEMS = 200

# On simulated ones: so many runs of each of three models, on so many items.
N_RUNS = 2000
N_GROUPED_ITEMS = 600
BASELINE, EQUAL, WORSE = range(3)
LOGITS = (1.0, 1.0, 0.5)  # of each model's chance to pass; the worse one is about 10 points behind

_WEIGHTS = np.ones(1)  # There is one benchmark.


def promises() -> Iterator[Row]:
    """Check `rank` and `compare` on samples of real items. The truth is the result on all items."""
    for name in ("swebench-verified", "gsm8k-openllm"):
        results = real_wide(f"{name}/responses.csv")
        random = np.random.default_rng(0)
        samples = pd.DataFrame([_check_sample(results, random) for _ in range(N_SAMPLES)])
        yield {"Set": name} | {heading: f"{samples[heading].mean():.1%}" for heading in samples}


def few_groups() -> Iterator[Row]:
    """Check the estimator and the test behind `rank` and `compare`, on items in few groups.

    With a group effect, each run has its own luck on each group, a normal of that sd in logits. In
    brackets is each figure with the groups ignored.
    """
    for n_groups, is_even, effect in product((2, 3, 5, 10, 15, 30, 100), (True, False), (0, 1)):
        groups = _groups(n_groups, is_even)
        random = np.random.default_rng(0)
        luck = effect * random.normal(size=(len(LOGITS), N_RUNS, n_groups))
        logits = np.reshape(LOGITS, (-1, 1, 1)) + luck[..., groups]
        passed = random.random(logits.shape) < expit(logits)  # models x runs x items

        truth = [_true_accuracy(logit, effect) for logit in LOGITS]
        rates = _rates(passed, groups, truth)
        ignoring_groups = _rates(passed, np.arange(N_GROUPED_ITEMS), truth)
        yield {
            "Groups": str(n_groups),
            "Sizes": "equal" if is_even else "1 to 10",
            "Group effect": str(effect),
            **{name: f"{rates[name]:.1%} ({ignoring_groups[name]:.1%})" for name in rates},
        }


def _check_sample(results: pd.DataFrame, random: np.random.Generator) -> dict[str, float]:
    subjects = results.sample(N_SUBJECTS, random_state=random)
    truth = subjects.mean(axis=1).to_numpy()
    true_rank = (truth[:, None] < truth).sum(axis=1) + 1
    sample = subjects.sample(N_ITEMS, axis=1, replace=True, random_state=random).to_numpy()

    ranking = irt.rank(matrix_of(sample)).sort_index()
    covers_truth = (ranking["lower"] <= truth) & (truth <= ranking["upper"])
    covers_rank = (ranking["rank_best"] <= true_rank) & (true_rank <= ranking["rank_worst"])
    # Two subjects are made equal by swapping their responses to each item at random.
    equal_pair = matrix_of(random.permuted(sample[:2], axis=0))
    passes_gate = bool(irt.compare(equal_pair, *equal_pair.subjects.index, max_drop=0))
    return {
        "Intervals that cover": covers_truth.mean(),
        "Ranges of ranks that cover": covers_rank.mean(),
        "Equal pairs that fail": float(not passes_gate),
    }


def _groups(n_groups: int, is_even: bool) -> Ints:
    """Return each item's group. Where they are uneven, the largest is ten times the smallest."""
    ends = np.geomspace(1, 1 if is_even else 10, n_groups).cumsum()
    return np.searchsorted(ends / ends[-1], (np.arange(N_GROUPED_ITEMS) + 0.5) / N_GROUPED_ITEMS)


def _true_accuracy(logit: float, effect: float) -> float:
    """Return the mean of logistic(logit + effect x), over a standard normal x."""
    points, weights = np.polynomial.hermite_e.hermegauss(31)
    return float(np.average(expit(logit + effect * points), weights=weights))


def _rates(passed: Bools, groups: Ints, truth: list[float]) -> dict[str, float]:
    """Return the shares of the runs in which intervals cover, and in which the gate fails."""
    matrix = matrix_of(passed[BASELINE])
    matrix = matrix.with_columns(items=pd.DataFrame({"group": groups}, matrix.items.index))
    estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, None))
    _, lower, upper = estimator.figures().overall(_WEIGHTS)

    test = _against_baseline(passed, WORSE, groups)
    error = test.difference - (truth[WORSE] - truth[BASELINE])
    return {
        "Levels covered": np.mean((lower <= truth[BASELINE]) & (truth[BASELINE] <= upper)),
        "Differences covered": np.mean(np.abs(error) <= test.margin(ALPHA)),
        "Equal pairs that fail": _share_failing_gate(passed, EQUAL, groups),
        "Drops found": _share_failing_gate(passed, WORSE, groups),
    }


def _against_baseline(passed: Bools, model: int, groups: Ints) -> PairedTest:
    """Test each run of the model against the same run of the baseline, all at once."""
    changes = passed[model].astype(float) - passed[BASELINE]
    group_starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return PairedTest.of([Stratum.of(changes, np.ones(changes.shape), group_starts)], _WEIGHTS)


def _share_failing_gate(passed: Bools, model: int, groups: Ints) -> float:
    """A run fails if its drop is sure, or if it is sure among items and the gate calls it plain."""
    test = _against_baseline(passed, model, groups)
    fails = test.difference < -test.margin(ALPHA)
    is_sure_among_items = test.difference < -test.item_margin(ALPHA)
    for run in np.flatnonzero(is_sure_among_items & ~fails):
        changes = [Changes(passed[model, run].astype(float) - passed[BASELINE, run], groups)]
        test_of_run = PairedTest.of_changes(changes, _WEIGHTS)
        fails[run] = is_plain_drop(changes, test_of_run, passed[model, run].mean(), ALPHA)
    return float(fails.mean())
