"""Flags that hold an item against what the benchmark says of it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from irt.arrays import positions
from irt.data.columns import TIER
from irt.data.columns.choices import with_choices
from irt.io.labels import as_text
from irt.items.audit.case import Case
from irt.items.audit.findings import Broken, Duplicate, Finding, Mistiered
from irt.models.design import group_codes
from irt.stats.robust import robust_sd


def mistiered(case: Case) -> Iterator[Finding]:
    """Its whole interval lies past the next tier's median, and it is an outlier in its own."""
    if case.fit is None or case.matrix.benchmark.is_of_tests or len(order := case.tiers) < 2:
        return
    items, tiers, rates = case.fit.items, case.matrix.items[TIER], case.cells.solve_rate
    median = items["difficulty"].groupby(tiers).median()
    sd = items["difficulty"].groupby(tiers).agg(robust_sd)
    by_tier = pd.Series(rates, items.index).groupby(tiers)
    usual, median_rate = by_tier.mean(), by_tier.median()
    for easier, harder in pairwise(order):
        if usual[harder] >= usual[easier]:
            continue  # The fault is in the tiers, and the summary reports it.
        for own, other, sign, end in ((easier, harder, 1, "lower"), (harder, easier, -1, "upper")):
            is_outlier = sign * (items["difficulty"] - median[own]) > 2 * np.maximum(
                sd[own], items["se"]
            )
            is_past = (sign * (items[end] - median[other]) > 0) & (
                sign * (median_rate[other] - rates) > 0
            )
            for item in positions((tiers == own) & is_outlier & is_past):
                detail = Mistiered(own, usual[own], rates[item], other, is_harder=sign > 0)
                yield Finding(item, "mistiered", detail)


def compared_text(items: pd.DataFrame) -> "pd.Series[str]":
    """What two duplicates have in common: the text and choices, apart from spacing."""
    both = with_choices(items).reindex(columns=["text", "choices"])
    words = (
        (as_text(both["text"]) + " " + as_text(both["choices"]).fillna("")).fillna("").str.split()
    )
    return words.str.join(" ").replace("", None)


def duplicate(case: Case) -> Iterator[Finding]:
    if "text" not in (items := case.matrix.items):
        return
    text = compared_text(items)
    table = pd.DataFrame({"text": text.to_numpy(), "group": group_codes(items)}).dropna()
    for _, twins in table[table["text"].duplicated(keep=False)].groupby("text"):
        if twins["group"].nunique() > 1:
            examples = twins.drop_duplicates("group").head(2)
            for item, group in zip(twins.index, twins["group"], strict=True):
                other = items.index[examples.index[examples["group"] != group][0]]
                n_more = (twins["group"] != group).sum() - 1
                yield Finding(item, "duplicate", Duplicate(other, int(n_more)))


def broken(case: Case) -> Iterator[Finding]:
    """Direct evidence, from grading the reference solutions. Having none is no evidence."""
    if case.references is not None:
        verdicts = case.references["verdict"]
        for item in positions(verdicts.isin(["no tests", "all fail"])):
            yield Finding(item, "broken", Broken(has_tests=verdicts.iloc[item] == "all fail"))
