"""What engines, residuals, validation and banks need to know of a scale."""

from typing import Protocol

import numpy as np

from irt.arrays import Array, Floats, Ints
from irt.data import Cells
from irt.models.logistic import Extras


class Likelihood(Protocol):
    """A cell's log-likelihood is sum_k statistic_k x log_term_k, so only products are ever needed.

    Throughout, z is discrimination x (ability - difficulty), and a mean is a share from 0 to 1.
    """

    @property
    def of_means(self) -> "Family":
        """What describes a response once only its mean is known."""

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        """The sufficient statistics of each cell, given the correlation between its trials."""

    def margins(self, counts: Floats) -> Floats:
        """From sums of the statistics (on the first axis): the score gained, and the score lost."""

    def log_terms(self, z: Floats, extras: Extras = ()) -> Floats:
        """What one of each statistic adds to the log-likelihood, on a new first axis."""

    def log_means(self, z: Floats, extras: Extras = ()) -> Floats:
        """log mean and log (1 - mean), on a new first axis."""

    def item_derivatives(
        self, counts: Floats, points: Floats, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """The gradient and expected information of items' `parameters` (parameters x items)."""

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        """What the items' extra parameters mean to a reader."""


class Family(Likelihood, Protocol):
    """A likelihood of two statistics, which depends on the mean alone."""

    @property
    def dispersion(self) -> float | Floats:
        """A response's variance over that of a pass or failure; in a suite, one for each item."""

    def of_items(self, items: Ints) -> "Family":
        """For arrays whose last axis holds only these items."""

    def interior(self, cells: Cells, correlation: float) -> Floats | None:
        """Each cell's sum of y (1 - y), weighted as its statistics are. None if always 0."""

    def score(self, counts: Array, z: Floats, extras: Extras = ()) -> tuple[Floats, Floats]:
        """The log-likelihood's derivative by the mean's logit, and its expected curvature."""

    def squared_residuals(self, mean: Floats) -> Floats:
        """What one of each statistic adds to sum (y - mean)^2 + y (1 - y), on a new first axis."""

    def variance(self, mean: Floats) -> Floats:
        """Of one response."""

    def information(self, mean: Floats, slope: Floats) -> Floats:
        """Fisher's, of one response about ability, given the slope of the mean's logit."""

    def log_likelihood(self, responses: Floats, mean: Floats) -> Floats:
        """Of each response."""

    def simulate(self, mean: Floats, trials: Ints | int, random: np.random.Generator) -> Array:
        """Each cell's total over its trials."""
