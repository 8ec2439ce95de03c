"""Some items under audit, with the figures that several findings and checks share.

A subject is a model or an agent, and a cell holds all of one subject's attempts at one item. A near
copy is a subject whose responses follow another's so closely that the two are counted as one.
An item is judged by those who ran it, so a quarter of the subjects is a quarter of those, rounded,
and at least one. Arrays here are in the order of the matrix's subjects or items.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, sum_by
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.columns.answers import Votes, count_votes
from irt.data.columns.choices import with_choices
from irt.data.columns.tiers import ordered_tiers
from irt.data.contents import tests_of
from irt.items.audit.confidence import Doubts, weigh_confidence
from irt.items.audit.curve_shapes import CurveShapes, estimate_shapes
from irt.items.audit.surprise import Surprise, estimate_surprise, rises_with
from irt.items.audit.tallies import Tallies, TestTallies, tally_cells
from irt.items.similarity import LEAST_SUBJECTS, ResidualCorrelations
from irt.models import Fit

ENOUGH_SUBJECTS = 8  # to tell a broken item from a hard one by passes and failures
_LEAST_ITEMS_IN_TIER = 5
_LEAST_IN_PANEL = 6  # Fewer do not show the shape of a distribution.
_RUN_BY_SOME = 0.75  # of the subjects, or fewer

# Past these sizes, near copies are not looked for.
_MOST_CELLS = 3e7
_MOST_PRODUCTS = 1e11  # of subjects x subjects x items
_LEAST_ITEMS_CHARGED = 1000  # A pair of subjects has a cost however few the items are.


@dataclass(frozen=True, eq=False)
class Case:
    """A benchmark, or some blocks of one. Each figure is worked out once, when first asked for.

    Attributes:
        matrix: The responses.
        fit: The model fitted to these alone, or None if none can be fitted.
        references: How its reference solutions did, from `read_references`; None if not known.
        whole: The whole benchmark, if the matrix is only a part of it.
        overturns: What labels or extended tests say of the grader, from `count_overturns`; None if
            there are none.
    """

    matrix: ResponseMatrix
    fit: Fit | None
    references: pd.DataFrame | None = None
    whole: ResponseMatrix | None = None
    overturns: pd.DataFrame | None = None

    @cached_property
    def cells(self) -> Cells:
        """The responses, summed by subject and item."""
        return cells_of(self.matrix)

    @property
    def n_items(self) -> int:
        """The number of items, with or without responses."""
        return len(self.matrix.items)

    @property
    def n_subjects(self) -> int:
        """The number of subjects that have responses."""
        return int(np.count_nonzero(self.cells.items_per_subject))

    @cached_property
    def items_with_choices(self) -> pd.DataFrame:
        """The items, with any choices in a column `choices`, whatever heading they came under."""
        return with_choices(self.matrix.items)

    @cached_property
    def tiers(self) -> list[str]:
        """The tiers (the benchmark's labels of difficulty) with 5 items or more, easiest first.

        There are none if their order is not known.
        """
        return ordered_tiers(self.matrix.items, self.matrix.benchmark, _LEAST_ITEMS_IN_TIER)

    @cached_property
    def strength(self) -> Floats:
        """Each subject's ability or, without a fit, its accuracy."""
        if self.fit is None:
            return self.cells.accuracy
        return np.asarray(self.fit.subjects["ability"])

    @cached_property
    def everyone(self) -> Tallies:
        """How all subjects did on each item."""
        return self._tally(self.cells)

    @cached_property
    def strongest(self) -> Tallies:
        """How the strongest quarter of the subjects that ran each item did on it."""
        return self._tally(self._lowest_cells(-self.strength, self._quarters))

    @cached_property
    def weakest(self) -> Tallies:
        """How the weakest quarter of the subjects that ran each item did on it."""
        return self._tally(self._lowest_cells(self.strength, self._quarters))

    @cached_property
    def was_run_by_the_weak(self) -> Bools:
        """For each item, whether any of the weakest quarter of all subjects ran it."""
        return self._was_run_by_lowest(self.strength)

    @cached_property
    def was_run_by_the_strong(self) -> Bools:
        """For each item, whether any of the strongest quarter of all subjects ran it."""
        return self._was_run_by_lowest(-self.strength)

    @cached_property
    def is_mixed(self) -> Bools:
        """For each item, whether any two of its responses differ."""
        cells = self.cells
        if cells.is_binary:  # This gives the same, with no pass over the cells.
            return np.asarray((cells.solve_rate > 0) & (cells.solve_rate < 1))
        spread = np.abs(cells.means - cells.solve_rate[cells.item]) + cells.scatter
        return sum_by(cells.item, self.n_items, spread) > 1e-9

    @cached_property
    def shapes(self) -> CurveShapes:
        """For each item, the chances that a top subject fails it and that weaker ones do better.

        With no fit, the first is the item's failure rate, and the second is 0.
        """
        if self.fit is None:
            return CurveShapes(
                top_failure=1 - self.cells.solve_rate, falling=np.zeros(self.n_items)
            )
        return estimate_shapes(self.cells, self.fit)

    @cached_property
    def panel(self) -> Tallies:
        """How the strongest of those who ran each item did: a quarter, and at least six."""
        n_chosen = np.maximum(self._quarters, _LEAST_IN_PANEL)
        return self._tally(self._lowest_cells(-self.strength, n_chosen))

    @cached_property
    def is_failure_explained(self) -> Bools:
        """For each item, whether the `panel` could fail it for a plain cause that is no flaw.

        One is that only weaker subjects ran it. And an item that a quarter or more skipped may have
        been made hard on purpose, as a frontier task is. It is taken for one if the results rise
        with strength.
        """
        is_for_some = self.cells.subjects_per_item <= _RUN_BY_SOME * self.n_subjects
        is_merely_hard = rises_with(self.strength, self.cells.take(is_for_some[self.cells.item]))
        return is_merely_hard | ~self.was_run_by_the_strong

    @cached_property
    def surprise(self) -> Surprise:
        """How unusual the `panel`'s result on each item is for this benchmark."""
        surprise = estimate_surprise(self.panel.rate, self.panel.n_subjects)
        return surprise._replace(tail=np.where(self.is_failure_explained, 1, surprise.tail))

    @cached_property
    def votes(self) -> Votes | None:
        """The count of the answers given to each item; None on scores, or if not recorded."""
        if not self.cells.is_binary:  # Scores have no one right answer to dispute.
            return None
        return count_votes(self.matrix.responses, self.n_items, self.original)

    @cached_property
    def doubts(self) -> Doubts | None:
        """What confidence says of the keys; None on scores, or if it was not recorded."""
        if not self.cells.is_binary:
            return None
        return weigh_confidence(self.matrix.responses, self.n_items)

    @cached_property
    def tests(self) -> TestTallies | None:
        """The results on the tests inside the items; None if they were not recorded."""
        results = tests_of(self.matrix)
        return TestTallies.of(results) if len(results) else None

    @cached_property
    def similarity(self) -> ResidualCorrelations | None:
        """How alike the subjects are; None with no fit, too few subjects or too large a matrix."""
        if self.fit is None or self.n_subjects < LEAST_SUBJECTS:
            return None
        n_rows, n_items = self.cells.shape
        n_products = n_rows**2 * max(n_items, _LEAST_ITEMS_CHARGED)
        if n_products > _MOST_PRODUCTS or n_rows * n_items > _MOST_CELLS:
            return None
        return ResidualCorrelations.of(self.matrix, self.fit)

    @cached_property
    def original(self) -> Ints:
        """For each subject, the position of the one of which it is a near copy, or else its own."""
        if self.similarity is None:
            return np.arange(len(self.matrix.subjects))
        return self.similarity.original

    @property
    def _quarters(self) -> Ints:
        """For each item, a quarter of the subjects that ran it."""
        return _quarter_of(self.cells.subjects_per_item)

    @cached_property
    def _is_partly_run(self) -> Bools:
        n_subjects = np.count_nonzero(cells_of(self.whole or self.matrix).items_per_subject)
        return np.asarray(self.cells.subjects_per_item < n_subjects)

    def _tally(self, cells: Cells) -> Tallies:
        return tally_cells(cells, self.original, self._is_partly_run)

    def _lowest_cells(self, keys: Floats, n_chosen: Ints) -> Cells:
        """Keep, for each item, the cells of its `n_chosen` subjects with the lowest keys."""
        cells = self.cells
        is_kept = np.zeros(len(cells), bool)
        n_wanted = np.minimum(n_chosen, cells.subjects_per_item)
        for subject in np.argsort(keys, kind="stable"):
            row = cells.row(subject)
            is_kept[row] = n_wanted[cells.item[row]] > 0
            n_wanted[cells.item[row]] -= is_kept[row]
            if not n_wanted.any():
                break
        return cells.take(is_kept)

    def _was_run_by_lowest(self, keys: Floats) -> Bools:
        """Mark the items that any of the quarter with the lowest keys ran. NaN sorts last."""
        was_run = np.zeros(self.n_items, bool)
        for subject in np.argsort(keys, kind="stable")[: _quarter_of(np.array(self.n_subjects))]:
            was_run[self.cells.item[self.cells.row(subject)]] = True
        return was_run


def _quarter_of(n_subjects: Ints) -> Ints:
    return np.asarray(np.maximum(np.rint(n_subjects / 4), 1), int)
