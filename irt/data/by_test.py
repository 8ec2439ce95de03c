"""The matrix of tests: each test as an item, with its item as the group."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from irt.arrays import Ints, blocks
from irt.data.benchmark import Benchmark
from irt.data.columns import BENCHMARK, GROUP, KEY, TIER, covariates_of, tidy_attributes
from irt.data.scales import PASS_OR_FAIL
from irt.data.storage.responses import in_order, in_stored_form
from irt.data.storage.tests import ROW
from irt.errors import IrtError, notify, option
from irt.io.labels import TEXT, as_categories, as_text, categorical, codes_of
from irt.text.phrases import count

if TYPE_CHECKING:
    from irt.data.response_matrix import ResponseMatrix


def distinct_tests(tests: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Each row's place among the distinct pairs of item and test, and the first row of each."""
    n_items, n_tests = (len(tests[name].cat.categories) for name in ("item", "test"))
    pairs: Ints = codes_of(tests["item"]).astype(
        np.int32 if n_items * n_tests < 2**31 else np.int64
    )
    pairs *= n_tests
    pairs += codes_of(tests["test"])
    distinct = pd.Index(pd.unique(pairs))
    codes, first = np.empty(len(pairs), np.int32), np.empty(len(distinct), np.int64)
    for block in reversed(list(blocks(len(pairs)))):
        codes[block] = distinct.get_indexer(pd.Index(pairs[block]))
        first[codes[block][::-1]] = np.arange(block.start, block.stop)[::-1]
    return codes, tests.take(first).reset_index(drop=True)


def failure_in_words(tests: pd.DataFrame) -> "pd.Series[str]":
    """The reason and what was given, where either is known."""
    reason, output = (
        as_text(one) for _, one in tests.reindex(columns=["reason", "output"]).items()
    )
    return ("gave " + _quoted(output)).fillna(reason)


def wording_of(tests: pd.DataFrame) -> "pd.Series[str]":
    """Its wording, or its input and expected output."""
    text, expected = (
        as_text(one) for _, one in tests.reindex(columns=["text", "expected"]).items()
    )
    return ("input " + _quoted(text) + ", expects " + _quoted(expected)).fillna(text).fillna("")


def _quoted(texts: "pd.Series[str]") -> "pd.Series[str]":
    return '"' + texts.str.replace("\n", " ⏎ ") + '"'


def tables_by_test(
    matrix: "ResponseMatrix", tests: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, Benchmark]:
    """Its responses, items and facts."""
    if tests.empty:
        raise IrtError(
            "These results do not give each test's outcome. Build from results that do, or from "
            f"a table with {option('test_column')}."
        )
    codes, distinct = distinct_tests(tests)
    item, test = as_text(distinct["item"]), as_text(distinct["test"])
    ids, facts = as_categories(item + "/" + test), matrix.benchmark
    if len(ids.categories) < len(ids):
        raise IrtError("Two tests would have one id, as <item>/<test>. Give the items other ids.")
    responses = tests[KEY].assign(
        item=categorical(ids.codes[codes], ids.categories), response=tests["passed"].astype(np.int8)
    )
    if "reason" in tests or "output" in tests:
        responses["reason"] = failure_in_words(tests[~tests["passed"]])
    attempts = matrix.responses[~matrix.responses.index.isin(tests[ROW].unique())]
    # An attempt with a score of 0 failed every test, though it may list none.
    is_blank = attempts.get("score", pd.Series(np.nan, attempts.index)) == 0
    blank = attempts.loc[is_blank, KEY].merge(distinct[["item"]].assign(test=ids), on="item")
    blank = blank.assign(item=blank.pop("test"), response=np.int8(0))
    n_blank = int(attempts.loc[is_blank, "item"].isin(item).sum())
    if n_unknown := len(attempts) - n_blank:
        notify(f"Left unobserved: {count(n_unknown, 'attempt')} with no result for each test.")
    kept = [TIER, "split", BENCHMARK, *covariates_of(matrix.items, facts.covariates)]
    items = matrix.items.filter(list(dict.fromkeys(kept))).reindex(item)
    items[GROUP] = item.to_numpy()
    if "text" in distinct:
        items["text"] = (
            "Test " + test + " of " + item + ": " + as_text(distinct["text"])
        ).to_numpy()
    if "expected" in distinct:
        items["key"] = distinct["expected"].to_numpy()
    parts = tuple(replace(part, scale=PASS_OR_FAIL) for part in facts.parts)
    return (
        in_stored_form(in_order(pd.concat([responses, blank], ignore_index=True))),
        tidy_attributes(items.set_axis(pd.Index(ids, dtype=TEXT)), "item"),
        replace(facts, scale=PASS_OR_FAIL, parts=parts, errata=()),
    )
