"""Tables with a row for each test of each attempt."""

import numpy as np
import pandas as pd

from irt.errors import IrtError, notify, option
from irt.matrix.columns import KEY
from irt.matrix.storage.tests import Tests
from irt.text.phrases import count, listing, quoted

TEST = "\0test"  # which no heading of the user's can be


def by_attempt(table: pd.DataFrame, place: str) -> tuple[pd.DataFrame, Tests]:
    """An attempt passes if all of its tests do, and its score is the share that pass."""
    table = table.drop(columns="score", errors="ignore").astype({"response": float})
    if not table["response"].dropna().isin((0, 1)).all():
        raise IrtError(
            f"{place}: a test passes or fails, and these are scores. Give {option('threshold')}."
        )
    if "trial" not in table:
        table["trial"] = table.groupby([*KEY[:2], TEST], observed=True).cumcount() + 1
        if table["trial"].max() > 1:
            notify(f"{place}: took rows that repeat a test as further trials, in the order given.")
    table = table.drop_duplicates([*KEY, TEST, "response"]).sort_values(KEY, kind="stable")
    if len(twice := table[table.duplicated([*KEY, TEST])]):
        subject, item, test = (quoted(twice[name].iloc[0]) for name in (*KEY[:2], TEST))
        raise IrtError(f"{place}: {subject} has two results on test {test} of {item}. Keep one.")
    grouped = table.groupby(KEY, observed=True)
    n_tests = table.groupby("item", observed=True)[TEST].transform("nunique")
    if (
        n_short := table.loc[grouped[TEST].transform("size") < n_tests, KEY]
        .drop_duplicates()
        .shape[0]
    ):
        notify(
            f"{place}: judged {count(n_short, 'attempt')} by fewer tests than others on the item."
        )
    is_whole = grouped["response"].count() == grouped.size()
    own = table.columns.difference([*KEY, TEST, "response", "reason"])
    if varying := [name for name in own if grouped[name].nunique().max() > 1]:
        notify(f"{place}: left out {listing(varying)}, which differs between an attempt's tests.")
    worst = grouped["response"].min()
    attempts = (
        grouped[list(own.difference(varying))]
        .first()
        .assign(
            response=worst.where(is_whole | (worst == 0), np.nan),
            score=grouped["response"].mean().where(is_whole),
        )
    )
    tests = table[grouped["response"].transform("count") == grouped[TEST].transform("size")]
    tests = tests.filter([*KEY, "reason"]).assign(test=tests[TEST], passed=tests["response"] == 1)
    if "reason" in tests:
        attempts["reason"] = tests[~tests["passed"]].groupby(KEY, observed=True)["reason"].first()
    return attempts.reset_index(), Tests.of(tests)
