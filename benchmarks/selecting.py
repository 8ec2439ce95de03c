"""`irt.select`: how its items rank subjects that it did not see, and what it costs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import irt
from benchmarks.common import Row, real_wide, timed

_HELM = ("commonsense", "gsm", "legalbench", "math", "med_qa", "mmlu")
_SETS = [
    *(f"helm-lite/{name}.csv.gz" for name in _HELM),
    *(f"{name}/responses.csv" for name in ("swebench-verified", "gsm8k-openllm")),
]


def ranking_of_unseen() -> Iterator[Row]:
    """A fifth of the items, chosen on half of the subjects and tried on strong other ones."""
    rows = []
    for name in _SETS:
        wide = real_wide(name)
        for seed in range(200, 205):
            random, n = np.random.default_rng(seed), wide.shape[1] // 5
            order = random.permutation(len(wide))
            known, new = wide.iloc[order[::2]], wide.iloc[order[1::2]]
            totals, matrix = new.mean(axis=1), irt.ResponseMatrix.from_wide(known)
            new = new[totals >= totals.median()]
            for way, items in {
                "`select`": irt.select(matrix, n).items.index,
                "`select --target 0.5`": irt.select(matrix, n, 0.5).items.index,
                "At random": random.choice(wide.columns, n, replace=False),
                "The hardest": known.mean().nsmallest(n).index,
            }.items():
                means = new[items].mean(axis=1)
                rows.append((way, stats.kendalltau(means, new.mean(axis=1))[0], means.mean()))
    for way, tau, mean in pd.DataFrame(rows).groupby(0, sort=False).mean().itertuples():
        yield {"Items": way, "Kendall's tau": f"{tau:.2f}", "Mean": f"{mean:.0%}"}


def speed() -> Iterator[Row]:
    matrix = irt.simulate(400, 14_000)
    fit = timed(lambda: irt.fit(matrix), 2)[0]
    for target in (None, 0.5):
        seconds = timed(partial(irt.select, matrix, 1000, target), 2)[0]
        yield {"Target": str(target), "Time": f"{seconds:.1f} s", "In fits": f"{seconds / fit:.1f}"}
