"""The tests that one subject alone fails, which point to a weakness of its own."""

import numpy as np
import pandas as pd

from irt.arrays import Ints
from irt.data import ResponseMatrix
from irt.data.by_test import distinct_tests, failure_in_words
from irt.data.contents import tests_of
from irt.io.ids import TEXT, codes_of

LEAST_SUBJECTS_ON_TEST = 3  # for a failure by one of them to stand out


def lone_failures(matrix: ResponseMatrix) -> pd.DataFrame:
    """Find the tests that just one subject ever fails, of three or more that ran them.

    There is a row for each `subject` and `item`, with the list of those `tests`, and `how` the
    first of them that has a recorded reason or output fails.
    """
    results = tests_of(matrix)
    test_of_result, tests = distinct_tests(results)
    subject_of_result = codes_of(results["subject"])
    is_failure = ~results["passed"].to_numpy()
    shape = (len(tests), len(matrix.subjects))
    n_ran = _count_subjects(test_of_result, subject_of_result, shape)
    n_failed = _count_subjects(test_of_result[is_failure], subject_of_result[is_failure], shape)
    is_failed_by_one = (n_failed == 1) & (n_ran >= LEAST_SUBJECTS_ON_TEST)

    ids = ["subject", "item", "test"]
    lone = results[is_failure & is_failed_by_one[test_of_result]]
    lone = lone.assign(how=failure_in_words(lone)).drop_duplicates(ids)
    by_cell = lone.astype(dict.fromkeys(ids, TEXT)).groupby(["subject", "item"])
    table: pd.DataFrame = by_cell.agg(tests=("test", list), how=("how", "first"))
    return table.reset_index()


def _count_subjects(tests: Ints, subjects: Ints, shape: tuple[int, int]) -> Ints:
    """Count the distinct subjects that occur with each test, in pairs of positions."""
    n_tests, n_subjects = shape
    distinct_pairs = pd.unique(tests * np.int64(n_subjects) + subjects)
    return np.bincount(distinct_pairs // n_subjects, minlength=n_tests)
