"""Flags that hold an item against what the benchmark says of it."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from irt.analysis.audit.findings import Case, Reasons
from irt.arrays import positions
from irt.errors import IrtError, notify
from irt.matrix.columns import as_text
from irt.models.design import group_codes
from irt.phrases import count, listing
from irt.storage import PathLike

_LEAST_IN_TIER = 5
_BROKEN = {"no tests": "it has no tests", "all fail": "every reference solution fails its tests"}


def ordered_tiers(case: Case) -> list[str]:
    sizes = case.matrix.items.get("tier", pd.Series()).value_counts()
    return [
        tier for tier in case.matrix.benchmark.tier_order if sizes.get(tier, 0) >= _LEAST_IN_TIER
    ]


def mistiered(case: Case) -> Reasons:
    """Its whole interval lies past the next tier's median, and it is an outlier in its own."""
    if case.fit is None or len(order := ordered_tiers(case)) < 2:
        return {}
    items, tiers, rates = case.fit.items, case.matrix.items["tier"], case.cells.solve_rate
    median = items["difficulty"].groupby(tiers).median()
    spread = 1.48 * (items["difficulty"] - tiers.map(median)).abs().groupby(tiers).median()
    usual = pd.Series(rates, items.index).groupby(tiers).mean()
    reasons = {}
    for easier, harder in pairwise(order):
        if usual[harder] >= usual[easier]:
            continue  # The fault is in the tiers, and the summary reports it.
        for own, other, sign, end in ((easier, harder, 1, "lower"), (harder, easier, -1, "upper")):
            is_outlier = sign * (items["difficulty"] - median[own]) > 2 * np.maximum(
                spread[own], items["se"]
            )
            for item in positions(
                (tiers == own) & is_outlier & (sign * (items[end] - median[other]) > 0)
            ):
                reasons[item] = (
                    f"it is in tier {own}, where {usual[own]:.0%} of attempts pass, but at "
                    f"{rates[item]:.0%} it is {'harder' if sign > 0 else 'easier'} than most of "
                    f"tier {other}"
                )
    return reasons


def duplicate(case: Case) -> Reasons:
    items = case.matrix.items
    if "text" not in items:
        return {}
    text = items["text"]
    for name in items.columns.intersection(["choices", "options"]):
        text = text + " " + as_text(items[name]).fillna("")
    text = text.str.split().str.join(" ").replace("", None)
    table = pd.DataFrame({"text": text.to_numpy(), "group": group_codes(items)}).dropna()
    reasons = {}
    for _, twins in table[table["text"].duplicated(keep=False)].groupby("text"):
        if twins["group"].nunique() > 1:
            examples = twins.drop_duplicates("group").head(2)
            for item, group in twins["group"].items():
                other = items.index[examples.index[examples["group"] != group][0]]
                n_more = (twins["group"] != group).sum() - 1
                reasons[item] = f"it has the same text as {other}" + (
                    f" and {n_more:,} more" if n_more else ""
                )
    return reasons  # type: ignore[return-value]


def broken(case: Case, references: pd.DataFrame | PathLike | None) -> Reasons:
    """Direct evidence, from `irt grade --references`. Having no reference is no evidence."""
    if references is None:
        return {}
    verdicts = _verdicts(references)
    if not verdicts.index.isin(case.matrix.items.index).any():
        raise IrtError(
            f"No id among the references ({listing(verdicts.index, 3)}) is in the matrix. Check the"
            " split."
        )
    own = verdicts.reindex(case.matrix.items.index)
    if n_unknown := (own.isna() | own.isin(["no reference", "cannot run"])).sum():
        notify(f"References say nothing of {count(n_unknown, 'item')}.")
    return {item: _BROKEN[verdict] for item, verdict in enumerate(own) if verdict in _BROKEN}


def _verdicts(references: pd.DataFrame | PathLike) -> "pd.Series[str]":
    try:
        if isinstance(references, pd.DataFrame):
            return references["verdict"]
        path = (
            Path(references) / "references.csv" if Path(references).is_dir() else Path(references)
        )
        return pd.read_csv(path, dtype=str).drop_duplicates("item").set_index("item")["verdict"]
    except (KeyError, ValueError, OSError):
        name = "The frame" if isinstance(references, pd.DataFrame) else references
        raise IrtError(
            f"{name} is not a list of references. Make one with irt grade --references."
        ) from None
