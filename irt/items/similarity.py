"""How far subjects agree beyond what their abilities explain, and which are near copies.

A cell is one subject's mean response to one item, and its residual is that less what the fit
expects. The correlation of two subjects' residuals is Yen's (1984) Q3, turned from items to
subjects. Two subjects are near copies, as one model run twice would be, if it is at least 0.5 and
a test confirms that. The test is passed if the correlation is significantly above 0.5, or if the
two never differ and chance cannot explain it. Its level is 5% over all pairs, by Bonferroni's rule.

The audit of items, the selection of subsets and the tests of differential item functioning use this
to count near copies once.
`irt.items.alike_pairs` lists the closest pairs for `irt.similar`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, ndtri_exp

from irt.arrays import Bools, Floats, Ints, blocks, check_dense, sum_rows
from irt.data import ResponseMatrix, cells_of
from irt.errors import IrtError
from irt.models import Fit
from irt.models.design import cluster_codes
from irt.models.fitting import by_benchmark, fit_of
from irt.models.result import predictor_of
from irt.stats.multiplicity import ALPHA
from irt.text.phrases import count

LEAST_SUBJECTS = 3
LEAST_SHARED_ITEMS = 10  # for two subjects to have a correlation
COPY_CORRELATION = 0.5  # Near copies share over half of what ability leaves unexplained.
_SCATTER_FLOOR = 0.1  # of the sum of squared residuals that the model expects
_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class ResidualCorrelations:
    """The subjects' residuals, with their correlations and the tests of those.

    The three tables are subjects x items, and 0 where a cell is unobserved.

    Attributes:
        ids: The subjects' ids.
        means: The cells.
        residuals: The cells, less what the fit expects. The formulas call them e.
        variances: The variance v that the fit gives each response.
        clusters: A code for each item, from 0. Items of one cluster, such as a scenario, are not
            taken to be independent.
    """

    ids: "pd.Index[str]"
    means: Floats
    residuals: Floats
    variances: Floats
    clusters: Ints

    @classmethod
    def of(cls, matrix: ResponseMatrix, fit: Fit) -> Self:
        """Take the residuals of one benchmark from its fit."""
        cells = cells_of(matrix)
        check_dense(cells.shape[0], cells.shape[0], "The correlations of subjects")
        clusters = cluster_codes(matrix.items)
        means = cells.dense(cells.means, dtype=np.float32)
        is_observed = ~np.isnan(means)
        means[~is_observed] = 0
        expected = _expected_cells(fit, clusters)
        variances = predictor_of(fit).curves.family.variance(expected)
        return cls(
            ids=matrix.subjects.index,
            means=means,
            residuals=(means - expected) * is_observed,
            variances=variances * is_observed,
            clusters=clusters,
        )

    @classmethod
    def joined(cls, benchmarks: Sequence[Self]) -> Self:
        """Put the items of several benchmarks side by side. They have the same subjects."""
        if len(benchmarks) == 1:
            return benchmarks[0]
        clusters = []
        n_clusters = 0
        for benchmark in benchmarks:
            clusters.append(benchmark.clusters + n_clusters)
            n_clusters += benchmark.n_clusters
        return cls(
            ids=benchmarks[0].ids,
            means=np.hstack([benchmark.means for benchmark in benchmarks]),
            residuals=np.hstack([benchmark.residuals for benchmark in benchmarks]),
            variances=np.hstack([benchmark.variances for benchmark in benchmarks]),
            clusters=np.concatenate(clusters),
        )

    @property
    def n_items(self) -> int:
        return len(self.clusters)

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def n_pairs(self) -> int:
        return len(self.ids) * (len(self.ids) - 1) // 2

    @property
    def has_responses(self) -> Bools:
        return np.asarray(self.variances.any(axis=1))

    @cached_property
    def correlations(self) -> Floats:
        """Subjects x subjects: sum e e' / sqrt(sum e^2 sum e'^2), over the items that both ran.

        It is 1 on the diagonal, and 0 for two that share under 10 items. Each sum of squares is
        taken as at least a tenth of sum v. Otherwise two subjects that hardly ever surprise, such
        as two that fail everything, would seem to be copies.
        """
        is_observed = self.variances > 0
        if (is_observed == is_observed[0]).all():  # Then each subject has one sum for all pairs.
            squares = np.maximum(
                self.residuals**2 @ is_observed[0], _SCATTER_FLOOR * self.variances.sum(axis=1)
            )
            share_enough = is_observed[0].sum() >= LEAST_SHARED_ITEMS
            scaled = self.residuals * (share_enough / np.sqrt(squares + np.float32(1e-12)))[:, None]
            products = scaled @ scaled.T.copy()  # NumPy is slow to mirror a symmetric product.
        else:
            ran = is_observed.astype(np.float32).T
            squares = np.maximum(self.residuals**2 @ ran, _SCATTER_FLOOR * self.variances @ ran)
            share_enough = ran.T @ ran >= LEAST_SHARED_ITEMS
            products = self.residuals @ self.residuals.T
            products *= share_enough / np.sqrt(squares * squares.T + np.float32(1e-12))
        np.fill_diagonal(products, 1)
        return np.asarray(products.clip(-1, 1, out=products))

    def pairs_reaching(self, correlation: float) -> Bools:
        """Mark, above the diagonal only, the pairs with at least this correlation."""
        is_reached: Bools = self.correlations >= correlation
        is_reached &= self._is_above_diagonal
        return is_reached

    @cached_property
    def _is_above_diagonal(self) -> Bools:
        return ~np.tri(len(self.ids), dtype=bool)

    @cached_property
    def original(self) -> Ints:
        """For each subject, the position of the first of which it is a near copy, or its own.

        A copy is never the original of another, since in a long line of models each may be near
        only to the next.
        """
        subjects = np.arange(len(self.ids))
        original = subjects.copy()
        is_close = self.pairs_reaching(COPY_CORRELATION)
        for subject in np.flatnonzero(is_close.any(axis=1)):
            is_original = original == subjects
            others = np.flatnonzero(is_close[subject] & is_original)
            if is_original[subject] and len(others):
                is_copy = self.are_near_copies(np.full(len(others), subject), others)
                original[others[is_copy]] = subject
        return original

    @property
    def n_copies(self) -> int:
        """The number of subjects that are near copies of an earlier one."""
        return int((self.original != np.arange(len(self.ids))).sum())

    @property
    def could_find_copies(self) -> bool:
        """Whether an exact copy of a subject would pass the test, by the median of their z."""
        subjects = np.flatnonzero(self.has_responses)
        return bool(np.median(self._copy_z(subjects, subjects)) > self.critical_z)

    @property
    def critical_z(self) -> float:
        """The one-sided z for 5% / the number of pairs, which is Bonferroni's level."""
        return float(-ndtri(ALPHA / max(self.n_pairs, 1)))

    def are_near_copies(self, first: Ints, second: Ints) -> Bools:
        """Test each pair of subjects, given by position, for a correlation above 0.5.

        A pair also passes if its responses are the same throughout, and chance cannot explain it.
        """
        return self._copy_z(first, second) > self.critical_z

    def score_z(self, first: Ints, second: Ints, correlation: float) -> Floats:
        """Return each pair's z in the score test that its correlation is above r, the one given.

            t_c = sum [e e' - r (e^2 + e'^2) / 2],   z = sum_c t_c / sqrt(sum_c t_c^2)

        The first sum is over the items of cluster c that both ran. The sum under the root is
        taken as at least (1 - r)^2 sum v v', so that a few shared surprises prove nothing.
        """
        z = np.zeros(len(first))
        for block in self.pair_blocks(len(first)):
            residuals = self.residuals[first[block]]
            other_residuals = self.residuals[second[block]]
            variance_products = self.variances[first[block]] * self.variances[second[block]]
            terms: Floats = residuals * other_residuals
            if correlation:
                squares = (residuals**2 + other_residuals**2) * (variance_products > 0)
                terms -= np.float32(correlation / 2) * squares
            if self.n_clusters < self.n_items:
                terms = sum_rows(terms.T, self.clusters).T
            least_variance = (1 - correlation) ** 2 * variance_products.sum(axis=1)
            variance = np.maximum((terms**2).sum(axis=1), least_variance)
            z[block] = terms.sum(axis=1) / np.sqrt(variance + 1e-12)
        return z

    def pair_blocks(self, n_pairs: int) -> Iterator[slice]:
        """Cut a list of pairs into blocks for which a table of pairs x items is small."""
        return blocks(n_pairs, _CELLS_AT_ONCE // self.n_items)

    def both_ran(self, first: Ints, second: Ints) -> Bools:
        """Mark, as pairs x items, the items that both subjects of each pair ran."""
        return (self.variances[first] > 0) & (self.variances[second] > 0)

    def _copy_z(self, first: Ints, second: Ints) -> Floats:
        """Return the score test's z for a copy or, if that is larger, the z of being identical."""
        by_score = self.score_z(first, second, COPY_CORRELATION)
        return np.asarray(np.fmax(by_score, self._identity_z(first, second)))

    def _identity_z(self, first: Ints, second: Ints) -> Floats:
        """Return how unlikely it is, as a z, that two subjects never differ. It is NaN if they do.

        An independent subject would give the very same responses with probability
        prod (1 - |e|), over the items that both ran, with the second subject's |e| capped at 0.99.
        That is raised to the power clusters / items, so that a cluster counts as one item.
        """
        z = np.full(len(first), np.nan)
        for block in self.pair_blocks(len(first)):
            both_ran = self.both_ran(first[block], second[block])
            differs = (self.means[first[block]] != self.means[second[block]]) & both_ran
            surprises = np.abs(self.residuals[second[block]]).clip(0, 0.99) * both_ran
            log_p = np.log1p(-surprises).sum(axis=1) * (self.n_clusters / self.n_items)
            z[block] = np.where(differs.any(axis=1), np.nan, -ndtri_exp(log_p))
        return z


def residual_correlations(matrix: ResponseMatrix, fit: Fit | None) -> ResidualCorrelations:
    """Correlate the subjects of any matrix. Each benchmark's residuals are from its own fit."""
    _check_enough_subjects(matrix)
    return over_all_benchmarks(matrix, fit_of(matrix, fit))


def over_all_benchmarks(matrix: ResponseMatrix, fit: Fit) -> ResidualCorrelations:
    """Join the residuals of every benchmark, given a fit that is known to be of this matrix."""
    benchmarks = by_benchmark(matrix, fit, ResidualCorrelations.of)
    return ResidualCorrelations.joined(list(benchmarks.values()))


def _check_enough_subjects(matrix: ResponseMatrix) -> None:
    """Refuse a matrix with too few subjects to show what is usual on an item."""
    n_subjects = int(np.count_nonzero(cells_of(matrix).items_per_subject))
    if n_subjects < LEAST_SUBJECTS:
        raise IrtError(
            f"With {count(n_subjects, 'subject')}, what they share cannot be told from the items' "
            f"difficulty. Give {LEAST_SUBJECTS} or more."
        )


def _expected_cells(fit: Fit, clusters: Ints) -> Floats:
    """Return what the fit expects of each cell (subjects x items), kept 0.0001 from 0 and 1.

    If items come in groups, such as scenarios, the fit has an effect for each subject on each
    group: how much better it does there than its ability predicts. Where the clusters are those
    groups, doing well on the same ones is a part of being alike, so the effects are left out of
    what is expected. `marginal_curves` average over the effects, and `dense` includes them. A fit
    with `skills`, which are further dimensions of ability, is always used in full.
    """
    predictor = predictor_of(fit)
    clusters_are_groups = np.bincount(clusters).max() > 1
    if predictor.skills or (predictor.effects and not clusters_are_groups):
        expected = predictor.dense()
    else:
        expected = predictor.marginal_curves.at(predictor.ability)
    return expected.astype(np.float32).clip(1e-4, 1 - 1e-4)
