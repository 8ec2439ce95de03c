"""Each subject's failed attempts, counted by their cause."""

from dataclasses import dataclass

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.errors import IrtError
from irt.io.ids import as_text, codes_of
from irt.subjects.failures.causes import CAUSES, UNKNOWN, failed_attempts, records_causes
from irt.subjects.slices import UNLABELLED, labels_in_order


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Counts of failed attempts.

    Each table has a row for each subject with a failure, and a column for each cause that occurs in
    the matrix.

    Attributes:
        overall: The counts on all items.
        by_tier: The counts in each tier (the benchmark's own label of difficulty) with a failure,
            easiest first. It is empty unless there are two tiers or more.
        n_attempts: Each subject's attempts, failed or not.
    """

    overall: pd.DataFrame
    by_tier: dict[str, pd.DataFrame]
    n_attempts: "pd.Series[int]"


def break_down(matrix: ResponseMatrix) -> Breakdown:
    """Count each subject's failures by cause. It is an error if none has a known cause."""
    n_attempts = matrix.responses["subject"].value_counts(sort=False)
    n_attempts = n_attempts.set_axis(matrix.subjects.index)
    if (matrix.responses["response"] == 1).all():
        return Breakdown(pd.DataFrame(index=matrix.subjects.index[:0]), {}, n_attempts)
    failed = failed_attempts(matrix) if records_causes(matrix) else None
    if failed is None or (failed["cause"] == UNKNOWN).all():
        raise IrtError(
            "These results do not say how any attempt failed. That needs a column named status or "
            "answer, or the result of each test."
        )
    occurring = set(failed["cause"].unique())
    in_own_words = sorted(occurring.difference(CAUSES))
    causes = [cause for cause in (*CAUSES[:-1], *in_own_words, UNKNOWN) if cause in occurring]

    by_tier = {}
    tiers = labels_in_order(matrix, TIER)
    if len(tiers) > 1:
        tier_of_failure = matrix.items[TIER].fillna(UNLABELLED).to_numpy()[codes_of(failed["item"])]
        for tier in (*tiers, UNLABELLED):
            in_tier = failed[tier_of_failure == tier]
            if len(in_tier):
                by_tier[tier] = _subjects_by_causes(in_tier, causes)
    return Breakdown(_subjects_by_causes(failed, causes), by_tier, n_attempts)


def _subjects_by_causes(failed: pd.DataFrame, causes: list[str]) -> pd.DataFrame:
    counts = failed.groupby([as_text(failed["subject"]), "cause"]).size().unstack(fill_value=0)
    return counts.reindex(columns=causes, fill_value=0)
