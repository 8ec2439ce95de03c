"""A matrix for each statistic, such as passes and failures. They are only ever multiplied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from irt import limits
from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.models.families import PASS_FAIL, Likelihood

_DENSE_FROM = 0.08  # share observed past which dense products are faster


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """Rows x items, dense or sparse. An unobserved cell is 0 in each part, so it adds to no sum."""

    parts: tuple[Any, ...]
    family: Likelihood
    interior: Any = None  # see `Family.interior`

    @classmethod
    def of(cls, cells: Cells, family: Likelihood, correlation: float = 0.0) -> Self:
        size = cells.shape[0] * cells.shape[1]
        if size > limits.DENSE_CELLS or (len(cells) < _DENSE_FROM * size and size > 1e5):
            return cls.sparse(cells, family, cells.row_starts, correlation)
        if cells.repeated or not cells.is_binary or family != PASS_FAIL:
            return cls._laid_out(
                cells, family, correlation, lambda v: cells.dense(v, 0, np.float32)
            )
        # Single whole responses are their own statistics, and one pass over them is quicker.
        outcomes = cells.dense(cells.successes, -1, np.int8)
        return cls(tuple((outcomes == value).astype(np.float32) for value in (1, 0)), family)

    @classmethod
    def sparse(cls, cells: Cells, family: Likelihood, row_starts: Ints, correlation: float) -> Self:
        from scipy.sparse import csr_array

        def lay_out(values: Floats) -> Any:
            layout = values, cells.item.astype(np.int32), row_starts.astype(np.int32)
            part = csr_array(layout, (len(row_starts) - 1, cells.shape[1]))
            part.eliminate_zeros()
            return part

        return cls._laid_out(cells, family, correlation, lay_out)

    @classmethod
    def _laid_out(
        cls, cells: Cells, family: Likelihood, correlation: float, lay_out: Callable[[Floats], Any]
    ) -> Self:
        parts = tuple(map(lay_out, family.statistics(cells, correlation)))
        interior = family.of_means.interior(cells, correlation) if len(parts) == 2 else None
        return cls(parts, family, None if interior is None else lay_out(interior))

    def counts(self, weights: Floats) -> Floats:
        """Each statistic at each node (statistics x nodes x items), given rows x nodes weights."""
        counts = np.empty((len(self.parts), weights.shape[1], self.parts[0].shape[1]), np.float32)
        for out, part in zip(counts, self._transposed, strict=True):
            if isinstance(part, np.ndarray):
                np.matmul(weights.T, part.T, out=out)
            else:
                out[:] = (part @ weights).T
        return counts

    def totals(self, terms: Floats | Sequence[Floats]) -> Floats:
        """Each row's sum (rows x nodes) of terms given as statistics x nodes x items."""
        totals: Floats = self.parts[0] @ terms[0].T
        for part, term in zip(self.parts[1:], terms[1:], strict=True):
            totals += part @ term.T
        return totals

    def interior_totals(self, term: Floats) -> Floats | float:
        return 0.0 if self.interior is None else np.asarray(self.interior @ term.T)

    def interior_counts(self, weights: Floats) -> Floats | float:
        return 0.0 if self.interior is None else np.asarray(weights.T @ self.interior)

    @cached_property
    def _transposed(self) -> list[Any]:
        """SciPy would make and check these anew for each product."""
        return [part.T for part in self.parts]

    @cached_property
    def per_item(self) -> Floats:
        """Statistics x items."""
        return self.counts(np.ones((self.parts[0].shape[0], 1), np.float32))[:, 0]

    @cached_property
    def per_row(self) -> Floats:
        ones = np.ones(self.parts[0].shape[1], np.float32)
        return np.array([part @ ones for part in self.parts])
