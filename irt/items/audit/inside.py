"""What the tests inside an item say of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints, positions, sum_by
from irt.data.by_test import distinct_tests
from irt.data.columns import WRONG_ANSWER
from irt.data.storage.tests import REJECTED, REORDERED, ROW
from irt.io.labels import codes_of
from irt.items.audit.findings import FaultyTests, Finding, SeveralOutputs

if TYPE_CHECKING:
    from irt.items.audit.case import Case

_LEAST_SUBJECTS, _LEAST_OTHER_TESTS = 3, 3
_MOST_FAULTY = 0.25  # of an item's tests
_ALLOWS_ANY = (
    r"\b(?:print|output|return)\s+any\b"
    r"|\bany\b[^.]{0,60}\b(?:is|are|will\s+be|would\s+be)\s+(?:accepted|acceptable)"
    r"|\b(?:print|output|return)[^.]{0,60}\bin\s+(?:any|arbitrary)\s+order"
)


@dataclass(frozen=True, eq=False)
class TestTallies:
    """Of a table from `tests_of`. Its arrays are by distinct test, unless they say otherwise."""

    rows: pd.DataFrame

    @cached_property
    def _distinct(self) -> tuple[Ints, pd.DataFrame]:
        return distinct_tests(self.rows)

    @property
    def codes(self) -> Ints:
        """By row."""
        return self._distinct[0]

    @property
    def tests(self) -> pd.DataFrame:
        return self._distinct[1]

    @cached_property
    def failed(self) -> Ints:
        """The rows that are failures."""
        return np.flatnonzero(~self.rows["passed"].to_numpy()).astype(np.int32)

    @cached_property
    def n_passes(self) -> Ints:
        return np.bincount(self.codes[self.rows["passed"].to_numpy()], minlength=len(self.tests))

    @cached_property
    def decides(self) -> Bools:
        """Whether it is ever an attempt's only failure."""
        alone = self.failed[self.failures_of_attempt(self.failed) == 1]
        return np.bincount(self.codes[alone], minlength=len(self.tests)) > 0

    def failures_of_attempt(self, failures: Ints) -> Ints:
        """For each of these rows, how many of them its attempt has."""
        attempts = self.rows[ROW].to_numpy()[failures]
        return np.bincount(attempts)[attempts]

    def by_item(self, values: Bools | None = None) -> Ints:
        n_items = len(self.rows["item"].cat.categories)
        return sum_by(codes_of(self.tests["item"]), n_items, values).astype(int)


def faulty_test(case: "Case") -> Iterator[Finding]:
    """No attempt passes the item, and several pass all but the same few tests.

    Those are the tests that nobody passes or, if there is none, the only one that is ever failed
    alone. A test on which they all run out of time is a hard one.
    """
    if not (tallies := case.tests):
        return
    rows, item_of = tallies.rows, codes_of(tallies.tests["item"])
    is_doubted = tallies.n_passes == 0
    is_doubted |= (
        tallies.decides
        & ((tallies.by_item(is_doubted) == 0) & (tallies.by_item(tallies.decides) == 1))[item_of]
    )
    n_tests, n_doubted = tallies.by_item(), tallies.by_item(is_doubted)
    is_open = (n_tests - n_doubted >= _LEAST_OTHER_TESTS) & (n_doubted <= _MOST_FAULTY * n_tests)
    attempt, failed = rows[ROW].to_numpy(), tallies.failed
    has_failed, is_far, is_clean = np.zeros((3, len(case.matrix.responses)), bool)
    has_failed[attempt[failed]] = is_clean[attempt] = True
    is_far[attempt[failed[~is_doubted[tallies.codes[failed]]]]] = True
    is_open[codes_of(case.matrix.responses["item"])[is_clean & ~has_failed]] = False
    failed = failed[~is_far[attempt[failed]]]
    near = rows.take(failed[is_open[codes_of(rows["item"])[failed]]])
    near = near.assign(
        original=case.original[codes_of(near["subject"])], code=codes_of(near["item"])
    )
    near = near[near.groupby("code")["original"].transform("nunique") >= _LEAST_SUBJECTS]
    fields = near.reindex(columns=["test", ROW, "reason", "output", "text", "expected"])
    columns = {name: column.to_numpy(object) for name, column in fields.items()}
    for code, own in near.groupby("code").indices.items():
        tests, attempts, reasons, outputs, texts, expected = (one[own] for one in columns.values())
        if not all(str(reason).startswith("time-out") for reason in reasons):
            item, names = cast("int", code), tuple(dict.fromkeys(tests))
            given = Counter(one for one in outputs[tests == names[0]] if isinstance(one, str))
            text, wanted = (
                one[0] if isinstance(one[0], str) else None for one in (texts, expected)
            )
            n_others = int(n_tests[item] - n_doubted[item])
            detail = FaultyTests(
                names, len(set(attempts)), n_others, text, wanted, given.most_common(3)
            )
            yield Finding(item, "faulty_test", detail)


def several_outputs(case: "Case") -> Iterator[Finding]:
    """Some attempts give a wrong answer, no checker judged them, and one of these holds.

    The statement allows a choice. Strong subjects mostly fail, and give the expected words in
    another order. They give the expected shape, and nobody passes where that is a surprise, or a
    reference solution is rejected too.
    """
    items, responses = case.matrix.items, case.matrix.responses
    if "status" not in responses:
        return
    n_alike, n_reordered, is_checked = _like_outputs(case)
    is_wrong = responses.get("status", pd.Series("", responses.index)) == WRONG_ANSWER
    is_open = (
        np.bincount(codes_of(responses["item"])[is_wrong], minlength=len(items)) > 0
    ) & ~is_checked
    is_allowed, n_rejected = np.zeros(len(items), bool), np.zeros(len(items), int)
    if "text" in items:
        texts = items["text"][is_open].fillna("")
        is_allowed[is_open] = texts.str.contains(_ALLOWS_ANY, case=False)
    if case.references is not None:
        n_rejected = case.references["n_rejected"].to_numpy()
    is_odd = (n_rejected > 0) | ((case.cells.solve_rate == 0) & case.surprise.is_surprising)
    by_outputs = (n_reordered >= 2) | ((n_alike >= _LEAST_SUBJECTS) & is_odd)
    for item in positions(is_open & (is_allowed | (by_outputs & (case.strongest.rate <= 0.5)))):
        detail = SeveralOutputs(
            int(n_alike[item]),
            int(n_reordered[item]),
            bool(is_allowed[item]),
            int(n_rejected[item]),
        )
        yield Finding(item, "several_outputs", detail)


def _like_outputs(case: "Case") -> tuple[Ints, Ints, Bools]:
    """By item: how many of the stronger half fail only by outputs of the expected shape; how many
    mostly by its words in another order; and whether a checker judged it.
    """
    n_items = len(case.matrix.items)
    counts, is_checked = np.zeros((2, n_items), int), np.zeros(n_items, bool)
    if case.tests and "reason" in (rows := case.tests.rows):
        is_checked[codes_of(rows["item"])[rows["reason"] == REJECTED]] = True
    if case.tests and "resemblance" in rows:
        failed = rows.take(case.tests.failed)
        is_kept = (
            failed["reason"].notna()
            & (case.strength >= np.nanmedian(case.strength))[codes_of(failed["subject"])]
        )
        failed = failed[is_kept]
        marks = pd.DataFrame(
            {
                "alike": failed["resemblance"].notna(),
                "reordered": failed["resemblance"] == REORDERED,
            }
        )
        shares = marks.groupby(failed[ROW]).mean()
        attempts = case.matrix.responses.take(shares.index.to_numpy())
        pairs = pd.DataFrame(
            {
                "item": codes_of(attempts["item"]),
                "who": case.original[codes_of(attempts["subject"])],
            }
        )
        for own, applies in zip(
            counts, (shares["alike"] >= 0.9, shares["reordered"] > 0.5), strict=True
        ):
            own += np.bincount(
                pairs[applies.to_numpy()].drop_duplicates()["item"], minlength=n_items
            )
    return counts[0], counts[1], is_checked
