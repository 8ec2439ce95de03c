"""One number for how much an item deserves a look. See docs/methods.md."""

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data import ResponseMatrix
from irt.data.columns import TIER, covariates_of
from irt.data.columns.tiers import ordered_tiers
from irt.io.labels import TEXT
from irt.items.audit.case import Case

_TIER_WEIGHT = 0.3
_LEAST_IN_FAMILY = 10


def suspicion(case: Case) -> Floats:
    """From 0 to about 1.

    The base is the probability that the strongest subjects fail the item, or that its curve falls,
    averaged with the agreement on one failing answer where answers are known. It counts for less in
    a tier that is meant to be hard, and for more among items of a kind that are often suspect.
    """
    base = 1 - (1 - case.shapes.top_failure) * (1 - case.shapes.falling)
    if case.votes:
        base = np.where(case.votes.n_answers > 0, (base + case.votes.agreement) / 2, base)
    base = base * (1 - _TIER_WEIGHT * _stated_difficulty(case))
    result: Floats = base * (1 + _family_excess(case.matrix, base))
    return result


def kinds_of(matrix: ResponseMatrix) -> pd.DataFrame:
    """The covariates that sort items into families large enough to say something of."""
    items = matrix.items[covariates_of(matrix.items, matrix.benchmark.covariates)]
    return items.loc[:, items.nunique().between(2, len(items) / _LEAST_IN_FAMILY)]


def _stated_difficulty(case: Case) -> Floats:
    """0 in the easiest tier present, and 1 in the hardest."""
    items = case.matrix.items
    tiers = items.get(TIER, pd.Series(None, items.index, TEXT))
    order = ordered_tiers(items, case.matrix.benchmark)
    if len(order) < 2:
        return np.zeros(len(items))
    return tiers.map({tier: k / (len(order) - 1) for k, tier in enumerate(order)}).to_numpy(
        float, na_value=0.5
    )


def _family_excess(matrix: ResponseMatrix, base: Floats) -> Floats:
    """How far the mean of an item's topic, task or other family lies above the mean of all.

    Faults cluster, since items of one family share authors, sources and graders.
    """
    items = matrix.items
    excess = pd.Series(np.nan_to_num(base - np.nanmean(base)), items.index)
    shifts = [
        (
            excess.groupby(column).transform("sum")
            / (excess.groupby(column).transform("size") + _LEAST_IN_FAMILY)
        ).fillna(0)
        for _, column in kinds_of(matrix).items()
    ]
    return np.asarray(np.mean(shifts, axis=0) if shifts else np.zeros(len(items)))
