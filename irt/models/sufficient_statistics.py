"""The responses as a fit reads them: one matrix for each statistic, which is only ever multiplied.

A statistic is a sum over a cell, the trials of one subject on one item, such as its passes or its
failures; the family, which is the responses' likelihood, says which there are. A row is a subject
or, for group effects, one subject on one group of items. Nodes are the abilities at which the
items' curves are held.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, Self, TypeVar

import numpy as np

from irt import limits, threads
from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.models.families import Likelihood

Matrix = Any  # rows x items, as a NumPy array or a SciPy sparse array
Result = TypeVar("Result")

_THREADS_FROM_SIZE = 1 << 18
# Sparse products are faster only on a large matrix, of which only a small share is observed.
_SPARSE_BELOW_SHARE = 0.08
_SPARSE_ABOVE_SIZE = 100_000


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """The statistics of all cells. An unobserved cell is 0 in each, so it adds to no sum.

    Attributes:
        matrices: One matrix (rows x items) for each statistic.
        family: The likelihood that they are the statistics of.
        interior: For scores y, the matrix of each cell's sum of y (1 - y), weighted as the
            statistics are. Squared residuals need it. It is None for passes and failures, and
            under the graded model.
    """

    matrices: tuple[Matrix, ...]
    family: Likelihood
    interior: Matrix = None

    @classmethod
    def of(cls, cells: Cells, family: Likelihood, correlation: float = 0.0) -> Self:
        """Lay the cells out with a row for each subject, in whichever form multiplies faster.

        They are sparse too if a dense array would be past `limits.DENSE_CELLS`. `correlation` is
        that between the trials of one cell.
        """
        n_subjects, n_items = cells.shape
        size = n_subjects * n_items
        is_mostly_empty = len(cells) < _SPARSE_BELOW_SHARE * size and size > _SPARSE_ABOVE_SIZE
        if is_mostly_empty or size > limits.DENSE_CELLS:
            return cls.sparse(cells, family, cells.row_starts, correlation)
        if family.counts_passes and cells.is_binary and not cells.repeated:
            # Single passes and failures are their own statistics, so they are laid out just once.
            responses = cells.dense(cells.successes, -1, np.int8)
            passes_and_failures = _for_each(
                lambda response: (responses == response).astype(np.float32), (1, 0), size
            )
            return cls(tuple(passes_and_failures), family)
        return cls._laid_out(cells, family, correlation, partial(_dense_matrix, cells))

    @classmethod
    def sparse(cls, cells: Cells, family: Likelihood, row_starts: Ints, correlation: float) -> Self:
        """Lay the cells out sparsely. Row r has those from row_starts[r] to row_starts[r + 1]."""
        return cls._laid_out(cells, family, correlation, partial(_sparse_matrix, cells, row_starts))

    @classmethod
    def _laid_out(
        cls,
        cells: Cells,
        family: Likelihood,
        correlation: float,
        as_matrix: Callable[[Floats], Matrix],
    ) -> Self:
        matrices = tuple(as_matrix(values) for values in family.statistics(cells, correlation))
        interior = family.interior(cells, correlation)
        return cls(matrices, family, None if interior is None else as_matrix(interior))

    def counts(self, weights: Floats) -> Floats:
        """Sum each statistic over the rows, which `weights` (rows x nodes) spreads over the nodes.

        counts[o, k, j] = sum_r weights[r, k] x statistic_o[r, j]
        """
        n_nodes = weights.shape[1]
        n_items = self.matrices[0].shape[1]
        counts = np.empty((len(self.matrices), n_nodes, n_items), np.float32)

        def count(statistic: int) -> None:
            transposed = self._transposed[statistic]
            if isinstance(transposed, np.ndarray):
                np.matmul(weights.T, transposed.T, out=counts[statistic])
            else:
                counts[statistic] = (transposed @ weights).T

        self._for_each_statistic(count)
        return counts

    def totals(self, terms: Floats | Sequence[Floats]) -> Floats:
        """Sum terms (statistics x nodes x items) over each row's responses, as rows x nodes.

        totals[r, k] = sum_o sum_j statistic_o[r, j] x terms[o, k, j]
        """
        products = self._for_each_statistic(lambda o: self.matrices[o] @ terms[o].T)
        totals: Floats = reduce(np.add, products)
        return totals

    def totals_at(self, weights: Floats, terms: Floats) -> Floats:
        """Sum several kinds of terms over each row's responses, at that row's own ability.

        `terms` is statistics x kinds x nodes x items, `weights` (rows x nodes) interpolates to the
        abilities, and the result is kinds x rows. One pass over the matrices serves all kinds.
        """
        n_statistics, n_kinds, n_nodes, n_items = terms.shape
        totals = self.totals(terms.reshape(n_statistics, n_kinds * n_nodes, n_items))
        return np.asarray(np.einsum("rtk,rk->tr", totals.reshape(-1, n_kinds, n_nodes), weights))

    def interior_counts(self, weights: Floats) -> Floats | float:
        """Return the `counts` of `interior` (nodes x items), or 0 if there is none."""
        return 0.0 if self.interior is None else np.asarray(weights.T @ self.interior)

    def interior_totals(self, term: Floats) -> Floats | float:
        """Return the `totals` of `interior` for one term (nodes x items), or 0 if there is none."""
        return 0.0 if self.interior is None else np.asarray(self.interior @ term.T)

    @cached_property
    def per_item(self) -> Floats:
        """The sum of each statistic for each item (statistics x items)."""
        n_rows = self.matrices[0].shape[0]
        return self.counts(np.ones((n_rows, 1), np.float32))[:, 0]

    @cached_property
    def per_row(self) -> Floats:
        """The sum of each statistic for each row (statistics x rows)."""
        ones = np.ones(self.matrices[0].shape[1], np.float32)
        return np.array([matrix @ ones for matrix in self.matrices])

    def _for_each_statistic(self, function: Callable[[int], Result]) -> list[Result]:
        return _for_each(function, range(len(self.matrices)), self.matrices[0].size)

    @cached_property
    def _transposed(self) -> list[Matrix]:
        """The matrices as items x rows. SciPy would make and check these anew for each product."""
        return [matrix.T for matrix in self.matrices]


def _for_each(function: Callable[[int], Result], parts: Sequence[int], size: int) -> list[Result]:
    """Call the function on each part, and use threads if matrices of this size are worth them."""
    if size < _THREADS_FROM_SIZE:
        return [function(part) for part in parts]
    return threads.each(function, parts)


def _dense_matrix(cells: Cells, values: Floats) -> Matrix:
    return cells.dense(values, 0, np.float32)


def _sparse_matrix(cells: Cells, row_starts: Ints, values: Floats) -> Matrix:
    from scipy.sparse import csr_array  # It is slow to import.

    shape = (len(row_starts) - 1, cells.shape[1])
    matrix = csr_array((values, cells.item.astype(np.int32), row_starts.astype(np.int32)), shape)
    matrix.eliminate_zeros()
    return matrix
