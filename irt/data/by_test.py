"""Results test by test: the matrix whose items are tests, and the words that describe a test.

An item, such as a programming problem, may hold several tests. The frame `tests` that these
functions take is that of `contents.tests_of`, with a row for each test of each attempt. An attempt
is one trial of one subject on one item, and `KEY` names those three columns.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.arrays import Ints, blocks
from irt.data.columns.attributes import tidy_attributes
from irt.data.columns.known import BENCHMARK, GROUP, KEY, TIER, covariates_of
from irt.data.contents import Contents, Matrix, recorded, tests_of
from irt.data.scales import PASS_OR_FAIL
from irt.data.storage.responses import in_order, in_stored_form
from irt.data.storage.tests import ROW
from irt.data.suite import without_absent_benchmarks
from irt.errors import IrtError, notify, option
from irt.io.ids import TEXT, as_categories, as_normal_text, as_text, categorical, codes_of
from irt.text.phrases import count

GAVE = 'gave "'  # It opens the words on a failure whose output is known.


def on_tests(matrix: Matrix) -> Matrix:
    """Return the matrix in which each test is an item, `<item>/<test>`, grouped by its old item.

    An attempt that lists no tests fails all of its item's tests if its `score` is 0, and is
    otherwise unobserved. The errata, which are reviewers' verdicts on the old items, are not kept.
    """
    tests = tests_of(matrix)
    if tests.empty:
        raise IrtError(
            "These results do not give each test's outcome. Build from results that do, or from "
            f"a table with {option('test_column')}."
        )
    test_of_row, distinct = distinct_tests(tests)
    new_ids = as_categories(as_text(distinct["item"]) + "/" + as_normal_text(distinct["test"]))
    if len(new_ids.categories) < len(new_ids):
        raise IrtError("Two tests would have one id, as <item>/<test>. Give the items other ids.")

    listed = tests[KEY].assign(
        item=categorical(new_ids.codes[test_of_row], new_ids.categories),
        response=tests["passed"].astype(np.int8),
    )
    if "reason" in tests or "output" in tests:
        listed["reason"] = failure_in_words(tests[~tests["passed"]])
    unlisted = _unlisted_failures(matrix, distinct[["item"]].assign(new_id=new_ids))
    responses = in_stored_form(in_order(pd.concat([listed, unlisted], ignore_index=True)))

    items = _tests_as_items(matrix, distinct).set_axis(pd.Index(new_ids, dtype=TEXT))
    facts = replace(matrix.benchmark.with_scale(PASS_OR_FAIL), errata=())
    result = type(matrix)(responses, matrix.subjects, tidy_attributes(items, "item"), facts)
    return recorded(without_absent_benchmarks(result), "tests", "", matrix)


def distinct_tests(tests: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Find the distinct pairs of item and test, in the order in which they first appear.

    Return the number of each row's pair, and a frame with the first row of each pair.
    """
    n_items = len(tests["item"].cat.categories)
    n_names = len(tests["test"].cat.categories)
    pair_type = np.int32 if n_items * n_names < 2**31 else np.int64
    pairs: Ints = codes_of(tests["item"]).astype(pair_type)
    pairs *= n_names
    pairs += codes_of(tests["test"])
    distinct = pd.Index(pd.unique(pairs))

    pair_of_row = np.empty(len(pairs), np.int32)
    first_row = np.empty(len(distinct), np.int64)
    # Blocks keep the memory small. They and their rows go backwards, and the last write wins, so
    # that each pair ends up with its first row.
    for block in reversed(list(blocks(len(pairs)))):
        pair_of_row[block] = distinct.get_indexer(pd.Index(pairs[block]))
        first_row[pair_of_row[block][::-1]] = np.arange(block.start, block.stop)[::-1]
    return pair_of_row, tests.take(first_row).reset_index(drop=True)


def failure_in_words(tests: pd.DataFrame) -> "pd.Series[str]":
    """Say of each row what the attempt gave or, failing that, why it failed. NaN is unknown."""
    details = tests.reindex(columns=["reason", "output"])
    gave = GAVE + _on_one_line(as_text(details["output"])) + '"'
    return gave.fillna(as_text(details["reason"]))


def _on_one_line(texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.str.replace("\n", " ⏎ ")


def _unlisted_failures(matrix: Contents, new_ids: pd.DataFrame) -> pd.DataFrame:
    """Return a failure on every test for each attempt that lists no tests but has a score of 0.

    Any other attempt that lists none is unobserved. `new_ids` has each test's `item` and `new_id`.
    """
    rows_with_tests = tests_of(matrix)[ROW].unique()
    attempts = matrix.responses[~matrix.responses.index.isin(rows_with_tests)]
    scores = attempts.get("score", pd.Series(np.nan, attempts.index))
    failed_all = attempts.loc[(scores == 0) & attempts["item"].isin(new_ids["item"]), KEY]
    n_unobserved = len(attempts) - len(failed_all)
    if n_unobserved:
        notify(f"Left unobserved: {count(n_unobserved, 'attempt')} with no result for each test.")
    failures = failed_all.merge(new_ids, on="item")
    return failures[KEY].assign(item=failures["new_id"], response=np.int8(0))


def _tests_as_items(matrix: Contents, distinct: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each distinct test, with its own words and what it inherits of its item."""
    item = as_text(distinct["item"])
    covariates = covariates_of(matrix.items, matrix.benchmark.covariates)
    inherited = list(dict.fromkeys([TIER, "split", BENCHMARK, *covariates]))
    items = matrix.items.filter(inherited).reindex(item)
    items[GROUP] = item.to_numpy()
    if "text" in distinct:
        heading = "Test " + as_text(distinct["test"]) + " of " + item + ": "
        items["text"] = (heading + as_text(distinct["text"])).to_numpy()
    if "expected" in distinct:
        items["key"] = distinct["expected"].to_numpy()
    return items
