"""Tiers: a benchmark's own labels of difficulty, such as easy and hard, and their order."""

from typing import Any

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.columns.known import TIER
from irt.io.ids import as_text, natural_key, text_of

# Usual sets of tiers, each from easiest to hardest.
_USUAL_ORDERS = (
    ("introductory", "interview", "competition"),
    ("trivial", "very easy", "easy", "medium", "moderate", "hard", "very hard", "expert"),
    ("beginner", "intermediate", "advanced", "expert"),
    ("low", "medium", "high"),
)


def ordered_tiers(items: pd.DataFrame, facts: Benchmark, least_size: int = 1) -> list[str]:
    """Return those tiers of `facts.tier_order` that have `least_size` items or more, in order."""
    sizes = items.get(TIER, pd.Series()).value_counts()
    return [tier for tier in facts.tier_order if sizes.get(tier, 0) >= least_size]


def with_tier_from_difficulty(items: pd.DataFrame) -> pd.DataFrame:
    """Copy a column `difficulty` as the tier, if it is in usual words such as easy and hard."""
    for name, column in items.items():
        if str(name).strip().lower() == "difficulty":
            words = set(as_text(column).dropna().str.lower())
            if words and any(words <= set(order) for order in _USUAL_ORDERS):
                return items.assign(**{TIER: column})
    return items


def infer_tier_order(tiers: "pd.Series[Any]") -> tuple[str, ...]:
    """Return the tiers from easiest to hardest, or none if nothing tells their order.

    An ordered categorical tells it. So do usual words, and names that differ only in one number.
    """
    if isinstance(tiers.dtype, pd.CategoricalDtype) and tiers.cat.ordered:
        return tuple(text_of(tier) for tier in tiers.cat.categories)
    names = list(as_text(tiers).dropna().unique())
    for order in _USUAL_ORDERS:
        if all(name.lower() in order for name in names):
            return tuple(sorted(names, key=lambda name: order.index(name.lower())))
    if _differ_in_one_number(names):
        return tuple(sorted(names, key=natural_key))
    return ()


def _differ_in_one_number(names: list[str]) -> bool:
    """Whether the names are like `level 1` and `level 2`: one number amid the same text."""
    # `natural_key` alternates text and numbers, and both starts and ends with text.
    texts_around_numbers = {tuple(natural_key(name)[::2]) for name in names}
    return len(texts_around_numbers) == 1 and len(texts_around_numbers.pop()) == 2
