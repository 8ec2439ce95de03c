"""What a ranking holds.

A subject's figure is its mean of a metric over items. Subjects are in the order of their figures.
But if they ran such different items that those mislead, the default ranking follows their fitted
ability.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from irt.data import Benchmark, ResponseMatrix
from irt.data.columns.naming import display_names
from irt.errors import Notice
from irt.models import Fit

WHOLE_MATRIX = ""  # the label of the one slice of a ranking that is not sliced


class RankedSlice(NamedTuple):
    """The subjects in order on one slice of the items, such as a tier.

    Attributes:
        frame: A row for each subject, best first, with the columns that `irt.rank` describes.
            Figures are shares of their scale, from 0 to 1.
        facts: The slice's description, such as its scale and its benchmarks. Those may be fewer
            than the whole matrix has.
        weights: By benchmark, the weights that its overall figure has, adding up to 1.
    """

    frame: pd.DataFrame
    facts: Benchmark
    weights: "pd.Series[float]"


@dataclass(frozen=True, eq=False)
class Ranking:
    """The subjects in order by one metric, on the whole matrix or on each of its slices.

    Attributes:
        matrix: What was ranked, with any trusted labels attached.
        metric: The metric's name, or "ability".
        slices: Each slice's ranking, by its label.
        fit: The fit that gave the abilities and any predictions, if one could be made.
        weights: By benchmark, the weights of the overall figure.
        by: The column that holds the slices' labels, if it is sliced.
        against: The column that holds each subject's cost, if it has a frontier.
        is_corrected: Whether trusted labels corrected the figures.
        notices: For a `default_ranking`, the notices that it kept back.
    """

    matrix: ResponseMatrix
    metric: str
    slices: dict[str, RankedSlice]
    fit: Fit | None
    weights: "pd.Series[float]"
    by: str | None = None
    against: str | None = None
    is_corrected: bool = False
    notices: tuple[Notice, ...] = ()

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows of every slice."""
        return pd.concat(part.frame for part in self.slices.values())

    @cached_property
    def names(self) -> dict[str, str]:
        """Each subject's name for display, by its id."""
        return display_names(self.matrix.subjects)

    @property
    def ordered_by(self) -> str:
        """What the order follows: the metric or, where its plain means mislead, ability."""
        return as_ordered_by(self.frame, self.metric)[1]

    @property
    def order(self) -> "pd.Index[str]":
        """The subjects' ids, best first. With slices, that is by the mean over all their items."""
        return order_over_slices(self.frame, self.metric) if self.by else self.frame.index

    @property
    def has_predictions(self) -> bool:
        """Whether any subject's figure is wholly or partly predicted."""
        return "predicted" in self.frame and any(self.frame["predicted"].dropna())

    @property
    def has_unchecked(self) -> bool:
        """Whether labels corrected it, yet left some kind of response with no label at all."""
        return self.is_corrected and bool(self.frame["unchecked"].any())


def as_ordered_by(rows: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, str]:
    """Return rows of a ranking by `metric`, and the column that their order really follows.

    If that is ability, its interval takes the place of the metric's in `lower` and `upper`.
    """
    if "ability_lower" not in rows:
        return rows, metric
    return rows.assign(lower=rows["ability_lower"], upper=rows["ability_upper"]), "ability"


def order_over_slices(rows: pd.DataFrame, metric: str) -> "pd.Index[str]":
    """Order the subjects by their figures on all slices, each weighted by its number of items."""
    totals = pd.DataFrame({"total": rows[metric] * rows["n_items"], "n_items": rows["n_items"]})
    by_subject = totals.dropna().groupby(level=0, sort=False).sum()
    means = (by_subject["total"] / by_subject["n_items"]).reindex(rows.index.unique())
    return means.sort_values(ascending=False, kind="stable").index
