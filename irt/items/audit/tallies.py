"""Counts of passes: by item for a set of subjects, and by test for the tests inside items.

An attempt is one trial of one subject on one item. A near copy is a subject whose responses follow
another's so closely that the two are not independent evidence.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.data import Cells
from irt.data.by_test import distinct_tests
from irt.data.storage.tests import ROW
from irt.io.ids import codes_of


class Tally(NamedTuple):
    """How a set of subjects did on one item.

    Attributes:
        n_subjects: How many of them ran it.
        passes: Their passes or, on scores, the sum of their scores as shares of the scale.
        attempts: Their attempts. Without repeated trials, it equals `n_subjects`.
        n_distinct: `n_subjects`, with near copies counted once.
        is_partial: Whether some of the benchmark's subjects did not run it.
    """

    n_subjects: int
    passes: float
    attempts: int
    n_distinct: int
    is_partial: bool


@dataclass(frozen=True, eq=False)
class Tallies:
    """How a set of subjects did on every item: the fields of `Tally`, as arrays by item.

    The set may differ from item to item, as the strongest of those who ran each one do.
    """

    n_subjects: Ints
    passes: Floats
    attempts: Ints
    n_distinct: Ints
    is_partial: Bools

    @property
    def rate(self) -> Floats:
        """The share of their attempts that pass; NaN where they made none."""
        return ratio(self.passes, self.attempts)

    def on(self, item: int) -> Tally:
        """Return the tally of the item at this position."""
        return Tally(
            n_subjects=int(self.n_subjects[item]),
            passes=float(self.passes[item]),
            attempts=int(self.attempts[item]),
            n_distinct=int(self.n_distinct[item]),
            is_partial=bool(self.is_partial[item]),
        )

    def without(self, subset: "Tallies") -> "Tallies":
        """Return the tallies of the subjects that are left when a subset of them is taken out.

        `n_distinct` then leaves out any of them that has a near copy in the subset.
        """
        return Tallies(
            n_subjects=self.n_subjects - subset.n_subjects,
            passes=self.passes - subset.passes,
            attempts=self.attempts - subset.attempts,
            n_distinct=self.n_distinct - subset.n_distinct,
            is_partial=self.is_partial,
        )


def tally_cells(cells: Cells, original: Ints, is_partial: Bools) -> Tallies:
    """Tally the subjects that have cells here.

    `original` gives, for each subject, the one of which it is a near copy, or else itself.
    `is_partial` marks the items that some of the benchmark's subjects did not run.
    """
    n_subjects = cells.subjects_per_item
    n_items = len(n_subjects)
    attempts = sum_by(cells.item, n_items, cells.trials) if cells.repeated else n_subjects
    return Tallies(
        n_subjects=n_subjects,
        passes=sum_by(cells.item, n_items, cells.successes),
        attempts=attempts.astype(int),
        n_distinct=_count_distinct_subjects(cells, original),
        is_partial=is_partial,
    )


def _count_distinct_subjects(cells: Cells, original: Ints) -> Ints:
    """Count the subjects that ran each item, taking a subject and its near copies as one."""
    has_copy = np.bincount(original)[original] > 1
    if not has_copy.any():
        return cells.subjects_per_item
    # Only the cells of copied subjects need sorting out, and those are usually few.
    copied = cells.take(has_copy[cells.subject])
    n_items = cells.shape[1]
    distinct_pairs = np.unique(original[copied.subject] * n_items + copied.item)
    n_originals = np.bincount(distinct_pairs % n_items, minlength=n_items)
    return cells.subjects_per_item - copied.subjects_per_item + n_originals


@dataclass(frozen=True, eq=False)
class TestTallies:
    """The results on the tests inside a benchmark's items, such as a program's unit tests.

    Each test of each item has a position among all the benchmark's tests.

    Attributes:
        results: A row for each attempt and test, from `tests_of`. The column `ROW` is the
            attempt's position among the responses.
        test_of_result: For each of those rows, its test's position.
        failures: The positions of the rows that are failures.
        item_of_test: For each test, its item's position.
        n_passes: For each test, the attempts that pass it.
        is_deciding: For each test, whether it is ever an attempt's only failure.
    """

    results: pd.DataFrame
    test_of_result: Ints
    failures: Ints
    item_of_test: Ints
    n_passes: Ints
    is_deciding: Bools

    @classmethod
    def of(cls, results: pd.DataFrame) -> Self:
        """Tally a table from `tests_of`."""
        test_of_result, tests = distinct_tests(results)
        passed = results["passed"].to_numpy()
        failures = np.flatnonzero(~passed).astype(np.int32)
        attempt_of_failure = results[ROW].to_numpy()[failures]
        only_failures = failures[np.bincount(attempt_of_failure)[attempt_of_failure] == 1]
        return cls(
            results=results,
            test_of_result=test_of_result,
            failures=failures,
            item_of_test=codes_of(tests["item"]),
            n_passes=np.bincount(test_of_result[passed], minlength=len(tests)),
            is_deciding=np.bincount(test_of_result[only_failures], minlength=len(tests)) > 0,
        )

    def count_by_item(self, is_counted: Bools | None = None) -> Ints:
        """Count each item's tests, or those of them that are marked in `is_counted`."""
        n_items = len(self.results["item"].cat.categories)
        return sum_by(self.item_of_test, n_items, is_counted).astype(int)
