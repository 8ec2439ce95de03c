"""The responses by group, with each distinct pattern of them held once.

A group is a set of items that share a scenario or a source. A testlet is one subject on one group,
and its pattern is its responses. Three items allow only eight patterns of passes and failures,
however many subjects ran them, so the fit works on patterns and not on testlets.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.models.families import Likelihood
from irt.models.sufficient_statistics import Matrix, SufficientStatistics


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct patterns, and which testlets have each.

    Attributes:
        statistics: The responses, with a row for each pattern.
        sizes: The number of items in each pattern.
        group_of_item: The code of each item's group.
        subject, group, pattern: The codes of each testlet, ordered by subject and then by group.
    """

    statistics: SufficientStatistics
    sizes: Ints
    group_of_item: Ints
    subject: Ints
    group: Ints
    pattern: Ints

    @classmethod
    def of(cls, cells: Cells, family: Likelihood, group_of_item: Ints, correlation: float) -> Self:
        """Find the patterns. Every subject must have a response."""
        n_groups = int(group_of_item.max()) + 1
        keys = cells.subject.astype(np.int64) * n_groups + group_of_item[cells.item]
        by_testlet = np.argsort(keys, kind="stable")
        keys = keys[by_testlet]
        first_cells = np.flatnonzero(np.diff(keys, prepend=-1))
        n_cells = np.diff(first_cells, append=len(keys))

        marks = _marks(cells, family, correlation)
        pattern, _ = pd.factorize(np.add.reduceat(marks[by_testlet], first_cells))
        # Codes are given in order of appearance, so a pattern is new where their maximum rises.
        is_new = np.diff(np.maximum.accumulate(pattern), prepend=-1) > 0
        examples = cells.take(by_testlet[is_new.repeat(n_cells)])
        row_starts = np.append(0, np.cumsum(n_cells[is_new]))

        statistics = SufficientStatistics.sparse(examples, family, row_starts, correlation)
        subject, group = np.divmod(keys[first_cells], n_groups)
        return cls(statistics, n_cells[is_new], group_of_item, subject, group, pattern)

    @property
    def count(self) -> int:
        """The number of patterns."""
        return int(self.statistics.matrices[0].shape[0])

    @cached_property
    def most_responses(self) -> float:
        """The most responses in any pattern, as the likelihood weighs them."""
        return float(self.statistics.per_row.sum(axis=0).max())

    def sum_by_subject(self, of_patterns: Floats) -> Floats:
        """Sum the rows (patterns x anything) of each subject's testlets."""
        return np.asarray(self._incidence @ of_patterns)

    def sum_by_pattern(self, of_subjects: Floats) -> Floats:
        """Sum the rows (subjects x anything) of the subjects that have each pattern."""
        return np.asarray(self._transposed_incidence @ of_subjects)

    @cached_property
    def _incidence(self) -> Matrix:
        """Subjects x patterns, with 1 where the subject has the pattern."""
        from scipy.sparse import csr_array  # It is slow to import.

        row_starts = np.append(0, np.cumsum(np.bincount(self.subject)))
        return csr_array((np.ones(len(self.pattern), np.float32), self.pattern, row_starts))

    @cached_property
    def _transposed_incidence(self) -> Matrix:
        return self._incidence.T


def _marks(cells: Cells, family: Likelihood, correlation: float) -> Floats:
    """Give each cell a number, such that different patterns all but never have the same sum."""
    random = np.random.default_rng(0)
    marks = np.zeros(len(cells))
    for statistic in family.statistics(cells, correlation):
        marks += random.random(cells.shape[1])[cells.item] * statistic
    return marks
