"""The matrix under audit, and the tallies that its checks share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.columns.answers import Votes, count_votes
from irt.data.columns.choices import with_choices
from irt.data.columns.tiers import ordered_tiers
from irt.data.response_matrix import tests_of
from irt.items.audit.assessment import Surprise, surprise_of
from irt.items.audit.findings import Tally
from irt.items.audit.inside import TestTallies
from irt.items.audit.shapes import Shapes, item_shapes
from irt.items.similarity import LEAST_SUBJECTS, ResidualCorrelations
from irt.models import Fit

_LEAST_IN_TIER = 5
_LEAST_STRONG = 3  # Fewer cannot show the shape of a distribution.
_MOST_COMPARED, _MOST_CELLS = 1e11, 3e7  # Past these, near copies are not looked for.


class Tallies(NamedTuple):
    """How some of the subjects did on each item."""

    n_subjects: Ints
    passes: Floats
    attempts: Ints
    n_distinct: Ints  # subjects, not counting near copies
    n_absent: Ints  # those of them that did not run it

    @property
    def rate(self) -> Floats:
        return ratio(self.passes, self.attempts)

    def of(self, item: int) -> Tally:
        n, passes, attempts, n_distinct, n_absent = (column[item] for column in self)
        return Tally(int(n), float(passes), int(attempts), int(n_distinct), bool(n_absent))


@dataclass(frozen=True, eq=False)
class Case:
    """`fit` is None if the matrix allows none. `references` is from `reference_verdicts`."""

    matrix: ResponseMatrix
    fit: Fit | None
    references: pd.DataFrame | None = None

    @cached_property
    def cells(self) -> Cells:
        return cells_of(self.matrix)

    @property
    def n_subjects(self) -> int:
        """Those with responses."""
        return int(np.count_nonzero(self.cells.items_per_subject))

    @cached_property
    def tiers(self) -> list[str]:
        """Those large enough to judge, easiest first."""
        return ordered_tiers(self.matrix.items, self.matrix.benchmark, _LEAST_IN_TIER)

    @cached_property
    def shapes(self) -> Shapes:
        if self.fit is None:
            return Shapes(1 - self.cells.solve_rate, np.zeros(self.cells.shape[1]))
        return item_shapes(self.cells, self.fit)

    @cached_property
    def items(self) -> pd.DataFrame:
        """With `choices`, which a matrix of an earlier version may hold under other names."""
        return with_choices(self.matrix.items)

    @cached_property
    def votes(self) -> Votes | None:
        """Scores have no one right answer to dispute."""
        if not self.cells.is_binary:
            return None
        return count_votes(self.matrix.responses, len(self.matrix.items), self.original)

    @cached_property
    def similarity(self) -> ResidualCorrelations | None:
        n_subjects, n_items = self.cells.shape
        is_affordable = n_subjects**2 * max(n_items, 1000) <= _MOST_COMPARED
        if (
            self.fit
            and self.n_subjects >= LEAST_SUBJECTS
            and is_affordable
            and n_subjects * n_items <= _MOST_CELLS
        ):
            return ResidualCorrelations.of(self.matrix, self.fit)
        return None

    @cached_property
    def original(self) -> Ints:
        """For each subject, the one of which it is a near copy, or else itself."""
        return self.similarity.original if self.similarity else np.arange(self.cells.shape[0])

    @cached_property
    def strength(self) -> Floats:
        ability = self.fit.subjects["ability"].to_numpy() if self.fit else self.cells.accuracy
        return np.asarray(ability)

    @cached_property
    def everyone(self) -> Tallies:
        return self._tallies(self.cells)

    @cached_property
    def strongest(self) -> Tallies:
        return self._quarter(-self.strength)

    @cached_property
    def weakest(self) -> Tallies:
        return self._quarter(self.strength)

    @cached_property
    def surprise(self) -> Surprise:
        strong = (
            self.strongest
            if self.n_subjects >= 4 * _LEAST_STRONG
            else self._quarter(-self.strength, _LEAST_STRONG)
        )
        return surprise_of(strong.rate, strong.n_subjects)

    @cached_property
    def tests(self) -> TestTallies | None:
        return TestTallies(rows) if len(rows := tests_of(self.matrix)) else None

    def _quarter(self, keys: Floats, least: int = 1) -> Tallies:
        """Of the quarter of the subjects with the lowest keys."""
        is_chosen: Bools = np.zeros(len(keys), bool)
        is_chosen[np.argsort(keys, kind="stable")[: max(round(self.n_subjects / 4), least)]] = True
        return self._tallies(self.cells.take(is_chosen[self.cells.subject]))

    def _tallies(self, cells: Cells) -> Tallies:
        n = cells.subjects_per_item
        attempts = sum_by(cells.item, len(n), cells.trials) if cells.repeated else n
        passes = sum_by(cells.item, len(n), cells.successes)
        has_copy = np.bincount(self.original)[self.original] > 1
        n_distinct = n
        if has_copy.any():
            own = cells.take(has_copy[cells.subject])
            votes = np.unique(self.original[own.subject] * len(n) + own.item)
            n_distinct = n - own.subjects_per_item + np.bincount(votes % len(n), minlength=len(n))
        n_absent = np.count_nonzero(cells.items_per_subject) - n
        return Tallies(n, passes, attempts.astype(int), n_distinct, n_absent)
