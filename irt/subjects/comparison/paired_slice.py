"""A baseline and a candidate on one slice: all of the items, or a part such as a tier.

The difference and its test come from `Estimator.pair`. Figures are shares of the scale, from 0 for
the worst result to 1 for the best. Labels are trusted verdicts on some of the responses, by which
an automatic grader can be corrected. A gate fails the candidate if a slice has surely dropped, and
by more than its limit.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.stats.multiplicity import ALPHA, holm
from irt.stats.paired import Difference
from irt.subjects.estimator import Estimator
from irt.subjects.gates.limits import Limits
from irt.subjects.gates.outcome import Place
from irt.subjects.gates.reasons import Lack, LostTrials, MissingItems
from irt.subjects.gates.rules import count_short_of_trials
from irt.subjects.metrics import scale_of_metric
from irt.subjects.moved_items import BeforeAndAfter, MovedItems, moved_items
from irt.subjects.pair import Pair

_ROUNDING = 1e-12  # A drop right at the limit is not over it.


@dataclass(frozen=True, eq=False)
class Pairing:
    """What is compared, which is the same on every slice.

    Attributes:
        baseline: The id of the subject that is compared against.
        candidate: The id of the new subject.
        metric: The name of the figure, such as `accuracy`.
        weights: The weight of each benchmark.
        by_labels: Whether the values are corrected by labels.
    """

    baseline: str
    candidate: str
    metric: str
    weights: "pd.Series[float]"
    by_labels: bool


@dataclass(frozen=True, eq=False)
class PairedSlice:
    """The two subjects on the items of a slice that both ran.

    Attributes:
        place: The slice's label and scale.
        limit: The largest drop that the gate accepts here, or None if the slice is not gated.
        n_tests: How many slices, this one included, share one chance of a false alarm.
        pair: The two subjects' values, and the paired test of their difference.
        moved: The items that were lost and gained.
        lacks: The items and trials that the baseline has, and the candidate has not.
        by_labels: Whether the values were corrected by labels.
    """

    place: Place
    limit: float | None
    n_tests: int
    pair: Pair
    moved: MovedItems
    lacks: list[Lack]
    by_labels: bool

    @property
    def label(self) -> str:
        return self.place.slice

    @property
    def is_empty(self) -> bool:
        """Whether the two have no item with a value in common here."""
        return not self.pair.values

    @property
    def means(self) -> tuple[float, float]:
        """The baseline's figure and the candidate's, or NaN if the slice is empty."""
        if self.is_empty:
            return np.nan, np.nan
        baseline, candidate = self.pair.means
        return baseline, candidate

    @property
    def difference(self) -> Difference:
        """The candidate less the baseline, with the 95% interval and p of this slice alone."""
        return self.pair.difference

    @property
    def change(self) -> float:
        """The candidate less the baseline, as a share of the scale."""
        return self.difference.difference

    @property
    def alpha(self) -> float:
        """The slice's share of the chance of a false alarm, by Bonferroni's rule."""
        return ALPHA / self.n_tests

    @property
    def is_over_limit(self) -> bool:
        return self.limit is not None and bool(self.change < -self.limit - _ROUNDING)

    @property
    def is_too_small(self) -> bool:
        """Whether there are items, but so few that a total failure would miss the level `alpha`.

        Holm's rule may still find a drop here, if other slices have dropped too.
        """
        return not self.is_empty and self.pair.least_p > self.alpha

    @property
    def has_unlabelled_kinds(self) -> bool:
        """Whether some kind of response, such as one subject's passes, has no label at all.

        Nothing then corrects those, and `pair.of_labels` says how far the true difference could
        lie below or above the estimate on their account.
        """
        return bool(self.pair.of_labels.below or self.pair.of_labels.above)

    def detectable_drop(self) -> float:
        """Return the least true drop that 80% of runs would find both sure and over the limit.

        It is NaN if that is more than the baseline has to lose. It is NaN with labels too, since
        it would overlook their own error.
        """
        if self.is_empty or self.by_labels:
            return np.nan
        baseline, _ = self.means
        drop = self.pair.components.detectable(self.limit or 0.0, self.n_tests)
        return drop if drop <= baseline else np.nan


def paired_slice(pairing: Pairing, label: str, part: ResponseMatrix, limits: Limits) -> PairedSlice:
    """Pair the two subjects on `part`, which has the items of the slice with this `label`."""
    estimator = Estimator.of(part, pairing.metric, pairing.weights, pairing.by_labels)
    subjects = list(part.subjects.index)
    baseline = subjects.index(pairing.baseline)
    candidate = subjects.index(pairing.candidate)
    pair = estimator.pair(baseline, candidate)

    lacks: list[Lack] = []
    if pair.n_missing:
        lacks.append(MissingItems(pairing.candidate, pair.n_missing, pairing.baseline))
    n_short = count_short_of_trials(estimator, np.array([baseline]), candidate)
    if n_short:
        lacks.append(LostTrials(pairing.candidate, n_short))

    return PairedSlice(
        place=Place(label, scale_of_metric(part.benchmark, pairing.metric)),
        limit=limits.by_slice.get(label),
        n_tests=limits.family_sizes[label],
        pair=pair,
        moved=_moved_items(estimator, baseline, candidate),
        lacks=lacks,
        by_labels=pairing.by_labels,
    )


def sure_slices(slices: list[PairedSlice], limits: Limits) -> set[str]:
    """Name the slices that surely differ, by Holm's rule at 5% in each of `limits.families`."""
    p_values = {paired.label: paired.difference.p for paired in slices}
    sure: set[str] = set()
    for family in limits.families:
        rejects = holm(np.array([p_values[label] for label in family]), ALPHA)
        sure.update(label for label, is_sure in zip(family, rejects, strict=True) if is_sure)
    return sure


def _moved_items(estimator: Estimator, baseline: int, candidate: int) -> MovedItems:
    """List the items that moved, by the responses as graded, whatever metric is compared.

    The subjects are given by position. Benchmarks with no weight are left out.
    """
    sides = []
    for name in estimator.counted:
        matrix = estimator.benchmarks[name]
        cells = cells_of(matrix)
        means = cells.dense(cells.means)  # subjects x items
        before = means[[baseline]]
        after = means[[candidate]]
        sides.append(BeforeAndAfter(matrix.items.index, matrix.benchmark.scale, before, after))
    return moved_items(sides)
