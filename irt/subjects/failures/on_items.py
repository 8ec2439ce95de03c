"""Why one subject failed some items, as a comparison says of those that it newly fails."""

from typing import NamedTuple

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import WRONG_ANSWER
from irt.data.protection import protected_items
from irt.io.ids import codes_of
from irt.subjects.failures.causes import PRINTED_NOTHING, UNKNOWN, failed_attempts, records_causes

_LEAST_EXPLAINED = 3  # items, for their cause to count as shared
_EXCEPTION_NAME = r"\b(\w+(?:Error|Exception))\b"


class Cause(NamedTuple):
    """Why a subject failed one item.

    Attributes:
        reason: The grader's reason or, if there is none or it is protected, the failure's cause.
        test: The id of the first failed test, if the item has several.
    """

    reason: str
    test: str | None


class SharedCause(NamedTuple):
    """One cause behind most of a subject's failures.

    Attributes:
        cause: The name of an exception, the id of a test, one of `causes.CAUSES`, or a reason.
        is_test: Whether it is the id of a test.
        n_explained: The items that failed by it.
        n_items: The items that were asked about.
    """

    cause: str
    is_test: bool
    n_explained: int
    n_items: int


class Causes(NamedTuple):
    """Why a subject failed some items.

    Attributes:
        by_item: The cause for each, where it is known.
        shared: Any one cause that is behind most of them.
        counts: How many have each of `causes.CAUSES`, commonest first, where it is known.
    """

    by_item: dict[str, Cause]
    shared: SharedCause | None
    counts: dict[str, int]


NO_CAUSES = Causes({}, None, {})


def causes_of(matrix: ResponseMatrix, subject: str, items: list[str]) -> Causes:
    """Find why a subject failed these items, from its first failed attempt on each.

    A protected item is one whose text must not be shared. A reason may quote that text, so for such
    an item only the cause and the test's id are used. A wrong answer is left unsaid if nothing more
    is known of it, since that is what a failure is taken for anyway.
    """
    if not items or not records_causes(matrix):
        return NO_CAUSES
    failed = failed_attempts(matrix)
    failed = failed[(failed["subject"] == subject) & failed["item"].isin(items)]
    failed = failed.drop_duplicates("item")
    is_protected = protected_items(matrix.items, matrix.benchmark)[codes_of(failed["item"])]
    has_no_details = failed["status"].isna() & failed["test"].isna()
    says_nothing = (failed["cause"] == UNKNOWN) | (
        (failed["cause"] == WRONG_ANSWER) & has_no_details
    )
    counts = failed["cause"][failed["cause"] != UNKNOWN].value_counts()
    failed = failed.assign(
        reason=failed["reason"].mask(is_protected | (failed["cause"] == PRINTED_NOTHING)),
        cause=failed["cause"].mask(says_nothing),
    )

    by_item = {}
    reasons = failed["reason"].fillna(failed["cause"])
    for item, reason, test in zip(failed["item"], reasons, failed["test"], strict=True):
        if isinstance(reason, str):
            by_item[item] = Cause(reason, test if isinstance(test, str) else None)
    return Causes(
        by_item, _shared_cause(failed, len(items)), dict(zip(counts.index, counts, strict=True))
    )


def _shared_cause(failed: pd.DataFrame, n_items: int) -> SharedCause | None:
    """Return the most telling cause that explains over half of the items, and at least three.

    An exception's name tells most, then a test's id that is no mere number, then any cause but
    a wrong answer, and then a whole reason. Answers can be wrong for any number of causes.
    """
    # Test 3 of one item has nothing to do with test 3 of another.
    is_numbered = failed["test"].fillna("").str.isdigit()
    most_telling_first = {
        "exception": failed["reason"].str.extract(_EXCEPTION_NAME, expand=False),
        "test": failed["test"].mask(is_numbered),
        "cause": failed["cause"].mask(failed["cause"] == WRONG_ANSWER),
        "reason": failed["reason"].mask(failed["reason"] == WRONG_ANSWER),
    }
    for source, causes in most_telling_first.items():
        for cause, n_explained in causes.value_counts().head(1).items():
            if n_explained >= _LEAST_EXPLAINED and n_explained > n_items / 2:
                return SharedCause(str(cause), source == "test", int(n_explained), n_items)
    return None
