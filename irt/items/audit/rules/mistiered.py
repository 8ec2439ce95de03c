"""The audit's finding `mistiered`: the item is clearly harder or easier than its tier says.

A tier is the benchmark's own label of an item's difficulty, such as easy or hard.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import positions
from irt.data.columns import TIER
from irt.items.audit.case import Case
from irt.stats.robust import robust_sd

_OUTLIER_SDS = 2


class Mistiered(NamedTuple):
    """The evidence.

    Attributes:
        tier: The item's tier.
        tier_rate: The mean solve rate in that tier.
        rate: The item's own solve rate.
        other_tier: The neighbouring tier, past whose median the item lies.
        is_harder: Whether the other tier is the harder of the two.
    """

    tier: str
    tier_rate: float
    rate: float
    other_tier: str
    is_harder: bool


def find(case: Case) -> dict[int, Mistiered]:
    """Return the items that lie past the middle of a neighbouring tier, by position.

    An item is too hard for its tier if all of these hold, and too easy in the mirror case:

    - The whole 95% interval of its difficulty is above the next tier's median difficulty.
    - Its solve rate is below the next tier's median solve rate.
    - Its difficulty is above its own tier's median by over 2 x max(the tier's robust sd, its se).

    The robust sd is 1.4826 x the median absolute deviation, and se is the standard error of the
    item's difficulty. Two neighbouring tiers are compared only if the harder has the lower mean
    solve rate, and tiers of under 5 items are passed over. It finds none with no fit, with tiers
    in no known order, or where each item is one test of a problem, whose tier it only inherits.
    """
    if case.fit is None or case.matrix.benchmark.is_of_tests or len(case.tiers) < 2:
        return {}
    items = case.fit.items[["difficulty", "se", "lower", "upper"]].assign(
        tier=case.matrix.items[TIER], rate=case.cells.solve_rate
    )
    by_tier = items.groupby("tier").agg(
        median_difficulty=("difficulty", "median"),
        difficulty_sd=("difficulty", robust_sd),
        mean_rate=("rate", "mean"),
        median_rate=("rate", "median"),
    )
    mean_rate = by_tier["mean_rate"]

    found = {}
    for easier, harder in pairwise(case.tiers):
        if mean_rate[harder] >= mean_rate[easier]:
            continue  # The fault is in the tiers, and the check of their order reports it.
        for item in _too_hard(items, by_tier, easier, harder):
            rate = case.cells.solve_rate[item]
            found[item] = Mistiered(easier, mean_rate[easier], rate, harder, is_harder=True)
        for item in _too_easy(items, by_tier, harder, easier):
            rate = case.cells.solve_rate[item]
            found[item] = Mistiered(harder, mean_rate[harder], rate, easier, is_harder=False)
    return found


def _too_hard(items: pd.DataFrame, by_tier: pd.DataFrame, tier: str, harder: str) -> list[int]:
    return positions(
        (items["tier"] == tier)
        & (items["lower"] > by_tier["median_difficulty"][harder])
        & (items["rate"] < by_tier["median_rate"][harder])
        & (_sds_above_median(items, by_tier, tier) > _OUTLIER_SDS)
    )


def _too_easy(items: pd.DataFrame, by_tier: pd.DataFrame, tier: str, easier: str) -> list[int]:
    return positions(
        (items["tier"] == tier)
        & (items["upper"] < by_tier["median_difficulty"][easier])
        & (items["rate"] > by_tier["median_rate"][easier])
        & (_sds_above_median(items, by_tier, tier) < -_OUTLIER_SDS)
    )


def _sds_above_median(items: pd.DataFrame, by_tier: pd.DataFrame, tier: str) -> "pd.Series[float]":
    sd = np.maximum(by_tier["difficulty_sd"][tier], items["se"])
    distance: pd.Series[float] = (items["difficulty"] - by_tier["median_difficulty"][tier]) / sd
    return distance
