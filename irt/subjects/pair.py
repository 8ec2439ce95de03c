"""Two subjects on the items that both ran: the one source of a paired difference.

    difference = sum_b w_b mean_i (candidate_i - baseline_i)

The mean is over the shared items i of benchmark b, whose weight is w_b. `irt.stats.paired` has the
test and the interval, which allow for groups of related items.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.arrays import Floats
from irt.stats.paired import NO_DIFFERENCE, Changes, Difference, PairedTest, Unpaired
from irt.stats.power import VarianceComponents
from irt.subjects.metrics import Values


@dataclass(frozen=True, eq=False)
class Pair:
    """A baseline and a candidate. `Estimator.pair` makes one.

    Attributes:
        values: By benchmark, the baseline's values and the candidate's, on the same items in the
            same order. A benchmark on which they share no item is not listed.
        weights: The weights of those benchmarks, adding up to 1.
        n_missing: How many of the baseline's items the candidate lacks.
        of_labels: The uncertainty that a correction by trusted labels adds to their difference.
    """

    values: dict[str, tuple[Values, Values]]
    weights: Floats
    n_missing: int
    of_labels: Unpaired

    @cached_property
    def changes(self) -> list[Changes]:
        """For each benchmark, the candidate's value on each item less the baseline's."""
        return [
            Changes(
                candidate.value.astype(float) - baseline.value, baseline.group, baseline.is_binary
            )
            for baseline, candidate in self.values.values()
        ]

    @property
    def means(self) -> Floats:
        """The baseline's figure and the candidate's, on the shared items."""
        by_benchmark = [
            (baseline.value.mean(), candidate.value.mean())
            for baseline, candidate in self.values.values()
        ]
        return np.asarray(self.weights @ by_benchmark)

    @cached_property
    def test(self) -> PairedTest:
        return PairedTest.of_changes(self.changes, self.weights, self.of_labels)

    @cached_property
    def difference(self) -> Difference:
        """The candidate's figure less the baseline's, with its 95% interval and p-value."""
        return self.test.result() if self.values else NO_DIFFERENCE

    @property
    def n_items(self) -> int:
        return sum(len(changes.values) for changes in self.changes)

    @property
    def n_groups(self) -> int:
        return sum(len(np.unique(changes.groups)) for changes in self.changes)

    @property
    def least_p(self) -> float:
        """The least p that these items could give: that of a fall from best to worst on all."""
        total_failure = [
            changes._replace(values=np.full(len(changes.values), -1.0)) for changes in self.changes
        ]
        return PairedTest.of_changes(total_failure, self.weights).p()

    @cached_property
    def components(self) -> VarianceComponents:
        """Where the variance of the difference comes from, for planning a larger run."""
        return VarianceComponents.of(self.changes, self.weights)
