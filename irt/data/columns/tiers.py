"""Tiers: the benchmark's own ordered labels of difficulty."""

from typing import Any

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.columns import TIER
from irt.io.labels import as_text, natural_key, text_of

_TIER_SCALES = (
    ("introductory", "interview", "competition"),
    ("trivial", "very easy", "easy", "medium", "moderate", "hard", "very hard", "expert"),
    ("beginner", "intermediate", "advanced", "expert"),
    ("low", "medium", "high"),
)


def ordered_tiers(items: pd.DataFrame, facts: Benchmark, least_size: int = 1) -> list[str]:
    """The tiers with at least so many items, easiest first; none if their order is unknown."""
    sizes = items.get(TIER, pd.Series()).value_counts()
    return [tier for tier in facts.tier_order if sizes.get(tier, 0) >= least_size]


def with_tier_from_difficulty(items: pd.DataFrame) -> pd.DataFrame:
    """A column `difficulty` in words such as easy and hard is the tier too."""
    for name, column in items.items():
        if str(name).strip().lower() == "difficulty":
            words = set(as_text(column).dropna().str.lower())
            if words and any(words <= set(scale) for scale in _TIER_SCALES):
                return items.assign(**{TIER: column})
    return items


def infer_tier_order(tiers: "pd.Series[Any]") -> tuple[str, ...]:
    """Order tiers from easiest to hardest where their names allow it; otherwise give none."""
    if isinstance(tiers.dtype, pd.CategoricalDtype) and tiers.cat.ordered:
        return tuple(map(text_of, tiers.cat.categories))
    names = list(as_text(tiers).dropna().unique())
    for scale in _TIER_SCALES:
        if all(name.lower() in scale for name in names):
            return tuple(sorted(names, key=lambda name: scale.index(name.lower())))
    shapes = {tuple(natural_key(name)[::2]) for name in names}
    is_numbered = len(shapes) == 1 and len(shapes.pop()) == 2
    return tuple(sorted(names, key=natural_key)) if is_numbered else ()
