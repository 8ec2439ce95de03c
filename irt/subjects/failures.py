"""Why subjects fail: by kind, by the tests that one alone fails, and since a baseline."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.by_test import distinct_tests, failure_in_words
from irt.data.columns import COMPILE_ERROR, RUNTIME_ERROR, TIER, WRONG_ANSWER
from irt.data.columns.naming import display_names
from irt.data.columns.protection import protected_items
from irt.data.response_matrix import tests_of
from irt.data.storage.tests import ROW
from irt.errors import IrtError
from irt.io.labels import TEXT, as_text, codes_of
from irt.present.tables import Table, columns
from irt.present.tables.columns import ITEM, WHOLE
from irt.subjects.slices import UNLABELLED, labels_in_order
from irt.text.phrases import one_line, shortened

KINDS = ("did not compile", "timed out", "crashed", "one test short", "wrong answer")
_UNKNOWN = "not known"
_LEAST_TESTS = 3  # for one test short to mean a near miss
_LEAST_SUBJECTS = 3
_LEAST_EXPLAINED = 3


class Causes(NamedTuple):
    by_item: dict[str, str]
    summary: str


NO_CAUSES = Causes({}, "")


def failed_attempts(matrix: ResponseMatrix) -> pd.DataFrame:
    """Each one's `subject`, `item`, `status`, `kind`, `reason` and first failed `test`."""
    responses, tests = matrix.responses, tests_of(matrix)
    failed = responses[responses["response"] < 1].reindex(
        columns=["subject", "item", "status", "reason"]
    )
    status, reason = as_text(failed["status"]), as_text(failed["reason"])
    wrong = tests[~tests["passed"]]
    n_tests, n_wrong = (
        np.bincount(one[ROW], minlength=len(responses))[failed.index] for one in (tests, wrong)
    )
    has_several = pd.Series(n_tests > 1, failed.index)  # One test says no more than the result.
    applies = [
        status == COMPILE_ERROR,
        reason.fillna("").str.contains(
            r"^(?:test \d+(?: of \d+)?: )?(?:\w+_)?time-?out", case=False
        ),
        status == RUNTIME_ERROR,
        (n_wrong == 1) & (n_tests >= _LEAST_TESTS),
        (status == WRONG_ANSWER) | ((n_wrong > 0) & has_several),
    ]
    first = wrong.drop_duplicates(ROW).set_index(ROW)
    return failed.assign(
        kind=np.select([np.asarray(one, bool) for one in applies], KINDS, _UNKNOWN),
        reason=reason.fillna(failure_in_words(first)),
        test=as_text(first["test"]).reindex(failed.index).where(has_several),
    )


def kinds_table(matrix: ResponseMatrix) -> Table:
    failed = (
        failed_attempts(matrix) if "status" in matrix.responses or len(tests_of(matrix)) else None
    )
    if failed is None or (failed["kind"] == _UNKNOWN).all():
        raise IrtError("These results do not say how any attempt failed.")
    tiers = labels_in_order(matrix, TIER)
    parts = {"all": failed}
    if len(tiers) > 1:
        tier = matrix.items[TIER].fillna(UNLABELLED).to_numpy()[codes_of(failed["item"])]
        parts |= {name: failed[tier == name] for name in (*tiers, UNLABELLED)}
    kinds = [kind for kind in (*KINDS, _UNKNOWN) if (failed["kind"] == kind).any()]
    frame = pd.concat(
        pd.crosstab(as_text(own["subject"]), own["kind"])
        .reindex(columns=kinds, fill_value=0)
        .assign(tier=name)
        for name, own in parts.items()
        if len(own)
    )
    frame["failures"] = frame[kinds].sum(axis=1)
    shown = [
        columns.subject(display_names(matrix.subjects)),
        *[columns.words(TIER)] * (len(parts) > 1),
        *(columns.figure(name, name, WHOLE) for name in ("failures", *kinds)),
    ]
    lead = "A failure counts under the first kind that fits. Search for a subject for its tiers."
    note = "Where a grader gives no reason, a time-out counts as a crash."
    return Table("Failures by kind", frame, shown, [lead], [note] * ("crashed" in kinds))


def lone_failures_table(matrix: ResponseMatrix) -> Table:
    tests = tests_of(matrix)
    codes, n_subjects = distinct_tests(tests)[0], len(matrix.subjects)
    pairs, is_wrong = (
        codes * np.int64(n_subjects) + codes_of(tests["subject"]),
        ~tests["passed"].to_numpy(),
    )
    n_ran, n_failed = (
        np.bincount(pd.unique(own) // n_subjects, minlength=codes.max(initial=0) + 1)
        for own in (pairs, pairs[is_wrong])
    )
    alone = tests[is_wrong & ((n_failed == 1) & (n_ran >= _LEAST_SUBJECTS))[codes]]
    alone = alone.assign(how=failure_in_words(alone)).drop_duplicates(["subject", "item", "test"])
    alone = alone.astype(dict.fromkeys(("subject", "item", "test"), TEXT))
    frame = (
        alone.groupby(["subject", "item"])
        .agg(tests=("test", list), how=("how", "first"))
        .reset_index()
    )
    shown = [
        columns.subject(display_names(matrix.subjects)),
        ITEM,
        columns.words("tests"),
        columns.words("how", "how the first fails"),
    ]
    lead = f"Tests that one subject alone fails, of {_LEAST_SUBJECTS} or more that ran them"
    return Table("Lone failures", frame, shown, [lead + (":" if len(frame) else ": none.")])


def causes_of(matrix: ResponseMatrix, subject: str, items: list[str]) -> Causes:
    """Of a subject's failures on these items. If protected, only the kind and the test's id."""
    if not items or not (len(tests_of(matrix)) or {"status", "reason"} & set(matrix.responses)):
        return NO_CAUSES
    failed = failed_attempts(matrix)
    failed = failed[(failed["subject"] == subject) & failed["item"].isin(items)].drop_duplicates(
        "item"
    )
    reason = failed["reason"].mask(
        protected_items(matrix.items, matrix.benchmark)[codes_of(failed["item"])]
    )
    kind, test = (
        failed["kind"].replace({_UNKNOWN: None, "one test short": WRONG_ANSWER}).astype(TEXT),
        "test " + failed["test"],
    )
    is_placed = reason.fillna("").str.match(r"test \d+[ :]")
    said = (
        reason.fillna(kind).map(lambda text: shortened(one_line(text), 100), "ignore").astype(TEXT)
    )
    said = (test.mask(is_placed) + ": ").fillna("") + said
    shared = (  # from the most telling
        reason.str.extract(r"\b(\w+(?:Error|Exception))\b", expand=False),
        test.mask(failed["test"].fillna("").str.isdigit()),  # A number is each item's own.
        # Where no status is recorded, every failure is a wrong answer.
        kind.mask((kind == WRONG_ANSWER) & failed["status"].isna()),
        reason,
    )
    summary = ""
    for counts in (one.value_counts() for one in shared):
        if (
            not summary
            and len(counts)
            and counts.iloc[0] >= max(_LEAST_EXPLAINED, len(items) // 2 + 1)
        ):
            cause, n = shortened(one_line(str(counts.index[0])), 100), counts.iloc[0]
            summary = f"One cause explains {n:,} of {len(items):,} newly failed: {cause}."
    return Causes(dict(said.set_axis(as_text(failed["item"])).dropna()), summary)
