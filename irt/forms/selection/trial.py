"""Trying a way of selecting on subjects that it did not use."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, sum_rows
from irt.data.scales import Scale
from irt.forms.selection.choosing import Panel, Pool
from irt.present.tables import Table, columns
from irt.present.tables.columns import PERCENT, share_of

LEAST_SUBJECTS = 8
_MOST_SPLITS, _CELLS_TRIED = 20, 12_000_000
_MOST_TRIED = 60
WAYS = SELECTED, RANDOM, HARDEST, ALL = "selected", "random", "hardest", "all"


class Trial(NamedTuple):
    """`bias` is how much more those that chose the items get on them than others like them."""

    by_way: pd.DataFrame
    bias: float
    gain_se: float  # of the selection's tau over that of random items
    n_splits: int
    n_tried: int

    def table(self, scale: Scale) -> Table:
        shown = [
            columns.words("items"),
            columns.figure("tau", "Kendall's tau"),
            columns.figure("accuracy", scale.words.subject_mean, share_of(scale)),
            columns.figure("separated", "pairs separated", PERCENT),
        ]
        lead = (
            f"Chosen again on half of the subjects, and tried on the strongest {self.n_tried} of "
            f"the rest, {self.n_splits} times over. Tau is with their order on all items."
        )
        return Table("Trial", self.by_way, shown, [lead], self.findings(scale))

    def findings(self, scale: Scale) -> list[str]:
        selected, random = self.by_way.loc[[SELECTED, RANDOM], "tau"]
        how = (
            "better than"
            if selected - random > Z95 * self.gain_se
            else "not surely better than"
            if selected > random
            else "no better than"
        )
        way = "worse" if self.bias < 0 else "better"
        return [
            f"It ranks unseen subjects {how} random items: tau {selected:.2f} to {random:.2f}.",
            f"Subjects that were used to choose do {scale.shown_gap(self.bias)} {way} on it than "
            "unseen ones that are as good, on average.",
        ]


def try_selection(panel: Panel, pool: Pool, tilt: float) -> Trial:
    random, n = np.random.default_rng(0), len(panel.values)
    n_splits = int(np.clip(_CELLS_TRIED // panel.values.size, 2, _MOST_SPLITS))
    n_tried, rows, biases = min(max(n // 4, 4), _MOST_TRIED), [], list[float]()
    everything = np.ones(len(panel.benchmark), bool)
    anything = Pool(pool.cluster, pool.stratum, pool.quotas, everything, ~everything)
    for _ in range(n_splits):
        is_used = random.permutation(n) % 2 == 0
        used = Panel(panel.values[is_used], panel.benchmark)
        unseen = np.flatnonzero(~is_used)[np.argsort(-panel.totals[~is_used], kind="stable")]
        tried = Panel(panel.values[unseen[:n_tried]], panel.benchmark)
        lots = (random.random(pool.cluster.max() + 1)[pool.cluster] for _ in range(3))
        choices = [
            (SELECTED, chosen := used.choose(pool, tilt)),
            *((RANDOM, anything.take(lot)) for lot in lots),
            (HARDEST, anything.take(-used.values.mean(axis=0))),
            (ALL, everything),
        ]
        rows += [
            {"split": len(biases), "items": way} | _quality(tried, items, pool)
            for way, items in choices
        ]
        design = np.column_stack([is_used, np.vander(panel.totals, 3)])
        biases.append(np.linalg.lstsq(design, panel.means(chosen), rcond=None)[0][0])
    by_split = pd.DataFrame(rows).groupby(["items", "split"]).mean()
    gains = by_split["tau"][SELECTED] - by_split["tau"][RANDOM]
    by_way = by_split.groupby("items").mean().loc[list(WAYS)]
    return Trial(
        by_way,
        float(np.mean(biases)),
        float(np.std(gains) / np.sqrt(n_splits - 1)),
        n_splits,
        n_tried,
    )


def _quality(tried: Panel, chosen: Bools, pool: Pool) -> dict[str, float]:
    """A pair is separated if its paired z, by cluster, is beyond 1.96."""
    means, pairs = tried.means(chosen), np.triu_indices(len(tried.values), 1)
    first, second = (
        np.sign(np.subtract.outer(one, one).round(6))[pairs] for one in (means, tried.totals)
    )
    totals = sum_rows(tried.values[:, chosen].T, pool.cluster[chosen])
    products, sums = totals.T @ totals, totals.sum(axis=0)
    squared = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    gaps = np.abs(np.subtract.outer(sums, sums))
    return {
        "tau": float(first @ second / np.sqrt(max((first @ first) * (second @ second), 1))),
        "accuracy": float(means.mean()),
        "separated": float((gaps > Z95 * np.sqrt(squared.clip(1e-6)))[pairs].mean()),
    }
