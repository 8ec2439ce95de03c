"""One item's results test by test, as the JSON that the review page draws.

An item here is a task that is graded by tests, and an attempt is one trial of one subject on it.
The script shared/tests.js defines the shape, and draws it on the review page and in a report alike.
"""

from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.contents import tests_of
from irt.data.storage.tests import ROW
from irt.present.tables.table import rows_of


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
    results_by_attempt = defaultdict(list)
    outcomes = _records(results, ["id", "passed", "reason", "output"])
    for row, outcome in zip(results[ROW], outcomes, strict=True):
        results_by_attempt[row].append(outcome)

    responses = matrix.responses[matrix.responses["item"] == item]
    n_trials = Counter(responses["subject"])
    attempts = []
    fields = _records(responses, ["subject", "trial", "response", "status", "reason"])
    for row, attempt in zip(responses.index, fields, strict=True):
        name = names[attempt["subject"]]
        if n_trials[attempt["subject"]] > 1:
            name += f" (trial {attempt['trial']})"
        attempts.append(
            {
                "name": name,
                "passed": attempt["response"] == 1,
                "status": attempt["status"],
                "reason": attempt["reason"],
                "results": results_by_attempt[row],
            }
        )
    tests = _records(results.drop_duplicates("id"), ["id", "text", "expected"])
    return {"tests": tests, "attempts": attempts}


def _records(table: pd.DataFrame, columns: list[str]) -> list[dict[Any, Any]]:
    """Return some columns row by row, with None for a gap and for a column that the table lacks."""
    return rows_of(table.reindex(columns=columns), unknown=None)
