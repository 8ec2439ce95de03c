"""Turns a long table with a row for each unit test into one with a row for each attempt.

An attempt is one trial of a subject at an item, and the columns `KEY` say which. An item's tests
are all those that any attempt at it lists.
"""

import numpy as np
import pandas as pd

from irt.data.columns import KEY
from irt.data.storage.tests import PASSES_BY_DEFAULT, Tests
from irt.errors import IrtError, option
from irt.readers import account
from irt.readers.tables.options import TableOptions
from irt.text.phrases import listing, quoted

# Working columns. No heading of the user's has a NUL.
TEST = "\0test"  # The test's id.
_N_TESTS = "\0tests of the item"


def by_attempt(
    table: pd.DataFrame, place: str, options: TableOptions
) -> tuple[pd.DataFrame, Tests]:
    """Return the attempts, and the single tests of those that have a result for every test.

    An attempt passes if all of its item's tests pass, fails if any fails, and is otherwise
    unobserved. Its score is the share of the item's tests that it passes. It has no score if it is
    unobserved, or if any of its results is blank.

    A harness may stop at the first failure, so an attempt may be *short*: it lists fewer tests than
    the item has. A short attempt that passes all it lists is refused, unless the option `blank`
    says whether it fails or is unobserved. With `blank="fail"`, every short attempt fails.
    """
    table = _one_row_per_test(table, place, options)
    table[_N_TESTS] = table.groupby("item", observed=True)[TEST].transform("nunique")
    by_key = table.groupby(KEY, observed=True)
    n_tests = by_key[_N_TESTS].first()
    n_listed = by_key.size()
    n_passed = by_key["response"].sum()

    passes = n_passed == n_tests
    fails = by_key["response"].min() == 0
    is_short = n_listed < n_tests
    has_blank = by_key["response"].count() < n_listed
    if options.blank is None:
        _refuse_short_passes(is_short & ~fails & ~has_blank, place)
    elif options.blank == "fail":
        fails |= is_short
    is_decided = passes | fails

    attempts = _shared_columns(table)
    attempts["response"] = passes.astype(float).where(is_decided, np.nan)
    attempts["score"] = (n_passed / n_tests).where(is_decided & ~has_blank)
    if "reason" in table:
        failed_tests = table[table["response"] == 0]
        attempts["reason"] = failed_tests.groupby(KEY, observed=True)["reason"].first()

    is_of_whole_attempt = by_key["response"].transform("count") == table[_N_TESTS]
    return attempts.reset_index(), _as_tests(table[is_of_whole_attempt])


def _one_row_per_test(table: pd.DataFrame, place: str, options: TableOptions) -> pd.DataFrame:
    """Give every row a trial, and fold rows that say the same. Rows that clash are refused."""
    table = table.drop(columns="score", errors="ignore").astype({"response": float})
    if not table["response"].dropna().isin((0, 1)).all():
        raise IrtError(
            f"{place}: a test passes or fails, and these are scores. Give {option('threshold')}."
        )
    if "trial" not in table:
        table = _with_repeats_as_trials(table, options)
    table = table.drop_duplicates([*KEY, TEST, "response"]).sort_values(KEY, kind="stable")
    clashes = table[table.duplicated([*KEY, TEST])]
    if len(clashes):
        clash = clashes.iloc[0]
        raise IrtError(
            f"{place}: {quoted(clash['subject'])} has two results on test {quoted(clash[TEST])} of "
            f"{quoted(clash['item'])}. Keep one."
        )
    return table


def _with_repeats_as_trials(table: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    """Put a subject's second row for a test in trial 2, unless only the last row is to count."""
    same_test = ["subject", "item", TEST]
    if options.repeats == "last":
        # Blanks are put first, so that a blank never replaces a result.
        blanks_first = table.sort_values("response", key=pd.notna, kind="stable")
        table = blanks_first.drop_duplicates(same_test, keep="last").sort_index()
    trials = table.groupby(same_test, observed=True).cumcount() + 1
    if trials.max() > 1:
        account.note_sources(trial="rows that repeat a test")
    return table.assign(trial=trials)


def _refuse_short_passes(is_short_pass: "pd.Series[bool]", place: str) -> None:
    if is_short_pass.any():
        subject, item, _trial = is_short_pass.index[int(is_short_pass.argmax())]
        raise IrtError(
            f"{place}: {quoted(subject)} passes every test listed for it on {quoted(item)}, but "
            f"others have more tests there. If a missing test failed, pass "
            f"{option('blank', 'fail')}; to leave such attempts out, "
            f"{option('blank', 'unobserved')}."
        )


def _shared_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return, for each attempt, the user's own columns that never differ between its tests."""
    by_key = table.groupby(KEY, observed=True)
    user_columns = table.columns.difference(
        [*KEY, TEST, _N_TESTS, "response", "reason", PASSES_BY_DEFAULT]
    )
    varying = [name for name in user_columns if by_key[name].nunique().max() > 1]
    if varying:
        account.remark(f"left out {listing(varying)}, which differs between an attempt's tests")
    return by_key[list(user_columns.difference(varying))].first()


def _as_tests(rows: pd.DataFrame) -> Tests:
    tests = rows.filter([*KEY, "reason", PASSES_BY_DEFAULT]).assign(
        test=rows[TEST], passed=rows["response"] == 1
    )
    return Tests.of(tests)
