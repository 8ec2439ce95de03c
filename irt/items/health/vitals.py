"""The health of one block: how much room is left, and how well it tells its leaders apart.

A block is a set of items that the same subjects ran. Its contenders are the subjects that can be
compared on it, and its leaders are the strongest of those. Figures are shares of the scale.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.blocks import FULL_RUN, Block
from irt.data.columns.choices import chance_of_guessing
from irt.data.default_passes import default_scores
from irt.models.design import cluster_codes
from irt.stats.reliability import reliability
from irt.subjects.leaders import Contest

LEAST_LEADERS = 5
RELIABLE = 0.8
_MOSTLY_NOISE = 0.5  # a reliability
_NEARLY = 0.9  # of the scale, or of what is solvable
_SUBJECTS_TO_SHOW_A_CEILING = 8
_MOST_ITEMS = 0.75  # that the best must have run, for its mean to speak for all
_CROWD = 10  # So many that may be first are too many, however many leaders there are.

Condition = Literal["at ceiling", "tied at top", "no clear leader", "too few subjects", "healthy"]


@dataclass(frozen=True, eq=False)
class Vitals:
    """The figures of one block.

    Attributes:
        contest: Its contenders, in order.
        solvable: The share of the items that were run on which anyone got more than the worst.
        floor: What guessing or doing nothing gets, or NaN if neither is known.
        reliability: How well the items tell the contenders apart, from 0 to 1.
        n_top: The number of leaders.
        reliability_top: The same among the leaders.
    """

    contest: Contest
    solvable: float
    floor: float
    reliability: float
    n_top: int
    reliability_top: float

    @property
    def best(self) -> float:
        """The first contender's mean, on the items that it ran."""
        return float(self.contest.rows["accuracy"].iloc[0])

    @property
    def is_saturated(self) -> bool:
        return self.condition in ("at ceiling", "tied at top")

    @property
    def condition(self) -> Condition:
        """The first of these that applies.

        - `at ceiling`: the leaders have nearly reached what is solvable.
        - `too few subjects`: under five contend.
        - `healthy`: it tells the leaders apart.
        - `tied at top`: its reliability is 0.8 or more, but among the leaders it is under 0.5, or
          ten may be first. It tells the rest apart, and no longer them.
        - `no clear leader`: the leaders are tied for another reason, such as too few items.
        """
        if self._is_at_ceiling:
            return "at ceiling"
        if len(self.contest.rows) < LEAST_LEADERS:
            return "too few subjects"
        if not self._are_leaders_tied:
            return "healthy"
        is_lost = self.reliability_top < _MOSTLY_NOISE or self.contest.n_maybe_first >= _CROWD
        return "tied at top" if is_lost and self.reliability >= RELIABLE else "no clear leader"

    @property
    def is_near_top_of_scale(self) -> bool:
        return self.best >= _NEARLY

    @property
    def _is_at_ceiling(self) -> bool:
        """Whether the best has 90% of the scale, or shares a ceiling of 90% of what is solvable.

        A few subjects, or one that is far ahead, pass most of what anyone does on any benchmark. So
        the second takes eight contenders, of which two may be first. Neither holds if the best ran
        under three quarters of the items.
        """
        contest = self.contest
        if contest.rows["n_items"].iloc[0] < _MOST_ITEMS * contest.n_items:
            return False
        is_shared = len(contest.rows) >= _SUBJECTS_TO_SHOW_A_CEILING and contest.n_maybe_first > 1
        return self.is_near_top_of_scale or (is_shared and 0 < _NEARLY * self.solvable <= self.best)

    @property
    def _are_leaders_tied(self) -> bool:
        """Whether ten may be first, or half of the leaders may and their reliability is low."""
        n_maybe_first = self.contest.n_maybe_first
        is_unreliable = not self.reliability_top >= RELIABLE  # It may be NaN.
        return n_maybe_first >= _CROWD or (
            is_unreliable and n_maybe_first >= max(self.n_top / 2, 2)
        )


def vitals_of(block: Block[ResponseMatrix], contest: Contest, top: int | None) -> Vitals:
    """Measure a block. Its leaders are the first `top`, or the first quarter and at least five."""
    contenders = contest.rows.index
    n_top = min(top or max(round(len(contenders) / 4), LEAST_LEADERS), len(contenders))
    return Vitals(
        contest=contest,
        solvable=np.count_nonzero(block.cells.solve_rate > 0) / block.n_items_run,
        floor=_floor(block),
        reliability=_reliability_among(block, contenders),
        n_top=n_top,
        reliability_top=_reliability_among(block, contenders[:n_top]),
    )


def _reliability_among(block: Block[ResponseMatrix], ids: "pd.Index[str]") -> float:
    is_chosen = block.benchmark.subjects.index.isin(ids)
    cells = block.cells.take(is_chosen[block.cells.subject])
    unit_of_item = np.zeros(len(block.is_member), int)
    unit_of_item[block.is_member] = cluster_codes(block.benchmark.items[block.is_member])
    return reliability(cells.subject, cells.item, cells.means, unit_of_item)


def _floor(block: Block[ResponseMatrix]) -> float:
    """Return what doing nothing gets, if the benchmark's tests say, or else what guessing does."""
    scores = default_scores(block.benchmark)
    if scores is None:
        return _guessing_floor(block)
    scores = scores[block.cells.subjects_per_item > 0]
    return float(np.mean(scores == 1 if block.cells.is_binary else scores))


def _guessing_floor(block: Block[ResponseMatrix]) -> float:
    """Return the mean of 1 / the number of choices, if nearly all of the items have choices."""
    chance = chance_of_guessing(block.benchmark.items[block.cells.subjects_per_item > 0])
    has_choices = chance > 0
    if has_choices.mean() < FULL_RUN or not block.cells.is_binary:
        return np.nan
    return float(chance[has_choices].mean())
