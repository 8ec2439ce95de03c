"""The other way to the finding `disputed_key`: a reliable subject is sure of an answer that fails.

It needs each response's `confidence`, and works from a single run. `../confidence.py` has the rule.
"""

from typing import NamedTuple

import numpy as np

from irt.data.columns import CONFIDENCE, KEY_PROBABILITY
from irt.data.columns.answers import is_accepted
from irt.data.columns.confidence import stored_probabilities
from irt.data.columns.naming import display_names
from irt.io.ids import codes_of
from irt.items.audit.case import Case


class SureFailure(NamedTuple):
    """The evidence: the most telling of the item's sure failures. What is not known is None.

    Attributes:
        subject: The subject's name for display.
        answer: What it answered.
        confidence: Its probability for that.
        key: The item's official answer.
        key_probability: Its probability for that.
        matches_key: Whether the answer is the key, and fails all the same.
        n_as_sure, n_right: The subject's surest responses, down to this one or to the 100th, and
            how many of them pass.
    """

    subject: str
    answer: str | None
    confidence: float
    key: str | None
    key_probability: float | None
    matches_key: bool
    n_as_sure: int
    n_right: int


def find(case: Case) -> dict[int, SureFailure]:
    """Return the items whose key a subject's confidence disputes, by position."""
    if case.doubts is None:
        return {}
    matrix = case.matrix
    names = display_names(matrix.subjects)
    key_probabilities = stored_probabilities(matrix.responses, KEY_PROBABILITY)
    keys = matrix.items.reindex(columns=["key"])["key"]
    items = codes_of(matrix.responses["item"])

    found: dict[int, SureFailure] = {}
    for row in case.doubts.accusations:
        item = int(items[row])
        if item in found:
            continue
        response = matrix.responses.iloc[row]
        answer = response.get("answer")
        key = keys.iloc[item]
        key_probability = np.nan if key_probabilities is None else key_probabilities[row]
        found[item] = SureFailure(
            subject=names[response["subject"]],
            answer=answer if isinstance(answer, str) else None,
            confidence=float(response[CONFIDENCE]),
            key=key if isinstance(key, str) else None,
            key_probability=None if np.isnan(key_probability) else float(key_probability),
            matches_key=is_accepted(answer, key),
            n_as_sure=int(case.doubts.n_as_sure[row]),
            n_right=int(case.doubts.n_right[row]),
        )
    return found
