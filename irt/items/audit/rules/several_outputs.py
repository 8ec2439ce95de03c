"""The finding `several_outputs`: a problem has several right outputs, and its tests take one.

Such a problem needs a checker: a program that judges an output, in place of comparing it with the
expected one. A wrong output *resembles* the expected one if it has the same words in another order,
or the same shape, which means other words but as many on each line. The grader records which.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints, positions
from irt.data.columns import WRONG_ANSWER
from irt.data.storage.tests import REJECTED, REORDERED, ROW
from irt.io.ids import codes_of
from irt.items.audit.case import Case

_MOST_RATE_OF_STRONGEST = 0.5
_LEAST_SUBJECTS_REORDERED = 2
_LEAST_SUBJECTS_ALIKE = 3
# Shares of an attempt's failed tests.
_NEARLY_ALL = 0.9
_MAJORITY = 0.5

_ALLOWS_A_CHOICE = (
    r"\b(?:print|output|return)\s+any\b"  # print any of them
    r"|\bany\b[^.]{0,60}\b(?:is|are|will\s+be|would\s+be)\s+(?:accepted|acceptable)"
    r"|\b(?:print|output|return)[^.]{0,60}\bin\s+(?:any|arbitrary)\s+order"
)


class SeveralOutputs(NamedTuple):
    """The evidence.

    Subjects (models or agents) are those of the stronger half, and any whose responses are near
    copies of one another count once. An attempt's failures are the first few tests that it failed,
    since the grader describes only those.

    Attributes:
        n_alike: The subjects with an attempt at least 90% of whose failures resemble the expected
            output.
        n_reordered: The subjects with an attempt most of whose failures give its words reordered.
        is_allowed: Whether the problem's statement allows a choice, in words like "print any".
        n_rejected: The reference solutions that gave another output than the expected one.
    """

    n_alike: int
    n_reordered: int
    is_allowed: bool
    n_rejected: int


def find(case: Case) -> dict[int, SeveralOutputs]:
    """Return the items that may have several right outputs, by position.

    Some attempt's `status` must be a wrong answer, and no checker may have rejected an output on
    the item. Then it is enough that the statement allows a choice. Otherwise the strongest quarter
    of the subjects must have run it and pass at most half of their attempts, and one of these must
    hold:

    - `n_reordered` is 2 or more.
    - `n_alike` is 3 or more, and either a reference solution is rejected too, or nobody passes and
      the strongest would seldom do so badly on a flawless item of this benchmark.
    """
    if "status" not in case.matrix.responses:
        return {}
    is_candidate = _has_wrong_answer(case) & ~_has_checker(case)
    is_allowed = _statement_allows_a_choice(case, is_candidate)
    n_alike, n_reordered = _count_resembling_subjects(case)
    n_rejected = np.zeros(case.n_items, int)
    if case.references is not None:
        n_rejected = case.references["n_rejected"].to_numpy()

    is_oddly_unsolved = (case.cells.solve_rate == 0) & case.surprise.is_unusual
    by_shape = (n_alike >= _LEAST_SUBJECTS_ALIKE) & ((n_rejected > 0) | is_oddly_unsolved)
    by_order = n_reordered >= _LEAST_SUBJECTS_REORDERED
    by_outputs = (by_order | by_shape) & (case.strongest.rate <= _MOST_RATE_OF_STRONGEST)
    return {
        item: SeveralOutputs(
            n_alike=int(n_alike[item]),
            n_reordered=int(n_reordered[item]),
            is_allowed=bool(is_allowed[item]),
            n_rejected=int(n_rejected[item]),
        )
        for item in positions(is_candidate & (is_allowed | by_outputs))
    }


def _has_wrong_answer(case: Case) -> Bools:
    responses = case.matrix.responses
    items = codes_of(responses["item"])[responses["status"] == WRONG_ANSWER]
    return np.bincount(items, minlength=case.n_items) > 0


def _has_checker(case: Case) -> Bools:
    """Mark the items on which a checker is seen to have rejected an output."""
    has_checker = np.zeros(case.n_items, bool)
    if case.tests is not None and "reason" in case.tests.results:
        results = case.tests.results
        has_checker[codes_of(results["item"])[results["reason"] == REJECTED]] = True
    return has_checker


def _statement_allows_a_choice(case: Case, is_candidate: Bools) -> Bools:
    """Search the statements of the candidates alone, since the search is slow."""
    is_allowed = np.zeros(case.n_items, bool)
    if "text" in case.matrix.items:
        statements = case.matrix.items["text"][is_candidate].fillna("")
        is_allowed[is_candidate] = statements.str.contains(_ALLOWS_A_CHOICE, case=False)
    return is_allowed


def _count_resembling_subjects(case: Case) -> tuple[Ints, Ints]:
    """Return `n_alike` and `n_reordered` for each item."""
    if case.tests is None or "resemblance" not in case.tests.results:
        return np.zeros(case.n_items, int), np.zeros(case.n_items, int)
    failures = case.tests.results.take(case.tests.failures)
    is_strong = case.strength >= np.nanmedian(case.strength)
    # The grader describes only an attempt's first few failures, and those have a reason.
    failures = failures[failures["reason"].notna() & is_strong[codes_of(failures["subject"])]]

    resemblance = failures["resemblance"]
    share_alike = resemblance.notna().groupby(failures[ROW]).mean()
    share_reordered = (resemblance == REORDERED).groupby(failures[ROW]).mean()
    alike_attempts = share_alike.index[share_alike >= _NEARLY_ALL].to_numpy()
    reordered_attempts = share_reordered.index[share_reordered > _MAJORITY].to_numpy()
    return _count_subjects(case, alike_attempts), _count_subjects(case, reordered_attempts)


def _count_subjects(case: Case, attempts: Ints) -> Ints:
    """Count, for each item, the distinct subjects among the responses at these positions."""
    responses = case.matrix.responses
    pairs = pd.DataFrame(
        {
            "item": codes_of(responses["item"])[attempts],
            "original": case.original[codes_of(responses["subject"])[attempts]],
        }
    )
    return np.bincount(pairs.drop_duplicates()["item"], minlength=case.n_items)
