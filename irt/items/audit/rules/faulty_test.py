"""The audit's finding `faulty_test`: nobody passes the item, because of the same few tests.

It needs each attempt's result on each of the tests inside an item, such as a program's unit tests.
"""

from collections import Counter
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from irt.arrays import Array, Bools
from irt.data.storage.tests import ROW
from irt.io.ids import codes_of
from irt.items.audit.case import Case
from irt.items.audit.tallies import TestTallies

_LEAST_SUBJECTS = 3
_LEAST_OTHER_TESTS = 3
_MOST_DOUBTED_SHARE = 0.25  # of an item's tests
_OUTPUTS_KEPT = 3


class FaultyTest(NamedTuple):
    """The evidence.

    Attributes:
        tests: The ids of the doubted tests that near misses fail. `find` defines both terms.
        n_attempts: How many near misses there are.
        n_other_tests: How many tests are not doubted.
        text: The wording or the input of the first doubted test, if it is known.
        expected: The output that this test expects, if it is known.
        outputs: The three commonest outputs that near misses gave on it, each with its count.
    """

    tests: tuple[str, ...]
    n_attempts: int
    n_other_tests: int
    text: str | None
    expected: str | None
    outputs: tuple[tuple[str, int], ...]


def find(case: Case) -> dict[int, FaultyTest]:
    """Return the items with a faulty test, by position.

    An item's doubted tests are those that nobody passes or, if there is none, the only test that is
    ever an attempt's sole failure. A near miss is an attempt that fails only doubted tests.
    An item has the finding if all of these hold:

    - No attempt passes all of its tests.
    - At most a quarter of its tests are doubted, and at least three are not.
    - Three subjects or more have a near miss. Near copies, which are subjects whose responses are
      much alike, count once.
    - Not all failures of the near misses are time-outs. Those would only show a hard test.
    """
    tests = case.tests
    if tests is None:
        return {}
    is_doubted = _doubted_tests(tests)
    n_tests = tests.count_by_item()
    n_doubted = tests.count_by_item(is_doubted)
    n_other_tests = n_tests - n_doubted
    is_candidate = (
        ~_is_ever_passed(case, tests)
        & (n_doubted <= _MOST_DOUBTED_SHARE * n_tests)
        & (n_other_tests >= _LEAST_OTHER_TESTS)
    )

    failures = _failures_of_near_misses(case, tests, is_doubted, is_candidate)
    item_of_failure = codes_of(failures["item"])
    original = pd.Series(case.original[codes_of(failures["subject"])])
    n_subjects = original.groupby(item_of_failure).transform("nunique")
    failures = failures[n_subjects.to_numpy() >= _LEAST_SUBJECTS]

    # Plain arrays are far quicker than a frame to slice for each of thousands of items.
    fields = failures.reindex(columns=["test", ROW, "reason", "output", "text", "expected"])
    arrays = {str(name): column.to_numpy(object) for name, column in fields.items()}
    found = {}
    for code, rows in failures.groupby(codes_of(failures["item"])).indices.items():
        item = cast("int", code)
        of_item = {name: array[rows] for name, array in arrays.items()}
        if not all(str(reason).startswith("time-out") for reason in of_item["reason"]):
            found[item] = _evidence(of_item, int(n_other_tests[item]))
    return found


def _doubted_tests(tests: TestTallies) -> Bools:
    is_never_passed = tests.n_passes == 0
    has_none_never_passed = tests.count_by_item(is_never_passed) == 0
    has_one_deciding = tests.count_by_item(tests.is_deciding) == 1
    hangs_on_one_test = has_none_never_passed & has_one_deciding
    return np.asarray(is_never_passed | (tests.is_deciding & hangs_on_one_test[tests.item_of_test]))


def _is_ever_passed(case: Case, tests: TestTallies) -> Bools:
    """Mark the items on which some attempt has results by test, and no failure among them."""
    responses = case.matrix.responses
    attempt_of_result = tests.results[ROW].to_numpy()
    is_flawless = np.zeros(len(responses), bool)
    is_flawless[attempt_of_result] = True
    is_flawless[attempt_of_result[tests.failures]] = False
    return np.bincount(codes_of(responses["item"])[is_flawless], minlength=case.n_items) > 0


def _failures_of_near_misses(
    case: Case, tests: TestTallies, is_doubted: Bools, is_candidate: Bools
) -> pd.DataFrame:
    """Return the rows of `tests.results` on which near misses at candidate items fail."""
    attempt_of_failure = tests.results[ROW].to_numpy()[tests.failures]
    test_of_failure = tests.test_of_result[tests.failures]
    fails_another_test = np.zeros(len(case.matrix.responses), bool)
    fails_another_test[attempt_of_failure[~is_doubted[test_of_failure]]] = True

    is_of_near_miss = ~fails_another_test[attempt_of_failure]
    is_of_candidate = is_candidate[tests.item_of_test[test_of_failure]]
    return tests.results.take(tests.failures[is_of_near_miss & is_of_candidate])


def _evidence(failures: dict[str, Array], n_other_tests: int) -> FaultyTest:
    """Sum up the failures of one item's near misses, which are given column by column."""
    test_ids = tuple(dict.fromkeys(failures["test"]))
    on_first_test = failures["output"][failures["test"] == test_ids[0]]
    outputs = Counter(output for output in on_first_test if isinstance(output, str))
    return FaultyTest(
        tests=test_ids,
        n_attempts=len(set(failures[ROW])),
        n_other_tests=n_other_tests,
        text=_text_or_none(failures["text"][0]),
        expected=_text_or_none(failures["expected"][0]),
        outputs=tuple(outputs.most_common(_OUTPUTS_KEPT)),
    )


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None
