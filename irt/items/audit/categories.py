"""Categories of items: the values of a column such as `topic` or `source`.

Faults cluster by category, since items of one category share authors, sources and graders. So the
audit's score of how suspect an item is, and the order of a review, take its category into account.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from irt.arrays import Floats
from irt.data import ResponseMatrix
from irt.data.columns import covariates_of
from irt.stats.multiplicity import benjamini_hochberg

_LEAST_MEAN_SIZE = 10  # of a column's categories
_SHRINKAGE = 10  # A category's mean is taken as if it had this many more items, all average.
_FALSE_DISCOVERY_RATE = 0.05


class Cluster(NamedTuple):
    """A category, such as one topic, with its items that have a finding, and all of them."""

    category: object
    n_found: int
    n_items: int


def category_columns(matrix: ResponseMatrix) -> pd.DataFrame:
    """Return the items' covariates with two categories or more, of 10 items or more on average.

    A covariate is a column that sorts items into kinds, by its name or because the user says so.
    """
    covariates = matrix.items[covariates_of(matrix.items, matrix.benchmark.covariates)]
    most_categories = len(covariates) / _LEAST_MEAN_SIZE
    return covariates.loc[:, covariates.nunique().between(2, most_categories)]


def category_excess(matrix: ResponseMatrix, values: Floats) -> Floats:
    """Return, for each item, how far the mean of `values` in its category lies above that of all.

        excess = sum over the category's n items of (value - mean of all) / (n + 10)

    It is averaged over the `category_columns`, and is 0 if there are none. A missing value counts
    as the mean of all, and a missing category has an excess of 0.
    """
    deviations = pd.Series(np.nan_to_num(values - np.nanmean(values)), matrix.items.index)
    by_column = []
    for _, categories in category_columns(matrix).items():
        grouped = deviations.groupby(categories)
        excess = grouped.transform("sum") / (grouped.transform("size") + _SHRINKAGE)
        by_column.append(excess.fillna(0))
    if not by_column:
        return np.zeros(len(values))
    return np.asarray(np.mean(by_column, axis=0))


def clusters(has_finding: "pd.Series[bool]", categories: "pd.Series[Any]") -> list[Cluster]:
    """Return the categories where a finding is too common, at a false discovery rate of 5%.

    Where k of its n items have it, and a share q of all items, a category has the p-value
    P(Binomial(n, q) >= k). The rule is Benjamini and Hochberg's.
    """
    counts = has_finding.groupby(categories).agg(["sum", "size"])
    p_values = bdtrc(counts["sum"] - 1, counts["size"], has_finding.mean())
    is_high = benjamini_hochberg(np.asarray(p_values), _FALSE_DISCOVERY_RATE)
    high = counts.assign(p_value=p_values)[is_high].sort_values("p_value")
    return [Cluster(*row) for row in high[["sum", "size"]].itertuples()]
