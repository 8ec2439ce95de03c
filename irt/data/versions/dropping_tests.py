"""Dropping single tests, and grading their items again by the rest."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data.by_test import failure_in_words
from irt.data.columns import PASSED, RUNTIME_ERROR, WRONG_ANSWER
from irt.data.response_matrix import ResponseMatrix, subset, tests_of
from irt.data.storage.responses import in_stored_form
from irt.data.storage.tests import REJECTED, ROW, Tests
from irt.errors import IrtError, notify
from irt.io.labels import TEXT, as_text, natural_key
from irt.text.phrases import count, listing, quoted


def checked_tests(
    matrix: ResponseMatrix, item: str, typed: str, gone: Collection[str] = ()
) -> list[str]:
    """The tests that `3`, `3 | 5` or `3, 5` names, if they can be dropped. Some may be `gone`."""
    tests = tests_of(matrix)
    own = tests[tests["item"] == item]
    known = sorted(own["test"].unique(), key=natural_key)
    if not known:
        raise IrtError(f"The matrix has no result for each test of {item}. Drop the whole item.")
    names = [typed] if typed in known else re.split(r"\s*[|,;]\s*", typed.strip())
    names = [name if name in known else name.removeprefix("'").removesuffix(".0") for name in names]
    if unknown := [name for name in names if name not in (*known, *gone)]:
        raise IrtError(
            f"{item} has no test {quoted(unknown[0])}. Its tests are {listing(known, 12)}."
        )
    if set(known) <= set(names):
        raise IrtError(f"That would leave {item} with no test. Drop the whole item.")
    shares = own.groupby(ROW)["passed"].mean()
    responses = matrix.responses["response"][shares.index]
    if n_odd := int((~np.isclose(responses, shares) & (responses != (shares == 1))).sum()):
        raise IrtError(
            f"No test of {item} can be dropped: its tests do not give back {n_odd:,} of its "
            f"{count(len(shares), 'response')}. Drop the item, or grade it again."
        )
    return [name for name in dict.fromkeys(names) if name in known]


def without_tests(matrix: ResponseMatrix, dropped: Collection[tuple[str, str]]) -> ResponseMatrix:
    """`dropped` has pairs of item and test."""
    if not dropped:
        return matrix
    tests, responses, items = (
        tests_of(matrix),
        matrix.responses.copy(),
        {item for item, _ in dropped},
    )
    own = tests[tests["item"].isin(items)]
    is_gone = pd.MultiIndex.from_frame(own[["item", "test"]]).isin(list(dropped))
    left = own[~is_gone & own[ROW].isin(own.loc[is_gone, ROW])]
    shares = left.groupby(ROW)["passed"].mean()
    is_scored = "score" not in responses and responses["response"].dtype.kind == "f"
    responses.loc[shares.index, "response"] = (shares if is_scored else shares == 1).astype(
        responses["response"].dtype
    )
    if "score" in responses:
        responses.loc[shares.index, "score"] = shares
    first_failures = own[~own["passed"]].drop_duplicates(ROW)
    stale = first_failures.loc[first_failures.index.isin(own.index[is_gone]), ROW]
    for name, values in _explained(left, pd.Index(stale)).items():
        if name in responses:
            responses[name] = as_text(responses[name])
            responses.loc[values.index, name] = values
    is_unknown = _cannot_be_regraded(matrix, items)
    if is_unknown.any():
        notify(
            f"Left unobserved: {count(is_unknown.sum(), 'response')} of "
            f"{listing(responses['subject'][is_unknown].unique(), 3)}, whose failures have no "
            "result for each test."
        )
    kept = Tests.of(tests.drop(index=own.index[is_gone]))
    revised = replace(matrix, responses=in_stored_form(responses), _tests=kept)
    return subset(revised, responses=~is_unknown.to_numpy())


def _cannot_be_regraded(matrix: ResponseMatrix, items: Collection[str]) -> "pd.Series[bool]":
    """The responses to these items that must go.

    A failure with no list of tests may have been on the dropped test alone. Where most of a
    subject's failures have none, its passes on these items go too, since keeping them alone would
    lift its accuracy.
    """
    responses = matrix.responses
    tests = tests_of(matrix)
    has_list = responses.index.isin(tests[ROW])
    is_failure = responses["response"] < 1
    if "score" in responses:  # An attempt that passed no test fails whichever is dropped.
        is_failure &= responses["score"] != 0
    elif responses["response"].dtype.kind == "f":
        is_failure &= responses["response"] != 0
    is_failure &= responses["item"].isin([*items, *tests["item"].unique()])
    is_opaque = is_failure & ~has_list

    by_subject = responses["subject"]
    n_opaque = is_opaque.groupby(by_subject, observed=True).transform("sum")
    n_failures = is_failure.groupby(by_subject, observed=True).transform("sum")
    is_mostly_opaque = n_opaque > n_failures / 2
    return responses["item"].isin(items) & (is_opaque | is_mostly_opaque)


def _explained(left: pd.DataFrame, attempts: "pd.Index[int]") -> pd.DataFrame:
    """The `status` and `reason` of attempts whose first failure was dropped."""
    first = left[~left["passed"]].drop_duplicates(ROW).set_index(ROW)
    why = as_text(first.get("reason", pd.Series(None, first.index, TEXT)))
    is_wrong = why.isna() | why.isin([WRONG_ANSWER, REJECTED])
    found = pd.DataFrame(
        {
            "status": is_wrong.map({True: WRONG_ANSWER, False: RUNTIME_ERROR}).astype(TEXT),
            "reason": "test " + as_text(first["test"]) + ": " + failure_in_words(first),
        }
    )
    return found.reindex(attempts).fillna({"status": PASSED})
