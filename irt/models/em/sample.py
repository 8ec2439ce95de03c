"""The responses of one benchmark, with all that the default fit needs to know of their layout."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irt.arrays import Bools, Floats, Ints
from irt.data import Cells
from irt.models.design import block_codes
from irt.models.em.patterns import Patterns
from irt.models.logistic import logit
from irt.models.sufficient_statistics import SufficientStatistics

_FEWEST_RESPONSES_OF_BLANK_RUN = 10  # On fewer, to pass nothing is an ordinary result.
_PILOT_ITEMS = 4000
_FEWEST_PILOT_RESPONSES = 100
_FEWEST_COUNTED = 2
_CHANCE_WITHOUT_CHOICES = 0.02  # of an open question, among items that have choices


@dataclass(frozen=True, eq=False)
class Sample:
    """The responses to fit. Every subject and every item must have one.

    Attributes:
        cells: The responses, cell by cell.
        statistics: The same as matrices, under the likelihood that is fitted.
        group_of_item: The code of each item's group, or None for no group effect.
        correlation: The correlation between a cell's trials, as `statistics` was made with.
        chance: For each item, 1 / its number of choices, or 0 if it has none. It is None if no item
            has any.
        sets_blank_runs_aside: Whether `is_counted` leaves those out.
        is_misleading: In a pilot, it marks more subjects for `is_counted` to leave out.
    """

    cells: Cells
    statistics: SufficientStatistics
    group_of_item: Ints | None = None
    correlation: float = 0.0
    chance: Floats | None = None
    sets_blank_runs_aside: bool = True
    is_misleading: Bools | None = None

    @cached_property
    def is_counted(self) -> Bools:
        """Marks the subjects from which the items and the scale are learnt.

        A blank run, which gained nothing on 10 items or more, is placed on the scale but does not
        shape it. It has usually crashed. Counted, it would make every item look steep, rule out any
        guessing, and squeeze the other subjects together. All count if fewer than two would.
        """
        gained, _ = self.statistics.family.margins(self.statistics.per_row)
        is_blank = (gained <= 0) & (self.cells.items_per_subject >= _FEWEST_RESPONSES_OF_BLANK_RUN)
        if not self.sets_blank_runs_aside or np.count_nonzero(~is_blank) < _FEWEST_COUNTED:
            is_blank[:] = False
        return np.asarray(
            ~is_blank if self.is_misleading is None else ~is_blank & ~self.is_misleading
        )

    @cached_property
    def per_item(self) -> Floats:
        """The sum of each statistic over the subjects that count (statistics x items)."""
        if self.is_counted.all():
            return self.statistics.per_item
        return self.statistics.counts(self.is_counted[:, None].astype(np.float32))[:, 0]

    @cached_property
    def block_of_item(self) -> Ints:
        """The code of each item's block, a large set of items that only some subjects ran."""
        return block_codes(self.cells)

    @cached_property
    def guess_offsets(self) -> Floats:
        """The logit of each item's chance, less `typical_guess`. It is 0 if none has choices."""
        if self.chance is None:
            return np.zeros(self.cells.shape[1])
        return self._guess_logits - self.typical_guess

    @property
    def typical_guess(self) -> float:
        """The mean logit of the items' chances. Some item must have choices."""
        return float(self._guess_logits.mean())

    @cached_property
    def patterns(self) -> Patterns | None:
        """The responses by group, if items have groups."""
        if self.group_of_item is None:
            return None
        return Patterns.of(self.cells, self.statistics.family, self.group_of_item, self.correlation)

    def pilot(self) -> "Sample | None":
        """Return a random 4,000 of the items, from which their prior can be learnt as well.

        It is None unless that leaves out over half, and leaves every subject 100 responses or more.
        """
        n_subjects, n_items = self.cells.shape
        if n_items <= 2 * _PILOT_ITEMS:
            return None
        is_kept = np.random.default_rng(0).permutation(n_items) < _PILOT_ITEMS
        cells = self.cells.restricted(np.ones(n_subjects, bool), is_kept)
        if cells.items_per_subject.min() < _FEWEST_PILOT_RESPONSES:
            return None
        statistics = SufficientStatistics.of(cells, self.statistics.family, self.correlation)
        chance = None if self.chance is None else self.chance[is_kept]
        return replace(self, cells=cells, statistics=statistics, group_of_item=None, chance=chance)

    def counted(self, weights: Floats) -> Floats:
        """Return these weights (subjects x anything), with 0 for subjects that do not count."""
        return weights if self.is_counted.all() else weights * self.is_counted[:, None]

    @property
    def _guess_logits(self) -> Floats:
        assert self.chance is not None
        return logit(np.where(self.chance > 0, self.chance, _CHANCE_WITHOUT_CHOICES))
