"""Scoring answers again, after their keys have changed."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data import subset
from irt.data.columns.answers import is_accepted
from irt.data.response_matrix import ResponseMatrix
from irt.data.storage.responses import in_stored_form
from irt.data.suite import benchmarks_of
from irt.errors import IrtError, notify
from irt.io.labels import TEXT
from irt.text.phrases import count, listing

_MOST_UNEXPLAINED = 0.05  # of the passes; past it, the grader does more than compare


def rescored(
    matrix: ResponseMatrix, new_keys: Mapping[str, str], old_keys: Mapping[str, str]
) -> ResponseMatrix:
    """With each answer to those items compared with its new key.

    That is right only for a subject whose answers are written as the keys are, which its passes
    under the `old_keys` show. Any other subject's responses to those items become unobserved.
    """
    if not new_keys:
        return matrix
    matrix = _without_ungradable(matrix, new_keys, old_keys)
    responses = matrix.responses.copy()
    items = matrix.items.copy()
    items["key"] = pd.Series(new_keys, dtype=TEXT).combine_first(
        items.get("key", pd.Series(dtype=TEXT))
    )
    own = responses[responses["item"].isin(list(new_keys))]
    pairs = zip(own["answer"], own["item"], strict=True)
    passed = pd.Series(
        [is_accepted(answer, new_keys[item]) for answer, item in pairs],
        own.index,
        responses["response"].dtype,
    )
    changed = passed[passed != own["response"]]
    responses.loc[changed.index, "response"] = changed
    if "score" in responses:
        responses.loc[changed.index, "score"] = changed
    responses.loc[changed.index, responses.columns.intersection(["status", "reason"])] = np.nan
    return replace(matrix, responses=in_stored_form(responses), items=items)


def keys_of(items: pd.DataFrame) -> dict[str, str]:
    return dict(items["key"].dropna()) if "key" in items else {}


def check_graded_by_key(benchmark: ResponseMatrix) -> None:
    """An item that nobody passes agrees with any way of grading, so the others vouch for it."""
    passes = _passes(benchmark, keys_of(benchmark.items))
    if passes["is_unexplained"].mean() > _MOST_UNEXPLAINED:
        raise IrtError(
            f"No key can be changed: {count(passes['is_unexplained'].sum(), 'passing answer')} "
            "differ from their keys, so the grader did more than compare them. Drop the items, or "
            "grade them again."
        )


def _without_ungradable(
    matrix: ResponseMatrix, new_keys: Mapping[str, str], old_keys: Mapping[str, str]
) -> ResponseMatrix:
    responses = matrix.responses
    is_lost = np.zeros(len(responses), bool)
    for benchmark in benchmarks_of(matrix).values():
        rekeyed = benchmark.items.index.intersection(list(new_keys))
        if len(rekeyed):
            is_gradable = responses["subject"].isin(_gradable_subjects(benchmark, old_keys))
            is_lost |= (responses["item"].isin(rekeyed) & ~is_gradable).to_numpy()
    if not is_lost.any():
        return matrix
    notify(
        f"Left unobserved: {count(is_lost.sum(), 'response')} to items with new keys, of "
        f"{listing(responses['subject'][is_lost].unique(), 3)}, whose answers are missing or not "
        "written as the keys are."
    )
    return subset(matrix, responses=~is_lost)


def _gradable_subjects(benchmark: ResponseMatrix, keys: Mapping[str, str]) -> set[str]:
    responses = benchmark.responses
    answering = set(responses["subject"][responses["answer"].notna()].unique())
    unexplained = (
        _passes(benchmark, keys).groupby("subject", observed=True)["is_unexplained"].mean()
    )
    return answering.difference(unexplained.index[unexplained > _MOST_UNEXPLAINED])


def _passes(benchmark: ResponseMatrix, keys: Mapping[str, str]) -> pd.DataFrame:
    """Those with an answer and a key, and whether the answer differs from that key."""
    responses = benchmark.responses
    is_telling = (responses["response"] == 1) & responses["item"].isin(list(keys))
    passes = responses.loc[is_telling, ["subject", "item", "answer"]].dropna()
    distinct = passes[["item", "answer"]].drop_duplicates()
    distinct["is_unexplained"] = [
        not is_accepted(answer, keys[item]) for item, answer in distinct.itertuples(index=False)
    ]
    return passes.merge(distinct.astype({"is_unexplained": bool}))
