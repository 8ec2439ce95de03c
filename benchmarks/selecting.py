"""`irt.select`: how its items rank subjects that it did not see, and what it costs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import irt
from benchmarks.common import Row, real_wide, timed

HELM = ("commonsense", "gsm", "legalbench", "math", "med_qa", "mmlu")
FILES = [
    *(f"helm-lite/{name}.csv.gz" for name in HELM),
    "swebench-verified/responses.csv",
    "gsm8k-openllm/responses.csv",
]
SEEDS = range(200, 205)


def ranking_of_unseen() -> Iterator[Row]:
    """Give a row for each way of picking items, averaged over the real sets and the seeds."""
    rows = []
    for file in FILES:
        wide = real_wide(file)
        for seed in SEEDS:
            rows.extend(_try_each_way(wide, np.random.default_rng(seed)))
    for way, tau, mean in pd.DataFrame(rows).groupby("way", sort=False).mean().itertuples():
        yield {"Items": way, "Kendall's tau": f"{tau:.2f}", "Mean": f"{mean:.0%}"}


def _try_each_way(wide: pd.DataFrame, random: np.random.Generator) -> Iterator[Row]:
    """Pick a fifth of the items on half of the subjects, and rank the stronger of the others."""
    n_items = wide.shape[1] // 5
    order = random.permutation(len(wide))
    used = wide.iloc[order[::2]]
    unseen = wide.iloc[order[1::2]]
    totals = unseen.mean(axis=1)
    strong = unseen[totals >= totals.median()]

    matrix = irt.ResponseMatrix.from_wide(used)
    items_by_way = {
        "`select`": irt.select(matrix, n_items).items.index,
        "`select --target 0.5`": irt.select(matrix, n_items, target=0.5).items.index,
        "At random": random.choice(wide.columns, n_items, replace=False),
        "The hardest": used.mean().nsmallest(n_items).index,
    }
    for way, items in items_by_way.items():
        means = strong[items].mean(axis=1)
        tau = stats.kendalltau(means, strong.mean(axis=1)).statistic
        yield {"way": way, "tau": tau, "mean": means.mean()}


def speed() -> Iterator[Row]:
    """Time a selection of 1,000 of 14,000 items, in seconds and in fits of the same matrix."""
    matrix = irt.simulate(400, 14_000)
    fit_seconds, _ = timed(partial(irt.fit, matrix), 2)
    for target in (None, 0.5):
        seconds, _ = timed(partial(irt.select, matrix, 1000, target), 2)
        yield {
            "Target": str(target),
            "Time": f"{seconds:.1f} s",
            "In fits": f"{seconds / fit_seconds:.1f}",
        }
