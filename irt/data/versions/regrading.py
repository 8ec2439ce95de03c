"""Scoring answers again, after the keys of their items have changed.

A key is the answer that should pass. Scoring again is right only if the grader did no more than
compare answers with keys. A response is unexplained if that comparison would have graded it
otherwise, as when an answer passed though it differs from the key.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data.columns import CONFIDENCE, KEY_PROBABILITY
from irt.data.columns.answers import KEY_JOINT, is_accepted
from irt.data.operations.selecting import subset
from irt.data.response_matrix import ResponseMatrix
from irt.data.storage.responses import in_stored_form
from irt.data.suite import benchmarks_of
from irt.errors import IrtError, notify
from irt.io.ids import TEXT
from irt.text.phrases import count, listing

# If more than this share of passes are unexplained, the grader did more than compare.
_MOST_UNEXPLAINED = 0.05


def rescored(
    matrix: ResponseMatrix, new_keys: Mapping[str, str], old_keys: Mapping[str, str]
) -> ResponseMatrix:
    """Give items their `new_keys`, so that an answer passes if and only if its key accepts it.

    That is right only for a subject whose answers are written as the keys are. On each benchmark, a
    subject is taken to be one if it has answers, and of its passes with an answer and one of the
    `old_keys`, at most 5% are unexplained. Any other subject's responses to those items become
    unobserved. Of the rest, one with no answer fails. A response that changes loses its `status`
    and `reason`, and any `score` is set to the new response. The probability of a new key is known
    only where a single key is the answer given, and is then the `confidence`. The responses must
    have a column `answer`.
    """
    if not new_keys:
        return matrix
    matrix = _without_ungradable(matrix, new_keys, old_keys)
    stated_keys = matrix.items.get("key", pd.Series(dtype=TEXT))
    items = matrix.items.assign(key=pd.Series(new_keys, dtype=TEXT).combine_first(stated_keys))

    responses = matrix.responses.copy()
    rekeyed = responses[responses["item"].isin(list(new_keys))]
    is_right = [
        is_accepted(answer, new_keys[item])
        for answer, item in zip(rekeyed["answer"], rekeyed["item"], strict=True)
    ]
    passed = pd.Series(is_right, rekeyed.index, responses["response"].dtype)
    changed = passed[passed != rekeyed["response"]]
    responses.loc[changed.index, "response"] = changed
    if "score" in responses:
        responses.loc[changed.index, "score"] = changed
    responses.loc[changed.index, responses.columns.intersection(["status", "reason"])] = np.nan
    if KEY_PROBABILITY in responses:
        has_one_key = np.array([KEY_JOINT not in new_keys[item] for item in rekeyed["item"]], bool)
        confidence = rekeyed.reindex(columns=[CONFIDENCE])[CONFIDENCE]
        responses.loc[rekeyed.index, KEY_PROBABILITY] = confidence.where(
            (passed == 1) & has_one_key
        )
    return replace(matrix, responses=in_stored_form(responses), items=items)


def keys_of(items: pd.DataFrame) -> dict[str, str]:
    """Return the key of each item that has one."""
    return dict(items["key"].dropna()) if "key" in items else {}


def count_unexplained(responses: pd.DataFrame, key: str) -> int:
    """Count the responses to one item that are not what comparing answers with `key` gives."""
    is_right = [is_accepted(answer, key) for answer in responses["answer"]]
    return int((responses["response"] != is_right).sum())


def check_graded_by_key(benchmark: ResponseMatrix) -> None:
    """Refuse to change any key of a benchmark in which over 5% of the passes are unexplained.

    Only passes with an answer and a key count. All of its items are looked at, and not only those
    that get new keys. Nobody may have passed one of those, and its responses then show nothing of
    how the grader works.
    """
    is_unexplained = _passes(benchmark, keys_of(benchmark.items))["is_unexplained"]
    if is_unexplained.mean() > _MOST_UNEXPLAINED:
        raise IrtError(
            f"No key can be changed: {count(is_unexplained.sum(), 'passing answer')} "
            "differ from their keys, so the grader did more than compare them. Drop the items, or "
            "grade them again."
        )


def _without_ungradable(
    matrix: ResponseMatrix, new_keys: Mapping[str, str], old_keys: Mapping[str, str]
) -> ResponseMatrix:
    """Leave out the responses to rekeyed items of subjects that cannot be scored again."""
    responses = matrix.responses
    is_lost = np.zeros(len(responses), bool)
    for benchmark in benchmarks_of(matrix).values():
        rekeyed_items = benchmark.items.index.intersection(list(new_keys))
        if len(rekeyed_items):
            is_gradable = responses["subject"].isin(_gradable_subjects(benchmark, old_keys))
            is_lost |= (responses["item"].isin(rekeyed_items) & ~is_gradable).to_numpy()
    if not is_lost.any():
        return matrix
    notify(
        f"Left unobserved: {count(is_lost.sum(), 'response')} to items with new keys, of "
        f"{listing(responses['subject'][is_lost].unique(), 3)}, whose answers are missing or not "
        "written as the keys are."
    )
    return subset(matrix, responses=~is_lost)


def _gradable_subjects(benchmark: ResponseMatrix, keys: Mapping[str, str]) -> set[str]:
    """Return the subjects that have answers, and not too many unexplained passes."""
    responses = benchmark.responses
    with_answers = set(responses["subject"][responses["answer"].notna()].unique())
    passes_by_subject = _passes(benchmark, keys).groupby("subject", observed=True)
    share_unexplained = passes_by_subject["is_unexplained"].mean()
    return with_answers.difference(share_unexplained.index[share_unexplained > _MOST_UNEXPLAINED])


def _passes(benchmark: ResponseMatrix, keys: Mapping[str, str]) -> pd.DataFrame:
    """Return the passes that have an answer and a key, with the column `is_unexplained`."""
    responses = benchmark.responses
    is_keyed_pass = (responses["response"] == 1) & responses["item"].isin(list(keys))
    passes = responses.loc[is_keyed_pass, ["subject", "item", "answer"]].dropna()
    distinct = passes[["item", "answer"]].drop_duplicates()  # Each is compared only once.
    distinct["is_unexplained"] = [
        not is_accepted(answer, keys[item]) for item, answer in distinct.itertuples(index=False)
    ]
    return passes.merge(distinct.astype({"is_unexplained": bool}))
