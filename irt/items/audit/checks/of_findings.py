"""Checks of the findings as a whole: whether they change the ranking, and where they cluster.

Each result has `ok`, and `tested`, which is False if the check could not have failed. `findings` is
a series of their names indexed by item, in which an item occurs once for each. A full run
is a subject (a model or an agent) that ran at least 95% of the items that anyone ran.
"""

from dataclasses import dataclass

import pandas as pd

from irt.data.blocks import full_runs
from irt.items.audit.case import Case
from irt.items.audit.categories import Cluster, category_columns, clusters
from irt.subjects.standings import ranks_of

# An outgrown item is one that the strongest subjects always pass. Such items tell weaker subjects
# apart, so leaving them out would of course change the ranking, and this finding does not count.
SET_ASIDE = "outgrown"
# A subject may move by this many places or by this share of the field, whichever is more.
_HARMLESS_PLACES = 2
_HARMLESS_SHARE = 0.1

_MOST_TELLING_FIRST = (
    "disputed_key",
    "broken",
    "misgraded",
    "weak_tests",
    "inverted",
    "surprising_failure",
    "unsolved",
)


@dataclass(frozen=True, eq=False)
class RankingShift:
    """How the ranking of the full runs changes when the items with findings are left out.

    Attributes:
        n_full_runs: The subjects that are ranked.
        n_dropped: The items with findings that were left out.
        has_outgrown: Whether any item has the finding `outgrown`, which does not count here.
        ranks: Each full run's rank `before` and `after`. The second is NaN if it has no item left.
    """

    n_full_runs: int
    n_dropped: int
    has_outgrown: bool
    ranks: pd.DataFrame

    @property
    def tested(self) -> bool:
        """Whether there are subjects to rank, and items to leave out."""
        return self.n_full_runs >= 2 and self.n_dropped > 0

    @property
    def places_moved(self) -> "pd.Series[float]":
        """How far each subject moves, up or down. It is empty if nothing is left to rank by."""
        return (self.ranks["after"] - self.ranks["before"]).abs().dropna()

    @property
    def ok(self) -> bool:
        """Whether nobody moves by more than two places, or a tenth of the field if that is more.

        It is true if nothing was `tested`, and false if no full run has an item left.
        """
        if not self.tested:
            return True
        harmless = max(_HARMLESS_PLACES, _HARMLESS_SHARE * self.n_full_runs)
        return not self.places_moved.empty and bool(self.places_moved.max() <= harmless)


def check_ranking(case: Case, findings: "pd.Series[str]") -> RankingShift:
    """Rank the full runs by accuracy, with and without the items that have findings.

    An item stays in if its only finding is `outgrown`, or if all responses to it are the same.
    """
    has_finding = case.matrix.items.index.isin(findings.index[findings != SET_ASIDE])
    is_dropped = has_finding & case.is_mixed
    is_full_run = full_runs(case.cells)
    kept_cells = case.cells.take(~is_dropped[case.cells.item])
    ranks = {
        "before": ranks_of(case.cells.accuracy[is_full_run]),
        "after": ranks_of(kept_cells.accuracy[is_full_run]),
    }
    return RankingShift(
        n_full_runs=int(is_full_run.sum()),
        n_dropped=int(is_dropped.sum()),
        has_outgrown=bool((findings == SET_ASIDE).any()),
        ranks=pd.DataFrame(ranks, case.matrix.subjects.index[is_full_run]),
    )


@dataclass(frozen=True)
class Clustering:
    """Whether a finding is commoner in some categories of items than chance would make it.

    Attributes:
        column: The items' column whose values are the categories, such as `topic`.
        finding: The finding that was counted.
        n_found, n_items: The items of the whole benchmark that have it, and in all.
        clusters: The categories with too many, the clearest first.
    """

    column: str
    finding: str
    n_found: int
    n_items: int
    clusters: list[Cluster]

    tested = True

    @property
    def ok(self) -> bool:
        """Whether no category has too many."""
        return not self.clusters


def check_clustering(case: Case, findings: "pd.Series[str]") -> list[Clustering]:
    """Test each column of categories for the first finding of `_MOST_TELLING_FIRST` to occur."""
    present = [finding for finding in _MOST_TELLING_FIRST if (findings == finding).any()]
    if not present:
        return []
    finding = present[0]
    items = case.matrix.items.index
    has_finding = pd.Series(items.isin(findings.index[findings == finding]), items)
    return [
        Clustering(
            str(column), finding, int(has_finding.sum()), len(items), clusters(has_finding, values)
        )
        for column, values in category_columns(case.matrix).items()
    ]
