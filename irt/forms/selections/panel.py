"""The results that a selection is judged by: a table of distinct subjects by items.

Subjects whose responses are nearly the same, being near copies of one model, count once. Items are
chosen, and the method is tried, on observed responses only. To say who is strong, and what they may
expect to get, each gap also has what the fit expects or, with no fit, its item's solve rate. So a
panel's means are not the subjects' published figures, which come from `irt.subjects.standings`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.arrays import Bools, Floats, Ints, ratio
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes
from irt.errors import IrtError
from irt.items.similarity import ResidualCorrelations
from irt.models.result import Fit, predictor_of

_TOP_SHARE = 0.25  # A user's target is the mean that this share of the strongest should get.


@dataclass(frozen=True, eq=False)
class Panel:
    """A table of responses, with its gaps filled and marked.

    Attributes:
        responses: Subjects x items, as shares from 0 to 1.
        benchmark: Each item's benchmark, as a code.
        is_observed: Subjects x items, false where the response is only expected.
    """

    responses: Floats
    benchmark: Ints
    is_observed: Bools

    @property
    def every_item(self) -> Bools:
        return np.ones(len(self.benchmark), bool)

    @cached_property
    def has_gaps(self) -> bool:
        return not self.is_observed.all()

    def of_subjects(self, subjects: Bools | Ints) -> "Panel":
        return Panel(self.responses[subjects], self.benchmark, self.is_observed[subjects])

    def filled_means(self, is_chosen: Bools) -> Floats:
        """Return each subject's mean on the marked items, with every benchmark counting alike."""
        return np.asarray(self.responses @ self._weights(is_chosen), float)

    def observed_means(self, is_chosen: Bools, values: Floats | None = None) -> Floats:
        """Do likewise on the items that each subject ran, giving NaN if it ran none of them.

        `values` are averaged in place of the responses, if they are given.
        """
        weights = self._weights(is_chosen)
        totals = ((self.responses if values is None else values) * self.is_observed) @ weights
        return ratio(totals, self.is_observed @ weights)

    def leads(self, is_chosen: Bools) -> Floats:
        """Return subjects x subjects: one's mean less the other's, on the marked items both ran.

        It is NaN for two that share none.
        """
        ran = self.is_observed[:, is_chosen] * np.sqrt(
            self._weights(is_chosen)[is_chosen], dtype=float
        )
        totals = (self.responses[:, is_chosen] * ran) @ ran.T
        return ratio(totals - totals.T, ran @ ran.T)

    def observed_by_top_quarter(self) -> Floats:
        """Return, for each item, the share of the strongest quarter of the subjects that ran it."""
        return np.asarray(self.is_observed[self.is_strongest(_TOP_SHARE)].mean(axis=0))

    @cached_property
    def totals(self) -> Floats:
        """Each subject's filled mean on all items."""
        return self.filled_means(self.every_item)

    def is_strongest(self, share: float) -> Bools:
        """Mark about this share of the subjects: those whose totals reach quantile 1 - `share`."""
        return np.asarray(self.totals >= np.quantile(self.totals, 1 - share))

    def top_quarter_mean(self, is_chosen: Bools) -> float:
        """Return what the strongest quarter of the subjects may expect on the marked items."""
        return float(self._top_quarter_rates @ self._weights(is_chosen))

    @cached_property
    def _top_quarter_rates(self) -> Floats:
        return np.asarray(self.responses[self.is_strongest(_TOP_SHARE)].mean(axis=0))

    def _weights(self, is_chosen: Bools) -> Floats:
        """Return weights that add to 1, split equally among the benchmarks with a marked item."""
        n_in_benchmark = np.maximum(np.bincount(self.benchmark, is_chosen), 1)
        weights = is_chosen / n_in_benchmark[self.benchmark]
        return np.asarray(weights / max(weights.sum(), 1e-9), np.float32)


def panel_of(
    matrix: ResponseMatrix, fit: Fit | None, similarity: ResidualCorrelations | None
) -> Panel:
    """Fill the matrix's gaps, and leave out near copies and the subjects with no responses.

    With no fit, a gap gets its item's solve rate, or 0 if nobody ran the item. With no
    `similarity`, no subject is a copy.
    """
    cells = cells_of(matrix)
    responses = cells.dense(cells.means, dtype=np.float32)
    is_gap = np.isnan(responses)
    if is_gap.any():
        expected = predictor_of(fit).dense() if fit else np.nan_to_num(cells.solve_rate)
        responses = np.where(is_gap, expected, responses).astype(np.float32)

    is_counted = cells.items_per_subject > 0
    if similarity:
        is_counted &= similarity.original == np.arange(len(responses))
    if is_counted.sum() < 2:
        raise IrtError("Selecting needs two subjects or more to tell apart. Add results.")
    benchmark = benchmark_codes(matrix.items, matrix.benchmark)
    return Panel(responses[is_counted], benchmark, ~is_gap[is_counted])
