"""What the checks of an audit share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.arrays import Bools, Floats, Ints, sum_by
from irt.matrix import Cells, ResponseMatrix, cells_of
from irt.models import Fit
from irt.phrases import count

Reasons = dict[int, str]  # by the item's position; each a clause with no full stop
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Case:
    """The matrix under audit, and its fit if it allows one."""

    matrix: ResponseMatrix
    fit: Fit | None

    @property
    def cells(self) -> Cells:
        return cells_of(self.matrix)

    @property
    def n_subjects(self) -> int:
        """Those with responses."""
        return int(np.count_nonzero(self.cells.items_per_subject))

    @cached_property
    def strength(self) -> Floats:
        ability = self.fit.subjects["ability"].to_numpy() if self.fit else self.cells.accuracy
        return np.asarray(ability)

    @cached_property
    def strongest(self) -> Bools:
        return self._end(-self.strength)

    @cached_property
    def among_strongest(self) -> tuple[Floats, Ints]:
        return self.tally(self.strongest)

    @cached_property
    def among_weakest(self) -> tuple[Floats, Ints]:
        return self.tally(self._end(self.strength))

    def tally(self, subjects: Bools) -> tuple[Floats, Ints]:
        """For each item, how many of these subjects pass it, and how many ran it."""
        own = self.cells.take(subjects[self.cells.subject])
        return sum_by(own.item, own.shape[1], own.means), own.subjects_per_item

    def subjects(self, n: float) -> str:
        return count(n, self.matrix.benchmark.subject_noun)

    @staticmethod
    def _end(keys: Floats) -> Bools:
        """A quarter of the subjects, those with the lowest keys."""
        is_chosen = np.zeros(len(keys), bool)
        quarter = max(round(np.isfinite(keys).sum() / 4), 1)
        is_chosen[np.argsort(keys, kind="stable")[:quarter]] = True
        return is_chosen
