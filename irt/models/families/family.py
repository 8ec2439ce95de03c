"""What a family, the likelihood of one kind of response, must do for the code that uses it.

A cell is all the trials of one subject on one item. A family sums a cell's responses into a few
statistics, such as its passes and its failures, in such a way that

    log-likelihood of a cell = sum over the statistics o of  statistic_o x log_term_o(z)

where z = slope x (ability - difficulty). So a fit needs nothing but matrix products.

A mean is an expected response, as a share of the scale from 0 to 1. `counts` are statistics summed
over subjects at each ability of `points` (statistics x points x items). `parameters` are the items'
log slopes, difficulties and then any `extras` (parameters x items). The extras are the logits that
set an item's floor and ceiling, or the log gaps between its grades.
"""

from typing import ClassVar, Protocol

import numpy as np

from irt.arrays import Array, Floats, Ints
from irt.data import Cells
from irt.models.logistic import Extras


class Likelihood(Protocol):
    """What an engine needs in order to fit items and abilities.

    Attributes:
        counts_passes: Whether the statistics are true counts of passes and of failures.
        depends_on_mean_alone: Whether an item's curve of means gives its whole likelihood.
    """

    counts_passes: ClassVar[bool]
    depends_on_mean_alone: ClassVar[bool]

    @property
    def of_means(self) -> "Family":
        """The family that describes a response when only its mean is known."""

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        """Return each statistic of each cell, given the correlation between a cell's trials."""

    def interior(self, cells: Cells, correlation: float) -> Floats | None:
        """Return each cell's sum of y (1 - y) over its responses y, weighted as its statistics are.

        It is None where that is always 0, or is not needed.
        """

    def margins(self, counts: Floats) -> Floats:
        """Turn sums of the statistics (the first axis) into the score gained and the score lost."""

    def log_terms(self, z: Floats, extras: Extras = ()) -> Floats:
        """Return what one unit of each statistic (a new first axis) adds to the log-likelihood."""

    def fitted_log_terms(self, mean_logits: Floats, points: Floats, parameters: Floats) -> Floats:
        """Return the `log_terms` of fitted items, whose means at `points` have these logits."""

    def log_means(self, z: Floats, extras: Extras = ()) -> Floats:
        """Return log mean and log (1 - mean), on a new first axis."""

    def item_derivatives(
        self, counts: Floats, points: Floats, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """Differentiate the log-likelihood of the counts by each item's parameters.

        Returns:
            The gradient (parameters x items), and the expected information (parameters x
            parameters x items).
        """

    def rough_log_gaps(self, per_item: Floats) -> Floats:
        """Guess the log gaps between grades, if any, from the sums (statistics x items)."""

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        """Return the columns that show the items' extra parameters to a reader."""


class Family(Likelihood, Protocol):
    """A likelihood that depends on the mean alone. Its statistics are the score gained and lost."""

    @property
    def dispersion(self) -> float | Floats:
        """A response's variance over m (1 - m), which is that of a pass or failure with the mean m.

        The fit of several benchmarks has one for each item.
        """

    @property
    def learnt_dispersion(self) -> float | None:
        """The mean dispersion, or None if the family fixes it."""

    def of_items(self, items: Ints) -> "Family":
        """Return the family for arrays whose last axis holds only these items."""

    def score(self, counts: Array, z: Floats, extras: Extras = ()) -> tuple[Floats, Floats]:
        """Return the log-likelihood's derivative by the mean's logit, and its information."""

    def squared_residuals(self, mean: Floats) -> Floats:
        """Return what one unit of each statistic adds to the sum of (y - mean)^2 + y (1 - y).

        So taking `interior` away leaves the sum of squared residuals.
        """

    def variance(self, mean: Floats) -> Floats:
        """Return the variance of one response."""

    def information(self, mean: Floats, slope: Floats) -> Floats:
        """Return one response's information about ability, given the slope of the mean's logit."""

    def log_likelihood(self, responses: Floats, mean: Floats) -> Floats:
        """Return the log-likelihood of each response."""

    def simulate(self, mean: Floats, trials: Ints | int, random: np.random.Generator) -> Array:
        """Draw each cell's total over its trials."""
