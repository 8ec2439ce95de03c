"""Tables with a row for each test of each attempt."""

import numpy as np
import pandas as pd

from irt.data.columns import KEY
from irt.data.storage.tests import Tests
from irt.errors import IrtError, option
from irt.readers import account
from irt.readers.tables.options import TableOptions
from irt.text.phrases import listing, quoted

TEST = "\0test"  # which no heading of the user's can be
_N_TESTS = "\0tests of the item"


def by_attempt(
    table: pd.DataFrame, place: str, options: TableOptions
) -> tuple[pd.DataFrame, Tests]:
    """An attempt passes if all of its item's tests do, and its score is the share that pass."""
    table = _one_row_per_test(table, place, options)
    table[_N_TESTS] = table.groupby("item", observed=True)[TEST].transform("nunique")
    grouped = table.groupby(KEY, observed=True)
    n_tests = grouped[_N_TESTS].first()
    n_passed = grouped["response"].sum()
    has_failure = grouped["response"].min() == 0
    is_short = grouped.size() < n_tests
    has_blank = grouped["response"].count() < grouped.size()
    if options.blank is None:
        _refuse_short_passes(is_short & ~has_failure & ~has_blank, place)
    is_decided = has_failure | (n_passed == n_tests) | (is_short & (options.blank == "fail"))

    attempts = _shared_columns(table).assign(
        response=(n_passed == n_tests).astype(float).where(is_decided, np.nan),
        score=(n_passed / n_tests).where(is_decided & ~has_blank),
    )
    tests = table[grouped["response"].transform("count") == table[_N_TESTS]]
    tests = tests.filter([*KEY, "reason"]).assign(test=tests[TEST], passed=tests["response"] == 1)
    if "reason" in table:
        failures = table[table["response"] == 0]
        attempts["reason"] = failures.groupby(KEY, observed=True)["reason"].first()
    return attempts.reset_index(), Tests.of(tests)


def _one_row_per_test(table: pd.DataFrame, place: str, options: TableOptions) -> pd.DataFrame:
    table = table.drop(columns="score", errors="ignore").astype({"response": float})
    if not table["response"].dropna().isin((0, 1)).all():
        raise IrtError(
            f"{place}: a test passes or fails, and these are scores. Give {option('threshold')}."
        )
    if "trial" not in table:
        if options.repeats == "last":
            table = table.drop_duplicates([*KEY[:2], TEST], keep="last")
        table = table.assign(trial=table.groupby([*KEY[:2], TEST], observed=True).cumcount() + 1)
        if table["trial"].max() > 1:
            account.note_sources(trial="rows that repeat a test")
    table = table.drop_duplicates([*KEY, TEST, "response"]).sort_values(KEY, kind="stable")
    if len(twice := table[table.duplicated([*KEY, TEST])]):
        subject, item, test = (quoted(twice[name].iloc[0]) for name in (*KEY[:2], TEST))
        raise IrtError(f"{place}: {subject} has two results on test {test} of {item}. Keep one.")
    return table


def _refuse_short_passes(is_doubtful: "pd.Series[bool]", place: str) -> None:
    if is_doubtful.any():
        subject, item, _ = is_doubtful.index[int(is_doubtful.argmax())]
        raise IrtError(
            f"{place}: {quoted(subject)} passes every test listed for it on {quoted(item)}, but "
            f"others have more tests there. If a missing test failed, pass "
            f"{option('blank', 'fail')}; to leave such attempts out, "
            f"{option('blank', 'unobserved')}."
        )


def _shared_columns(table: pd.DataFrame) -> pd.DataFrame:
    """By attempt, the user's columns on which all of its tests agree."""
    grouped = table.groupby(KEY, observed=True)
    others = table.columns.difference([*KEY, TEST, "response", "reason", _N_TESTS])
    varying = [name for name in others if grouped[name].nunique().max() > 1]
    if varying:
        account.remark(f"left out {listing(varying)}, which differs between an attempt's tests")
    return grouped[list(others.difference(varying))].first()
