"""One item's results test by test, as the JSON that the review page draws.

An item here is a task that is graded by tests, and an attempt is one trial of one subject on it.
The script shared/tests.js defines the shape, and draws it on the review page and in a report alike.
"""

from collections import defaultdict
from typing import Any

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.contents import tests_of
from irt.data.storage.tests import ROW
from irt.io.ids import as_text


def tested_attempts(
    matrix: ResponseMatrix, item: str, names: dict[str, str]
) -> dict[str, Any] | None:
    """Return an item's `tests` and its `attempts`, or None if no attempt lists any test.

    `names` gives each subject's name for display.
    """
    all_results = tests_of(matrix)
    results = all_results[all_results["item"] == item].rename(columns={"test": "id"})
    if results.empty:
        return None
    results_by_attempt: dict[int, list[dict[Any, Any]]] = defaultdict(list)
    outcomes = _texts(results, ["id", "reason", "output"]).assign(passed=results["passed"])
    for row, outcome in zip(results[ROW], outcomes.to_dict("records"), strict=True):
        results_by_attempt[row].append(outcome)

    responses = matrix.responses[matrix.responses["item"] == item]
    has_trials = responses["subject"].duplicated(keep=False)
    subjects = as_text(responses["subject"]).map(names)
    with_trials = subjects + " (trial " + as_text(responses["trial"]) + ")"
    attempts = _texts(responses, ["status", "reason"]).assign(
        name=with_trials.where(has_trials, subjects),
        passed=responses["response"] == 1,
    )
    attempts["results"] = responses.index.to_series().map(results_by_attempt)
    tests = _texts(results.drop_duplicates("id"), ["id", "text", "expected"])
    return {"tests": tests.to_dict("records"), "attempts": attempts.to_dict("records")}


def _texts(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return some columns as text, with None for whatever is not known."""
    columns = {name: as_text(column) for name, column in table.reindex(columns=names).items()}
    texts = pd.DataFrame(columns).astype(object)
    return texts.where(texts.notna(), None)
