"""The worded causes that `compare` still takes. Delete this file once nothing imports it."""

from typing import NamedTuple

from irt.data import ResponseMatrix
from irt.present.subjects.failures import causes_in_words, shared_cause_sentence
from irt.present.subjects.failures import kinds_table as kinds_table  # noqa: F401  MOVED
from irt.present.subjects.failures import lone_failures_table as lone_failures_table  # noqa: F401  MOVED
from irt.subjects import failed_attempts


class Causes(NamedTuple):
    """Why each item failed, and a sentence on any cause that most of them share."""

    by_item: dict[str, str]
    summary: str


NO_CAUSES = Causes({}, "")


def causes_of(matrix: ResponseMatrix, subject: str, items: list[str]) -> Causes:
    """Say why a subject failed these items."""
    causes = failed_attempts.causes_of(matrix, subject, items)
    return Causes(causes_in_words(causes), shared_cause_sentence(causes))
